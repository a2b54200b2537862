"""Plain data to the text of an attribute, in the encoding that its declared kind asks for."""

import re
from collections.abc import Iterable

from rewrite_engine.formats.mlir.attributes import attribute_from_text
from rewrite_engine.formats.mlir.elements import dense_text, number_text
from rewrite_engine.formats.mlir.scanner import BARE_NAME
from rewrite_engine.formats.mlir.strings import quote
from rewrite_engine.ir.attributes import DYNAMIC_MARK, AttributeKind, is_default
from rewrite_engine.ir.data import (
    MAX_DATA_NESTING,
    Data,
    DynamicSize,
    LargeElements,
    NarrowFloat,
    Opaque,
    constant_payload,
    flatten,
)
from rewrite_engine.ir.numbers import Number
from rewrite_engine.ir.types import F64, I1, I64, Type, parse_type, tensor_type

_BARE_NAME = re.compile(BARE_NAME, re.A)


def attribute_text(data: Data, kind: AttributeKind | None = None, type_: Type | None = None) -> str:
    """`type_` is that of a constant, for the kind `elements`. Raises ValueError if MLIR has no such text."""
    if kind is not None and kind.name == "elements":
        return _constant_text(data, type_)
    if kind is None or isinstance(data, Opaque):
        return _plain_text(data)
    return _kind_text(kind.normalise(data), kind)


def dictionary_text(entries: Iterable[tuple[str, str]], opener: str = "{", closer: str = "}") -> str:
    pieces: list[str] = []  # joined once, since a text may be many megabytes long
    for name, text in entries:
        if not name:
            raise ValueError("an attribute's name cannot be empty")
        key = name if (name.isidentifier() and name.isascii()) or _BARE_NAME.fullmatch(name) else quote(name)
        pieces += (", ", key) if text == "unit" else (", ", key, " = ", text)
    pieces[:1] = (opener,)
    pieces.append(closer)
    return "".join(pieces)


def _constant_text(data: Data, type_: Type | None) -> str:
    if type_ is None:
        raise ValueError("the constant has no type")
    if isinstance(data, LargeElements) and not data.text.endswith(type_.text):
        data = data.load()
        data = tuple(flatten(data)) if type(data) is tuple else data
    payload = constant_payload(data, type_)
    if isinstance(payload, Opaque):
        return _plain_text(payload)
    return dense_text(payload, type_) if type_.is_shaped else _typed_number(payload, type_)


def _typed_number(number: Number, type_: Type) -> str:
    text = number_text(number, type_)
    return text if type_ is I1 else f"{text} : {type_}"


def _natural_type(number: Number) -> Type:
    if isinstance(number, float):
        return number.type if isinstance(number, NarrowFloat) else F64
    if isinstance(number, bool):
        return I1
    return I64 if -(2**63) <= number < 2**63 else parse_type(f"i{(number.bit_length() // 64 + 1) * 64}")


def _plain_text(data: Data, depth: int = 0) -> str:
    if depth > MAX_DATA_NESTING:
        raise ValueError(f"an attribute may nest at most {MAX_DATA_NESTING} deep")
    if isinstance(data, int | float):
        return _typed_number(data, _natural_type(data))
    if isinstance(data, str):
        return quote(data)
    if isinstance(data, DynamicSize):
        return _typed_number(DYNAMIC_MARK, I64)
    if isinstance(data, Type | Opaque):
        return attribute_from_text(data.text).text
    if isinstance(data, tuple):
        return f"[{', '.join([_plain_text(item, depth + 1).removesuffix(' : i64') for item in data])}]"
    if isinstance(data, dict) and all(isinstance(name, str) for name in data):
        return dictionary_text([(name, _plain_text(item, depth + 1)) for name, item in data.items()])
    raise ValueError(f"MLIR has no attribute for {'null' if data is None else repr(data):.60}")


def _kind_text(data: Data, kind: AttributeKind) -> str:
    """`data` is already normalised."""
    name = kind.name
    if name in ("int", "float"):
        return _typed_number(data, kind.type or _natural_type(data))
    if name == "unit" and data:
        return "unit"
    if name == "list":
        return f"[{', '.join([_kind_text(item, kind.item) for item in data])}]"
    if name == "mixed":
        return _array_text([DYNAMIC_MARK if isinstance(size, DynamicSize) else size for size in data], I64)
    if name == "array":
        return _array_text(data, _element_type(kind))
    if name == "dense":
        return _dense_list_text(data, kind)
    if kind.template is not None:
        return kind.template.replace("{}", _body_text(data, kind), 1)
    if name == "enum":
        return _typed_number(kind.cases.index(data), kind.type or I64)
    if name == "struct":
        present = [field for field in kind.fields if field.name in data]
        return dictionary_text([(field.name, _kind_text(data[field.name], field.kind)) for field in present])
    return _plain_text(data)


def _element_type(kind: AttributeKind) -> Type:
    while kind.item is not None:
        kind = kind.item
    if kind.name not in ("int", "float", "bool"):
        raise ValueError(f"an array holds numbers, not {kind.describe()}")
    return kind.type or {"int": I64, "float": F64, "bool": I1}[kind.name]


def _dense_list_text(data: Data, kind: AttributeKind) -> str:
    elem, shape, level = _element_type(kind), [], [data]
    while kind.item is not None:
        shape.append(len(level[0]) if level else 0)
        if any(len(row) != shape[-1] for row in level):
            raise ValueError("the rows of a dense list must be equally long")
        kind, level = kind.item, [item for row in level for item in row]
    return dense_text(data, tensor_type(tuple(shape), elem))


def _array_text(numbers: list[Number], elem: Type) -> str:
    literals = ", ".join([number_text(number, elem) for number in numbers])
    return f"array<{elem}: {literals}>" if literals else f"array<{elem}>"


def _body_text(data: Data, kind: AttributeKind) -> str:
    """What goes in a template."""
    if kind.name == "flags":
        return kind.all_cases if kind.all_cases and data == kind.cases else ",".join(data) or "none"
    if kind.name != "struct":
        return str(data)
    return ", ".join(
        f"{field.name} = {_field_text(data[field.name], field.kind)}"
        for field in kind.fields
        if field.name in data and not (is_default(field, data[field.name]) and data[field.name] == ())
    )


def _field_text(data: Data, kind: AttributeKind) -> str:
    """In a dialect's own syntax numbers have no type, and a case of an enum is a bare word."""
    if kind.name in ("int", "float"):
        return number_text(data, kind.type or _natural_type(data))
    if kind.name in ("array", "dense", "list"):
        return f"[{', '.join([_field_text(item, kind.item) for item in data])}]"
    return str(data) if kind.name == "enum" and kind.template is None else _kind_text(data, kind)
