import json
import math

import pytest
from hypothesis import given, settings
from support.json_graphs import DECLARATIONS, const, exactly, graphs, mistakes, node, read, typed, written

from rewrite_engine.formats.json_graph import graph_from_data, graph_to_data, streaming
from rewrite_engine.formats.json_graph.building import MAX_MISTAKES, Scope
from rewrite_engine.formats.json_graph.model import MAX_REGION_NESTING
from rewrite_engine.ir.data import MAX_DATA_NESTING, DynamicSize
from rewrite_engine.ir.diagnostics import InputError, Source
from rewrite_engine.ir.graph import walk
from rewrite_engine.ir.types import parse_type
from rewrite_engine.loader.loading import load_rules
from rewrite_engine.runtime.binding import Binder


def ids(graph):
    return [op.id for op in graph.entry.ops[:-1]]


def test_names_resolve_and_uses_are_counted():
    graph = read(
        {"inputs": typed(m="memref<4xf32>"), "nodes": [node("t", "to_tensor", "m"), node("u", "f", "t", "t")]}
    )
    snapshot, user, _ = graph.entry.ops
    assert (snapshot.form.name, snapshot.uses, user.uses) == ("bufferization.to_tensor", 2, 1)
    assert snapshot.form.operand_types == (parse_type("memref<4xf32>"),)
    assert graph.entry.outputs == (user,)


def test_a_users_op_wins_over_the_prelude():
    declarations = load_rules([Source("mine.rules", "op load(x) pure")]).declarations
    assert read({"nodes": [node("a", "load")]}, declarations).entry.ops[0].form.name == "load"


@pytest.mark.parametrize(
    ("op", "count"), [("store", 0), ("arith.mulsi_extended", 2), ("add", 1), ("unknown", 1), ("func.call", 1)]
)
def test_the_declaration_counts_the_results_of_an_untyped_node(op, count):
    assert len(read({"nodes": [node("a", op)]}).entry.ops[0].values) == count


def test_every_unused_result_is_an_output_by_default():
    nodes = [node("p", "pair", types=["i1", "i8"]), node("a", "f", "p#0"), node("s", "g", types=[])]
    assert written(read({"inputs": ["unused"], "nodes": nodes}))["outputs"] == ["p#1", "a"]


def test_result_zero_has_two_spellings():
    nodes = [node(5, "pair", types=["i1", "i8"]), node("a", "f"), node("b", "g", 5, "5#0", "5#1", "a#0")]
    pair, single, user, _ = read({"nodes": nodes}).entry.ops
    assert user.operands == (pair.results[0], pair.results[0], pair.results[1], single)


def test_the_keys_of_the_graph_may_come_in_any_order():
    graph = read({"outputs": ["a"], "nodes": [node("a", "neg", "x")], "inputs": typed(x="i8"), "version": 1})
    assert graph.entry.ops[0].operands == tuple(graph.entry.arguments)
    assert graph.entry.ops[0].form.operand_types == (parse_type("i8"),)


def test_an_operand_is_hoisted_to_just_before_its_user():
    nodes = [node("first", "f"), node("user", "f", "late"), node("other", "f"), node("late", "f", "later")]
    assert ids(read({"nodes": [*nodes, node("later", "f")]})) == ["first", "later", "late", "user", "other"]


def test_a_use_inside_a_region_hoists_too():
    body = {"nodes": [node("b", "f", "a"), node("a", "f", "late")]}
    graph = read({"nodes": [node("loop", "repeat", regions=[body]), node("late", "f")]})
    assert [op.id for op in walk(graph.regions) if op.id] == ["late", "loop", "a", "b"]


def test_a_long_reversed_chain_is_sorted():
    nodes = [node(k, "neg", k - 1) for k in range(5000, 0, -1)]
    assert ids(read({"inputs": [0], "nodes": nodes})) == list(range(1, 5001))


@pytest.mark.parametrize(
    "store",
    [
        node(None, "store", "x", "m"),
        node(None, "repeat", regions=[{"nodes": [node(None, "store", "x", "m")]}]),
    ],
)
def test_hoisting_may_not_reorder_effects(store):
    nodes = [node("n", "neg", "v"), store, node("v", "load", "m")]
    [mistake] = mistakes({"inputs": ["x", "m"], "nodes": nodes})
    assert "`v` (memref.load)" in mistake.message and "reorder" in mistake.message
    assert json.loads(mistake.span.text) == nodes[2]


def test_a_pure_op_is_hoisted_past_effects():
    nodes = [
        node("a", "load", "m"),
        node("s", "store", "v", "m"),
        node("b", "load", "m"),
        node("v", "neg", "a"),
    ]
    assert ids(read({"inputs": ["m"], "nodes": nodes})) == ["a", "v", "s", "b"]


