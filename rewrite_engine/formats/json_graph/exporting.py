"""A graph as JSON values."""

from typing import Any

from rewrite_engine.formats.json_graph.attributes import JsonAttribute, encode
from rewrite_engine.formats.json_graph.model import (
    BLOCKS,
    MAX_REGION_NESTING,
    MLIR,
    MODULES,
    SUCCESSORS,
    VERSION,
    Fields,
    JsonFile,
    Spelling,
    default_result_count,
)
from rewrite_engine.formats.json_graph.naming import Names
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.diagnostics import input_error
from rewrite_engine.ir.graph import Block, Form, Graph, Op, Region, Value
from rewrite_engine.ir.prelude import SHORT_NAMES


def graph_to_data(graph: Graph, declarations: Declarations) -> Fields:
    """What `json.load` would give for the graph's file. It shares nothing with the graph."""
    return Exporter(graph, declarations).file()


class Exporter:
    def __init__(self, graph: Graph, declarations: Declarations) -> None:
        self.graph = graph
        self.declarations = declarations
        self.names = Names(graph)
        source = graph.source
        self._short_names = source.uses_prelude if isinstance(source, JsonFile) else graph.format == "term"
        self._labels: dict[Block, str] = {}

    def file(self) -> Fields:
        source = self.graph.source
        modules = [self.region(region, 0) for region in self.graph.regions]
        for module, mlir in zip(modules, source.mlir if isinstance(source, JsonFile) else (), strict=False):
            if mlir is not None:
                module[MLIR] = encode(mlir)
        return {"version": VERSION, **modules[0], **({MODULES: modules[1:]} if modules[1:] else {})}

    def region(self, region: Region, depth: int) -> Fields:
        if depth > MAX_REGION_NESTING:
            raise input_error(f"JSON cannot express regions that nest more than {MAX_REGION_NESTING} deep")
        fields = _unknown_keys(region.extra)
        blocks = region.blocks
        if len(blocks) == 1 and not region.unordered and not any(op.successors for op in blocks[0].ops[-1:]):
            outputs = [self.names.reference(value) for value in blocks[0].outputs or ()]
            return fields | self._block(blocks[0], depth) | {"outputs": outputs}
        self._labels |= {block: f"bb{index}" for index, block in enumerate(blocks)}
        return fields | {BLOCKS: [{"id": self._labels[b], **self._block(b, depth)} for b in blocks]}

    def _block(self, block: Block, depth: int) -> Fields:
        ops = block.ops if block.outputs is None else block.ops[:-1]
        return {"inputs": [self._input(value) for value in block.arguments], "nodes": self.nodes(ops, depth)}

    def nodes(self, ops: list[Op], depth: int) -> Any:
        return [self.node(op, depth) for op in ops]

    def _input(self, value: Value) -> Any:
        fields: Fields = {"id": self.names.id(value)}
        if value.type is not None:
            fields["type"] = value.type.text
        fields |= _own_keys(value)
        return fields if len(fields) > 1 or value.extra is not None else fields["id"]

    def node(self, op: Op, depth: int) -> Fields:
        node = self.shared_fields(op.form)
        id_ = self.names.id(op)
        if id_ is None:
            node.pop("id", None)
        else:
            node = node if "id" in node else {"id": None, **node}
            node["id"] = id_
        if "inputs" in node or op.operands:
            node["inputs"] = [self.names.reference(operand) for operand in op.operands]
        if op.successors:
            node[SUCCESSORS] = [self._labels[block] for block in op.successors]
        node |= _own_keys(op)
        if "regions" in node or op.regions:
            node["regions"] = [self.region(region, depth + 1) for region in op.regions]
        return node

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
        if "attrs" in node:
            node["attrs"] = attrs = {}
            for name, attribute in form.attributes.items():
                spec = signature.attributes.get(name) if signature else None
                kind = spec.kind if spec else None
                if isinstance(attribute, JsonAttribute):
                    attrs[name] = encode(attribute.raw)
                else:
                    attrs[name] = encode(attribute.decode(kind), kind)
        return node

    def _spell(self, name: str) -> str:
        for spelling in (SHORT_NAMES.get(name, name) if self._short_names else name, name):
            if self.declarations.resolve(spelling) == name:
                return spelling
        meant = self.declarations.resolve(name)
        raise input_error(f"JSON cannot express the op `{name}`: there that name means {meant}")


def _unknown_keys(extra: Any) -> Fields:
    fields: Fields = encode(extra) if type(extra) is dict else {}
    return fields


def _own_keys(value: Value) -> Fields:
    return ({"loc": value.location} if value.location else {}) | _unknown_keys(value.extra)
