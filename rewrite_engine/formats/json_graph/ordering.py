"""Program order for nodes that are listed after their users."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, pairwise

from rewrite_engine.formats.json_graph.model import Mistake, Path
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.graph import Block, Op, producer, walk

# Enough to find a cycle in the file; one can be as long as the graph.
MAX_CYCLE_SHOWN = 30


def hoist(block: Block, declarations: Declarations, path: Path) -> None:
    """Move each op that is listed after a user to just before the first. `path` leads to the list."""
    placed: dict[Op, None] = {}
    for first in block.ops:
        if first in placed:
            continue
        trail = {first: _needs(first, block)}  # each op here needs the next
        while trail:
            op = next(reversed(trail))
            needed = next((other for other in trail[op] if other not in placed), None)
            if needed is None:
                placed[trail.popitem()[0]] = None
            elif needed in trail:
                ops = list(trail)
                raise _cycle(ops[ops.index(needed) :], block, path)
            else:
                trail[needed] = _needs(needed, block)
    _check_effects(block, placed, declarations, path)
    block.ops = list(placed)


def _with_nested(op: Op) -> Iterable[Op]:
    return chain([op], walk(op.regions)) if op.regions else (op,)


def _needs(op: Op, block: Block) -> Iterator[Op]:
    makers = [producer(operand) for inner in _with_nested(op) for operand in inner.operands]
    return iter([maker for maker in makers if maker is not None and maker.block is block])


def _label(op: Op) -> str:
    return op.form.name if op.id is None else f"`{op.id}` ({op.form.name})"


def _cycle(ops: list[Op], block: Block, path: Path) -> Mistake:
    names = [str(op.id) for op in ops[:MAX_CYCLE_SHOWN]]
    if len(ops) > MAX_CYCLE_SHOWN:
        names.append(f"({len(ops) - MAX_CYCLE_SHOWN} more)")
    message = f"the graph has a cycle: {' -> '.join([*names, names[0]])}"
    return Mistake(message, (*path, block.ops.index(ops[0])), "each of these uses the next; remove one use")


def _check_effects(block: Block, order: Iterable[Op], declarations: Declarations, path: Path) -> None:
    @cache
    def has_effects(name: str) -> bool:
        signature = declarations.get(name)
        return signature is not None and signature.accesses_memory

    listed_at = {
        op: index
        for index, op in enumerate(block.ops)
        if any(has_effects(inner.form.name) for inner in _with_nested(op))
    }
    for hoisted, passed in pairwise(op for op in order if op in listed_at):
        if listed_at[hoisted] > listed_at[passed]:
            raise Mistake(
                f"{_label(hoisted)} is listed after a user, and hoisting it would reorder it with "
                f"{_label(passed)}; both have memory effects",
                (*path, listed_at[hoisted]),
                "list the nodes in the order in which they run",
            )
