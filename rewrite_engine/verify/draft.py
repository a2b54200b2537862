"""A test graph under construction: its arguments, its ops, and the genes behind each value."""

import re
from collections.abc import Hashable, Mapping, Sequence
from math import prod
from random import Random
from typing import Any, NamedTuple

from rewrite_engine.ir.attributes import SEGMENT_SIZES, PlainAttribute
from rewrite_engine.ir.data import Data, constant_payload, data_key
from rewrite_engine.ir.declarations import dialect_of, split_evenly
from rewrite_engine.ir.diagnostics import NoValue
from rewrite_engine.ir.graph import Form, Op, Types, Value
from rewrite_engine.ir.numbers import Number, has_numbers
from rewrite_engine.ir.types import INDEX, Type
from rewrite_engine.runtime.context import Context
from rewrite_engine.runtime.staged import Literal
from rewrite_engine.verify.dice import Dice, Stuck
from rewrite_engine.verify.numbers import USUAL_FORMATS, Numbers
from rewrite_engine.verify.subject import Subject

# Keeps a run short. Only a type that a pattern spells out may have more elements.
MAX_ELEMENTS = 256


class NumberSite(NamedTuple):
    """Where a constant that the pattern names was drawn."""

    gene: str
    elem: Type
    true: int  # what `const(c)` reads a true `i1` as


def element_count(type_: Type | None) -> int:
    """With a dynamic size taken as 1."""
    return prod([1 if size is None else size for size in type_.shape or ()]) if type_ else 1


class Draft:
    """One for each rule: `begin` starts another graph, and the bound forms stay."""

    def __init__(self, subject: Subject, context: Context) -> None:
        self.subject = subject
        self.context = context
        self.numbers = Numbers(subject.rule.inexact)
        self.max_elements = max(MAX_ELEMENTS, *map(element_count, subject.types), 0)
        self._forms: dict[Hashable, Form] = {}
        self.begin(Dice({}))

    def begin(self, dice: Dice) -> None:
        self.dice = dice
        self.arguments: list[Value] = []
        self.ops: list[Op] = []
        self.bound: dict[str, Any] = {}  # what each name of the pattern stands for
        self.causes: dict[Any, Sequence[str]] = {}  # the genes behind each value, and each name
        self.number_sites: dict[str, NumberSite] = {}
        self.attribute_sites: dict[str, str] = {}
        self.near = list(self.subject.numbers)
        self.root_is_free = False  # whether the root's type is not wholly inferred
        self.is_blurred = False  # whether some type is stated otherwise than it is inferred

    def argument(self, type_: Type, name: str = "t") -> Value:
        base = re.sub(r"\W", "", name) or "t"
        taken = {argument.id for argument in self.arguments}
        names = (
            [base, *(f"{base}{number}" for number in range(2, len(taken) + 2))] if base in taken else [base]
        )
        self.arguments.append(Value(type_, next(name for name in names if name not in taken)))
        return self.arguments[-1]

    def form(
        self,
        name: str,
        operand_types: Types,
        result_types: Types,
        data: Mapping[str, Data],
        segments: tuple[int, ...] | None = None,
        region_count: int = 0,
    ) -> Form:
        """Bound, so its `problem` says whether it fits."""
        key = (name, operand_types, result_types, data_key(data), segments, region_count)
        if key not in self._forms:
            attributes = {name: PlainAttribute(item) for name, item in data.items()}
            signature = self.context.declarations.get(name)
            if signature and segments not in (None, split_evenly(signature.operands, len(operand_types))):
                attributes[SEGMENT_SIZES] = PlainAttribute(segments)
            self._forms[key] = Form(name, attributes, operand_types, result_types, region_count)
            self.context.binder.bind(self._forms[key])
        return self._forms[key]

    def make(self, name: str, operands: Sequence[Value], results: Sequence[Type]) -> Op:
        """An op without attributes, which is not yet among `ops`."""
        form = self.form(name, tuple([value.type for value in operands]), tuple(results), {})
        if form.problem is not None:
            raise Stuck(f"{name}: {form.problem}")
        return Op(form, tuple(operands))

    def add(self, op: Op) -> Op:
        self.ops.append(op)
        return op

    def sample_gene(self, random: Random, elem: Type) -> int:
        # An index is mostly an axis, a position or a size; and so is what a rule reads with `elements`.
        is_position = elem is INDEX or (elem.is_int and "elements" in self.subject.called)
        if is_position and random.random() < 0.5:
            return self.numbers.gene_of(random.choice((0, 0, 1, 1, 2, 3)), elem)
        return self.numbers.gene_of(self.numbers.sample(random, elem, self.near, USUAL_FORMATS), elem)

    def number(self, key: str, elem: Type) -> Number:
        if not has_numbers(elem):
            raise Stuck(f"there are no constants of type {elem}")
        gene = self.dice.roll(f"{key}#{elem.kind}", lambda random: self.sample_gene(random, elem))
        self.near.append(number := self.numbers.of_gene(gene, elem))
        return number

    def elements(self, key: str, type_: Type) -> Data:
        """The value of a constant, which need not be a splat."""
        count = element_count(type_)
        if not type_.is_shaped or not type_.is_static or not 1 < count <= MAX_ELEMENTS:
            return self.number(key, type_.elem)
        way = self.dice.pick(f"{key}:c", ("splat", "counting", "any", "any", "small"))
        if way == "splat":
            return self.number(key, type_.elem)
        if way == "any":
            some = [self.number(f"{key}.{place}", type_.elem) for place in range(min(count, 7))]
        else:
            some = [n if way == "counting" else self.dice.below(f"{key}.{n % 7}", 4) for n in range(count)]
        return constant_payload(tuple([some[place % len(some)] for place in range(count)]), type_)

    def constant(self, data: Data, type_: Type, user: str) -> Op:
        """Made by the constant op of the user's dialect, and not yet among `ops`."""
        self.context.home = dialect_of(self.subject.rule.root.name)
        try:
            made = self.context.value(Literal(data, type_), type_, user)
        except (NoValue, ValueError) as error:
            raise Stuck(str(error), [self.dice.trail]) from None
        assert isinstance(made, Op)
        return made
