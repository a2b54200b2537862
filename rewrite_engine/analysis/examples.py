"""Small graphs that a rule's pattern is likely to match, drawn at random from what the rules mention.

Only the real engine says whether a rule fires on one, so a bad draw costs time and nothing else.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import Any, NamedTuple

from rewrite_engine.checker.program import (
    Apply,
    Bind,
    Constant,
    Exactly,
    Fields,
    Items,
    Literal,
    Many,
    OpPattern,
    Pattern,
    Rule,
    Typed,
    Wild,
    descend,
)
from rewrite_engine.engine.options import Options
from rewrite_engine.engine.scheduler import apply_rules
from rewrite_engine.formats.terms import write_term
from rewrite_engine.ir.attributes import AttributeKind
from rewrite_engine.ir.copying import copy_graph
from rewrite_engine.ir.data import Data, Record, data_key, flatten
from rewrite_engine.ir.declarations import Signature, Slot, dialect_of, split_evenly
from rewrite_engine.ir.diagnostics import InputError, NoFixpointError, NoValue
from rewrite_engine.ir.graph import Block, Graph, Op, Region, Value
from rewrite_engine.ir.types import I1, Type, in_class, parse_type, shaped_type
from rewrite_engine.runtime import staged
from rewrite_engine.runtime.binding import Binder
from rewrite_engine.runtime.context import Context
from rewrite_engine.runtime.inference import by_slot
from rewrite_engine.runtime.operators import NO_VALUE
from rewrite_engine.runtime.rule_set import RuleSet

# The types that most programs are made of, and others at which a rule may behave differently.
USUAL_TYPES = tuple(map(parse_type, ["i32", "f32", "i64", "tensor<2x3xf32>", "tensor<2x3xi32>"]))
OTHER_TYPES = tuple(
    map(
        parse_type,
        [
            *("i1", "i8", "i16", "index", "f16", "f64", "tensor<f32>", "tensor<6xf32>", "tensor<2x2xf32>"),
            *("tensor<2x3x4xf32>", "tensor<?xf32>", "tensor<?xi32>", "memref<4xf32>"),
        ],
    )
)
_NUMBERS = (2, 3, 0, 1, 4, 8, -1, -2, 0.5)
_LISTS = ((), (0,), (1,), (0, 1), (1, 0), (2, 3), (2, 0, 1))


class Style(NamedTuple):
    """How to draw one example."""

    types: Sequence[Type]  # each value takes one of these, where it is free to; none for an untyped graph
    detail: float = 0.0  # the chance that what a pattern leaves open is more than a fresh input


class Examples:
    """`rules` give the numbers, strings, types and subterms to draw from."""

    def __init__(self, rules: Sequence[Rule], compiled: RuleSet, random: Random) -> None:
        self.compiled = compiled
        self.random = random
        self.context = Context(Binder(compiled.declarations))
        parts = [part for rule in rules for part in descend((rule.pattern, rule.clauses))]
        whole = [part.value for part in parts if isinstance(part, Literal | Exactly)]
        data = [*whole, *[leaf for item in whole for leaf in flatten(item)]]
        numbers = [item for item in data if type(item) in (int, float)]
        near = [number + step for number in numbers for step in (-1, 1)]
        self.numbers = _distinct([*_NUMBERS, *numbers, *near])
        self.strings = _distinct([item for item in data if isinstance(item, str)]) or ["a"]
        self.lists = _distinct([*_LISTS, *[item for item in data if type(item) is tuple]])
        stated = [part.exact for part in parts if isinstance(part, Typed)]
        self.types = _distinct([item for item in (*data, *stated) if isinstance(item, Type)])
        roots = {id(rule.root) for rule in rules}
        self.subterms = [part for part in parts if isinstance(part, OpPattern) and id(part) not in roots]

    def draw(self, rule: Rule, style: Style) -> Graph | None:
        """None if the draw breaks a declaration. Its last op but the outputs is the rule's root."""
        self.context.home = dialect_of(rule.root.name)
        drawing = _Drawing(self, rule, style)
        try:
            root = drawing.root()
        except NO_VALUE:
            return None
        block = Block(drawing.inputs)
        for op in staged.made_ops([root]):
            block.append(op)
        block.add_outputs(root.values)
        # The builder's forms are shared among the examples, and a form belongs to one graph.
        return copy_graph(Graph([Region([block])], "term"))

    def text(self, graph: Graph) -> str | None:
        """The term on one line, as `apply -e` takes it; None if no term expresses the graph."""
        try:
            pieces = write_term(graph, self.compiled.declarations, self.compiled.dialects)
        except InputError:
            return None
        return "".join(pieces).strip().replace("\n", " ")


