"""Attributes as a graph holds them, and the kinds that declarations give them."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from rewrite_engine.ir.data import Data, DynamicSize, NarrowFloat, Opaque, Record, data_key
from rewrite_engine.ir.types import F64, Type, parse_type

# How the operands divide among an op's groups. Rules never see it.
SEGMENT_SIZES = "operandSegmentSizes"
# MLIR's mark for a dynamic entry of a mixed list.
DYNAMIC_MARK = -(2**63)


class AttributeKind(NamedTuple):
    """What a declared attribute holds, and which of MLIR's encodings it takes.

    | `name`               | Data                           | Further fields
    | int, float           | a number                       | `type`
    | bool, unit           | a bool                         |
    | string, type, any    | a str, a Type, anything        |
    | array, dense, list   | a tuple                        | `item`
    | mixed                | a tuple of ints and `?`        |
    | elements             | a constant's value             |
    | enum                 | a str                          | `cases`, `template` (else a `type`, or i64)
    | flags                | a tuple of str, in case order  | `cases`, `all_cases`, `template`
    | struct               | a Record                       | `fields`, `template`

    A template is MLIR text with `{}` in the place of the content.
    """

    name: str
    type: Type | None = None
    item: Any = None  # an AttributeKind
    cases: tuple[str, ...] = ()
    all_cases: str | None = None
    fields: tuple[Any, ...] = ()  # AttributeSpecs
    template: str | None = None

    def normalise(self, data: Data) -> Data:
        """`data` in this kind's one spelling. Raises ValueError if it is of another kind."""
        name = self.name
        if name in ("any", "elements"):
            return data
        if name == "int" and type(data) is int and self.type is not None:
            if -(1 << self.type.width >> 1) <= data < 1 << self.type.width:
                return data
        elif name == "float" and isinstance(data, int | float) and not isinstance(data, bool):
            return float(data) if self.type in (None, F64) else NarrowFloat.at(data, self.type or F64)
        elif isinstance(data, _PLAIN_KINDS.get(name, ())):
            return data
        elif name in ("array", "dense", "list") and type(data) is tuple:
            return tuple(map(self.item.normalise, data))
        elif name == "mixed" and type(data) is tuple:
            return tuple(map(_mixed_entry, data))
        elif name == "enum":
            if type(data) is int and self.template is None and 0 <= data < len(self.cases):
                return self.cases[data]
            if type(data) is str and data in self.cases:
                return data
        elif name == "flags" and isinstance(data, tuple | str):
            return self._flags((data,) if isinstance(data, str) else data)
        elif name == "struct" and isinstance(data, dict):
            return self._struct(data)
        raise ValueError(f"{data!r:.60} is not {self.describe()}")

    def _flags(self, given: tuple[Data, ...]) -> tuple[str, ...]:
        for flag in given:
            if flag not in (*self.cases, self.all_cases or "none", "none"):
                raise ValueError(f"{flag!r:.60} is not one of {', '.join(self.cases)}")
        return self.cases if self.all_cases in given else tuple(case for case in self.cases if case in given)

    def _struct(self, given: dict[str, Data]) -> Record:
        if unknown := given.keys() - {field.name for field in self.fields}:
            raise ValueError(f"there is no field {min(unknown, key=str)!r}")
        record = Record()
        for field in self.fields:
            if field.name in given:
                record[field.name] = field.kind.normalise(given[field.name])
            elif field.default is not None:
                record[field.name] = field.default
            elif field.required:
                raise ValueError(f"the field {field.name!r} is missing")
        return record

    def describe(self) -> str:
        """The kind, much as a declaration spells it."""
        if self.cases:
            return f"{self.name}({', '.join(self.cases)})"
        if self.fields:
            return f"struct({', '.join(field.name for field in self.fields)})"
        if self.item is not None:
            return f"{self.name}<{self.item.describe()}>"
        return self.type.text if self.type else self.name


_PLAIN_KINDS: dict[str, type] = {"bool": bool, "unit": bool, "string": str, "type": Type}


def _mixed_entry(entry: Data) -> Data:
    if isinstance(entry, DynamicSize) or entry in (DYNAMIC_MARK, "?"):
        return DynamicSize()
    if type(entry) is not int:
        raise ValueError(f"{entry!r:.60} is neither an integer nor `?`")
    return entry


SEGMENT_SIZES_KIND = AttributeKind("array", item=AttributeKind("int", parse_type("i32")))


class AttributeSpec(NamedTuple):
    """A declared attribute. One that is not required and has no default (None) may be absent."""

    name: str
    kind: AttributeKind
    default: Data = None
    required: bool = True
    hint: bool = False


class Attribute:
    """One attribute of an op. Each format has a subclass that keeps it as the file spelled it."""

    __slots__ = ()

    def decode(self, kind: AttributeKind | None) -> Data:
        """The plain data, `Opaque` at worst. `kind` only guides the reading: it is checked afterwards.

        For the kind `elements` a splat is one number; for any other it is spelled out as a list.
        """
        raise TypeError("a format's subclass decodes its attributes")

    def encoding(self) -> Hashable:
        """What tells this attribute from another with the same data, such as `1 : i32` from `1 : i64`."""
        return None


class PlainAttribute(Attribute):
    """An attribute that a rule or a program made. The format that writes it picks the encoding."""

    __slots__ = ("data",)

    def __init__(self, data: Data) -> None:
        self.data = data

    def decode(self, kind: AttributeKind | None) -> Data:
        return self.data

    def __repr__(self) -> str:
        return repr(self.data)


def is_default(spec: AttributeSpec, data: Data) -> bool:
    return (
        spec.default is not None and not isinstance(data, Opaque) and data_key(data) == data_key(spec.default)
    )
