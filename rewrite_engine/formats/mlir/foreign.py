"""Graphs that did not come from MLIR: what they may hold, and the module that they become."""

from rewrite_engine.formats.mlir.attributes import MlirAttribute, attribute_from_text
from rewrite_engine.formats.mlir.forms import Spelling
from rewrite_engine.formats.mlir.templates import TYPE_HELP, cannot_write, function_type
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.diagnostics import input_error
from rewrite_engine.ir.graph import Block, Form, Graph, Op, Region, Value, producer, walk_blocks

_RESOURCES = "$resources"
_KEYS_HELP = 'remove it, or move it into the "attrs" of a node'


def check_expressible(graph: Graph) -> None:
    """Refuses unknown keys, which the writer would drop, and malformed text, which it would copy."""
    if reason := _unknown_key(*graph.regions, known=_RESOURCES):
        raise input_error(f"the graph cannot be written as MLIR: {reason}", help=_KEYS_HELP)
    checked: set[object] = {None}
    for block in walk_blocks(graph.regions):
        for value in (*block.arguments, *block.ops):
            regions = value.regions if isinstance(value, Op) else ()
            if (value.extra or regions) and (reason := _unknown_key(value, *regions)):
                raise cannot_write(value, reason, _KEYS_HELP)
            types = value.form.result_types if isinstance(value, Op) else (value.type,)
            if types not in checked or value.location not in checked:
                _check_texts(value, [*[type_.text for type_ in types if type_], value.location])
                checked.update((types, value.location))


def _unknown_key(*holders: Value | Region, known: str | None = None) -> str | None:
    keys = [
        key for holder in holders if isinstance(holder.extra, dict) for key in holder.extra if key != known
    ]
    return f"MLIR has no place for the key `{keys[0]}`" if keys else None


def _check_texts(value: Value, texts: list[str | None]) -> None:
    for text in filter(None, texts):
        try:
            if attribute_from_text(text).text != text:
                raise ValueError("it holds a comment")
        except ValueError as error:
            raise cannot_write(value, f"`{text:.80}` is malformed: {error}") from None


def resources_of(module: Region) -> list[str]:
    """The `{-# ... #-}` sections that a JSON file carries for one of its modules."""
    return module.extra.get(_RESOURCES) or [] if isinstance(module.extra, dict) else []


def as_module(region: Region, declarations: Declarations) -> Region:
    """`region` itself if it has no inputs or outputs; else a module whose `@main` shares its ops."""
    if len(region.blocks) != 1:
        raise input_error("the graph cannot be written as MLIR: its top level must be one block")
    [entry] = region.blocks
    outputs = entry.outputs or ()
    if not entry.arguments and not outputs:
        return region
    for value in (*entry.arguments, *outputs):
        if value.type is None:
            raise cannot_write(producer(value) or value, "it has no type", TYPE_HELP)
    body = Block(entry.arguments)
    body.ops = entry.ops[: len(entry.ops) - (entry.outputs is not None)]
    last = declarations.get(body.ops[-1].form.name) if body.ops else None
    if last is not None and "terminator" in last.traits:
        raise cannot_write(
            body.ops[-1], "`func.return` must end the function", 'list the results in "outputs"'
        )
    inputs, results = (tuple([value.type for value in values]) for values in (entry.arguments, outputs))
    body.ops.append(Op(Form("func.return", {}, results, ()), outputs))
    properties = {"function_type": function_type(inputs, results), "sym_name": '"main"'}
    function = _around(body, "func.func", properties)
    function.ops[0].regions[0].unordered = region.unordered
    return Region([_around(function, "builtin.module", {})])


def _around(body: Block, name: str, properties: dict[str, str]) -> Block:
    attributes = {key: MlirAttribute(text, is_property=True) for key, text in properties.items()}
    block = Block()
    spelling = Spelling(tuple(properties.items()) or None, (), "() -> ()")
    op = block.append(Op(Form(name, attributes, (), (), 1, spelling), ()))
    op.regions = (Region([body]),)
    return block
