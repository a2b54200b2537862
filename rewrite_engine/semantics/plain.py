"""Run-time values to and from JSON's data, and as text. docs/semantics.md describes the format."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

from rewrite_engine.ir.data import nest
from rewrite_engine.ir.diagnostics import input_error
from rewrite_engine.ir.numbers import (
    FLOAT_FORMATS,
    as_signed,
    as_unsigned,
    at_type,
    float_from_bits,
    float_to_bits,
)
from rewrite_engine.ir.types import I1, Type
from rewrite_engine.semantics.interpreter import PROGRAM_STEPS
from rewrite_engine.semantics.values import (
    POISON,
    Buffer,
    Element,
    Repeated,
    RunValue,
    Sizes,
    Storage,
    Tensor,
    fits,
    has_values,
)

# A person reads no more than this of one tensor.
MAX_SHOWN_ELEMENTS = 64

_WORDS = {"poison": POISON, "nan": math.nan, "-nan": -math.nan, "inf": math.inf, "-inf": -math.inf}
_BITS = re.compile(r"0x[0-9a-fA-F]{1,16}")
_TENSOR_KEYS = ("elements", "shape")
_BUFFER_KEYS = (*_TENSOR_KEYS, "read_only", "storage", "cells", "alias")


def from_plain(
    items: Sequence[Any], types: Sequence[Type | None], names: Sequence[str] = ()
) -> list[RunValue]:
    """One value for each type. A buffer's `alias` is the position, or one of the `names`, of an earlier one.

    Raises InputError.
    """
    if len(items) != len(types):
        raise input_error(f"the graph takes {len(types)} inputs, not {len(items)}")
    earlier: dict[int | str, tuple[RunValue, Type]] = {}
    values = []
    for index, (item, type_) in enumerate(zip(items, types, strict=True)):
        label = f"`{names[index]}`" if names else index
        try:
            if type_ is None or not has_values(type_):
                raise ValueError(
                    "it has no type" if type_ is None else f"the type {type_} has no values here"
                )
            values.append(_read(item, type_, earlier))
        except ValueError as error:
            raise input_error(f"input {label} is wrong: {error}") from None
        earlier[index] = earlier[names[index] if names else index] = (values[-1], type_)
    return values


def _read(item: Any, type_: Type, earlier: dict[int | str, tuple[RunValue, Type]]) -> RunValue:
    if type_.kind == "tuple":
        if not isinstance(item, list) or len(item) != len(type_.members):
            raise ValueError(f"a {type_} is a list of {len(type_.members)} values")
        return tuple([_read(one, member, earlier) for one, member in zip(item, type_.members, strict=True)])
    if not type_.is_shaped:
        return _read_element(item, type_)
    fields = item if isinstance(item, dict) else {"elements": item}
    keys = _BUFFER_KEYS if type_.kind == "memref" else _TENSOR_KEYS
    if unknown := fields.keys() - set(keys):
        raise ValueError(f"a {type_.kind} has no `{min(unknown)}`, only {', '.join(keys)}")
    value = _read_buffer(fields, type_, earlier) if type_.kind == "memref" else _read_tensor(fields, type_)
    if not fits(value, type_):
        raise ValueError(f"a {type_} cannot have the shape {list(value.shape)}")
    return value


def _read_element(item: Any, elem: Type) -> Element:
    if isinstance(item, str) and elem.is_float and _BITS.fullmatch(item) and not int(item, 16) >> elem.width:
        return float_from_bits(int(item, 16), FLOAT_FORMATS[elem.text])
    number = _WORDS.get(item, item) if isinstance(item, str) else item
    if item == "poison":
        return POISON
    if not isinstance(number, int | float):
        raise ValueError(f"{json.dumps(item):.60} is no {elem}")
    element = at_type(number, elem)
    if elem.is_int and number not in (
        as_signed(int(element), elem.width),
        as_unsigned(int(element), elem.width),
    ):
        raise ValueError(f"{number} does not fit in {elem}")
    return element


def _read_sizes(item: Any, key: str) -> Sizes:
    if not isinstance(item, list) or not all(type(size) is int and size >= 0 for size in item):
        raise ValueError(f"`{key}` is a list of whole numbers, none negative")
    return tuple(item)


def _read_tensor(fields: dict[str, Any], type_: Type) -> Tensor:
    if "elements" not in fields:
        raise ValueError("its `elements` are missing")
    level, nesting = [fields["elements"]], []
    while level and isinstance(level[0], list):
        nesting.append(len(level[0]))
        if not all(isinstance(row, list) and len(row) == nesting[-1] for row in level):
            raise ValueError("its rows differ in length")
        level = [item for row in level for item in row]
    elements = [_read_element(item, type_.elem) for item in level]
    if "shape" in fields:
        shape = _read_sizes(fields["shape"], "shape")
    elif type_.is_static and (not nesting or not elements):
        shape = tuple([size or 0 for size in type_.shape or ()])
    else:
        shape = tuple(nesting)
    count = math.prod(shape)
    if math.prod([size or 1 for size in shape]) > PROGRAM_STEPS:
        raise ValueError(f"an input may have at most {PROGRAM_STEPS:,} elements")
    if nesting and len(elements) != count:
        raise ValueError(f"{len(elements)} elements do not fill the shape {list(shape)}")
    return Tensor(shape, elements if nesting else Repeated(elements[0], count))


def _read_buffer(
    fields: dict[str, Any], type_: Type, earlier: dict[int | str, tuple[RunValue, Type]]
) -> Buffer:
    if sum(key in fields for key in ("elements", "storage", "alias")) != 1:
        raise ValueError("a buffer has exactly one of `elements`, `storage` and `alias`")
    read_only = fields.get("read_only") is True
    if "elements" in fields:
        contents = _read_tensor(fields, type_)
        whole = Buffer(contents.shape, Storage(contents.elements, read_only))
    elif "storage" in fields:
        if not isinstance(fields["storage"], list):
            raise ValueError("`storage` is a list of elements")
        elements = [_read_element(item, type_.elem) for item in fields["storage"]]
        whole = Buffer((len(elements),), Storage(elements, read_only))
    else:
        key = fields["alias"]
        found = earlier.get(key) if isinstance(key, int | str) else None
        if found is None or found[1].kind != "memref" or found[1].elem is not type_.elem:
            raise ValueError(f"`alias` must name an earlier buffer of {type_.elem} elements")
        whole = found[0]
    cells = _read_sizes(fields["cells"], "cells") if "cells" in fields else whole.cells
    shape = _read_sizes(fields["shape"], "shape") if "shape" in fields else whole.shape
    if len(cells) != math.prod(shape) or max(cells, default=-1) >= len(whole.storage.elements):
        raise ValueError(f"its cells do not give the shape {list(shape)} inside its storage")
    return Buffer(shape, whole.storage, cells)


def to_plain(
    values: Sequence[RunValue], types: Sequence[Type | None], names: Sequence[str] = ()
) -> list[Any]:
    """The inverse of `from_plain`. A buffer that has been freed is "freed"."""
    holders: dict[Storage, tuple[int | str, Buffer]] = {}
    items = []
    for index, (value, type_) in enumerate(zip(values, types, strict=True)):
        items.append(_write(value, type_, holders))
        if type(value) is Buffer:
            holders.setdefault(value.storage, (names[index] if names else index, value))
    return items


def _write(value: RunValue, type_: Type | None, holders: dict[Storage, tuple[int | str, Buffer]]) -> Any:
    if type(value) is tuple:
        members = type_.members if type_ else [None] * len(value)
        return [_write(one, member, holders) for one, member in zip(value, members, strict=True)]
    elem = type_ and type_.elem
    if type(value) is Tensor:
        return _write_contents(value, elem)
    if type(value) is not Buffer:
        return _write_element(value, elem)
    storage, cells = value.storage, list(value.cells)
    if storage.freed:
        return "freed"
    view = {"shape": list(value.shape), "cells": cells}
    if storage in holders:
        key, holder = holders[storage]
        return {"alias": key} | ({} if (holder.shape, list(holder.cells)) == (value.shape, cells) else view)
    flags = {"read_only": True} if storage.read_only else {}
    if cells != list(range(len(storage.elements))):
        return {"storage": [_write_element(element, elem) for element in storage.elements]} | view | flags
    contents = _write_contents(value, elem)
    return (contents if isinstance(contents, dict) else {"elements": contents}) | flags if flags else contents


def _write_contents(value: Tensor | Buffer, elem: Type | None) -> Any:
    if 0 in value.shape[:-1]:  # nested lists would lose the later sizes
        return {"shape": list(value.shape), "elements": []}
    return _lists(nest([_write_element(element, elem) for element in value.elements], value.shape))


def _lists(data: Any) -> Any:
    return list(map(_lists, data)) if type(data) is tuple else data


def _write_element(element: Element, elem: Type | None) -> Any:
    if element is POISON:
        return "poison"
    if not isinstance(element, float):
        return bool(element) if elem is I1 else int(element)
    if math.isfinite(element):
        return float(element)
    if math.isnan(element) and elem is not None:
        form = FLOAT_FORMATS[elem.text]
        if float_to_bits(abs(element), form) != float_to_bits(math.nan, form):
            return f"0x{float_to_bits(element, form):X}"
    return ("-" if math.copysign(1, element) < 0 else "") + str(abs(element))


def render(values: Sequence[RunValue], types: Sequence[Type | None], names: Sequence[str] = ()) -> list[str]:
    """A line of text for each value. It says which buffers alias, by their `names`."""
    lines = []
    for value, type_, item in zip(values, types, to_plain(values, types, names), strict=True):
        line = _text(value, type_)
        if isinstance(item, dict) and "alias" in item:
            line += f" ({'overlays' if 'cells' in item else 'the same buffer as'} {item['alias']})"
        lines.append(line)
    return lines


def _text(value: RunValue, type_: Type | None) -> str:
    if type(value) is tuple:
        return f"({', '.join(map(_text, value, type_.members if type_ else [None] * len(value)))})"
    elem = type_ and type_.elem
    if type(value) not in (Tensor, Buffer):
        return _element_text(value, elem)
    if type(value) is Buffer and value.storage.freed:
        return "freed"
    elements, sizes = value.elements, "x".join(map(str, value.shape))
    shown = [_element_text(elements[i], elem) for i in range(min(len(elements), MAX_SHOWN_ELEMENTS))]
    if 0 < len(elements) <= MAX_SHOWN_ELEMENTS:
        text = json.dumps(nest(shown, value.shape)).replace('"', "")
    else:
        text = f"[{', '.join([*shown, '...'] if shown else [])}] ({sizes})"
    return text + " (read-only)" * (type(value) is Buffer and value.storage.read_only)


def _element_text(element: Element, elem: Type | None) -> str:
    item = _write_element(element, elem)
    if isinstance(item, float) and elem is not None:
        # The fewest digits that give this float back at its own type.
        item = next(
            short for digits in range(17) if at_type(short := float(f"{item:.{digits}e}"), elem) == item
        )
        return repr(element if element.is_integer() and abs(element) < 1e16 else item)
    return (
        f"nan({item})" if str(item).startswith("0x") else item if isinstance(item, str) else json.dumps(item)
    )
