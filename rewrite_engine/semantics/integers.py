"""The scalar semantics of ops whose first operand is an integer.

`arith` picks a reading by the op, and the prelude by the type. StableHLO computes on the elements as they
are held: signed, but for `ui` types and booleans.
"""

import operator
from collections.abc import Callable

from rewrite_engine.ir.types import I1
from rewrite_engine.semantics.errors import Undefined
from rewrite_engine.semantics.primitives import Primitives, Reading, Scalar, spread
from rewrite_engine.semantics.values import POISON, Element

Binary = Callable[[int, int], int]

RELATIONS: dict[str, Callable[[Element, Element], bool]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}


def _by_type(p: Primitives) -> Reading:
    return p.unsigned if p.source.is_unsigned else p.signed


_signed = operator.attrgetter("signed")
_unsigned = operator.attrgetter("unsigned")


def _wrapping(exact: Binary) -> Scalar:
    def compute(p: Primitives, a: int, b: int) -> Element:
        for flag in p.data.get("overflowFlags", ()):
            read = p.signed if flag == "nsw" else p.unsigned
            whole = exact(read(a), read(b))
            if whole != read(whole):
                return POISON
        return p.wrap(exact(a, b))

    return compute


def _at_reading(exact: Binary, reading: Callable[[Primitives], Reading]) -> Scalar:
    return lambda p, a, b: p.wrap(exact(reading(p)(a), reading(p)(b)))


