"""The text that the grammar reads: an outline of the source, character for character.

Comments are blank, strings and type literals are one mark and a filler, and other scripts are `LETTER`s. So a
token is a simple pattern, any bracket is a real one, and a position is the same in both texts. A keyword
that names an op has a `LETTER` for its initial, which leaves the grammar nothing to backtrack over.
"""

import re
from functools import cached_property

from rewrite_engine.ir.diagnostics import Source, Span

# The marks are outside ASCII, where no character of the source survives. No keyword has the letter.
LETTER, FILLER, STRAY = "Z", "·", "¿"
STRING_MARK, OPEN_STRING_MARK, TYPE_MARK, OPEN_TYPE_MARK = "«", "»", "¶", "¬"

WORD_END = r"(?!\w|\.\w)"
NAME = rf"[A-Za-z_]\w*(?:\.\w+)*{WORD_END}"
STRING = f"{STRING_MARK}{FILLER}*"
TYPE = f"{TYPE_MARK}{FILLER}*"
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}

STATEMENT_WORDS = ("rule", "use", "import", "def", "op", "expect", "attribute", "dialect")
CLAUSE_WORDS = ("where", "let", "for")
OPERATOR_WORDS = ("and", "or", "not", "in", "is", "if", "else")
FLAG_TRAITS = (
    *("pure", "commutative", "allocates", "terminator", "constant", "unsigned_booleans"),
    *("regions", "captures", "runs_once", "function"),
)
BUFFER_TRAITS = ("reads", "writes", "frees", "views")
EXPRESSION_TRAITS = ("requires", "means")
TRAITS = FLAG_TRAITS + BUFFER_TRAITS + EXPRESSION_TRAITS
KEYWORDS = (*STATEMENT_WORDS, *CLAUSE_WORDS, *OPERATOR_WORDS, *TRAITS, "shares", "encodes", "unchanged")


def words(*choices: str) -> str:
    """A pattern for any of these as a whole name."""
    return f"(?:{'|'.join(choices)}){WORD_END}"


# `->`, `&&` and `||` are left out, so that an error can point at them.
SYMBOL_OPERATOR = r"\*\*|//|<<|>>|[<>=!]=|-(?!>)|&(?!&)|\|(?!\|)|[+*/%^<>]"

_QUOTED = r"""(?P<quote>["'])(?:(?!(?P=quote))[^\\\r\n]|\\\r\n|\\.)*(?P<closed>(?P=quote))?"""
# MLIR allows a space before the `<`, which only a shape tells from a comparison.
_TYPE_START = (
    r"(?<![\w.])(?:tensor|memref|vector|tuple|complex)(?:<|[ \t]+<(?=\s*(?:[?*]|\d+\s*x)))"
    r"|!\w+(?:(?:\.[\w$]+)+<?|<)"
)
_HIDDEN = re.compile(
    rf"(?P<comment>#[^\r\n]*)|{_QUOTED}|(?P<foreign>[^\0-\x7f])|(?P<type>{_TYPE_START})", re.DOTALL
)
_IN_TYPE = re.compile(rf"{_QUOTED}|->|=>|[<>()\[\]{{}}]|\n\s*\n", re.DOTALL)
_BRACKET = re.compile(r"[()\[\]{}]|=>")
_KEYWORD_AS_OP = re.compile(rf"(?<!\w)(?<!\w\.)({'|'.join(KEYWORDS)})(?:\s*@|[ \t]*\()")
_NOT_CALL = re.compile(r"not(?<!\wnot)(?<!\w\.not)(?<!\bis not)\(")
_TIGHTER_THAN_NOT = re.compile(rf"[ \t]*\[|\s*(?:{SYMBOL_OPERATOR}|(?:not\s+)?{words('in', 'is')})")
_OPENER = re.compile(r"[ \t]*[(\[]")
_ANNOTATION = re.compile(rf"\s*:\s*(?:{NAME}|{TYPE})")
_ARROW = re.compile(r"\s*=>")


