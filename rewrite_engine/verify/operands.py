"""Divides the operands of a pattern among an op's declared slots, deciding how long each `...` is."""

from collections.abc import Sequence

from rewrite_engine.checker.program import Items, Many, OpPattern, Pattern, Wild
from rewrite_engine.ir.declarations import Signature, Slot, split_evenly
from rewrite_engine.runtime.inference import by_slot
from rewrite_engine.verify.dice import Stuck
from rewrite_engine.verify.subject import Subject
from rewrite_engine.verify.types import TypeDrawer


class Operands:
    """`groups` has the patterns of each slot, and `spreads` each Many with its length."""

    def __init__(
        self, pattern: OpPattern, signature: Signature, key: str, subject: Subject, types: TypeDrawer
    ) -> None:
        self._signature, self._key, self._subject, self._types = signature, key, subject, types
        self.spreads: list[tuple[Many, int]] = []
        self.groups: Sequence[Sequence[Pattern]]
        if pattern.grouped:
            self.groups = [
                self._spread(item.items, 0, [place]) if isinstance(item, Items) else [item]
                for place, item in enumerate(pattern.operands)
            ]
        else:
            self.groups = self._ungrouped(pattern.operands)

    def _ungrouped(self, items: Sequence[Pattern]) -> Sequence[Sequence[Pattern]]:
        slots = self._signature.operands
        groups = [place for place, slot in enumerate(slots) if slot.count_ != "one"]
        singles = len(slots) - len(groups)
        covers_all = len(items) - 1 <= singles and any(
            isinstance(item, Many) and isinstance(item.each, Wild) for item in items
        )
        patterns = self._spread(items, singles, groups if covers_all else groups[:1])
        sizes = split_evenly(slots, len(patterns))
        if covers_all:
            sizes = tuple([self._count(place) if place in groups else 1 for place in range(len(slots))])
        if sizes is None:
            raise Stuck(f"{self._signature.name} cannot have {len(patterns)} operands")
        return by_slot(slots, sizes, patterns)

    def _spread(self, items: Sequence[Pattern], singles: int, groups: Sequence[int]) -> list[Pattern]:
        """`items`, with any Many so long that they fill that many single slots and those groups."""
        place = next((place for place, item in enumerate(items) if isinstance(item, Many)), None)
        if place is None:
            return list(items)
        many = items[place]
        assert isinstance(many, Many)
        count = max(singles + sum(map(self._count, groups)) - (len(items) - 1), 0)
        # A list that is named twice has one length.
        for name in self._subject.listed_names(many)[:1]:
            count = self._types.lengths.setdefault((self._subject, name), count)
        self.spreads.append((many, count))
        return [*items[:place], *(self._subject.item(many, n) for n in range(count)), *items[place + 1 :]]

    def _count(self, place: int) -> int:
        slot, key, dice = self._signature.operands[place], f"{self._key}*{place}", self._types.dice
        if slot.count_ == "optional":
            return int(dice.chance(key, 0.3))
        if gives_sizes(self._signature, slot):
            is_first = not any(other.count_ != "one" for other in self._signature.operands[:place])
            return dice.pick(key, (0, 0, 1, 2)) if is_first or has_mixed_lists(self._signature) else 0
        if is_per_axis(self._signature, place) and not dice.chance(f"{key}!", 0.3):
            return self._types.theme_rank()
        if self._signature.group_count > 1:
            return dice.pick(key, (1, 1, 1, 1, 2, 2, 3, 0))
        return dice.pick(key, (1, 2, 2, 2, 3, 3, 4, 0))


def has_mixed_lists(signature: Signature) -> bool:
    return any(spec.kind.name == "mixed" for spec in signature.attributes.values())


def has_free_shape(signature: Signature) -> bool:
    """Whether the declaration asks for the shape of a result that only the graph can state."""
    return any(
        index is not None and f"shape({name})" in signature.text for name, index in signature.variables
    )


def gives_sizes(signature: Signature, slot: Slot) -> bool:
    """Whether the group seems to have an operand for each `?` of an attribute or of the result."""
    has_free_result = any(result is not None for _, result in signature.variables)
    is_of_indices = slot.count_ == "variadic" and slot.exact is not None
    return is_of_indices and (has_free_result or has_mixed_lists(signature))


def is_per_axis(signature: Signature, place: int) -> bool:
    """Whether the group seems to have an operand for each axis of an earlier operand."""
    slot = signature.operands[place]
    follows_one = place > 0 and signature.operands[place - 1].count_ == "one"
    return slot.count_ == "variadic" and follows_one and not gives_sizes(signature, slot)
