"""Puts the ops of a pattern in a graph: with other users, and with accesses to their buffers all around."""

from rewrite_engine.ir.graph import Block, Graph, Op, Region, Value, walk
from rewrite_engine.ir.types import INDEX, Type, shaped_type, tensor_type
from rewrite_engine.verify.draft import Draft

_ACCESSES = ("store", "load", "overwrite", "snapshot", "store", "overwrite", "snapshot", "free")


def surround(draft: Draft, root: Op) -> Graph:
    core, dice = list(draft.ops), draft.dice
    outputs: list[Value] = []
    draft.ops = []
    has_buffers = any(map(_is_buffer, [*draft.arguments, *(value for op in core for value in op.values)]))
    for position, op in enumerate(core):
        if has_buffers and not op.form.is_constant:
            _Accesses(draft, outputs).add_some(f"<{position}", 0.35)
        draft.add(op)
        if op is not root and not op.form.is_constant and op.values and dice.chance(f"+{position}", 0.12):
            outputs += op.values
    if has_buffers:
        _Accesses(draft, outputs).add_some("<end", 0.5)
    block = Block(draft.arguments)
    for op in draft.ops:
        block.append(op)
    block.add_outputs(_used_results(draft, root) + outputs)
    graph = Graph([Region([block])], "term")
    for op in walk(graph.regions):
        if op.form.binder is None:
            draft.context.binder.bind(op.form)
    return graph


def _used_results(draft: Draft, root: Op) -> list[Value]:
    erases = draft.subject.rule.result is None
    unused = 0.9 if erases else 0.0 if root.results is None else 0.3
    return [
        value for n, value in enumerate(root.values) if not (unused and draft.dice.chance(f"-{n}", unused))
    ]


def _is_buffer(value: Value) -> bool:
    return value.type is not None and value.type.kind == "memref" and value.type.shape is not None


class _Accesses:
    def __init__(self, draft: Draft, outputs: list[Value]) -> None:
        self.draft = draft
        self.outputs = outputs

    def add_some(self, key: str, likelihood: float) -> None:
        draft = self.draft
        buffers = list(filter(_is_buffer, [*draft.arguments, *(v for op in draft.ops for v in op.values)]))
        for step in ("a", "b") if buffers else ():
            if draft.dice.chance(key + step, likelihood):
                self._access(key + step, draft.dice.pick(f"{key}{step}m", buffers[::-1]))

    def _add(self, name: str, operands: list[Value], *results: Type) -> Op:
        return self.draft.add(self.draft.make(name, operands, results))

    def _access(self, key: str, buffer: Value) -> None:
        draft, type_ = self.draft, buffer.type
        assert type_ is not None
        through = draft.dice.pick(f"{key}v", ("itself", "itself", "itself", "argument", "view"))
        if through == "argument":
            buffer = draft.argument(type_, "other")
        elif through == "view":
            open_type = shaped_type("memref", (None,) * len(type_.shape or ()), type_.elem)
            buffer = self._add("memref.cast", [buffer], open_type)
        access = draft.dice.pick(f"{key}k", _ACCESSES)
        if access == "store":
            self._add(
                "memref.store", [draft.argument(type_.elem, "stored"), buffer, *self._indices(key, type_)]
            )
        elif access == "load":
            self.outputs.append(self._add("memref.load", [buffer, *self._indices(key, type_)], type_.elem))
        elif access == "overwrite":
            self._add("memref.copy", [draft.argument(type_, "source"), buffer])
        elif access == "snapshot":
            self.outputs.append(
                self._add("bufferization.to_tensor", [buffer], tensor_type(type_.shape, type_.elem))
            )
        else:
            self._add("memref.dealloc", [buffer])

    def _indices(self, key: str, type_: Type) -> list[Value]:
        """Mostly the pattern's own, so that the accesses meet."""
        draft, rank = self.draft, len(type_.shape or ())
        known = [value for value in draft.arguments if value.type is INDEX]
        if len(known) >= rank and not draft.dice.chance(f"{key}i", 0.3):
            return known[:rank]
        return [draft.add(draft.constant(0, INDEX, "memref.load"))] * rank if rank else []
