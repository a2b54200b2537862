"""The text of an attribute, with its aliases expanded, to plain data."""

import re
from collections.abc import Hashable

from rewrite_engine.formats.mlir.elements import narrowed, read_dense, read_number
from rewrite_engine.formats.mlir.scanner import Scanner
from rewrite_engine.formats.mlir.strings import STRING, unquote
from rewrite_engine.ir.attributes import AttributeKind
from rewrite_engine.ir.data import MAX_DATA_NESTING, Data, Opaque, Record
from rewrite_engine.ir.diagnostics import InputError, Source
from rewrite_engine.ir.types import F64, I1, I64, parse_type

# The data, and what else it takes to spell the attribute: None for the encoding that plain data gets.
Decoded = tuple[Data, Hashable]

_WORDS: dict[str, Decoded] = {"true": (True, None), "false": (False, None), "unit": (True, "unit")}


def decode(text: str, kind: AttributeKind | None, depth: int = 0) -> Decoded:
    """Never raises: what is not plain data, or not well formed, is Opaque."""
    try:
        if depth < MAX_DATA_NESTING:
            return _decode(text, kind, depth + 1)
    except (ValueError, InputError):
        pass
    return Opaque(text), None


def _decode(text: str, kind: AttributeKind | None, depth: int) -> Decoded:
    first = text[0]
    if first in "-0123456789":
        return _number(text, kind)
    if text in _WORDS:
        return _WORDS[text]
    if kind is not None and kind.template is not None and (body := _fill_of(kind.template, text)) is not None:
        return _dialect_body(body, kind, depth), kind.template
    if first == '"':
        return _string(text)
    if first == "[":
        return _list(text, kind, depth)
    if first == "{":
        return _record(_inside(text), "}", kind, depth)
    if first == "#":
        return _dialect_attribute(text, kind, depth)
    word = text[: text.find("<")].rstrip() if text.startswith(("dense", "array")) else ""
    if word == "dense":
        return read_dense(text, kind is not None and kind.name == "elements")
    if word == "array":
        return _array(text)
    if kind is not None and text in kind.cases:  # a bare word, as the field of a struct
        return text, "word"
    return parse_type(text), None


def _number(text: str, kind: AttributeKind | None) -> Decoded:
    literal, _, type_text = text.partition(":")
    default = F64 if "." in literal else I64
    # The fields of a struct have no type of their own.
    type_ = parse_type(type_text.strip()) if type_text else (kind and kind.type) or default
    number = read_number(literal.rstrip(), type_)
    if type(number) is float and (kind is None or kind.name != "elements"):
        number = narrowed(number, type_)
    return number, None if type_ in (I64, F64, I1) else type_


def _string(text: str) -> Decoded:
    if text.find('"', 1) == len(text) - 1 and "\\" not in text:
        return text[1:-1], None
    found = re.fullmatch(rf"({STRING})(?:\s*:\s*(.+))?", text, re.S)
    if found is None:
        raise ValueError("not a string")
    return unquote(found[1]), found[2]


def _inside(text: str) -> Scanner:
    return Scanner(Source("attribute", text), 1)


def _list(text: str, kind: AttributeKind | None, depth: int) -> Decoded:
    item_kind = kind.item if kind else None
    items = [decode(item, item_kind, depth) for item in _items(text)]
    encodings = tuple([encoding for _, encoding in items])
    return tuple([data for data, _ in items]), encodings if any(encodings) else None


def _items(text: str) -> list[str]:
    words = text[1:-1].split(", ")
    if text[-1] == "]" and text.isascii() and all(map(str.isdigit, words)):
        return words
    scanner = _inside(text)
    words = [scanner.term("an item") for _ in scanner.items("]")]
    if scanner.peek():
        raise ValueError("not a list")
    return words


def _record(scanner: Scanner, closer: str, kind: AttributeKind | None, depth: int) -> Decoded:
    kinds = {field.name: field.kind for field in kind.fields} if kind else {}
    fields = {name: decode(text, kinds.get(name), depth) for name, text in scanner.entries(closer).items()}
    if scanner.peek():
        raise ValueError("not a dictionary")
    encodings = frozenset([(name, encoding) for name, (_, encoding) in fields.items() if encoding])
    return Record({name: data for name, (data, _) in fields.items()}), encodings or None


def _array(text: str) -> Decoded:
    type_text, _, literals = text[text.index("<") + 1 : -1].partition(":")
    elem = parse_type(type_text.strip())
    numbers = [read_number(word.strip(), elem) for word in literals.split(",")] if literals else []
    return tuple([narrowed(number, elem) for number in numbers] if elem.is_float else numbers), (
        "array",
        elem,
    )


def _fill_of(template: str, text: str) -> str | None:
    """What `text` has in the place of the template's `{}`."""
    before, _, after = template.partition("{}")
    fits = text.startswith(before) and text.endswith(after)
    return text[len(before) : len(text) - len(after)] if fits else None


def _dialect_attribute(text: str, kind: AttributeKind | None, depth: int) -> Decoded:
    """`#dialect.name<BODY>`, `#dialect<name BODY>`, `#dialect<"name BODY">` or `#dialect<name<BODY>>`."""
    head, _, body = text.partition("<")
    if not body.endswith(">"):
        raise ValueError("no body")
    body = body[:-1].strip()
    if "." not in head:
        found = re.fullmatch(r'("?)(\w+)(?:\s+(\w[^"]*)|\s*<(.*)>)\1', body, re.S | re.A)
        if found is None:
            raise ValueError("free text")
        head, body = f"{head}.{found[2]}", found[3] or found[4]
    return _dialect_body(body, kind, depth), head


def _dialect_body(body: str, kind: AttributeKind | None, depth: int) -> Data:
    name = kind.name if kind else "any"
    if name == "struct" or (name == "any" and re.match(r"\s*\w+\s*=", body)):
        record, encodings = _record(_inside(f"<{body}>"), ">", kind, depth)
        if name == "any" and encodings:  # `a = 1 : i32` would pass for `a = 1`
            raise ValueError("not a plain struct")
        return record
    words = tuple([word.strip() for word in body.replace("|", ",").split(",")])
    if name == "flags":
        return words if body.strip() else ()
    if name == "enum":
        return body.strip()
    if name != "any" or "|" in body or not all(word.isidentifier() for word in words):
        raise ValueError("free text")
    return words[0] if len(words) == 1 else words
