"""Small graphs for tests of the semantics."""

import json

from rewrite_engine.formats.json_graph import read_json
from rewrite_engine.formats.mlir import read_mlir
from rewrite_engine.ir.diagnostics import Source
from rewrite_engine.loader.loading import bundled_declarations
from rewrite_engine.runtime.binding import Binder
from rewrite_engine.semantics.interpreter import Program
from rewrite_engine.semantics.plain import from_plain, to_plain


def node(id_, op, inputs="", types=(), regions=(), **attrs):
    """`inputs` are ids with spaces between; `types` is one type or a list."""
    types = [types] if isinstance(types, str) else list(types)
    found = {"id": id_, "op": op, "inputs": inputs.split(), "types": types, "attrs": attrs}
    return found | {"regions": list(regions)} if regions else found


def const(id_, value, type_):
    return node(id_, "const", "", type_, value=value)


def block(inputs, *nodes, out=None):
    """`inputs` maps ids to types. The outputs are the last node's results, unless `out` lists them."""
    if out is None:
        last, count = nodes[-1]["id"], len(nodes[-1]["types"])
        out = last if count == 1 else " ".join(f"{last}#{index}" for index in range(count))
    arguments = [{"id": id_, "type": type_} for id_, type_ in inputs.items()]
    return {"inputs": arguments, "nodes": list(nodes), "outputs": out.split()}


def bound(graph, declarations=None):
    """A graph from JSON's data or from MLIR text, and its binder."""
    declarations = declarations or bundled_declarations()
    if isinstance(graph, str):
        read = read_mlir(Source("test.mlir", graph), declarations)
    else:
        read = read_json(Source("test.json", json.dumps(graph)), declarations)
    binder = Binder(declarations)
    binder.bind_graph(read)
    return read, binder


def program(inputs, *nodes, out=None, declarations=None):
    return Program(*bound(block(inputs, *nodes, out=out), declarations))


def run(prepared, *inputs):
    """The outputs as plain data, or the reason why the run is undefined."""
    outcome = prepared.run(from_plain(inputs, prepared.input_types))
    return outcome.undefined or to_plain(outcome.outputs, prepared.output_types)


def one_op(op, operand_types, result_types, **attrs):
    inputs = {f"a{index}": type_ for index, type_ in enumerate(operand_types)}
    return program(inputs, node("r", op, " ".join(inputs), result_types, **attrs))


def same(a, b):
    """Equal as JSON text, which tells 0.0 from -0.0 and 1 from 1.0."""
    return json.dumps(a) == json.dumps(b)
