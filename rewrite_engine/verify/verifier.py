"""The tests of one set of rule files. None depends on which others ran before it, or where."""

from functools import cache, cached_property
from random import Random
from typing import NamedTuple

from rewrite_engine.checker.program import Rule
from rewrite_engine.ir.declarations import Declarations, Signature, dialect_of
from rewrite_engine.loader.programs import LoadedProgram
from rewrite_engine.runtime.binding import Binder
from rewrite_engine.runtime.context import Context
from rewrite_engine.runtime.rule_set import RuleSet
from rewrite_engine.semantics.catalogue import has_semantics
from rewrite_engine.semantics.errors import NoSemantics
from rewrite_engine.syntax.limits import room_to_recurse
from rewrite_engine.verify.counterexamples import counterexample
from rewrite_engine.verify.dice import Genes
from rewrite_engine.verify.expectations import check_expectation
from rewrite_engine.verify.instances import Instances
from rewrite_engine.verify.operands import has_free_shape
from rewrite_engine.verify.results import (
    INCONCLUSIVE,
    PASSED,
    REFUTED,
    ExpectationResult,
    RuleResult,
    SetResult,
)
from rewrite_engine.verify.search import ENOUGH_GRAPHS, Effort, Sample, Search
from rewrite_engine.verify.strategies import draw_themes
from rewrite_engine.verify.subject import Subject
from rewrite_engine.verify.trials import ONE_REWRITE, TO_FIXPOINT, Judge

# A fault in arithmetic hides among the inputs; one in the handling of shapes hides among the graphs.
ARITHMETIC = Effort(graphs=100, runs=16)
SHAPES = Effort(graphs=100, runs=4, repeats=False)  # for each op that moves elements, and for shape guards
PRODUCERS = Effort(graphs=1200, runs=8, repeats=False)
# The set as a whole gets about this many graphs, and each rule is at the root of at least the second.
SET_GRAPHS, SET_GRAPHS_PER_RULE = 80, 5
# Fewer rules than this share the graphs that this many would get, since that takes only seconds.
FEW_RULES, MAX_GRAPHS = 8, 1600
_THEMES = 256


class Tested(NamedTuple):
    result: RuleResult
    samples: list[Sample]  # some graphs on which it fired


@cache
def _themes(seed: int) -> list[Genes]:
    return draw_themes(Random(seed), _THEMES)


