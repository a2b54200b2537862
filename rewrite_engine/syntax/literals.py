"""The values of names, numbers, strings and type literals."""

import codecs
import math
import re

from rewrite_engine.ir.diagnostics import Span, input_error
from rewrite_engine.ir.types import parse_type
from rewrite_engine.syntax.limits import MAX_NUMBER_LENGTH, MAX_TYPE_LENGTH
from rewrite_engine.syntax.tree import Literal, Name

# Wider than what is valid, so that `12ab` is one bad number. The dots of `0...` are a spread.
NUMBER = r"0[xX]\w*|\.?\d(?:[eE][+-]\d|\w|\.(?!\.))*"

_NAMED_VALUES = {"true": True, "false": False, "inf": math.inf, "nan": math.nan}
_ESCAPE = r"""\\(?:\r?\n|[\\'"abfnrtv]|[0-7]{1,3}|x\w{0,2}|u\w{0,4}|U\w{0,8}|N(?:\{[^}\\]*\})?)"""


def name(span: Span) -> Name:
    return Name(span, span.text)


def name_or_value(span: Span) -> Name | Literal:
    text = span.text
    return Literal(span, _NAMED_VALUES[text]) if text in _NAMED_VALUES else Name(span, text)


def quoted_name(span: Span) -> Name:
    return Name(span, string_value(span))


def number(span: Span) -> Literal:
    text = span.text
    if len(text) > MAX_NUMBER_LENGTH:
        raise input_error(f"a number may have at most {MAX_NUMBER_LENGTH} characters", span)
    is_float = text[:2].lower() != "0x" and any(mark in text for mark in ".eE")
    try:
        value = float(text) if is_float else int(text, 0)
    except ValueError:
        advice = "numbers look like `12`, `0xff`, `0b101`, `1.5` or `1e-3`; a type follows a colon: `1: i32`"
        if text.isdigit():
            advice = "leave out the leading zeros; an octal number starts with `0o`"
        raise input_error(f"`{text[:40]}` is not a number", span, advice) from None
    if value == math.inf:
        raise input_error("this number is too large for a float", span, "infinity is written `inf`")
    return Literal(span, value)


def string(span: Span) -> Literal:
    return Literal(span, string_value(span))


def string_value(span: Span) -> str:
    def unescape(escape: re.Match[str]) -> str:
        try:
            return _escaped(escape[0])
        except UnicodeError:
            place = Span(span.source, span.start + 1 + escape.start(), span.start + 1 + escape.end())
            advice = r"escapes look like `\n`, `\x41` or `\u00e9`; a backslash is `\\`"
            raise input_error("this escape names no character", place, advice) from None

    body = span.text[1:-1]
    return re.sub(_ESCAPE, unescape, body) if "\\" in body else body


def _escaped(escape: str) -> str:
    if escape[1] in "01234567":  # the codec warns about those above 0o377
        return chr(int(escape[1:], 8))
    character = codecs.decode(escape.replace("\r", "").encode("ascii"), "unicode_escape")
    return character.encode().decode()  # refuses half a surrogate pair, which no file could hold


def type_literal(span: Span) -> Literal:
    if span.end - span.start > MAX_TYPE_LENGTH:
        raise input_error(f"a type may have at most {MAX_TYPE_LENGTH} characters", span)
    try:
        return Literal(span, parse_type(span.text))
    except ValueError as error:
        advice = (
            "types are spelled as in MLIR, like `tensor<?x4xf32>`; to bind a type to a name, write `x: T`"
        )
        raise input_error(f"bad type: {error}", span, advice) from None
