"""Parts of a replacement that wait for a type, and questions about the ops that a rule has made.

A made op is an ordinary `Op` with no block. It counts as no use of anything until it is committed, so
dropping it leaves the graph untouched.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from rewrite_engine.ir.data import Data, data_key
from rewrite_engine.ir.graph import Op, Region, Value, producer
from rewrite_engine.ir.types import Type


class Literal:
    """A constant to be. Which op makes it, and its type if it has none, depend on the op that uses it."""

    __slots__ = ("data", "type")

    def __init__(self, data: Data, type_: Type | None = None) -> None:
        self.data = data
        self.type = type_


def data_of(folded: Literal | tuple[Literal, ...]) -> Data:
    """What `fold` gives, where a number is needed."""
    return folded.data if isinstance(folded, Literal) else tuple(map(data_of, folded))


class FreeInput:
    """An input of a term, which takes the first type that an op needs of it if it has none."""

    __slots__ = ("type", "value")

    def __init__(self, value: Value) -> None:
        self.value = value
        self.type = None


class Request:
    """An op to build, apart from its operands. Requests with equal keys ask for the same form."""

    __slots__ = ("attributes", "groups", "key", "name", "regions", "result_count")

    def __init__(
        self,
        name: str,
        attributes: dict[str, Any] | None = None,  # data, or Attributes to hand on
        regions: tuple[Region, ...] = (),
        result_count: int | None = None,
        groups: tuple[int, ...] | None = None,  # the size of each operand slot
    ) -> None:
        self.name = name
        self.attributes = attributes or {}
        self.regions = regions
        self.result_count = result_count
        self.groups = groups
        self.key: Hashable = name
        if attributes or regions or groups:
            data = data_key(tuple(self.attributes.values()))
            self.key = (name, data, groups, len(regions), *self.attributes)


class Deferred:
    """An op whose types only its user can tell."""

    __slots__ = ("built", "operands", "request", "type")

    def __init__(self, request: Request, operands: tuple[Any, ...]) -> None:
        self.request = request
        self.operands = operands
        self.type = None
        self.built: Op | None = None


def made_ops(values: Sequence[Value | None]) -> list[Op]:
    """The ops behind `values` that are in no block yet, each after its operands."""
    top = values[0] if len(values) == 1 else None
    if type(top) is Op and top.block is None:
        # The usual replacement is one op, on values that are in the graph and on new constants.
        ordered: list[Op] = []
        for operand in top.operands:
            if operand.uses:
                continue
            if type(operand) is not Op or operand.operands or operand.block or ordered:
                break
            ordered.append(operand)
        else:
            ordered.append(top)
            return ordered
    return _post_order(values)


def _post_order(values: Iterable[Value | None]) -> list[Op]:
    ordered: list[Op] = []
    seen: set[Op] = set()
    stack: list[tuple[Op | None, Any]] = [(None, filter(None, values))]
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


class Template:
    """What a rule has made from stand-ins for an op's operands, to be made again from real ones."""

    __slots__ = ("_operand", "_result", "_stand_ins", "_steps")

    def __init__(self, result: Value | Literal, stand_ins: Sequence[Value]) -> None:
        self._result = result
        self._stand_ins = stand_ins
        self._operand = stand_ins.index(result) if result in stand_ins else None
        self._steps = made_ops([result]) if isinstance(result, Value) else []

    def made_from(self, operands: Sequence[Value]) -> Any:
        if self._operand is not None:
            return operands[self._operand]
        values: dict[Any, Value] = dict(zip(self._stand_ins, operands, strict=True))
        for step in self._steps:
            made = Op(step.form, tuple([values[value] for value in step.operands]))
            values.update(zip(step.values, made.values, strict=True))
        return values.get(self._result, self._result)


def rebuilds(new: Op, old: Op) -> bool:
    """Whether the made op `new` is, down to its made operands, exactly the op `old`."""
    for value, other in zip(new.operands, old.operands, strict=False):
        if value is not other and value.uses:
            return False  # the usual answer, without the cost of the walk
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