def test_a_region_hides_an_outer_id():
    graph = read(
        {"inputs": ["x"], "nodes": [node("r", "f", regions=[{"nodes": [node("x", "g")], "outputs": ["x"]}])]}
    )
    assert graph.entry.arguments[0].uses == 0


def test_attributes_are_read_by_their_declared_kind():
    rules = "op my.op() {limit: float, name: string, to: type, sizes: mixed, all: list<f32>} pure"
    declarations = load_rules([Source("mine.rules", rules)]).declarations
    attrs = {"limit": "-inf", "name": "inf", "to": "i8", "sizes": [1, "?"], "all": [1, "inf"], "more": "nan"}
    form = read({"nodes": [node("a", "my.op", attrs=attrs)]}, declarations).entry.ops[0].form
    Binder(declarations).bind(form)
    one, dynamic = form.data.pop("sizes")
    assert one == 1 and isinstance(dynamic, DynamicSize)
    assert form.data == {
        "limit": -math.inf,
        "name": "inf",
        "to": parse_type("i8"),
        "all": (1.0, math.inf),
        "more": "nan",
    }


def test_only_nodes_of_the_same_kind_and_bits_share_a_form():
    values = [1, 1.0, True, 0.0, -0.0, [1], [1.0], 1]
    forms = [op.form for op in read({"nodes": [const(None, value) for value in values]}).entry.ops[:-1]]
    assert len(set(forms)) == 7 and forms[0] is forms[-1]


def nested(depth):
    graph = {"inputs": [], "nodes": [], "outputs": []}
    for _ in range(depth):
        graph = {"inputs": [], "nodes": [{"op": "f", "types": [], "regions": [graph]}], "outputs": []}
    return graph


def test_nesting_up_to_the_limits_is_kept():
    graph = nested(MAX_REGION_NESTING)
    graph["note"] = json.loads("[" * MAX_DATA_NESTING + "]" * MAX_DATA_NESTING)
    assert written(read(graph)) == {"version": 1, **graph}


