"""Attributes that are kept as MLIR text, and decoded only when a rule looks at them."""

from collections.abc import Hashable

from rewrite_engine.formats.mlir.aliases import Aliases
from rewrite_engine.formats.mlir.decoding import Decoded, decode
from rewrite_engine.formats.mlir.scanner import Scanner
from rewrite_engine.ir.attributes import Attribute, AttributeKind
from rewrite_engine.ir.data import Data, Opaque
from rewrite_engine.ir.diagnostics import InputError, Source

# The name given to an op's properties when they are not a dictionary, as in `"my.op"() <42>`.
WHOLE_PROPERTIES = "<properties>"


class MlirAttribute(Attribute):
    __slots__ = ("aliases", "is_property", "text")

    def __init__(self, text: str, is_property: bool = False, aliases: Aliases | None = None) -> None:
        self.text = text
        self.is_property = is_property  # it stood in `<{...}>`
        self.aliases = aliases

    def standalone_text(self) -> str:
        """The text with its aliases expanded. Raises ValueError if they expand too far."""
        return self.text if self.aliases is None else self.aliases.expand(self.text)

    def decode(self, kind: AttributeKind | None) -> Data:
        return self._decoded(kind)[0]

    def encoding(self) -> Hashable:
        """None if the plain data, written with no declared kind, is this same attribute."""
        return self._decoded(None)[1]

    def _decoded(self, kind: AttributeKind | None) -> Decoded:
        try:
            text = self.standalone_text()
        except ValueError:
            return Opaque(self.text), None
        return decode(text, kind)

    def __repr__(self) -> str:
        return self.text


def attribute_from_text(text: str, is_property: bool = False) -> MlirAttribute:
    """Raises ValueError unless `text` is exactly one attribute, so that it cannot add to an op's syntax."""
    scanner = Scanner(Source("attribute", text))
    try:
        attribute = MlirAttribute(scanner.term("an attribute"), is_property)
        if scanner.peek():
            raise scanner.expected("the end of the attribute")
    except InputError as error:
        raise ValueError(error.diagnostics[0].message.replace("the file", "the text")) from None
    return attribute
