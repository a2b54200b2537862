"""Scalar kernels, lifted to whole tensors."""

from collections.abc import Sequence
from functools import partial
from math import prod

from rewrite_engine.ir.numbers import as_unsigned
from rewrite_engine.semantics import layout
from rewrite_engine.semantics.errors import Undefined
from rewrite_engine.semantics.machine import (
    Builder,
    Compute,
    Machine,
    Semantics,
    Site,
    require,
    same_shape,
    splat,
)
from rewrite_engine.semantics.nans import OpenNaN
from rewrite_engine.semantics.primitives import Primitives
from rewrite_engine.semantics.scalars import ELEMENTWISE, Kernel, scalar_kernel
from rewrite_engine.semantics.values import POISON, Element, Repeated, RunValue, Tensor

# The operands that may have rank 0 whatever the rank of the others.
_MAY_BE_SCALAR = {"stablehlo.select": (0,), "stablehlo.clamp": (0, 2)}

_BROADCASTING = {
    f"chlo.broadcast_{name}": f"stablehlo.{name}"
    for name in (
        *("add", "subtract", "multiply", "divide", "remainder", "power", "atan2", "maximum", "minimum"),
        *("and", "or", "xor", "shift_left", "shift_right_arithmetic", "shift_right_logical"),
        "compare",
    )
}


def kernel_at(site: Site, origin: str) -> Kernel:
    kernel = scalar_kernel(origin, site.operand_types, site.result_types, site.data, site.machine.oracle)
    if kernel is None:
        raise site.unsupported(f"on {site.operand_types[0].elem} elements")
    return kernel


def _map(machine: Machine, kernel: Kernel, *operands: Tensor) -> Tensor:
    shape = operands[0].shape
    columns = []
    all_splats = True
    for operand in operands:
        if operand.shape != shape:
            same_shape(shape, operand.shape)
        columns.append(operand.elements)
        all_splats = all_splats and type(operand.elements) is Repeated
    if all_splats and len(columns[0]) > 1:
        # Each element makes its own free choices, so one stands for all only if it makes none.
        choices = machine.oracle.option_counts
        before = len(choices)
        element = kernel(*[column[0] for column in columns])
        if len(choices) == before and (machine.oracle.folding or type(element) is not OpenNaN):
            return splat(shape, element)
    machine.spend(len(columns[0]))
    return Tensor(shape, list(map(kernel, *columns)))


def _map_several(machine: Machine, kernel: Kernel, count: int, *operands: Tensor) -> list[Tensor]:
    joint = _map(machine, kernel, *operands)
    if type(joint.elements) is Repeated:
        return [splat(joint.shape, element) for element in joint.elements[0]]
    return [Tensor(joint.shape, [row[index] for row in joint.elements]) for index in range(count)]


def _map_stretching(machine: Machine, kernel: Kernel, scalars: Sequence[int], *operands: Tensor) -> Tensor:
    shape = operands[1].shape
    return _map(
        machine,
        kernel,
        *[
            splat(shape, operand.elements[0]) if index in scalars and not operand.shape else operand
            for index, operand in enumerate(operands)
        ],
    )


def _elementwise(site: Site) -> Compute:
    types = (*site.operand_types, *site.result_types)
    if all(type_.kind in ("int", "float") for type_ in types):
        return kernel_at(site, site.origin)
    if site.origin == "arith.select" and not types[0].is_shaped:
        return _select_whole
    if not all(type_.kind in ("tensor", "vector") for type_ in types):
        raise site.unsupported("unless its values are all scalars, or all tensors or vectors")
    kernel = kernel_at(site, site.origin)
    if site.origin in _MAY_BE_SCALAR:
        return partial(_map_stretching, site.machine, kernel, _MAY_BE_SCALAR[site.origin])
    if len(site.result_types) > 1:
        return partial(_map_several, site.machine, kernel, len(site.result_types))
    return partial(_map, site.machine, kernel)


def _select_whole(condition: Element, a: RunValue, b: RunValue) -> RunValue:
    if condition is not POISON:
        return a if condition else b
    if type(a) is not Tensor or a.shape != b.shape:
        raise Undefined("poison selects a buffer, a tuple or a shape")
    return splat(a.shape, POISON)


def _broadcasting(site: Site) -> Compute:
    machine, kernel = site.machine, kernel_at(site, _BROADCASTING[site.origin])
    given_axes = site.data.get("broadcast_dimensions")

    def compute(*operands: Tensor) -> Tensor:
        rank = max(len(operand.shape) for operand in operands)
        lined_up = []
        for operand in operands:
            axes = (
                given_axes
                if given_axes and 0 < len(operand.shape) < rank
                else range(rank - len(operand.shape), rank)
            )
            size_at = dict(zip(axes, operand.shape, strict=False))
            lined_up.append((operand, axes, [size_at.get(axis, 1) for axis in range(rank)]))
        sizes = layout.broadcast_sizes([shape for _, _, shape in lined_up])
        return _map(
            machine, kernel, *[layout.broadcast(machine, one, sizes, axes) for one, axes, _ in lined_up]
        )

    return compute


def _bitcast_convert(site: Site) -> Compute:
    """Between widths, the last axis holds the parts of each wide element, the lowest bits first."""
    source, result = site.operand_types[0].elem, site.result_types[0].elem
    if source.width == result.width:
        return _elementwise(site)
    parts, spare = divmod(max(source.width, result.width), min(source.width, result.width))
    if spare:
        raise site.unsupported("between widths of which neither divides the other")
    p = Primitives(source, result, site.data, site.machine.oracle)

    def split(tensor: Tensor) -> Tensor:
        site.machine.spend(len(tensor.elements) * parts)
        elements = [
            POISON if whole is POISON else p.from_bits(as_unsigned(p.bits(whole) >> shift, result.width))
            for whole in tensor.elements
            for shift in range(0, source.width, result.width)
        ]
        return Tensor((*tensor.shape, parts), elements)

    def join(tensor: Tensor) -> Tensor:
        require(tensor.shape[-1:] == (parts,), "the last axis does not make up one wide element")
        site.machine.spend(prod(tensor.shape))
        elements = [
            POISON
            if POISON in group
            else p.from_bits(sum(p.bits(e) << i * source.width for i, e in enumerate(group)))
            for group in zip(*[iter(tensor.elements)] * parts, strict=True)
        ]
        return Tensor(tensor.shape[:-1], elements)

    return split if source.width > result.width else join


SEMANTICS: dict[str, Semantics] = {
    **dict.fromkeys(ELEMENTWISE, Builder(_elementwise)),
    **dict.fromkeys(_BROADCASTING, Builder(_broadcasting)),
    "stablehlo.bitcast_convert": Builder(_bitcast_convert),
}
