"""The scalar semantics of ops whose first operand is a float.

Each computes in binary64 and rounds once. For `+ - * /` and `sqrt` that is the correctly rounded result,
because binary64 has more than twice the precision of every narrower format.
"""

import math
import operator
from collections.abc import Callable

from rewrite_engine.ir.numbers import (
    FLOAT_FORMATS,
    float_from_bits,
    float_to_bits,
    round_to_multiple,
)
from rewrite_engine.ir.types import I1
from rewrite_engine.semantics import libm
from rewrite_engine.semantics.integers import RELATIONS, hlo_relation
from rewrite_engine.semantics.nans import is_negative, negated, with_sign
from rewrite_engine.semantics.primitives import Primitives, Scalar, spread
from rewrite_engine.semantics.values import POISON, Element


def _rounded(exact: libm.Function) -> Scalar:
    return lambda p, a, b=None: p.round(exact(a), a) if b is None else p.round(exact(a, b), a, b)


def _zeros_ordered(number: float) -> tuple[float, float]:
    return number, math.copysign(1.0, number)


def _extremum(pick: Callable[..., float]) -> Scalar:
    """NaN wins, and -0.0 is below 0.0."""
    return lambda p, a, b: pick(a, b, key=_zeros_ordered) if a == a and b == b else p.round(math.nan, a, b)


_minimum = _extremum(min)
_maximum = _extremum(max)


def _numeric_extremum(ordered: Scalar) -> Scalar:
    """A number wins over NaN, and either zero over the other."""

    def compute(p: Primitives, a: float, b: float) -> Element:
        if (a != a) != (b != b):
            return a if a == a else b
        result = ordered(p, a, b)
        if a == b and _zeros_ordered(a) != _zeros_ordered(b):
            return p.oracle.choose((result, -result))
        return result

    return compute


def _fused_multiply_add(p: Primitives, a: float, b: float, c: float) -> float:
    if not (math.isfinite(a) and math.isfinite(b) and a and b):
        return p.round(a * b + c, a, b, c)
    if not math.isfinite(c):
        return p.round(c, c)
    (a_top, a_bottom), (b_top, b_bottom), (c_top, c_bottom) = map(float.as_integer_ratio, (a, b, c))
    top = a_top * b_top * c_bottom + c_top * a_bottom * b_bottom
    scale = (a_bottom * b_bottom * c_bottom).bit_length() - 1
    form = FLOAT_FORMATS[p.result.text]
    spare = max(top.bit_length(), scale + 2 - form.max_exponent) - form.precision
    nearest = abs(round_to_multiple(top, spare) if spare > 0 else top)
    magnitude = math.inf if nearest.bit_length() - scale > form.max_exponent + 1 else nearest / (1 << scale)
    return -magnitude if top < 0 else magnitude


def _truncate(p: Primitives, a: float) -> float:
    nearest, mode = p.round(a, a), p.data.get("roundingmode") or "to_nearest_even"
    if mode == "to_nearest_even" or nearest == a or a != a:
        return nearest
    form = FLOAT_FORMATS[p.result.text]
    inner_bits = float_to_bits(nearest, form) - (abs(nearest) > abs(a))
    inner, outer = float_from_bits(inner_bits, form), float_from_bits(inner_bits + 1, form)
    if mode == "to_nearest_away":
        return outer if a - inner == outer - a else nearest
    return outer if mode == ("upward" if a > 0 else "downward") else inner


def _compare(p: Primitives, a: float, b: float) -> bool:
    predicate: str = p.data["predicate"]
    if a != a or b != b:
        return predicate[0] in "ut"
    relation = RELATIONS.get(predicate[1:])
    return relation(a, b) if relation else predicate in ("ord", "true")


