"""Moving elements about. All data movement is `pick` or `overwrite`, so a splat is never expanded by it."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from operator import mul
from typing import NamedTuple

from rewrite_engine.ir.data import data_key
from rewrite_engine.semantics.errors import Undefined
from rewrite_engine.semantics.machine import Machine, checked_sizes, defined, require, same_shape, splat
from rewrite_engine.semantics.values import POISON, Element, Repeated, Sizes, Tensor


class Window(NamedTuple):
    """Positions in a row-major list: `offset` plus each index of `shape` times `strides`."""

    shape: Sizes
    offset: int
    strides: Sequence[int]

    def positions(self, machine: Machine) -> list[int]:
        count = prod(self.shape)
        machine.spend(count)
        if not count:
            return []
        positions = [self.offset]
        for size, stride in zip(self.shape, self.strides, strict=True):
            if size > 1:
                steps = [index * stride for index in range(size)]
                positions = [start + step for start in positions for step in steps]
        return positions


def strides_of(shape: Sequence[int]) -> list[int]:
    strides = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * shape[axis]
    return strides


def indices_of(machine: Machine, shape: Sequence[int]) -> Iterator[tuple[int, ...]]:
    machine.spend(prod(shape))
    return iter(()) if 0 in shape else product(*map(range, shape))


def position_of(shape: Sizes, indices: Sequence[Element]) -> int:
    require(len(shape) == len(indices), "the number of indices is not the rank")
    position = 0
    for size, index in zip(shape, indices, strict=True):
        if not 0 <= defined(index, "an index") < size:
            raise Undefined(f"the index {list(indices)} is out of bounds of the shape {list(shape)}")
        position = position * size + index
    return position


def slice_window(shape: Sizes, starts: Sequence[int], sizes: Sequence[int], steps: Sequence[int]) -> Window:
    require(len(shape) == len(starts) == len(sizes) == len(steps), "a slice has the wrong rank")
    for whole, start, size, step in zip(shape, starts, sizes, steps, strict=True):
        if start < 0 or (size > 0 and not (start < whole and 0 <= start + (size - 1) * step < whole)):
            raise Undefined(f"a slice of {list(sizes)} at {list(starts)} leaves the shape {list(shape)}")
    strides = strides_of(shape)
    return Window(checked_sizes(sizes), sum(map(mul, starts, strides)), list(map(mul, steps, strides)))


def pick(machine: Machine, elements: Sequence[Element], window: Window) -> Tensor:
    if type(elements) is Repeated or len(elements) == 1:
        return splat(window.shape, elements[0])
    return Tensor(window.shape, [elements[position] for position in window.positions(machine)])


def overwrite(machine: Machine, base: Tensor, window: Window, update: Sequence[Element]) -> Tensor:
    if not update:
        return base
    if (
        type(base.elements) is Repeated
        and type(update) is Repeated
        and data_key(base.elements[0]) == data_key(update[0])
    ):
        return base
    if type(update) is Repeated and len(update) == len(base.elements) and all(window.strides):
        return Tensor(base.shape, update)
    machine.spend(len(base.elements))
    elements = list(base.elements)
    for position, element in zip(window.positions(machine), update, strict=True):
        elements[position] = element
    return Tensor(base.shape, elements)


def reshape(tensor: Tensor, sizes: Sequence[int]) -> Tensor:
    shape = checked_sizes(sizes)
    if prod(shape) != len(tensor.elements):
        raise Undefined(f"the shape {list(tensor.shape)} cannot become {list(shape)}")
    return Tensor(shape, tensor.elements)


def transpose(machine: Machine, tensor: Tensor, permutation: Sequence[int]) -> Tensor:
    require(sorted(permutation) == list(range(len(tensor.shape))), "the axes do not suit the rank")
    strides = strides_of(tensor.shape)
    shape = tuple([tensor.shape[axis] for axis in permutation])
    return pick(machine, tensor.elements, Window(shape, 0, [strides[axis] for axis in permutation]))


def broadcast(machine: Machine, tensor: Tensor, sizes: Sequence[int], axes: Sequence[int]) -> Tensor:
    """`axes` says where in the result each axis of `tensor` goes."""
    require(len(axes) == len(tensor.shape), "the axes do not suit the rank")
    strides = [0] * len(sizes)
    for size, stride, axis in zip(tensor.shape, strides_of(tensor.shape), axes, strict=True):
        if not 0 <= axis < len(sizes) or size not in (1, sizes[axis]):
            raise Undefined(f"the shape {list(tensor.shape)} does not broadcast to {list(sizes)}")
        strides[axis] = 0 if size == 1 else stride
    return pick(machine, tensor.elements, Window(checked_sizes(sizes), 0, strides))


def broadcast_sizes(shapes: Sequence[Sequence[int]]) -> Sizes:
    """NumPy's rule: shapes line up at their ends."""
    sizes = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, size in enumerate(checked_sizes(shape), len(sizes) - len(shape)):
            if sizes[axis] == 1:
                sizes[axis] = size
            elif size not in (1, sizes[axis]):
                raise Undefined(f"the shapes {[list(shape) for shape in shapes]} do not broadcast")
    return tuple(sizes)


def concatenate(machine: Machine, tensors: Sequence[Tensor], axis: int) -> Tensor:
    first = tensors[0].shape
    for tensor in tensors:
        require(0 <= axis < len(tensor.shape), "the axis does not suit the rank")
        same_shape(tensor.shape, (*first[:axis], tensor.shape[axis], *first[axis + 1 :]))
    sizes = (*first[:axis], sum(tensor.shape[axis] for tensor in tensors), *first[axis + 1 :])
    result = splat(sizes, next((tensor.elements[0] for tensor in tensors if tensor.elements), POISON))
    if any(type(tensor.elements) is not Repeated for tensor in tensors if tensor.elements):
        machine.spend(len(result.elements))
        runs = [(list(tensor.elements), prod(tensor.shape[axis:])) for tensor in tensors]
        rows = range(prod(first[:axis]))
        return Tensor(
            sizes, [e for row in rows for held, run in runs for e in held[row * run : (row + 1) * run]]
        )
    strides, start = strides_of(sizes), 0
    for tensor in tensors:
        result = overwrite(
            machine, result, Window(tensor.shape, start * strides[axis], strides), tensor.elements
        )
        start += tensor.shape[axis]
    return result


def pad(
    machine: Machine,
    tensor: Tensor,
    fill: Element,
    lows: Sequence[int],
    highs: Sequence[int],
    gaps: Sequence[int],
) -> Tensor:
    """Negative `lows` and `highs` crop."""
    require(len(tensor.shape) == len(lows) == len(highs) == len(gaps), "the padding has the wrong rank")
    require(min(gaps, default=0) >= 0, "the interior padding is negative")
    sizes, firsts, counts, starts = [], [], [], []
    for size, low, high, gap in zip(tensor.shape, lows, highs, gaps, strict=True):
        sizes.append(low + size + max(size - 1, 0) * gap + high)
        first = max(0, -(low // (gap + 1)))
        count = max(0, min(size, -((low - sizes[-1]) // (gap + 1))) - first)
        firsts.append(first)
        counts.append(count)
        starts.append(low + first * (gap + 1))
    result = splat(sizes, fill)
    kept = pick(machine, tensor.elements, slice_window(tensor.shape, firsts, counts, [1] * len(sizes)))
    return overwrite(
        machine, result, slice_window(result.shape, starts, counts, [g + 1 for g in gaps]), kept.elements
    )
