"""An id for every value that needs one, such that each use means the value that it should."""

from collections.abc import Iterator
from itertools import count

from rewrite_engine.formats.json_graph.model import Id, JsonFile
from rewrite_engine.ir.graph import Graph, Op, Region, Result, Value, walk_blocks


class Names:
    """Values keep their ids, unless one would hide another that is in use. The graph is not changed."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._fresh = self._fresh_ids()
        self.changed: dict[Value, Id] = {}
        self._name_regions()

    def id(self, value: Value) -> Id | None:
        """Of an argument or an op. None for an op that had none and needs none."""
        return self.changed.get(value, value.id)

    def reference(self, value: Value) -> Id | None:
        return f"{self.id(value.op)}#{value.index}" if isinstance(value, Result) else self.id(value)

    def _fresh_ids(self) -> Iterator[Id]:
        blocks = list(walk_blocks(self._graph.regions))
        taken = {value.id for block in blocks for values in (block.arguments, block.ops) for value in values}
        taken.discard(None)
        if taken and all(type(id_) is int for id_ in taken):
            source = self._graph.source
            gone = source.largest_id if isinstance(source, JsonFile) else 0
            yield from count(max(gone, *taken) + 1)  # type: ignore[operator, type-var]
        taken |= {id_.partition("#")[0] for id_ in taken if type(id_) is str and "#" in id_}
        yield from (name for number in count(1) if (name := f"_{number}") not in taken)

    def _name_regions(self) -> None:
        visible: dict[str, list[Value]] = {}  # by id, innermost last
        # Where ids are MLIR's, functions repeat them, and nobody minds new ones.
        keeps_scopes = self._graph.format != "mlir"
        pending: list[Region | list[str]] = list(reversed(self._graph.regions))
        while pending:
            item = pending.pop()
            if isinstance(item, list):
                for name in item:
                    visible[name].pop()
                continue
            own = self._define(item, visible, keeps_scopes)
            pending.append(own if keeps_scopes else [])
            ops = [op for block in item.blocks for op in block.ops]
            for op in ops:
                for operand in op.operands:
                    self._uncover(operand.op if isinstance(operand, Result) else operand, visible)
            pending += [region for op in ops for region in op.regions][::-1]

    def _define(self, region: Region, visible: dict[str, list[Value]], keeps_scopes: bool) -> list[str]:
        own: dict[str, None] = {}
        for block in region.blocks:
            for value in (*block.arguments, *block.ops):
                name = str(value.id)
                if value.id is None:
                    if not isinstance(value, Op) or any(result.uses for result in value.values):
                        self.changed[value] = next(self._fresh)
                elif name in (own if keeps_scopes else visible):
                    self.changed[value] = next(self._fresh)
                else:
                    own[name] = None
                    visible.setdefault(name, []).append(value)
        return list(own)

    def _uncover(self, value: Value, visible: dict[str, list[Value]]) -> None:
        """Rename whatever hides `value` here: a rewrite may bring an outer value into a region."""
        if value not in self.changed:
            for other in reversed(visible.get(str(value.id), ())):
                if other is value:
                    break
                if other not in self.changed:
                    self.changed[other] = next(self._fresh)
