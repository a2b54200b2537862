"""Decides whether an equal op that the sweep has already seen may stand for the op being visited."""

from collections.abc import Hashable

from rewrite_engine.engine.editor import Editor
from rewrite_engine.engine.forms import RunBinder
from rewrite_engine.ir.graph import PURE, Block, Op, Value, walk_blocks

Table = dict[Hashable, Op]


class Merger:
    """A block is open while the sweep is in it or in a block that it dominates. Its `scope` then names the
    nearest enclosing region that does not capture. An op is visible if its block is open in the same scope.
    """

    def __init__(self, binder: RunBinder, editor: Editor) -> None:
        self.binder = binder
        self.editor = editor
        self.enabled = True
        # Entries of open blocks in outer scopes that an inner op has taken over, to be put back.
        self.hidden: list[tuple[Table, Hashable, Op]] = []
        self._described: set[Op] = set()

    def reset(self) -> None:
        for table in self.binder.tables.values():
            table.clear()
        self._described.clear()
        self.enabled = True

    def restore(self, hidden_before: int) -> None:
        while len(self.hidden) > hidden_before:
            table, key, op = self.hidden.pop()
            table[key] = op

    def merge(self, op: Op, twin: Op, table: Table, key: Hashable) -> bool:
        """`twin` has the entry that `op` wants. Either merge them, or give `op` the entry."""
        home = twin.block
        if home is not None and home.scope is not None and op.block is not None:
            if home.scope is op.block.scope and self.enabled:
                self.editor.merge(op, twin)
                return True
            self.hidden.append((table, key, twin))
        table[key] = op
        return False

    def merge_with_regions(self, op: Op) -> bool:
        if (
            not self.binder.merges
            or op.form.effect != PURE
            or any(region.effect != PURE for region in op.regions)
        ):
            return False
        table = self.binder.table(op.form)
        first = table.setdefault(op.operands, op)
        if first is op:
            return False
        # Describing regions costs their size, so it waits until two ops are alike in all else.
        if first not in self._described:
            self._described.add(first)
            if first.block is None or first.block.scope is None:
                table[op.operands] = op
                return False
            table[first.operands, self._describe_regions(first)] = first
        key = (op.operands, self._describe_regions(op))
        twin = table.setdefault(key, op)
        return twin is not op and self.merge(op, twin, table, key)

    def _describe_regions(self, op: Op) -> Hashable:
        """Equal for regions that differ only in the names of what they define."""
        blocks = list(walk_blocks(op.regions))
        inside: list[Value | Block] = [*blocks]
        for block in blocks:
            inside += block.arguments
            inside += [value for inner in block.ops for value in inner.values]
        number = {item: position for position, item in enumerate(inside)}
        parts: list[Hashable] = [tuple([len(region.blocks) for region in op.regions])]
        for block in blocks:
            parts.append(tuple([argument.type for argument in block.arguments]))
            parts += [
                (
                    id(self.binder.table(inner.form)),
                    tuple([number.get(value, value) for value in inner.operands]),
                    tuple([number[successor] for successor in inner.successors]),
                    tuple([len(region.blocks) for region in inner.regions]),
                )
                for inner in block.ops
            ]
        return tuple(parts)
