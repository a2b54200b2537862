"""Whether one rule's pattern and guards hold wherever another's do. It says yes only when that is certain.

Patterns are compared by the conditions that the matcher tests, so commutativity, groups and hints mean here
just what they mean there.
"""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rewrite_engine.checker.program import (
    Apply,
    Bind,
    Compare,
    Constant,
    Exactly,
    Expression,
    Literal,
    OpPattern,
    Pattern,
    Rule,
    Typed,
    Variable,
    descend,
    variables_in,
)
from rewrite_engine.compiler.conditions import Condition, Way, ways_to_match
from rewrite_engine.compiler.expressions import FunctionCompiler
from rewrite_engine.compiler.module import Module, compile_source, indented
from rewrite_engine.compiler.places import Places
from rewrite_engine.ir.data import Data
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.types import in_class
from rewrite_engine.runtime.binding import Binder
from rewrite_engine.runtime.context import Context
from rewrite_engine.runtime.operators import NO_VALUE
from rewrite_engine.runtime.rule_set import run_module

# A chain of `let`s can double in size with each link.
_MAX_INLINED = 200


class Reading(NamedTuple):
    """One way to match a rule. In its expressions each variable is named by the place that it is bound to,
    and each `let` is written out, so that those of two rules can be compared."""

    way: Way
    sources: frozenset[str]  # of its conditions
    guards: list[Expression]  # split at each `and`
    result: Expression | None
    pinned: dict[str, Data]  # the variables that the pattern fixes with a literal


class Subsumption:
    def __init__(self, declarations: Declarations) -> None:
        self.declarations = declarations
        self.module, self.places = Module(), Places()

    def readings(self, rule: Rule, pattern: Pattern) -> list[Reading]:
        """`pattern` is the rule's, or a part of it. There are none if the rule is too large to compare."""
        readings = []
        for way in ways_to_match(pattern, self.places, self.module, self.declarations):
            names: dict[str, Any] = {name: Variable(source) for name, (source, _) in way.bindings.items()}
            guards: list[Expression] = []
            for clause in rule.clauses:
                value = _substituted(clause.value, names)
                if clause.name is None:
                    guards += _conjuncts(value)
                elif len(list(descend(value))) <= _MAX_INLINED:
                    names[clause.name] = value
                else:
                    return []
            sources = frozenset(condition.source for condition in way.conditions)
            readings.append(
                Reading(way, sources, guards, _substituted(rule.result, names), self._pinned(way))
            )
        return readings

    def _pinned(self, way: Way) -> dict[str, Data]:
        pinned = {}
        for condition in way.conditions:
            literal = _literal_of(condition)
            if literal is not None and condition.check == "constant":
                pinned[self.places.at(f"{condition.subject}.form", "form") + ".number"] = literal.value
            elif literal is not None:
                pinned[condition.subject] = literal.value
        return pinned

    def covers(self, general: Reading, special: Reading) -> bool:
        return all(
            condition.source in special.sources
            or any(_implies(known, condition) for known in special.way.conditions)
            for condition in general.way.conditions
        ) and all(self._follows(guard, special) for guard in general.guards)

    def _follows(self, guard: Expression, special: Reading) -> bool:
        if any(same_expression(guard, known) for known in special.guards):
            return True
        names = variables_in(guard)
        if names <= special.pinned.keys():
            return self._holds([guard], special.pinned)
        if len(names) > 1 or not _only_compares(guard):
            return False
        # Such guards change their minds only at their literals, so those and the gaps between tell all.
        known = [other for other in special.guards if variables_in(other) == names and _only_compares(other)]
        points = [dict.fromkeys(names, point) for point in _telling_points([guard, *known])]
        return all(self._holds([guard], point) for point in points if self._holds(known, point))

    def _holds(self, guards: Sequence[Expression], values: Mapping[str, Data]) -> bool:
        module = Module()
        function = FunctionCompiler(module, self.declarations)
        parameters = ", ".join(["run", *map(function.name, values)])
        tests = " and ".join([*map(function.emit, guards), "True"])
        module.define([f"def holds({parameters}):", *indented([*function.lines, f"return {tests}"])])
        holds = run_module(compile_source(module.source()))["holds"]
        try:
            return bool(holds(Context(Binder(self.declarations)), *values.values()))
        except NO_VALUE:
            return False


