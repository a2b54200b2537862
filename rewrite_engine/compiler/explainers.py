"""Compiles a rule into parts that can be run one by one, to see which of them stops it.

They are the matcher's own conditions and the matcher's own body, so they cannot disagree with it.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from rewrite_engine.checker.program import (
    Apply,
    Clause,
    Expression,
    Literal,
    Many,
    OpPattern,
    Pattern,
    Rule,
    Variable,
    descend,
)
from rewrite_engine.compiler.bodies import Body
from rewrite_engine.compiler.conditions import Condition, Way, ways_to_match
from rewrite_engine.compiler.expressions import FunctionCompiler
from rewrite_engine.compiler.matchers import call_source
from rewrite_engine.compiler.module import Module, compile_source, indented, tuple_of
from rewrite_engine.compiler.places import ROOT, Places
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.graph import Op
from rewrite_engine.runtime.context import Context
from rewrite_engine.runtime.functions import FUNCTIONS
from rewrite_engine.runtime.rule_set import run_module
from rewrite_engine.syntax.limits import room_to_recurse


class Check(NamedTuple):
    """A condition. Its functions take the root, and are safe to call once the checks before it hold."""

    condition: Condition
    holds: Callable[[Any], Any]
    subject: Callable[[Any], Any]
    each: Sequence[Sequence["Check"]]  # for `p...`: the ways to match one item


class Stop(NamedTuple):
    """Why a rule does not apply, though its pattern matched."""

    clause: Clause | None  # None for the result
    error: Exception | None  # None for a guard that is false
    # What the clause speaks of: each variable, and each built-in function of one. Any may have no value.
    probes: Sequence[tuple[str, Callable[[], Any]]]


class ExplainedWay(NamedTuple):
    checks: Sequence[Check]
    finish: Callable[[Op, Context], Stop | None]  # for a root that passes the checks; None if it applies


def compile_explainer(rule: Rule, declarations: Declarations) -> list[ExplainedWay]:
    """The ways to match the rule, in the matcher's order."""
    module, places = Module(), Places()
    with room_to_recurse():
        ways = ways_to_match(rule.pattern, places, module, declarations)
        body = _TellingBody(rule, ways[0], module, declarations)
        module.define(body.lines())
        checks = _CheckCompiler(rule, module, declarations)
        calls = [call_source(body, way, lambda source: places.render(source, set())) for way in ways]
        entries = [
            f"({checks.source(way, places)}, lambda {ROOT}, run: {call})"
            for way, call in zip(ways, calls, strict=True)
        ]
        module.define([f"WAYS = {tuple_of(entries)}"])
        compiled = run_module(compile_source(module.source()))["WAYS"]
    return [ExplainedWay(checks.load(found), body.finisher(call)) for found, call in compiled]


def attribute_holding(rule: Rule, part: Pattern) -> str | None:
    """The name of the attribute whose pattern has `part` in it."""
    ops = [node for node in descend(rule.pattern) if isinstance(node, OpPattern)]
    named = [pair for op in ops for pair in op.attributes]
    return next((name for name, inner in named if any(node is part for node in descend(inner))), None)


class _CheckCompiler:
    def __init__(self, rule: Rule, module: Module, declarations: Declarations) -> None:
        self.rule = rule
        self.module = module
        self.declarations = declarations
        self.conditions: list[Condition] = []

    def source(self, way: Way, places: Places) -> str:
        entries = []
        for condition in way.conditions:
            holds, subject = (
                self.module.constant(f"lambda {ROOT}: {places.render(source, set())}", "check")
                for source in (condition.source, condition.subject)
            )
            each = tuple_of(self._each(condition))
            entries.append(f"({len(self.conditions)}, {holds}, {subject}, {each})")
            self.conditions.append(condition)
        return tuple_of(entries)

    def _each(self, condition: Condition) -> list[str]:
        many, places = condition.pattern, Places()
        if condition.check != "each" or not isinstance(many, Many):
            return []
        is_data = attribute_holding(self.rule, many) is not None
        ways = ways_to_match(many.each, places, self.module, self.declarations, False, is_data)
        return [self.source(way, places) for way in ways]

    def load(self, entries: Sequence[Any]) -> list[Check]:
        return [
            Check(self.conditions[number], holds, subject, list(map(self.load, each)))
            for number, holds, subject, each in entries
        ]


class _TracingCompiler(FunctionCompiler):
    """Keeps in `entered` the numbers of the clauses that are being evaluated."""

    def __init__(self, rule: Rule, module: Module, declarations: Declarations) -> None:
        super().__init__(module, declarations)
        self.numbers = {
            id(clause.value): number
            for number, clause in enumerate(rule.clauses)
            if not isinstance(clause.value, Literal | Variable)
        }

    def emit(self, node: Expression) -> str:
        if id(node) not in self.numbers:
            return super().emit(node)
        # A deep part of the clause becomes a statement of its own, which has to be traced as well.
        enter, start = f"entered.append({self.numbers[id(node)]})", len(self.lines)
        source = super().emit(node)
        if len(self.lines) > start:
            self.lines[start:] = [enter, *self.lines[start:], "entered.pop()"]
        return f"({enter}, {source}, entered.pop())[1]"


class _TellingBody(Body):
    """Where the matcher's body gives up, this gives a list: the clause's number, the error and the probes."""

    def __init__(self, rule: Rule, way: Way, module: Module, declarations: Declarations) -> None:
        super().__init__(rule, 0, way, module, declarations)
        self.function = _TracingCompiler(rule, module, declarations)
        self._known = {*self.parameters, *[let.name for let in self.lets]}
        # The result's come last, so that the number -1 stands for it.
        expressions = [*[clause.value for clause in rule.clauses], rule.result]
        self._probes = [dict(self._probes_of(expression)) for expression in expressions]

    def _probes_of(self, expression: Expression | None) -> Iterator[tuple[str, Expression]]:
        parts = list(descend(expression))
        yield from (
            (name, part) for part in parts if isinstance(part, Variable) and (name := self._name(part))
        )
        for part in parts:
            if not isinstance(part, Apply) or part.function not in FUNCTIONS or part is expression:
                continue
            names = list(map(self._name, part.arguments))
            if all(names) and FUNCTIONS[part.function].gives not in ("value", "any"):
                yield f"{part.function}({', '.join(names)})", part

    def _name(self, node: Expression) -> str:
        """The variable as the rule spells it; "" for anything else."""
        if isinstance(node, Apply) and node.function == "given":
            node = node.arguments[0]
        return node.name.partition("'")[0] if isinstance(node, Variable) and node.name in self._known else ""

    def on_false_guard(self, guard: Clause) -> str:
        number = next(number for number, clause in enumerate(self.rule.clauses) if clause is guard)
        return f"return [{number}, None, probes]"

    def guarded(self, lines: list[str]) -> list[str]:
        probes = [
            tuple_of(f"lambda: {self.function.emit(probe)}" for probe in found.values())
            for found in self._probes
        ]
        return [
            "entered = [-1]",
            f"probes = {tuple_of(probes)}",
            "try:",
            *indented(lines),
            "except NO_VALUE as error:",
            "    return [entered[-1], error.with_traceback(None), probes]",
        ]

    def finisher(self, call: Callable[[Op, Context], Any]) -> Callable[[Op, Context], Stop | None]:
        def finish(op: Op, run: Context) -> Stop | None:
            outcome = call(op, run)
            if not isinstance(outcome, list):
                return None
            number, error, probes = outcome
            clause = None if number < 0 else self.rule.clauses[number]
            return Stop(clause, error, list(zip(self._probes[number], probes[number], strict=True)))

        return finish
