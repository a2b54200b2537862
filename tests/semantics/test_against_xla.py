"""JAX functions give the same here as under XLA, at the corners that StableHLO's own cases leave out."""

import itertools
import random

import numpy as np
import pytest
from support.interpreting import bound

from rewrite_engine.semantics.interpreter import PROGRAM_STEPS, Program
from rewrite_engine.semantics.values import Tensor


@pytest.fixture(scope="module")
def jax(jaxlib):
    import jax

    return jax


def assert_agrees(jax, function, *arrays):
    lowered = jax.jit(function, keep_unused=True).lower(*arrays)
    text = lowered.compiler_ir().operation.get_asm(print_generic_op_form=True)
    prepared = Program(*bound(text), steps=PROGRAM_STEPS)
    outcome = prepared.run([Tensor(array.shape, array.ravel().tolist()) for array in arrays])
    assert outcome.undefined is None
    for index, (ours, theirs) in enumerate(zip(outcome.outputs, lowered.compile()(*arrays), strict=True)):
        assert (index, ours.shape) == (index, theirs.shape)
        found = np.array(list(ours.elements), theirs.dtype).tolist()
        assert (index, repr(found)) == (index, repr(np.ravel(theirs).tolist()))


def all_pairs(numbers, dtype):
    return np.array(list(itertools.product(numbers, repeat=2))).astype(dtype).T


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_integers_with_division_by_zero_and_wide_shifts(jax, dtype):
    names = "add sub mul div rem max min lt ge shift_left shift_right_arithmetic shift_right_logical"

    def function(a, b):
        unary = [jax.lax.neg(a), jax.lax.clz(a), jax.lax.population_count(a), ~a, jax.lax.clamp(b, a, b // 2)]
        return [getattr(jax.lax, name)(a, b) for name in names.split()] + unary

    assert_agrees(jax, function, *all_pairs([0, 1, 2, 7, 8, 9, 127, -128, -127, -2, -1], dtype))


def test_floats_with_conversions_out_of_range(jax):
    numbers = [0.0, -0.0, 0.5, -0.9, 2.5, -128.5, 255.5, 256.0, 65520.0, -3e9, 1e-6, np.inf, -np.inf, np.nan]

    def function(a, b):
        lax = jax.lax
        converted = [a.astype(t) for t in (np.int8, np.uint8, np.int32, np.uint32, np.float16, bool)]
        reduced = [lax.reduce_precision(a, *bits) for bits in [(5, 10), (8, 1), (3, 2)]]
        parts = lax.bitcast_convert_type(a, np.uint8)
        bits = [parts, lax.bitcast_convert_type(parts, np.int32)]
        return [*converted, *reduced, *bits, lax.rem(a, b), lax.sign(a), lax.round(a), a != b, a <= b]

    assert_agrees(jax, function, *all_pairs(numbers, np.float32))


def test_random_pads_and_slices(jax):
    def function(x, start):
        draw, results = random.Random(0), []
        while len(results) < 90:
            config = [(draw.randint(-4, 3), draw.randint(-4, 3), draw.randint(0, 2)) for _ in x.shape]
            if all(
                low + high + n + (n - 1) * gap >= 0
                for n, (low, high, gap) in zip(x.shape, config, strict=True)
            ):
                padded = jax.lax.pad(x, np.int32(-1), config)
                sizes = [draw.randint(0, n) for n in padded.shape]
                part = jax.lax.dynamic_slice(padded, [start, -start], sizes, allow_negative_indices=False)
                updated = jax.lax.dynamic_update_slice(padded, -part, [start - 1, start + 9])
                results += [padded, updated, jax.lax.rev(padded, [1])[:: draw.randint(1, 3)]]
        return results

    assert_agrees(jax, function, np.arange(12, dtype=np.int32).reshape(3, 4), np.array(2, np.int32))


def test_gather_scatter_and_contractions(jax):
    def function(x, i):
        jnp = jax.numpy
        return [
            x[i],
            x[:, i],
            x[i, :, i],
            jnp.take_along_axis(x, i[:, :, None], axis=1, mode="clip"),
            jax.vmap(lambda row, at: row[at])(x, i),
            x.at[i].add(x[0]),
            x.at[:, i].max(40),
            jax.vmap(lambda row, at: row.at[at].add(1))(x, i),
            jnp.einsum("abc,adc->dab", x, x),
            jnp.einsum("abc,dbe->ceda", x, x),
            jnp.argmax(x % 5, axis=1),
            x.sum((0, 2)),
            x[:, :0].prod(1),
            jnp.concatenate([x, x[:, :1], x[:, :0]], axis=1),
            jax.lax.fori_loop(
                0, i[0, 0] + 3, lambda n, y: jax.lax.switch(n - 1, [jnp.negative, jnp.square], y), x
            ),
        ]

    x = np.arange(2 * 3 * 4, dtype=np.int32).reshape(2, 3, 4) * 7 % 53
    assert_agrees(jax, function, x, np.array([[1, 0, 9], [-1, 1, 0]], np.int32))
