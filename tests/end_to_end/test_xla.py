"""Random JAX programs give the same under XLA before and after `@all`.

Their floats are small whole numbers, so XLA's own freedom to reorder and fuse changes no result.
"""

import random

import numpy as np
import pytest
from support.libraries import SCALE, simplified

CHAINS, STEPS, MAX_ELEMENTS, MAX_RANK = 16, 8, 200, 4
# Products and sums are clipped to this, which even `bfloat16` holds exactly.
LARGEST = 99


class Chain:
    """Each step is a method that takes a traced array and gives the next."""

    def __init__(self, rng):
        import jax

        self.rng, self.jnp, self.lax = rng, jax.numpy, jax.lax
        self.earlier = []

    def run(self, x):
        moves = [
            self.transpose,
            self.reshape,
            self.broadcast,
            self.slice,
            self.concatenate,
            self.pad,
            self.flip,
        ]
        others = [self.convert, self.select, self.multiply_matrices, self.reduce, self.window, self.control]
        for _ in range(STEPS):
            self.earlier.append(x)
            y = self.rng.choice(moves * 2 + others + [self.arithmetic] * 4)(x)
            if y.size <= MAX_ELEMENTS and y.ndim <= MAX_RANK and (y.size or self.rng.random() < 0.1):
                x = y
        return [x, self.rng.choice(self.earlier)]

    def with_axis(self, x):
        x = x.reshape(x.shape or (1,))
        return x, self.rng.randrange(x.ndim)

    def clip(self, x, largest=LARGEST):
        """Not `jnp.clip`, which is lowered to a call, and so would hide its neighbours from the rules."""
        return self.lax.clamp(np.asarray(-largest, x.dtype), x, np.asarray(largest, x.dtype))

    def partner(self, x):
        """Another array like `x`."""
        roll = self.rng.random()
        if roll < 0.45:
            return self.jnp.full_like(x, self.rng.choice([0, 0, 1, 1, -1, 2]))
        if roll < 0.6 and x.ndim:
            return self.lax.broadcasted_iota("int32", x.shape, self.rng.randrange(x.ndim)).astype(x.dtype)
        if roll < 0.7:
            return self.jnp.asarray(np.arange(x.size).reshape(x.shape) % 5, x.dtype)
        return self.rng.choice([y for y in [x, *self.earlier] if (y.shape, y.dtype) == (x.shape, x.dtype)])

    def transpose(self, x):
        return x.transpose(self.rng.sample(range(x.ndim), x.ndim))

    def reshape(self, x):
        sizes = [n for n in x.shape if n != 1]
        sizes = self.rng.choice([sizes, sizes, sizes[::-1], [x.size]])
        for _ in range(self.rng.randrange(3)):
            sizes.insert(self.rng.randint(0, len(sizes)), 1)
        return x.reshape(sizes)

    def broadcast(self, x):
        sizes = [self.rng.randint(1, 3) for _ in range(x.ndim + self.rng.randrange(2))]
        axes = sorted(self.rng.sample(range(len(sizes)), x.ndim))
        for axis, n in zip(axes, x.shape, strict=True):
            sizes[axis] = sizes[axis] if n == 1 else n
        return self.lax.broadcast_in_dim(x, sizes, axes)

    def slice(self, x):
        x, axis = self.with_axis(x)
        start, limit = sorted(self.rng.choices(range(x.shape[axis] + 1), k=2))
        return self.lax.slice_in_dim(x, start, limit, self.rng.choice([1, 1, 2]), axis)

    def concatenate(self, x):
        x, axis = self.with_axis(x)
        cut = self.rng.randint(0, x.shape[axis])
        halves = [self.lax.slice_in_dim(x, *span, axis=axis) for span in [(0, cut), (cut, None)]]
        return self.lax.concatenate(self.rng.choice([halves, halves[::-1], [x, self.partner(x)]]), axis)

    def pad(self, x):
        choose = self.rng.choice
        amounts = [(choose([0, 0, 1, -min(n, 1)]), choose([0, 1]), choose([0, 0, 0, 1])) for n in x.shape]
        return self.lax.pad(x, np.asarray(choose([0, 0, 7]), x.dtype), amounts)

    def flip(self, x):
        return self.lax.rev(x, self.rng.sample(range(x.ndim), self.rng.randint(0, x.ndim)))

    def window(self, x):
        x, axis = self.with_axis(x)
        start, count = np.int32(self.rng.randint(-1, 5)), self.rng.randint(0, x.shape[axis])
        part = self.lax.dynamic_slice_in_dim(self.partner(x), start, count, axis)
        return self.rng.choice([part, self.lax.dynamic_update_slice_in_dim(x, part, start, axis)])

    def convert(self, x):
        middle = self.rng.choice(["bool", "int8", "int16", "int32", "bfloat16", "float16", "float32"])
        if x.dtype == "int32" and self.rng.random() < 0.5:
            middle = "uint8"  # it wraps an integer, but leaves a negative float undefined
        return self.clip(x).astype(middle).astype(self.rng.choice(["int32", "float32"]))

    def arithmetic(self, x):
        jnp, operands = self.jnp, self.rng.sample([x, self.rng.choice([self.partner(x), -x])], 2)
        ops = [jnp.add, jnp.subtract, jnp.maximum, jnp.minimum, lambda a, b: self.clip(a * b)]
        if x.dtype == "int32":
            ops += [jnp.bitwise_and, jnp.bitwise_or, jnp.bitwise_xor]
            # XLA's compiler crashes on a constant remainder by zero.
            ops += [lambda a, b: self.lax.div(a, b | 1), lambda a, b: self.lax.rem(a, b | 1)]
        return self.rng.choice(ops)(*operands)

    def select(self, x):
        lax, y = self.lax, self.partner(x)
        mask = self.rng.choice([lax.eq, lax.ne, lax.lt, lax.le, lax.gt, lax.ge])(x, y)
        return lax.select(self.rng.choice([mask, ~mask]), *self.rng.sample([x, y, self.partner(x)], 2))

    def multiply_matrices(self, x):
        x = self.clip(self.with_axis(x)[0])
        order = self.rng.sample(range(x.ndim), x.ndim)
        summed, *batch = self.rng.sample(range(x.ndim), self.rng.randint(1, min(2, x.ndim)))
        numbers = ([summed], [order[summed]]), (batch, [order[axis] for axis in batch])
        product = self.lax.dot_general(x.transpose(order), self.clip(self.partner(x), 3), numbers)
        return self.clip(self.transpose(product))

    def reduce(self, x):
        x, axis = self.with_axis(x)
        return self.clip(x.sum(axis, keepdims=self.rng.random() < 0.5))

    def control(self, x):
        if self.rng.random() < 0.5:
            return self.lax.fori_loop(0, 2, lambda _, y: self.arithmetic(y), x)
        return self.lax.cond(x.sum() > 0, self.arithmetic, self.select, x)


@pytest.mark.parametrize("seed", range(6 * SCALE))
def test_random_programs_give_the_same(seed, jaxlib):
    import jax
    from support.xla import run_xla

    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    shapes = [rng.choices([1, 2, 3, 4], k=rng.randint(1, 3)) for _ in range(CHAINS)]
    inputs = [numbers.integers(-9, 10, shape).astype(rng.choice(["int32", "float32"])) for shape in shapes]
    program = jax.jit(lambda *xs: [Chain(rng).run(x) for x in xs], keep_unused=True)
    before = program.lower(*inputs).as_text()
    result = simplified(before, "@all")
    assert result.rewrites > 0
    for found, wanted in zip(run_xla(result.graph.to_text(), *inputs), run_xla(before, *inputs), strict=True):
        np.testing.assert_array_equal(found, wanted, strict=True)
