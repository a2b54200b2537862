"""Which values of a graph are near which."""

from collections.abc import Collection, Iterable

from rewrite_engine.ir.diagnostics import input_error
from rewrite_engine.ir.graph import Block, Graph, Op, Result, Value, walk_blocks


class Links:
    """The arguments and ops of a graph as it is now, with their users. An op stands for all its results."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.values: dict[Value, Op | None] = {}  # each with the op whose region holds it
        self.users: dict[Value, list[Op]] = {}
        owners: dict[Block, Op] = {}
        for block in walk_blocks(graph.regions):
            self.values |= dict.fromkeys((*block.arguments, *block.ops), owners.get(block))
            for op in block.ops:
                owners |= {inner: op for region in op.regions for inner in region.blocks}
                for source in _sources(op):
                    self.users.setdefault(source, []).append(op)

    def named(self, id_: str) -> list[Value]:
        """The values of that id, which each function of a file may have. MLIR's `%` is optional."""
        for wanted in (id_, id_.removeprefix("%"), id_.removeprefix("%").rpartition("#")[0]):
            if found := [value for value in self.values if value.id is not None and str(value.id) == wanted]:
                return found
        raise input_error(f"nothing in the graph has the id `{id_}`")

    def near(
        self, centres: Iterable[Value], radius: int, among: Collection[Value] | None = None
    ) -> set[Value]:
        """All within `radius` edges, by steps that stay `among` those values."""
        found = set(centres)
        frontier = list(found)
        for _ in range(radius):
            reached = {
                other for value in frontier for other in (*_sources(value), *self.users.get(value, ()))
            }
            reached = {value for value in reached - found if among is None or value in among}
            found |= reached
            # Two ops have little to do with each other just because they share a constant.
            frontier = [value for value in reached if not isinstance(value, Op) or value.operands]
            if not frontier:
                break
        return found

    def enclosing(self, values: Iterable[Value]) -> set[Op]:
        """The ops whose regions hold any of `values`, at any depth."""
        owners: set[Op] = set()
        for value in values:
            owner = self.values[value]
            while owner is not None and owner not in owners:
                owners.add(owner)
                owner = self.values[owner]
        return owners


def _sources(value: Value) -> list[Value]:
    operands = value.operands if isinstance(value, Op) else ()
    return [operand.op if isinstance(operand, Result) else operand for operand in operands]
