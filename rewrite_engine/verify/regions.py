"""Plausible bodies for ops with regions. A declaration does not say what a region takes and gives."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rewrite_engine.ir.data import Data, Opaque
from rewrite_engine.ir.declarations import Signature, dialect_of
from rewrite_engine.ir.graph import Block, Form, Op, Region, Value
from rewrite_engine.ir.types import I1, INDEX, Type, tensor_type
from rewrite_engine.verify.dice import Dice

# How many operands come before the values that a loop carries.
LOOPS = {"scf.for": 3, "scf.while": 0, "stablehlo.while": 0}
_ARMS = {"scf.if": 2, "stablehlo.if": 2, "stablehlo.case": 2, "scf.execute_region": 1}
_TERMINATORS = {"scf": "scf.yield", "tensor": "tensor.yield", "linalg": "linalg.yield"}


class Tools(NamedTuple):
    dice: Dice
    make: Callable[[str, Sequence[Value], Sequence[Type]], Op]  # an op that is in no block
    outer_value: Callable[[str, Type], Value]


def identity_maps(operand_types: Sequence[Type]) -> dict[str, Data]:
    """The attributes that make a `linalg.generic` elementwise."""
    ranks = [len(type_.shape or ()) for type_ in operand_types]
    loops = [f"d{axis}" for axis in range(max(ranks, default=0))]
    maps = [Opaque(f"affine_map<({', '.join(loops)}) -> ({', '.join(loops[:rank])})>") for rank in ranks]
    return {"indexing_maps": tuple(maps), "iterator_types": ("parallel",) * len(loops)}


class Bodies:
    def __init__(self, signature: Signature, key: str, tools: Tools) -> None:
        self.origin = signature.origin or ""
        self.dialect = dialect_of(signature.name)
        self.key = key
        self.tools = tools

    def draw(self, operands: Sequence[Type], results: Sequence[Type], form: Form) -> list[Region]:
        origin = self.origin
        if origin in LOOPS:
            return self._loop(operands, results)
        if origin in _ARMS or origin == "scf.index_switch":
            count = _ARMS.get(origin) or len(form.data["cases"]) + 1
            return [self._yielding(f"{self.key}{arm}", (), results) for arm in range(count)]
        if self.dialect == "tensor":
            return [self._yielding(self.key, [INDEX] * len(results[0].shape or ()), [results[0].elem])]
        if self.dialect == "linalg":
            elems = [type_.elem for type_ in operands]
            return [self._combining(elems, elems[form.segments[0] :])]
        if not origin:
            return [Region([Block()])]
        scalars = [tensor_type((), type_.elem) for type_ in results]
        return [self._combining(scalars * 2, scalars)]

    def _ended(self, block: Block, values: Sequence[Value], terminator: str | None = None) -> Region:
        name = terminator or _TERMINATORS.get(self.dialect, f"{self.dialect}.return")
        block.append(self.tools.make(name, values, ()))
        return Region([block])

    def _yielding(self, key: str, takes: Sequence[Type], gives: Sequence[Type]) -> Region:
        values = [self.tools.outer_value(f"{key}.{place}", type_) for place, type_ in enumerate(gives)]
        return self._ended(Block(map(Value, takes)), values)

    def _combining(self, takes: Sequence[Type], gives: Sequence[Type]) -> Region:
        """Each result combines the two arguments that are its own, if their types agree."""
        block, values = Block(map(Value, takes)), list[Value]()
        names = (
            ("add", "maximum", "multiply", "minimum") if self.dialect != "linalg" else ("add", "max", "mul")
        )
        prefix = "" if self.dialect == "linalg" else f"{self.dialect}."
        for place, type_ in enumerate(gives):
            first, last = block.arguments[place], block.arguments[place - len(gives)]
            name = prefix + self.tools.dice.pick(f"{self.key}.{place}", names)
            values.append(
                block.append(self.tools.make(name, (first, last), (type_,))) if first.type is type_ else last
            )
        return self._ended(block, values)

    def _loop(self, operands: Sequence[Type], results: Sequence[Type]) -> list[Region]:
        if self.origin == "scf.for":
            return [self._yielding(self.key, [operands[0], *results], results)]
        test = Block(map(Value, results))
        if self.origin == "scf.while":
            goes_on = self.tools.outer_value(f"{self.key}?", I1)
            first = self._ended(test, [goes_on, *test.arguments], "scf.condition")
        else:
            first = self._ended(test, [self.tools.outer_value(f"{self.key}?", tensor_type((), I1))])
        return [first, self._yielding(self.key, results, results)]
