"""C's math library in binary64. Where Python's raises, these give what C gives."""

import math
from collections.abc import Callable
from math import copysign, inf, nan

Function = Callable[..., float]


def total(function: Function, poles: dict[float, float] | None = None, odd: bool = False) -> Function:
    """`function`, but NaN outside its domain, and infinite at its `poles` or on overflow."""

    def compute(x: float) -> float:
        try:
            return function(x)
        except ValueError:
            return poles.get(x, nan) if poles else nan
        except OverflowError:
            return copysign(inf, x) if odd else inf

    return compute


def integral(function: Callable[[float], int]) -> Function:
    """A rounding to a whole number that keeps the sign of a zero, infinities and NaN."""
    return lambda x: copysign(function(x), x) if math.isfinite(x) else x


def half_away(x: float) -> int:
    whole = math.trunc(x)
    return whole + int(copysign(1, x)) if abs(x - whole) >= 0.5 else whole


def divide(a: float, b: float) -> float:
    return a / b if b else a * copysign(inf, b)


def fmod(a: float, b: float) -> float:
    return math.fmod(a, b) if b and math.isfinite(a) else nan


def power(a: float, b: float) -> float:
    try:
        return math.pow(a, b)
    except (ValueError, OverflowError):
        if a < 0 and not b.is_integer():
            return nan
        return copysign(inf, a) if b % 2 == 1 else inf


def integer_power(a: float, exponent: int) -> float:
    # A huge exponent loses its last bit as a float, and with it the sign of the result.
    magnitude = power(abs(a), float(max(-(2**64), min(exponent, 2**64))))
    return copysign(magnitude, a) if exponent & 1 else magnitude


sqrt = total(math.sqrt)
exp = total(math.exp)


def logistic(x: float) -> float:
    return 1 / (1 + exp(-x)) if x > 0 else exp(x) / (1 + exp(x))
