"""The StableHLO ops that combine elements. Each goes in row-major order, from its initial value."""

from collections.abc import Callable, Sequence
from functools import reduce
from math import prod

from rewrite_engine.ir.numbers import at_type
from rewrite_engine.ir.types import Type, tensor_type
from rewrite_engine.semantics import layout
from rewrite_engine.semantics.control import as_results
from rewrite_engine.semantics.hlo_movement import batch_first, paired_axes, start_vectors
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
from rewrite_engine.semantics.ordering import reduces_in_any_order, sums_exactly
from rewrite_engine.semantics.primitives import spread
from rewrite_engine.semantics.scalars import Kernel, scalar_kernel
from rewrite_engine.semantics.values import Element, RunValue, Tensor

Row = Sequence[Element]  # one element of each of an op's inputs


def _require_certain(holds: bool) -> None:
    require(holds, "the order of a reduction matters, so it does not fold")


def _combiner(site: Site) -> Callable[[Row, Row], Row]:
    types = [tensor_type((), result.elem) for result in site.result_types]
    body = site.region(0, types * 2, types)
    return lambda a, b: [value.elements[0] for value in body(*[Tensor((), (e,)) for e in (*a, *b)])]


def _rows(machine: Machine, tensors: Sequence[Tensor], order: Sequence[int]) -> list[Row]:
    for tensor in tensors:
        same_shape(tensor.shape, tensors[0].shape)
    machine.spend(len(tensors[0].elements))
    return list(zip(*[layout.transpose(machine, tensor, order).elements for tensor in tensors], strict=True))


def _as_tensors(site: Site, shape: Sequence[int], rows: Sequence[Row]) -> RunValue:
    return as_results([Tensor(tuple(shape), [row[i] for row in rows]) for i in range(len(site.result_types))])


def _reduce(site: Site) -> Compute:
    combine, count, axes = _combiner(site), len(site.result_types), sorted(site.data["dimensions"])

    def compute(*operands: Tensor) -> RunValue:
        require(all(not init.shape for init in operands[count:]), "an initial value is no scalar")
        shape, start = operands[0].shape, [init.elements[0] for init in operands[count:]]
        order = batch_first(axes, len(shape))
        rows = _rows(site.machine, operands[:count], order)
        kept, run = [shape[axis] for axis in order if axis not in axes], prod([shape[axis] for axis in axes])
        site.machine.spend(prod(kept))
        if site.machine.oracle.folding:
            body, type_ = site.op.regions[0].blocks[0], site.result_types[0]
            _require_certain(reduces_in_any_order(body, operands[0].elements, start[0], type_))
        results: list[Row] = [
            reduce(combine, rows[i * run : (i + 1) * run], start) for i in range(prod(kept))
        ]
        return _as_tensors(site, kept, results)

    return compute


def _scatter(site: Site) -> Compute:
    combine, count, machine = _combiner(site), len(site.result_types), site.machine
    numbers = site.data["scatter_dimension_numbers"]

    def compute(*operands: Tensor) -> RunValue:
        shape, updates = operands[0].shape, operands[count + 1 :]
        batching = paired_axes(numbers["input_batching_dims"], numbers["scatter_indices_batching_dims"])
        batch, starts = start_vectors(
            site,
            operands[count],
            numbers["index_vector_dim"],
            numbers["scatter_dims_to_operand_dims"],
            batching,
            shape,
        )
        order = batch_first(numbers["update_window_dims"], len(updates[0].shape))
        sizes = [updates[0].shape[axis] for axis in order]
        same_shape(sizes[: len(batch)], batch)
        axes = [
            axis for axis in range(len(shape)) if axis not in (*numbers["inserted_window_dims"], *batching)
        ]
        require(len(axes) == len(sizes) - len(batch), "the window has the wrong rank")
        window = dict(zip(axes, sizes[len(batch) :], strict=True))
        rows, given = (
            _rows(machine, operands[:count], range(len(shape))),
            iter(_rows(machine, updates, order)),
        )
        updated: set[int] = set()
        for start in starts:
            for offset in layout.indices_of(machine, [window.get(axis, 1) for axis in range(len(shape))]):
                index, update = list(map(int.__add__, start, offset)), next(given)
                if all(0 <= place < size for place, size in zip(index, shape, strict=True)):
                    position = layout.position_of(shape, index)
                    require(not (site.data["unique_indices"] and position in updated), "an index repeats")
                    _require_certain(not machine.oracle.folding or position not in updated)
                    updated.add(position)
                    rows[position] = combine(rows[position], update)
        return _as_tensors(site, shape, rows)

    return compute


def _kernel(site: Site, name: str, *operands: Type) -> Kernel:
    kernel = scalar_kernel(f"stablehlo.{name}", operands, site.result_types, {}, site.machine.oracle)
    assert kernel is not None
    return kernel


def _dot(site: Site) -> Compute:
    machine, result = site.machine, site.result_types[0]
    add, multiply = (_kernel(site, name, result, result) for name in ("add", "multiply"))
    converts = [_kernel(site, "convert", type_) for type_ in site.operand_types]
    zero = at_type(0, result)

    def arranged(side: int, tensor: Tensor) -> tuple[list[list[int]], list[list[Element]]]:
        """The batch, free and contracted sizes, and the runs of elements that are contracted."""
        if numbers := site.data.get("dot_dimension_numbers"):
            name = ("lhs", "rhs")[side]
            batch, contracted = (
                numbers[f"{name}_batching_dimensions"],
                numbers[f"{name}_contracting_dimensions"],
            )
        else:
            batch, contracted = (), (0 if side else len(tensor.shape) - 1,)
        free = [axis for axis in range(len(tensor.shape)) if axis not in (*batch, *contracted)]
        ordered = layout.transpose(machine, tensor, [*batch, *free, *contracted])
        sizes = [[tensor.shape[axis] for axis in axes] for axes in (batch, free, contracted)]
        run, count = prod(sizes[2]), prod(sizes[0] + sizes[1])
        machine.spend(count + len(ordered.elements))
        elements = list(map(converts[side], ordered.elements))
        return sizes, [elements[i * run : (i + 1) * run] for i in range(count)]

    def compute(x: Tensor, y: Tensor) -> Tensor:
        (batch, x_free, contracted), x_runs = arranged(0, x)
        (y_batch, y_free, y_contracted), y_runs = arranged(1, y)
        same_shape(batch + contracted, y_batch + y_contracted)
        shape, x_count, y_count = (*batch, *x_free, *y_free), prod(x_free), prod(y_free)
        if not prod(contracted):
            return splat(shape, zero)
        machine.spend(prod(shape) * prod(contracted))
        _require_certain(not machine.oracle.folding or sums_exactly([x.elements, y.elements], result))
        elements = [
            reduce(add, map(multiply, x_run, y_run), zero)
            for row, x_run in enumerate(x_runs)
            for y_run in y_runs[row // x_count * y_count : (row // x_count + 1) * y_count]
        ]
        return Tensor(shape, elements)

    return compute


SEMANTICS: dict[str, Semantics] = spread(
    {
        "stablehlo.reduce mhlo.reduce": Builder(_reduce),
        "stablehlo.scatter": Builder(_scatter),
        "stablehlo.dot_general stablehlo.dot": Builder(_dot),
    }
)
