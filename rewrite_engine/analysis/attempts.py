"""Tries one rule at one op, and finds the one check that stops it."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from enum import IntEnum, auto
from typing import Any, NamedTuple

from rewrite_engine.checker.program import Clause, OpPattern, Rule
from rewrite_engine.compiler.conditions import Condition
from rewrite_engine.compiler.explainers import Check, ExplainedWay, Stop, compile_explainer
from rewrite_engine.engine.context import MemoryConflict
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.graph import Op, Value, producer
from rewrite_engine.runtime.binding import REGIONS
from rewrite_engine.runtime.builder import Refused
from rewrite_engine.runtime.context import Context, Unchanged
from rewrite_engine.runtime.inference import Misfit
from rewrite_engine.runtime.operators import NO_VALUE


class Cause(IntEnum):
    """Why a rule did not fire. Those most likely to surprise its author come first."""

    MEMORY = auto()
    REFUSED = auto()
    MISFIT = auto()
    UNACCOUNTED = auto()
    NO_VALUE = auto()
    GUARD = auto()
    OUTRANKED = auto()
    OPERAND_REWRITTEN = auto()
    UNREACHABLE = auto()
    DEAD = auto()
    MERGED = auto()
    UNCHANGED = auto()
    TYPE = auto()
    ATTRIBUTE = auto()
    REPEATED_NAME = auto()
    RESULT = auto()
    OPERANDS = auto()
    CONSTANT = auto()
    OP = auto()


_CAUSES = {
    "op": Cause.OP,
    "constant": Cause.CONSTANT,
    "operands": Cause.OPERANDS,
    "attributes": Cause.UNACCOUNTED,
    "attribute": Cause.ATTRIBUTE,
    "type": Cause.TYPE,
    "same": Cause.REPEATED_NAME,
    "result": Cause.RESULT,
}


class Miss(NamedTuple):
    """A rule that did not fire at an op. It is put into words only if it is shown."""

    rule: Rule
    op: Op
    cause: Cause
    subject: Any = None  # what failed the condition, the error, or what came in the way
    condition: Condition | None = None
    clause: Clause | None = None
    values: tuple[tuple[str, Any], ...] = ()  # of what the clause speaks of
    unmet: int = 0  # how many of the pattern's conditions do not hold
    met: int = 0
    detail: Hashable = None  # misses of one rule are alike if they agree in this, the cause and the clause

    @property
    def distance(self) -> tuple[int, int, int]:
        return max(self.unmet, 1), self.cause, -self.met


class Explainers:
    """Compiles each rule when it is first tried."""

    def __init__(self, declarations: Declarations) -> None:
        self.declarations = declarations
        self._ways: dict[int, tuple[Rule, list[ExplainedWay]]] = {}

    def _ways_of(self, rule: Rule) -> list[ExplainedWay]:
        if id(rule) not in self._ways:
            self._ways[id(rule)] = rule, compile_explainer(rule, self.declarations)
        return self._ways[id(rule)][1]

    def attempt(self, rule: Rule, op: Op, run: Context) -> Miss | None:
        """None if the rule applies to `op`, which is of its root's kind. Else the nearest way that fails."""
        ways = self._ways_of(rule)
        unmet = [_unmet(way.checks, op) for way in ways]
        matching = [way for way, failed in zip(ways, unmet, strict=True) if not failed]
        if not matching:
            return _pattern_miss(rule, op, [way.checks for way in ways], unmet, op)
        misses = [_clause_miss(rule, op, way, run) for way in matching]
        stopped = [miss for miss in misses if miss is not None]
        # One way that would rebuild the op vetoes the others.
        if unchanged := [miss for miss in stopped if miss.cause is Cause.UNCHANGED]:
            return unchanged[0]
        return None if len(stopped) < len(misses) else max(stopped, key=lambda miss: miss.met)

    def matched_values(self, rule: Rule, op: Op) -> list[Value]:
        """If the pattern matches `op`, the values below it that the pattern asks something of."""
        for way in self._ways_of(rule):
            if all(check.holds(op) for check in way.checks):
                subjects = [check.subject(op) for check in way.checks]
                parts = [part for item in subjects for part in (item if type(item) is tuple else (item,))]
                return [part for part in parts if isinstance(part, Value) and part is not op]
        return []