def _integer_range(p: Primitives, signed: bool) -> range:
    count = 1 << p.result.width
    return range(-count // 2, count // 2) if signed else range(count)


def _to_integer(signed: bool) -> Scalar:
    return lambda p, a: p.wrap(int(a)) if math.isfinite(a) and int(a) in _integer_range(p, signed) else POISON


def _hlo_convert(p: Primitives, a: float) -> Element:
    if p.result.is_float:
        return a if p.result is p.source else p.round(a, a)
    if p.result is I1:
        return a != 0
    held = _integer_range(p, not p.result.is_unsigned)
    if math.isfinite(a) and int(a) in held:
        return int(a)
    saturated = 0 if a != a else held[-1] if a > 0 else held[0]
    return p.wrap(p.oracle.implementation_defined(saturated, saturated ^ 3))


def _hlo_compare(p: Primitives, a: float, b: float) -> bool:
    relation = hlo_relation(p, "FLOAT", "TOTALORDER")
    if p.data.get("compare_type") != "TOTALORDER":
        return relation(a, b)
    magnitude = (1 << (p.width - 1)) - 1
    return relation(*[bits if bits >= 0 else bits ^ magnitude for bits in map(p.signed, map(p.bits, (a, b)))])


def _reduce_precision(p: Primitives, a: float) -> float:
    if a != a:
        return p.round(a, a) if p.data["mantissa_bits"] else math.inf  # a NaN needs a mantissa bit
    form = FLOAT_FORMATS[p.source.text]
    dropped = form.precision - 1 - p.data["mantissa_bits"]
    if dropped > 0:
        a = p.from_bits(round_to_multiple(p.bits(a), dropped))
    if p.data["exponent_bits"] < form.exponent_bits:
        max_exponent = (1 << (p.data["exponent_bits"] - 1)) - 1
        if abs(a) >= 2.0 ** (max_exponent + 1):
            return math.copysign(math.inf, a)
        if abs(a) < 2.0 ** (1 - max_exponent):
            return math.copysign(0.0, a)
    return a


def _is_normal(p: Primitives, a: float) -> bool:
    return 2.0 ** (1 - FLOAT_FORMATS[p.source.text].max_exponent) <= abs(a) < math.inf


def _clamp(p: Primitives, a: float, low: float, high: float) -> Element:
    return POISON if low > high else _maximum(p, _minimum(p, a, high), low)


_AT_ZERO = {0.0: -math.inf}

_ROUNDED: dict[str, libm.Function] = {
    "add arith.addf stablehlo.add": operator.add,
    "sub arith.subf stablehlo.subtract": operator.sub,
    "mul arith.mulf stablehlo.multiply": operator.mul,
    "div arith.divf stablehlo.divide": libm.divide,
    "arith.remf stablehlo.remainder": libm.fmod,
    "arith.extf": float,
    "chlo.square": lambda x: x * x,
    "math.powf stablehlo.power": libm.power,
    "math.sqrt stablehlo.sqrt": libm.sqrt,
    "math.rsqrt stablehlo.rsqrt": lambda x: libm.divide(1.0, libm.sqrt(x)),
    "math.cbrt stablehlo.cbrt": math.cbrt,
    "math.exp stablehlo.exponential": libm.exp,
    "math.exp2": libm.total(math.exp2),
    "math.expm1 stablehlo.exponential_minus_one": libm.total(math.expm1),
    "math.log stablehlo.log": libm.total(math.log, _AT_ZERO),
    "math.log2": libm.total(math.log2, _AT_ZERO),
    "math.log10": libm.total(math.log10, _AT_ZERO),
    "math.log1p stablehlo.log_plus_one": libm.total(math.log1p, {-1.0: -math.inf}),
    "stablehlo.logistic": libm.logistic,
    "math.sin stablehlo.sine": libm.total(math.sin),
    "math.cos stablehlo.cosine": libm.total(math.cos),
    "math.tan stablehlo.tan chlo.tan": libm.total(math.tan),
    "math.asin chlo.asin": libm.total(math.asin),
    "math.acos chlo.acos": libm.total(math.acos),
    "math.atan chlo.atan": math.atan,
    "math.atan2 stablehlo.atan2": math.atan2,
    "math.sinh chlo.sinh": libm.total(math.sinh, odd=True),
    "math.cosh chlo.cosh": libm.total(math.cosh),
    "math.tanh stablehlo.tanh": math.tanh,
    "math.asinh chlo.asinh": math.asinh,
    "math.acosh chlo.acosh": libm.total(math.acosh),
    "math.atanh chlo.atanh": libm.total(math.atanh, {1.0: math.inf, -1.0: -math.inf}),
    "math.erf chlo.erf": math.erf,
    "math.erfc chlo.erfc": math.erfc,
    "math.ceil stablehlo.ceil": libm.integral(math.ceil),
    "math.floor stablehlo.floor": libm.integral(math.floor),
    "math.trunc": libm.integral(math.trunc),
    "math.round stablehlo.round_nearest_afz": libm.integral(libm.half_away),
    "math.roundeven stablehlo.round_nearest_even": libm.integral(round),
    "stablehlo.sign": lambda x: math.copysign(1.0, x) if x and x == x else x,
}

ON_FLOATS: dict[str, Scalar] = spread(
    {
        **{names: _rounded(exact) for names, exact in _ROUNDED.items()},
        "neg arith.negf stablehlo.negate": lambda p, a: negated(a),
        "math.absf stablehlo.abs": lambda p, a: with_sign(a, False),
        "math.copysign": lambda p, a, b: with_sign(a, is_negative(b, p.oracle)),
        "min arith.minimumf stablehlo.minimum": _minimum,
        "max arith.maximumf stablehlo.maximum": _maximum,
        "arith.minnumf": _numeric_extremum(_minimum),
        "arith.maxnumf": _numeric_extremum(_maximum),
        "arith.cmpf": _compare,
        "arith.truncf": _truncate,
        "arith.fptosi": _to_integer(signed=True),
        "arith.fptoui": _to_integer(signed=False),
        "math.fma": _fused_multiply_add,
        "math.fpowi": lambda p, a, n: p.round(libm.integer_power(a, n), a),
        "math.clampf": _clamp,
        "math.isnan": lambda p, a: a != a,
        "math.isinf chlo.is_inf": lambda p, a: math.isinf(a),
        "math.isfinite stablehlo.is_finite": lambda p, a: math.isfinite(a),
        "math.isnormal": _is_normal,
        "stablehlo.clamp": lambda p, low, a, high: _minimum(p, _maximum(p, a, low), high),
        "stablehlo.compare": _hlo_compare,
        "stablehlo.convert": _hlo_convert,
        "stablehlo.reduce_precision": _reduce_precision,
        "stablehlo.real": lambda p, a: a,
        "stablehlo.imag": lambda p, a: 0.0,
    }
)
