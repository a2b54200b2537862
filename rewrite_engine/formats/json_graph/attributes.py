"""Attributes and unknown keys: JSON values to the data that rules see, and back."""

import math
from typing import Any

from rewrite_engine.formats.json_graph.model import MLIR, Mistake, Path
from rewrite_engine.ir.attributes import Attribute, AttributeKind
from rewrite_engine.ir.data import MAX_DATA_NESTING, Data, DynamicSize, Opaque, Record
from rewrite_engine.ir.types import Type, parse_type

NULL = Opaque("null")
_NON_FINITE = {"nan": math.nan, "inf": math.inf, "-inf": -math.inf}
_NUMBERS = {int, float, bool}
_SCALARS = {*_NUMBERS, str, type(None)}


class JsonAttribute(Attribute):
    """An attribute as the file gave it."""

    __slots__ = ("raw",)

    def __init__(self, raw: Any) -> None:
        self.raw = raw

    def decode(self, kind: AttributeKind | None) -> Data:
        return _decode(self.raw, kind)

    def __repr__(self) -> str:
        return repr(self.raw)


def mlir_text(raw: Any) -> str | None:
    """The text of `{"$mlir": TEXT}`."""
    text = raw.get(MLIR) if type(raw) is dict and len(raw) == 1 else None
    return text if type(text) is str else None


def _decode(raw: Any, kind: AttributeKind | None) -> Data:
    name = kind.name if kind else None
    if type(raw) is str:
        # Only the declaration tells a float or a type from a string that reads like one.
        if name in ("float", "elements"):
            return _NON_FINITE.get(raw, raw)
        return _type_or_text(raw) if name == "type" else raw
    if type(raw) is list:
        if set(map(type, raw)) <= _NUMBERS:
            return tuple(raw)
        item_kind = kind if kind is None or name == "elements" else kind.item
        return tuple([_decode(item, item_kind) for item in raw])
    if type(raw) is dict:
        if (text := mlir_text(raw)) is not None:
            return Opaque(text)
        kinds = {field.name: field.kind for field in kind.fields} if kind else {}
        return Record({key: _decode(item, kinds.get(key)) for key, item in raw.items()})
    return NULL if raw is None else raw


def _type_or_text(text: str) -> Type | str:
    try:
        return parse_type(text)
    except ValueError:
        return text


def encode(data: Data, kind: AttributeKind | None = None) -> Any:
    """A fresh, strictly valid JSON value for rule data or for a JSON value."""
    if isinstance(data, float):
        return float(data) if math.isfinite(data) else str(float(data))
    if isinstance(data, tuple | list):
        return [item if type(item) is int else encode(item, kind and kind.item) for item in data]
    if isinstance(data, dict):
        kinds = {field.name: field.kind for field in kind.fields} if kind else {}
        return {str(key): encode(item, kinds.get(key)) for key, item in data.items()}
    if isinstance(data, Type):
        return data.text if kind and kind.name == "type" else {MLIR: data.text}
    if isinstance(data, Opaque):
        return None if data is NULL else {MLIR: data.text}
    return "?" if isinstance(data, DynamicSize) else data


def check_nesting(raw: Any, path: Path) -> None:
    level = [raw]
    for _ in range(MAX_DATA_NESTING + 1):
        level = [
            item.values() if type(item) is dict else item for item in level if type(item) not in _SCALARS
        ]
        level = [item for items in level if not set(map(type, items)) <= _SCALARS for item in items]
        if not level:
            return
    raise Mistake(f"data may nest at most {MAX_DATA_NESTING} deep", path)
