"""Where each buffer comes from, and which allocations escape."""

from collections.abc import Iterator

from rewrite_engine.engine.editor import current
from rewrite_engine.ir.graph import Op, Value, producer
from rewrite_engine.runtime.functions import buffers_in, may_be_buffer

ARGUMENT, UNKNOWN = "argument", "unknown"

# The value that allocates the buffer, ARGUMENT or UNKNOWN.
Origin = Value | str


class Origins:
    def __init__(self) -> None:
        self.arguments: set[Value] = set()
        self.escaped: set[Origin] = set()
        self.lost: set[Origin] = set()  # allocations that a rewrite has made hard to follow
        self._origins: dict[Value, Origin] = {}

    def of(self, value: Value) -> Origin:
        views = []
        value = current(value)
        while value not in self._origins:
            op = producer(value)
            signature = op.form.signature if op else None
            viewed = buffers_in(op, signature.views) if op and signature else ()
            if signature is not None and "allocates" in signature.traits and not viewed:
                self._origins[value] = value
            elif len(viewed) == 1 and not (signature and "allocates" in signature.traits):
                # Should the views form a cycle, the walk finds this and ends.
                self._origins[value] = UNKNOWN
                views.append(value)
                value = current(viewed[0])
            else:
                self._origins[value] = ARGUMENT if value in self.arguments else UNKNOWN
        self._origins.update(dict.fromkeys(views, self._origins[value]))
        return UNKNOWN if self._origins[value] in self.lost else self._origins[value]

    def escaping_through(self, op: Op) -> Iterator[Value]:
        """The allocations that this op may hand to code or to a value that cannot be traced."""
        for position, value in enumerate(op.operands):
            if (
                may_be_buffer(value.type)
                and isinstance(origin := self.of(value), Value)
                and _passes_on(op, position)
            ):
                yield origin


def _passes_on(op: Op, position: int) -> bool:
    signature = op.form.signature
    if signature is None or not signature.declares_effects or "terminator" in signature.traits:
        return True
    slot = next(
        slot for slot in range(len(signature.operands)) if position < sum(op.form.segments[: slot + 1])
    )
    if slot in signature.views:
        return len(buffers_in(op, signature.views)) > 1 or "allocates" in signature.traits
    if slot in signature.reads + signature.writes + signature.frees:
        return False
    results = zip(signature.results, op.form.result_types, strict=False)
    gives_buffer = any(may_be_buffer(type_ or declared.exact) for declared, type_ in results)
    return bool(op.regions or signature.writes) or gives_buffer
