"""One trial: the real engine rewrites a graph, and the interpreter compares the two on many inputs."""

from collections.abc import Iterable, Sequence
from itertools import chain
from random import Random
from typing import NamedTuple

from rewrite_engine.engine.options import Options
from rewrite_engine.engine.scheduler import apply_rules
from rewrite_engine.ir.copying import copy_graph
from rewrite_engine.ir.diagnostics import NoFixpointError
from rewrite_engine.ir.graph import Graph
from rewrite_engine.runtime.binding import Binder
from rewrite_engine.runtime.rule_set import RuleSet
from rewrite_engine.semantics.errors import NoSemantics, OverLimit
from rewrite_engine.semantics.interpreter import Program
from rewrite_engine.semantics.refinement import Comparison, Tolerance, compare
from rewrite_engine.semantics.values import RunValue
from rewrite_engine.verify.inputs import Inputs
from rewrite_engine.verify.numbers import Numbers

# Nothing but one rewrite, so that a rule answers only for itself.
ONE_REWRITE = Options(dce=False, cse=False, stop_after=1)
# Test graphs have a few dozen ops at most, so this is far more than rules that end will need.
TO_FIXPOINT = Options(max_rewrites=10_000)

# For `inexact` rules: far above the error of reordering a few operations, and below that of a wrong formula.
TOLERANCE = Tolerance(1e-3, 1e-3)
NARROW_TOLERANCE = Tolerance(0.125, 0.125)

# A run costs about as much as this many elements.
_ELEMENTS_PER_RUN = 4


class Pair(NamedTuple):
    """A graph and what the rules made of it, ready to compare."""

    before: Graph
    after: Graph
    programs: tuple[Program, Program]
    tolerance: Tolerance | None

    def compare(self, inputs: Sequence[RunValue]) -> Comparison:
        return compare(*self.programs, inputs, self.tolerance)


class Difference(NamedTuple):
    pair: Pair
    inputs: Sequence[RunValue]
    comparison: Comparison
    rules: tuple[str, ...]  # those that fired


class Loop(NamedTuple):
    before: Graph
    error: NoFixpointError


class Trial(NamedTuple):
    fired: bool
    cases: int = 0  # the inputs on which the old graph was defined, and the new one refines it
    failure: Difference | Loop | None = None
    obstacle: str | None = None  # why the graphs could not be compared
    is_blind: bool = False  # whether that is because of the new graph alone
    is_exhaustive: bool = False


def _is_defined(program: Program, inputs: Sequence[RunValue]) -> bool:
    try:
        return not program.run(inputs).undefined
    except NoSemantics:
        return False


def _is_about_a_shared_zero(pair: Pair) -> bool:
    """Whether the last comparison met a zero under `nsz` that several ops may use.

    As in LLVM, each user may take such a zero for either sign, which the interpreter cannot express.
    """
    ops = pair.before.entry.ops
    return (
        any(program.machine.oracle.option_counts for program in pair.programs)
        and any("nsz" in op.form.data.get("fastmath", ()) for op in ops if op.form.signature)
        and any(op.uses > 1 and not op.form.is_constant for op in ops)
    )


class Judge:
    """If one of the rules named in `unjudged` fires, the rules only have to end."""

    def __init__(
        self, rules: RuleSet, options: Options, binder: Binder, inexact: bool, unjudged: Iterable[str] = ()
    ) -> None:
        self.rules = rules
        self._options = options
        self._binder = binder
        self._numbers = Numbers(inexact)
        self._unjudged = frozenset(unjudged)

    def trial(
        self, before: Graph, random: Random, runs: int, first: Sequence[Sequence[RunValue]] = ()
    ) -> Trial:
        """Try the inputs `first`, then about `runs` more."""
        after = copy_graph(before)
        try:
            report = apply_rules(after, self.rules, self._options)
        except NoFixpointError as error:
            return Trial(True, failure=Loop(before, error))
        fired = tuple([name for name, count in report.rules.items() if count])
        if not fired or not self._unjudged.isdisjoint(fired):
            return Trial(bool(fired), obstacle="an inexact rule fired")
        old = None
        try:
            inputs = Inputs((before, after), self.rules.declarations, self._numbers)
            old = Program(before, self._binder)
            programs = old, Program(after, self._binder)
        except (NoSemantics, OverLimit) as error:
            return Trial(True, obstacle=str(error), is_blind=old is not None)
        tolerance = NARROW_TOLERANCE if inputs.has_narrow_floats else TOLERANCE
        pair = Pair(before, after, programs, tolerance if self._numbers.moderate else None)
        return self._compare(pair, inputs, random, runs, first, fired)

    def _compare(
        self,
        pair: Pair,
        inputs: Inputs,
        random: Random,
        runs: int,
        first: Sequence[Sequence[RunValue]],
        fired: tuple[str, ...],
    ) -> Trial:
        every = inputs.every(runs)
        wanted = max(2, runs * _ELEMENTS_PER_RUN // (_ELEMENTS_PER_RUN + inputs.width - 1))
        # Where the old graph is mostly undefined, keep looking for a while.
        sampled = (inputs.sample(random, counting=not n) for n in range(max(3 * wanted, 16)))
        cases = 0
        try:
            for values in chain(first, every or sampled):
                comparison = pair.compare(values)
                if comparison.verdict == "differs" and not _is_about_a_shared_zero(pair):
                    return Trial(True, cases, Difference(pair, values, comparison, fired))
                cases += comparison.verdict == "refines"
                if cases >= wanted and not every:
                    break
        except OverLimit as error:
            return Trial(True, cases, obstacle=str(error))
        except NoSemantics as error:
            return Trial(True, cases, obstacle=str(error), is_blind=_is_defined(pair.programs[0], values))
        return Trial(True, cases, obstacle="the old graph is undefined", is_exhaustive=bool(every))
