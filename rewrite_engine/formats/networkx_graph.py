"""Graphs to and from networkx. The nodes hold what JSON's do, and each operand is an edge to its user."""

from typing import Any

import networkx as nx

from rewrite_engine.formats.json_graph import graph_from_data, graph_to_data
from rewrite_engine.formats.json_graph.model import BLOCKS, MAX_REGION_NESTING, MODULES, NODE_KEYS, Fields, Id
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.diagnostics import input_error
from rewrite_engine.ir.graph import Graph

# In a region's graph, the nodes that stand for values from outside.
OUTER = "$outer"

Network = Any  # networkx's classes are generic only in its stubs


def to_networkx(graph: Graph, declarations: Declarations) -> "nx.MultiDiGraph[Any]":
    """Nodes are in program order, keyed by id. An edge has the `operand` that it is, and the `result` that
    it carries if there are several; or it is `captured`, for a use inside one of the user's regions."""
    network: nx.MultiDiGraph[Any] = _network(graph_to_data(graph, declarations))
    return network


def _network(fields: Fields) -> Network:
    if OUTER in fields:
        raise input_error(f"the graph has a key `{OUTER}`, which has a meaning of its own in networkx")
    network: Network = nx.MultiDiGraph()
    inputs, nodes = fields.pop("inputs", []), fields.pop("nodes", [])
    network.graph.update(fields, inputs=[given["id"] if type(given) is dict else given for given in inputs])
    for key, given in zip(network.graph["inputs"], inputs, strict=True):
        network.add_nodes_from([(key, _without_id(given) or given if type(given) is dict else {})])
    taken = {node.get("id") for node in nodes} | set(network)
    keys = [node["id"] if "id" in node else _spare_key(index, taken) for index, node in enumerate(nodes)]
    network.add_nodes_from(keys)
    sources = _Sources(network)
    for key, node in zip(keys, nodes, strict=True):
        for index, reference in enumerate(node.pop("inputs") if node.get("inputs") else ()):
            sources.connect(reference, key, operand=index)
        if "regions" in node:
            node["regions"] = [_network(region) for region in node["regions"]]
            for reference in dict.fromkeys(
                ref for inner in node["regions"] for ref in inner.graph.get(OUTER, ())
            ):
                sources.connect(reference, key, captured=True)
        network.nodes[key].update(_without_id(node) if "id" in node else node | {"id": None})
    for reference in fields.get("outputs", ()):
        sources.find(reference)
    for key in fields.keys() & {BLOCKS, MODULES}:
        network.graph[key] = [_network(inner) for inner in fields[key]]
    _capture_for_blocks(network.graph.get(BLOCKS, ()), sources)
    return network


def _without_id(fields: Fields) -> Fields:
    return {key: value for key, value in fields.items() if key != "id"}


def _spare_key(index: int, taken: set[Any]) -> str:
    key = f"#{index}"
    while key in taken:
        key = f"#{key}"
    return key


class _Sources:
    """Finds the node that a reference such as `"pair#1"` means."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.keys = {str(key): key for key in network}

    def find(self, reference: Id) -> tuple[Id, Fields]:
        base, mark, number = str(reference).rpartition("#")
        if str(reference) not in self.keys:
            if mark and number.isdecimal() and base in self.keys:
                return self.keys[base], {"result": int(number)}
            self.keys[str(reference)] = reference
            self.network.add_node(reference)
            self.network.graph.setdefault(OUTER, []).append(reference)
        return self.keys[str(reference)], {}

    def connect(self, reference: Id, user: Id, **data: Any) -> None:
        source, result = self.find(reference)
        self.network.add_edge(source, user, **data, **result)


def _capture_for_blocks(blocks: list[Network], sources: _Sources) -> None:
    """What a block takes from outside is outside the region too, unless another block defines it."""
    defined = {str(key) for block in blocks for key in block.nodes - set(block.graph.get(OUTER, ()))}
    for block in blocks:
        for reference in block.graph.get(OUTER, ()):
            if defined.isdisjoint({str(reference), str(reference).rpartition("#")[0]}):
                sources.find(reference)


def from_networkx(network: "nx.DiGraph[Any]", declarations: Declarations) -> Graph:
    """The inverse of `to_networkx`. In a graph built by hand, a node with no `op` and no edge into it is an
    input, and an op's declared attributes may stand directly on its node. Raises InputError."""
    return graph_from_data(_fields(network, declarations, 0), declarations)


