"""Finds terms on which the rules never end.

Each rewrite uses up its root, so rules that go on for ever must keep building each other's roots: they lie on
a cycle of the dependency graph. That only says where to look. A loop is reported once the engine is in it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import networkx as nx

from rewrite_engine.analysis.examples import OTHER_TYPES, USUAL_TYPES, Examples, Style
from rewrite_engine.checker.program import (
    Apply,
    Bind,
    Build,
    Exactly,
    Literal,
    Many,
    OpPattern,
    Rule,
    Variable,
    descend,
)
from rewrite_engine.engine.options import Options
from rewrite_engine.engine.scheduler import apply_rules
from rewrite_engine.ir.copying import copy_graph
from rewrite_engine.ir.diagnostics import InputError, NoFixpointError
from rewrite_engine.ir.graph import Graph
from rewrite_engine.loader.programs import build_term
from rewrite_engine.runtime.rule_set import RuleSet

# The terms to try, shared among the rules under suspicion. It keeps a check of hundreds of rules to seconds.
_TERMS_IN_ALL, _LEAST_TERMS, _MOST_TERMS = 2000, 4, 500
# A term of a few ops that takes more rewrites than the first is worth a longer run. Rules that cannot count
# are given the second; those that can are given all that `apply` would give them.
_SCREEN_REWRITES, _LONG_REWRITES = 100, 20_000
# Rules that end after a long run are let off once they have done so this often.
_LONG_RUNS = 3


class Loop(NamedTuple):
    rules: list[Rule]  # one copy of each
    term: str
    is_cycle: bool  # else the engine ran out of budget, as it does if the term grows
    rewrites: int | None  # that budget, if it was not the usual one


def find_loops(rules: Sequence[Rule], compiled: RuleSet) -> list[Loop]:
    """`rules` are those of `compiled`."""
    groups = _suspects(rules, compiled)
    share = _TERMS_IN_ALL // max(1, sum(map(len, groups)))
    search = _Search(rules, compiled)
    for group in groups:
        roots = {rule.root.name for rule in group}
        examples = Examples([rule for rule in rules if rule.root.name in roots], compiled, Random(0))
        # Round by round, so that the plainest terms of all rules come first.
        for style in _styles(examples, min(max(share, _LEAST_TERMS), _MOST_TERMS)):
            for rule in group:
                if not search.is_known([rule.name]) and (graph := examples.draw(rule, style)):
                    search.consider(graph, examples)
    return search.loops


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


def _styles(examples: Examples, count: int) -> Iterator[Style]:
    every, random = [*examples.types, *USUAL_TYPES, *OTHER_TYPES], examples.random
    plain = [Style(()), *[Style([type_]) for type_ in USUAL_TYPES[:2]]]
    yield from plain
    for _ in range(count - len(plain)):
        types = random.choice([[], [random.choice(every)], [random.choice(every)], random.sample(every, 2)])
        yield Style(types, random.choice([0, 0.3, 0.7]))


class _Search:
    def __init__(self, rules: Sequence[Rule], compiled: RuleSet) -> None:
        self.rules = rules
        self.compiled = compiled
        self.loops: list[Loop] = []
        self._tried: set[str] = set()
        self._long_runs: Counter[frozenset[str]] = Counter()

    def is_known(self, names: Sequence[str]) -> bool:
        return any(rule.name in names for loop in self.loops for rule in loop.rules)

    def consider(self, graph: Graph, examples: Examples) -> None:
        failure = self._failure(copy_graph(graph), _SCREEN_REWRITES)
        if failure is None or self.is_known(failure.rules):
            return
        term, names = examples.text(graph), frozenset(failure.rules)
        if term is None or term in self._tried or self._long_runs[names] >= _LONG_RUNS:
            return
        self._tried.add(term)
        self._long_runs[names] += 1
        budget = None if self._may_count(names) else _LONG_REWRITES
        try:
            # From the text, so that it is the very term that the user is given.
            failure = self._failure(build_term(term, self.compiled), budget)
        except InputError:
            return
        if failure is not None:
            involved = [next(rule for rule in self.rules if rule.name == name) for name in failure.rules]
            self.loops.append(Loop(involved, term, failure.reason == "cycle", budget))

    def _failure(self, graph: Graph, rewrites: int | None) -> NoFixpointError | None:
        try:
            apply_rules(graph, self.compiled, Options(max_rewrites=rewrites))
        except NoFixpointError as error:
            return error
        return None

    def _may_count(self, names: frozenset[str]) -> bool:
        """Whether the rules compute, and something at their roots could stop them at a number far away."""
        firing = [rule for rule in self.rules if rule.name in names]
        if not any(
            isinstance(part, Apply) for rule in firing for part in descend((rule.clauses, rule.result))
        ):
            return False
        roots = {rule.root.name for rule in firing}
        return any(
            rule.clauses or any(map(_is_far, descend((rule.pattern, rule.result))))
            for rule in self.rules
            if rule.root.name in roots
        )


def _is_far(part: object) -> bool:
    number = part.value if isinstance(part, Exactly | Literal) else None
    return isinstance(number, int | float) and abs(number) > _SCREEN_REWRITES
