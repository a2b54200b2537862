"""The parts of an op as the rule language spells them: its name, its attributes, a constant's value."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from rewrite_engine.ir.attributes import SEGMENT_SIZES, is_default
from rewrite_engine.ir.data import Data, DynamicSize, LargeElements, NarrowFloat, Opaque, constant_payload
from rewrite_engine.ir.declarations import Declarations, Signature, dialect_of
from rewrite_engine.ir.diagnostics import printable
from rewrite_engine.ir.graph import Form, Value
from rewrite_engine.ir.numbers import at_type
from rewrite_engine.ir.phrases import shortened
from rewrite_engine.ir.prelude import SHORT_NAMES
from rewrite_engine.ir.types import Type
from rewrite_engine.runtime.binding import declared_data, segments_of

# Python refuses to print much longer integers in decimal.
_MAX_DECIMAL_BITS = 4000


class Parts(NamedTuple):
    """A form, read by its declaration."""

    signature: Signature | None  # None if the op is undeclared, or its attributes or operands do not fit
    segments: tuple[int, ...]
    attributes: dict[str, Data]  # those that are not at their default
    constant: Data  # its value, if the op is a constant and nothing more; else None


class Notation:
    """The ops of the dialects in `uses` go by their short names, as after `use`."""

    def __init__(self, declarations: Declarations, uses: Iterable[str] = ()) -> None:
        self.declarations = declarations
        self.uses = frozenset(uses)
        self._parts: dict[Form, Parts] = {}

    def op_name(self, name: str) -> str:
        """The shortest name that means this op."""
        short = name.partition(".")[2] if dialect_of(name) in self.uses else name
        for spelling in (SHORT_NAMES.get(name, short), short):
            if self.meanings(spelling) == [name]:
                return spelling
        return name

    def meanings(self, spelling: str) -> list[str]:
        return self.declarations.resolve_with(spelling, self.uses)

    def parts(self, form: Form) -> Parts:
        if form not in self._parts:
            try:
                self._parts[form] = _parts(form, self.declarations.get(form.name))
            except ValueError:
                self._parts[form] = _parts(form, None)
        return self._parts[form]

    def attribute_texts(self, form: Form, limit: int) -> list[str]:
        """Each as `name=data`, for people: it is cut to about `limit` characters, and may be opaque."""
        entries = self.parts(form).attributes.items()
        return [shortened(f"{name_text(name)}={data_text(data)}", limit) for name, data in entries]

    def constant_text(self, form: Form) -> str | None:
        value = self.parts(form).constant
        return None if value is None else data_text(value, form.result_types[0])


def _parts(form: Form, signature: Signature | None) -> Parts:
    segments: tuple[int, ...] = ()
    declared: dict[str, Data] = {}
    if signature is not None:
        segments = segments_of(signature, form.attributes, len(form.operand_types))
        declared = declared_data(signature, form.attributes)
    attributes = {}
    for name, attribute in form.attributes.items():
        if signature is None or (name not in declared and name != SEGMENT_SIZES):
            attributes[name] = attribute.decode(None)
        elif name in declared and not is_default(signature.attributes[name], declared[name]):
            attributes[name] = declared[name]
    constant = None
    if signature and "constant" in signature.traits and list(attributes) == ["value"]:
        [type_] = form.result_types
        constant = attributes["value"] = constant_payload(attributes["value"], type_)
    return Parts(signature, segments, attributes, constant)


def name_text(name: str) -> str:
    """The name of an op or an attribute, in quotes if it needs them."""
    return name if re.fullmatch(r"[A-Za-z_]\w*(?:\.\w+)*", name, re.ASCII) else string_text(name)


def string_text(text: str) -> str:
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def id_text(value: Value) -> str | None:
    """An id that is no identifier gets MLIR's `%`, so that `%0` is not taken for a number."""
    if value.id is None:
        return None
    text = str(value.id)
    return text if text.isidentifier() else f"%{text if text.isalnum() else name_text(text)}"


def data_text(data: Data, type_: Type | None = None, exact: bool = False) -> str:
    """`type_` is that of a constant. With `exact`, raises ValueError for what a term cannot spell."""
    if isinstance(data, LargeElements) and exact:
        data = data.load()
    if isinstance(data, bool):
        return "true" if data else "false"
    if isinstance(data, int):
        return str(data) if data.bit_length() <= _MAX_DECIMAL_BITS else hex(data)
    if isinstance(data, float):
        return _float_text(data, data.type if isinstance(data, NarrowFloat) and not exact else type_)
    if isinstance(data, str | DynamicSize):
        return string_text(data if isinstance(data, str) else "?")
    if isinstance(data, tuple | list):
        return f"[{', '.join([data_text(item, type_, exact) for item in data])}]"
    if isinstance(data, dict):
        entries = [f"{data_text(key)}: {data_text(item, None, exact)}" for key, item in data.items()]
        return f"{{{', '.join(entries)}}}"
    if exact and isinstance(data, Opaque):
        raise ValueError(f"`{shortened(data.text, 60)}` is not plain data")
    return printable(str(data))


def _float_text(number: float, type_: Type | None) -> str:
    """With the fewest digits that round to the same value at the type."""
    if type_ is not None and type_.is_float and math.isfinite(number):
        for digits in range(1, 10):
            short = float(f"{number:.{digits}g}")
            if at_type(short, type_) == number and (short == number or not number.is_integer()):
                return repr(short)
    return repr(float(number))