def fires(rule: Rule, compiled: RuleSet, graph: Graph, rewrites: int) -> bool:
    """Whether that very copy of the rule is among the first so many rewrites. `graph` is left as it is."""
    titles: list[str] = []
    options = Options(stop_after=rewrites, on_step=lambda step: titles.append(step.rule.title))
    with suppress(NoFixpointError):
        apply_rules(copy_graph(graph), compiled, options)
    return rule.title in titles


def _distinct(items: Sequence[Data]) -> list[Data]:
    return list({data_key(item): item for item in items}.values())


class _Drawing:
    def __init__(self, examples: Examples, rule: Rule, style: Style) -> None:
        self.examples = examples
        self.random = examples.random
        self.context = examples.context
        self.rule = rule
        self.style = style
        self.inputs: list[Value] = []
        self.bound: dict[str, Any] = {}

    def root(self) -> Op:
        made = self._value(self.rule.pattern, None, None)
        root = self.context.settle(made) if isinstance(made, staged.Deferred) else made
        if not isinstance(root, Op):
            raise NoValue("the root is not an op")
        return root

    def _happens(self) -> bool:
        return self.random.random() < self.style.detail

    def _free_type(self, classes: Sequence[str] = ()) -> Type | None:
        if not self.style.types:
            return None
        type_ = self.random.choice(self.style.types)
        for name in classes:
            if name in ("tensor", "memref", "vector") and type_.kind != name:
                type_ = shaped_type(name, type_.shape or (4,), type_.elem)
            elif name == "scalar":
                type_ = type_.elem
        return type_

    def _value(self, pattern: Pattern, type_: Type | None, name: str | None) -> Any:
        """`type_` is the type to give it, where nothing else settles that."""
        if isinstance(pattern, Bind):
            if pattern.name not in self.bound:
                self.bound[pattern.name] = self._value(pattern.inner, type_, pattern.name)
            return self.bound[pattern.name]
        if isinstance(pattern, Typed):
            return self._value(pattern.inner, self._stated_type(pattern, type_), name)
        if isinstance(pattern, Exactly | Constant):
            number = pattern.number if isinstance(pattern, Constant) else pattern
            return staged.Literal(
                self._data(Wild() if number is None else number, AttributeKind("elements")), type_
            )
        if isinstance(pattern, OpPattern):
            return self._op(pattern, type_)
        return self._anything(type_, name)

    def _stated_type(self, pattern: Typed, type_: Type | None) -> Type | None:
        if pattern.variable is not None:
            stated: Type | None = self.bound.setdefault(pattern.variable, type_ or self._free_type())
            return stated
        if pattern.type_class is None:
            return pattern.exact
        name = pattern.type_class
        options = [type_, self._free_type([name]), *USUAL_TYPES, *OTHER_TYPES]
        return next((option for option in options if option and in_class(option, name)), None)

    def _anything(self, type_: Type | None, name: str | None) -> Any:
        if self._happens():
            subterms = [self.random.choice(self.examples.subterms)] * 3 if self.examples.subterms else []
            choices: list[Pattern | Value] = [*subterms, Constant(None), *self.inputs[-1:]]
            choice = self.random.choice(choices)
            if isinstance(choice, Value):
                return choice
            # Its names are another rule's, and halving the chance makes the term end.
            outer = self.bound, self.style
            self.bound, self.style = {}, self.style._replace(detail=self.style.detail / 2)
            made = self._value(choice, type_, None)
            self.bound, self.style = outer
            return made
        is_taken = any(value.id == name for value in self.inputs)
        self.inputs.append(Value(type_, None if is_taken else name))
        return self.inputs[-1]

    def _op(self, pattern: OpPattern, type_: Type | None) -> Any:
        if pattern.regions is not None:
            raise NoValue("no term has regions")
        signature = self.context.declarations.get(pattern.name)
        picked = None if pattern.result is None else self._data(pattern.result, AttributeKind("int"))
        is_root = pattern is self.rule.root
        type_ = type_ or (self._free_type() if is_root else None)
        result = signature.results[0] if signature and signature.results else Slot("")
        variables = {result.variable: type_} if result.variable and type_ else {}
        groups = [
            [self._value(item, self._slot_type(slot, variables), None) for item in items]
            for slot, items in self._by_slot(pattern, signature)
        ]
        count = max(2, picked + 1) if picked is not None else self._root_results() if is_root else 1
        sizes = tuple(map(len, groups)) if pattern.grouped else None
        request = staged.Request(pattern.name, self._attributes(pattern, signature), (), count, sizes)
        made = self.context.build(request, tuple([item for group in groups for item in group]))
        if isinstance(made, staged.Deferred) and type_ is not None:
            is_fixed = signature is not None and all(slot.count_ == "one" for slot in signature.results)
            count = len(signature.results) if signature and is_fixed else count
            made = self.context.build(request, made.operands, (type_,) * count)
        return made if picked is None else self.context.pick(made, picked)

    def _root_results(self) -> int:
        result = self.rule.result
        return len(result.arguments) if isinstance(result, Apply) and result.function == "list" else 1

    def _by_slot(self, pattern: OpPattern, signature: Signature | None) -> list[tuple[Slot, list[Pattern]]]:
        if signature is not None and pattern.grouped:
            lists = [item.items if isinstance(item, Items) else (item,) for item in pattern.operands]
            return [
                (slot, list(self._spread(items)))
                for slot, items in zip(signature.operands, lists, strict=True)
            ]
        if signature is None:
            return [(Slot(""), list(self._spread(pattern.operands)))]
        needed = sum(slot.count_ == "one" for slot in signature.operands) - len(pattern.operands) + 1
        items = list(self._spread(pattern.operands, max(needed, 0), bool(signature.group_count)))
        sizes = split_evenly(signature.operands, len(items))
        if sizes is None:
            raise NoValue("the operands do not fit")
        return list(
            zip(signature.operands, map(list, by_slot(signature.operands, sizes, items)), strict=True)
        )

    def _spread(self, items: Sequence[Pattern], least: int = 0, may_add: bool = True) -> Iterator[Pattern]:
        for item in items:
            if not isinstance(item, Many):
                yield item
                continue
            for _ in range(least + may_add * self.random.choice([1, 1, 2, 2, 0, 3])):
                # Each item has names of its own.
                for part in descend(item.each):
                    self.bound.pop(part.name if isinstance(part, Bind) else "", None)
                yield item.each

    def _slot_type(self, slot: Slot, variables: dict[str, Any]) -> Type | None:
        type_ = slot.exact if slot.exact and self.style.types else self._free_type(slot.classes)
        if slot.computed and self.style.types and self.random.random() < 0.5:
            type_ = I1  # as conditions are
        return variables.setdefault(slot.variable, type_) if slot.variable else type_

    def _attributes(self, pattern: OpPattern, signature: Signature | None) -> dict[str, Data]:
        specs = signature.attributes if signature else {}
        given = {name: Wild() for name, spec in specs.items() if spec.required} | dict(pattern.attributes)
        attributes = {}
        for name, inner in given.items():
            number = inner.number if isinstance(inner, Constant) and inner.number is not None else inner
            attributes[name] = self._data(number, specs[name].kind if name in specs else AttributeKind("any"))
        return attributes

    def _data(self, pattern: Pattern, kind: AttributeKind) -> Data:
        if isinstance(pattern, Bind):
            if pattern.name not in self.bound:
                self.bound[pattern.name] = self._data(pattern.inner, kind)
            return self.bound[pattern.name]
        if isinstance(pattern, Exactly):
            return pattern.value
        item = kind.item or AttributeKind("int")
        if isinstance(pattern, Items):
            return tuple([self._data(inner, item) for inner in self._spread(pattern.items)])
        if isinstance(pattern, Fields):
            kinds = {field.name: field.kind for field in kind.fields}
            return Record({key: self._data(inner, kinds.get(key, item)) for key, inner in pattern.fields})
        return self._any_data(kind)

    def _any_data(self, kind: AttributeKind) -> Data:
        examples, choice = self.examples, self.random.choice
        if kind.name == "flags":
            return tuple([case for case in kind.cases if choice([False, True])])
        if kind.name == "struct":
            return Record({field.name: self._any_data(field.kind) for field in kind.fields if field.required})
        options: dict[str, Sequence[Data]] = {
            "enum": kind.cases,
            "string": examples.strings,
            "type": [*examples.types, *USUAL_TYPES],
            "any": choice(
                [examples.numbers, examples.numbers, examples.strings, examples.lists, [False, True]]
            ),
            **dict.fromkeys(["bool", "unit"], (False, True)),
            **dict.fromkeys(["int", "float", "elements"], examples.numbers),
        }
        return choice(options.get(kind.name, examples.lists))
