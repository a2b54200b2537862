"""Attributes and unknown keys: JSON values to the data that rules see, and back."""

import math
from typing import Any

from rewrite_engine.formats.json_graph.model import MLIR, SCALARS, Mistake, Path
from rewrite_engine.ir.attributes import Attribute, AttributeKind
from rewrite_engine.ir.data import MAX_DATA_NESTING, Data, DynamicSize, Opaque, Record
from rewrite_engine.ir.types import Type, parse_type

NULL = Opaque("null")
_NON_FINITE = {"nan": math.nan, "inf": math.inf, "-inf": -math.inf}
_NUMBERS = {int, float, bool}
_EXACT = SCALARS - {float}


class JsonAttribute(Attribute):
    """An attribute as the file gave it."""

    __slots__ = ("raw",)

    def __init__(self, raw: Any) -> None:
        self.raw = raw

    def decode(self, kind: AttributeKind | None) -> Data:
        return _decode(self.raw, kind)

    def __repr__(self) -> str:
        return repr(self.raw)


def wrapped_text(raw: Any) -> str | None:
    """The text of `{"$mlir": TEXT}`."""
    text = raw.get(MLIR) if type(raw) is dict and len(raw) == 1 else None
    return text if type(text) is str else None


def _decode(raw: Any, kind: AttributeKind | None) -> Data:
    name = kind.name if kind else None
    if type(raw) is str:
        # Only the declaration tells a float or a type from a string that reads like one.
        if name in ("float", "elements"):
            return _NON_FINITE.get(raw, raw)
        return (name == "type" and _type_in(raw)) or raw
    if type(raw) is list:
        if set(map(type, raw)) <= _NUMBERS:
            return tuple(raw)
        item_kind = kind if kind is None or name == "elements" else kind.item
        return tuple([_decode(item, item_kind) for item in raw])
    if type(raw) is dict:
        if (text := wrapped_text(raw)) is not None:
            return _type_in(text) or Opaque(text)
        kinds = {field.name: field.kind for field in kind.fields} if kind else {}
        return Record({key: _decode(item, kinds.get(key)) for key, item in raw.items()})
    return NULL if raw is None else raw


def _type_in(text: str) -> Type | None:
    try:
        return parse_type(text)
    except ValueError:
        return None


def encode(data: Data, kind: AttributeKind | None = None) -> Any:
    """A fresh, strictly valid JSON value for rule data or for a JSON value."""
    if type(data) in _EXACT:
        return data
    if isinstance(data, float):
        return float(data) if math.isfinite(data) else str(float(data))
    if isinstance(data, (tuple, list)):
        return [item if type(item) is int else encode(item, kind and kind.item) for item in data]
    if isinstance(data, dict):
        kinds = {field.name: field.kind for field in kind.fields} if kind else {}
        if not set(map(type, data)) <= {str}:
            raise ValueError("the keys of a dictionary must be strings")
        return {key: encode(item, kinds.get(key)) for key, item in data.items()}
    if isinstance(data, Type):
        return data.text if kind and kind.name == "type" else {MLIR: data.text}
    if isinstance(data, Opaque):
        return None if data is NULL else {MLIR: data.text}
    if isinstance(data, DynamicSize):
        return "?"
    raise ValueError(f"it has no value of type {type(data).__name__}")


def check_nesting(raw: Any, path: Path, depth: int = 1) -> None:
    """`raw` is a list or an object."""
    if depth > MAX_DATA_NESTING:
        raise Mistake(f"data may nest at most {MAX_DATA_NESTING} deep", path)
    for item in raw.values() if type(raw) is dict else raw:
        if type(item) not in SCALARS:
            check_nesting(item, path, depth + 1)
