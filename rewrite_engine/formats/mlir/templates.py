"""The text that all ops of one form share."""

from rewrite_engine.formats.mlir.attributes import SHADOWED, WHOLE_PROPERTIES, MlirAttribute
from rewrite_engine.formats.mlir.encoding import attribute_text, dictionary_text
from rewrite_engine.formats.mlir.forms import Entries, Spelling, is_op_name
from rewrite_engine.formats.mlir.strings import quote
from rewrite_engine.ir.attributes import (
    SEGMENT_SIZES,
    SEGMENT_SIZES_KIND,
    Attribute,
    AttributeKind,
    PlainAttribute,
)
from rewrite_engine.ir.data import LargeElements
from rewrite_engine.ir.declarations import Declarations, Signature, split_evenly
from rewrite_engine.ir.diagnostics import InputError, input_error
from rewrite_engine.ir.graph import Op, Types, Value
from rewrite_engine.ir.types import tensor_type

_ANY_KIND = AttributeKind("any")

TYPE_HELP = 'state it: `e: T` in a rule or a term, "type" in JSON'


# The op's name in quotes, what goes before its regions, and what goes after them.
Template = tuple[str, str, str]


def cannot_write(value: Value, reason: str, help: str | None = None) -> InputError:
    name = "" if value.id is None else f" `{value.id}`"
    subject = f"the `{value.form.name}` op{name}" if isinstance(value, Op) else f"the input{name}"
    return input_error(f"{subject} cannot be written as MLIR: {reason}", help=help)


def function_type(operands: Types, results: Types) -> str:
    text = ", ".join(map(str, results))
    bare = len(results) == 1 and not text.startswith("(")
    return f"({', '.join(map(str, operands))}) -> {text if bare else f'({text})'}"


def template(op: Op, declarations: Declarations) -> Template:
    """Raises InputError if MLIR cannot express the op."""
    form = op.form
    if isinstance(spelling := form.source, Spelling):
        return _template(form.name, spelling.in_properties, spelling.in_braces, spelling.types)
    if not is_op_name(form.name):
        raise cannot_write(op, "a name cannot be empty or hold a null character")
    operand_types = tuple([operand.type for operand in op.operands])
    if None in form.result_types or None in operand_types:
        raise cannot_write(
            op, f"{'its result' if None in form.result_types else 'an operand'} has no type", TYPE_HELP
        )
    texts, declared = _encoded(op, declarations.get(form.name))
    # A JSON node may say which go in `<{}>`. MLIR drops a property that an op does not know, so an
    # undeclared attribute goes in `{}` even if a rule took it from a `<{}>`.
    stated = getattr(form.source, "properties", None)
    inherent = [WHOLE_PROPERTIES] if WHOLE_PROPERTIES in texts else declared if stated is None else stated
    properties = tuple([(name, texts.pop(name)) for name in inherent if name in texts])
    types = function_type(operand_types, form.result_types)
    if not (properties or stated):
        return _template(form.name, None, tuple(texts.items()), types)
    others = {name.removeprefix(SHADOWED): text for name, text in texts.items()}
    return _template(form.name, properties, tuple(others.items()), types)


def _template(name: str, properties: Entries | None, others: Entries, types: str) -> Template:
    before = ""
    if properties and properties[0][0] == WHOLE_PROPERTIES:
        before = f" <{properties[0][1]}>"
    elif properties is not None:
        before = dictionary_text(properties, " <{", "}>")
    rest = dictionary_text(others, " {", f"}} : {types}") if others else f" : {types}"
    return quote(name), before, rest


def _encoded(op: Op, signature: Signature | None) -> tuple[dict[str, str], list[str]]:
    """The text of each attribute, and the names of those that are the op's own."""
    attributes = dict(op.form.attributes)
    kinds = {name: spec.kind for name, spec in signature.attributes.items()} if signature else {}
    if signature is not None:
        kinds[SEGMENT_SIZES] = SEGMENT_SIZES_KIND
        if signature.group_count > 1 and (sizes := split_evenly(signature.operands, len(op.operands))):
            attributes.setdefault(SEGMENT_SIZES, PlainAttribute(sizes))
    texts = {}
    for name, attribute in attributes.items():
        if not name.removeprefix(SHADOWED):
            raise cannot_write(op, "an attribute's name cannot be empty")
        try:
            text = _attribute_text(
                op, attribute, SEGMENT_SIZES_KIND if name == SEGMENT_SIZES else kinds.get(name)
            )
        except ValueError as error:
            raise cannot_write(op, f"in its attribute `{name}`, {error}") from None
        if text is not None:
            texts[name] = text
    return texts, [name for name in texts if name in kinds and "." not in name]


def _attribute_text(op: Op, attribute: Attribute, kind: AttributeKind | None) -> str | None:
    """None for a unit attribute that is absent."""
    if isinstance(attribute, MlirAttribute) and (op.form.source is not None or kind in (None, _ANY_KIND)):
        return attribute.standalone_text()
    # One that a rule handed on is encoded afresh: its new op may be of another dialect, or another type.
    data = attribute.decode(kind)
    if kind is not None and kind.name == "unit" and data is False:
        return None
    if isinstance(data, LargeElements) and kind is not None and kind.item is not None:
        data = data.load()
    if kind is None or kind.name != "elements":
        return attribute_text(data, kind)
    type_ = op.values[0].type if op.values else None
    if not op.values and op.operands and (buffer := op.operands[0].type):
        type_ = tensor_type(buffer.shape, buffer.elem)
    return attribute_text(data, kind, type_)
