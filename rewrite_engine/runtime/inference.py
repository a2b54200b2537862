"""An op's declaration applied to types: what its operands must be, what its results are, whether it fits.

A declaration's compiled functions all take the same arguments: a step counter, then its operands, its
attributes and its type variables, each in declared order.
"""

from collections.abc import Callable, Mapping, Sequence, Sized
from typing import Any, TypeVar

from rewrite_engine.ir.data import Data
from rewrite_engine.ir.declarations import Functions, Signature, Slot, split_evenly
from rewrite_engine.ir.diagnostics import NotKnown
from rewrite_engine.ir.graph import Types
from rewrite_engine.ir.types import Type, compatible, in_class
from rewrite_engine.runtime.operators import MAX_STEPS, NO_VALUE, PastLimit
from rewrite_engine.runtime.symbolic import OneOf, OpenType, Operand

T = TypeVar("T")


class Misfit(ValueError):
    """An op breaks its declaration."""


class StepCounter:
    """Bounds the loops of one evaluation."""

    def __init__(self) -> None:
        self.steps = 0
        self.step_limit = MAX_STEPS

    def charge(self, items: T) -> T:
        if isinstance(items, Sized):
            self.steps += len(items)
            if self.steps > self.step_limit:
                raise PastLimit(f"an expression may take at most {MAX_STEPS:,} steps")
        return items


def by_slot(slots: Sequence[Slot], sizes: Sequence[int], items: Sequence[T]) -> list[tuple[T, ...]]:
    """`items`, divided among the slots."""
    groups, start = [], 0
    for _, size in zip(slots, sizes, strict=True):
        groups.append(tuple(items[start : start + size]))
        start += size
    return groups


def parameters(
    signature: Signature, groups: Sequence[tuple[Any, ...]], data: Mapping[str, Data]
) -> list[Any]:
    """The operands and attributes, as a declaration's functions take them."""
    slots = zip(signature.operands, groups, strict=True)
    operands = [group[0] if slot.count_ == "one" else group for slot, group in slots]
    return operands + [data.get(name, ()) for name in signature.attributes]


