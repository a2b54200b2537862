"""Draws attributes by their declared kind. A list of integers comes from one of a few families, such as
permutations or sizes, which between them meet what declarations usually require."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rewrite_engine.ir.attributes import AttributeKind
from rewrite_engine.ir.data import Data, DynamicSize, Record
from rewrite_engine.ir.numbers import Number
from rewrite_engine.ir.types import F64, I64, Type
from rewrite_engine.verify.dice import Dice, fold_sign, unfold_sign
from rewrite_engine.verify.subject import Subject
from rewrite_engine.verify.types import MAX_RANK, TypeDrawer, Want

ANY = AttributeKind("any")
_LISTS = ("array", "dense", "list")
_PER_AXIS = {
    "zeros": (0,),
    "ones": (1,),
    "small": (0, 1, 2),
    "positive": (1, 2, 3),
    "signed": (0, 1, -1, 2, -2),
}
_FAMILIES = (
    *("zeros", "ones", "identity", "sizes", "free", "permutation", "subset", "axis", "within", "above"),
    *("small", "positive", "signed", "embedding", "earlier", "inverse", "others", "last", "unordered"),
    *("permutation", "embedding", "embedding", "subset", "within", "above", "signed", "earlier"),
)
# An earlier list may hold any number that the rule mentions, and an empty tensor may have any size.
_MAX_OFFSET = 256
_FREE_LENGTHS = range(4 * MAX_RANK)


class Setting(NamedTuple):
    """What an op's attributes may have to agree with."""

    shapes: Sequence[tuple[int, ...]]  # of its operands, then of a result whose type is free
    dynamic_counts: list[int]  # how many `?` each of its remaining mixed lists needs


def spell_out(dice: Dice, key: str, data: Data) -> bool:
    """Set the genes so that the integer or list of integers drawn at `key` is `data`, if it is one."""
    if type(data) is int:
        dice.genes |= {f"{key}:i": 1, f"{key}:v": fold_sign(data)}
    elif type(data) is tuple and all(type(item) is int for item in data):
        dice.genes |= {f"{key}:l": _FAMILIES.index("free"), f"{key}:n": len(data), f"{key}:t": 0}
        dice.genes |= {f"{key}:v{place}": fold_sign(item) for place, item in enumerate(data)}
    else:
        return False
    return True


