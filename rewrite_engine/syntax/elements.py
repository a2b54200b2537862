"""The pyparsing elements that the grammar is made of, besides `+` and `Forward`.

Alternatives are picked by looking ahead, never by trying them in turn. So parsing takes linear time, and the
first failure is the mistake: its exception carries the place, and what was expected there.
"""

import re
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import pyparsing as pp

from rewrite_engine.ir.diagnostics import Span
from rewrite_engine.syntax.limits import MAX_NESTING, too_deep
from rewrite_engine.syntax.outline import CLOSERS, Outline

Parsed = tuple[int, Any]
# A pattern for what comes next, and the element that then applies; None matches nothing.
Case = tuple[str, pp.ParserElement | None]

_SPACE = re.compile(r"\s*")


def skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _failure(element: pp.ParserElement, text: Outline, position: int) -> pp.ParseException:
    return pp.ParseException(text, skip_space(text, position), element.name, element)


class Element(pp.ParserElement):
    """An element that skips white space by itself, since some must see whether a line ends."""

    def __init__(self) -> None:
        super().__init__()
        self.callPreparse = self.skipWhitespace = self.mayIndexError = False

    def _generateDefaultName(self) -> str:
        return type(self).__name__


class Terminal(pp.Regex):
    """A token. It gives `build(span)`, or nothing; `then` must follow it, and is dropped."""

    def __init__(
        self, pattern: str, expected: str, build: Callable[[Span], object] | None = None, then: str = ""
    ) -> None:
        super().__init__(rf"\s*({pattern}){then}")
        self.callPreparse = self.skipWhitespace = False
        self.set_name(expected)
        self.build = build

    def parseImpl(self, instring: Outline, loc: int, do_actions: bool = True) -> Parsed:
        found = self.re_match(instring, loc)
        if found is None:
            raise _failure(self, instring, loc)
        if self.build is None:
            return found.end(), []
        return found.end(), [self.build(Span(instring.source, found.start(1), found.end(1)))]


@cache
def symbol(text: str) -> Terminal:
    return Terminal(re.escape(text), f"`{text}`")


class _Cases(Element):
    """A case's pattern applies after any white space. One that starts with `^` applies on the same
    line, and must come before the others."""

    def __init__(self, cases: tuple[Case, ...]) -> None:
        super().__init__()
        self.patterns = [pattern for pattern, _ in cases]
        self.branches = [None, *(element and element.streamline() for _, element in cases)]

    @cached_property
    def lookahead(self) -> re.Pattern[str]:
        same_line = "".join(rf"[ \t]*({pattern[1:]})|" for pattern in self.patterns if pattern[:1] == "^")
        anywhere = "|".join(f"({pattern})" for pattern in self.patterns if pattern[:1] != "^")
        return re.compile(rf"{same_line}\s*(?!\s)(?:{anywhere or '(?!)'})")


class Choice(_Cases):
    """The first case that fits."""

    def __init__(self, expected: str, *cases: Case) -> None:
        super().__init__(cases)
        self.set_name(expected)

    def parseImpl(self, instring: Outline, loc: int, do_actions: bool = True) -> Parsed:
        found = self.lookahead.match(instring, loc)
        if found is None:
            raise _failure(self, instring, loc)
        branch = self.branches[found.lastindex or 0]
        return (loc, []) if branch is None else branch.parseImpl(instring, loc, do_actions)


class _Absent(Element):
    def parseImpl(self, instring: Outline, loc: int, do_actions: bool = True) -> Parsed:
        return loc, [None]


def maybe(*cases: Case) -> Choice:
    """The first case that fits, or else the token None."""
    return Choice("anything", *cases, ("", _Absent()))


class Repeat(_Cases):
    """Cases, until none fits or one has no element. If `nesting`, each turn is a level of the tree."""

    def __init__(self, *cases: Case, nesting: bool = False) -> None:
        super().__init__(cases)
        self.nesting = nesting

    def parseImpl(self, instring: Outline, loc: int, do_actions: bool = True) -> Parsed:
        tokens: list[object] = []
        turns = 0
        while (found := self.lookahead.match(instring, loc)) and (
            branch := self.branches[found.lastindex or 0]
        ) is not None:
            turns += self.nesting
            if turns > MAX_NESTING:
                raise too_deep(instring.span(skip_space(instring, loc), found.end()))
            loc, more = branch.parseImpl(instring, loc, do_actions)
            tokens.extend(more)
        return loc, tokens


class Node(Element):
    """Gives `build(span, *tokens)`. Unlike a parse action, it knows where the match ends."""

    def __init__(self, content: pp.ParserElement, build: Callable[..., object]) -> None:
        super().__init__()
        self.content = content.streamline()
        self.build = build

    def parseImpl(self, instring: Outline, loc: int, do_actions: bool = True) -> Parsed:
        start = skip_space(instring, loc)
        end, tokens = self.content.parseImpl(instring, start, do_actions)
        node = self.build(Span(instring.source, start, end), *tokens)
        return (end if end > start else loc), [node]  # an empty match leaves the white space too


def group(content: pp.ParserElement) -> Node:
    """The tokens as one tuple."""
    return Node(content, lambda _, *tokens: tokens)


class Bracketed(Element):
    """Content in brackets. It counts the levels, and after a failure the outline has those still open."""

    def __init__(self, opener: str, content: pp.ParserElement) -> None:
        super().__init__()
        self.opener, self.closer = symbol(opener), symbol(CLOSERS[opener])
        self.content = content.streamline()

    def parseImpl(self, instring: Outline, loc: int, do_actions: bool = True) -> Parsed:
        loc, _ = self.opener.parseImpl(instring, loc)
        instring.open_brackets.append(loc - 1)
        if len(instring.open_brackets) > MAX_NESTING:
            raise too_deep(instring.span(loc - 1, loc))
        loc, tokens = self.content.parseImpl(instring, loc, do_actions)
        loc, _ = self.closer.parseImpl(instring, loc)
        instring.open_brackets.pop()
        return loc, tokens


def comma(opener: str) -> Terminal:
    """What ends an item in those brackets."""
    return Terminal(rf",|(?=\{CLOSERS[opener]})", f"`,` or `{CLOSERS[opener]}`")


def listed(opener: str, *cases: Case) -> Bracketed:
    """Items in brackets. Each case takes its own comma."""
    return Bracketed(opener, Repeat((rf"\{CLOSERS[opener]}", None), *cases))


def separated(item: pp.ParserElement) -> pp.ParserElement:
    """One item or more, with commas between them."""
    return item + Repeat((",", symbol(",") + item))
