"""What `verify` found, as plain data."""

from collections.abc import Mapping
from typing import NamedTuple

from rewrite_engine.ir.diagnostics import Diagnostic

PASSED, REFUTED, INCONCLUSIVE = "passed", "refuted", "inconclusive"


class Counterexample(NamedTuple):
    text: str  # for a person: both terms, the inputs, both results and what differs
    files: Mapping[str, str]  # the text of before.json, after.json and inputs.json, where there is one


class RuleResult(NamedTuple):
    """The verdict on one rule, or on one of the copies that `for` makes."""

    name: str
    title: str  # the name, and which copy it is
    location: str  # file:line:column
    verdict: str
    cases: int  # the inputs on which it fired, the old graph was defined and the two were compared
    graphs: int = 0  # the graphs that those inputs ran on
    refused: int = 0  # matches whose replacement had another type or broke a declaration
    refused_example: str | None = None
    reason: str | None = None  # why it is inconclusive
    counterexample: Counterexample | None = None


class ExpectationResult(NamedTuple):
    text: str  # the `expect` line
    location: str
    verdict: str  # passed or refuted
    reason: str | None = None  # what came out instead


class SetResult(NamedTuple):
    """The verdict on all the rules together: they reach a fixpoint, which refines the original."""

    verdict: str
    cases: int
    graphs: int = 0
    reason: str | None = None  # why it is inconclusive
    counterexample: Counterexample | None = None


class Verification(NamedTuple):
    rules: tuple[RuleResult, ...]
    expectations: tuple[ExpectationResult, ...]
    whole_set: SetResult | None  # None if there are no rules, or one of them is refuted by itself
    warnings: tuple[Diagnostic, ...] = ()

    @property
    def verdict(self) -> str:
        """Refuted if anything is; else inconclusive if anything is; else passed."""
        verdicts = {result.verdict for result in (*self.rules, *self.expectations, self.whole_set) if result}
        return next((verdict for verdict in (REFUTED, INCONCLUSIVE) if verdict in verdicts), PASSED)
