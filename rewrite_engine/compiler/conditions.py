"""Turns a pattern into the conditions that it asks of an op: one list for each order of commutative operands.

A condition is Python source in which «n» stands for place n: an op, an operand or an attribute reached
from the root. Rules of one root number their places alike, so equal conditions have equal text, and the
decision tree can share them. A list of conditions is safe to evaluate from left to right.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from rewrite_engine.checker.program import (
    Bind,
    Constant,
    Exactly,
    Fields,
    Items,
    Many,
    OpPattern,
    Pattern,
    Typed,
    Wild,
    descend,
)
from rewrite_engine.compiler.module import Module, indented, tuple_of
from rewrite_engine.compiler.places import ROOT, Places
from rewrite_engine.ir.declarations import Declarations, Signature
from rewrite_engine.runtime.binding import REGIONS

# Names that no rule can spell, for what the engine needs of a match. Each is followed by a number or a name.
ACCESSING, UNDECLARED, SPELLED = "!accessing ", "!undeclared ", "!spelled "


class Condition(NamedTuple):
    source: str
    check: str  # what it asks: op, operands, attributes, attribute, constant, type, same, result or each
    subject: str  # source for what it asks that of
    pattern: Pattern
    # Conditions with the same key and different cases exclude each other.
    key: str | None = None
    case: object = None


class Way(NamedTuple):
    """One way to match. A name is bound to source, and to how many lists deep its matches lie there."""

    conditions: tuple[Condition, ...]
    bindings: dict[str, tuple[str, int]]


def ways_to_match(
    pattern: Pattern,
    places: Places,
    module: Module,
    declarations: Declarations,
    is_root: bool = True,
    is_data: bool = False,
) -> list[Way]:
    """In the order that they are to be tried: the outermost op swaps last."""
    commutative = [node for node in _outside_lists(pattern) if _swaps(node, declarations)]
    ways: dict[object, Way] = {}
    for swaps in product((False, True), repeat=len(commutative)):
        swapped = {id(node) for node, swap in zip(commutative, swaps, strict=True) if swap}
        walk = _Walk(places, module, declarations, swapped, pattern if is_root else None)
        (walk.data if is_data else walk.value)(pattern, ROOT)
        way = walk.finish()
        ways.setdefault(
            (frozenset(test.source for test in way.conditions), tuple(sorted(way.bindings.items()))), way
        )
    return list(ways.values())


def _outside_lists(pattern: Pattern) -> Iterator[Pattern]:
    inside = {id(node) for many in descend(pattern) if isinstance(many, Many) for node in descend(many.each)}
    return (node for node in descend(pattern) if id(node) not in inside)


def _swaps(node: Pattern, declarations: Declarations) -> bool:
    signature = declarations.get(node.name) if isinstance(node, OpPattern) else None
    return signature is not None and "commutative" in signature.traits


class _Walk:
    def __init__(
        self,
        places: Places,
        module: Module,
        declarations: Declarations,
        swapped: set[int],
        root: Pattern | None,
    ) -> None:
        self.places = places
        self.module = module
        self.declarations = declarations
        self.swapped = swapped
        self.root = next((node for node in descend(root) if isinstance(node, OpPattern)), None)
        # The shape of the graph is tested first: it is cheap, rejects most, and is what rules have in common.
        self.structure: list[Condition] = []
        self.details: list[Condition] = []
        self.occurrences: dict[str, list[tuple[str, int, str, Pattern]]] = {}

    def finish(self) -> Way:
        bindings = {}
        for name, found in self.occurrences.items():
            first, lists, sort, _ = min(found, key=lambda occurrence: occurrence[1])
            bindings[name] = (first, lists)
            for source, deeper, _, pattern in found:
                if source == first:
                    continue
                if deeper > lists:
                    test = f"all_same({source}, {first})"
                else:
                    left, right = sorted((first, source))
                    test = f"{left} is {right}" if sort != "data" and not lists else f"same({left}, {right})"
                    test += " is not None" if sort == "type" and not lists else ""
                self.details.append(Condition(test, "same", f"({first}, {source})", pattern))
        return Way((*self.structure, *self.details), bindings)

    def _bind(self, name: str, source: str, sort: str, pattern: Pattern, lists: int = 0) -> None:
        self.occurrences.setdefault(name, []).append((source, lists, sort, pattern))

    def value(self, pattern: Pattern, place: str) -> None:
        if isinstance(pattern, Bind):
            self._bind(pattern.name, place, "value", pattern)
            self.value(pattern.inner, place)
        elif isinstance(pattern, Typed):
            self.value(pattern.inner, place)
            self._type(pattern, place)
        elif isinstance(pattern, Constant | Exactly):
            self._constant(pattern, place)
        elif isinstance(pattern, OpPattern):
            self._op(pattern, place)

    def _type(self, pattern: Typed, place: str) -> None:
        type_ = f"{place}.type"
        if pattern.variable is not None:
            self._bind(pattern.variable, type_, "type", pattern)
        elif pattern.exact is not None:
            self.details.append(
                Condition(f"{type_} is {self.module.literal(pattern.exact)}", "type", place, pattern)
            )
        else:
            self.details.append(
                Condition(f"is_of_class({type_}, {pattern.type_class!a})", "type", place, pattern)
            )

    def _constant(self, pattern: Constant | Exactly, place: str) -> None:
        form = self.places.at(f"{place}.form", "form")
        if place != ROOT or self.root is None:
            self.structure.append(
                Condition(f"{form}.is_constant", "constant", place, pattern, place, Constant)
            )
        number = pattern if isinstance(pattern, Exactly) else pattern.number
        while isinstance(number, Bind):
            self._bind(number.name, f"{form}.number", "data", number)
            number = number.inner
        if number is None:
            return
        test = f"{form}.number is not None"
        if isinstance(number, Exactly):
            literal = self.module.literal(number.value)
            helper = {bool: "is_boolean_constant", float: "is_float_constant"}.get(type(number.value))
            test = f"{helper}({form}, {literal})" if helper else f"{literal} in {form}.integers"
        self.details.append(Condition(test, "constant", place, pattern))

    def _op(self, pattern: OpPattern, value: str) -> None:
        name, signature = self.module.op_name(pattern.name), self.declarations.get(pattern.name)
        op = value
        if pattern.result is not None:
            self.structure.append(Condition(f"kind_of({value}) is {name}", "op", value, pattern))
            op = self.places.at(f"producer({value})", "op")
            self.data(pattern.result, f"result_index({value})", "result")
        elif pattern is not self.root:
            kind = self.places.at(f"{self.places.at(f'{value}.form', 'form')}.kind", "kind")
            # A constant op is also a `const`, so the two do not exclude each other.
            key = None if signature and "constant" in signature.traits else value
            self.structure.append(Condition(f"{kind} is {name}", "op", value, pattern, key, pattern.name))
        if pattern is not self.root:
            self._note_inner(pattern, signature, op)
        self._attributes(pattern, signature, op)
        self._operands(pattern, signature, op)

    def _note_inner(self, pattern: OpPattern, signature: Signature | None, op: str) -> None:
        if signature is None or not signature.declares_effects:
            self._bind(f"{UNDECLARED}{len(self.occurrences)}", op, "value", pattern)
        elif signature.accesses_memory or pattern.regions is not None:
            self._bind(f"{ACCESSING}{len(self.occurrences)}", op, "value", pattern)

    def _attributes(self, pattern: OpPattern, signature: Signature | None, op: str) -> None:
        form = self.places.at(f"{op}.form", "form")
        named = [name for name, _ in pattern.attributes]
        accounted = named + [REGIONS] * (pattern.regions is not None)
        if pattern.rest is not None:
            test = "True" if pattern.regions is not None else f"not {op}.regions"
        elif accounted:
            allowed = self.module.constant(
                f"frozenset({self.module.literal(tuple(sorted(accounted)))})", "named"
            )
            test = f"{form}.unaccounted <= {allowed}"
        else:
            test = f"not {form}.unaccounted"
        self.details += [Condition(test, "attributes", op, pattern)] * (test != "True")
        for name, inner in pattern.attributes:
            spec = signature.attributes.get(name) if signature else None
            if isinstance(inner, Constant):
                self._constant(inner, op)
                continue
            if spec is None or not (spec.required or spec.default is not None):
                self.details.append(Condition(f"{name!a} in {form}.data", "attribute", op, Bind(name, inner)))
            self.data(inner, f"{form}.data[{name!a}]")
            if spec is None and isinstance(inner, Bind) and SPELLED + inner.name not in self.occurrences:
                self._bind(SPELLED + inner.name, f"{form}.attributes[{name!a}]", "data", inner)
        if isinstance(pattern.rest, Bind):
            self._bind(
                pattern.rest.name, f"rest_of({op}, {self.module.literal(tuple(named))})", "data", pattern.rest
            )
        if isinstance(pattern.regions, Bind):
            self._bind(pattern.regions.name, f"{op}.regions", "value", pattern.regions)

    def _operands(self, pattern: OpPattern, signature: Signature | None, op: str) -> None:
        items, operands, swap = pattern.operands, self.places.operands_of(op), id(pattern) in self.swapped
        if pattern.grouped:
            for position, item in enumerate(items):
                slot = 1 - position if swap and position < 2 else position
                group = self.places.at(f"operand_group({op}, {slot})", "group")
                if isinstance(item, Items):
                    self._items(item.items, group, pattern, self.structure)
                else:
                    self.value(item, self.places.at(f"{group}[0]", "v"))
            return
        if swap and any(isinstance(item, Many) for item in items):
            operands, swap = self.places.at(f"({operands}[1::-1] + {operands}[2:])", "swapped"), False
        if signature is not None and signature.group_count > 1 and not _covers_groups(items, signature):
            self.details.append(Condition(f"has_one_group({op})", "operands", op, pattern))
        is_fixed = signature is not None and not signature.group_count
        self._items(items, operands, pattern, None if is_fixed else self.structure, swap=swap)

    def _items(
        self,
        items: tuple[Pattern, ...],
        source: str,
        pattern: Pattern,
        lengths: list[Condition] | None,
        is_data: bool = False,
        swap: bool = False,
    ) -> None:
        """Match a list. The test of its length joins `lengths`; None if that is known already."""
        many = next((position for position, item in enumerate(items) if isinstance(item, Many)), None)
        check = "attribute" if is_data else "operands"
        if lengths is not None and many is None:
            test = f"len({source}) == {len(items)}"
            lengths.append(Condition(test, check, source, pattern, f"len({source})", len(items)))
        elif lengths is not None and len(items) > 1:
            lengths.append(Condition(f"len({source}) >= {len(items) - 1}", check, source, pattern))
        for position, item in enumerate(items):
            if isinstance(item, Many):
                after = len(items) - position - 1
                self._many(
                    item, f"{source}[{position or ''}:{-after or ''}]" if len(items) > 1 else source, is_data
                )
                continue
            at = position - len(items) if many is not None and position > many else position
            place = f"{source}[{1 - at if swap and at < 2 else at}]"
            if is_data:
                self.data(item, place)
            else:
                self.value(item, self.places.at(place, "v"))

    def _many(self, many: Many, source: str, is_data: bool) -> None:
        each = many.each
        if isinstance(each, Wild):
            return
        if isinstance(each, Bind) and isinstance(each.inner, Wild):
            self._bind(each.name, source, "data" if is_data else "value", each, lists=1)
            return
        places = Places()
        ways = ways_to_match(each, places, self.module, self.declarations, is_root=False, is_data=is_data)
        names = list(ways[0].bindings)
        function = self.module.fresh_name("each")
        lines = []
        for way in ways:
            defined: set[str] = set()
            test = " and ".join(
                [places.render(condition.source, defined) for condition in way.conditions] or ["True"]
            )
            found = tuple_of([places.render(way.bindings[name][0], defined) for name in names])
            lines += [f"if {test}:", f"    return {found}"]
        self.module.define([f"def {function}(op):", *indented(lines)])
        lists = self.places.at(f"match_each({function}, {source}, {len(names)})", "lists")
        self.details.append(Condition(f"{lists} is not None", "each", source, many))
        for position, name in enumerate(names):
            if not name.startswith(SPELLED):
                unique = f"{name} {len(self.occurrences)}" if name.startswith("!") else name
                self._bind(unique, f"{lists}[{position}]", "data", many, ways[0].bindings[name][1] + 1)

    def data(self, pattern: Pattern, source: str, check: str = "attribute") -> None:
        if isinstance(pattern, Bind):
            self._bind(pattern.name, source, "data", pattern)
            self.data(pattern.inner, source, check)
        elif isinstance(pattern, Exactly):
            test = f"is_literal({source}, {self.module.literal(pattern.value)})"
            self.details.append(Condition(test, check, source, pattern))
        elif isinstance(pattern, Items):
            self.details.append(Condition(f"type({source}) is tuple", check, source, pattern))
            self._items(pattern.items, source, pattern, self.details, is_data=True)
        elif isinstance(pattern, Fields):
            keys = self.module.literal(tuple(key for key, _ in pattern.fields))
            self.details.append(Condition(f"has_fields({source}, {keys})", check, source, pattern))
            for key, inner in pattern.fields:
                self.data(inner, f"{source}[{self.module.literal(key)}]")


def _covers_groups(items: tuple[Pattern, ...], signature: Signature) -> bool:
    """Whether a `...` stands for all the groups, so that it does not matter how they divide."""
    has_lone_spread = any(isinstance(item, Many) and isinstance(item.each, Wild) for item in items)
    return has_lone_spread and len(items) - 1 <= len(signature.operands) - signature.group_count
