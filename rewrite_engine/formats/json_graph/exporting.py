"""A graph as JSON values."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from rewrite_engine.formats.json_graph.attributes import JsonAttribute, encode
from rewrite_engine.formats.json_graph.model import (
    BLOCKS,
    MAX_REGION_NESTING,
    MODULES,
    NODE_KEYS,
    PROPERTIES,
    SUCCESSORS,
    VERSION,
    Fields,
    JsonFile,
    Spelling,
    default_result_count,
)
from rewrite_engine.formats.json_graph.naming import Names
from rewrite_engine.ir.attributes import SEGMENT_SIZES, SEGMENT_SIZES_KIND, PlainAttribute
from rewrite_engine.ir.declarations import Declarations, Signature
from rewrite_engine.ir.diagnostics import InputError, input_error
from rewrite_engine.ir.graph import Block, Form, Graph, Op, Region, Value
from rewrite_engine.ir.prelude import SHORT_NAMES


def graph_to_data(graph: Graph, declarations: Declarations) -> Fields:
    """What `json.load` would give for the graph's file. It shares nothing with the graph."""
    try:
        return Exporter(graph, declarations).file()
    except ValueError as error:
        raise inexpressible(error) from None


def inexpressible(error: ValueError) -> InputError:
    # Python's own message, about an integer with too many digits, goes on to give advice for programmers.
    return input_error(f"the graph cannot be written as JSON: {str(error).partition('; use sys.')[0]}")


class Exporter:
    """Its methods raise ValueError for what JSON cannot express."""

    def __init__(self, graph: Graph, declarations: Declarations) -> None:
        self.graph = graph
        self.declarations = declarations
        self.names = Names(graph)
        source = graph.source
        self._short_names = source.uses_prelude if isinstance(source, JsonFile) else graph.format == "term"
        self._labels: dict[Block, str] = {}
        self._module = graph.regions[0]

    def file(self) -> Fields:
        first, *others = self.graph.regions
        fields = {"version": VERSION, **self.module(first)}
        return fields | {MODULES: self.modules(others)} if others else fields

    def modules(self, regions: list[Region]) -> Iterable[Fields]:
        return [self.module(region) for region in regions]

    def module(self, region: Region) -> Fields:
        self._module = region
        if self.graph.format != "mlir":
            return self.region(region, 0)
        from rewrite_engine.formats.json_graph.mlir_text import module_keys

        return self.region(region, 0) | module_keys(region)

    def region(self, region: Region, depth: int) -> Fields:
        if depth > MAX_REGION_NESTING:
            raise ValueError(f"its regions nest more than {MAX_REGION_NESTING} deep")
        fields = _unknown_keys(region.extra)
        blocks = region.blocks
        if (
            len(blocks) == 1
            and not region.unordered
            and not any(map(attrgetter("successors"), blocks[0].ops))
        ):
            outputs = [self.names.of(value) for value in blocks[0].outputs or ()]
            return fields | self._block(blocks[0], depth) | {"outputs": outputs}
        if any(block.outputs for block in blocks):
            raise ValueError("a region has outputs, but is not one block in program order")
        self._labels |= {block: f"bb{index}" for index, block in enumerate(blocks)}
        return fields | {BLOCKS: [{"id": self._labels[b], **self._block(b, depth)} for b in blocks]}

    def _block(self, block: Block, depth: int) -> Fields:
        ops = block.ops if block.outputs is None else block.ops[:-1]
        return {"inputs": [self._input(value) for value in block.arguments], "nodes": self.nodes(ops, depth)}

    def nodes(self, ops: list[Op], depth: int) -> Any:
        return [self.node(op, depth) for op in ops]

    def _input(self, value: Value) -> Any:
        fields: Fields = {"id": self.names.of(value)}
        if value.type is not None:
            fields["type"] = value.type.text
        fields |= self.own_keys(value)
        return fields if len(fields) > 1 or value.extra is not None else fields["id"]

    def node(self, op: Op, depth: int) -> Fields:
        node = self.shared_fields(op.form)
        id_ = self.names.of(op)
        if id_ is None:
            node.pop("id", None)
        else:
            node = node if "id" in node else {"id": None, **node}
            node["id"] = id_
        if "inputs" in node or op.operands:
            node["inputs"] = [self.names.of(operand) for operand in op.operands]
        if op.successors or SUCCESSORS in node:
            node[SUCCESSORS] = [self._labels[block] for block in op.successors]
        own = self.own_keys(op)
        node = {key: value for key, value in node.items() if key in NODE_KEYS or key in own} | own
        if "regions" in node or op.regions:
            node["regions"] = [self.region(region, depth + 1) for region in op.regions]
        return node

    def own_keys(self, value: Value) -> Fields:
        fields, location = _unknown_keys(value.extra), value.location
        if location and self.graph.format == "mlir":
            from rewrite_engine.formats.json_graph.mlir_text import standalone_location

            location = standalone_location(location, self._module)
        return {"loc": location, **fields} if location else fields

    def shared_fields(self, form: Form) -> Fields:
        """A node's keys in order, with the values that its form gives."""
        signature = self.declarations.get(form.name)
        if isinstance(form.source, Spelling):
            node: Fields = encode(form.source.fields)
        else:
            node = {"id": None, "op": self._spell(form.name)}
            node |= {"inputs": None} if form.operand_types else {}
            node |= {"attrs": None} if form.attributes else {}
            types = [type_ and type_.text for type_ in form.result_types]
            if types != [None] or default_result_count(signature) != 1:
                node |= {"type": types[0]} if len(types) == 1 and types[0] else {"types": types}
            if self.graph.format == "mlir":
                from rewrite_engine.formats.json_graph.mlir_text import properties_of

                if (properties := properties_of(form, signature)) is not None:
                    node[PROPERTIES] = properties
        if "attrs" in node:
            node["attrs"] = {name: _attribute(form, name, signature) for name in form.attributes}
        return node

    def _spell(self, name: str) -> str:
        for spelling in (SHORT_NAMES.get(name, name) if self._short_names else name, name):
            if self.declarations.resolve(spelling) == name:
                return spelling
        raise ValueError(f"it has an op called `{name}`, a name that means {self.declarations.resolve(name)}")


def _attribute(form: Form, name: str, signature: Signature | None) -> Any:
    attribute = form.attributes[name]
    if isinstance(attribute, JsonAttribute):
        return encode(attribute.raw)
    spec = signature.attributes.get(name) if signature else None
    kind = spec.kind if spec else SEGMENT_SIZES_KIND if name == SEGMENT_SIZES else None
    if isinstance(attribute, PlainAttribute):
        return encode(attribute.data, kind)
    from rewrite_engine.formats.json_graph.mlir_text import attribute_value

    return attribute_value(attribute, kind, form)


def _unknown_keys(extra: Any) -> Fields:
    return (
        {key: value if type(value) is str else encode(value) for key, value in extra.items()}
        if type(extra) is dict
        else {}
    )
