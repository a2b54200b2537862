"""Builds one op of a pattern from its declaration, and says which choices to blame if it does not fit."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rewrite_engine.checker.program import (
    Bind,
    Constant,
    Exactly,
    Items,
    Many,
    OpPattern,
    Pattern,
    Wild,
)
from rewrite_engine.ir.attributes import AttributeSpec, is_default
from rewrite_engine.ir.data import Data
from rewrite_engine.ir.declarations import Signature, Slot
from rewrite_engine.ir.graph import Op, Region, Types, Value
from rewrite_engine.ir.types import Type, compatible, tensor_type
from rewrite_engine.runtime.inference import Inference, Misfit
from rewrite_engine.runtime.matching import rest_of
from rewrite_engine.verify.attributes import ANY, Setting
from rewrite_engine.verify.data_patterns import DataMatcher
from rewrite_engine.verify.dice import Stuck
from rewrite_engine.verify.draft import element_count
from rewrite_engine.verify.operands import Operands, gives_sizes, has_free_shape, has_mixed_lists, is_per_axis
from rewrite_engine.verify.regions import LOOPS, Bodies, Tools, identity_maps
from rewrite_engine.verify.types import Want

if TYPE_CHECKING:
    from rewrite_engine.verify.instances import Instances

# About one family of lists in five suits a given attribute.
_ATTRIBUTE_REPAIRS = 10
_ANYTHING = Wild()
_UNDECLARED = Signature(
    "", (Slot("operands", "variadic"),), {}, (Slot("results", "variadic"),), frozenset(),
    (), (), (), (), (), (), None, "", "", "",
)  # fmt: skip


class OpDrawer:
    def __init__(self, instances: "Instances", pattern: OpPattern, want: Want, key: str) -> None:
        self.instances, self.pattern, self.want, self.key = instances, pattern, want, key
        self.dice, self.draft, self.types = instances.dice, instances.draft, instances.types
        self.declarations = self.draft.context.declarations
        self.signature = self.declarations.get(pattern.name) or _UNDECLARED
        self.start = len(self.dice.trail)
        self.matcher = DataMatcher(instances, self.start)
        self.operands = Operands(pattern, self.signature, key, instances.subject, self.types)
        self.segments = tuple(map(len, self.operands.groups))
        self.values: dict[tuple[int, int], Value] = {}  # by slot, and place in the slot
        self.data: dict[str, Data] = {}
        self.variables: dict[str, Type] = {}
        # The genes behind each name that the declaration has.
        self.causes: dict[str, list[Sequence[str]]] = {}
        self.blamed: list[Sequence[str]] = []  # of those, the attributes that the last misfit names
        self.counts = self.dice.trail[self.start :]

    def draw(self, is_root: bool) -> Value:
        slots = self.signature.operands
        self._inherit_type()
        self._draw_operands([place for place, slot in enumerate(slots) if not slot.computed])
        stated = self._free_results()
        self.draft.root_is_free = is_root and stated is not None
        bound, lists = set(self.draft.bound), len(self.instances.attributes.lists)
        self._draw_attributes(stated)
        names = self.draft.bound.keys() - bound
        self._draw_operands([place for place, slot in enumerate(slots) if slot.computed], stated)
        for many, count in self.operands.spreads:
            self.instances.gather(many, count)
        op = self._repaired(stated, names, lists)
        self._bind_whole(op)
        return self._picked(op, is_root)

    # Operands

    def _inherit_type(self) -> None:
        """Where the result has the operands' type, what is wanted of it is wanted of them."""
        results = self.signature.results
        shared = results[0].variable if results and results[0].count_ == "one" else None
        self.shared = shared if (shared, None) in self.signature.variables else None
        if self.shared and self.want.type and self.pattern.result is None:
            self.variables[self.shared] = self.want.type

    def _draw_operands(self, places: Sequence[int], stated: Types | None = None) -> None:
        instances, slots = self.instances, self.signature.operands
        pending = [
            (place, position, item, instances.subject.demands(item))
            for place in places
            for position, item in enumerate(self.operands.groups[place])
        ]
        # Those with the least freedom go first, so that the others can adapt.
        pending.sort(
            key=lambda one: (instances.fixed_type(one[3]) is None, not isinstance(one[3].core, OpPattern))
        )
        for place, position, item, demands in pending:
            slot, key = slots[place], f"{self.key}.{place}.{position}"
            peers = [
                other[3] for other in pending if slot.variable and slots[other[0]].variable == slot.variable
            ]
            classes = self._classes(place).union(*[peer.classes for peer in peers])
            is_constant = isinstance(demands.core, Constant | Exactly)
            want = Want(
                self._operand_type(place, key, stated, is_constant), classes, self._like(), self._rank(place)
            )
            value = self.values[place, position] = instances.value(item, want, key, self.pattern.name)
            if value.type is not None and slot.variable:
                self.variables.setdefault(slot.variable, value.type)
            for name in filter(None, (slot.name, slot.variable)):
                self.causes.setdefault(name, []).append(self.draft.causes[value])

    def _classes(self, place: int) -> frozenset[str]:
        signature, slot = self.signature, self.signature.operands[place]
        peers = [one for one in (*signature.operands, *signature.results) if one.variable == slot.variable]
        classes = frozenset(name for one in (peers if slot.variable else [slot]) for name in one.classes)
        accessed = signature.reads + signature.writes + signature.frees + signature.views
        if place in accessed and "pure" not in signature.traits:
            classes |= {"memref"}
        return classes | self.want.classes if slot.variable and slot.variable == self.shared else classes

    def _operand_type(self, place: int, key: str, stated: Types | None, is_constant: bool) -> Type | None:
        slot = self.signature.operands[place]
        if slot.computed:
            try:
                allowed = self._inference(stated).allowed_types(place)
            except Misfit as misfit:
                raise self._stuck(str(misfit)) from None
            return self.dice.pick(f"{key}|", allowed) if allowed else self.variables.get(slot.variable or "")
        type_ = self.variables.get(slot.variable or "", slot.exact)
        if type_ is None or not slot.loose:
            return type_
        other = (
            self.types.with_dynamic_sizes(key, type_, 0) if is_constant else self.types.blurred(key, type_)
        )
        self.draft.is_blurred |= other is not type_
        return other

    def _like(self) -> Type | None:
        types = [self.values[place].type for place in sorted(self.values)]
        shaped = [type_ for type_ in types if type_ is not None and type_.is_shaped]
        return next(iter(shaped or types), None) or self.want.type or self.want.like

    def _rank(self, place: int) -> int | None:
        """The rank that the lengths in the pattern suggest for this operand."""
        if place + 1 < len(self.segments) and is_per_axis(self.signature, place + 1):
            return self.segments[place + 1]
        if place and is_per_axis(self.signature, place):
            return 0
        for _, pattern in self.pattern.attributes if not self.values else ():
            core = self.instances.subject.demands(pattern).core
            if isinstance(core, Items) and not any(isinstance(item, Many) for item in core.items):
                return len(core.items)
        return self.want.rank if not self.values else None

    def _operand_types(self) -> Types:
        places = [(place, position) for place, size in enumerate(self.segments) for position in range(size)]
        return tuple([self.values[place].type if place in self.values else None for place in places])

    # Attributes

    def _draw_attributes(self, stated: Types | None) -> None:
        signature, named = self.signature, dict(self.pattern.attributes)
        if not signature.attributes and not named:
            return
        shaped = [t for t in (*self._operand_types(), *(stated or ())) if t is not None and t.is_shaped]
        shapes = [tuple([3 if size is None else size for size in type_.shape or ()]) for type_ in shaped]
        counts = [
            n
            for slot, n in zip(signature.operands, self.segments, strict=True)
            if gives_sizes(signature, slot)
        ]
        setting = Setting(shapes, counts)
        if signature.origin == "linalg.generic":
            self.data = identity_maps([type_ for type_ in self._operand_types() if type_])
        for name in {**signature.attributes, **named}:
            spec, mark = signature.attributes.get(name) or AttributeSpec(name, ANY), len(self.dice.trail)
            key, pattern = f"{self.key}@{name}", named.get(name, _ANYTHING)
            if name not in named and (name in self.data or not self._is_present(spec, key)):
                continue
            if spec.kind.name == "elements":
                self.data[name] = self._elements(pattern, key, (*(stated or ()), *self._operand_types()))
            else:
                self.data[name] = self.matcher.matching(pattern, spec.kind, key, setting, self.data.get(name))
            # Listed twice: an attribute is cheaper to change than an operand.
            self.causes[name] = [self.dice.trail[mark:]] * 2

    def _is_present(self, spec: AttributeSpec, key: str) -> bool:
        if spec.required and spec.default is None:
            return True
        if spec.hint:
            likelihood = 0.15 if self.pattern.rest is None else 0.5
            return spec.kind.name in ("flags", "unit") and self.dice.chance(f"{key}?", likelihood)
        return self.pattern.rest is not None and self.dice.chance(f"{key}?", 0.3)

    def _elements(self, pattern: Pattern, key: str, types: Types) -> Data:
        type_ = next(filter(None, types), None) or self.types.draw(key, Want())
        if isinstance(pattern, Constant):
            return self.instances.constant_data(pattern, type_, key)
        return self.matcher.matching(pattern, ANY, key, Setting((), []), self.draft.elements(key, type_))

    # Results

    def _free_results(self) -> Types | None:
        """A type for each result that the operands do not tell; None if they tell all, and how many."""
        signature, mark = self.signature, len(self.dice.trail)
        if signature.origin in LOOPS:
            return self._operand_types()[LOOPS[signature.origin] :]
        free = {index for _, index in signature.variables}
        types: list[Type | None] = []
        for index, slot in enumerate(signature.results):
            is_free = index in free or not (slot.exact or slot.computed or slot.variable)
            if slot.count_ != "one" and not is_free:
                return None
            several = slot.count_ != "one" and self.pattern.result is not None
            for _ in range(self.dice.pick(f"{self.key}>*", (1, 2, 3)) if several else 1):
                types.append(self._free_type(slot, f"{self.key}>{len(types)}") if is_free else None)
        for name in [name for name, index in signature.variables if index is not None] + ["result"]:
            self.causes[name] = [self.dice.trail[mark:]] * 2
        return tuple(types) if any(types) else None

    def _free_type(self, slot: Slot, key: str) -> Type:
        signature, want = self.signature, self.want
        if want.type is not None and self.pattern.result is None:
            return want.type
        like, classes = self._like(), want.classes | frozenset(slot.classes)
        if slot.computed and (kind := re.search(r"->[^(]*\b(tensor|memref)\(", signature.text)):
            classes = (classes - {"shaped"}) | {kind[1]}
        groups = dict(zip(signature.operands, self.segments, strict=True))
        for count in (
            count for group, count in groups.items() if group.computed and group.count_ == "variadic"
        ):
            like = tensor_type((count,), self.types.elem(key, want))
        type_ = self.types.draw(key, Want(None, classes, like, want.rank, has_free_shape(signature)))
        counts = [count for group, count in groups.items() if gives_sizes(signature, group)]
        if counts and not has_mixed_lists(signature):
            return self.types.with_dynamic_sizes(key, type_, counts[0])
        if not type_.is_static and has_free_shape(signature) and not self.dice.chance(f"{key}?", 0.3):
            return self.types.with_dynamic_sizes(key, type_, 0)
        return type_

    def _inference(self, stated: Types | None) -> Inference:
        signature = self.signature
        defaults = {
            name: spec.default for name, spec in signature.attributes.items() if spec.default is not None
        }
        functions = self.declarations.functions(signature.name)
        return Inference(
            signature, functions, self._operand_types(), self.segments, defaults | self.data, stated
        )

    def _results(self, stated: Types | None) -> Types:
        signature = self.signature
        if (
            stated is not None
            and not any(slot.computed or slot.exact for slot in signature.results)
            and all(stated)
        ):
            return stated
        is_plain = not any(slot.computed or slot.loose for slot in (*signature.operands, *signature.results))
        if is_plain and self.shared in self.variables and len(signature.results) == 1:
            return (self.variables[self.shared],)
        try:
            inferred = self._inference(stated).results()
        except Misfit as misfit:
            raise self._stuck(str(misfit)) from None
        types = [found.type if found else None for found in inferred or ()]
        if None in types and any(slot.computed and slot.count_ == "one" for slot in signature.results):
            # The declaration would let any type pass here, even one that the op cannot give.
            raise self._stuck("its operands do not tell enough of its result")
        types = [found or (stated[place] if stated else None) for place, found in enumerate(types)]
        if inferred is None or None in types:
            raise self._stuck("its result has no type")
        if len(types) != 1 or types[0] is None:
            return tuple(types)
        return (self._restated(types[0], stated[0] if stated else None),)

    def _restated(self, inferred: Type, drawn: Type | None) -> Type:
        """A result may have any type that is compatible with the inferred one."""
        wanted = self.want.type
        if wanted is not None:
            self.draft.is_blurred |= wanted is not inferred
            if not compatible(wanted, inferred):
                raise Stuck(f"{self.pattern.name} cannot give a {wanted}", [self.dice.trail[self.start :]])
            return wanted
        if drawn is not None:
            return (
                drawn if compatible(drawn, inferred) and self.dice.chance(f"{self.key}>=", 0.5) else inferred
            )
        if not self.signature.results[0].computed:
            return inferred
        type_ = self.types.blurred(f"{self.key}>", inferred)
        self.draft.is_blurred |= type_ is not inferred
        return type_

    # The op

    def _repaired(self, stated: Types | None, names: set[str], lists: int) -> Op:
        """Try other attributes first. That is quick, and changing operands tends towards trivial ones.

        The attributes bound `names`, and followed that many `lists`.
        """
        for _ in range(_ATTRIBUTE_REPAIRS):
            self.blamed = []
            try:
                return self._fitted(self._results(stated))
            except Stuck:
                if not self.blamed or self.dice.random is None:
                    raise
            for gene in self.dice.random.choice(self.blamed):
                self.dice.genes.pop(gene, None)
            for name in names:
                self.draft.bound.pop(name, None)
            del self.instances.attributes.lists[lists:]
            self.data = {}
            self._draw_attributes(stated)
        return self._fitted(self._results(stated))

    def _fitted(self, results: Types) -> Op:
        signature, types = self.signature, self._operand_types()
        data = {
            name: item
            for name, item in self.data.items()
            if name not in signature.attributes or not is_default(signature.attributes[name], item)
        }
        has_regions = "regions" in signature.traits
        form = self.draft.form(self.pattern.name, types, results, data, self.segments, has_regions)
        if form.problem is not None:
            raise self._stuck(form.problem)
        if any(element_count(type_) > self.draft.max_elements for type_ in (*types, *results)):
            raise self._stuck("it is too large to test")
        has_lost_all = all(map(element_count, types)) and not all(map(element_count, results))
        if has_lost_all and self.data and not self.dice.chance("empty", 0.2):
            # Most windows that are drawn at random are empty, and show nothing.
            raise self._stuck("its result is empty")
        regions: list[Region] = []
        if has_regions:
            tools = Tools(self.dice, self.draft.make, self._outer_value)
            given = [[type_ for type_ in part if type_ is not None] for part in (types, results)]
            regions = Bodies(signature, f"{self.key}{{", tools).draw(given[0], given[1], form)
            form = self.draft.form(self.pattern.name, types, results, data, self.segments, len(regions))
        op = self.draft.add(Op(form, tuple([self.values[place] for place in sorted(self.values)])))
        op.regions = tuple(regions)
        return op

    def _outer_value(self, key: str, type_: Type) -> Value:
        return self.instances.value(_ANYTHING, Want(type_), key, self.pattern.name)

    def _stuck(self, problem: str) -> Stuck:
        """The message quotes the condition that fails, and so names what it depends on."""
        names = [word for word in dict.fromkeys(re.findall(r"\w+", problem)) if word in self.causes]
        if "`" not in problem:
            names = list(self.causes)
        self.blamed = [self.causes[name][0] for name in names if name in self.data and self.causes[name][0]]
        suspects = [genes for name in names for genes in self.causes[name]]
        return Stuck(f"{self.pattern.name}: {problem}", [*suspects, self.counts])

    def _bind_whole(self, op: Op) -> None:
        pattern, causes = self.pattern, self.dice.trail[self.start :]
        if isinstance(pattern.rest, Bind):
            self.instances.bind(pattern.rest.name, rest_of(op, dict(pattern.attributes)), causes)
        if isinstance(pattern.regions, Bind):
            self.instances.bind(pattern.regions.name, op.regions, causes)
        for name, value in pattern.attributes:
            if isinstance(value, Constant):
                self.instances.bind_number(value, op, f"{self.key}@{name}", self.start)

    def _picked(self, op: Op, is_root: bool) -> Value:
        if self.pattern.result is None and (is_root or op.results is None):
            return op
        if self.pattern.result is None or not op.values:
            raise self._stuck(f"it has {len(op.values)} results")
        key = f"{self.key}>k"
        position = self.matcher.matching(
            self.pattern.result, ANY, key, Setting((), []), self.dice.below(key, len(op.values))
        )
        if position not in range(len(op.values)):
            raise self._stuck(f"it has no result {position}")
        value: Value = op.values[position]
        return value
