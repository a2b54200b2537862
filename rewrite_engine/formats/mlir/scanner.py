"""Finds where MLIR's attributes, types and locations end, without asking what they mean."""

import math
import re
from collections.abc import Iterator

from rewrite_engine.formats.mlir.strings import STRING, unquote
from rewrite_engine.ir.data import MAX_DATA_NESTING
from rewrite_engine.ir.diagnostics import InputError, Source, Span, input_error

SPACE = r"\s*+(?://.*+\s*+)*"
BARE_NAME = r"[A-Za-z_][\w$.]*+"
# What follows `%` or `^`.
LOCAL_NAME = r"[0-9]++|[A-Za-z_$.-][\w$.-]*+"

# Any run of text that opens and closes nothing.
FLAT = r'[^"<>()\[\]{}/\n]*+'

_SPACE = re.compile(SPACE, re.A)
_BRACKET = re.compile(r'["<>()\[\]{}/]')
_ANGLES = rf"<{FLAT}(?<!-)>"
# A part of a term that needs no count of brackets.
WHOLE_ATOM = (
    rf"(?:(?!loc\s*+\(|distinct\s*+\[)(?:[#!][\w$.-]++|@?{BARE_NAME})(?:{_ANGLES}|(?!{SPACE}<))"
    rf"|(?:-{SPACE})?(?:0x[0-9a-fA-F]++|\d++(?:\.\d*+(?:[eE][-+]?\d++)?)?)"
    rf'|\({FLAT}(?:{_ANGLES}{FLAT}){{0,99}}\)|"[^"\\\n]{{0,99}}+"|\?)'
)
# One part of a term, and the `:` or `->` that joins it to the next; or all up to the bracket that opens one.
_ATOM = re.compile(
    rf"{WHOLE_ATOM}(?P<joint>{SPACE}(?:->|::?){SPACE})?"
    rf'|(?P<opener>(?:distinct\s*+\[\s*+\d++\s*+\]|[#!A-Za-z_][\w$.-]*+){SPACE}<|loc\s*+\(|@"|[(\[{{"])',
    re.A,
)
_JOINT = re.compile(rf"{SPACE}(?:->|::?){SPACE}", re.A)
_KEY = re.compile(rf"{SPACE}({BARE_NAME}|{STRING}){SPACE}(={SPACE})?", re.A)
_CLOSERS = {"<": ">", "(": ")", "[": "]", "{": "}"}
# How far to look back from a `<` for the name of a dialect's attribute or type.
_LONGEST_DIALECT_NAME = 200


