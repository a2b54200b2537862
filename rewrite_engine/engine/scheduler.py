"""Applies rules until none applies.

A forward sweep visits every op after its operands, so by its end no rule applies anywhere, unless it asked
about something that came later: uses, users or memory. The ops where that happened are tried again, last
first, because a rewrite frees what is above it. If that changes anything, another forward sweep follows.
"""

from collections import Counter, defaultdict

from rewrite_engine.engine.context import GraphContext
from rewrite_engine.engine.editor import Editor
from rewrite_engine.engine.forms import RunBinder
from rewrite_engine.engine.limits import Budget
from rewrite_engine.engine.options import Options, Report
from rewrite_engine.engine.survey import Survey
from rewrite_engine.engine.sweep import Sweeper
from rewrite_engine.ir.graph import Block, Graph, Op, walk_blocks
from rewrite_engine.ir.nesting import drive
from rewrite_engine.runtime.rule_set import RuleSet


def apply_rules(graph: Graph, rules: RuleSet, options: Options = Options()) -> Report:  # noqa: B008
    """Rewrite `graph` in place. After a NoFixpointError it is good for nothing."""
    binder = RunBinder(rules, options)
    survey = Survey(graph, binder, Editor(options.dce))
    survey.start()
    budget = Budget(rules.rules, survey.op_count, options.max_rewrites)
    sweeper = Sweeper(GraphContext(graph, binder), binder, survey, budget, options)
    _sweep_to_fixpoint(graph, sweeper)
    survey.finish()
    counts = dict.fromkeys([rule.name for rule in rules.rules], 0)
    for index, count in Counter(budget.fired).items():
        counts[rules.rules[index].name] += count
    warnings = tuple(binder.misfits.values())
    return Report(
        len(budget.fired),
        counts,
        survey.op_count,
        graph.count_ops(),
        sweeper.stopped,
        binder.loading_seconds,
        warnings,
    )


def _sweep_to_fixpoint(graph: Graph, sweeper: Sweeper) -> None:
    context = sweeper.context
    while True:
        _sweep_forward(graph, sweeper)
        if sweeper.stopped:
            return
        if not (sweeper.paused or context.lacks_index or sweeper.editor.placed_regions):
            waiting = [op for op in dict.fromkeys(context.waiting) if op.block is not None]
            if not waiting or not _retry(graph, waiting, sweeper):
                return
        sweeper.check_work()


def _sweep_forward(graph: Graph, sweeper: Sweeper) -> None:
    context = sweeper.context
    context.waiting.clear()
    sweeper.editor.placed_regions = False
    sweeper.merger.reset()
    sweeper.pause(sweeper.stopped)
    sweeper.editor.observers = context.build_indexes()
    for region in graph.regions:
        drive(sweeper.region(region, region))
    if sweeper.options.validate:
        from rewrite_engine.engine.validation import validate

        validate(graph)
        # Starting afresh after each rewrite is the cost of checking, and no part of the work.
        sweeper.visited = 0


def _retry(graph: Graph, waiting: list[Op], sweeper: Sweeper) -> bool:
    """Returns whether another forward sweep is needed."""
    sweeper.editor.observers = sweeper.context.build_indexes()
    # The tables hold ops that come later, which may not stand for earlier ones.
    sweeper.merger.enabled = False
    replaced: defaultdict[Block, dict[Op, list[Op]]] = defaultdict(dict)
    for op in reversed(waiting):
        block, kept = op.block, list[Op]()
        if block is not None:
            drive(sweeper.visit((op,), kept, enters_regions=False))
            if op.block is None:
                replaced[block][op] = kept
    if not replaced:
        return sweeper.paused or sweeper.context.lacks_index
    for block in walk_blocks(graph.regions):
        new = replaced.get(block, {})
        block.ops = [kept for op in block.ops for kept in new.get(op, (op,)) if kept.block is not None]
    return True