def same_expression(first: Expression | None, second: Expression | None) -> bool:
    # As tuples, Literal(1) would equal Literal(1.0), and a Variable a Literal.
    return repr(first) == repr(second)


def _substituted(node: Any, names: Mapping[str, Expression]) -> Any:
    if isinstance(node, Variable):
        return names.get(node.name, node)
    if isinstance(node, Literal) or not isinstance(node, tuple):
        return node
    parts = [_substituted(part, names) for part in node]
    return tuple(parts) if type(node) is tuple else type(node)(*parts)


def _conjuncts(guard: Expression) -> Iterator[Expression]:
    if isinstance(guard, Apply) and guard.function == "and":
        for argument in guard.arguments:
            yield from _conjuncts(argument)
    else:
        yield guard


def _literal_of(condition: Condition) -> Exactly | None:
    """The literal that the condition compares with, if it does."""
    pattern = condition.pattern.number if isinstance(condition.pattern, Constant) else condition.pattern
    while isinstance(pattern, Bind) and condition.check == "constant":
        pattern = pattern.inner
    return pattern if isinstance(pattern, Exactly) and condition.key is None else None


def _implies(known: Condition, wanted: Condition) -> bool:
    """Apart from being the same condition."""
    if (known.check, known.subject) != (wanted.check, wanted.subject):
        return False
    ours, theirs = known.pattern, wanted.pattern
    if wanted.check == "constant":
        return _literal_of(known) is not None and _literal_of(wanted) is None
    if isinstance(ours, Typed) and isinstance(theirs, Typed) and wanted.check == "type":
        return ours.exact is not None and in_class(ours.exact, theirs.type_class or "")
    if not isinstance(ours, OpPattern) or not isinstance(theirs, OpPattern):
        return False
    if wanted.check == "operands":
        is_least = wanted.key is None and isinstance(known.case, int) and not theirs.grouped
        return is_least and len(ours.operands) >= len(theirs.operands) - 1
    if wanted.check != "attributes" or ours.rest is not None:
        return False
    named = theirs.rest is not None or dict(ours.attributes).keys() <= dict(theirs.attributes).keys()
    return named and (ours.regions is None or theirs.regions is not None)


def _only_compares(guard: Expression) -> bool:
    """Whether it just compares variables with literals."""
    if isinstance(guard, Apply):
        return guard.function in ("and", "or", "not") and all(map(_only_compares, guard.arguments))
    if not isinstance(guard, Compare):
        return False
    containers = [
        item for operator, item in zip(guard.operators, guard.operands[1:], strict=True) if "in" in operator
    ]
    return all(isinstance(item, Literal) and type(item.value) is tuple for item in containers) and all(
        isinstance(item, Variable | Literal) for item in guard.operands
    )


def _telling_points(guards: Sequence[Expression]) -> list[Data]:
    whole = [part.value for part in descend(tuple(guards)) if isinstance(part, Literal)]
    literals = [*whole, *[item for listed in whole if type(listed) is tuple for item in listed]]
    numbers = [item for item in literals if isinstance(item, int | float)]
    # Between two large integers there may be an integer, and no float.
    beside = [number + step for number in numbers for step in (-1, 1)]
    beside += [
        math.nextafter(number, towards)
        for number in numbers
        if abs(number) <= sys.float_info.max
        for towards in (-math.inf, math.inf)
    ]
    strings = [f"{item}\0" for item in literals if isinstance(item, str)]
    return [*literals, *beside, *strings, "", math.nan, -math.inf, math.inf]
