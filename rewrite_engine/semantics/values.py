"""Run-time values. They carry their shape; their element type is the graph's.

| Type             | Value
| int, float       | an element: what `ir.numbers.at_type` gives (0 or 1 will do for i1), or POISON
| tensor, vector   | a `Tensor`
| memref           | a `Buffer`
| tuple            | a Python tuple of values
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from math import prod
from typing import Any, Final

from rewrite_engine.ir.numbers import has_numbers
from rewrite_engine.ir.types import Type, shaped_type, tuple_type

POISON: Final = None

Element = Any  # an int, a float or POISON; the op's type says which
RunValue = Any
Sizes = tuple[int, ...]


class Repeated(Sequence[Element]):
    """The elements of a splat, at no cost however many they are."""

    __slots__ = ("element", "length")

    def __init__(self, element: Element, length: int) -> None:
        self.element = element
        self.length = length

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, position: Any) -> Element:
        return self.element

    def __iter__(self) -> Iterator[Element]:
        return repeat(self.element, self.length)


class Tensor:
    """A tensor or a vector, with its elements in row-major order. It is never changed."""

    __slots__ = ("elements", "shape")

    def __init__(self, shape: Sizes, elements: Sequence[Element]) -> None:
        self.shape = shape
        self.elements = elements

    def __repr__(self) -> str:
        return f"Tensor({self.shape}, {list(self.elements)})"


class Storage:
    """One allocation."""

    __slots__ = ("elements", "freed", "on_stack", "read_only")

    def __init__(self, elements: Iterable[Element], read_only: bool = False, on_stack: bool = False) -> None:
        self.elements = list(elements)
        self.read_only = read_only
        self.on_stack = on_stack
        self.freed = False


class Buffer:
    """A view of a `Storage`. `cells` says where in it each element is, in row-major order.

    Buffers alias if they share a storage.
    """

    __slots__ = ("cells", "shape", "storage")

    def __init__(self, shape: Sizes, storage: Storage, cells: Sequence[int] | None = None) -> None:
        self.shape = shape
        self.storage = storage
        self.cells = range(prod(shape)) if cells is None else cells

    @property
    def elements(self) -> list[Element]:
        stored = self.storage.elements
        return [stored[cell] for cell in self.cells]

    def __repr__(self) -> str:
        return f"Buffer({self.shape}, {self.elements})"


def has_values(type_: Type | None) -> bool:
    """Whether the interpreter can hold a value of this type."""
    if type_ is None:
        return False
    return all(map(has_values, type_.members)) if type_.kind == "tuple" else has_numbers(type_)


def fits(value: RunValue, type_: Type) -> bool:
    """Whether the run-time sizes of `value` agree with those that its type fixes."""
    if type_.kind == "tuple":
        return len(value) == len(type_.members) and all(map(fits, value, type_.members))
    shape = type_.shape
    if not type_.is_shaped or shape is None or shape == value.shape:
        return True
    return len(shape) == len(value.shape) and all(
        fixed is None or fixed == size for fixed, size in zip(shape, value.shape, strict=True)
    )


def runtime_type(value: RunValue, type_: Type) -> Type:
    """`type_` with the sizes of `value` filled in."""
    if type_.kind == "tuple":
        return tuple_type(map(runtime_type, value, type_.members))
    return type_ if type_.is_static else shaped_type(type_.kind, value.shape, type_.elem, type_.suffix)


def leaves(values: Iterable[RunValue]) -> Iterator[RunValue]:
    """The values, with each tuple replaced by its members."""
    for value in values:
        if type(value) is tuple:
            yield from leaves(value)
        else:
            yield value