@pytest.mark.parametrize(
    ("text", "says", "at"),
    [
        ("", "the file is empty", ""),
        ("[]", "a graph is an object, not a list", "["),
        ('{"$blocks": []}', "exactly one block", "[]"),
        ('{"nodes": [], "$modules": [{"nodes": [], "$modules": null}]}', "at the top", '"$modules"'),
        ("{}", "has no `nodes`", "{"),
        ('{"nodes": {}}', "`nodes` must be a list", "{}"),
        ('{"nodes": []} {}', "the end of the file", "{"),
        ('{"nodes": [{"op": "f"},]}', "no comma before a closing bracket", ","),
        ('{"nodes": [{"op": "f"} {"op": "f"}]}', "expecting ',' or ']'", "{"),
        ('{"nodes": [{"op": "f"}', "ends before it is complete", ""),
        ("{'nodes': []}", "json.dump", "'"),
        ('{"nodes": [] // none\n}', "no comments", "/"),
        ('{"nodes": [7]}', "a node is an object, not the number 7", "7"),
        ('{"nodes": [{"id": "a"}]}', "has no `op`", '{"id": "a"}'),
        ('{"nodes": [{"op": ["f"]}]}', "the name of an op", '["f"]'),
        ('{"nodes": [{"op": "<outputs>"}]}', "the name of an op", '"<outputs>"'),
        ('{"nodes": [{"op": "f", "id": true}]}', "a string or an integer, not true", "true"),
        ('{"nodes": [{"op": "f", "inputs": [1.5]}]}', "a string or an integer", "1.5"),
        ('{"nodes": [{"op": "f", "inputs": "x"}]}', "`inputs` must be a list", '"x"'),
        ('{"nodes": [{"op": "f", "inputs": ["ghost"]}]}', "nothing has the id `ghost`", '"ghost"'),
        ('{"nodes": [{"op": "f", "attrs": [1]}]}', "`attrs` must be an object", "[1]"),
        ('{"nodes": [{"op": "f", "type": "int32"}]}', "`int32` is not a type", '"int32"'),
        ('{"nodes": [{"op": "f", "type": ["i1"]}]}', "use `types`", '["i1"]'),
        ('{"nodes": [{"op": "f", "type": "i1", "types": []}]}', "not both", '"types"'),
        ('{"nodes": [{"op": "f", "operands": []}]}', "rename it to `inputs`", '"operands"'),
        ('{"nodes": [{"op": "f", "args": []}]}', "rename it to `inputs`", '"args"'),
        ('{"nodes": [{"op": "f", "attributes": {}}]}', "rename it to `attrs`", '"attributes"'),
        ('{"nodes": [{"op": "const", "value": 1}]}', "belongs in `attrs`", '"value"'),
        ('{"nodes": [], "args": ["x"]}', "rename it to `inputs`", '"args"'),
        (
            '{"nodes": [{"op": "f", "attrs": {"a": {"$mlir": "1, b = 2"}}}]}',
            "one attribute",
            '{"$mlir": "1, b = 2"}',
        ),
        ('{"inputs": [{"type": "i1"}], "nodes": []}', "has no `id`", '{"type": "i1"}'),
        ('{"inputs": [1, "1"], "nodes": []}', "the id `1` is used twice", '"1"'),
        ('{"nodes": [{"id": "s", "op": "store"}], "outputs": ["s"]}', "no result `s`", '"s"'),
        ('{"nodes": [{"id": "a", "op": "f"}], "outputs": ["a#1"]}', "no result `a#1`", '"a#1"'),
        (
            '{"nodes": [{"id": "a", "op": "f", "inputs": ["a"]}]}',
            "cycle: a -> a",
            '{"id": "a", "op": "f", "inputs": ["a"]}',
        ),
        (
            '{"nodes": [{"op": "f", "regions": [{"nodes": [{"id": "in", "op": "g"}]}]}], "outputs": ["in"]}',
            "nothing has the id `in`",
            '"in"',
        ),
        ('{"nodes": [{"op": "f", "$successors": ["bb1"]}]}', "no block", '["bb1"]'),
        ('{"nodes": [], "$resources": ["{-# #-} x"]}', "a resource is", '"{-# #-} x"'),
        ('{"nodes": [{"op": "f"}], "nodes": []}', "the key `nodes` is given twice", '"nodes"'),
        (
            '{"nodes": [{"op": "f", "attrs": {"k": 1, "\\u006b": 2}}]}',
            "the key `k` is given twice",
            '"\\u006b"',
        ),
        ('{"nodes": [{"op": 1}], "version": 2}', "`version` must be 1", "2"),
        (
            '{"directed": true, "nodes": [{"id": 0}, {"id": 1}], "links": [{"source": 0, "target": 1}]}',
            "node-link",
            '"links"',
        ),
        (
            '{"nodes": [{"id": 0, "op": "f"}, {"id": 1, "op": "g"}], "edges": [{"source": 0, "target": 1}]}',
            "node-link",
            '"edges"',
        ),
        (
            '{"nodes": [{"id": 0, "op": "f"}, {"id": 1, "op": "g"}], "edges": [[0, 1]]}',
            "own `inputs`",
            '"edges"',
        ),
    ],
)
def test_a_mistake_is_named_and_located(text, says, at):
    [mistake] = mistakes(text)
    assert says in str(mistake)
    assert mistake.span.text == at


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (json.dumps(nested(MAX_REGION_NESTING + 1)), "regions may nest at most 100"),
        ('{"nodes": [], "k": ' + "[" * 101 + "]" * 101 + "}", "data may nest at most 100"),
        ('{"nodes": [{"op": "f", "attrs": {"k": ' + "[" * 99999, "nested too deeply"),
        ('{"nodes": [], "k": ' + "9" * 5000 + "}", "at most 4300 digits"),
    ],
    ids=["regions", "data", "brackets", "digits"],
)
def test_past_a_limit_comes_a_refusal(text, says):
    [mistake] = mistakes(text)
    assert says in mistake.message and mistake.span


def test_all_mistakes_come_in_one_run_and_a_broken_node_causes_no_more():
    text = """{"nodes": [
      {"id": "a", "op": "f", "inputs": ["ghost"]},
      {"id": "b", "op": "f", "types": ["i1", "bad"]},
      {"id": "a", "op": "f", "inputs": ["b#1"]}]}"""
    assert [repr(found.span) for found in mistakes(text)] == ["g.json:2:41", "g.json:3:46", "g.json:4:14"]


def test_mistakes_are_capped():
    *shown, note = mistakes({"nodes": [{}] * (MAX_MISTAKES + 5)})
    assert len(shown) == MAX_MISTAKES and note.message == "5 more mistakes are not shown"


def test_a_cycle_lists_only_its_own_nodes():
    nodes = [node("outside", "f", "a"), node("a", "f", "b"), node("b", "f", "c"), node("c", "f", "a")]
    assert mistakes({"nodes": nodes})[0].message == "the graph has a cycle: a -> b -> c -> a"


@settings(max_examples=60)
@given(graphs())
def test_random_graphs_survive_in_any_layout(graph):
    for shortest in (0, 10**9):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(streaming, "MIN_TEXT_FOR_RUNS", shortest)
            for layout in ({}, {"indent": 1}, {"separators": (",", ":")}, {"sort_keys": True}):
                text = json.dumps(graph, ensure_ascii=False, **layout)
                assert exactly(written(read(text))) == exactly({"version": 1, **graph})


