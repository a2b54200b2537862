import json
import math
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from support.json_graphs import (
    DECLARATIONS,
    const,
    exactly,
    graphs,
    mistakes,
    node,
    read,
    text_of,
    typed,
    written,
)

from rewrite_engine.engine.scheduler import apply_rules
from rewrite_engine.formats.json_graph import graph_to_data
from rewrite_engine.ir.attributes import PlainAttribute
from rewrite_engine.ir.data import DynamicSize, Opaque, Record
from rewrite_engine.ir.diagnostics import InputError, Source
from rewrite_engine.ir.graph import Block, Form, Graph, Op, Region, Value
from rewrite_engine.ir.types import I64
from rewrite_engine.loader.loading import load_rules
from rewrite_engine.loader.terms import build_term

RELEASED = Path(__file__).parent / "released/version_1.json"
SCHEMA = jsonschema.Draft202012Validator(
    json.loads(files("rewrite_engine.formats.json_graph").joinpath("schema.json").read_text("utf-8"))
)


def rewritten(rules, graph):
    rule_set = load_rules([Source("test.rules", rules)])
    result = read(graph, rule_set.declarations)
    apply_rules(result, rule_set)
    return written(result, rule_set.declarations)


def of_one_op(name, **attributes):
    block = Block()
    form = Form(name, {key: PlainAttribute(data) for key, data in attributes.items()}, (), (None,))
    block.add_outputs([block.append(Op(form, ()))])
    return Graph([Region([block])], "json")


def test_a_released_file_opens_whole():
    text = RELEASED.read_text("utf-8")
    graph = read(text)
    assert graph.count_ops() == 13
    assert exactly(written(graph)) == exactly(graph_to_data(graph, DECLARATIONS)) == exactly(json.loads(text))
    SCHEMA.validate(json.loads(text))


def test_each_node_has_a_line():
    body = {"nodes": [node("b", "g", "x")]}
    graph = read(
        {"inputs": ["x"], "nodes": [node("a", "f", "x", type="i1"), node("r", "loop", "a", regions=[body])]}
    )
    assert text_of(graph).splitlines() == [
        "{",
        '  "version": 1,',
        '  "inputs": ["x"],',
        '  "nodes": [',
        '    {"id": "a", "op": "f", "inputs": ["x"], "type": "i1"},',
        '    {"id": "r", "op": "loop", "inputs": ["a"], "regions": [{',
        '      "inputs": [],',
        '      "nodes": [',
        '        {"id": "b", "op": "g", "inputs": ["x"]}',
        "      ],",
        '      "outputs": ["b"]',
        "    }]}",
        "  ],",
        '  "outputs": ["r"]',
        "}",
    ]


@pytest.mark.parametrize(
    "line",
    [
        '{"id": "a", "op": "constant", "attrs": {"value": 1.0}, "type": "tensor< 2 x i8 >"}',
        '{"attrs": {"z": null, "a": [-0.0, 1, true]}, "id": "a", "inputs": ["x"], "op": "f"}',
        '{"op": "f", "inputs": ["x", "x"], "id": "a", "types": ["i1"]}',
        '{"id": "a", "name": "first", "op": "f", "inputs": [], "attrs": {}, "big": 100000000000000000000001}',
        '{"id": "a", "op": "f", "loc": "model.py:3", "half a pair": "\\ud800", "%s {}": "é"}',
        '{"id": "a", "op": "f", "loc": "loc(unknown) loc(unknown)"}',
        '{"op": "store", "inputs": ["x", "x"]}',
    ],
)
def test_an_untouched_node_keeps_its_text(line):
    assert f"    {line}\n" in text_of(read(f'{{"inputs": ["x"], "nodes": [{line}]}}'))


def test_bare_non_finite_floats_are_read_but_never_written():
    text = '{"nodes": [{"op": "const", "attrs": {"value": [NaN, Infinity]}, "low": -Infinity}]}'
    [result] = written(read(text))["nodes"]
    assert (result["attrs"], result["low"]) == ({"value": ["nan", "inf"]}, "-inf")


def test_a_new_op_takes_over_the_id_and_the_unknown_keys():
    nodes = [node("t", "to_tensor", "m", note="gone"), node("v", "extract", "t", "i", note="kept")]
    result = rewritten("extract(to_tensor(m), i) => load(m, i)", {"inputs": ["m", "i"], "nodes": nodes})
    assert result["nodes"] == [node("v", "load", "m", "i", note="kept")]


