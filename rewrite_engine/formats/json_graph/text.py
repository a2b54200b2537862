"""JSON text: decoding it piece by piece, and finding places in it once something is wrong."""

import json
import re
import sys
from collections.abc import Callable
from typing import Any

from rewrite_engine.formats.json_graph.model import MAX_REGION_NESTING, Fields, Path
from rewrite_engine.ir.data import MAX_DATA_NESTING
from rewrite_engine.ir.diagnostics import InputError, Source, Span, input_error

_SPACE = re.compile(r"[ \t\r\n]*")
_COMMA = re.compile(r",[ \t\r\n]*")
_TOKEN = r'(?s)("[^"\\]*+(?:\\.[^"\\]*+)*+")(\s*:)?|[\[\]{}]|[-+.0-9eE]+'
# Whatever is deeper breaks the limit on regions or the one on data.
MAX_JSON_NESTING = 6 * MAX_REGION_NESTING + MAX_DATA_NESTING + 10


def _object(pairs: list[tuple[str, Any]]) -> Fields:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a key is repeated")
    return fields


_decode = json.JSONDecoder(object_pairs_hook=_object).raw_decode


def decode_whole(text: str) -> Any:
    """None unless `text` is exactly one value."""
    try:
        value, end = _decode(text)
    except ValueError:
        return None
    return value if end == len(text) else None


class Cursor:
    """A place in JSON text. Its methods raise ValueError or RecursionError; see `syntax_error`."""

    def __init__(self, text: str, position: int = 0) -> None:
        self.text = text
        self.move(position)

    def move(self, position: int) -> None:
        """Go to the first token from `position` on."""
        space = _SPACE.match(self.text, position)
        self.position = space.end() if space else position

    def take(self, mark: str) -> bool:
        found = self.text.startswith(mark, self.position)
        if found:
            self.move(self.position + 1)
        return found

    def fail(self, expected: str) -> json.JSONDecodeError:
        return json.JSONDecodeError(f"Expecting {expected}", self.text, self.position)

    def value(self) -> Any:
        value, end = _decode(self.text, self.position)
        self.move(end)
        return value

    def key(self) -> str:
        if not self.text.startswith('"', self.position):
            raise self.fail("property name enclosed in double quotes")
        key: str = self.value()
        if not self.take(":"):
            raise self.fail("':' delimiter")
        return key

    def each_item(self, receive: Callable[[Any], object], limit: int) -> bool:
        """Decode up to `limit` items of a list. Returns whether the list goes on."""
        text, position = self.text, self.position
        for _ in range(limit):
            item, position = _decode(text, position)
            receive(item)
            comma = _COMMA.match(text, position)
            if comma is None:
                self.move(position)
                return self.has_more("]")
            position = comma.end()
        self.position = position
        return True

    def has_more(self, closer: str) -> bool:
        """Step over the comma or the closing bracket that follows a member."""
        if self.take(","):
            return True
        if not self.take(closer):
            raise self.fail(f"',' or '{closer}'")
        return False


def syntax_error(source: Source, error: ValueError | RecursionError) -> InputError:
    if not isinstance(error, json.JSONDecodeError):
        return _refusal(source)
    text, position = source.text, error.pos
    before, rest = text[:position].rstrip(), text[position:].strip()
    message, advice = (
        f"this is not valid JSON: {error.msg[0].lower()}{error.msg[1:].removesuffix(' at')}",
        None,
    )
    if not before and not rest:
        message, advice = "the file is empty", 'the smallest graph is {"nodes": []}'
    elif not rest or error.msg.startswith("Unterminated"):
        message, advice = "the JSON ends before it is complete", "was the file cut short?"
    elif rest[0] in "]}," and (before.endswith(",") or "trailing comma" in error.msg):
        message, advice = "JSON allows no comma before a closing bracket or another comma", "remove it"
        position = len(before) - 1 if before.endswith(",") else position
    elif rest.startswith(("//", "/*", "#")):
        advice = 'JSON has no comments; keep notes under a key of your own, such as "comment"'
    elif rest.startswith(("'", "True", "False", "None")):
        advice = "this looks like Python's repr; write the file with json.dump"
    elif rest.startswith(("nan", "inf", "-inf")):
        advice = 'non-finite floats are written "nan", "inf" and "-inf", with the quotes'
    return input_error(message, Span(source, position, position + 1), advice)


def _refusal(source: Source) -> InputError:
    """The error for valid JSON that cannot be read: the decoder does not say where it gave up."""
    open_keys: list[set[str]] = []
    deepest = (0, Span(source, 0, 1))
    for token in re.finditer(_TOKEN, source.text):
        span = Span(source, token.start(), token.end(1 if token[1] else 0))
        if token[2] and open_keys:
            key = json.loads(token[1])
            if key in open_keys[-1]:
                return input_error(f"the key `{key}` is given twice", span, "one would be lost; remove it")
            open_keys[-1].add(key)
        elif token[0] in ("[", "{"):
            open_keys.append(set())
            deepest = (len(open_keys), span) if len(open_keys) > deepest[0] else deepest
            if len(open_keys) > MAX_JSON_NESTING:
                break
        elif token[0] in ("]", "}"):
            del open_keys[-1:]
        elif (digits := token[0].lstrip("-")).isdigit() and 0 < sys.get_int_max_str_digits() < len(digits):
            return input_error(f"an integer may have at most {sys.get_int_max_str_digits()} digits", span)
    limits = f"regions may nest at most {MAX_REGION_NESTING} deep, and data {MAX_DATA_NESTING}"
    return input_error(f"this is nested too deeply: {limits}", deepest[1])


class Locator:
    """Finds paths in valid JSON. Each list or object on the way is gone through once."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._members: dict[int, dict[str | int, tuple[int, int, int]]] = {}

    def span(self, path: Path, at_key: bool) -> Span:
        key_start = start = Cursor(self.source.text).position
        end = start + 1
        for step in path:
            if start not in self._members:
                self._members[start] = self._list_members(start)
            key_start, start, end = self._members[start][step]
        if at_key:
            start, end = key_start, _decode(self.source.text, key_start)[1]
        return Span(self.source, start, end)

    def _list_members(self, start: int) -> dict[str | int, tuple[int, int, int]]:
        text = self.source.text
        cursor, closer = Cursor(text, start + 1), "}" if text[start] == "{" else "]"
        members: dict[str | int, tuple[int, int, int]] = {}
        while True:
            key_start = cursor.position
            step = cursor.key() if closer == "}" else len(members)
            end = _decode(text, cursor.position)[1]
            members[step] = (key_start, cursor.position, end)
            cursor.move(end)
            if not cursor.has_more(closer):
                return members
