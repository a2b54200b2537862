"""Small graphs, one op a line, and rules applied to them in process.

in m: memref<?xf32>                     an input; the type is optional
c = const() {"value": 0} : index        a node; attributes are JSON
p = pair(a, b) : i32; i32               several results, used as p#0 and p#1
store(v, m, c)                          no result
out v, p#1                              the outputs
"""

import json
import re
from collections import Counter

from rewrite_engine.engine.options import Options
from rewrite_engine.engine.scheduler import apply_rules
from rewrite_engine.engine.validation import validate
from rewrite_engine.formats.json_graph import graph_from_data, graph_to_data
from rewrite_engine.formats.mlir import read_mlir, write_mlir
from rewrite_engine.formats.terms import write_term
from rewrite_engine.ir.diagnostics import Source
from rewrite_engine.ir.prelude import PRELUDE
from rewrite_engine.loader.loading import load_rules
from rewrite_engine.loader.terms import build_term

NODE = re.compile(r"(?:(\S+) = )?([^\s(]+)\(([^)]*)\)(?: (\{.*\}))?(?: : (.+))?")
READERS = {"memref.load", "bufferization.to_tensor"}


def rules_of(text):
    return load_rules([Source("test.rules", text)])


def names(text):
    return [name.strip() for name in text.split(",") if name.strip()]


def read_notation(text):
    graph = {"inputs": [], "nodes": [], "outputs": []}
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("in "):
            name, _, type_ = line[3:].partition(": ")
            graph["inputs"].append({"id": name, **({"type": type_} if type_ else {})})
        elif line == "out" or line.startswith("out "):
            graph["outputs"] = names(line[3:])
        else:
            id_, op, operands, attrs, types = NODE.fullmatch(line).groups()
            node = {"id": id_ or f"_{len(graph['nodes'])}", "op": op, "inputs": names(operands)}
            node |= {"attrs": json.loads(attrs)} if attrs else {}
            if not id_ or ";" in (types or ""):
                node["types"] = types.split("; ") if id_ else []
            elif types:
                node["type"] = types
            graph["nodes"].append(node)
    return graph


def normal_form(graph):
    """Each op as the term that it computes, so that ids and the order of pure ops do not matter."""
    inputs = [str(given["id"] if isinstance(given, dict) else given) for given in graph.get("inputs", [])]
    terms = dict(zip(inputs, inputs, strict=True))

    def term(reference):
        id_, _, result = str(reference).partition("#")
        return terms[id_] + (f"#{result}" if result not in ("", "0") else "")

    ops, writes = Counter(), 0
    for node in graph["nodes"]:
        op = PRELUDE.get(node["op"], node["op"])
        types = [type_ for type_ in node.get("types", [node.get("type")]) if type_]
        writes += node.get("types") == []
        when = f"@{writes}" if op in READERS or node.get("types") == [] else ""
        parts = [term(operand) for operand in node.get("inputs", [])]
        parts += [
            f"{key}={json.dumps(data, sort_keys=True)}" for key, data in sorted(node.get("attrs", {}).items())
        ]
        terms[str(node.get("id"))] = text = f"{op}{when}({', '.join(parts)}):{';'.join(types)}"
        ops[text] += 1
    return ops, [term(output) for output in graph["outputs"]]


def checked_apply(graph, rules, **options):
    """Apply, with the graph validated after every rewrite; a second run must change nothing."""
    options = Options(**{"validate": True} | options)
    report = apply_rules(graph, rules, options)
    validate(graph)
    if not report.stopped_early:
        again = apply_rules(graph, rules, options._replace(on_step=None))
        assert (again.rewrites, again.ops_after) == (0, report.ops_after)
    return report


def rewrite_data(rules_text, data, **options):
    rules = rules_of(rules_text)
    graph = graph_from_data(data, rules.declarations)
    report = checked_apply(graph, rules, **options)
    return graph_to_data(graph, rules.declarations), report


def rewrite_term(rules_text, term, **options):
    rules = rules_of(rules_text)
    graph = build_term(term, rules)
    checked_apply(graph, rules, **options)
    return " ".join("".join(write_term(graph, rules.declarations, rules.dialects)).split())


def rewrite_mlir(rules_text, text, **options):
    """The same with and without validation, which changes how often the graph is swept."""
    rules, results = rules_of(rules_text), []
    for validates in (True, False):
        graph = read_mlir(Source("test.mlir", text), rules.declarations)
        checked_apply(graph, rules, validate=validates, **options)
        results.append("".join(write_mlir(graph, rules.declarations)))
    assert results[0] == results[1]
    return results[0]


def op_names(mlir):
    return re.findall(r'"([\w.]+)"\(', mlir)
