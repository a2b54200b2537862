"""Plain data: what rules see of an attribute, however a file encodes it.

Data is a bool, an int, a float, a str, a tuple (every sequence), a `Record`, a `Type`, a
`DynamicSize` or an `Opaque`.
"""

import math
import struct
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NoReturn

from rewrite_engine.ir.diagnostics import NotKnown
from rewrite_engine.ir.numbers import NUMBERS, Number, at_type
from rewrite_engine.ir.types import Type

Data = Any

# Constants with more elements are decoded only when something asks for them.
MAX_EAGER_ELEMENTS = 1024
# Far above real use, and far below the depth at which Python's stack ends.
MAX_DATA_NESTING = 100

_float_bits = struct.Struct("<d").pack
_BOOLEAN_KEYS = (b"false", b"true")


class Record(dict[Any, Data]):
    """A dictionary that is never changed, and so can be hashed."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self))


class NarrowFloat(float):
    """A float attribute that the file gives at a type narrower than f64."""

    __slots__ = ("type",)
    type: Type

    @staticmethod
    def at(number: float, type_: Type) -> "NarrowFloat":
        narrow = NarrowFloat(at_type(number, type_))
        narrow.type = type_
        return narrow


class DynamicSize:
    """A `?`. Comparing or computing with one has no value.

    Each is a fresh object, because Python takes a list item to equal itself without asking it.
    """

    __slots__ = ()

    def _refuse(self, *_: object) -> NoReturn:
        raise NotKnown("a size is dynamic")

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __index__ = __neg__ = __hash__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _refuse
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _refuse

    def __repr__(self) -> str:
        return "?"


class Opaque:
    """An attribute that can only be compared and copied. `text` spells it as MLIR would."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Opaque) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return self.text


class LargeElements(Opaque):
    """More than MAX_EAGER_ELEMENTS elements. `load` gives them as a splat or as nested tuples."""

    __slots__ = ("load",)

    def __init__(self, text: str, load: Callable[[], Data]) -> None:
        super().__init__(text)
        self.load = load


def data_key(data: Data) -> Hashable:
    """A key that is equal for data of the same kind and bits: not for 1, 1.0 and true, or 0.0 and -0.0."""
    kind = type(data)
    if kind is int or kind is str:
        return data  # type: ignore[no-any-return]
    if kind is tuple:
        for item in data:
            if type(item) is not int:
                return tuple(map(data_key, data))
        return data  # type: ignore[no-any-return]
    if kind is bool:
        return _BOOLEAN_KEYS[data]
    if isinstance(data, float):
        return _float_bits(data)
    if isinstance(data, dict):
        return frozenset(zip(data, map(data_key, data.values()), strict=True))
    if isinstance(data, DynamicSize):
        return b"?"
    return data  # type: ignore[no-any-return]


def flatten(data: Data) -> list[Data]:
    """The leaves of nested tuples, in row-major order."""
    level = [data]
    while level and all(type(item) is tuple for item in level):
        level = [leaf for item in level for leaf in item]
    return level


def nest(elements: Sequence[Data], shape: Sequence[int]) -> Data:
    """Row-major `elements` as nested tuples of that shape."""
    if not elements and math.prod([size or 1 for size in shape]) > MAX_EAGER_ELEMENTS:
        return ()  # in place of a vast number of empty lists
    level = list(elements)
    for axis in reversed(range(len(shape))):
        size = shape[axis]
        level = [tuple(level[row * size : (row + 1) * size]) for row in range(math.prod(shape[:axis]))]
    return level[0]


def constant_payload(data: Data, type_: Type | None) -> Data:
    """The value of a constant in its one spelling: a number for a scalar or splat, else nested tuples.

    `data` is a number, or a flat or nested list of them. Raises ValueError if it does not suit the type.
    """
    if isinstance(data, Opaque):
        return data
    if type_ is not None and not type_.is_static:
        raise ValueError(f"a constant cannot have the dynamic shape of {type_}")
    if type(data) is not tuple:
        return _element(data, type_)
    elements = [_element(item, type_) for item in flatten(data)]
    shape = _nested_shape(data) if type_ is None else tuple(size or 0 for size in type_.shape or ())
    if len(elements) != math.prod(shape) or (type_ is not None and not type_.is_shaped):
        raise ValueError(f"{len(elements)} elements do not fill {type_ or 'a rectangular list'}")
    if elements and type(data[0]) is tuple and not _has_shape(data, shape):
        raise ValueError(f"the nested lists do not have the shape of {type_ or 'a rectangle'}")
    if elements and type_ is not None and len(set(map(data_key, elements))) == 1:
        return elements[0]
    return nest(elements, shape)


def _element(item: Data, type_: Type | None) -> Number:
    if not isinstance(item, NUMBERS):
        raise ValueError(f"a constant holds numbers, not {item!r:.60}")
    return item if type_ is None else at_type(item, type_)


def _nested_shape(data: Data) -> tuple[int, ...]:
    shape = []
    while type(data) is tuple:
        shape.append(len(data))
        data = data[0] if data else None
    return tuple(shape)


def _has_shape(data: Data, shape: Sequence[int]) -> bool:
    level = [data]
    for size in shape:
        if any(type(row) is not tuple or len(row) != size for row in level):
            return False
        level = [item for row in level for item in row]
    return type(level[0]) is not tuple