def _quotient(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _remainder(a: int, b: int) -> int:
    return a - b * _quotient(a, b)


def _ceiling(a: int, b: int) -> int:
    return -(-a // b)


def _division(exact: Binary, reading: Callable[[Primitives], Reading]) -> Scalar:
    def compute(p: Primitives, a: Element, b: Element) -> Element:
        if not b:
            raise Undefined("division by poison" if b is POISON else "division by zero")
        read = reading(p)
        divisor = read(b)
        if a is POISON:
            # A rewrite may turn poison into the minimum, and must not make the program undefined.
            if divisor == -1:
                raise Undefined("division of poison, which may be the minimum, by -1")
            return POISON
        dividend = read(a)
        if divisor == -1 and read(-dividend) != -dividend:
            raise Undefined("division of the minimum by -1")
        if p.data.get("isExact") and dividend % divisor:
            return POISON
        return p.wrap(exact(dividend, divisor))

    return compute


def _shift_left(p: Primitives, a: int, b: int) -> Element:
    amount = p.unsigned(b)
    if amount >= p.width:
        return POISON
    return _wrapping(lambda number, _: number << amount)(p, a, b)


def _shift_right(reading: Callable[[Primitives], Reading]) -> Scalar:
    def compute(p: Primitives, a: int, b: int) -> Element:
        amount = p.unsigned(b)
        if amount >= p.width or (p.data.get("isExact") and a % (1 << amount)):
            return POISON
        return p.wrap(reading(p)(a) >> amount)

    return compute


def _truncate(p: Primitives, a: int) -> Element:
    flags, width = p.data.get("overflowFlags", ()), p.result.width
    if "nuw" in flags and p.unsigned(a) >> width:
        return POISON
    if "nsw" in flags and p.signed(a) >> (width - 1) not in (0, -1):
        return POISON
    return p.wrap(a)


def _compare(p: Primitives, a: int, b: int) -> bool:
    predicate = p.data["predicate"]
    read = p.unsigned if predicate[0] == "u" else p.signed
    return RELATIONS[predicate[-2:]](read(a), read(b))


def _extended_product(reading: Callable[[Primitives], Reading]) -> Scalar:
    def compute(p: Primitives, a: int, b: int) -> tuple[int, int]:
        product = reading(p)(a) * reading(p)(b)
        return p.wrap(product), p.wrap(product >> p.width)

    return compute


def _power(p: Primitives, base: int, exponent: int) -> int:
    if exponent < 0:
        return p.wrap(base ** (exponent & 1)) if abs(base) == 1 else 0
    return p.wrap(pow(base, exponent, 1 << p.width))


def _signed_power(p: Primitives, a: int, b: int) -> int:
    if not a and p.signed(b) < 0:
        raise Undefined("zero to a negative power divides by zero")
    return _power(p, p.signed(a), p.signed(b))


def _hlo_divide(p: Primitives, a: int, b: int) -> int:
    return p.wrap(_quotient(a, b) if b else p.oracle.implementation_defined(-1, 2 * a + 6))


def _hlo_remainder(p: Primitives, a: int, b: int) -> int:
    return p.wrap(_remainder(a, b) if b else p.oracle.implementation_defined(a, a + 3))


def _hlo_compare(p: Primitives, a: int, b: int) -> bool:
    wanted = "UNSIGNED" if p.source.is_unsigned or p.source is I1 else "SIGNED"
    return hlo_relation(p, wanted)(a, b)


def hlo_relation(p: Primitives, *allowed: str) -> Callable[[Element, Element], bool]:
    """The relation of a `compare`, whose type of comparison has to suit its elements."""
    given = p.data.get("compare_type") or "NOTYPE"
    if given != "NOTYPE" and given not in allowed:
        raise Undefined(f"a {given} comparison of {p.source} elements")
    return RELATIONS[p.data["comparison_direction"].lower()]


def _hlo_convert(p: Primitives, a: int) -> Element:
    return p.round(a) if p.result.is_float else a != 0 if p.result is I1 else p.wrap(a)


DIVISIONS: dict[str, Scalar] = {
    "div": _division(_quotient, _by_type),
    "arith.divsi": _division(_quotient, _signed),
    "arith.divui": _division(_quotient, _unsigned),
    "arith.remsi": _division(_remainder, _signed),
    "arith.remui": _division(_remainder, _unsigned),
    "arith.ceildivsi": _division(_ceiling, _signed),
    "arith.ceildivui": _division(_ceiling, _unsigned),
    "arith.floordivsi": _division(operator.floordiv, _signed),
}

ON_INTEGERS: dict[str, Scalar] = DIVISIONS | spread(
    {
        "add arith.addi": _wrapping(operator.add),
        "sub arith.subi stablehlo.subtract": _wrapping(operator.sub),
        "mul arith.muli stablehlo.multiply": _wrapping(operator.mul),
        "neg stablehlo.negate": lambda p, a: p.wrap(-a),
        "arith.andi stablehlo.and": lambda p, a, b: a & b,
        "arith.ori stablehlo.or": lambda p, a, b: a | b,
        "arith.xori stablehlo.xor": lambda p, a, b: a ^ b,
        "min": _at_reading(min, _by_type),
        "max": _at_reading(max, _by_type),
        "arith.minsi": _at_reading(min, _signed),
        "arith.maxsi": _at_reading(max, _signed),
        "arith.minui": _at_reading(min, _unsigned),
        "arith.maxui": _at_reading(max, _unsigned),
        "arith.shli": _shift_left,
        "arith.shrsi": _shift_right(_signed),
        "arith.shrui": _shift_right(_unsigned),
        "arith.cmpi": _compare,
        "arith.addui_extended": lambda p, a, b: (p.wrap(a + b), (p.unsigned(a) + p.unsigned(b)) >> p.width),
        "arith.mulsi_extended": _extended_product(_signed),
        "arith.mului_extended": _extended_product(_unsigned),
        "arith.extsi arith.index_cast": lambda p, a: p.wrap(p.signed(a)),
        "arith.extui arith.index_castui": lambda p, a: p.wrap(p.unsigned(a)),
        "arith.trunci": _truncate,
        "arith.sitofp": lambda p, a: p.round(p.signed(a)),
        "arith.uitofp": lambda p, a: p.round(p.unsigned(a)),
        "math.absi": lambda p, a: p.wrap(abs(p.signed(a))),
        "math.ctlz stablehlo.count_leading_zeros": lambda p, a: p.wrap(p.width - p.unsigned(a).bit_length()),
        "math.cttz": lambda p, a: p.wrap(p.unsigned((a & -a) - 1).bit_length()),
        "math.ctpop stablehlo.popcnt": lambda p, a: p.wrap(p.unsigned(a).bit_count()),
        "math.ipowi": _signed_power,
        "stablehlo.add": lambda p, a, b: a | b if p.source is I1 else p.wrap(a + b),
        "stablehlo.divide": _hlo_divide,
        "stablehlo.remainder": _hlo_remainder,
        "stablehlo.power": _power,
        "stablehlo.minimum": lambda p, a, b: min(a, b),
        "stablehlo.maximum": lambda p, a, b: max(a, b),
        "stablehlo.clamp": lambda p, low, a, high: min(max(a, low), high),
        "stablehlo.abs": lambda p, a: p.wrap(abs(a)),
        "stablehlo.sign": lambda p, a: (a > 0) - (a < 0),
        "stablehlo.not": lambda p, a: p.wrap(-1 - a),
        "stablehlo.shift_left": lambda p, a, b: p.wrap(a << min(p.unsigned(b), p.width)),
        "stablehlo.shift_right_arithmetic": lambda p, a, b: p.wrap(p.signed(a) >> p.unsigned(b)),
        "stablehlo.shift_right_logical": lambda p, a, b: p.wrap(p.unsigned(a) >> p.unsigned(b)),
        "stablehlo.compare": _hlo_compare,
        "stablehlo.convert": _hlo_convert,
        "chlo.square": lambda p, a: p.wrap(a * a),
    }
)
