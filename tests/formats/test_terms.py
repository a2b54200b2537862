import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.json_graphs import DECLARATIONS, const, node, read, typed

from rewrite_engine.formats.terms import describe_value, write_listing, write_term
from rewrite_engine.ir.diagnostics import InputError, Source
from rewrite_engine.ir.graph import Form, Op
from rewrite_engine.loader.loading import load_rules
from rewrite_engine.loader.terms import build_term

RULES = load_rules([])


def term_of(graph, uses=(), declarations=DECLARATIONS):
    return "".join(write_term(graph, declarations, uses)).removesuffix("\n")


@pytest.mark.parametrize(
    "term",
    [
        "x",
        "x: i32",
        "[]",
        "[x: i8, neg(x)]",
        "const(3): i32",
        "const([[1, 2], [3, 4]]): tensor<2x2xi8>",
        "arith.addi(arith.addi(x: i32, 3), x)",
        "add(const(1): i8, const(2): i8)",
        "add(x, 1.5)",
        "max(x: f32, 0.1)",
        "min(mul(x: f16, -0.0), add(sub(x, nan), -inf))",
        "arith.andi(x: i1, true)",
        "arith.extsi(x: i8): i32",
        'arith.cmpi(x: i8, 0, predicate="slt")',
        'arith.muli(x: i8, x, overflowFlags=["nsw"])',
        "extract(to_tensor(m: memref<4xf32>), 0)",
        "store(v: f32, m: memref<f32>)",
        "stablehlo.add(x: tensor<2xf32>, 1.0)",
        "stablehlo.constant(value=1): tensor<i8>",
        "stablehlo.add(x: tensor<2xf32>, arith.constant(value=1.0): tensor<2xf32>)",
        'tensor.extract_slice(t: tensor<8xf32>, [i: index], [], [], static_offsets=["?"], static_sizes=[2], '
        "static_strides=[1]): tensor<2xf32>",
        "arith.mulsi_extended(x: i8, x)[1]",
        "[t1[0], t1[1]]\nlet t1 = arith.addui_extended(x: i8, 1)",
        "f(t1[0]: i8, t1[1]: f32)\nlet t1 = pair(x)",
        "sub(t2, t2)\nlet t1 = neg(x: i8)\nlet t2 = mul(t1, t1)",
        "f(const(1): i8, zero()): i1",
        "not(and(x, y))",
        '"size"(x)',
        'f(größe, **{"regions": 1})',
        '"max"(1, 2)',
        '"größe #1"(x, "a b"="\\"\\n\\\\", c={"k": [1.0, false, i8]})',
    ],
)
def test_a_term_is_written_as_it_was_read(term):
    assert term_of(build_term(term, RULES)) == term


def test_names_of_used_dialects_are_short_where_that_is_clear():
    graph = build_term("math.tanh(stablehlo.add(arith.addf(x: tensor<f32>, 1), add(x, x)))", RULES)
    assert term_of(graph, ["arith", "math"]) == "tanh(stablehlo.add(addf(x: tensor<f32>, 1.0), add(x, x)))"
    graph = build_term("math.tanh(stablehlo.add(x, x))", RULES)
    assert term_of(graph, ["stablehlo", "math"]) == "math.tanh(add(x, x))"


def test_a_prelude_name_that_the_user_took_is_not_used():
    rules = load_rules([Source("mine.rules", "op load(x) pure")])
    assert (
        term_of(build_term("load(memref.load(m))", rules), (), rules.declarations) == "load(memref.load(m))"
    )


def test_ids_that_are_no_variables_are_renamed():
    inputs = [0, "x1", "i32", "true", "a b", "zero"]
    graph = read({"inputs": inputs, "nodes": [node("z", "zero"), node("a", "f", *inputs, "z")]})
    assert term_of(graph) == "f(x2, x1, x3, x4, x5, x6, zero())"


def test_a_very_deep_term_parses_back():
    graph = read({"inputs": [0], "nodes": [node(k + 1, "s", k) for k in range(5000)]})
    assert build_term(term_of(graph), RULES).count_ops() == 5000


