"""What rules may ask of the graph around a match."""

from collections.abc import Iterator, Sequence
from typing import Any

from rewrite_engine.engine.editor import Observer
from rewrite_engine.engine.forms import RunBinder
from rewrite_engine.engine.memory import MemoryOrder, accesses_memory
from rewrite_engine.engine.users import UserIndex
from rewrite_engine.ir.diagnostics import NoValue
from rewrite_engine.ir.graph import Graph, Op, Value
from rewrite_engine.runtime.context import Context, Replacement
from rewrite_engine.runtime.functions import may_be_buffer
from rewrite_engine.runtime.staged import made_ops


class MemoryConflict(NoValue):
    def __init__(self, inner: Op, between: Op) -> None:
        super().__init__(f"{between.form.name} may access the buffer after {inner.form.name}")
        self.inner = inner
        self.between = between


class GraphContext(Context):
    """Most runs need neither index, so each is built only between sweeps, after a rule has asked for it.

    The rule that first asks gets no answer, and sets `lacks_index`. The sweep must then commit nothing more.
    """

    def __init__(self, graph: Graph, binder: RunBinder) -> None:
        super().__init__(binder, binder.rules.fold)
        self.graph = graph
        self.lacks_index = False
        self.wants_users = self.wants_memory = False
        self._users: UserIndex | None = None
        self._memory: MemoryOrder | None = None

    def build_indexes(self) -> list[Observer]:
        self.lacks_index = False
        if self.wants_users and self._users is None:
            self._users = UserIndex(self.graph)
        if self.wants_memory:
            self._memory = MemoryOrder(self.graph)
        return [index for index in (self._users, self._memory) if index is not None]

    def each_user(self, value: Any) -> Iterator[Op]:
        return self._index_for(value).users(value)

    def users(self, value: Any) -> tuple[Op, ...]:
        return self._index_for(value).listed(value)

    def _index_for(self, value: Any) -> UserIndex:
        if not isinstance(value, Value):
            raise NoValue("`users` takes a graph value")
        if self._users is None:
            self.wants_users = self.lacks_index = True
            raise NoValue("the users are not known yet")
        return self._users

    def check_memory(
        self, root: Op, replacement: Replacement, inner: Sequence[Op], pure: Sequence[Op]
    ) -> None:
        inner = list(filter(accesses_memory, inner))
        if not inner or not (
            accesses_memory(root) or any(_may_access(op, inner) for op in made_ops(replacement))
        ):
            return
        if self._memory is None:
            self.wants_memory = self.lacks_index = True
            raise NoValue("the order of accesses is not known yet")
        for op in inner:
            if (between := self._memory.conflict(op, root, pure)) is not None:
                self.waiting.append(root)
                raise MemoryConflict(op, between)


def _may_access(new: Op, inner: Sequence[Op]) -> bool:
    """Naming an undeclared op makes it pure, but one that is handed the buffer may well read it."""
    if new.form.signature is not None and new.form.signature.declares_effects:
        return accesses_memory(new)
    buffers = {value for op in inner for value in op.operands if may_be_buffer(value.type)}
    return not buffers.isdisjoint(new.operands)
