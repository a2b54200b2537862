"""One node's own fields, checked and turned into a form. Nodes that are alike share the work."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from rewrite_engine.formats.json_graph.attributes import JsonAttribute, check_nesting, wrapped_text
from rewrite_engine.formats.json_graph.model import (
    MODULES,
    NODE_KEYS,
    PROPERTIES,
    SCALARS,
    Fields,
    Mistake,
    Path,
    Spelling,
    default_result_count,
    listed,
    shown,
)
from rewrite_engine.ir.attributes import Attribute
from rewrite_engine.ir.declarations import Declarations, Signature
from rewrite_engine.ir.graph import OUTPUTS, Form, Types, Value
from rewrite_engine.ir.prelude import PRELUDE
from rewrite_engine.ir.types import Type, parse_type

_PRELUDE_NAMES = frozenset({*PRELUDE, "add", "sub", "mul", "div", "neg", "min", "max"})
_MISPLACED = {"operands": "inputs", "args": "inputs", "attributes": "attrs"}
_SHARED_KEYS = ("op", "type", "types", PROPERTIES)
_NO_ATTRIBUTES: Mapping[str, Attribute] = {}


class Layout(NamedTuple):
    """All that follows from a node's keys, its op and its types."""

    name: str
    result_types: Types
    spelling: Spelling
    unknown_keys: tuple[str, ...]


class FormTable:
    def __init__(self, declarations: Declarations) -> None:
        self.declarations = declarations
        self.uses_prelude = False
        self._layouts: dict[Hashable, Layout] = {}
        self._forms: dict[Hashable, Form] = {}

    def layout(self, node: Fields, path: Path) -> Layout:
        key: tuple[Any, ...] = (node.get("op"), node.get("type"), *node)
        if "types" in node or PROPERTIES in node:
            key += (repr(node.get("types")), repr(node.get(PROPERTIES)))
        try:
            return self._layouts[key]
        except (KeyError, TypeError):  # what cannot be hashed is a mistake, which comes to light next
            pass
        layout = self._layouts[key] = self._new_layout(node, path)
        return layout

    def _new_layout(self, node: Fields, path: Path) -> Layout:
        spelled = _op_of(node, path)
        self.uses_prelude |= spelled in _PRELUDE_NAMES
        name = self.declarations.resolve(spelled)
        signature = self.declarations.get(name)
        unknown = tuple(key for key in node if key not in NODE_KEYS)
        for key in unknown:
            check_placement(key, path)
        fields = {key: node[key] if key in _SHARED_KEYS else None for key in node}
        spelling = Spelling(fields, _properties(node, path))
        return Layout(name, _result_types(node, signature, path), spelling, unknown)

    def form(self, layout: Layout, node: Fields, operand_types: Types, region_count: int, path: Path) -> Form:
        attrs = node.get("attrs")
        # Unlike the data itself, its repr tells 1 from 1.0 and true, and 0.0 from -0.0.
        key = (id(layout), attrs if attrs is None else repr(attrs), operand_types, region_count)
        form = self._forms.get(key)
        if form is None:
            attributes = _attributes(attrs, path)
            form = Form(
                layout.name, attributes, operand_types, layout.result_types, region_count, layout.spelling
            )
            if layout.unknown_keys and (signature := self.declarations.get(layout.name)):
                _check_attribute_placement(form, layout.unknown_keys, signature, path)
            self._forms[key] = form
        return form

    def with_operands(self, form: Form, operands: tuple[Value, ...]) -> Form:
        """`form`, for an op whose operands were not known when it was read."""
        types = tuple([operand.type for operand in operands])
        return self._forms.get((form, types)) or self._forms.setdefault((form, types), form.unbound(types))


def _op_of(node: Fields, path: Path) -> str:
    if "op" not in node:
        raise Mistake("this node has no `op`", path, 'name its op, as in {"op": "add", "inputs": ["x", "y"]}')
    spelled = node["op"]
    if type(spelled) is not str or spelled in ("", OUTPUTS):
        raise Mistake(f"`op` must be the name of an op, not {shown(spelled)}", (*path, "op"))
    return spelled


def check_placement(key: str, path: Path) -> None:
    if key in _MISPLACED:
        advice = f"rename it to `{_MISPLACED[key]}`" + ", on a node" * (key == "attributes")
        raise Mistake(f"`{key}` is no key of this format", (*path, key), advice, at_key=True)
    if key == MODULES:
        raise Mistake(f"`{MODULES}` belongs at the top of the file", (*path, key), at_key=True)


def _check_attribute_placement(form: Form, keys: tuple[str, ...], signature: Signature, path: Path) -> None:
    for key in keys:
        # One that is in `attrs` too is not misplaced: a new op may have inherited it from another kind.
        if key in signature.attributes and key not in form.attributes:
            message = f"`{key}` is an attribute of {signature.name}, so it belongs in `attrs`"
            raise Mistake(message, (*path, key), f'write "attrs": {{"{key}": ...}}', at_key=True)


def _properties(node: Fields, path: Path) -> tuple[str, ...] | None:
    names = listed(node, PROPERTIES, path)
    if not all(type(name) is str for name in names):
        raise Mistake(f"`{PROPERTIES}` lists names of attributes", (*path, PROPERTIES))
    return None if node.get(PROPERTIES) is None else tuple(names)


def _result_types(node: Fields, signature: Signature | None, path: Path) -> Types:
    if node.get("types") is not None:
        if node.get("type") is not None:
            raise Mistake("a node has `type` or `types`, not both", (*path, "types"), at_key=True)
        texts = listed(node, "types", path)
        return tuple(read_type(text, (*path, "types", index)) for index, text in enumerate(texts))
    if node.get("type") is not None:
        return (read_type(node["type"], (*path, "type")),)
    return (None,) * default_result_count(signature)


def read_type(text: Any, path: Path) -> Type | None:
    if text is None:
        return None
    if type(text) is not str:
        advice = "for several results, use `types`" if type(text) is list else None
        raise Mistake(f"a type is a string, not {shown(text)}", path, advice)
    try:
        return parse_type(text)
    except ValueError as error:
        raise Mistake(str(error), path, "types are spelled as in MLIR: i32, f32, tensor<?x4xf32>") from None


def _attributes(attrs: Any, path: Path) -> Mapping[str, Attribute]:
    if attrs is None:
        return _NO_ATTRIBUTES
    if type(attrs) is not dict:
        raise Mistake(f"`attrs` must be an object, not {shown(attrs)}", (*path, "attrs"))
    return {name: _attribute(raw, path, name) for name, raw in attrs.items()}


def _attribute(raw: Any, path: Path, name: str) -> Attribute:
    if type(raw) not in SCALARS:
        check_nesting(raw, (*path, "attrs", name))
        if (text := wrapped_text(raw)) is not None:
            from rewrite_engine.formats.json_graph.mlir_text import read_attribute

            return read_attribute(text, (*path, "attrs", name))
    return JsonAttribute(raw)


def keep_unknown(value: Value, extra: Fields) -> None:
    """Give `value` its location and the keys that the engine does not know."""
    location = extra.get("loc")
    if type(location) is str and location.startswith("loc("):
        from rewrite_engine.formats.json_graph.mlir_text import is_one_group

        if is_one_group(location, len("loc")):
            value.location = extra.pop("loc")
    value.extra = extra


def checked_extra(extra: Fields, path: Path) -> Fields:
    for key, raw in extra.items():
        if type(raw) not in SCALARS:
            check_nesting(raw, (*path, key))
    return extra
