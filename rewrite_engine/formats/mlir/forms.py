"""Reads the parts of an op that ops share, once for each spelling: attributes, types and locations."""

import math
import re

from rewrite_engine.formats.mlir.aliases import Aliases
from rewrite_engine.formats.mlir.attributes import SHADOWED, WHOLE_PROPERTIES, MlirAttribute
from rewrite_engine.formats.mlir.scanner import FLAT, SPACE, Scanner
from rewrite_engine.ir.diagnostics import Source
from rewrite_engine.ir.graph import OUTPUTS, Form
from rewrite_engine.ir.types import Type, parse_type

Entries = tuple[tuple[str, str], ...]  # the names and texts of attributes

_LOCATION = re.compile(rf"{SPACE}(loc\s*+)\(", re.A)
_PLACE = rf'{FLAT}(?:"[^"\\\n]*+"{FLAT})?'
# The locations that JAX and mlir-opt print, which need no closer look.
PLAIN_LOCATION = rf"loc\({_PLACE}(?:\({_PLACE}\))?\)"
_PLAIN_LOCATION = re.compile(rf" ?({PLAIN_LOCATION})")


class Spelling:
    """The `source` of a form that was read from MLIR."""

    __slots__ = ("in_braces", "in_properties", "types")

    def __init__(self, in_properties: Entries | None, in_braces: Entries, types: str) -> None:
        self.in_properties = in_properties  # `<{}>` is not the same as none
        self.in_braces = in_braces
        self.types = types  # `(...) -> ...`, with its aliases

    @property
    def has_properties(self) -> bool:
        return self.in_properties is not None


def is_op_name(name: str) -> bool:
    return name not in ("", OUTPUTS) and "\0" not in name


class FormReader:
    """Its tables hold for one set of aliases."""

    def __init__(self, scanner: Scanner, aliases: Aliases) -> None:
        self.scanner = scanner
        self.aliases = aliases
        self.locations: dict[str, str] = {}
        self._forms: dict[tuple[str, Entries | None, Entries, str, int], Form] = {}
        self._properties: dict[str, MlirAttribute] = {}  # shared, so that each text is decoded once
        self.types: dict[str, Type] = {}
        self.signatures: dict[str, tuple[tuple[Type, ...], tuple[Type, ...]]] = {}

    def properties(self) -> Entries | None:
        scanner = self.scanner
        if not scanner.take("<"):
            return None
        entries = self._entries() if scanner.peek() == "{" else ((WHOLE_PROPERTIES, scanner.term("`{`")),)
        scanner.expect(">")
        return entries

    def _entries(self) -> Entries:
        scanner = self.scanner
        start = scanner.position
        scanner.position += 1
        entries = scanner.entries()
        for name, text in entries.items():
            if name.startswith((SHADOWED, WHOLE_PROPERTIES)):
                raise scanner.error(f"the attribute name `{name}` is reserved", start)
            if text[0] in "#!":
                self._check_defined(text, start)
        return tuple(entries.items())

    def _check_defined(self, text: str, start: int) -> None:
        if self.aliases.is_undefined(text):
            at = max(start, self.scanner.text.find(text, start))
            raise self.scanner.error(f"the alias `{text}` is not defined above this use", at, len(text))

    def rest(self) -> tuple[Entries, str]:
        """The attributes and the types in `{attributes} : (types) -> types`."""
        scanner = self.scanner
        others = self._entries() if scanner.peek() == "{" else ()
        scanner.expect(":", "`:` and the op's types")
        start = scanner.position
        types = scanner.term("the op's types, as in `(i32) -> i32`")
        if types not in self.signatures:
            self.signatures[types] = self._signature(start)
        return others, types

    def form(
        self, name: str, properties: Entries | None, others: Entries, types: str, region_count: int
    ) -> Form:
        key = (name, properties, others, types, region_count)
        form = self._forms.get(key)
        if form is None:
            attributes, known = {}, self._properties
            for label, text in properties or ():
                attributes[label] = known.get(text) or known.setdefault(
                    text, MlirAttribute(text, True, self.aliases)
                )
            for label, text in others:
                unique = SHADOWED + label if label in attributes else label
                attributes[unique] = MlirAttribute(text, False, self.aliases)
            operands, results = self.signatures[types]
            spelling = Spelling(properties, others, types)
            form = self._forms[key] = Form(name, attributes, operands, results, region_count, spelling)
        return form

    def _signature(self, start: int) -> tuple[tuple[Type, ...], tuple[Type, ...]]:
        scanner = self.scanner
        end, scanner.position = scanner.position, start
        if scanner.peek() == "!":
            return self._aliased_signature()
        scanner.expect("(", "the op's types, as in `(i32) -> i32`")
        operands = tuple([self.type()[0] for _ in scanner.items(")")])
        scanner.expect("-", "`->` and the result types")
        scanner.expect(">")
        results = (
            tuple([self.type()[0] for _ in scanner.items(")")]) if scanner.take("(") else (self.type()[0],)
        )
        if scanner.position != end:
            raise scanner.expected("the end of the op's types")
        return operands, results

    def _aliased_signature(self) -> tuple[tuple[Type, ...], tuple[Type, ...]]:
        start = self.scanner.position
        type_, text = self.type()
        if not type_.text.startswith("("):
            raise self.scanner.error(
                "an op's type is a function type, as in `(i32) -> i32`", start, len(text)
            )
        reader = FormReader(Scanner(Source(f"the alias {text}", type_.text), len(type_.text)), self.aliases)
        return reader._signature(0)

    def type(self) -> tuple[Type, str]:
        """A type, and its spelling."""
        scanner = self.scanner
        scanner.peek()
        start = scanner.position
        text = scanner.term("a type")
        if text not in self.types:
            try:
                type_ = parse_type(self.aliases.expand(text))
            except ValueError as error:
                raise scanner.error(str(error), start, len(text)) from None
            self._check_defined(type_.elem.text, start)
            self.types[text] = type_
        return self.types[text], text

    def location(self) -> str | None:
        """The `loc(...)` that follows, if one does."""
        scanner = self.scanner
        if found := _PLAIN_LOCATION.match(scanner.text, scanner.position):
            scanner.position = found.end()
            return self.locations.setdefault(found[1], found[1])
        found = _LOCATION.match(scanner.text, scanner.position)
        if found is None:
            return None
        scanner.position = found.end(1)
        scanner.skip_group(max_nesting=math.inf)  # a call stack nests as deep as it is long
        text = scanner.text_from(found.start(1))
        return self.locations.setdefault(text, text)

    def check_locations(self, start: int) -> None:
        """Location aliases may follow their use, so this waits for the end of the module."""
        for text in self.locations:
            alias = text[len("loc(") : -1]
            if self.aliases.is_undefined(alias):
                at = self.scanner.text.find(text, start) + len("loc(")
                raise self.scanner.error(f"the alias `{alias}` is not defined", at, len(alias))
        self.locations.clear()
