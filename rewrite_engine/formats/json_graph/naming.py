"""An id for every value that needs one, such that each use means the value that it should."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from rewrite_engine.formats.json_graph.model import Id, JsonFile
from rewrite_engine.ir.graph import Graph, Op, Region, Result, Value, walk_blocks


class Names:
    """Values keep their ids, unless one would hide another that is in use. The graph is not changed."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.values: list[Value] = []  # every argument and op
        for block in walk_blocks(graph.regions):
            self.values += block.arguments
            self.values += block.ops
        self.ids: list[Any] = [value.id for value in self.values if value.id is not None]
        self.id_kinds = set(map(type, self.ids))
        self._taken = set(self.ids if self.id_kinds == {str} else map(str, self.ids))
        self._fresh = self._fresh_ids()
        self.changed: dict[Value, Id] = {}
        if len(self._taken) < len(self.ids):
            self._separate_equal_ids()
        for value in self.values:
            if value.id is None or (type(value) is Op and value.results):
                self._name_results(value)

    def of(self, value: Value) -> Id | None:
        """Its id; for one of several results, how it is referred to. None for an op that needs none."""
        return self.changed.get(value, value.id)

    def _fresh_ids(self) -> Iterator[Id]:
        if self.id_kinds == {int}:
            source = self._graph.source
            yield from count(max(source.largest_id if isinstance(source, JsonFile) else 0, *self.ids) + 1)
        yield from (name for number in count(1) if (name := f"_{number}") not in self._taken)

    def _name_results(self, value: Value) -> None:
        results = value.results if isinstance(value, Op) else None
        if value.id is None and (
            value.uses or not isinstance(value, Op) or any(r.uses for r in results or ())
        ):
            self.changed[value] = next(self._fresh)
        while results and any(f"{self.of(value)}#{result.index}" in self._taken for result in results):
            self.changed[value] = next(self._fresh)
        for result in results or ():
            self.changed[result] = f"{self.of(value)}#{result.index}"

    def _separate_equal_ids(self) -> None:
        visible: dict[str, list[Value]] = {}  # by id, innermost last
        # MLIR's functions all repeat the same numbers. In JSON an id that is unique is of more use.
        keeps_scopes = self._graph.format != "mlir"
        pending: list[Region | set[str]] = list(reversed(self._graph.regions))
        while pending:
            item = pending.pop()
            if isinstance(item, set):
                for name in item if keeps_scopes else ():
                    visible[name].pop()
                continue
            pending.append(self._define(item, visible, keeps_scopes))
            ops = [op for block in item.blocks for op in block.ops]
            for op in ops if keeps_scopes else ():
                for operand in op.operands:
                    self._uncover(operand.op if isinstance(operand, Result) else operand, visible)
            pending += [region for op in ops for region in op.regions][::-1]

    def _define(self, region: Region, visible: dict[str, list[Value]], keeps_scopes: bool) -> set[str]:
        own: set[str] = set()
        for block in region.blocks:
            for value in (*block.arguments, *block.ops):
                if value.id is None:
                    continue
                name = str(value.id)
                if name in (own if keeps_scopes else visible):
                    self.changed[value] = next(self._fresh)
                else:
                    own.add(name)
                    visible.setdefault(name, []).append(value)
        return own

    def _uncover(self, value: Value, visible: dict[str, list[Value]]) -> None:
        """Rename whatever hides `value` here: a rewrite may bring an outer value into a region."""
        if value.id is not None and value not in self.changed:
            for other in reversed(visible.get(str(value.id), ())):
                if other is value:
                    break
                if other not in self.changed:
                    self.changed[other] = next(self._fresh)
