"""Checks what the engine promises to keep true of a graph. Slow: for tests and `Options.validate`."""

from collections import Counter

from rewrite_engine.engine.order import reachable_blocks
from rewrite_engine.ir.graph import Graph, Region, Value, walk, walk_blocks


def validate(graph: Graph) -> None:
    """Raises AssertionError at the first fault."""
    uses = Counter(value for op in walk(graph.regions) for value in op.operands)
    defined = set()
    for block in walk_blocks(graph.regions):
        for op in block.ops:
            _require(op.block is block, f"{op} is listed in a block that is not its own")
            _require(len(op.regions) == op.form.region_count, f"{op} has the wrong number of regions")
            _require(
                tuple(value.type for value in op.values) == op.form.result_types, f"{op} has the wrong types"
            )
            _require(
                tuple(value.type for value in op.operands) == op.form.operand_types, f"{op} has stale types"
            )
        for value in (*block.arguments, *(value for op in block.ops for value in op.values)):
            _require(value not in defined, f"{value} is defined twice")
            _require(value.uses == uses[value], f"{value} counts {value.uses} uses, and has {uses[value]}")
            _require(value.forward is None, f"{value} is replaced, but still there")
            defined.add(value)
    _require(uses.keys() <= defined, "an operand is not in the graph")
    pending = [(region, frozenset[Value]()) for region in graph.regions]
    while pending:
        pending += _check_dominance(*pending.pop())


def _check_dominance(region: Region, outer: frozenset[Value]) -> list[tuple[Region, frozenset[Value]]]:
    nested = []
    at_end = [outer]
    for block, dominators in reachable_blocks(region):
        visible = {*at_end[dominators], *block.arguments}
        if region.unordered and len(region.blocks) == 1:
            visible.update(value for op in block.ops for value in op.values)
        for op in block.ops:
            _require(visible.issuperset(op.operands), f"an operand of {op} does not dominate it")
            nested += [(inner, frozenset(visible)) for inner in op.regions]
            visible.update(op.values)
        at_end[dominators + 1 :] = [frozenset(visible)]
    return nested


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise AssertionError(fault)