class AttributeDrawer:
    def __init__(self, subject: Subject, types: TypeDrawer, number: Callable[[str, Type], Number]) -> None:
        self.types = types
        self._number = number
        self._strings = ["a", "b", *subject.strings]
        self._integers = [0, 1, 2, -1, 3, *[n for n in subject.numbers if type(n) is int]]
        self.dice = Dice({})
        self.lists: list[tuple[int, ...]] = []  # those of this graph so far

    def draw(self, key: str, kind: AttributeKind, setting: Setting) -> Data:
        dice, name = self.dice, kind.name
        if name in ("int", "any"):
            return self._integer(key, kind, setting)
        if name == "float":
            return self._number(key, kind.type or F64)
        if name in ("bool", "unit"):
            return dice.chance(key, 0.5)
        if name in ("enum", "string"):
            return dice.pick(key, kind.cases or self._strings)
        if name == "flags":
            way = dice.pick(key, ("none", "one", "some", "all", "one", "some"))
            if way == "one":
                return (dice.pick(f"{key}:o", kind.cases),)
            some = (case for case in kind.cases if way == "some" and dice.chance(f"{key}:{case}", 0.5))
            return kind.cases if way == "all" else tuple(some)
        if name == "type":
            return self.types.draw(key, Want())
        if name == "struct":
            return Record({f.name: self.draw(f"{key}.{f.name}", f.kind, setting) for f in kind.fields})
        if name == "mixed":
            return self._mixed(key, setting)
        return self._list(key, kind.item, setting) if name in _LISTS else self._number(key, I64)

    def _small(self, key: str) -> int:
        return unfold_sign(self.dice.roll(key, lambda random: fold_sign(random.choice(self._integers))))

    def _integer(self, key: str, kind: AttributeKind, setting: Setting) -> int:
        way = self.dice.pick(f"{key}:i", ("axis", "small", "axis", "small", "axis", "any"))
        if way == "axis":
            return self.dice.below(f"{key}:a", max(map(len, setting.shapes), default=3))
        return self._small(f"{key}:v") if way == "small" else int(self._number(key, kind.type or I64))

    def _mixed(self, key: str, setting: Setting) -> Data:
        entries: list[Data] = list(self._integer_list(key, setting))
        count = setting.dynamic_counts.pop(0) if setting.dynamic_counts else 0
        for place in self.dice.shuffled(f"{key}:y", range(len(entries)))[:count] if count else ():
            entries[place] = DynamicSize()
        return tuple(entries)

    def _list(self, key: str, item: AttributeKind, setting: Setting) -> Data:
        if item.name == "int":
            return self._integer_list(key, setting)
        rank = max(map(len, setting.shapes), default=0)
        if item.name in _LISTS and item.item.name == "int" and not self.dice.chance(f"{key}:g", 0.2):
            return self._runs_of_axes(key, self.dice.pick(f"{key}:n", (rank, rank, rank + 1, rank + 2)))
        length = self.dice.pick(f"{key}:n", (2, rank, 0, 1))
        return tuple([self.draw(f"{key}.{place}", item, setting) for place in range(length)])

    def _runs_of_axes(self, key: str, rank: int) -> Data:
        starts = [axis for axis in range(rank) if not axis or self.dice.chance(f"{key}:{axis}", 0.5)]
        return tuple([tuple(range(a, b)) for a, b in zip(starts, [*starts[1:], rank], strict=False)])

    def _integer_list(self, key: str, setting: Setting) -> tuple[int, ...]:
        dice, shapes = self.dice, setting.shapes or [()]
        shape = (
            dice.pick(f"{key}:O", shapes) if len(shapes) > 1 and dice.chance(f"{key}:o", 0.3) else shapes[0]
        )
        entries = list(self._family(key, dice.pick(f"{key}:l", _FAMILIES), shape, shapes[-1]))
        if entries and dice.chance(f"{key}:t", 0.15):
            # Lists that agree but for one axis.
            place = dice.below(f"{key}:T", len(entries))
            seen = [other[place] for other in (*self.lists, shape) if place < len(other)]
            entries[place] = dice.pick(f"{key}:u", [0, 1, entries[place] + 1, entries[place] - 1, *seen])
        self.lists.append(tuple(entries))
        return self.lists[-1]

    def _family(
        self, key: str, family: str, shape: tuple[int, ...], result: tuple[int, ...]
    ) -> Sequence[int]:
        dice, axes = self.dice, range(len(shape))
        if family in _PER_AXIS:
            return [dice.pick(f"{key}:e{axis}", _PER_AXIS[family]) for axis in axes]
        if family in ("identity", "sizes"):
            return axes if family == "identity" else shape
        if family == "free":
            length = dice.roll(f"{key}:n", lambda random: random.randrange(MAX_RANK)) % len(_FREE_LENGTHS)
            return [self._small(f"{key}:v{place}") for place in range(length)]
        if family in ("permutation", "subset", "unordered"):
            order = axes if family == "subset" else dice.shuffled(f"{key}:p", axes)
            return [axis for axis in order if family == "permutation" or dice.chance(f"{key}:s{axis}", 0.5)]
        if family == "axis":
            return [dice.below(f"{key}:a", len(shape))]
        if family == "within":
            return [self._mostly_low(f"{key}:e{axis}", size) for axis, size in enumerate(shape)]
        if family == "above":
            floors = [*(self.lists[-1] if self.lists else ()), *[0] * len(shape)]
            return [n - self._mostly_low(f"{key}:e{axis}", n - floors[axis]) for axis, n in enumerate(shape)]
        if family == "last":
            return range(len(result) - len(shape), len(result))
        if family == "embedding":
            return self._embedding(key, shape, result)
        earlier = dice.pick(f"{key}:w", self.lists[::-1] or [()])
        if family == "inverse":
            return sorted(range(len(earlier)), key=earlier.__getitem__)
        return earlier if family == "earlier" else [axis for axis in axes if axis not in earlier]

    def _mostly_low(self, key: str, most: int) -> int:
        """So that windows mostly keep several elements."""
        most = min(most, _MAX_OFFSET)
        return self.dice.pick(key, [0, *range(most // 2 + 1), *range(most), *range(most + 1)])

    def _embedding(self, key: str, shape: tuple[int, ...], result: tuple[int, ...]) -> list[int]:
        """For each axis of `shape`, one of `result` that it could be broadcast along."""
        places: dict[int, int] = {}
        for axis in sorted(range(len(shape)), key=lambda axis: shape[axis] == 1):
            free = [d for d, n in enumerate(result) if d not in places.values() and shape[axis] in (1, n)]
            places[axis] = self.dice.pick(f"{key}:e{axis}", free or [axis])
        return [places[axis] for axis in range(len(shape))]