class Scanner:
    """A position in a text. Methods skip leading space and comments, and raise a located InputError."""

    __slots__ = ("position", "source", "text")

    def __init__(self, source: Source, position: int = 0) -> None:
        self.source = source
        self.text = source.text
        self.position = position

    def error(self, message: str, start: int, length: int = 1, help: str | None = None) -> InputError:
        return input_error(message, Span(self.source, start, start + length), help)

    def expected(self, what: str) -> InputError:
        if found := self.peek():
            return self.error(f"expected {what}, found `{found}`", self.position)
        end = len(self.text.rstrip())
        return self.error(f"expected {what}, but the file ends here", end, help="is the file cut short?")

    def peek(self) -> str:
        """The next character; "" at the end."""
        text, position = self.text, self.position
        letter = text[position : position + 1]
        if letter == " ":
            self.position = position = position + 1
            letter = text[position : position + 1]
        if letter <= " " or letter == "/":
            self.position = position = _SPACE.match(text, position).end()  # type: ignore[union-attr]
            return text[position : position + 1]
        return letter

    def take(self, letter: str) -> bool:
        if self.peek() != letter:
            return False
        self.position += 1
        return True

    def expect(self, letter: str, what: str | None = None) -> None:
        if self.peek() != letter:
            raise self.expected(what or f"`{letter}`")
        self.position += 1

    def token(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        self.peek()
        found = pattern.match(self.text, self.position)
        if found is None:
            raise self.expected(what)
        self.position = found.end()
        return found

    def items(self, closer: str) -> Iterator[None]:
        """Yields before each item of a list with commas, whose opening bracket is already taken."""
        if self.peek() != closer:
            yield
            while (letter := self.peek()) == ",":
                self.position += 1
                yield
            if letter != closer:
                raise self.expected(f"`,` or `{closer}`")
        self.position += 1

    def term(self, what: str, max_nesting: float = MAX_DATA_NESTING) -> str:
        """The text of one attribute or type, without comments."""
        text = self.text
        self.peek()
        start = self.position
        while atom := _ATOM.match(text, self.position):
            self.position, last = atom.end(), atom.lastgroup
            if last == "opener":
                self.position -= 1
                self.skip_group(max_nesting)
                if joint := _JOINT.match(text, self.position):
                    self.position, last = joint.end(), "joint"
            if last != "joint":
                return self.text_from(start)
        raise self.expected(what)

    def text_from(self, start: int) -> str:
        """The text up to here, without comments."""
        text = self.text[start : self.position]
        return _without_comments(text) if "\n" in text and "//" in text else text

    def entries(self, closer: str = "}") -> dict[str, str]:
        """The `name = value` pairs up to `closer`, as text. A name alone has the value `unit`."""
        entries: dict[str, str] = {}
        for _ in self.items(closer):
            found = _KEY.match(self.text, self.position)
            if found is None or found[1] == '""':
                raise self.expected("an attribute's name")
            name = self.unquoted(found[1], found.start(1)) if found[1][0] == '"' else found[1]
            if name in entries:
                raise self.error(f"the attribute `{name}` is given twice", found.start(1), len(found[1]))
            self.position = found.end()
            entries[name] = self.term("an attribute") if found[2] else "unit"
        return entries

    def unquoted(self, literal: str, start: int) -> str:
        try:
            return unquote(literal)
        except ValueError as error:
            raise self.error(f"this name cannot be read: {error}", start, len(literal)) from None

    def skip_group(self, max_nesting: float = MAX_DATA_NESTING) -> None:
        """Moves past the string, or the brackets, that open here."""
        text, search, position = self.text, _BRACKET.search, self.position
        opened: list[int] = []
        while found := search(text, position):
            at = found.start()
            letter, position = text[at], at + 1
            if letter == '"':
                position = self._string_end(at)
            elif letter == "/":
                if text[position : position + 1] == "/" and not self._in_dialect_body(opened):
                    position = _SPACE.match(text, at).end()  # type: ignore[union-attr]
            elif letter in _CLOSERS:
                if letter != "<" or not self._is_comparison(at, opened):
                    opened.append(at)
                    if len(opened) > max_nesting:
                        raise self.error(f"attributes and types may nest at most {max_nesting} deep", at)
            elif letter == ">" and text[at - 1] == "-":
                continue
            elif letter == _CLOSERS[text[opened[-1]]]:
                opened.pop()
            elif letter != ">" or not self._is_comparison(at, opened):
                raise self.error(f"expected `{_CLOSERS[text[opened[-1]]]}`, found `{letter}`", at)
            if not opened:
                self.position = position
                return
        raise self.error(
            f"this `{text[opened[-1]]}` is never closed", opened[-1], help="is the file cut short?"
        )

    def _is_comparison(self, at: int, opened: list[int]) -> bool:
        """Whether this is the `<=` or `>=` of an integer set."""
        return (
            bool(opened) and self.text[opened[-1]] == "(" and self.text[at + 1 : at + 3].lstrip()[:1] == "="
        )

    def _in_dialect_body(self, opened: list[int]) -> bool:
        """A dialect's own syntax is free text, where `//` starts no comment."""
        return any(
            re.search(r"[#!][\w$.-]+<\Z", self.text[max(0, at - _LONGEST_DIALECT_NAME) : at + 1])
            for at in opened[:MAX_DATA_NESTING]
        )

    def _string_end(self, start: int) -> int:
        # Not a regular expression: a constant may be a string of many megabytes, and `find` is far quicker.
        text = self.text
        end = text.find('"', start + 1)
        if end > 0 and text[end - 1] == "\\":
            found = re.compile(STRING).match(text, start)
            end = found.end() - 1 if found else -1
        if end < 0 or text.find("\n", start, end) >= 0:
            raise self.error("this string is not closed on its line", start)
        return end + 1


def _without_comments(text: str) -> str:
    scanner, kept, start = Scanner(Source("term", text)), [], 0
    while found := re.compile(r'//.*|"|[#!][\w$.-]++<').search(text, scanner.position):
        if found[0].startswith("//"):
            kept.append(text[start : found.start()])
            start = scanner.position = found.end()
        else:  # a string, or a dialect's own syntax
            scanner.position = found.end() - 1
            scanner.skip_group(math.inf)
    return "".join([*kept, text[start:]])