@pytest.mark.parametrize(
    ("nodes", "says"),
    [
        ([node("a", "add", "x")], "`add` op does not fit the declaration: it has 1 operand"),
        ([node("a", "f", regions=[{"nodes": []}])], "`f` op has regions"),
        ([node(None, "store", "x", "m"), node("a", "load", "m")], "no output needs its `memref.store` op"),
        ([node("a", "f", attrs={"k": {"$mlir": "@name"}})], "`@name` is not plain data"),
    ],
)
def test_what_a_term_cannot_express_is_refused(nodes, says):
    with pytest.raises(InputError, match=says):
        term_of(read({"inputs": ["x", "m"], "nodes": nodes}))


def test_a_term_may_not_reorder_effects():
    declarations = load_rules([Source("mine.rules", "op bump(m) writes m")]).declarations
    nodes = [node("a", "load", "m"), node("b", "bump", "m"), node("c", "f", "b", "a")]
    with pytest.raises(InputError, match=r"`bump` would run before `memref\.load`"):
        term_of(read({"inputs": ["m"], "nodes": nodes}, declarations), (), declarations)


def spelled_out(value):
    if not isinstance(value, Op):
        return value.id, value.type
    data = {name: repr(attribute.decode(None)) for name, attribute in value.form.attributes.items()}
    return value.form.name, value.type, data, [spelled_out(operand) for operand in value.operands]


@settings(max_examples=60)
@given(st.data())
def test_random_graphs_parse_back(data):
    nodes = [const("a", data.draw(st.integers(-128, 127)), "i8"), const("b", 1, "i8")]
    for id_ in range(data.draw(st.integers(1, 6))):
        known = st.sampled_from(["x", "y", *(made["id"] for made in nodes)])
        op = data.draw(st.sampled_from(["arith.subi", "max", "and", "len", "my op"]))
        nodes.append(node(id_, op, data.draw(known), data.draw(known), type="i8"))
    graph = read({"inputs": typed(x="i8", y="i8"), "nodes": nodes})
    again = build_term(term_of(graph), RULES)
    assert list(map(spelled_out, again.entry.outputs)) == list(map(spelled_out, graph.entry.outputs))


SAMPLE = {
    "inputs": typed(m="memref<4xf32>"),
    "nodes": [
        const("zero", 0, "index"),
        node("t", "to_tensor", "m", type="tensor<4xf32>"),
        node(7, "extract", "t", "zero", type="f32"),
        node(
            "p",
            "my.loop",
            7,
            attrs={"n": 2},
            types=["i1", None],
            regions=[{"inputs": ["i"], "nodes": [node(None, "neg", "i")]}],
        ),
        node(None, "store", "p#1", "m"),
    ],
}


def test_a_description_ends_in_ids():
    store = read(SAMPLE).entry.ops[-2]
    assert [describe_value(store, DECLARATIONS, depth) for depth in (1, 2, 3)] == [
        "store(p[1], m)",
        "store(my.loop(%7, n=2, regions=...)[1], m)",
        "store(my.loop(extract(t, 0), n=2, regions=...)[1], m)",
    ]


def test_a_description_of_unplaced_ops_is_short_however_they_are_shared():
    value = read(SAMPLE).entry.arguments[0]
    assert describe_value(Op(Form("neg", {}, (None,), (None,)), (value,)), DECLARATIONS) == "neg(m)"
    for _ in range(5000):
        value = Op(Form("add", {}, (None, None), (None,)), (value, value))
    assert len(describe_value(value, DECLARATIONS, 5000)) < 1000


def test_a_listing():
    assert "".join(write_listing(read(SAMPLE), DECLARATIONS)).splitlines() == [
        "in m: memref<4xf32>",
        "zero = const(0) : index",
        "t = to_tensor(m) : tensor<4xf32>",
        "%7 = extract(t, zero) : f32",
        "p = my.loop(%7, n=2) : i1, ? {",
        "  in i",
        "  t1 = neg(i)",
        "  out t1",
        "}",
        "store(p[1], m)",
        "out p[0]",
    ]
