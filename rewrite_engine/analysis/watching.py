"""Runs `apply` on a copy of a graph, and notes at each op's turn why the rules in question do not fire."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cached_property

from rewrite_engine.analysis.attempts import Cause, Explainers, Miss
from rewrite_engine.checker.program import Rule
from rewrite_engine.compiler.matchers import by_root
from rewrite_engine.engine.context import GraphContext
from rewrite_engine.engine.forms import RunBinder
from rewrite_engine.engine.options import Options
from rewrite_engine.engine.scheduler import apply_rules
from rewrite_engine.ir.copying import copy_graph
from rewrite_engine.ir.graph import Graph, Op, producer, walk
from rewrite_engine.runtime.context import Context
from rewrite_engine.runtime.rule_set import Match, RootMatcher, RuleSet


class _WatchedRules(RuleSet):
    """The same compiled rules, which tell `on_turn` what they find at each op."""

    def __init__(self, rules: RuleSet, on_turn: Callable[[Op, GraphContext, Match | None], None]) -> None:
        super().__init__(rules.rules, rules.roots, rules.named, rules.declarations, rules.fold)
        self._real = rules
        self._on_turn = on_turn

    def matcher(self, root: str) -> RootMatcher:
        match = self._real.matcher(root).match

        def watched(op: Op, run: Context) -> Match | None:
            assert isinstance(run, GraphContext)
            found = match(op, run)
            # Without an index that it needs, the sweep commits nothing and comes back.
            if not run.lacks_index:
                self._on_turn(op, run, found)
            return found

        # With no table of operands, every op gets its turn here.
        return RootMatcher(watched, None)


class WatchedRun:
    """`rules` are those of `compiled`, in order. Only `asked` are explained, at the ops that `wanted` picks.

    Raises NoFixpointError as `apply` does.
    """

    def __init__(
        self,
        graph: Graph,
        compiled: RuleSet,
        rules: Sequence[Rule],
        asked: Sequence[Rule],
        wanted: Callable[[Op], bool],
        options: Options,
    ) -> None:
        # Rules that never end would fill the memory with misses, so find that out first.
        self.report = apply_rules(copy_graph(graph), compiled, options)
        self._graph, self._compiled, self._options = graph, compiled, options
        self._rules, self._wanted = rules, wanted
        self._asked = {root: [rule for _, rule in group] for root, group in by_root(asked).items()}
        self._explainers = Explainers(compiled.declarations)
        self._turns: dict[Op, list[Miss]] = {}  # as of each op's last turn
        self.taken: dict[Op, Rule] = {}  # each op that a rule replaced, in order
        rewritten = copy_graph(graph)
        self._given = list(walk(rewritten.regions))
        apply_rules(rewritten, _WatchedRules(compiled, self._on_turn), options)
        self.ops = list(dict.fromkeys([*self._given, *self._turns, *self.taken, *walk(rewritten.regions)]))

    def _on_turn(self, op: Op, run: GraphContext, found: Match | None) -> None:
        winner = None if found is None else self._rules[found[0]]
        if winner is not None:
            self.taken[op] = winner
        if op.form.name not in self._asked or not self._wanted(op):
            return
        # What the explainers ask for must not change the course of the run.
        aside = copy(run)
        aside.waiting = []
        misses = self._turns[op] = []
        for rule in self._asked[op.form.name]:
            if winner is not None and rule.name == winner.name:
                continue
            aside.lacks_index = False
            miss = self._explainers.attempt(rule, op, aside)
            if winner is not None and (miss is None or aside.lacks_index):
                miss = Miss(rule, op, Cause.OUTRANKED, winner, detail=winner.name)
            if miss is not None:
                misses.append(miss)

    def misses(self) -> Iterator[Miss]:
        """At each op, the nearest miss of each rule among the copies that a `for` makes of it."""
        for op in self.ops:
            if op.form.name in self._asked and self._wanted(op):
                nearest: dict[str, Miss] = {}
                for miss in self._misses_at(op):
                    known = nearest.get(miss.rule.name)
                    if known is None or miss.distance < known.distance:
                        nearest[miss.rule.name] = miss
                yield from nearest.values()

    def fired(self) -> Counter[str]:
        return Counter(rule.name for op, rule in self.taken.items() if self._wanted(op))

    def _misses_at(self, op: Op) -> Iterator[Miss]:
        if op in self._turns:
            for miss in self._turns[op]:
                yield (miss.unmet and self.taken and self._lost_operand(miss)) or miss
            return
        for rule in self._asked[op.form.name]:
            yield self._without_turn(rule, op)

    def _without_turn(self, rule: Rule, op: Op) -> Miss:
        original = self._originals.get(op, op)
        if original.form.problem is not None:
            return Miss(rule, op, Cause.MISFIT, original, detail=original.form.problem)
        if op.block is not None:
            return Miss(rule, op, Cause.UNREACHABLE)
        # To say that the op was dead helps nobody if the rule would not have applied to it anyway.
        miss = self._attempt_as_given(rule, original) if original is not op else None
        twin = op.values[0].forward if op.values else None
        if twin is not None:
            return miss or Miss(rule, op, Cause.MERGED, producer(twin))
        return miss or Miss(rule, op, Cause.DEAD)

    def _lost_operand(self, miss: Miss) -> Miss | None:
        """The miss, if the rule applied to the graph as it was given, until an operand was rewritten."""
        original = self._originals.get(miss.op)
        for value in () if original is None else self._explainers.matched_values(miss.rule, original):
            inner = producer(value)
            if original and inner and (rule := self.taken.get(self._copies[inner])):
                if self._attempt_as_given(miss.rule, original) is not None:
                    return None
                return Miss(miss.rule, original, Cause.OPERAND_REWRITTEN, (inner, rule), detail=rule.name)
        return None

    def _attempt_as_given(self, rule: Rule, op: Op) -> Miss | None:
        context = self._untouched
        miss = self._explainers.attempt(rule, op, context)
        while context.lacks_index:
            context.build_indexes()
            miss = self._explainers.attempt(rule, op, context)
        return miss

    @cached_property
    def _untouched(self) -> GraphContext:
        graph, binder = copy_graph(self._graph), RunBinder(self._compiled, self._options)
        binder.bind_graph(graph)
        return GraphContext(graph, binder)

    @cached_property
    def _originals(self) -> dict[Op, Op]:
        return dict(zip(self._given, walk(self._untouched.graph.regions), strict=True))

    @cached_property
    def _copies(self) -> dict[Op, Op]:
        return {original: op for op, original in self._originals.items()}
