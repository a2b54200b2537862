"""The state of a run, and what an op's semantics sees of its op."""

import sys
from collections.abc import Callable, Sequence
from math import prod
from typing import Any, Protocol

from rewrite_engine.ir.data import DynamicSize
from rewrite_engine.ir.graph import Op, Value
from rewrite_engine.ir.types import Type
from rewrite_engine.semantics.choices import Oracle
from rewrite_engine.semantics.errors import NoSemantics, OverLimit, Undefined
from rewrite_engine.semantics.values import POISON, Element, Repeated, RunValue, Sizes, Storage, Tensor

# From operand values to the result's value, or to a sequence of them unless there is exactly one.
Compute = Callable[..., Any]
# From a region's arguments to the values that it yields.
Body = Callable[..., list[RunValue]]


class Frame(dict[Value, RunValue]):
    """The values of one call of a function, those in its nested regions included."""

    def __missing__(self, value: Value) -> RunValue:
        raise Undefined("a value is used where it has not been computed")


class Machine:
    __slots__ = ("budget", "depth", "frame", "limit", "oracle", "stack")

    def __init__(self, limit: int, folding: bool = False) -> None:
        self.limit = limit
        self.oracle = Oracle(folding)
        self.reset()

    def reset(self) -> None:
        self.budget = self.limit
        self.depth = 0
        self.frame = Frame()
        self.stack: list[Storage] = []  # what ends when the running function returns

    def spend(self, steps: int) -> None:
        """Pay for running that many ops, or for computing that many elements."""
        self.budget -= steps
        if self.budget < 0:
            raise OverLimit(f"the run takes more than {self.limit:,} steps")


class Preparer(Protocol):
    machine: Machine

    def region(self, op: Op, index: int, takes: Sequence[Type], gives: Sequence[Type] | None) -> Body: ...

    def callee(self, op: Op, name: str, takes: Sequence[Type], gives: Sequence[Type]) -> Body: ...


class Site:
    """One op of a prepared program."""

    __slots__ = ("data", "machine", "op", "operand_types", "origin", "preparer", "result_types")

    def __init__(self, op: Op, origin: str, preparer: Preparer) -> None:
        self.op = op
        self.origin = origin
        self.preparer = preparer
        self.machine = preparer.machine
        self.data = op.form.data
        self.operand_types: list[Any] = [operand.type for operand in op.operands]
        self.result_types: tuple[Any, ...] = op.form.result_types

    def region(self, index: int, takes: Sequence[Type], gives: Sequence[Type] | None) -> Body:
        """That region, ready to run. It must take and give these types; None leaves them to the caller."""
        return self.preparer.region(self.op, index, takes, gives)

    def unsupported(self, detail: str) -> NoSemantics:
        return NoSemantics(self.op.form.name, detail)

    def result_sizes(self, dynamic: Sequence[Element] = ()) -> Sizes:
        """The shape of the result, whose type leaves open the sizes `dynamic`."""
        shape = self.result_types[0].shape
        if shape is None or shape.count(None) != len(dynamic):
            raise self.unsupported("where only its result type could give a size, and does not")
        return checked_sizes(mixed(shape, dynamic))


class Builder:
    """Marks a semantics that has work to do when its op is prepared."""

    __slots__ = ("build",)

    def __init__(self, build: Callable[[Site], Compute]) -> None:
        self.build = build


# A plain semantics takes the site, then the operand values; with several groups, each group as a list.
Semantics = Builder | Callable[..., Any]


def defined(element: Element, role: str) -> int:
    """An integer that steers the op, and so must not be poison."""
    if element is POISON:
        raise Undefined(f"{role} is poison")
    return int(element)


def integers(site: Site, tensor: Tensor, role: str) -> list[int]:
    site.machine.spend(len(tensor.elements))
    return [defined(element, role) for element in tensor.elements]


def mixed(entries: Sequence[Any], dynamic: Sequence[Element]) -> list[int]:
    """`entries`, with each open one replaced by the next of `dynamic`."""
    given = iter(dynamic)
    return [
        defined(next(given), "a size, offset or stride")
        if entry is None or type(entry) is DynamicSize
        else entry
        for entry in entries
    ]


def checked_sizes(sizes: Sequence[int]) -> Sizes:
    if sizes and min(sizes) < 0:
        raise Undefined(f"the size {min(sizes)} is negative")
    if prod([size or 1 for size in sizes]) > sys.maxsize:
        raise OverLimit(f"the shape {list(sizes)} is too large")
    return tuple(sizes)


def splat(sizes: Sequence[int], element: Element) -> Tensor:
    shape = checked_sizes(sizes)
    return Tensor(shape, Repeated(element, prod(shape)))


def require(holds: object, reason: str) -> None:
    if not holds:
        raise Undefined(reason)


def same_shape(a: Sequence[int], b: Sequence[int]) -> None:
    if a != b and list(a) != list(b):
        raise Undefined(f"the shapes {list(a)} and {list(b)} should be equal")
