"""Ops on memory: `memref`, `bufferization` and `lmhlo.constant`."""

from collections.abc import Sequence
from math import prod

from rewrite_engine.ir.numbers import at_type
from rewrite_engine.semantics import layout
from rewrite_engine.semantics.errors import Undefined
from rewrite_engine.semantics.machine import Machine, Semantics, Site, require, same_shape, splat
from rewrite_engine.semantics.tensors import (
    Group,
    collapsed_sizes,
    constant_value,
    expanded_sizes,
    reduced_sizes,
    slice_of,
)
from rewrite_engine.semantics.values import POISON, Buffer, Element, Repeated, Storage, Tensor


def readable(buffer: Buffer) -> list[Element]:
    if buffer.storage.freed:
        raise Undefined("the buffer has been freed")
    return buffer.storage.elements


def writable(buffer: Buffer) -> list[Element]:
    if buffer.storage.read_only:
        raise Undefined("the buffer is read-only")
    return readable(buffer)


def _snapshot(machine: Machine, buffer: Buffer) -> Tensor:
    readable(buffer)
    machine.spend(len(buffer.cells))
    return Tensor(buffer.shape, buffer.elements)


def _write(machine: Machine, buffer: Buffer, tensor: Tensor) -> tuple[()]:
    same_shape(tensor.shape, buffer.shape)
    stored = writable(buffer)
    machine.spend(len(buffer.cells))
    for cell, element in zip(buffer.cells, tensor.elements, strict=True):
        stored[cell] = element
    return ()


def allocate(machine: Machine, contents: Tensor, read_only: bool = False) -> Buffer:
    machine.spend(len(contents.elements))
    return Buffer(contents.shape, Storage(contents.elements, read_only))


def _alloc(site: Site, dynamic: Group, symbols: Group) -> Buffer:
    return allocate(site.machine, splat(site.result_sizes(dynamic), POISON))


def _alloca(site: Site, dynamic: Group, symbols: Group) -> Buffer:
    buffer = _alloc(site, dynamic, symbols)
    buffer.storage.on_stack = True
    site.machine.stack.append(buffer.storage)
    return buffer


def _dealloc(site: Site, buffer: Buffer) -> tuple[()]:
    require(len(writable(buffer)) == len(buffer.cells), "only a whole allocation can be freed")
    require(not buffer.storage.on_stack, "a buffer on the stack cannot be freed")
    buffer.storage.freed = True
    return ()


def _load(site: Site, buffer: Buffer, *indices: Element) -> Element:
    return readable(buffer)[buffer.cells[layout.position_of(buffer.shape, indices)]]


def _store(site: Site, element: Element, buffer: Buffer, *indices: Element) -> tuple[()]:
    writable(buffer)[buffer.cells[layout.position_of(buffer.shape, indices)]] = element
    return ()


def _copy(site: Site, source: Buffer, target: Buffer) -> tuple[()]:
    contents = _snapshot(site.machine, source)
    if source.storage is target.storage and list(source.cells) != list(target.cells):
        require(set(source.cells).isdisjoint(target.cells), "the source and the target overlap")
    return _write(site.machine, target, contents)


def _subview(site: Site, buffer: Buffer, *groups: Group) -> Buffer:
    window = slice_of(site, buffer.shape, *groups)
    shape = reduced_sizes(site, window.shape, site.result_types[0].shape)
    require(prod(shape) == prod(window.shape), "the view does not fit its sizes")
    return Buffer(
        shape, buffer.storage, [buffer.cells[position] for position in window.positions(site.machine)]
    )


def _alloc_tensor(site: Site, dynamic: Group, copy: Sequence[Tensor], size_hint: Group) -> Tensor:
    return copy[0] if copy else splat(site.result_sizes(dynamic), POISON)


def _fill_with_constant(site: Site, buffer: Buffer) -> tuple[()]:
    value = constant_value(site.op.form.name, site.data["value"], buffer.shape)
    if type(value.elements) is not Repeated:
        require(len(value.elements) == len(buffer.cells), "the constant does not fill the buffer")
    try:
        elem = site.operand_types[0].elem
        site.machine.spend(len(buffer.cells))
        elements = [at_type(element, elem) for element in value.elements]
    except ValueError as error:
        raise Undefined(str(error)) from None
    return _write(site.machine, buffer, Tensor(buffer.shape, elements))


SEMANTICS: dict[str, Semantics] = {
    "memref.alloc": _alloc,
    "memref.alloca": _alloca,
    "memref.dealloc": _dealloc,
    "memref.load": _load,
    "memref.store": _store,
    "memref.copy": _copy,
    "memref.subview": _subview,
    "memref.collapse_shape": lambda site, m: Buffer(collapsed_sizes(site, m.shape), m.storage, m.cells),
    "memref.expand_shape": lambda site, m, *dynamic: Buffer(
        expanded_sizes(site, m.shape, dynamic), m.storage, m.cells
    ),
    "bufferization.to_tensor": lambda site, m: _snapshot(site.machine, m),
    "bufferization.to_buffer": lambda site, t: allocate(site.machine, t, bool(site.data.get("read_only"))),
    "bufferization.alloc_tensor": _alloc_tensor,
    "lmhlo.constant": _fill_with_constant,
}
