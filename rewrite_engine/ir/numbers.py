"""Numbers at a type: wrapping integers, rounding floats, and their bits."""

import math
import struct
from typing import NamedTuple

from rewrite_engine.ir.types import Type

Number = int | float
NUMBERS = (int, float)  # for isinstance, which is slow on a union that is built at each call

_DOUBLE = struct.Struct("<d")
_DOUBLE_FRACTION_BITS = 52


class FloatFormat(NamedTuple):
    """An IEEE 754 binary format. `precision` counts the hidden bit."""

    exponent_bits: int
    precision: int

    @property
    def max_exponent(self) -> int:
        return (1 << (self.exponent_bits - 1)) - 1

    @property
    def largest(self) -> float:
        return math.ldexp(2 - 2.0 ** (1 - self.precision), self.max_exponent)


# The float types that have arithmetic here. Constants of the others are opaque.
FLOAT_FORMATS = {
    "f16": FloatFormat(5, 11),
    "bf16": FloatFormat(8, 8),
    "tf32": FloatFormat(8, 11),
    "f32": FloatFormat(8, 24),
    "f64": FloatFormat(11, 53),
    "f8E5M2": FloatFormat(5, 3),
    "f8E4M3": FloatFormat(4, 4),
    "f8E3M4": FloatFormat(3, 5),
}


def has_numbers(type_: Type) -> bool:
    """Whether the elements of `type_` can be held exactly as Python numbers."""
    return (type_.is_int and type_.width > 0) or type_.elem.text in FLOAT_FORMATS


def as_unsigned(number: int, width: int) -> int:
    return number & ((1 << width) - 1)


def as_signed(number: int, width: int) -> int:
    half = 1 << (width - 1)
    return ((number + half) & (2 * half - 1)) - half


def round_float(number: Number, form: FloatFormat) -> float:
    """The nearest value of the format, ties to even, in one rounding. A NaN is kept as it is."""
    if isinstance(number, int):
        spare = number.bit_length() - form.precision
        if spare > 0:
            number = round_to_multiple(number, spare)
        if number.bit_length() > form.max_exponent + 1:
            return math.inf if number > 0 else -math.inf
        return float(number)
    if form.precision > _DOUBLE_FRACTION_BITS or not number or not math.isfinite(number):
        return number
    exponent = math.frexp(number)[1]
    if exponent > form.max_exponent + 1:
        return math.copysign(math.inf, number)
    last_place = max(exponent, 2 - form.max_exponent) - form.precision
    rounded = math.ldexp(round(math.ldexp(number, -last_place)), last_place)
    return math.copysign(math.inf if abs(rounded) > form.largest else rounded, number)


def round_to_multiple(number: int, bits: int) -> int:
    """The nearest multiple of 2**bits, ties to even."""
    quotient, remainder = divmod(number, 1 << bits)
    half = 1 << (bits - 1)
    return (quotient + (remainder > half or (remainder == half and quotient & 1))) << bits


def float_from_bits(bits: int, form: FloatFormat) -> float:
    """The value with these bits. A NaN keeps its sign and payload."""
    fraction_bits = form.precision - 1
    fraction, exponent = (
        as_unsigned(bits, fraction_bits),
        as_unsigned(bits >> fraction_bits, form.exponent_bits),
    )
    sign = bits >> (fraction_bits + form.exponent_bits) & 1
    if exponent == 2 * form.max_exponent + 1:
        wide = (
            sign << 63 | 0x7FF << _DOUBLE_FRACTION_BITS | fraction << (_DOUBLE_FRACTION_BITS - fraction_bits)
        )
        return float(_DOUBLE.unpack(wide.to_bytes(8, "little"))[0])
    significand = fraction | bool(exponent) << fraction_bits
    magnitude = math.ldexp(significand, max(exponent, 1) - form.max_exponent - fraction_bits)
    return -magnitude if sign else magnitude


def float_to_bits(number: float, form: FloatFormat) -> int:
    """The bits of a value that is already rounded to the format."""
    fraction_bits = form.precision - 1
    wide = int.from_bytes(_DOUBLE.pack(number), "little")
    sign = wide >> 63 << (fraction_bits + form.exponent_bits)
    if not math.isfinite(number):
        payload = as_unsigned(wide, _DOUBLE_FRACTION_BITS) >> (_DOUBLE_FRACTION_BITS - fraction_bits)
        if math.isnan(number) and not payload:
            payload = 1 << (fraction_bits - 1)
        return sign | (2 * form.max_exponent + 1) << fraction_bits | payload
    if not number:
        return sign
    exponent = max(math.frexp(number)[1] - 1, 1 - form.max_exponent)
    significand = int(math.ldexp(abs(number), fraction_bits - exponent))
    # The hidden bit of a normal number carries into the exponent field.
    return sign | ((exponent + form.max_exponent - 1) << fraction_bits) + significand


def at_type(number: Number, type_: Type) -> Number:
    """`number` as an element of `type_`: a bool for i1, else wrapped or rounded. Raises ValueError.

    An integer comes back in its signed reading, or the unsigned one for a `ui` type.
    """
    if not has_numbers(type_):
        raise ValueError(f"there are no constants of type {type_}")
    if type_.is_float:
        return round_float(number, FLOAT_FORMATS[type_.elem.text])
    if isinstance(number, float):
        if not number.is_integer():
            raise ValueError(f"{number} is not a whole number, so it is no {type_.elem}")
        number = int(number)
    if type_.elem.text == "i1":
        return bool(number & 1)
    return as_unsigned(number, type_.width) if type_.is_unsigned else as_signed(number, type_.width)
