"""Finds graphs on which a rule fires, and tries each.

A graph that does not fit its declarations or the guards is repaired: one of the choices that are to blame is
drawn again. Graphs that fired are kept, and varied, so what was hard to find is found only once.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from random import Random
from typing import NamedTuple

from rewrite_engine.formats.terms import describe_value
from rewrite_engine.ir.graph import Graph, Op, walk
from rewrite_engine.verify.dice import Dice, Genes, Stuck
from rewrite_engine.verify.guards import Guards
from rewrite_engine.verify.instances import Instances
from rewrite_engine.verify.surroundings import surround
from rewrite_engine.verify.trials import Difference, Judge, Loop, Trial
from rewrite_engine.verify.types import THEME

# Repairs of one graph, before it is given up. The theme is kept for the first few.
_MAX_REPAIRS, _THEME_REPAIRS = 50, 10
# Repairs for each graph that is asked for, before the rule is given up.
_REPAIRS_PER_GRAPH = 20


class Effort(NamedTuple):
    graphs: int
    runs: int  # for each graph of scalars


class Finding(NamedTuple):
    genes: Genes
    failure: Difference | Loop


class Search:
    def __init__(
        self, instances: Instances, judge: Judge, random: Random, kept: Iterable[Genes] = ()
    ) -> None:
        self.instances = instances
        self.judge = judge
        self._guards = Guards(instances.draft)
        self._random = random
        self.kept = list(kept)  # of the graphs on which the rule fired
        self.trials = 0  # how often it fired and could be judged, on the same graph again too
        self.cases = self.refused = self.repairs = 0
        self.graphs: dict[Hashable, Trial] = {}
        self.refused_example: str | None = None
        self.blind_spot: str | None = None
        self.misses: Counter[str] = Counter()
        self.obstacles: Counter[str] = Counter()
        self.finding: Finding | None = None

    def run(self, themes: Sequence[Genes], effort: Effort) -> None:
        attempts = 0
        while self.trials < effort.graphs and self.repairs < max(effort.graphs, 100) * _REPAIRS_PER_GRAPH:
            self._attempt(Dice(self._start(themes[attempts % len(themes)]), self._random), effort.runs)
            attempts += 1
            if self.finding is not None or self.obstacles.total() > 3 * effort.graphs:
                return

    def _start(self, theme: Genes) -> Genes:
        random = self._random
        # Starting afresh explores more, so it is the usual way while it is cheap.
        is_cheap = self.repairs < 3 * self.trials or self.instances.subject.asks_for_any_producer
        if not self.kept or random.random() < (0.8 if is_cheap else 0.12):
            return dict(theme)
        change = random.choice((0.1, 0.25, 0.5))
        genes = {key: gene for key, gene in random.choice(self.kept).items() if random.random() > change}
        return genes | {key: gene for key, gene in theme.items() if random.random() < 0.4 or key not in genes}

    def _attempt(self, dice: Dice, runs: int) -> None:
        for repairs in range(_MAX_REPAIRS):
            self.repairs += 1
            try:
                root = self.instances.build(dice)
                if self._guards.check():
                    return self._try(dice, root, runs)
            except Stuck as stuck:
                self.misses[stuck.reason] += 1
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

    def _try(self, dice: Dice, root: Op, runs: int) -> None:
        mark = len(dice.trail)
        graph = surround(self.instances.draft, root)
        identity = _identity(graph)
        earlier = self.graphs.get(identity)
        if earlier is not None and earlier.is_exhaustive:
            self.trials += 1
            return
        trial = self.judge.trial(graph, self._random, runs)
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
            self.kept += [dice.used()] * (earlier is None)
            self.graphs[identity] = trial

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
            return surround(self.instances.draft, root) if self._guards.check() else None
        except Stuck:
            return None


def _identity(graph: Graph) -> Hashable:
    ops = list(walk(graph.regions))
    values = [*graph.entry.arguments, *(value for op in ops for value in op.values)]
    places = {value: place for place, value in enumerate(values)}
    return tuple([(op.form if op.values else op.form.meaning, *map(places.get, op.operands)) for op in ops])
