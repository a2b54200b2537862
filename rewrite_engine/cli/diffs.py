"""A unified diff of two listings, in time that grows little faster than their length."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from itertools import pairwise

CONTEXT_LINES = 3
# difflib's search is quadratic; a stretch with more pairs of lines than this is shown as replaced.
MAX_COMPARED_PAIRS = 4_000_000


def unified_diff(before: list[str], after: list[str]) -> Iterator[str]:
    """Lines without their line breaks; none if nothing changed."""
    if before != after:
        yield from ("--- before", "+++ after")
    for hunk in _Patience(before, after).get_grouped_opcodes(CONTEXT_LINES):
        (_, old, _, new, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        yield f"@@ -{_extent(old, old_end)} +{_extent(new, new_end)} @@"
        for change, old, old_end, new, new_end in hunk:
            yield from [f"{' ' if change == 'equal' else '-'}{line[:-1]}" for line in before[old:old_end]]
            yield from [f"+{line[:-1]}" for line in after[new:new_end] if change != "equal"]


def _extent(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


class _Patience(SequenceMatcher[str]):
    """Lines that occur once on each side are matched first. In SSA form, that is nearly all that match."""

    def __init__(self, before: list[str], after: list[str]) -> None:
        super().__init__()
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[Match]:
        end = (len(self._before), len(self._after))
        blocks: list[Match] = []
        for block in self._matches([(-1, -1), *_anchors(self._before, self._after), end]):
            last = blocks[-1] if blocks else None
            if last and (last.a + last.size, last.b + last.size) == block[:2]:
                blocks[-1] = last._replace(size=last.size + block.size)
            else:
                blocks.append(block)
        return [*blocks, Match(*end, 0)]

    def _matches(self, anchors: list[tuple[int, int]]) -> Iterator[Match]:
        for (old, new), (old_end, new_end) in pairwise(anchors):
            if old >= 0:
                yield Match(old, new, 1)
            first, second = self._before[old + 1 : old_end], self._after[new + 1 : new_end]
            if first and first == second:
                yield Match(old + 1, new + 1, len(first))
            elif 0 < len(first) * len(second) <= MAX_COMPARED_PAIRS:
                found = SequenceMatcher(None, first, second).get_matching_blocks()[:-1]
                yield from [Match(old + 1 + a, new + 1 + b, size) for a, b, size in found]


def _anchors(before: list[str], after: list[str]) -> list[tuple[int, int]]:
    """The longest run of pairs of unique lines that rises on both sides."""
    old_counts, new_counts = Counter(before), Counter(after)
    places = {line: index for index, line in enumerate(after) if new_counts[line] == 1 == old_counts[line]}
    olds = {places[line]: index for index, line in enumerate(before) if line in places}
    tops: list[int] = []
    previous: dict[int, int | None] = {}
    for new in olds:
        pile = bisect_left(tops, new)
        previous[new] = tops[pile - 1] if pile else None
        tops[pile : pile + 1] = [new]
    run, last = [], tops[-1] if tops else None
    while last is not None:
        run.append((olds[last], last))
        last = previous[last]
    return run[::-1]
