"""The order in which to visit a region: blocks after their dominators, and ops after their operands."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from rewrite_engine.ir.graph import Block, Op, Region, producer, walk


class Visit(NamedTuple):
    block: Block
    dominators: int  # how many blocks of the region dominate it, itself apart


def control_flow(region: Region) -> Any:
    """The region's blocks and branches, as a networkx graph."""
    import networkx

    flow: Any = networkx.DiGraph()
    flow.add_nodes_from(region.blocks)
    flow.add_edges_from(
        (block, target) for block in region.blocks for op in block.ops for target in op.successors
    )
    return flow


def reachable_blocks(region: Region) -> list[Visit]:
    """The dominator tree, depth first."""
    if len(region.blocks) < 2:
        return [Visit(block, 0) for block in region.blocks]
    import networkx

    entry = region.blocks[0]
    parents = networkx.immediate_dominators(control_flow(region), entry)
    children: dict[Block, list[Block]] = {block: [] for block in region.blocks}
    for block in reversed(region.blocks[1:]):
        if block in parents:
            children[parents[block]].append(block)
    order, pending = [], [Visit(entry, 0)]
    while pending:
        order.append(visit := pending.pop())
        pending += [Visit(child, visit.dominators + 1) for child in children[visit.block]]
    return order


def operands_first(block: Block) -> tuple[list[Op], list[Op]]:
    """The ops of a graph region that are on no cycle, each after those it needs; and the rest."""
    import networkx

    needs: Any = networkx.DiGraph()
    needs.add_nodes_from(block.ops)
    needs.add_edges_from(
        (needed, op) for op in block.ops for needed in _needed_by(op) if needed.block is block
    )
    cyclic = set(networkx.nodes_with_selfloops(needs))
    cyclic.update(
        op for part in networkx.strongly_connected_components(needs) if len(part) > 1 for op in part
    )
    needs.remove_nodes_from(cyclic)
    position = {op: index for index, op in enumerate(block.ops)}
    ordered = list(networkx.lexicographical_topological_sort(needs, key=position.get))
    return ordered, [op for op in block.ops if op in cyclic]


def _needed_by(op: Op) -> Iterator[Op]:
    for user in (op, *walk(op.regions)):
        yield from filter(None, map(producer, user.operands))
