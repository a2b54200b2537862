"""Parts of a replacement that wait for a type, and questions about the ops that a rule has made.

A made op is an ordinary `Op` with no block. It counts as no use of anything until it is committed, so
dropping it leaves the graph untouched.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from rewrite_engine.ir.data import Data
from rewrite_engine.ir.graph import Op, Region, Value, producer
from rewrite_engine.ir.types import Type


class Literal:
    """A constant to be. Which op makes it, and its type if it has none, depend on the op that uses it."""

    __slots__ = ("data", "type")

    def __init__(self, data: Data, type_: Type | None = None) -> None:
        self.data = data
        self.type = type_


class FreeInput:
    """An input of a term, which takes the first type that an op needs of it if it has none."""

    __slots__ = ("type", "value")

    def __init__(self, value: Value) -> None:
        self.value = value
        self.type = None


class Request(NamedTuple):
    """An op to build, apart from its operands."""

    name: str
    attributes: dict[str, Any] | None = None  # data, or Attributes to hand on
    groups: tuple[int, ...] | None = None  # the size of each operand slot
    regions: tuple[Region, ...] = ()
    result_count: int | None = None


class Deferred:
    """An op whose types only its user can tell."""

    __slots__ = ("built", "operands", "request", "type")

    def __init__(self, request: Request, operands: tuple[Any, ...]) -> None:
        self.request = request
        self.operands = operands
        self.type = None
        self.built: Op | None = None


def made_ops(values: Iterable[Value | None]) -> list[Op]:
    """The ops behind `values` that are in no block yet, each after its operands."""
    ordered: list[Op] = []
    seen: set[Op] = set()
    stack: list[tuple[Op | None, Any]] = [(None, iter(values))]
    while stack:
        for value in stack[-1][1]:
            op = value if type(value) is Op else producer(value)
            if op is not None and op.block is None and op not in seen:
                seen.add(op)
                stack.append((op, iter(op.operands)))
                break
        else:
            finished = stack.pop()[0]
            if finished is not None:
                ordered.append(finished)
    return ordered


def rebuilds(new: Op, old: Op) -> bool:
    """Whether the made op `new` is, down to its made operands, exactly the op `old`."""
    pairs = [(new, old)]
    compared = set()
    while pairs:
        new, old = pairs.pop()
        if new.form.meaning != old.form.meaning or new.regions != old.regions:
            return False
        if len(new.operands) != len(old.operands) or len(new.values) != len(old.values):
            return False
        for ours, theirs in zip(new.form.result_types, old.form.result_types, strict=True):
            if ours is not theirs and ours is not None and theirs is not None:
                return False
        for value, other in zip(new.operands, old.operands, strict=True):
            if value is other:
                continue
            made, existing = producer(value), producer(other)
            if made is None or existing is None or made.block is not None:
                return False
            if made.values.index(value) != existing.values.index(other):
                return False
            if (made, existing) not in compared:
                compared.add((made, existing))
                pairs.append((made, existing))
    return True
