"""Draws types. Most follow the graph's theme or resemble a neighbour, so that ops tend to fit together."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.numbers import has_numbers
from rewrite_engine.ir.types import I1, INDEX, Shape, Type, in_class, parse_type, shaped_type, tuple_type
from rewrite_engine.verify.dice import Dice
from rewrite_engine.verify.subject import Subject

# The genes that all of a graph's types share, with how many bits each has.
THEME = {"elem": 5, "rank": 4, "container": 3, "sizes": 4, "dynamic": 3}

_ELEMS = """i8 f32 i32 i1 i4 f16 i64 f64 i2 i3 bf16 i16 index ui8 i8 f32
            i32 i1 i4 f64 i64 ui4 i5 f16 index ui32 i128 i16 f32 i33 ui64 i8"""
_RANKS = (0, 1, 2, 3, 1, 2, 3, 4, 1, 2, 3, 2, 3, 2, 3, 2)
_CONTAINERS = ("scalar",) * 6 + ("tensor",) * 2
_SIZES: tuple[tuple[int, ...], ...] = (
    (1, 2, 3),
    (2,),
    (1, 2, 2),
    (2, 3, 4),
    (1, 2, 3, 0),
    (3,),
    (1, 2, 3, 4, 5, 6),
    (1, 2),
)
_SIZES += ((1, 2, 3), (2,), (4, 5, 6), (2, 3, 5), (0, 1, 2), (6,), (3, 5, 7, 8), (1, 2))
_RESEMBLANCES = (
    ("same",) * 6 + ("fresh", "none", "grown", "regrouped") * 2 + ("permuted", "resized", "cut", "axes")
)
_RESHAPINGS = ("same", "fresh", "permuted", "cut") + ("grown", "grown", "regrouped", "units") * 3
# Larger sizes and widths are drawn only if a rule mentions them, and then up to these.
_MAX_MENTIONED_SIZE, _MAX_MENTIONED_WIDTH = 128, 256
MAX_RANK = 4


class Want(NamedTuple):
    """What the user of a value needs (`type`, `classes`), and what would probably suit it."""

    type: Type | None = None
    classes: frozenset[str] = frozenset()
    like: Type | None = None
    rank: int | None = None
    is_reshaped: bool = False  # whether its shape had better differ from that of `like`


class TypeDrawer:
    def __init__(self, subject: Subject, declarations: Declarations) -> None:
        self.dice = Dice({})
        self.lengths: dict[object, int] = {}  # of the lists of operands that the pattern names
        integers = [number for number in subject.numbers if type(number) is int]
        mentioned = [type_.elem for type_ in subject.types if has_numbers(type_)]
        signatures = filter(None, map(declarations.get, subject.ops))
        mentioned += [INDEX] * any("index" in text for found in signatures for text in found.requires)
        if "width" in subject.called:
            widths = [n + more for n in integers for more in (0, 1) if 1 < n <= _MAX_MENTIONED_WIDTH]
            mentioned += [parse_type(f"i{width}") for width in widths]
        self._mentioned_elems = list(dict.fromkeys(mentioned))
        self._elems: dict[frozenset[str], tuple[list[Type], list[Type]]] = {}
        asks_sizes = subject.called & {"shape", "size"}
        self._mentioned_sizes = [
            n for n in integers if asks_sizes and (not n or 3 < n <= _MAX_MENTIONED_SIZE)
        ]
        self._dynamic = (False, *[subject.asks_for_shapes] * 5, True, True)

    def theme_rank(self) -> int:
        return self.dice.pick("rank", _RANKS)

    def theme_is_dynamic(self) -> bool:
        return self.dice.pick("dynamic", self._dynamic)

    def draw(self, key: str, want: Want) -> Type:
        if want.type is not None:
            return want.type
        kind = self._kind(key, want)
        if kind == "tuple":
            members = range(self.dice.pick(f"{key}:n", (1, 2, 2, 3)))
            return tuple_type(self.draw(f"{key}:{n}", Want(classes=frozenset(["tensor"]))) for n in members)
        elem = self.elem(key, want)
        if kind == "scalar":
            return elem
        shape = self._shape(key, want)
        if kind == "vector":
            return shaped_type(kind, tuple(size or 1 for size in shape), elem)
        is_unranked = None in shape and self.dice.chance(f"{key}:*", 0.04)
        return shaped_type(kind, None if is_unranked else shape, elem)

    def _kind(self, key: str, want: Want) -> str:
        for kind in ("scalar", "tensor", "memref", "vector", "tuple"):
            if kind in want.classes:
                return kind
        if "shaped" in want.classes:
            return self.dice.pick(f"{key}:k", ("tensor", "tensor", "memref"))
        if self.dice.chance(f"{key}:k", 0.05):
            return self.dice.pick(f"{key}:K", ("scalar", "tensor"))
        if want.like is not None:
            return "tensor" if want.like.kind == "tensor" else "scalar"
        return self.dice.pick("container", _CONTAINERS)

    def elem(self, key: str, want: Want) -> Type:
        usual, mentioned = self._elems_of(want.classes)
        way = self.dice.pick(f"{key}:e", ("like", "like", "like", "like", "like", "theme", "any", "any"))
        if way == "any":
            named = mentioned and self.dice.chance(f"{key}:m", 0.3)
            return self.dice.pick(f"{key}:E", mentioned if named else usual)
        like = want.like.elem if want.like else None
        # Booleans mostly come from comparing something else.
        if way == "like" and like is not None and like is not I1 and like in usual:
            return like
        return self.dice.pick("elem", usual)

    def _elems_of(self, classes: frozenset[str]) -> tuple[list[Type], list[Type]]:
        if classes not in self._elems:
            asked = classes & {"int", "signless", "float"}
            usual, mentioned = (
                [elem for elem in elems if all(in_class(elem, name) for name in asked)]
                for elems in (map(parse_type, _ELEMS.split()), self._mentioned_elems)
            )
            self._elems[classes] = [*usual, *mentioned] or [I1], mentioned
        return self._elems[classes]

    def size(self, key: str) -> int:
        if self._mentioned_sizes and self.dice.chance(f"{key}m", 0.15):
            return abs(self.dice.pick(f"{key}M", self._mentioned_sizes) + self.dice.pick(key, (0, 0, 1, -1)))
        return self.dice.pick(key, self.dice.pick("sizes", _SIZES))

    def _open_size(self, key: str) -> int | None:
        if self.theme_is_dynamic() and self.dice.chance(f"{key}?", 0.6):
            return None
        return 1 if self.dice.chance(f"{key}!", 0.12) else self.size(key)

    def _shape(self, key: str, want: Want) -> Shape:
        dice, like = self.dice, want.like.shape if want.like and want.like.is_shaped else None
        rank, ways = want.rank, _RESHAPINGS if want.is_reshaped else _RESEMBLANCES
        if rank is not None and dice.chance(f"{key}:h", 0.15):
            rank = None
        way = "fresh" if like is None or rank not in (None, len(like)) else dice.pick(f"{key}:s", ways)
        if like is not None and way != "fresh":
            return tuple(self._resembling(key, way, list(like)))
        if rank is None:
            rank = dice.pick(f"{key}:R", _RANKS) if dice.chance(f"{key}:r", 0.25) else self.theme_rank()
        return tuple([self._open_size(f"{key}:d{axis}") for axis in range(rank)])

    def _resembling(self, key: str, way: str, sizes: list[int | None]) -> Sequence[int | None]:
        dice = self.dice
        if way == "none":
            return ()
        if way == "axes":
            return (len(sizes),)
        if way == "permuted":
            return dice.shuffled(f"{key}:p", sizes)
        if way == "cut":
            return [size for axis, size in enumerate(sizes) if not dice.chance(f"{key}:c{axis}", 0.4)]
        if way == "regrouped":
            return self._regrouped(key, prod(2 if size is None else size for size in sizes))
        if way == "units":
            sizes = [n for axis, n in enumerate(sizes) if n != 1 or dice.chance(f"{key}:c{axis}", 0.3)]
            for new in range(min(dice.pick(f"{key}:g", (0, 1, 1, 1, 2)), MAX_RANK - len(sizes))):
                sizes.insert(dice.below(f"{key}:a{new}", len(sizes) + 1), 1)
        if way == "resized" and sizes:
            sizes[dice.below(f"{key}:a", len(sizes))] = self._open_size(f"{key}:d")
        if way == "grown":
            sizes = [
                dice.pick(f"{key}:o{d}", (1, 2, 2, 3, 3, 0)) if n == 1 else n for d, n in enumerate(sizes)
            ]
            for new in range(min(dice.pick(f"{key}:g", (0, 0, 1, 1, 2)), MAX_RANK - len(sizes))):
                sizes.insert(dice.below(f"{key}:a{new}", len(sizes) + 1), self.size(f"{key}:n{new}"))
        return sizes

    def _regrouped(self, key: str, count: int) -> list[int]:
        """Another shape with that many elements."""
        sizes = [1] * self.dice.pick(f"{key}:R", _RANKS[1:])
        factor = 2
        while count > 1 and factor <= _MAX_MENTIONED_SIZE:
            if count % factor:
                factor += 1
                continue
            sizes[self.dice.below(f"{key}:f{count}", len(sizes))] *= factor
            count //= factor
        sizes[self.dice.below(f"{key}:f", len(sizes))] *= count
        return sizes

    def blurred(self, key: str, type_: Type) -> Type:
        """Now and then, another type that the same value could have."""
        if type_.kind not in ("tensor", "memref") or not type_.shape or not self.theme_is_dynamic():
            return type_
        if not self.dice.chance(f"{key}:b", 0.2):
            return type_
        sizes = list(type_.shape)
        axis = self.dice.below(f"{key}:B", len(sizes))
        sizes[axis] = self.size(f"{key}:z") if sizes[axis] is None else None
        return shaped_type(type_.kind, tuple(sizes), type_.elem, type_.suffix)

    def with_dynamic_sizes(self, key: str, type_: Type, count: int) -> Type:
        """`type_` with just that many dynamic sizes."""
        if type_.kind not in ("tensor", "memref"):
            return type_
        sizes = [*(type_.shape or ()), *[None] * count][: max(len(type_.shape or ()), count)]
        dynamic = self.dice.shuffled(f"{key}:y", range(len(sizes)))[:count] if count else []
        shape = [
            None if axis in dynamic else self.size(f"{key}:z{axis}") if size is None else size
            for axis, size in enumerate(sizes)
        ]
        return shaped_type(type_.kind, tuple(shape), type_.elem)
