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
    values: dict[Value, Value] = {}
    blocks: dict[Block, Block] = {}
    ops: list[Op] = []
    pending: list[Block] = []

    def adopt(old: Value, new: Value) -> Value:
        new.id = old.id if keep_ids else None
        new.location, new.extra = old.location, old.extra
        values[old] = new
        return new

    def empty_copy(region: Region) -> Region:
        for block in region.blocks:
            blocks[block] = Block([adopt(old, Value(old.type)) for old in block.arguments], block.id)
        pending.extend(region.blocks)
        new = Region([blocks[block] for block in region.blocks])
        new.unordered, new.extra = region.unordered, region.extra
        return new

    copies = tuple(map(empty_copy, regions))
    while pending:
        block = pending.pop()
        target = blocks[block]
        for old in block.ops:
            new = Op(form_for(old.form), old.operands, target)
            adopt(old, new)
            if old.results:
                for old_result, new_result in zip(old.results, new.values, strict=True):
                    adopt(old_result, new_result)
            if old.regions:
                new.regions = tuple(map(empty_copy, old.regions))
            if old.successors:
                new.successors = tuple([blocks[successor] for successor in old.successors])
            target.ops.append(new)
        ops += target.ops
    # Operands come last, because a value may be used above its definition.
    for new in ops:
        new.operands = operands = tuple([values.get(operand, operand) for operand in new.operands])
        for operand in operands:
            operand.uses += 1
    return copies
