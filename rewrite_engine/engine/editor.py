"""Changes a graph in place, keeping its use counts right.

A replaced value is not taken out of its users at once. It points `forward` to its replacement, which takes
over its uses, and each user is brought up to date when a sweep next visits it. An erased op has no block,
and stays in its block's list until the sweep has passed.
"""

from collections.abc import Sequence
from typing import Protocol

from rewrite_engine.engine.forms import identity
from rewrite_engine.ir.copying import copy_regions
from rewrite_engine.ir.graph import EFFECTFUL, PURE, Op, Value, producer, walk
from rewrite_engine.runtime.context import Replacement
from rewrite_engine.runtime.staged import made_ops


class Observer(Protocol):
    """An index over the graph that has to follow its changes."""

    def placed(self, op: Op, root: Op) -> None: ...

    def forwarding(self, old: Value, new: Value) -> None: ...


def current(value: Value) -> Value:
    """What stands in the place of `value` now."""
    end = value
    while end.forward is not None:
        end = end.forward
    if end is not value:
        value.forward = end
    return end


def is_removable(op: Op) -> bool:
    """Whether clean-up may remove the op: it is unused, and only computes, reads or allocates."""
    if op.form.effect == EFFECTFUL or op.successors or _is_used(op):
        return False
    return all(region.effect != EFFECTFUL for region in op.regions)


def _is_used(op: Op) -> bool:
    return bool(op.uses or (op.results and any(result.uses for result in op.results)))


def update_effects(op: Op) -> None:
    """Work out the effect of each of the op's regions. Those nested deeper must be up to date."""
    signature = op.form.signature
    if signature is None or not signature.declares_effects:
        return  # it may do anything, whatever its regions hold
    for region in op.regions:
        region.effect = PURE
        for inner in [inner for block in region.blocks for inner in block.ops if inner.block is not None]:
            if inner.form.effect == PURE and not inner.regions:
                continue
            signature = inner.form.signature
            only_ends_block = signature is not None and signature.traits >= {"pure", "terminator"}
            own = PURE if only_ends_block else inner.form.effect
            region.effect = max(region.effect, own, *[nested.effect for nested in inner.regions])
            if region.effect == EFFECTFUL:
                break


class Editor:
    def __init__(self, removes_dead_ops: bool) -> None:
        self.removes_dead_ops = removes_dead_ops
        self.observers: list[Observer] = []
        # A value took the place of one with another type, which only a missing type allows.
        self.retyped = False
        self.placed_regions = False
        self.work = 0  # new ops and their operands

    def erase(self, op: Op) -> None:
        """Remove an op, and every op that this leaves unused and that clean-up may remove."""
        op.block = None
        dead = [op]
        for op in dead:
            for value in _release_regions(op) if op.regions else op.operands:
                value.uses = uses = value.uses - 1
                if uses:
                    continue
                if type(value) is Op and not value.regions:
                    if value.form.effect != EFFECTFUL and value.block is not None:
                        value.block = None
                        dead.append(value)
                elif (
                    (owner := producer(value)) is not None and owner.block is not None and is_removable(owner)
                ):
                    owner.block = None
                    dead.append(owner)

    def replace(self, op: Op, new: Value) -> None:
        """Put `new` in the place of an op's only result."""
        if self.observers or new.type is not op.type:
            self._announce(op, new)
        op.forward = new
        new.uses += op.uses
        self.erase(op)

    def merge(self, op: Op, twin: Op) -> None:
        if op.results is not None or op.regions or self.observers:
            self.replace_all(op, twin.values)
            return
        op.forward, op.block = twin, None
        twin.uses += op.uses
        # The twin has the same operands, so none of them is left unused.
        for value in op.operands:
            value.uses -= 1

    def replace_all(self, op: Op, values: Replacement) -> None:
        for old, new in zip(op.values, values, strict=False):
            if new is not None:
                self._announce(old, new)
                old.forward = new
                new.uses += old.uses
        self.erase(op)

    def _announce(self, old: Value, new: Value) -> None:
        self.retyped |= new.type is not old.type
        for observer in self.observers:
            observer.forwarding(old, new)

    def commit(self, root: Op, replacement: Replacement, named: Sequence[Op]) -> list[Op]:
        """Replace the root. Returns the new ops, in order, for the caller to put where the root was.

        `named` are matched ops that go if this leaves them unused, though clean-up would keep them.
        """
        made = made_ops(replacement)
        if len(made) > 2 or (len(made) == 2 and made[0].form.name == made[1].form.name):
            made, replacement = _built_once(made, replacement)
        for op in made:
            op.block, op.location = root.block, root.location
            for value in op.operands:
                value.uses += 1
            self.work += 1 + len(op.operands)
            if op.regions:
                _take_regions(op, root)
                self.placed_regions = True
            if self.observers:
                for observer in self.observers:
                    observer.placed(op, root)
        top = made[-1] if made else None
        if top is not None and (top is replacement[0] or replacement == top.results):
            top.id, top.extra = root.id, root.extra
        if root.results is None and replacement and replacement[0] is not None:
            self.replace(root, replacement[0])
        else:
            self.replace_all(root, replacement)
            root.forward = top  # nothing uses this op as a value, but the watch for cycles follows it
        if top is not None and self.removes_dead_ops and (root.results or not top.uses):
            made = self._without_dead(made)
        while named and (unused := [op for op in named if _is_left_unused(op)]):
            self.erase(unused[0])
        return made

    def _without_dead(self, made: list[Op]) -> list[Op]:
        for op in reversed(made):
            if op.block is not None and is_removable(op):
                self.erase(op)
        return [op for op in made if op.block is not None]


def _is_left_unused(op: Op) -> bool:
    return op.block is not None and not _is_used(op) and not op.successors


def _release_regions(op: Op) -> list[Value]:
    """Erase what is nested in `op`. Returns every use that they and it have made."""
    nested = [inner for inner in walk(op.regions) if inner.block is not None]
    for inner in nested:
        inner.block = None
    return [current(value) for user in (op, *nested) for value in user.operands]


def _take_regions(op: Op, root: Op) -> None:
    if op.regions is root.regions:
        root.regions = ()
    else:
        op.regions = copy_regions(op.regions, lambda form: form, keep_ids=False)


def _built_once(made: list[Op], replacement: Replacement) -> tuple[list[Op], Replacement]:
    """Without the ops that equal an earlier one, among those that are pure or that the rule makes so."""
    first: dict[object, Op] = {}
    twins: dict[Value | None, Value] = {}
    kept = []
    for op in made:
        if twins:
            op.operands = tuple([twins.get(value, value) for value in op.operands])
        signature = op.form.signature
        is_pure = op.form.effect == PURE or signature is None or not signature.declares_effects
        twin = op
        if is_pure and not op.regions and op.values:
            # A form with a merge table leaves its other spellings to the sweep.
            spelling = op.form if op.form.seen is not None else identity(op.form)
            twin = first.setdefault((spelling, op.operands), op)
        if twin is op:
            kept.append(op)
        else:
            twins.update(zip(op.values, twin.values, strict=True))
    return kept, tuple([twins.get(value, value) for value in replacement])
