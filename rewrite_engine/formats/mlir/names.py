"""Names for the values and blocks of a module that is being written.

Ops move between scopes and regions get copied, so an id is only a wish. It is granted unless MLIR would
refuse it: if it is malformed, or a value of this region or an enclosing one has it.
"""

import re
from collections.abc import Iterator
from itertools import count

from rewrite_engine.formats.mlir.scanner import LOCAL_NAME
from rewrite_engine.ir.graph import Block, Op, Region, Value, walk_blocks

_FRESH_PREFIX = "new"

_is_valid = re.compile(LOCAL_NAME, re.A).fullmatch


class Names:
    def __init__(self, module: Region) -> None:
        self.live: dict[str, Value] = {}  # in order of claim, so a region's own come last
        self.renamed: dict[Value, str] = {}  # every value whose name is not its id
        self._fresh = _fresh_names(module)

    def of(self, value: Value) -> str:
        return f"%{self.renamed.get(value, value.id)}"

    def claim(self, value: Value) -> str:
        """Names a value, once however often it is asked."""
        name = self.renamed.get(value)
        if name is None:
            name = str(value.id)
            if value.id is None or not _is_valid(name) or self.live.setdefault(name, value) is not value:
                name = self.renamed[value] = next(self._fresh)
                self.live[name] = value
        return f"%{name}"

    def claim_results(self, op: Op) -> str:
        """The text that goes before the op's name."""
        if op.results is None:
            return f"{self.claim(op)} = "
        if not op.results:
            return ""
        if all(result.id is not None and _is_valid(str(result.id)) for result in op.results):
            return f"{', '.join(map(self.claim, op.results))} = "
        group = self.claim(op)
        for result in op.results:
            self.renamed[result] = f"{group[1:]}#{result.index}"
        return f"{group}:{len(op.results)} = "

    def enter(self, region: Region) -> int:
        """Returns what `leave` needs."""
        outer_count = len(self.live)
        # With several blocks, merging may leave a value used above the block that dominates its user.
        if region.unordered or len(region.blocks) > 1:
            for block in region.blocks:
                for argument in block.arguments:
                    self.claim(argument)
                for op in block.ops:
                    self.claim_results(op)
        return outer_count

    def leave(self, outer_count: int) -> None:
        if not outer_count:
            self.live.clear()
        for _ in range(len(self.live) - outer_count):
            self.live.popitem()


def _fresh_names(module: Region) -> Iterator[str]:
    """Skips the ids of ops and arguments, so that those of an earlier run's output keep their names."""
    taken = {
        id_
        for block in walk_blocks([module])
        for values in (block.arguments, block.ops)
        for value in values
        if type(id_ := value.id) is str and _FRESH_PREFIX in id_
    }
    yield from (name for number in count() if (name := f"{_FRESH_PREFIX}{number}") not in taken)


def block_labels(region: Region) -> dict[Block, str]:
    if len(region.blocks) == 1 and region.blocks[0].id in (None, "bb0"):
        return {region.blocks[0]: "^bb0"}
    owners = {block.id: block for block in reversed(region.blocks) if _is_valid(str(block.id))}
    fresh = (label for number in count() if (label := f"bb{number}") not in owners)
    return {
        block: f"^{block.id if block.id is not None and owners.get(block.id) is block else next(fresh)}"
        for block in region.blocks
    }
