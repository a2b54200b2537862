"""What stands on an op's line besides its names, for the reader's fast path.

Each method takes a piece of a line and where it starts, and gives None if the full parser must look. A
piece that is new is put together from pieces that the full parser has seen, or else handed to it.
"""

import re
from collections.abc import Callable
from typing import TypeVar

from rewrite_engine.formats.mlir.forms import Entries, FormReader, is_op_name
from rewrite_engine.formats.mlir.scanner import BARE_NAME, WHOLE_ATOM
from rewrite_engine.ir.diagnostics import InputError
from rewrite_engine.ir.graph import Form

_Part = TypeVar("_Part")

# The last alternative takes all that is left, with no name.
_PLAIN_ENTRY = rf"({BARE_NAME}) = ((?:{WHOLE_ATOM}(?: (?::|->) (?!,|\Z)|(?=, |\Z)))+)(?:, (?!\Z)|\Z)|.+"
# Compiling that takes as long as the full parser takes for about this many dictionaries.
_DICTIONARIES_BEFORE_COMPILING = 100


class LineParts:
    def __init__(self, forms: FormReader) -> None:
        self.forms = forms
        # By the op's quoted name and the text after its operands.
        self.whole: dict[tuple[str, str], Form] = {}
        self._names: dict[str, str] = {}
        self._properties: dict[str, Entries] = {}
        self._rests: dict[str, tuple[Entries, str]] = {}
        self._find_entries: Callable[[str, int, int], list[tuple[str, str]]] | None = None

    def name(self, quoted: str) -> str | None:
        name = self._names.get(quoted)
        if name is None and "\\" not in quoted and "\n" not in quoted and is_op_name(quoted[1:-1]):
            name = self._names[quoted] = quoted[1:-1]
        return name

    def form(self, quoted_name: str, text: str, start: int) -> Form | None:
        """Of an op with no regions, from all that follows its operands."""
        cut = text.find("}> ") + len("}>") if text.startswith(" <{") else 0
        name = self._names.get(quoted_name) or self.name(quoted_name)
        properties = self.properties(text[:cut], start) if cut else None
        if name is None or (cut and properties is None):
            return None
        rest = self._rests.get(text[cut:]) or self.rest(text[cut:], start + cut)
        if rest is None:
            return None
        form = self.whole[quoted_name, text] = self.forms.form(name, properties, rest[0], rest[1], 0)
        return form

    def properties(self, text: str, start: int) -> Entries | None:
        """` <{...}>`"""
        entries = self._properties.get(text)
        if entries is None:
            entries = self._plain_entries(text) or self._parsed(self.forms.properties, text, start)
            if entries is not None:
                self._properties[text] = entries
        return entries

    def _plain_entries(self, text: str) -> Entries | None:
        if self._find_entries is None:
            if len(self._properties) < _DICTIONARIES_BEFORE_COMPILING:
                return None
            self._find_entries = re.compile(_PLAIN_ENTRY, re.A).findall
        if text[:3] != " <{" or text[-2:] != "}>" or "/" in text:
            return None
        entries = self._find_entries(text, len(" <{"), len(text) - len("}>"))
        if not entries or not entries[-1][0] or (len(entries) > 1 and len(dict(entries)) < len(entries)):
            return None
        if ("#" in text or "!" in text) and any(self.forms.aliases.is_undefined(each) for _, each in entries):
            return None
        return tuple(entries)

    def rest(self, text: str, start: int) -> tuple[Entries, str] | None:
        """` {...} : (...) -> ...`"""
        rest = self._rests.get(text) or self._known_types(text) or self._parsed(self.forms.rest, text, start)
        if rest is not None:
            self._rests[text] = rest
        return rest

    def _known_types(self, text: str) -> tuple[Entries, str] | None:
        operands, _, result = text[len(" : (") :].partition(") -> ")
        known, types = self.forms.types, text[len(" : ") :]
        if not text.startswith(" : (") or result.startswith("("):
            return None
        try:
            operand_types = tuple([known[each] for each in operands.split(", ")]) if operands else ()
            self.forms.signatures[types] = (operand_types, (known[result],))
        except KeyError:
            return None
        return (), types

    def location(self, text: str, cut: int, start: int) -> str | None:
        """The ` loc(...)` from `cut` on. Read what precedes it first, since that may start a comment."""
        known = self.forms.locations.get(text[cut + 1 :])
        return known or self._parsed(self.forms.location, text[cut:], start + cut)

    def _parsed(self, parse: Callable[[], _Part], text: str, start: int) -> _Part | None:
        scanner = self.forms.scanner
        before, scanner.position = scanner.position, start
        try:
            part = parse()
            return part if scanner.position == start + len(text.rstrip(" \t")) else None
        except InputError:
            return None
        finally:
            scanner.position = before
