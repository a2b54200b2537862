"""Rounding and bit patterns, against NumPy, ml_dtypes and exact fractions."""

import math
import random
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from support.interpreting import one_op

from rewrite_engine.ir.numbers import FLOAT_FORMATS, float_from_bits, float_to_bits, round_float

DTYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E4M3": ml_dtypes.float8_e4m3,
    "f8E3M4": ml_dtypes.float8_e3m4,
}


def patterns(name):
    width = 8 * np.dtype(DTYPES[name]).itemsize
    draw = random.Random(0).getrandbits
    bits = range(1 << width) if width <= 16 else [*range(99), *[draw(width) for _ in range(5000)]]
    return np.array(bits, f"u{width // 8}")


def widened(array):
    with np.errstate(all="ignore"):
        return array.astype(np.float64).tolist()


@pytest.mark.parametrize("name", DTYPES)
def test_bits_are_those_of_numpy(name):
    form, bits = FLOAT_FORMATS[name], patterns(name)
    ours = [float_from_bits(pattern, form) for pattern in bits.tolist()]
    assert list(map(repr, ours)) == list(map(repr, widened(bits.view(DTYPES[name]))))
    assert [float_to_bits(number, form) for number in ours] == bits.tolist()


@pytest.mark.parametrize("name", [name for name in DTYPES if name != "f64"])
def test_ties_and_their_neighbours_round_as_in_numpy(name):
    form = FLOAT_FORMATS[name]
    # ml_dtypes goes through f32, so only inputs that f32 holds are rounded once.
    wide = np.float64 if name in ("f16", "f32") else np.float32
    below = [float_from_bits(bits, form) for bits in patterns(name).tolist()[::3]] + [form.largest, 0.0]
    below = [number for number in below if math.isfinite(number)]
    ties = [math.copysign(abs(x) + spacing(x, form) / 2, x) for x in below]
    with np.errstate(all="ignore"):
        middle = np.array(ties, wide)
        inputs = np.concatenate([middle, np.nextafter(middle, wide(0)), np.nextafter(middle, middle * 2)])
        expected = widened(inputs.astype(DTYPES[name]))
    assert [repr(round_float(number, form)) for number in widened(inputs)] == list(map(repr, expected))


def spacing(number, form):
    exponent = max(math.frexp(number)[1] if number else -math.inf, 2 - form.max_exponent)
    return 2.0 ** (exponent - form.precision)


def test_wide_numbers_are_rounded_once():
    form, draw = FLOAT_FORMATS["f32"], random.Random(0)
    numbers = [
        sign * ((draw.getrandbits(24) << 1 | 1) << draw.randrange(1, 38)) + nudge
        for sign in (1, -1)
        for nudge in (-1, 0, 1)
        for _ in range(500)
    ]
    assert [round_float(n, form) for n in numbers] == np.array(numbers, np.int64).astype(np.float32).tolist()
    assert round_float(2**60 + 2**52 + 1, FLOAT_FORMATS["bf16"]) == 2**60 + 2**53
    assert round_float(1 + 2**-8 + 2**-40, FLOAT_FORMATS["bf16"]) == 1 + 2**-7
    assert round_float(-(2**2000), FLOAT_FORMATS["f64"]) == -math.inf


def test_fused_multiply_add_rounds_the_exact_result():
    fma, draw = one_op("math.fma", ["f64"] * 3, "f64"), random.Random(0)
    for _ in range(2000):
        a, b = (math.ldexp(draw.uniform(-1, 1), draw.choice([0, 3, -530])) for _ in range(2))
        c = draw.choice([-a * b, draw.uniform(-1, 1), 5e-324])
        assert fma.run([a, b, c]).outputs == [float(Fraction(a) * Fraction(b) + Fraction(c))]


@pytest.mark.parametrize(
    ("number", "even", "downward", "upward", "toward_zero", "away"),
    [
        (2049.0, 2048.0, 2048.0, 2050.0, 2048.0, 2050.0),
        (-2048.5, -2048.0, -2050.0, -2048.0, -2048.0, -2048.0),
        (2051.0, 2052.0, 2050.0, 2052.0, 2050.0, 2052.0),
        (1e9, math.inf, 65504.0, math.inf, 65504.0, math.inf),
        (-1e-9, -0.0, -(2**-24), -0.0, -0.0, -0.0),
        (3.0, 3.0, 3.0, 3.0, 3.0, 3.0),
    ],
)
def test_rounding_modes(number, even, downward, upward, toward_zero, away):
    modes = ["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"]
    found = [one_op("arith.truncf", ["f64"], "f16", roundingmode=m).run([number]).outputs[0] for m in modes]
    assert repr(found) == repr([even, downward, upward, toward_zero, away])
