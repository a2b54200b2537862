"""The `tensor` and `shape` dialects, and the `memref` ops that do alike."""

from collections.abc import Sequence
from math import prod

from rewrite_engine.ir.data import LargeElements, Opaque, flatten
from rewrite_engine.ir.types import INDEX
from rewrite_engine.semantics import layout
from rewrite_engine.semantics.errors import NoSemantics, Undefined
from rewrite_engine.semantics.layout import Window
from rewrite_engine.semantics.machine import (
    Builder,
    Compute,
    Semantics,
    Site,
    checked_sizes,
    defined,
    integers,
    mixed,
    require,
    same_shape,
    splat,
)
from rewrite_engine.semantics.primitives import spread
from rewrite_engine.semantics.values import POISON, Buffer, Element, Repeated, RunValue, Sizes, Tensor

Group = Sequence[Element]


def constant_value(op_name: str, payload: object, shape: Sequence[int | None] | None) -> RunValue:
    """The value of a constant with that payload; `shape` is None for a scalar."""
    if shape is not None and 0 in shape:
        payload = ()
    if isinstance(payload, LargeElements):
        payload = payload.load()
    if isinstance(payload, Opaque):
        raise NoSemantics(op_name, "with a value that is not spelled out")
    if shape is None:
        return payload
    sizes = tuple([size or 0 for size in shape])
    return Tensor(sizes, flatten(payload)) if type(payload) is tuple else splat(sizes, payload)


def shape_tensor(sizes: Sequence[Element]) -> Tensor:
    return Tensor((len(sizes),), sizes)


def _dim(site: Site, shaped: Tensor | Buffer, axis: Element) -> int:
    if not 0 <= defined(axis, "the axis") < len(shaped.shape):
        raise Undefined(f"a shape of rank {len(shaped.shape)} has no axis {axis}")
    return shaped.shape[int(axis)]


def _insert(site: Site, element: Element, tensor: Tensor, *indices: Element) -> Tensor:
    place = Window((), layout.position_of(tensor.shape, indices), ())
    return layout.overwrite(site.machine, tensor, place, Repeated(element, 1))


def slice_of(site: Site, shape: Sizes, offsets: Group, sizes: Group, strides: Group) -> Window:
    data = site.data
    return layout.slice_window(
        shape,
        mixed(data["static_offsets"], offsets),
        mixed(data["static_sizes"], sizes),
        mixed(data["static_strides"], strides),
    )


def reduced_sizes(site: Site, sizes: Sizes, part: Sequence[int | None] | None) -> Sizes:
    """`sizes` without the static ones that a slice of the shape `part` drops."""
    if part is None or len(part) == len(sizes):
        return sizes
    is_one = [type(entry) is int and entry == 1 for entry in site.data["static_sizes"]]
    kept = iter([size for size, one in zip(sizes, is_one, strict=True) if not one])
    return tuple([1 if fixed == 1 else next(kept, 1) for fixed in part])


def _extract_slice(site: Site, tensor: Tensor, *groups: Group) -> Tensor:
    window = slice_of(site, tensor.shape, *groups)
    part = layout.pick(site.machine, tensor.elements, window)
    return layout.reshape(part, reduced_sizes(site, window.shape, site.result_types[0].shape))


def _insert_slice(site: Site, part: Tensor, tensor: Tensor, *groups: Group) -> Tensor:
    window = slice_of(site, tensor.shape, *groups)
    same_shape(part.shape, reduced_sizes(site, window.shape, site.operand_types[0].shape))
    require(len(part.elements) == prod(window.shape), "the slice does not fit its sizes")
    return layout.overwrite(site.machine, tensor, window, part.elements)


def collapsed_sizes(site: Site, shape: Sizes) -> Sizes:
    groups = site.data["reassociation"]
    require(sum(map(len, groups)) == len(shape) or prod(shape) == 1 > len(groups), "the groups miss the rank")
    return tuple([prod([shape[axis] for axis in group]) for group in groups])


def expanded_sizes(site: Site, shape: Sizes, dynamic: Group) -> Sizes:
    sizes = checked_sizes(mixed(site.data["static_output_shape"], dynamic))
    same_shape(collapsed_sizes(site, sizes), shape)
    return sizes


def _generate(site: Site) -> Compute:
    result = site.result_types[0]
    body = site.region(0, [INDEX] * len(result.shape or ()), [result.elem])

    def compute(*dynamic: Element) -> Tensor:
        shape = site.result_sizes(dynamic)
        return Tensor(shape, [body(*index)[0] for index in layout.indices_of(site.machine, shape)])

    return compute


def _pad(site: Site) -> Compute:
    rank = len(site.data["static_low"])
    body = site.region(0, [INDEX] * rank, [site.result_types[0].elem])
    gap = object()

    def compute(tensor: Tensor, dynamic_lows: Group, dynamic_highs: Group) -> Tensor:
        lows, highs = (
            mixed(site.data["static_low"], dynamic_lows),
            mixed(site.data["static_high"], dynamic_highs),
        )
        require(min(lows + highs, default=0) >= 0, "the padding is negative")
        padded = layout.pad(site.machine, tensor, gap, lows, highs, [0] * rank)
        places = zip(layout.indices_of(site.machine, padded.shape), padded.elements, strict=True)
        return Tensor(
            padded.shape, [body(*index)[0] if element is gap else element for index, element in places]
        )

    return compute


def _broadcast_shapes(site: Site, *shapes: Tensor) -> Tensor:
    if any(
        type_.kind != "tensor" or type_.elem is not INDEX
        for type_ in (*site.operand_types, *site.result_types)
    ):
        raise site.unsupported("unless its shapes are index tensors")
    return shape_tensor(layout.broadcast_sizes([integers(site, shape, "a size") for shape in shapes]))


SEMANTICS: dict[str, Semantics] = spread(
    {
        "tensor.empty": lambda site, *dynamic: splat(site.result_sizes(dynamic), POISON),
        "tensor.splat": lambda site, element, *dynamic: splat(site.result_sizes(dynamic), element),
        "tensor.from_elements": lambda site, *elements: Tensor(site.result_sizes(), elements),
        "tensor.generate": Builder(_generate),
        "tensor.extract": lambda site, t, *indices: t.elements[layout.position_of(t.shape, indices)],
        "tensor.insert": _insert,
        "tensor.dim memref.dim": _dim,
        "tensor.rank memref.rank": lambda site, shaped: len(shaped.shape),
        "tensor.cast memref.cast memref.memory_space_cast": lambda site, shaped: shaped,
        "tensor.reshape": lambda site, t, sizes: layout.reshape(t, integers(site, sizes, "a size")),
        "tensor.collapse_shape": lambda site, t: layout.reshape(t, collapsed_sizes(site, t.shape)),
        "tensor.expand_shape": lambda site, t, *dynamic: layout.reshape(
            t, expanded_sizes(site, t.shape, dynamic)
        ),
        "tensor.concat": lambda site, *tensors: layout.concatenate(site.machine, tensors, site.data["dim"]),
        "tensor.pad": Builder(_pad),
        "tensor.extract_slice": _extract_slice,
        "tensor.insert_slice": _insert_slice,
        "shape.shape_of": lambda site, shaped: shape_tensor(shaped.shape),
        "shape.const_shape": lambda site: shape_tensor(site.data["shape"]),
        "shape.broadcast": _broadcast_shapes,
    }
)
