"""Finds terms on which the rules never end.

Each rewrite uses up its root, so rules that go on for ever must keep building each other's roots: they lie on
a cycle of the dependency graph. That only says where to look. A loop is reported once the engine is in it.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import networkx as nx

from rewrite_engine.analysis.examples import Examples, Neighbourhood, term_text
from rewrite_engine.checker.program import (
    Apply,
    Bind,
    Build,
    Many,
    OpPattern,
    Rule,
    Variable,
    descend,
)
from rewrite_engine.engine.options import Options
from rewrite_engine.engine.scheduler import apply_rules
from rewrite_engine.ir.copying import copy_graph
from rewrite_engine.ir.data import flatten
from rewrite_engine.ir.diagnostics import InputError, NoFixpointError
from rewrite_engine.ir.graph import Graph
from rewrite_engine.loader.terms import build_term
from rewrite_engine.runtime.rule_set import RuleSet
from rewrite_engine.verify.subject import Subject

# The terms to try: the bundled rules under suspicion share this many, and so do the user's. It keeps a
# check of hundreds of rules to seconds.
_TERMS_IN_ALL, _LEAST_TERMS, _MOST_TERMS = 900, 3, 300
# A term of a few ops that takes more rewrites than the first is given the second.
_SCREEN_REWRITES, LONG_REWRITES = 100, 20_000
# Rules that count from or to a larger number may end, however long they have run.
_FAR = 1000
_LIMITS_OF_TYPES = ("smin", "smax", "umax")
# Rules that end after a long run are let off once they have done so this often.
_LONG_RUNS = 3


class Loop(NamedTuple):
    rules: list[Rule]
    term: str
    is_cycle: bool  # else they were still going after LONG_REWRITES, as they are if the term grows


def find_loops(rules: Sequence[Rule], compiled: RuleSet) -> list[Loop]:
    """`rules` are those of `compiled`."""
    groups = _suspects(rules, compiled)
    sharing = Counter(_is_bundled(rule) for group in groups for rule in group)
    terms = {
        key: min(max(_TERMS_IN_ALL // count, _LEAST_TERMS), _MOST_TERMS) for key, count in sharing.items()
    }
    search = _Search(rules, compiled)
    for group in groups:
        roots = {rule.root.name for rule in group}
        around = Neighbourhood([rule for rule in rules if rule.root.name in roots])
        sources = [Examples(rule, compiled, around) for rule in sorted(group, key=_is_bundled)]
        # Round by round, so that the plainest terms of all rules come first.
        for number, examples in product(range(_MOST_TERMS), sources):
            is_due = number < terms[_is_bundled(examples.rule)] and not search.is_known([examples.rule.name])
            if is_due and (graph := examples.draw()):
                search.consider(graph)
    return search.loops


def _is_bundled(rule: Rule) -> bool:
    return rule.span.source.name.startswith("@")


def _suspects(rules: Sequence[Rule], compiled: RuleSet) -> list[list[Rule]]:
    """The rules of each strongly connected component, unless they all make terms smaller."""
    roots = {rule.root.name for rule in rules}
    signatures = filter(None, map(compiled.declarations.get, roots))
    constants = {signature.name for signature in signatures if "constant" in signature.traits}
    dependencies: nx.DiGraph[int | str] = nx.DiGraph()
    for number, rule in enumerate(rules):
        parts = list(descend((rule.clauses, rule.result)))
        built = {part.name for part in parts if isinstance(part, Build)} | constants
        dependencies.add_edge(rule.root.name, number)
        dependencies.add_edges_from((number, name) for name in (roots if _reifies(parts) else built))
    components = [
        sorted(node for node in component if isinstance(node, int))
        for component in nx.strongly_connected_components(dependencies)
        if len(component) > 1
    ]
    groups = [[rules[number] for number in numbers] for numbers in sorted(components)]
    return [group for group in groups if not all(map(_shrinks, group))]


def _reifies(parts: Sequence[object]) -> bool:
    return any(isinstance(part, Apply) and part.function.startswith("reify_") for part in parts)


def _shrinks(rule: Rule) -> bool:
    """True only if the result is made of ops and of the pattern's leaves, and is smaller as a tree."""
    pattern, result = list(descend(rule.pattern)), list(descend(rule.result))
    leaves = Counter(
        part.name for part in pattern if isinstance(part, Bind) and not isinstance(part.inner, OpPattern)
    )
    if not all(isinstance(part, Build | Variable) for part in result) or any(
        isinstance(part, Many) for part in pattern
    ):
        return False
    used = Counter(part.name for part in result if isinstance(part, Variable))
    ops = sum(isinstance(part, OpPattern) for part in pattern)
    return used <= leaves and sum(isinstance(part, Build) for part in result) < ops


class _Search:
    def __init__(self, rules: Sequence[Rule], compiled: RuleSet) -> None:
        self.rules = rules
        self.compiled = compiled
        self.loops: list[Loop] = []
        self._long_runs: Counter[frozenset[str]] = Counter()

    def is_known(self, names: Sequence[str]) -> bool:
        return any(rule.name in names for loop in self.loops for rule in loop.rules)

    def consider(self, graph: Graph) -> None:
        failure = self._failure(copy_graph(graph), _SCREEN_REWRITES)
        if failure is None or self.is_known(failure.rules):
            return
        term, names = term_text(graph, self.compiled), frozenset(failure.rules)
        if term is None or self._long_runs[names] >= _LONG_RUNS:
            return
        if failure.reason != "cycle" and self._may_count_far(names, graph):
            return
        self._long_runs[names] += 1
        try:
            # From the text, so that it is the very term that the user is given.
            failure = self._failure(build_term(term, self.compiled), LONG_REWRITES)
        except InputError:
            return
        if failure is not None:
            involved = [next(rule for rule in self.rules if rule.name == name) for name in failure.rules]
            # The engine does not say which copies took part.
            involved = [rule._replace(copy="") for rule in involved]
            self.loops.append(Loop(involved, term, failure.reason == "cycle"))

    def _failure(self, graph: Graph, rewrites: int) -> NoFixpointError | None:
        try:
            apply_rules(graph, self.compiled, Options(max_rewrites=rewrites))
        except NoFixpointError as error:
            return error
        return None

    def _may_count_far(self, names: frozenset[str], graph: Graph) -> bool:
        """Whether those rules compute, and the term or a rule at their roots has a large number."""
        firing = [rule for rule in self.rules if rule.name in names]
        if not any(Subject(rule).called for rule in firing):
            return False
        roots = {rule.root.name for rule in firing}
        nearby = [Subject(rule) for rule in self.rules if rule.root.name in roots and not _is_bundled(rule)]
        given = [
            attribute.decode(None) for op in graph.entry.ops for attribute in op.form.attributes.values()
        ]
        numbers = [*flatten(tuple(given)), *[number for subject in nearby for number in subject.numbers]]
        return any(subject.called.intersection(_LIMITS_OF_TYPES) for subject in nearby) or any(
            isinstance(number, int | float) and not abs(number) <= _FAR for number in numbers
        )