def test_an_inherited_key_may_have_the_name_of_the_new_ops_attribute():
    result = rewritten("f(_) => 0", {"inputs": ["x"], "nodes": [node("a", "f", "x", value="a note")]})
    assert result["nodes"] == [node("a", "arith.constant", attrs={"value": 0}, value="a note")]
    assert written(read(result)) == result


@pytest.mark.parametrize(("other", "spelled"), [("g", "arith.constant"), ("neg", "const"), ("dim", "const")])
def test_new_ops_use_prelude_names_if_the_input_did(other, spelled):
    graph = {"inputs": ["x"], "nodes": [node("a", "f", "x"), node("b", other, "x")]}
    assert rewritten("f(x) => h(x, 1)", graph)["nodes"][0]["op"] == spelled


def test_a_term_uses_prelude_names():
    graph = build_term("add(x: i8, 1)", load_rules([]))
    assert written(graph)["nodes"] == [const("_1", 1, "i8"), node("_2", "add", "x", "_1", type="i8")]


def test_fresh_ids_are_new_and_of_the_graphs_kind():
    rule = "f(x) => g(h(x))"
    strings = rewritten(rule, {"inputs": ["_1"], "nodes": [node("_2", "f", "_1")]})
    assert strings["nodes"] == [node("_3", "h", "_1"), node("_2", "g", "_3")]
    numbers = rewritten(rule, {"inputs": [0], "nodes": [node(1, "f", 0), node(9, "neg", 0)], "outputs": [1]})
    assert numbers["nodes"] == [node(10, "h", 0), node(1, "g", 10)]


def test_an_id_that_would_hide_an_outer_value_is_changed():
    body = {"inputs": ["x"], "nodes": [node("b", "g", "a", "x")]}
    graph = {"inputs": ["x"], "nodes": [node("a", "same", "x"), node("r", "loop", regions=[body])]}
    [inner] = rewritten("same(x) => x", graph)["nodes"][0]["regions"]
    assert (inner["inputs"], inner["nodes"]) == (["_1"], [node("b", "g", "x", "_1")])


def test_a_program_may_repeat_ids():
    block = Block([Value(None, "p#1"), Value(None, 1), Value(None, "1")])
    pair = block.append(Op(Form("f", {}, (None,) * 3, (None, None)), tuple(block.arguments), id_="p"))
    block.add_outputs(pair.values)
    graph = read(text_of(Graph([Region([block])], "json")))
    assert graph.entry.ops[0].operands == tuple(graph.entry.arguments)
    assert graph.entry.outputs == graph.entry.ops[0].results


def test_rule_data_becomes_plain_json():
    graph = of_one_op(
        "f", a=(1, DynamicSize()), b=-math.inf, c=Record(k=(True,)), d=I64, e=Opaque("#my.thing")
    )
    assert written(graph)["nodes"][0]["attrs"] == {
        "a": [1, "?"],
        "b": "-inf",
        "c": {"k": [True]},
        "d": {"$mlir": "i64"},
        "e": {"$mlir": "#my.thing"},
    }


def test_a_new_op_with_no_result_says_so():
    graph = {"inputs": typed(x="f32", m="memref<f32>"), "nodes": [node(None, "put", "x", "m", types=[])]}
    assert rewritten("put(x, m) => store(x, m)", graph)["nodes"] == [
        node(None, "memref.store", "x", "m", types=[])
    ]


@pytest.mark.parametrize(
    ("graph", "says"),
    [
        (of_one_op("load"), "a name that means memref.load"),
        (of_one_op("f", a=Record({1: 2})), "keys of a dictionary must be strings"),
        (of_one_op("f", a=1 << 20000), "4300"),
    ],
)
def test_what_json_cannot_express_is_refused(graph, says):
    with pytest.raises(InputError, match=says):
        text_of(graph)


@settings(max_examples=30)
@given(graphs())
def test_the_schema_accepts_what_is_read_and_written(graph):
    SCHEMA.validate(graph)
    SCHEMA.validate(written(read(graph)))


@pytest.mark.parametrize(
    "graph",
    [
        {},
        {"version": 2, "nodes": []},
        {"inputs": [{}], "nodes": []},
        {"nodes": [{}]},
        {"nodes": [node(1.5, "f")]},
        {"nodes": [node("a", "f", args=[])]},
        {"nodes": [node("a", "f", type="i1", types=[])]},
        {"nodes": [node("a", "f", regions=[{}])]},
        {"$blocks": [{"nodes": []}]},
    ],
    ids=str,
)
def test_the_schema_refuses_what_the_reader_does(graph):
    SCHEMA.check_schema(SCHEMA.schema)
    assert mistakes(graph) and not SCHEMA.is_valid(graph)
