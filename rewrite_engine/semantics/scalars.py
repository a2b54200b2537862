"""An elementwise op as a kernel: a function from one element of each operand to one of each result."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

from rewrite_engine.ir.data import Data, data_key
from rewrite_engine.ir.types import I1, Type
from rewrite_engine.semantics.choices import Oracle
from rewrite_engine.semantics.floats import ON_FLOATS
from rewrite_engine.semantics.integers import DIVISIONS, ON_INTEGERS
from rewrite_engine.semantics.primitives import Primitives, Scalar
from rewrite_engine.semantics.values import POISON, Element

Kernel = Callable[..., Any]

SELECTS = ("arith.select", "stablehlo.select")
BITCASTS = ("arith.bitcast", "stablehlo.bitcast_convert")
ELEMENTWISE = frozenset([*ON_INTEGERS, *ON_FLOATS, *SELECTS, *BITCASTS])


def scalar_kernel(
    origin: str, operands: Sequence[Type], results: Sequence[Type], data: Mapping[str, Data], oracle: Oracle
) -> Kernel | None:
    """None if the op has no semantics at these types. With several results the kernel gives a tuple."""
    if origin in SELECTS:
        return _select
    source = operands[0].elem
    scalar = _bitcast if origin in BITCASTS else (ON_INTEGERS if source.is_int else ON_FLOATS).get(origin)
    if scalar is None:
        return None
    p = Primitives(source, results[0].elem, data, oracle)
    if source.is_int and origin in DIVISIONS:  # the only ops to which poison can be worse than poison
        return partial(scalar, p)
    if origin == "math.fpowi" and operands[1].elem is I1:
        scalar = partial(_with_signed_bit, scalar)
    if flags := data.get("fastmath"):
        scalar = _with_fast_math(scalar, flags, oracle)
    return _passing_poison(
        scalar, p, len(operands), POISON if len(results) == 1 else (POISON,) * len(results)
    )


def _select(condition: Element, a: Element, b: Element) -> Element:
    return POISON if condition is POISON else a if condition else b


def _bitcast(p: Primitives, a: Element) -> Element:
    return a if p.source is p.result else p.from_bits(p.bits(a))


def _with_signed_bit(scalar: Scalar, p: Primitives, a: float, bit: int) -> Element:
    return scalar(p, a, -bit)


def _passing_poison(scalar: Scalar, p: Primitives, count: int, poison: Any) -> Kernel:
    if count == 1:
        return lambda a: poison if a is POISON else scalar(p, a)
    if count == 2:
        return lambda a, b: poison if a is POISON or b is POISON else scalar(p, a, b)
    return lambda *operands: poison if POISON in operands else scalar(p, *operands)


def _with_fast_math(scalar: Scalar, flags: Sequence[str], oracle: Oracle) -> Scalar:
    """The other flags allow inexact rewrites, and change no value."""
    no_nans, no_infinities = "nnan" in flags, "ninf" in flags
    frees_zeros = "nsz" in flags and not oracle.folding

    def is_ruled_out(number: Element) -> bool:
        return no_nans if number != number else no_infinities and number in (math.inf, -math.inf)

    def readings(number: Element) -> tuple[Element, ...]:
        return (number, -number) if frees_zeros and type(number) is float and not number else (number,)

    def compute(p: Primitives, *operands: Element) -> Element:
        if any(map(is_ruled_out, operands)):
            return POISON
        if frees_zeros:
            results = [scalar(p, *variant) for variant in product(*map(readings, operands))]
            options = {data_key(option): option for result in results for option in readings(result)}
            result = oracle.choose(list(options.values()))
        else:
            result = scalar(p, *operands)
        return POISON if is_ruled_out(result) else result

    return compute
