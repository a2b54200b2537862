"""One pass over the graph, operands first: each op is brought up to date, merged, then matched.

Nothing recurses. Where a method needs a region visited, it yields a generator, and `drive` runs that first.
"""

from collections.abc import Iterator, Sequence

from rewrite_engine.engine.context import GraphContext
from rewrite_engine.engine.editor import Editor, current, is_removable, update_effects
from rewrite_engine.engine.forms import RunBinder
from rewrite_engine.engine.limits import WATCHED_DEPTH, Budget
from rewrite_engine.engine.merging import Merger
from rewrite_engine.engine.options import Options, Step
from rewrite_engine.engine.survey import Plan, Survey
from rewrite_engine.ir.graph import Block, Op, Region, Value, walk
from rewrite_engine.ir.nesting import Work
from rewrite_engine.runtime.rule_set import Match

# How many rewrites pass between two looks at the budget and two reports of progress.
_CHECK_EVERY = 1024


class Sweeper:
    def __init__(
        self, context: GraphContext, binder: RunBinder, survey: Survey, budget: Budget, options: Options
    ) -> None:
        self.context = context
        self.binder = binder
        self.survey = survey
        self.editor: Editor = survey.editor
        self.merger = Merger(binder, self.editor)
        self.budget = budget
        self.options = options
        self.visited = 0
        # While paused, a sweep only brings operands up to date, so that it leaves a whole graph behind.
        self.paused = self.stopped = False
        self._next_check = 0

    def pause(self, paused: bool = True) -> None:
        if paused != self.paused:
            self.paused = paused
            self.binder.set_matching(not paused)
        self.merger.enabled = not paused
        self.context.merging_in = None

    def region(self, region: Region, scope: object) -> Work:
        plan = self.survey.plan(region)
        return self._planned(plan, scope) if plan else self._block(region.blocks[0], scope)

    def _block(self, block: Block, scope: object) -> Work:
        kept: list[Op] = []
        block.scope = scope
        yield from self.visit(block.ops, kept)
        block.scope = None
        block.ops = [op for op in kept if op.block is not None]

    def _planned(self, plan: Plan, scope: object) -> Work:
        open_blocks: list[Block] = []
        for block, dominators in plan.blocks:
            while len(open_blocks) > dominators:
                open_blocks.pop().scope = None
            open_blocks.append(block)
            block.scope = scope
            if plan.is_graph:
                yield from self._graph_block(block)
            else:
                kept: list[Op] = []
                yield from self.visit(block.ops, kept)
                block.ops = kept
        for block in open_blocks:
            block.scope = None
        for block, _ in plan.blocks:
            block.ops = [op for op in block.ops if op.block is not None]
        for held in plan.held:
            for op in (held, *walk(held.regions)):
                self.refresh(op)

    def _graph_block(self, block: Block) -> Work:
        """Visit operands first, but leave each op where the text has it."""
        places: dict[Op, list[Op]] = {}
        for op in self.survey.operands_first(block):
            places[op] = []
            if op.block is not None:
                yield from self.visit((op,), places[op])
        block.ops = [kept for op in block.ops for kept in places.get(op, (op,))]

    def _regions_of(self, op: Op) -> Work:
        signature = op.form.signature
        captures = signature is not None and "captures" in signature.traits
        hidden = len(self.merger.hidden)
        for region in op.regions:
            yield self.region(region, op.block.scope if captures and op.block else region)
            if not captures:
                self.merger.restore(hidden)
        update_effects(op)

    def refresh(self, op: Op) -> tuple[Value, ...]:
        """Bring the op's operands up to date, and return them."""
        operands = []
        for value in op.operands:
            if value.forward is not None:
                value = value.forward
                if value.forward is not None:
                    value = current(value)
            operands.append(value)
        op.operands = refreshed = tuple(operands)
        if self.editor.retyped:
            op.form = self.survey.retyped(op)
        return refreshed

    def visit(self, ops: Sequence[Op], kept: list[Op], enters_regions: bool = True) -> Work:
        """Append to `kept` each op that stays, and the new ops in the place of each that does not.

        This loop is most of a run's time, so it handles the commonest cases without a call.
        """
        context, editor, merger, fired = self.context, self.editor, self.merger, self.budget.fired
        context.merging_in = ops[0].block if ops and merger.enabled else None
        source = iter(ops)
        # The ops still to visit, at each level of a chain of rewrites.
        interrupted: list[Iterator[Op]] = []
        while True:
            for op in source:
                operands = op.operands
                worth_matching = op.form.worth_matching
                if worth_matching is None:
                    for value in operands:
                        if value.forward is not None:
                            operands = self.refresh(op)
                            break
                else:
                    left, right = operands
                    if left.forward is not None or right.forward is not None:
                        left, right = operands = self.refresh(op)
                form = op.form
                seen = form.seen
                if seen is not None:
                    twin = seen.setdefault(operands, op)
                    if twin is not op:
                        if twin.block is None:
                            seen[operands] = op
                        elif twin.block is op.block and merger.enabled:
                            editor.merge(op, twin)
                            continue
                        elif merger.merge(op, twin, seen, operands):
                            continue
                elif op.regions and enters_regions and not interrupted:
                    # A new op's regions wait for the next sweep: if they have been visited already,
                    # the merge tables hold their later ops.
                    yield from self._regions_of(op)
                    context.merging_in = op.block if merger.enabled else None
                    if self._clean_up(op):
                        continue
                if (
                    worth_matching is not None
                    and not worth_matching[left.form.tag][right.form.tag]
                    and left is not right
                ):
                    kept.append(op)
                    continue
                match = form.match
                if match is None or (found := match(op, context)) is None:
                    kept.append(op)
                    continue
                is_checked = len(fired) >= self._next_check or context.lacks_index
                if is_checked and not self._may_commit(op, found, kept):
                    kept.append(op)
                    continue
                rule, replacement, named = found
                if len(interrupted) >= WATCHED_DEPTH:
                    self.budget.watch(op, len(interrupted))
                fired.append(rule)
                # Only a value that is in the graph has uses, so with one there is nothing to place.
                if op.results is None and replacement and not named and (new := replacement[0]) and new.uses:
                    editor.replace(op, new)
                elif made := editor.commit(op, replacement, named):
                    if editor.work + context.steps > self.budget.work:
                        self._next_check = 0
                    interrupted.append(source)
                    source = iter(made)
                    break
            else:
                if not interrupted:
                    self.visited += len(ops)
                    return
                source = interrupted.pop()

    def _clean_up(self, op: Op) -> bool:
        """Whether this op, whose regions have just been visited, is gone."""
        if self.editor.removes_dead_ops and not self.paused and is_removable(op):
            self.editor.erase(op)
            return True
        return self.merger.merge_with_regions(op)

    def check_work(self, next_rule: int | None = None) -> None:
        if self.editor.work + self.visited + self.context.steps > self.budget.work:
            raise self.budget.spent(next_rule)

    def _may_commit(self, op: Op, found: Match, kept: list[Op]) -> bool:
        """All that does not happen at every rewrite, so that a plain run pays for none of it."""
        options, count = self.options, len(self.budget.fired)
        self.stopped = self.stopped or count == options.stop_after
        if self.paused or self.stopped or self.context.lacks_index:
            self.pause()
            return False
        if count >= self.budget.rewrites:
            raise self.budget.spent(found[0])
        self.check_work(found[0])
        if options.on_progress is not None:
            options.on_progress(self.visited + len(kept), self.survey.op_count, count)
        if options.on_step is not None:
            options.on_step(Step(count + 1, self.budget.rules[found[0]], op, found[1]))
        if options.validate:
            self.pause()
        is_watched = options.on_step is not None or options.validate
        limits = (count + _CHECK_EVERY, self.budget.rewrites, options.stop_after)
        self._next_check = 0 if is_watched else min(limit for limit in limits if limit is not None)
        return True
