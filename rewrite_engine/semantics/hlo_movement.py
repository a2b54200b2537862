"""The StableHLO ops that move elements without computing on them."""

from collections.abc import Sequence

from rewrite_engine.ir.numbers import at_type
from rewrite_engine.semantics import layout
from rewrite_engine.semantics.layout import Window
from rewrite_engine.semantics.machine import Semantics, Site, checked_sizes, integers, require, splat
from rewrite_engine.semantics.primitives import spread
from rewrite_engine.semantics.values import Repeated, Sizes, Tensor


def _iota(site: Site, sizes: Sequence[int]) -> Tensor:
    axis, shape = site.data["iota_dimension"], checked_sizes(sizes)
    require(0 <= axis < len(shape), "the axis does not suit the rank")
    site.machine.spend(shape[axis])
    line = [at_type(index, site.result_types[0]) for index in range(shape[axis])]
    return layout.broadcast(site.machine, Tensor((len(line),), line), shape, [axis])


def _broadcast(site: Site, tensor: Tensor) -> Tensor:
    added = site.data["broadcast_sizes"]
    sizes = (*added, *tensor.shape)
    return layout.broadcast(site.machine, tensor, sizes, range(len(added), len(sizes)))


def _broadcast_in_dim(site: Site, tensor: Tensor, given: Tensor | None = None) -> Tensor:
    sizes = site.result_sizes() if given is None else integers(site, given, "a size")
    axes = site.data["broadcast_dimensions"]
    result = layout.broadcast(site.machine, tensor, sizes, axes)
    expanding = site.data.get("known_expanding_dimensions", ())
    unchanged = site.data.get("known_nonexpanding_dimensions", ())
    for axis, size in enumerate(tensor.shape):
        require(axis not in expanding or size == 1, "an axis that is known to expand does not")
        require(
            axis not in unchanged or size == sizes[axes[axis]], "an axis that is known not to expand does"
        )
    return result


def _reverse(site: Site, tensor: Tensor) -> Tensor:
    steps = [-1 if axis in site.data["dimensions"] else 1 for axis in range(len(tensor.shape))]
    starts = [max(size - 1, 0) if step < 0 else 0 for size, step in zip(tensor.shape, steps, strict=True)]
    window = layout.slice_window(tensor.shape, starts, tensor.shape, steps)
    return layout.pick(site.machine, tensor.elements, window)