def _fields(network: Network, declarations: Declarations, depth: int) -> Any:
    if not isinstance(network, nx.DiGraph):
        message = f"expected a directed networkx graph, not a {type(network).__name__}"
        raise input_error(message, help="use a MultiDiGraph or a DiGraph")
    if depth > 2 * MAX_REGION_NESTING + 2:  # a region and its block are a graph each
        raise input_error(f"regions may nest at most {MAX_REGION_NESTING} deep")
    fields = dict(network.graph)
    outer = set(fields.pop(OUTER, ()))
    listed = [key for key in fields.get("inputs", ()) if key in network]
    sources = [key for key, data in network.nodes.items() if "op" not in data and key not in outer]
    inputs = dict.fromkeys([*listed, *sources])
    for key in inputs:
        if network.in_degree(key):
            raise input_error(f"the node {key!r} has edges into it, but no `op`", help='set op="add", say')
    fields["inputs"] = [
        {**network.nodes[key], "id": _id(key)} if network.nodes[key] else _id(key) for key in inputs
    ]
    ops = [key for key in network if key not in inputs and key not in outer]
    fields["nodes"] = [_node(network, key, declarations, depth) for key in ops]
    if isinstance(fields.get("outputs"), list | tuple):
        fields["outputs"] = list(map(_id, fields["outputs"]))
    for key in fields.keys() & {BLOCKS, MODULES}:
        fields[key] = [_fields(inner, declarations, depth + 1) for inner in fields[key]]
    return fields


def _id(key: Any) -> Id:
    return key if type(key) in (str, int) else str(key)


def _node(network: Network, key: Any, declarations: Declarations, depth: int) -> Fields:
    data = network.nodes[key]
    node = {"id": _id(key), **_without_id(data)}
    if data.get("id", key) is None and not network.out_degree(key):
        del node["id"]
    signature = declarations.get(declarations.resolve(str(node["op"])))
    attrs = node.get("attrs") or {}
    if signature is not None and isinstance(attrs, dict):
        beside = [name for name in node if name in signature.attributes and name not in {*NODE_KEYS, *attrs}]
        if beside:
            node["attrs"] = attrs | {name: node.pop(name) for name in beside}
    edges = [
        (source, edge) for source, _, edge in network.in_edges(key, data=True) if not edge.get("captured")
    ]
    if edges and node.get("inputs"):
        message = f"the node {key!r} has both `inputs` and edges into it"
        raise input_error(message, help="give its operands in one of the two ways")
    if edges:
        commutes = signature is not None and "commutative" in signature.traits and len(edges) == 2
        node["inputs"] = _operands(key, edges, commutes)
    if isinstance(node.get("regions"), list | tuple):
        node["regions"] = [_fields(region, declarations, depth + 1) for region in node["regions"]]
    return node


def _operands(user: Any, edges: list[tuple[Any, Fields]], commutes: bool) -> list[Id]:
    references = [
        f"{_id(source)}#{edge['result']}" if "result" in edge else _id(source) for source, edge in edges
    ]
    positions = [edge.get("operand") for _, edge in edges]
    # networkx reorders edges as it copies a graph, so their order counts only where it cannot matter.
    if set(positions) == {None} and (commutes or len(set(references)) == 1):
        return references
    if set(positions) != set(range(len(edges))):
        raise input_error(
            f"the edges into the node {user!r} do not give the order of its operands",
            help=f"number them from 0 to {len(edges) - 1}: add_edge(source, {user!r}, operand=0)",
        )
    by_position = dict(zip(positions, references, strict=True))
    return [by_position[index] for index in range(len(edges))]
