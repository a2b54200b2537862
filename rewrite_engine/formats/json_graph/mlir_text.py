"""What JSON needs to know of MLIR's text. Only graphs that hold some import this module."""

from functools import lru_cache
from typing import Any

from rewrite_engine.formats.json_graph.attributes import JsonAttribute, encode
from rewrite_engine.formats.json_graph.model import MLIR, RESOURCES, Fields, Mistake, Path, Spelling
from rewrite_engine.formats.mlir import forms
from rewrite_engine.formats.mlir.aliases import ModuleText
from rewrite_engine.formats.mlir.attributes import MlirAttribute, attribute_from_text
from rewrite_engine.formats.mlir.encoding import attribute_text
from rewrite_engine.formats.mlir.scanner import Scanner
from rewrite_engine.ir.attributes import SEGMENT_SIZES, Attribute, AttributeKind
from rewrite_engine.ir.data import Opaque, data_key
from rewrite_engine.ir.declarations import Signature
from rewrite_engine.ir.diagnostics import InputError, Source
from rewrite_engine.ir.graph import Form, Region


def read_attribute(text: str, path: Path) -> Attribute:
    try:
        return attribute_from_text(text)
    except ValueError as error:
        raise Mistake(f"`{MLIR}` must hold one attribute, as MLIR spells it: {error}", path) from None


@lru_cache(maxsize=4096)
def is_one_group(text: str, start: int) -> bool:
    """Whether the bracket at `start` closes at the very end, so that the text can add nothing to a file."""
    scanner = Scanner(Source("text", text), start)
    try:
        scanner.skip_group(max_nesting=float("inf"))
    except InputError:
        return False
    return scanner.position == len(text)


def attribute_value(attribute: Attribute, kind: AttributeKind | None, form: Form) -> Any:
    """Plain data if that gives the very same attribute back, else its text. Raises ValueError."""
    assert isinstance(attribute, MlirAttribute)
    text = attribute.standalone_text()
    if not isinstance(form.source, Spelling):
        try:
            data = attribute.decode(kind)
            if not isinstance(data, Opaque):
                plain = encode(kind.normalise(data) if kind else data, kind)
                type_ = form.result_types[0] if form.result_types else None
                again = attribute_text(JsonAttribute(plain).decode(kind), kind, type_)
                if again == text or _identity(MlirAttribute(again), kind) == _identity(attribute, kind):
                    return plain
        except ValueError:
            pass
    return {MLIR: text}


def _identity(attribute: MlirAttribute, kind: AttributeKind | None) -> object:
    text = attribute.standalone_text()
    if kind is not None and kind.name == "elements":
        return data_key(attribute.decode(kind)), text.rpartition(":")[2].strip()
    # Not by its kind, which reads any dialect's spelling alike. Older dialects quote the body.
    return data_key(attribute.decode(None)), attribute.encoding(), '<"' in text


def properties_of(form: Form, signature: Signature | None) -> list[str] | None:
    """The names in the op's `<{}>`, unless they are just those that its declaration would put there."""
    if not isinstance(form.source, forms.Spelling):
        return None
    names = [name for name, it in form.attributes.items() if isinstance(it, MlirAttribute) and it.is_property]
    if form.source.has_properties and not names:
        return [""]
    declared = {*signature.attributes, SEGMENT_SIZES} if signature else ()
    return (
        None if names == [name for name in form.attributes if name in declared and "." not in name] else names
    )


def module_keys(module: Region) -> Fields:
    text = module.extra
    return {RESOURCES: list(text.resources)} if isinstance(text, ModuleText) and text.resources else {}


def standalone_location(location: str, module: Region) -> str:
    """Raises ValueError if its aliases expand too far."""
    return module.extra.aliases.expand(location) if isinstance(module.extra, ModuleText) else location