class Verifier:
    def __init__(self, loaded: LoadedProgram, seed: int = 0, graphs: int | None = None) -> None:
        self.loaded = loaded
        self._seed = seed
        self._graphs = graphs
        self._depth = max(1, FEW_RULES // max(len(loaded.rules), 1))
        self._rules_of_files: dict[frozenset[str], RuleSet] = {}

    def _search(
        self, subject: Subject, rules: RuleSet, effort: Effort, samples: list[Sample] | None
    ) -> Search:
        """With `samples`, `rules` are the whole set, and run to a fixpoint."""
        rule, context = subject.rule, Context(Binder(rules.declarations), rules.fold)
        # Not by its place in the file, so that editing one rule does not change the tests of another.
        random = Random(f"{self._seed} {rule.span.text} {rule.copy}")
        if samples is None:
            instances, judge = (
                Instances(subject, context),
                Judge(rules, ONE_REWRITE, context.binder, rule.inexact),
            )
        else:
            inexact = [other.name for other in self.loaded.rules if other.inexact]
            instances = Instances(subject, context, self._neighbours(rule))
            judge = Judge(rules, TO_FIXPOINT, context.binder, False, inexact)
        search = Search(instances, judge, random, samples or ())
        themes = _themes(self._seed)
        search.run(random.sample(themes, len(themes)), effort)
        return search

    def search(self, rule: Rule) -> Search:
        """All the trials of one rule, which need not be among those loaded."""
        subject = Subject(rule)
        effort = _effort(subject, self.loaded.declarations)
        effort = effort._replace(graphs=self._graphs or min(effort.graphs * self._depth, MAX_GRAPHS))
        return self._search(subject, self.loaded.compile([rule]), effort, None)

    def rule(self, index: int) -> Tested:
        rule = self.loaded.rules[index]
        result = RuleResult(rule.name, rule.title, repr(rule.span), INCONCLUSIVE, 0)
        with room_to_recurse():
            for name in Subject(rule).ops:
                if not has_semantics(name, self.loaded.declarations):
                    return Tested(result._replace(reason=str(NoSemantics(name))), [])
            search = self.search(rule)
            result = result._replace(
                cases=search.cases,
                graphs=len(search.graphs),
                refused=search.refused,
                refused_example=search.refused_example,
            )
            if search.finding is not None:
                found = counterexample(search, search.finding, self.loaded.program.dialects)
                return Tested(result._replace(verdict=REFUTED, counterexample=found), [])
        reason = _doubt(search, min(ENOUGH_GRAPHS, self._graphs or ENOUGH_GRAPHS))
        return Tested(
            result._replace(verdict=INCONCLUSIVE if reason else PASSED, reason=reason), search.kept[-20:]
        )

    def expectation(self, index: int) -> ExpectationResult:
        expectation = self.loaded.program.expectations[index]
        return check_expectation(expectation, self._rules_of(expectation.files), self._rules_of(frozenset()))

    def _rules_of(self, files: frozenset[str]) -> RuleSet:
        if files not in self._rules_of_files:
            rules = [rule for rule in self.loaded.program.rules if rule.span.source.name in files]
            self._rules_of_files[files] = self.loaded.compile(rules)
        return self._rules_of_files[files]

    @cached_property
    def _whole_set(self) -> tuple[RuleSet, list[Subject]]:
        return self.loaded.compile(self.loaded.rules), list(map(Subject, self.loaded.rules))

    def _neighbours(self, rule: Rule) -> list[Subject]:
        """The rules whose patterns are likely to give an operand of this one's."""
        dialects = {dialect_of(name) for name in Subject(rule).ops}
        return [other for other in self._whole_set[1] if dialect_of(other.rule.root.name) in dialects]

    def part_of_set(self, index: int, samples: list[Sample]) -> SetResult:
        """All the rules, on graphs that have the pattern of this one at their root."""
        with room_to_recurse():
            rules, subjects = self._whole_set
            graphs = max((self._graphs or SET_GRAPHS) // len(subjects), SET_GRAPHS_PER_RULE)
            search = self._search(subjects[index], rules, Effort(graphs, runs=6, insists=False), samples)
            result = SetResult(PASSED, search.cases, len(search.graphs))
            if search.finding is not None:
                found = counterexample(search, search.finding, self.loaded.program.dialects)
                return result._replace(verdict=REFUTED, counterexample=found)
        if search.cases or (search.obstacles and subjects[index].rule.inexact):
            return result
        return result._replace(verdict=INCONCLUSIVE, reason=_doubt(search, 1))


def _effort(subject: Subject, declarations: Declarations) -> Effort:
    if subject.asks_for_any_producer:
        return PRODUCERS
    signatures = [found for found in map(declarations.get, subject.ops) if found is not None]
    moving = sum(map(_moves_elements, signatures))
    if not moving:
        return ARITHMETIC
    has_shape_guards = bool(subject.called & {"shape", "size"})
    return SHAPES._replace(graphs=SHAPES.graphs * min(moving, 2) * (1 + 2 * has_shape_guards))


def _moves_elements(signature: Signature) -> bool:
    """Whether its result's shape depends on a list of integers, or is the graph's to state."""
    kinds = {spec.kind.name for spec in signature.attributes.values() if spec.required}
    return bool(kinds & {"array", "dense", "list", "mixed", "struct"}) or has_free_shape(signature)


def _doubt(search: Search, enough: int) -> str | None:
    """Why what the search saw is no pass; None if it is one."""
    if search.blind_spot is not None:
        return search.blind_spot
    is_about_sizes = search.instances.subject.called & {"size", "shape"}
    if search.trials and search.obstacles and not (search.saw_elements or is_about_sizes):
        return f"but for empty tensors, {search.obstacles.most_common(1)[0][0]}"
    if search.trials >= enough:
        return None
    if search.obstacles.total() > search.trials:
        return f"it fired, but could not be judged: {search.obstacles.most_common(1)[0][0]}"
    seldom = f"it fired on only {search.trials} graphs" if search.trials else "it never fired"
    if search.refused_example is not None:
        return f"{seldom}: its replacement was refused, as at {search.refused_example}"
    return "; most often, ".join([seldom, *(miss for miss, _ in search.misses.most_common(1))])