def _unmet(checks: Sequence[Check], start: Any) -> list[Check]:
    """The first is what stops the match. The others tell how far off it is."""
    failed = []
    for check in checks:
        try:
            if not check.holds(start):
                failed.append(check)
        except (AttributeError, AssertionError, *NO_VALUE):  # it relies on one that has failed
            failed.append(check)
    return failed


def _pattern_miss(
    rule: Rule, op: Op, ways: Sequence[Sequence[Check]], unmet: Sequence[list[Check]], start: Any
) -> Miss:
    checks, failed = min(zip(ways, unmet, strict=True), key=lambda way: len(way[1]))
    condition, subject = failed[0].condition, failed[0].subject(start)
    counts = len(failed), len(checks) - len(failed)
    for item in subject if (each := failed[0].each) else ():
        if all(inner := [_unmet(way, item) for way in each]):
            return _pattern_miss(rule, op, each, inner, item)._replace(unmet=counts[0], met=counts[1])
    cause, pattern = _CAUSES[condition.check], condition.pattern
    detail: Hashable = pattern.span.start if isinstance(pattern, OpPattern) else None
    if cause in (Cause.OP, Cause.CONSTANT):
        cause, subject = _closer_look(cause, condition, subject)
    if cause in (Cause.MISFIT, Cause.UNACCOUNTED):
        # Whatever else is wrong is likely to follow from this.
        counts = (1, counts[1]) if condition.check != "attributes" else counts
        detail = subject.form.problem or unaccounted(subject, condition)
    return Miss(rule, op, cause, subject, condition, None, (), *counts, detail)


def _closer_look(cause: Cause, condition: Condition, value: Value) -> tuple[Cause, Value]:
    """An op may be the one that the pattern names, and still not count as one."""
    maker, pattern = producer(value), condition.pattern
    if maker is None or maker.form.is_constant:
        return cause, value
    if isinstance(pattern, OpPattern):
        if maker.form.name != pattern.name:
            return cause, value
        return (Cause.MISFIT, maker) if maker.form.problem else (Cause.RESULT, value)
    signature = maker.form.signature
    is_constant_op = signature is not None and "constant" in signature.traits
    return (Cause.UNACCOUNTED, maker) if is_constant_op else (Cause.OP, value)


def unaccounted(op: Op, condition: Condition) -> tuple[str, ...]:
    """What the condition's pattern would have to name to match `op`."""
    pattern = condition.pattern
    if not isinstance(pattern, OpPattern):
        return tuple(sorted(op.form.unaccounted - {"value"}))
    if pattern.rest is not None:
        return (REGIONS,)
    named = [name for name, _ in pattern.attributes] + [REGIONS] * (pattern.regions is not None)
    return tuple(sorted(op.form.unaccounted.difference(named)))


def _clause_miss(rule: Rule, op: Op, way: ExplainedWay, run: Context) -> Miss | None:
    stop = way.finish(op, run)
    if stop is None:
        return None
    values = []
    for name, probe in stop.probes:
        with suppress(NameError, *NO_VALUE):  # a `let` that was not reached has no name yet
            values.append((name, probe()))
    passed = next((k for k, clause in enumerate(rule.clauses) if clause is stop.clause), len(rule.clauses))
    met = len(way.checks) + passed
    return Miss(
        rule,
        op,
        _cause_of(stop),
        stop.error,
        None,
        stop.clause,
        tuple(values),
        0,
        met,
        type(stop.error).__name__,
    )


def _cause_of(stop: Stop) -> Cause:
    if stop.error is None:
        return Cause.GUARD
    if isinstance(stop.error, MemoryConflict):
        return Cause.MEMORY
    if isinstance(stop.error, Unchanged):
        return Cause.UNCHANGED
    return Cause.REFUSED if isinstance(stop.error, Refused | Misfit) else Cause.NO_VALUE
