"""The bits of NaNs, as LLVM defines them.

A NaN that arithmetic gives has either sign, and the default payload or that of an operand. Few ops can
tell, so the choice waits until one looks. A plain float NaN has exactly the bits that it holds.
"""

import math
from collections.abc import Iterable

from rewrite_engine.ir.numbers import FLOAT_FORMATS, FloatFormat, float_from_bits, float_to_bits
from rewrite_engine.semantics.choices import Oracle

# Payloads are kept as binary64 holds them, whatever their type.
_WIDE = FLOAT_FORMATS["f64"]
_QUIET = 1 << 51
_PAYLOAD = (1 << 52) - 1
_EXPONENT = 0x7FF << 52


class OpenNaN(float):
    """A computed NaN. Its sign is `(chosen & keep) ^ flip`, so that negation need not choose."""

    __slots__ = ("chosen", "flip", "keep", "payloads")
    payloads: frozenset[int]
    chosen: dict[str, int]  # shared with the NaNs that differ from it only in sign
    keep: int
    flip: int


def _open_nan(payloads: frozenset[int], chosen: dict[str, int], keep: int, flip: int) -> OpenNaN:
    nan = OpenNaN(math.nan)
    nan.payloads, nan.chosen, nan.keep, nan.flip = payloads, chosen, keep, flip
    return nan


def computed_nan(operands: Iterable[float], form: FloatFormat) -> OpenNaN:
    kept = _PAYLOAD & -1 << (_WIDE.precision - form.precision)
    payloads = {_QUIET}
    for operand in operands:
        if operand != operand:
            given = operand.payloads if type(operand) is OpenNaN else [float_to_bits(operand, _WIDE)]
            for bits in given:
                payloads.update((bits & kept or _QUIET, bits & kept | _QUIET))
    return _open_nan(frozenset(payloads), {}, 1, 0)


def negated(number: float) -> float:
    if type(number) is OpenNaN:
        return _open_nan(number.payloads, number.chosen, number.keep, number.flip ^ 1)
    return -number


def with_sign(number: float, negative: bool) -> float:
    if type(number) is OpenNaN:
        return _open_nan(number.payloads, number.chosen, 0, negative)
    return math.copysign(number, -1.0 if negative else 1.0)


def is_negative(number: float, oracle: Oracle) -> bool:
    """The sign bit."""
    if type(number) is not OpenNaN:
        return math.copysign(1.0, number) < 0
    if number.keep and "sign" not in number.chosen:
        number.chosen["sign"] = oracle.choose((0, 1))
    return bool(number.chosen.get("sign", 0) & number.keep ^ number.flip)


def settled(number: float, oracle: Oracle) -> float:
    """`number` with all its bits chosen."""
    if type(number) is not OpenNaN:
        return number
    if "payload" not in number.chosen:
        number.chosen["payload"] = oracle.choose([_QUIET, *sorted(number.payloads - {_QUIET})])
    return float_from_bits(is_negative(number, oracle) << 63 | _EXPONENT | number.chosen["payload"], _WIDE)