@pytest.mark.parametrize(
    "odd",
    [
        node("odd", "f", "v1", "v2", "v3", "v4"),
        node("odd", "f", "v1", 0),
        node("odd", "f", "v1", "v2", 0),
        node("odd", "f", "v1", "v2", type="i8"),
        node("odd", "f", "v1", types=["i8", "i8"]),
        node("odd", "f", "v1", types=[]),
        node("odd", "f", "v1", note="}, {"),
        node("odd", "f", "v1", attrs={"a": {"b": [{}, {}]}}),
        node(
            "odd",
            "f",
            "v1",
            regions=[{"inputs": [], "nodes": [node("a", "g"), node("b", "g")], "outputs": []}],
        ),
        node('o"dd', "f", "v1", "v2"),
    ],
    ids=str,
)
def test_long_runs_of_nodes_keep_the_odd_ones(odd):
    nodes = [node("v0", "f")]
    for k in range(1, 900):
        nodes += [node(f"v{k}", "f", f"v{k - 1}", "v0")] + [odd | {"id": f"{odd['id']}{k}"}] * (k % 50 == 9)
    graph = {"version": 1, "inputs": [0], "nodes": nodes, "outputs": []}
    assert len(json.dumps(graph)) > streaming.MIN_TEXT_FOR_RUNS
    result = read(graph)
    assert written(result) == graph
    assert result.entry.ops[0].uses == 900


@pytest.mark.parametrize("layout", [{}, {"indent": 1}, {"separators": (",", ":")}], ids=str)
@pytest.mark.parametrize("sort_keys", [False, True])
@pytest.mark.parametrize("id_of", [int, "v{}".format])
def test_sorted_keys_and_integer_ids_are_read_in_runs(id_of, sort_keys, layout, monkeypatch):
    nodes = [const(id_of(0), 0)]
    for k in range(1, 2000):
        operands = [id_of(k - 1), id_of(0), id_of(k // 2), "x"][: 4 if k % 500 == 0 else k % 4]
        nodes.append(node(id_of(k), "f", *operands) if operands else const(id_of(k), k % 3))
    graph = {"version": 1, "inputs": ["x"], "nodes": nodes, "outputs": []}
    decoded, add_node = [], Scope.add_node
    monkeypatch.setattr(Scope, "add_node", lambda scope, each: decoded.append(each) or add_node(scope, each))
    result = read(json.dumps(graph, sort_keys=sort_keys, **layout))
    assert written(result) == graph
    assert len(decoded) < 200
    assert result.source.largest_id == (1999 if id_of is int else 0)


@pytest.mark.parametrize(
    ("bad", "says"),
    [
        (node("v7", "f", "v1"), "`v7` is used twice"),
        (node("bad", "f", "ghost"), "nothing has the id `ghost`"),
        (node("bad", "f", "silent"), "no result `silent`"),
    ],
)
def test_a_mistake_in_a_long_run_is_found(bad, says):
    nodes = [node("silent", "g", types=[]), *(node(f"v{k}", "f", "x") for k in range(900))]
    [mistake] = mistakes({"inputs": ["x"], "nodes": [*nodes[:800], bad, *nodes[800:]]})
    assert says in mistake.message


def test_a_raw_line_break_in_an_id_is_found_in_a_long_run():
    text = json.dumps({"nodes": [node(f"v{k}", "f") for k in range(900)]})
    assert "invalid control character" in mistakes(text.replace("v800", "v\n"))[0].message


def test_python_data_is_copied_in_and_out():
    data = {"nodes": (const("c", (1, 2)) | {"tags": ["a"]},)}
    graph = graph_from_data(data, DECLARATIONS)
    data["nodes"][0]["tags"].append("in")
    graph_to_data(graph, DECLARATIONS)["nodes"][0]["tags"].append("out")
    assert graph_to_data(graph, DECLARATIONS)["nodes"] == [const("c", [1, 2]) | {"tags": ["a"]}]


def test_numpy_values_are_data():
    import numpy

    graph = graph_from_data({"nodes": [const(numpy.int64(3), numpy.eye(2, dtype="f4"))]}, DECLARATIONS)
    assert exactly(written(graph)["nodes"]) == exactly([const(3, [[1.0, 0.0], [0.0, 1.0]])])


def test_a_mistake_in_python_data_has_its_path():
    loop = []
    loop.append(loop)
    for data, says in [
        ({"nodes": [node("a", "f", "ghost")]}, "graph['nodes'][0]['inputs'][0]: nothing has the id"),
        ({"nodes": [], "k": {1}}, "graph['k']: JSON cannot hold a value of type set"),
        ({"nodes": [], "k": {1: 2}}, "must be strings"),
        ({"nodes": [], "k": loop}, "contains itself"),
    ]:
        with pytest.raises(InputError) as caught:
            graph_from_data(data, DECLARATIONS)
        assert says in str(caught.value)
