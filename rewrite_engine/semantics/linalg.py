"""`linalg`: each op is a nest of loops around its region, which even the named ops carry."""

import re
from collections.abc import Sequence

from rewrite_engine.semantics import buffers, layout
from rewrite_engine.semantics.control import as_results
from rewrite_engine.semantics.layout import Window
from rewrite_engine.semantics.machine import Builder, Compute, Semantics, Site, require
from rewrite_engine.semantics.values import Buffer, RunValue, Tensor

# For each operand, the loop that indexes each of its axes.
Maps = Sequence[Sequence[int]]

_PERMUTING_MAP = re.compile(r"affine_map<\(([\w, ]*)\) *-> *\(([\w, ]*)\)>")
_PRODUCTS: dict[str, Maps] = {
    "linalg.matmul": [(0, 2), (2, 1), (0, 1)],
    "linalg.batch_matmul": [(0, 1, 3), (0, 3, 2), (0, 1, 2)],
}
_POINTWISE = "fill copy abs exp log sqrt tanh negf add sub mul div max min"


def _parsed_map(site: Site, attribute: object) -> list[int]:
    if found := _PERMUTING_MAP.fullmatch(str(attribute)):
        loops, used = (text.replace(",", " ").split() for text in found.groups())
        if set(used) <= set(loops):
            return [loops.index(name) for name in used]
    raise site.unsupported("with an indexing map that computes")


def _maps(site: Site) -> Maps:
    ranks = [len(type_.shape or ()) for type_ in site.operand_types]
    if "indexing_maps" in site.data:
        return [_parsed_map(site, attribute) for attribute in site.data["indexing_maps"]]
    if "permutation" in site.data:
        return [[site.data["permutation"].index(axis) for axis in range(ranks[0])], range(ranks[1])]
    if "dimensions" in site.data:
        return [[axis for axis in range(ranks[1]) if axis not in site.data["dimensions"]], range(ranks[1])]
    return _PRODUCTS.get(site.origin) or [range(rank) for rank in ranks]


def _loop_sizes(maps: Maps, shapes: Sequence[Sequence[int]]) -> tuple[int, ...]:
    sizes: dict[int, int] = {}
    require(list(map(len, maps)) == list(map(len, shapes)), "the indexing maps do not suit the ranks")
    for loops, shape in zip(maps, shapes, strict=True):
        for loop, size in zip(loops, shape, strict=True):
            require(sizes.setdefault(loop, size) == size, "the operands disagree on a size")
    require(sorted(sizes) == list(range(len(sizes))), "a loop indexes no operand")
    return tuple([sizes[loop] for loop in range(len(sizes))])


def _window(loop_sizes: tuple[int, ...], loops: Sequence[int], shape: Sequence[int]) -> Window:
    strides = [0] * len(loop_sizes)
    for loop, stride in zip(loops, layout.strides_of(shape), strict=True):
        strides[loop] += stride
    return Window(loop_sizes, 0, strides)


def _structured(site: Site) -> Compute:
    machine, maps, input_count = site.machine, _maps(site), site.op.form.segments[0]
    elems = [type_.elem for type_ in site.operand_types]
    body = site.region(0, elems, elems[input_count:])

    def as_buffer(value: RunValue) -> Buffer:
        if type(value) is Buffer:
            return value
        return buffers.allocate(machine, value if type(value) is Tensor else Tensor((), (value,)))

    def compute(*operands: RunValue) -> RunValue:
        views = list(map(as_buffer, operands))
        sizes = _loop_sizes(maps, [view.shape for view in views])
        columns = [
            [view.cells[position] for position in _window(sizes, loops, view.shape).positions(machine)]
            for view, loops in zip(views, maps, strict=True)
        ]
        stores = [(buffers.readable if i < input_count else buffers.writable)(v) for i, v in enumerate(views)]
        for cells in zip(*columns, strict=True):
            results = body(*map(list.__getitem__, stores, cells))
            for store, cell, result in zip(stores[input_count:], cells[input_count:], results, strict=True):
                store[cell] = result
        outputs = zip(operands[input_count:], views[input_count:], strict=True)
        return as_results([Tensor(view.shape, view.elements) for old, view in outputs if type(old) is Tensor])

    if site.op.form.signature.group_count > 1:  # type: ignore[union-attr]
        return lambda inputs, outputs: compute(*inputs, *outputs)
    return compute


SEMANTICS: dict[str, Semantics] = dict.fromkeys(
    [*_PRODUCTS, *(f"linalg.{name}" for name in f"generic transpose broadcast {_POINTWISE}".split())],
    Builder(_structured),
)
