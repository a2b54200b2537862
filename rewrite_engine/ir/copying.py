"""Copies of graphs and regions."""

from collections.abc import Callable, Sequence
from functools import cache

from rewrite_engine.ir.graph import Block, Form, Graph, Op, Region, Value


def copy_graph(graph: Graph) -> Graph:
    """A graph that shares nothing changeable with `graph`, forms included."""
    return Graph(copy_regions(graph.regions, cache(Form.unbound), keep_ids=True), graph.format, graph.source)


def copy_regions(
    regions: Sequence[Region], form_for: Callable[[Form], Form], keep_ids: bool
) -> tuple[Region, ...]:
    """Copies of `regions`. Values from outside them are shared, and gain the new uses."""
    values = _Copies()
    pending: list[tuple[Region, Region]] = []

    def adopt(old: Value, new: Value) -> Value:
        new.id = old.id if keep_ids else None
        new.uses, new.location, new.extra = old.uses, old.location, old.extra
        values[old] = new
        return new

    def empty_copy(region: Region) -> Region:
        new = Region(
            Block([adopt(old, Value(old.type)) for old in block.arguments], block.id)
            for block in region.blocks
        )
        new.unordered, new.extra = region.unordered, region.extra
        pending.append((region, new))
        return new

    copies = tuple(map(empty_copy, regions))
    copy_of = values.__getitem__
    for region, copy in pending:
        blocks = dict(zip(region.blocks, copy.blocks, strict=True))
        # Where a value may be used above its definition, operands wait until the region's values exist.
        is_ordered = len(blocks) == 1 and not region.unordered
        for block, target in blocks.items():
            for old in block.ops:
                operands = tuple(map(copy_of, old.operands)) if is_ordered else old.operands
                new = Op(form_for(old.form), operands, target)
                adopt(old, new)
                if old.results:
                    for old_result, new_result in zip(old.results, new.values, strict=True):
                        adopt(old_result, new_result)
                if old.regions:
                    new.regions = tuple(map(empty_copy, old.regions))
                if old.successors:
                    new.successors = tuple([blocks[successor] for successor in old.successors])
                target.ops.append(new)
        for new in () if is_ordered else [op for block in copy.blocks for op in block.ops]:
            new.operands = tuple(map(copy_of, new.operands))
    return copies


class _Copies(dict[Value, Value]):
    def __missing__(self, outside: Value) -> Value:
        outside.uses += 1
        return outside
