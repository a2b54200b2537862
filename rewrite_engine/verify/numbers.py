"""The numbers that find bugs: boundaries, rounding ties, and neighbours of the numbers already in play."""

import math
from collections.abc import Sequence
from functools import cache
from random import Random

from rewrite_engine.ir.data import data_key
from rewrite_engine.ir.numbers import (
    FLOAT_FORMATS,
    FloatFormat,
    Number,
    at_type,
    float_from_bits,
    float_to_bits,
)
from rewrite_engine.ir.types import Type
from rewrite_engine.verify.dice import fold_sign, unfold_sign

USUAL_FORMATS = tuple(FLOAT_FORMATS[name] for name in ("f16", "bf16", "f32"))
# An integer this narrow has so few values that all are equally worth trying.
_TINY_WIDTH = 4
# What an `inexact` rule is judged on: zero, and magnitudes from 1/8 to 8 (to 2 at 16 bits or fewer).
_MODERATE = (0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.5, 1.5, 0.25, -0.125)
_DOUBLE = FLOAT_FORMATS["f64"]


@cache
def boundaries(elem: Type) -> tuple[Number, ...]:
    """Simplest first. A position means the same at every width, so a gene can outlive a change of type."""
    numbers: list[Number]
    if elem.is_int:
        width, low = elem.width, -(1 << (elem.width - 1))
        numbers = [0, 1, -1, 2, -2, 3, low, ~low, low + 1, ~low - 1, width - 1, width, width + 1]
        numbers += [4, -low // 2, low // 2, 1 << width // 2, (1 << width // 2) - 1]
    else:
        form = FLOAT_FORMATS[elem.text]
        step, normal = 2.0 ** (1 - form.precision), 2.0 ** (1 - form.max_exponent)
        numbers = [0.0, 1.0, -1.0, -0.0, 2.0, 0.5, math.inf, -math.inf, math.nan, 3.0, -2.0, -0.5, 1.5, 2.5]
        numbers += [0.1, form.largest, -form.largest, normal, normal * step, -normal * step, 1 + step]
        numbers += [1 - step / 2, 0.5 - step / 4, 1 / step + 1, 2 / step, -math.nan]
    return tuple(at_type(number, elem) for number in numbers)


class Numbers:
    """With `moderate`, floats are finite and near 1, but for those that `near` lists."""

    def __init__(self, moderate: bool) -> None:
        self.moderate = moderate

    def _listed(self, elem: Type) -> Sequence[Number]:
        return _MODERATE if self.moderate and elem.is_float else boundaries(elem)

    def sample(
        self, random: Random, elem: Type, near: Sequence[Number], formats: Sequence[FloatFormat]
    ) -> Number:
        """`formats` are those that the number may come to be rounded to."""
        if elem.is_int:
            return at_type(_integer(random, elem, near, formats), elem)
        if not self.moderate:
            return at_type(_float(random, elem, near, formats), elem)
        if random.random() < 0.3:
            return random.choice(_MODERATE)
        if near and random.random() < 0.2:
            return at_type(random.choice(near), elem)
        return at_type(random.choice((1, 1, -1)) * 2 ** random.uniform(-3, 3 if elem.width > 16 else 1), elem)

    def gene_of(self, number: Number, elem: Type) -> int:
        listed = self._listed(elem)
        if number in listed or number != number:
            key = data_key(number)
            for position, other in enumerate(listed):
                if data_key(other) == key:
                    return position
        return len(listed) + (fold_sign(int(number)) if elem.is_int else float_to_bits(number, _DOUBLE))

    def of_gene(self, gene: int, elem: Type) -> Number:
        listed = self._listed(elem)
        if gene < len(listed):
            return listed[gene]
        gene -= len(listed)
        return at_type(unfold_sign(gene) if elem.is_int else float_from_bits(gene, _DOUBLE), elem)


def _integer(random: Random, elem: Type, near: Sequence[Number], formats: Sequence[FloatFormat]) -> Number:
    width, way = elem.width, random.random()
    if width <= _TINY_WIDTH:
        return random.getrandbits(width)
    if way < 0.3:
        return random.choice(boundaries(elem))
    if way < 0.55 and near and abs(other := random.choice(near)) < math.inf:
        n, top = int(other), 1 << (width - 1)
        related = (n, n, n, n, -n, ~n, top - n, top + n, top // (n or 1), n * random.randint(-4, 4))
        return random.choice((*related, 1 << n % width, width - n)) + random.choice((0, 0, 0, 1, -1))
    if way < 0.67:
        return random.randint(-4, 8) if way < 0.62 else random.randrange(width)
    sign = random.choice((1, 1, -1))
    if way < 0.77:
        return sign * (1 << random.randrange(width)) + random.choice((0, 0, -1, 1))
    if way < 0.92 and formats and (spare := width - 1 - (form := random.choice(formats)).precision) > 0:
        shift = random.choice((spare, random.randint(1, spare)))
        return sign * _tie(random, form, shift)
    return sign * random.getrandbits(random.choice((width, random.randint(1, width))))


def _tie(random: Random, form: FloatFormat, spare: int) -> int:
    """Halfway between two neighbours in `form`, or just beside that, with `spare` more bits than it has."""
    top = 1 << (form.precision - 1)
    kept = random.choice((top, top + 1, 2 * top - 1, top + random.randrange(top)))
    return (kept << spare) + (1 << (spare - 1)) + random.choice((0, 1, -1))


def _float(random: Random, elem: Type, near: Sequence[Number], formats: Sequence[FloatFormat]) -> Number:
    form, way = FLOAT_FORMATS[elem.text], random.random()
    if way < 0.4:
        return random.choice(boundaries(elem)[: 9 if way < 0.22 else None])
    sign, step = random.choice((1, -1)), 2.0 ** (1 - form.precision)
    if way < 0.55 and near:
        n = at_type(random.choice(near), elem)
        return random.choice((n, n, n, -n, n * (1 + step), n * (1 - step), n + sign, 1 / (n or 1)))
    if way < 0.7 and formats and (spare := form.precision - (narrow := random.choice(formats)).precision) > 0:
        exponent = random.choice((0, 0, random.randint(-8, 8), narrow.max_exponent, -narrow.max_exponent))
        return sign * math.ldexp(_tie(random, narrow, spare), exponent + 1 - form.precision)
    if way < 0.78:
        # Around the ends of integer types, among others.
        power = 2.0 ** random.choice((7, 8, 15, 16, 31, 32, 63, 64, random.randint(-12, 24)))
        return sign * random.choice((power, power, power - 1, power + 1, power - 0.5, power * (1 - step)))
    if way < 0.84:
        return random.randint(-20, 20) / 2
    if way < 0.94:
        return sign * 2 ** random.uniform(-6, 10)
    number = float_from_bits(random.getrandbits(form.exponent_bits + form.precision), form)
    return number if number == number else math.nan