class Inference:
    """Any type may be None for missing. `stated` is None if not even the number of results is given.

    Each method raises Misfit only for what is certainly wrong.
    """

    def __init__(
        self,
        signature: Signature,
        functions: Functions,
        operand_types: Types,
        segments: Sequence[int],
        data: Mapping[str, Data],
        stated: Types | None,
    ) -> None:
        self.signature = signature
        self.functions = functions
        stand_ins = [Operand(index, type_) for index, type_ in enumerate(operand_types)]
        self.operands = by_slot(signature.operands, segments, stand_ins)
        self.stated = None if stated is None else self._divide_results(stated)
        self.variables = self._bind_variables()
        self._arguments = [*parameters(signature, self.operands, data), *self.variables.values()]

    def _divide_results(self, stated: Types) -> list[Types]:
        sizes = split_evenly(self.signature.results, len(stated))
        if sizes is None:
            raise Misfit(f"it has {len(stated)} results")
        return by_slot(self.signature.results, sizes, stated)

    def _bind_variables(self) -> dict[str, Any]:
        variables: dict[str, Any] = {}
        for name, result in self.signature.variables:
            stated = self.stated[result] if result is not None and self.stated is not None else ()
            if result is not None and self.signature.results[result].count_ != "one":
                variables[name] = tuple(map(OpenType.of, stated))
            else:
                variables[name] = OpenType.of(stated[0] if stated else None)
        for slot, group in zip(self.signature.operands, self.operands, strict=True):
            for operand in group if slot.variable else ():
                assert slot.variable is not None
                known = variables[slot.variable]
                if operand.type is None:
                    continue
                if known.type not in (None, operand.type) and not (
                    slot.loose and compatible(known.type, operand.type)
                ):
                    raise Misfit(f"its operands have the types {known.type} and {operand.type}")
                variables[slot.variable] = known.refined(operand.open)
        return variables

    def _call(self, function: Callable[..., Any] | None, what: str) -> Any:
        """The function's value; None if that depends on something missing."""
        assert function is not None
        try:
            return function(StepCounter(), *self._arguments)
        except NotKnown:
            return None
        except NO_VALUE as error:
            raise Misfit(f"{what} has no value: {error}") from None

    def allowed_types(self, index: int) -> list[Type]:
        options = self._call(
            self.functions.operands[index], f"the type of `{self.signature.operands[index].name}`"
        )
        types = [_opened(option).type for option in options or ()]
        return [type_ for type_ in types if type_ is not None] if None not in types else []

    def needed_types(self) -> Types:
        """For each operand, the type that a constant in its place would take."""
        for slot, stated in zip(self.signature.results, self.stated or (), strict=False):
            # A result's type tells the operands' only where they do not tell it themselves.
            known = self.variables.get(slot.variable or "")
            if isinstance(known, OpenType) and known.type is None and stated:
                known.type, known.shape = stated[0], OpenType.of(stated[0]).shape
        needed: list[Type | None] = []
        for index, (slot, group) in enumerate(zip(self.signature.operands, self.operands, strict=True)):
            type_ = self.variables[slot.variable].type if slot.variable else slot.exact
            if type_ is None and slot.computed and any(operand.type is None for operand in group):
                type_ = next(iter(self.allowed_types(index)), None)
            needed += [type_] * len(group)
        return tuple(needed)

    def results(self) -> list[OpenType | None] | None:
        """The inferred type of each result, None for one with no shape function; or None if their number
        is not known."""
        inferred: list[OpenType | None] = []
        for index in range(len(self.signature.results)):
            group = self._result_group(index)
            if group is None:
                return None
            inferred += [None if found is None else _opened(found) for found in group]
        return inferred

    def _result_group(self, index: int) -> list[Any] | None:
        slot = self.signature.results[index]
        count = 1 if slot.count_ == "one" else None if self.stated is None else len(self.stated[index])
        found = slot.exact
        if slot.computed:
            found = self._call(self.functions.results[index], "its result type")
            if found is not None and slot.count_ != "one" and type(found) is tuple:
                return list(found)
        elif slot.variable and (slot.variable, None) in self.signature.variables:
            found = self.variables[slot.variable]
        return None if count is None else [found] * count

    def check(self) -> None:
        for index, (slot, group) in enumerate(zip(self.signature.operands, self.operands, strict=True)):
            allowed = self.allowed_types(index) if slot.computed and group else []
            for type_ in (operand.type for operand in group if operand.type is not None):
                if (
                    not _in_classes(type_, slot)
                    or slot.exact not in (None, type_)
                    or (allowed and not any(compatible(type_, option) for option in allowed))
                ):
                    raise Misfit(f"`{slot.name}` cannot be of type {type_}")
        for text, condition in zip(self.signature.requires, self.functions.requires, strict=True):
            holds = self._call(condition, f"`{text}`")
            if isinstance(holds, int | tuple) and not holds:
                raise Misfit(f"`{text}` does not hold")
        for index, stated in enumerate(self.stated or ()):
            self._check_results(index, stated)

    def _check_results(self, index: int, stated: Types) -> None:
        group = self._result_group(index) or []
        if len(group) != len(stated):
            raise Misfit(f"it has {len(stated)} results where {len(group)} are inferred")
        for type_, found in zip(stated, group, strict=True):
            if type_ is None:
                continue
            if not _in_classes(type_, self.signature.results[index]):
                raise Misfit(f"its result cannot be of type {type_}")
            options = () if found is None else found.options if isinstance(found, OneOf) else (found,)
            inferred = [_opened(option).type for option in options]
            if inferred and not any(option is None or compatible(type_, option) for option in inferred):
                raise Misfit(f"its result is of type {type_}, where {inferred[0]} is inferred")


def _in_classes(type_: Type, slot: Slot) -> bool:
    return all(in_class(type_, name) for name in slot.classes)


def _opened(found: Any) -> OpenType:
    if isinstance(found, OneOf):
        return _opened(found.options[0])
    if isinstance(found, Operand):
        return found.open
    if isinstance(found, OpenType):
        return found
    if isinstance(found, Type):
        return OpenType.of(found)
    raise Misfit(f"its declaration gives {found!r:.60} where a type is needed")
