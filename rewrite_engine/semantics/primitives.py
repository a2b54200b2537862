"""All that scalar semantics may use, besides exact arithmetic on integers and binary64 on floats.

A scalar semantics is a function of a `Primitives` and one element for each operand. It gives an element,
which may be POISON, or raises `Undefined`. It never sees a poison operand unless it asks to.
"""

from collections.abc import Callable, Mapping
from functools import cache
from struct import Struct
from typing import Any

from rewrite_engine.ir.data import Data
from rewrite_engine.ir.numbers import FLOAT_FORMATS, Number, float_from_bits, float_to_bits, round_float
from rewrite_engine.ir.types import I1, Type
from rewrite_engine.semantics.choices import Oracle
from rewrite_engine.semantics.nans import computed_nan, settled
from rewrite_engine.semantics.values import Element

Scalar = Callable[..., Any]
Reading = Callable[[int], int]

# `struct` rounds to these several times faster than `round_float`, but refuses to overflow.
_NATIVE = {
    name: (packing.pack, packing.unpack, FLOAT_FORMATS[name].largest)
    for name, packing in [("f16", Struct("<e")), ("f32", Struct("<f")), ("f64", Struct("<d"))]
}


@cache
def _readings(type_: Type) -> tuple[Reading, Reading, Reading]:
    """The signed and the unsigned reading of an integer's low bits, and the one that elements use."""
    mask = (1 << type_.width) - 1
    half = (mask + 1) >> 1

    def signed(number: int) -> int:
        return ((number + half) & mask) - half

    return signed, mask.__and__, mask.__and__ if type_.is_unsigned or type_ is I1 else signed


class Primitives:
    """The primitives at one op's element types: `source` is its first operand's, `result` its result's.

    | `signed(a)`, `unsigned(a)` | The two readings of an operand, at `source`
    | `wrap(n)`                  | An exact integer as an element of `result`
    | `round(x, *operands)`      | An exact number as a float of `result`
    | `bits(a)`, `from_bits(n)`  | The bits of an operand; the element of `result` that has these
    | `oracle`                   | Free choices, and implementation-defined results
    """

    __slots__ = ("data", "oracle", "result", "signed", "source", "unsigned", "width", "wrap")

    def __init__(self, source: Type, result: Type, data: Mapping[str, Data], oracle: Oracle) -> None:
        self.source = source
        self.result = result
        self.width = source.width
        self.data = data
        self.oracle = oracle
        self.signed, self.unsigned, _ = _readings(source)
        self.wrap = _readings(result)[2]

    def round(self, number: Number, *operands: float) -> float:
        name = self.result.text
        if number != number:
            return computed_nan(operands, FLOAT_FORMATS[name])
        if type(number) is float and name in _NATIVE:
            pack, unpack, largest = _NATIVE[name]
            if -largest <= number <= largest:
                rounded: float = unpack(pack(number))[0]
                return rounded
        return round_float(number, FLOAT_FORMATS[name])

    def bits(self, element: Element) -> int:
        if self.source.is_int:
            return self.unsigned(element)
        return float_to_bits(settled(element, self.oracle), FLOAT_FORMATS[self.source.text])

    def from_bits(self, bits: int) -> Element:
        if self.result.is_int:
            return self.wrap(bits)
        return float_from_bits(bits, FLOAT_FORMATS[self.result.text])


def spread(table: Mapping[str, Any]) -> dict[str, Any]:
    """A table with one entry for each op, from one whose keys list the ops that share an entry."""
    return {name: entry for names, entry in table.items() for name in names.split()}
