"""Finds graphs on which a rule fires, and tries each.

A graph that does not fit its declarations or the guards is repaired: one of the choices that are to blame is
drawn again. Graphs that fired are kept, and varied, so what was hard to find is found only once.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import cycle
from random import Random
from typing import NamedTuple

from rewrite_engine.formats.terms import describe_value
from rewrite_engine.ir.graph import Graph, Op, walk
from rewrite_engine.verify.dice import Dice, Genes, Stuck
from rewrite_engine.verify.draft import element_count
from rewrite_engine.verify.guards import Guards
from rewrite_engine.verify.instances import Instances
from rewrite_engine.verify.surroundings import surround
from rewrite_engine.verify.trials import Difference, Judge, Loop, Trial
from rewrite_engine.verify.types import THEME

# Repairs of one graph, before it is given up. The theme is kept for the first few.
_MAX_REPAIRS, _THEME_REPAIRS = 40, 8
# A rule that could be judged on fewer graphs is inconclusive.
ENOUGH_GRAPHS = 20
# Builds for each graph that is asked for; and for each of the first ENOUGH_GRAPHS, which are worth more.
_BUILDS_PER_GRAPH, _BUILDS_PER_FIRST_GRAPH = 5, 250
# What it costs to find that a graph is undefined on every input that is tried.
_BUILDS_PER_UNJUDGED = 10


class Effort(NamedTuple):
    graphs: int
    runs: int  # for each graph of scalars
    repeats: bool = True  # whether a graph that comes up again is worth more inputs
    insists: bool = True  # whether to go on for long while the rule has hardly fired

    def is_spent(self, trials: int, builds: int, unjudged: int) -> bool:
        enough = min(self.graphs, ENOUGH_GRAPHS)
        if self.insists and trials < enough:
            return builds + _BUILDS_PER_UNJUDGED * unjudged >= _BUILDS_PER_FIRST_GRAPH * ENOUGH_GRAPHS
        return trials >= self.graphs or builds >= _BUILDS_PER_GRAPH * self.graphs


class Sample(NamedTuple):
    """A graph on which the rule fired."""

    genes: Genes
    variety: int


class Finding(NamedTuple):
    genes: Genes
    failure: Difference | Loop


class Search:
    def __init__(
        self, instances: Instances, judge: Judge, random: Random, kept: Iterable[Sample] = ()
    ) -> None:
        self.instances = instances
        self.judge = judge
        self._guards = Guards(instances.draft)
        self._random = random
        self.kept = list(kept)  # of the graphs on which the rule fired
        self.trials = 0  # how often it fired and could be judged, on the same graph again too
        self.cases = self.refused = self.builds = 0
        self.graphs: dict[Hashable, Trial] = {}
        self.saw_elements = False  # whether any root that could be judged was not an empty tensor
        self.refused_example: str | None = None
        self.blind_spot: str | None = None
        self.misses: Counter[str] = Counter()
        self.obstacles: Counter[str] = Counter()
        self.finding: Finding | None = None

    def run(self, themes: Sequence[Genes], effort: Effort) -> None:
        for theme in cycle(themes):
            if self.finding is not None or effort.is_spent(self.trials, self.builds, self.obstacles.total()):
                return
            self._attempt(theme, effort)

    def _parent(self) -> Genes:
        """The graph to vary; none to start afresh, which explores more, and so is usual while it is cheap."""
        random = self._random
        is_cheap = self.builds < 2.5 * self.trials or self.instances.subject.asks_for_any_producer
        is_in_a_rut = 2 * len(self.kept) < self.trials
        if not self.kept or random.random() < (0.8 if is_cheap or is_in_a_rut else 0.1):
            return {}
        # Repairs tend towards graphs in which nothing happens, so favour the others.
        return max(random.choices(self.kept, k=3), key=lambda kept: kept.variety).genes

    def _attempt(self, theme: Genes, effort: Effort) -> None:
        random, parent = self._random, self._parent()
        dice = Dice(theme | parent, random)
        if parent:
            dice.genes |= {key: gene for key, gene in theme.items() if random.random() < 0.5}
            change = random.uniform(0.05, 0.5)
            # A gene that is 0 mostly declines something rare, and is better left to chance than forced.
            for key in parent:
                if key not in THEME and random.random() < change:
                    dice.reject(key) if parent[key] else dice.genes.pop(key)
        for repairs in range(_MAX_REPAIRS):
            self.builds += 1
            try:
                root = self.instances.build(dice)
                if self._guards.check():
                    return self._try(dice, root, effort)
            except Stuck as stuck:
                self.misses[stuck.reason] += 1
                changed = [k for genes in stuck.suspects for k in genes if dice.genes.get(k) != parent.get(k)]
                if (changed := [key for key in changed if key in parent]) and random.random() < 0.6:
                    dice.genes |= {key: parent[key] for key in changed if random.random() < 0.8}
                else:
                    self._repair(dice, stuck, keeps_theme=repairs < _THEME_REPAIRS)
        return None

    def _repair(self, dice: Dice, stuck: Stuck, keeps_theme: bool) -> None:
        random = self._random
        suspects = random.choice(stuck.suspects) if stuck.suspects and random.random() < 0.9 else dice.trail
        genes = [key for key in dict.fromkeys(suspects) if not (keeps_theme and key in THEME)] or dice.trail
        if genes:
            dice.reject(random.choice(genes))
        for key in genes if random.random() < 0.5 else ():
            if random.random() < 0.6:
                dice.genes.pop(key, None)

    def _try(self, dice: Dice, root: Op, effort: Effort) -> None:
        mark = len(dice.trail)
        graph = self._graph(root)
        identity = _identity(graph)
        earlier = self.graphs.get(identity)
        if earlier is not None and (earlier.is_exhaustive or not effort.repeats):
            self.trials += effort.repeats or self.trials < ENOUGH_GRAPHS
            return
        trial = self.judge.trial(graph, self._random, effort.runs)
        if not trial.fired:
            raise self._miss(root, dice.trail[mark:])
        self.cases += trial.cases
        if trial.failure is not None:
            self.finding = Finding(dice.used(), trial.failure)
        elif not trial.cases:
            self.obstacles[trial.obstacle or ""] += 1
            self.blind_spot = trial.obstacle if trial.is_blind else self.blind_spot
        else:
            self.trials += 1
            self.saw_elements |= all(element_count(value.type) for value in root.values)
            self.kept += [Sample(dice.used(), _variety(graph))] * (earlier is None)
            self.graphs[identity] = trial

    def _graph(self, root: Op) -> Graph:
        self._guards.adopt_type(root)
        return surround(self.instances.draft, root)

    def _miss(self, root: Op, surroundings: Sequence[str]) -> Stuck:
        stuck, is_refused = self._guards.why_not(root)
        if is_refused and not self.instances.draft.is_blurred:
            self.refused += 1
            if self.refused_example is None:
                term = describe_value(root, self.judge.rules.declarations)
                self.refused_example = f"{term}: {stuck.reason.partition(': ')[2]}"
        return stuck if stuck.suspects else Stuck(stuck.reason, [surroundings, self.instances.dice.trail])

    def replay(self, genes: Genes) -> Graph | None:
        """The graph of exactly these genes, if there is one."""
        try:
            root = self.instances.build(Dice(dict(genes)))
            return self._graph(root) if self._guards.check() else None
        except Stuck:
            return None


def _variety(graph: Graph) -> int:
    """A score for how much happens in it: several elements, different shapes, lists that move something."""
    types = [value.type for value in (*graph.entry.arguments, *graph.entry.ops)]
    shapes = {type_.shape for type_ in types if type_ is not None and element_count(type_) > 1}
    lists = {
        data
        for op in graph.entry.ops
        for data in op.form.data.values()
        if type(data) is tuple and all(type(item) is int for item in data)
    }
    has_elements = any(element_count(value.type) > 1 for value in graph.entry.arguments)
    shown = min(sum(element_count(value.type) for value in graph.entry.outputs or ()), 3)
    moving = sum(any(data) and data != tuple(range(len(data))) for data in lists)
    return 3 * has_elements + shown + len(shapes) + moving


def _identity(graph: Graph) -> Hashable:
    ops = list(walk(graph.regions))
    values = [*graph.entry.arguments, *(value for op in ops for value in op.values)]
    places = {value: place for place, value in enumerate(values)}
    return tuple([(op.form if op.values else op.form.meaning, *map(places.get, op.operands)) for op in ops])
