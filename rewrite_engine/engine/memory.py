"""The memory guarantee: whether a conflicting access can run between a matched inner op and the root.

Ops are numbered in the order of the text, so what can run between two of them is a few ranges of numbers.
Accesses are kept sorted by number, in one list for each class of buffers that may alias. A new op takes the
number of the op that it replaces, and ranges include their ends, so until the next numbering any doubt
falls on the safe side.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Collection, Iterator
from operator import itemgetter
from typing import Any

from rewrite_engine.engine.aliasing import ARGUMENT, UNKNOWN, Origin, Origins
from rewrite_engine.engine.order import control_flow
from rewrite_engine.ir.graph import PURE, Block, Graph, Op, Region, Value, walk
from rewrite_engine.runtime.functions import buffers_in, may_be_buffer

_ESCAPED = "escaped"  # holds again the accesses to every allocation that escapes
_number = itemgetter(0)

Range = tuple[int, int]


def accesses_memory(op: Op) -> bool:
    signature = op.form.signature
    is_declared = signature is not None and signature.accesses_memory and op.form.effect != PURE
    return is_declared or any(region.effect != PURE for region in op.regions)


class MemoryOrder:
    def __init__(self, graph: Graph) -> None:
        self.origins = Origins()
        self._numbers: dict[Op, int] = {}
        self._ranges: dict[Op | Block, Range] = {}
        self._homes: dict[Block, tuple[Region, Op | None]] = {}
        self._paths: dict[tuple[Block, Block], set[Block]] = {}
        self._flows: dict[Region, Any] = {}
        # By class of buffers, and by whether only writes and frees are listed.
        self._accesses: defaultdict[tuple[Origin, bool], list[tuple[int, Op]]] = defaultdict(list)
        ops = list(walk(graph.regions))
        self._numbers.update(zip(ops, range(len(ops)), strict=True))
        self._enter(graph.regions, None)
        for op in reversed(ops):
            if op.regions:
                self._enter(op.regions, op)
        for op in ops:
            self.origins.escaped.update(self.origins.escaping_through(op))
        for op in ops:
            if op.form.effect != PURE:
                self._record(op)

    def _enter(self, regions: tuple[Region, ...], holder: Op | None) -> None:
        """Note the blocks of these regions, once those nested in them are noted."""
        signature = holder.form.signature if holder else None
        last = self._numbers[holder] if holder else 0
        for region in regions:
            if region.blocks and (holder is None or (signature and "function" in signature.traits)):
                self.origins.arguments.update(region.blocks[0].arguments)
            for block in region.blocks:
                self._homes[block] = (region, holder)
                if block.ops:
                    last = self._end(block.ops[-1])
                self._ranges[block] = (self._numbers[block.ops[0]], last) if block.ops else (last + 1, last)
        if holder is not None:
            self._ranges[holder] = (self._numbers[holder], last)

    def _end(self, op: Op) -> int:
        return self._ranges[op][1] if op in self._ranges else self._numbers[op]

    def _effects(self, op: Op) -> Iterator[tuple[Origin, bool]]:
        """Each buffer that the op itself accesses, and whether it writes or frees it."""
        signature = op.form.signature
        if signature is None or not signature.declares_effects:
            yield UNKNOWN, True
            return
        yield from ((self.origins.of(value), False) for value in buffers_in(op, signature.reads))
        yield from (
            (self.origins.of(value), True) for value in buffers_in(op, signature.writes + signature.frees)
        )

    def _record(self, op: Op) -> None:
        for origin, writes in self._effects(op):
            for place in (origin, _ESCAPED) if origin in self.origins.escaped else (origin,):
                for only_writes in (False, True)[: 1 + writes]:
                    insort(self._accesses[place, only_writes], (self._numbers[op], op), key=_number)

    def placed(self, op: Op, root: Op) -> None:
        nested = list(walk(op.regions))
        for new in (op, *nested):
            self._numbers.setdefault(new, self._numbers[root])
        for holder in (*reversed(nested), op):
            if holder.regions:
                self._enter(holder.regions, holder)
        for new in (op, *nested):
            for origin in set(self.origins.escaping_through(new)) - self.origins.escaped:
                self._lose_track_of(origin)
            self._record(new)

    def forwarding(self, old: Value, new: Value) -> None:
        if not may_be_buffer(old.type):
            return
        before, after = self.origins.of(old), self.origins.of(new)
        if before is not after and old.uses:
            # The users of `old` are recorded under its origin. A buffer of unknown origin may be either.
            self._lose_track_of(before)
            self._lose_track_of(after)

    def _lose_track_of(self, origin: Origin) -> None:
        """From now on, treat this allocation as a buffer of unknown origin."""
        if isinstance(origin, Value) and origin not in self.origins.lost:
            self.origins.lost.add(origin)
            for only_writes in (False, True):
                for access in self._accesses[origin, only_writes]:
                    insort(self._accesses[UNKNOWN, only_writes], access, key=_number)

    def conflict(self, inner: Op, root: Op, pure: Collection[Op]) -> Op | None:
        """An op that can run between the two, and whose access conflicts with `inner`'s."""
        effects = [effect for op in (inner, *walk(inner.regions)) for effect in self._effects(op)]
        if inner.form.signature is not None and "allocates" in inner.form.signature.traits:
            effects += [(self.origins.of(value), False) for value in inner.values]
        ranges, repeats = self._between(inner, root)
        is_declared = root.form.signature is not None and root.form.signature.declares_effects
        ignored = {inner, *pure} if repeats and is_declared else {inner, root, *pure}
        for origin, writes in effects:
            for place in self._aliases(origin):
                for start, end in ranges:
                    if found := _first_in(self._accesses[place, not writes], start, end, ignored):
                        return found
        return None

    def _aliases(self, origin: Origin) -> tuple[Origin, ...]:
        if isinstance(origin, Value):
            return (origin, UNKNOWN) if origin in self.origins.escaped else (origin,)
        return (ARGUMENT, UNKNOWN) if origin == ARGUMENT else (ARGUMENT, UNKNOWN, _ESCAPED)

    def _between(self, inner: Op, root: Op) -> tuple[list[Range], bool]:
        """What can run after `inner` and before `root`, and whether `root` itself can."""
        assert inner.block is not None
        ranges: list[Range] = []
        repeats, op = False, root
        while True:
            assert op.block is not None
            region, holder = self._homes[op.block]
            if region.unordered and len(region.blocks) == 1:
                # A graph region has no order.
                return [*ranges, self._ranges[op.block], (self._numbers[inner], self._numbers[root])], True
            if op.block is inner.block:
                return [*ranges, (self._end(inner), self._numbers[op])], repeats
            is_home = self._homes[inner.block][0] is region
            blocks = self._blocks_between(region, inner.block if is_home else None, op.block)
            ranges += [
                (self._ranges[op.block][0], self._numbers[op]),
                *(self._ranges[block] for block in blocks),
            ]
            repeats |= op.block in blocks
            if is_home or holder is None:
                return [*ranges, (self._end(inner), self._ranges[inner.block][1])], repeats
            if holder.form.signature is None or "runs_once" not in holder.form.signature.traits:
                ranges, repeats = [self._ranges[holder]], True
            op = holder

    def _blocks_between(self, region: Region, start: Block | None, end: Block) -> set[Block]:
        """The blocks that can run whole on the way from `start`, or from outside, to `end`."""
        if len(region.blocks) == 1:
            return set()
        key = (start or end, end)
        if key not in self._paths:
            if region not in self._flows:
                self._flows[region] = control_flow(region)
            # `start` dominates `end`, so all that reaches `end` without passing it comes after it.
            found: set[Block] = set()
            pending = [end]
            for block in pending:
                new = [before for before in self._flows[region].predecessors(block) if before is not start]
                pending += [before for before in new if before not in found]
                found.update(new)
            self._paths[key] = found
        return self._paths[key]


def _first_in(accesses: list[tuple[int, Op]], start: int, end: int, ignored: Collection[Op]) -> Op | None:
    position = bisect_left(accesses, start, key=_number)
    while position < len(accesses) and accesses[position][0] <= end:
        op = accesses[position][1]
        if op.block is None:
            del accesses[position]
        elif op in ignored:
            position += 1
        else:
            return op
    return None
