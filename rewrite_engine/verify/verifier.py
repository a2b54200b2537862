"""The tests of one set of rule files. Each depends only on the seed and its own subject, not on the others."""

from functools import cache, cached_property
from random import Random
from typing import NamedTuple

from rewrite_engine.checker.program import Rule
from rewrite_engine.ir.declarations import Declarations, dialect_of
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
from rewrite_engine.verify.results import (
    INCONCLUSIVE,
    PASSED,
    REFUTED,
    ExpectationResult,
    RuleResult,
    SetResult,
)
from rewrite_engine.verify.search import Effort, Search
from rewrite_engine.verify.strategies import draw_themes
from rewrite_engine.verify.subject import Subject
from rewrite_engine.verify.trials import ONE_REWRITE, TO_FIXPOINT, Judge

# A fault in arithmetic hides among the inputs; one in the handling of shapes hides among the graphs.
ARITHMETIC = Effort(graphs=120, runs=24)
SHAPES = Effort(graphs=300, runs=6)
PRODUCERS = Effort(graphs=900, runs=8)
# A rule that could be judged on fewer graphs is inconclusive.
ENOUGH_GRAPHS = 20
# The set as a whole gets about this many graphs, and each rule is at the root of at least the second.
SET_GRAPHS, SET_GRAPHS_PER_RULE = 120, 6
_THEMES = 256


class Tested(NamedTuple):
    result: RuleResult
    samples: list[Genes]  # some graphs on which it fired


@cache
def _themes(seed: int) -> list[Genes]:
    return draw_themes(Random(seed), _THEMES)


class Verifier:
    def __init__(self, loaded: LoadedProgram, seed: int = 0, graphs: int | None = None) -> None:
        self.loaded = loaded
        self._seed = seed
        self._graphs = graphs
        self._rules_of_files: dict[frozenset[str], RuleSet] = {}

    def _search(
        self, subject: Subject, rules: RuleSet, effort: Effort, samples: list[Genes] | None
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

    def rule(self, index: int) -> Tested:
        return self.test(self.loaded.rules[index])

    def test(self, rule: Rule) -> Tested:
        with room_to_recurse():
            subject, declarations = Subject(rule), self.loaded.declarations
            result = RuleResult(rule.name, rule.title, repr(rule.span), INCONCLUSIVE, 0)
            for name in subject.ops:
                if not has_semantics(name, declarations):
                    return Tested(result._replace(reason=str(NoSemantics(name))), [])
            effort = _effort(subject, declarations)
            effort = effort._replace(graphs=self._graphs or effort.graphs)
            search = self._search(subject, self.loaded.compile([rule]), effort, None)
            result = result._replace(
                cases=search.cases,
                graphs=len(search.graphs),
                refused=search.refused,
                refused_example=search.refused_example,
            )
            if search.finding is not None:
                found = counterexample(search, search.finding, self.loaded.program.dialects)
                return Tested(result._replace(verdict=REFUTED, counterexample=found), [])
        reason = _doubt(search, min(ENOUGH_GRAPHS, effort.graphs))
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

    def part_of_set(self, index: int, samples: list[Genes]) -> SetResult:
        """All the rules, on graphs that have the pattern of this one at their root."""
        with room_to_recurse():
            rules, subjects = self._whole_set
            graphs = max((self._graphs or SET_GRAPHS) // len(subjects), SET_GRAPHS_PER_RULE)
            search = self._search(subjects[index], rules, Effort(graphs, runs=8), samples)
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
    kinds = {spec.kind.name for found in signatures for spec in found.attributes.values() if spec.required}
    has_shapes = kinds & {"array", "dense", "list", "mixed", "struct"} or subject.called & {"shape", "rank"}
    return SHAPES if has_shapes else ARITHMETIC


def _doubt(search: Search, enough: int) -> str | None:
    """Why what the search saw is no pass; None if it is one."""
    if search.blind_spot is not None:
        return search.blind_spot
    if search.trials >= enough:
        return None
    if search.obstacles.total() > search.trials:
        return f"it fired, but could not be judged: {search.obstacles.most_common(1)[0][0]}"
    seldom = f"it fired on only {search.trials} graphs" if search.trials else "it never fired"
    if search.refused_example is not None:
        return f"{seldom}: its replacement was refused, as at {search.refused_example}"
    return "; most often, ".join([seldom, *(miss for miss, _ in search.misses.most_common(1))])