class Outline(str):
    """The outline and the state of one parse. pyparsing hands it to each element; threads share nothing."""

    # A program may turn on pyparsing's cache, and two sources may have one outline.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    source: Source
    open_brackets: list[int]

    @classmethod
    def of(cls, source: Source) -> "Outline":
        text = _hide(source.text)
        brackets = Brackets(text)
        text = _as_names(text, [f.start() for f in _KEYWORD_AS_OP.finditer(text) if _is_op(f, brackets)])
        text = _as_names(text, [f.start() for f in _NOT_CALL.finditer(text) if _is_call(f, brackets)])
        outline = cls(text)
        outline.source, outline.open_brackets = source, []
        return outline

    @cached_property
    def brackets(self) -> "Brackets":
        return Brackets(self)

    def span(self, start: int, end: int) -> Span:
        return Span(self.source, start, end)


class Brackets:
    """Looks past brackets without parsing what is in them."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def ends(self) -> dict[int, int]:
        """For each bracket that is closed, the position after its partner."""
        ends: dict[int, int] = {}
        opened: list[int] = []
        for found in _BRACKET.finditer(self.text):
            if found[0] == "=>":  # never inside brackets, so one mistake does not spread
                opened.clear()
            elif found[0] in CLOSERS:
                opened.append(found.start())
            elif opened and CLOSERS[self.text[start := opened.pop()]] == found[0]:
                ends[start] = found.end()
        return ends

    def arrow_follows(self, position: int) -> bool:
        """Whether arguments, any subscripts, any annotation and `=>` come next."""
        position = self._skip(position)
        if annotation := _ANNOTATION.match(self.text, position):
            position = self._skip(annotation.end())
        return _ARROW.match(self.text, position) is not None

    def _skip(self, position: int) -> int:
        while (opener := _OPENER.match(self.text, position)) and opener.end() - 1 in self.ends:
            position = self.ends[opener.end() - 1]
        return position


def line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def starts_line(text: str, position: int) -> bool:
    while position and text[position - 1] in " \t\ufeff":
        position -= 1
    return not position or text[position - 1] in "\r\n"


def _is_op(keyword: re.Match[str], brackets: Brackets) -> bool:
    if keyword[0].endswith("@"):
        return True
    spaced = len(keyword[0]) > len(keyword[1]) + 1
    if spaced and (keyword[1] == "expect" or not starts_line(keyword.string, keyword.start())):
        return False
    return brackets.arrow_follows(keyword.end(1))


def _is_call(negation: re.Match[str], brackets: Brackets) -> bool:
    """Python reads `not(a) == b` as `not (a == b)`. Any other `not(a)` may be the op."""
    end = brackets.ends.get(negation.end() - 1)
    return end is None or not _TIGHTER_THAN_NOT.match(negation.string, end)


def _as_names(text: str, keywords: list[int]) -> str:
    starts = [0, *(position + 1 for position in keywords)]
    return LETTER.join(text[start:end] for start, end in zip(starts, [*keywords, len(text)], strict=True))


def _hide(text: str) -> str:
    pieces, position = [], 0
    while found := _HIDDEN.search(text, position):
        start, end = found.span()
        if found.lastgroup == "comment":
            piece = " " * (end - start)
        elif found.lastgroup == "foreign":
            piece = _stand_in(found[0])
        elif found.lastgroup == "type":
            mark, end = _type_end(text, end) if found[0].endswith("<") else (TYPE_MARK, end)
            piece = mark.ljust(end - start, FILLER)
        else:
            mark = STRING_MARK if found["closed"] else OPEN_STRING_MARK
            piece = mark.ljust(end - start, FILLER)
        pieces += [text[position:start], piece]
        position = end
    return "".join(pieces) + text[position:]


def _stand_in(character: str) -> str:
    if character.isspace() or character == "\ufeff":
        return " "
    return LETTER if f"_{character}".isidentifier() else STRAY


def _type_end(text: str, position: int) -> tuple[str, int]:
    """The mark and the end of the type literal whose first `<` is before `position`."""
    opened = ["<"]
    for found in _IN_TYPE.finditer(text, position):
        token = found[0]
        if token in CLOSERS:
            opened.append(token)
        elif token == CLOSERS[opened[-1]]:
            opened.pop()
            if not opened:
                return TYPE_MARK, found.end()
        elif token in (")", "]", "}", "=>") or token.isspace():
            return OPEN_TYPE_MARK, found.start()
    return OPEN_TYPE_MARK, len(text)
