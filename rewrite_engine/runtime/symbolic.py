"""Sizes and types as a declaration sees them.

A shape function runs once per form, on stand-ins for the operands. Each dynamic size that it computes
remembers how, so the one run gives both the result's type and the recipe that `reify_dim` builds.
"""

import math
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, NamedTuple, TypeGuard

from rewrite_engine.ir.data import DynamicSize
from rewrite_engine.ir.diagnostics import NotKnown
from rewrite_engine.ir.types import INDEX, Type, shaped_type

# How a size follows from the operands. The leaves are "dim" (operand, axis), "element" (operand, position),
# "operand" (operand) and "unknown".
LEAVES = ("dim", "element", "operand")


def _untraced(self: "Size", other: object) -> Any:
    """Arithmetic that gives a `?` for which there is no recipe."""
    return Size("unknown") if isinstance(other, int | float | Size) else NotImplemented


def _operator(how: str, swapped: bool = False, identity: int | None = None) -> Callable[..., Any]:
    def method(self: "Size", other: object) -> Any:
        if not isinstance(other, int | Size):
            return _untraced(self, other)
        if type(other) is int and other == identity:
            return self
        if type(other) is int and other == 0 and how == "mul":
            return 0
        return Size(how, other, self) if swapped else Size(how, self, other)

    return method


class Size(DynamicSize):
    """A dynamic size, or a condition on one."""

    __slots__ = ("how", "parts")

    def __init__(self, how: str, *parts: Any) -> None:
        self.how = how
        self.parts = parts

    __add__ = __radd__ = _operator("add", identity=0)
    __mul__ = __rmul__ = _operator("mul", identity=1)
    __sub__, __rsub__ = _operator("sub", identity=0), _operator("sub", swapped=True)
    __floordiv__, __rfloordiv__ = _operator("div", identity=1), _operator("div", swapped=True)
    __mod__, __rmod__ = _operator("mod"), _operator("mod", swapped=True)
    __eq__, __ne__ = _operator("eq"), _operator("ne")
    __lt__, __gt__ = _operator("lt"), _operator("lt", swapped=True)
    __le__, __ge__ = _operator("le"), _operator("le", swapped=True)

    def __neg__(self) -> Any:  # type: ignore[override]
        return Size("sub", 0, self)

    def __pos__(self) -> Any:
        return self

    def __invert__(self) -> Any:
        return -1 - self

    def __abs__(self) -> Any:
        return Size("max", self, -self)

    def __lshift__(self, other: object) -> Any:
        return self * (1 << other) if _is_small(other) else _untraced(self, other)

    def __rshift__(self, other: object) -> Any:
        return self // (1 << other) if _is_small(other) else _untraced(self, other)

    def __pow__(self, other: object) -> Any:
        return math.prod([self] * other) if _is_small(other) else _untraced(self, other)

    __rlshift__ = __rrshift__ = __rpow__ = __truediv__ = __rtruediv__ = _untraced
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = _untraced


def _is_small(amount: object) -> TypeGuard[int]:
    """Whether a shift or a power by it can make sense of a size."""
    return type(amount) is int and 0 <= amount < INDEX.width - 1


class OpenType:
    """A type whose dynamic sizes are `Size`s. `type` is None if the graph does not give it."""

    __slots__ = ("shape", "type")

    def __init__(self, type_: Type | None, shape: tuple[Any, ...] | None) -> None:
        self.type = type_
        self.shape = shape

    @staticmethod
    def of(type_: Type | None, operand: int | None = None) -> "OpenType":
        """The type of that operand, or with none a type whose dynamic sizes cannot be computed."""
        if type_ is None or type_.shape is None or type_.is_static:
            return OpenType(type_, type_.shape if type_ else None)
        how = "unknown" if operand is None else "dim"
        sizes = (Size(how, operand, axis) if size is None else size for axis, size in enumerate(type_.shape))
        return OpenType(type_, tuple(sizes))

    @staticmethod
    def shaped(kind: str, shape: tuple[Any, ...], elem: Type, suffix: str = "") -> "OpenType":
        static = tuple([size if type(size) is int else None for size in shape])
        return OpenType(shaped_type(kind, static, elem, suffix), shape)

    def refined(self, other: "OpenType") -> "OpenType":
        """What this and a compatible type say together."""
        if self.type is None or self.shape is None:
            return other
        if other.shape is None or self.type is other.type:
            return self
        pairs = zip(self.shape, other.shape, strict=True)
        shape = tuple([theirs if type(theirs) is int else ours for ours, theirs in pairs])
        if all(ours is new for ours, new in zip(self.shape, shape, strict=True)):
            return self
        return OpenType.shaped(self.type.kind, shape, self.type.elem, self.type.suffix)

    def __eq__(self, other: object) -> bool:
        theirs = other.type if isinstance(other, OpenType) else other
        if self.type is None or theirs is None:
            raise NotKnown("the graph does not give a type")
        return self.type is theirs

    def __hash__(self) -> int:
        return hash(self.type)


class OneOf(NamedTuple):
    """A result type written `A | B`: the first is inferred, and any of them fits."""

    options: tuple[Any, ...]


class Operand(Size):
    """The stand-in for an operand: a type to type functions, and a size to arithmetic."""

    __slots__ = ("open", "type")

    def __init__(self, index: int, type_: Type | None) -> None:
        super().__init__("operand", index)
        self.type = type_
        self.open = OpenType.of(type_, index)


# Three-valued logic: a condition is true, false, or a Size.


def every(conditions: Iterable[Any]) -> Any:
    return _connect("and", False, conditions)


def some(conditions: Iterable[Any]) -> Any:
    return _connect("or", True, conditions)


def _connect(how: str, decisive: bool, conditions: Iterable[Any]) -> Any:
    undecided = []
    for condition in conditions:
        if isinstance(condition, Size):
            undecided.append(condition)
        elif bool(condition) is decisive:
            return decisive
    return reduce(lambda a, b: Size(how, a, b), undecided) if undecided else not decisive


def both(left: Any, right: Callable[[], Any]) -> Any:
    return every((left, right())) if isinstance(left, Size) else left and right()


def either(left: Any, right: Callable[[], Any]) -> Any:
    return some((left, right())) if isinstance(left, Size) else left or right()


def negate(condition: Any) -> Any:
    return Size("not", condition) if isinstance(condition, Size) else not condition


def choose(condition: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    if not isinstance(condition, Size):
        return then() if condition else otherwise()
    first, second = then(), otherwise()
    if not isinstance(first, int | Size) or not isinstance(second, int | Size):
        raise NotKnown("a choice depends on a dynamic size")
    return (
        first
        if type(first) is type(second) is int and first == second
        else Size("if", condition, first, second)
    )


def equal(left: Any, right: Any) -> Any:
    if type(left) is tuple and type(right) is tuple:
        return len(left) == len(right) and every(map(equal, left, right))
    return left == right


def unequal(left: Any, right: Any) -> Any:
    return negate(equal(left, right)) if type(left) is tuple else left != right
