"""Attributes that are kept as MLIR text, and decoded only when a rule looks at them."""

import math
from collections.abc import Hashable

from rewrite_engine.formats.mlir.aliases import Aliases, is_alias
from rewrite_engine.formats.mlir.decoding import Decoded, decode
from rewrite_engine.formats.mlir.scanner import Scanner
from rewrite_engine.ir.attributes import Attribute, AttributeKind
from rewrite_engine.ir.data import MAX_DATA_NESTING, Data, Opaque
from rewrite_engine.ir.diagnostics import InputError, Source

# The name given to an op's properties when they are not a dictionary, as in `"my.op"() <42>`.
WHOLE_PROPERTIES = "<properties>"
# Goes before the name of an attribute in `{}` if one in `<{}>` has the same.
SHADOWED = "<shadowed>"


class MlirAttribute(Attribute):
    __slots__ = ("_last", "aliases", "is_property", "text")

    def __init__(self, text: str, is_property: bool = False, aliases: Aliases | None = None) -> None:
        self.text = text
        self.is_property = is_property  # it stood in `<{...}>`
        self.aliases = aliases
        self._last: tuple[AttributeKind | None, Decoded] | None = None  # forms share their attributes

    def standalone_text(self) -> str:
        """The text with its aliases expanded. Raises ValueError if they expand too far."""
        return self.text if self.aliases is None else self.aliases.expand(self.text)

    def decode(self, kind: AttributeKind | None) -> Data:
        return self._decoded(kind)[0]

    def encoding(self) -> Hashable:
        """None if the plain data, written with no declared kind, is this same attribute."""
        return self._decoded(None)[1]

    def _decoded(self, kind: AttributeKind | None) -> Decoded:
        last = self._last
        if last is None or (last[0] is not kind and last[0] != kind):
            try:
                text = self.standalone_text()
            except ValueError:
                return Opaque(self.text), None
            last = self._last = kind, decode(text, kind)
        return last[1]

    def __repr__(self) -> str:
        return self.text


def attribute_from_text(text: str) -> MlirAttribute:
    """Raises ValueError unless `text` is exactly one attribute, so that it cannot add to an op's syntax."""
    scanner = Scanner(Source("attribute", text))
    try:
        term = scanner.term(
            "an attribute", max_nesting=math.inf if text.startswith("loc(") else MAX_DATA_NESTING
        )
        if scanner.peek():
            raise scanner.expected("the end of the attribute")
    except InputError as error:
        raise ValueError(error.diagnostics[0].message.replace("the file", "the text")) from None
    if is_alias(term):
        raise ValueError(f"the alias `{term}` is not defined")
    if (
        term.isidentifier()
        and term not in ("true", "false", "unit")
        and isinstance(decode(term, None)[0], Opaque)
    ):
        raise ValueError(f"MLIR has no attribute `{term}`")
    return MlirAttribute(term)