def _slice(site: Site, tensor: Tensor, *bounds: Tensor) -> Tensor:
    names = ("start_indices", "limit_indices", "strides")
    starts, limits, steps = [integers(site, b, "a bound") for b in bounds] or [site.data[n] for n in names]
    require(len(starts) == len(limits) == len(steps) == len(tensor.shape), "the slice has the wrong rank")
    sizes = []
    for start, limit, step, size in zip(starts, limits, steps, tensor.shape, strict=True):
        require(0 <= start <= limit <= size and step > 0, "the slice is out of bounds")
        sizes.append(-((start - limit) // step))
    return layout.pick(site.machine, tensor.elements, layout.slice_window(tensor.shape, starts, sizes, steps))


def _pad(site: Site, tensor: Tensor, fill: Tensor, *amounts: Tensor) -> Tensor:
    names = ("edge_padding_low", "edge_padding_high", "interior_padding")
    lists = [integers(site, amount, "an amount") for amount in amounts] or [site.data[n] for n in names]
    require(not fill.shape, "the padding value is no scalar")
    return layout.pad(site.machine, tensor, fill.elements[0], *lists)


def _clamped_window(shape: Sizes, starts: Sequence[int], sizes: Sequence[int]) -> Window:
    require(len(shape) == len(starts) == len(sizes), "the slice has the wrong rank")
    require(all(map(int.__le__, sizes, shape)), "the slice is larger than its operand")
    inside = [
        max(0, min(start, whole - size)) for start, whole, size in zip(starts, shape, sizes, strict=True)
    ]
    return layout.slice_window(shape, inside, sizes, [1] * len(shape))


def _starts(site: Site, starts: Sequence[Tensor]) -> list[int]:
    return [index for start in starts for index in integers(site, start, "an index")]


def _dynamic_slice(site: Site, tensor: Tensor, *starts: Tensor) -> Tensor:
    window = _clamped_window(tensor.shape, _starts(site, starts), site.data["slice_sizes"])
    return layout.pick(site.machine, tensor.elements, window)


def _dynamic_update_slice(site: Site, tensor: Tensor, update: Tensor, *starts: Tensor) -> Tensor:
    window = _clamped_window(tensor.shape, _starts(site, starts), update.shape)
    return layout.overwrite(site.machine, tensor, window, update.elements)


def _get_dimension_size(site: Site, tensor: Tensor) -> Tensor:
    axis = site.data["dimension"]
    require(axis < len(tensor.shape), "the axis does not suit the rank")
    return splat((), at_type(tensor.shape[axis], site.result_types[0]))


def start_vectors(
    site: Site, indices: Tensor, vector_axis: int, axes: Sequence[int], batching: dict[int, int], shape: Sizes
) -> tuple[list[int], list[list[int]]]:
    """For gather and scatter: the batch shape, and for each batch index a start in an operand of `shape`.

    An index vector gives the start along `axes`. `batching` pairs the operand's axes with those of `indices`.
    """
    require(0 <= vector_axis <= len(indices.shape), "the axis of the index vectors does not suit the rank")
    sizes = indices.shape if vector_axis < len(indices.shape) else (*indices.shape, 1)
    batch_axes = [axis for axis in range(len(sizes)) if axis != vector_axis]
    require(sizes[vector_axis] == len(axes), "the index vectors have the wrong length")
    require(all(0 <= axis < len(shape) for axis in (*axes, *batching)), "an axis does not suit the rank")
    for axis, paired in batching.items():
        require(paired in batch_axes and shape[axis] == sizes[paired], "the batch sizes differ")
    ordered = layout.transpose(site.machine, Tensor(sizes, indices.elements), [*batch_axes, vector_axis])
    given = iter(integers(site, ordered, "an index"))
    starts = []
    for index in layout.indices_of(site.machine, ordered.shape[:-1]):
        start = {axis: next(given) for axis in axes}
        start.update({axis: index[batch_axes.index(paired)] for axis, paired in batching.items()})
        starts.append([start.get(axis, 0) for axis in range(len(shape))])
    if site.data["indices_are_sorted"]:
        vectors = [[start[axis] for axis in (*batching, *axes)] for start in starts]
        require(vectors == sorted(vectors), "the indices are said to be sorted, and are not")
    return list(ordered.shape[:-1]), starts


def paired_axes(first: Sequence[int], second: Sequence[int]) -> dict[int, int]:
    require(len(first) == len(second), "the batching axes do not pair up")
    return dict(zip(first, second, strict=True))


def batch_first(window_axes: Sequence[int], rank: int) -> list[int]:
    """The permutation that moves the window's axes to the end."""
    require(list(window_axes) == [a for a in range(rank) if a in window_axes], "the window's axes are wrong")
    return [*[axis for axis in range(rank) if axis not in window_axes], *window_axes]


def _gather(site: Site, tensor: Tensor, indices: Tensor, given: Tensor | None = None) -> Tensor:
    numbers = site.data["dimension_numbers"]
    sizes = site.data["slice_sizes"] if given is None else integers(site, given, "a size")
    batching = paired_axes(numbers["operand_batching_dims"], numbers["start_indices_batching_dims"])
    batch, starts = start_vectors(
        site, indices, numbers["index_vector_dim"], numbers["start_index_map"], batching, tensor.shape
    )
    _clamped_window(tensor.shape, [0] * len(sizes), sizes)
    dropped = (*numbers["collapsed_slice_dims"], *batching)
    shape = (*batch, *[size for axis, size in enumerate(sizes) if axis not in dropped])
    require(all(sizes[axis] <= 1 for axis in dropped), "a collapsed axis is longer than 1")
    require(all(sizes[axis] for axis in dropped) or 0 in shape, "elements are taken from an empty slice")
    if type(tensor.elements) is Repeated:
        slices = splat(shape, tensor.elements[0])
    else:
        windows = [_clamped_window(tensor.shape, start, sizes) for start in starts]
        slices = Tensor(shape, [tensor.elements[p] for w in windows for p in w.positions(site.machine)])
    order = batch_first(numbers["offset_dims"], len(shape))
    require(len(order) - len(numbers["offset_dims"]) == len(batch), "the offset axes do not suit the slice")
    return layout.transpose(site.machine, slices, [order.index(axis) for axis in range(len(order))])


SEMANTICS: dict[str, Semantics] = spread(
    {
        "stablehlo.iota": lambda site: _iota(site, site.result_sizes()),
        "stablehlo.dynamic_iota": lambda site, sizes: _iota(site, integers(site, sizes, "a size")),
        "stablehlo.reshape": lambda site, tensor: layout.reshape(tensor, site.result_sizes()),
        "stablehlo.dynamic_reshape": lambda site, t, sizes: layout.reshape(
            t, integers(site, sizes, "a size")
        ),
        "stablehlo.transpose": lambda site, t: layout.transpose(site.machine, t, site.data["permutation"]),
        "stablehlo.broadcast": _broadcast,
        "stablehlo.broadcast_in_dim stablehlo.dynamic_broadcast_in_dim": _broadcast_in_dim,
        "stablehlo.reverse": _reverse,
        "stablehlo.concatenate": lambda site, *ts: layout.concatenate(
            site.machine, ts, site.data["dimension"]
        ),
        "stablehlo.slice stablehlo.real_dynamic_slice": _slice,
        "stablehlo.pad stablehlo.dynamic_pad": _pad,
        "stablehlo.dynamic_slice mhlo.dynamic-slice": _dynamic_slice,
        "stablehlo.dynamic_update_slice": _dynamic_update_slice,
        "stablehlo.get_dimension_size": _get_dimension_size,
        "stablehlo.gather stablehlo.dynamic_gather": _gather,
        "stablehlo.tuple": lambda site, *members: members,
        "stablehlo.get_tuple_element": lambda site, members: members[site.data["index"]],
    }
)
