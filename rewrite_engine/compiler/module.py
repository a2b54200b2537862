"""A generated module under construction.

Text from a rule reaches source in just three ways, all here: as a string literal, as a comment, and as the
letters of an identifier. Each keeps only what is harmless, so no text ever becomes code.
"""

import math
import re
from collections.abc import Iterable
from types import CodeType

from rewrite_engine.ir.data import Data, DynamicSize
from rewrite_engine.ir.types import Type

_UNSAFE_IN_NAMES = re.compile(r"[^A-Za-z0-9]+")


def identifier(text: str) -> str:
    """A readable part for a generated name; the caller makes it unique."""
    return _UNSAFE_IN_NAMES.sub("_", text)[:40]


def comment(text: str) -> str:
    return f"# {ascii(text)[1:-1]}"


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def tuple_of(items: Iterable[str]) -> str:
    listed = list(items)
    return f"({listed[0]},)" if len(listed) == 1 else f"({', '.join(listed)})"


class Module:
    def __init__(self) -> None:
        self._constants: dict[str, str] = {}
        self._definitions: list[str] = []

    def constant(self, source: str, hint: str) -> str:
        """The name of a global that holds `source`, evaluated once."""
        if source not in self._constants:
            self._constants[source] = (
                f"{identifier(hint).upper().strip('_0123456789') or 'C'}_{len(self._constants)}"
            )
        return self._constants[source]

    def op_name(self, name: str) -> str:
        return self.constant(f"intern({name!a})", name)

    def literal(self, data: Data) -> str:
        if data is None or isinstance(data, bool | str):
            return ascii(data)
        if isinstance(data, int):
            # Python refuses very long decimal literals.
            digits = str(data) if data.bit_length() <= 64 else hex(data)
            return f"({digits})" if data < 0 else digits
        if isinstance(data, float):
            return f"({float(data)!r})" if math.copysign(1, data) < 0 else repr(float(data))
        if isinstance(data, Type):
            return self.constant(f"parse_type({data.text!a})", data.text)
        if isinstance(data, tuple):
            return tuple_of(map(self.literal, data))
        if isinstance(data, DynamicSize):
            return "DynamicSize()"
        pairs = ", ".join(f"{self.literal(key)}: {self.literal(item)}" for key, item in data.items())
        return self.constant(f"Record({{{pairs}}})", "record")

    def define(self, lines: Iterable[str]) -> None:
        self._definitions.append("\n".join(lines))

    def fresh_name(self, prefix: str) -> str:
        return f"{prefix}_{len(self._definitions)}"

    def source(self) -> str:
        constants = "\n".join(f"{name} = {source}" for source, name in self._constants.items())
        header = f"from rewrite_engine.runtime.generated import *\n\n{constants}".rstrip()
        return "\n\n\n".join([header, *self._definitions]) + "\n"


def compile_source(source: str) -> CodeType:
    return compile(source, "<generated>", "exec", dont_inherit=True)
