"""MLIR to JSON and back keeps the program whole."""

import re

import pytest
from support.json_graphs import DECLARATIONS, const, node, read, text_of, typed, written
from support.mlir_text import normal_forms

from rewrite_engine.formats.json_graph.model import MAX_REGION_NESTING
from rewrite_engine.formats.mlir import read_mlir, write_mlir
from rewrite_engine.ir.diagnostics import InputError, Source


def from_mlir(text):
    return read_mlir(Source("in.mlir", text), DECLARATIONS)


def through_json(text):
    return "".join(write_mlir(read(text_of(from_mlir(text))), DECLARATIONS))


@pytest.mark.parametrize(
    ("op", "text", "data"),
    [
        ("arith.cmpi", "<{predicate = 2 : i64}> : () -> i1", {"predicate": "slt"}),
        (
            "arith.addi",
            "<{overflowFlags = #arith.overflow<nsw, nuw>}> : () -> i8",
            {"overflowFlags": ["nsw", "nuw"]},
        ),
        ("arith.constant", "<{value = 255 : i8}> : () -> i8", {"value": -1}),
        (
            "arith.constant",
            "<{value = dense<5.0e-01> : tensor<9000xf32>}> : () -> tensor<9000xf32>",
            {"value": 0.5},
        ),
        ("arith.constant", "<{value = 0xFF800000 : f32}> : () -> f32", {"value": "-inf"}),
        (
            "arith.constant",
            "<{value = 0x7FC00001 : f32}> : () -> f32",
            {"value": {"$mlir": "0x7FC00001 : f32"}},
        ),
        ("stablehlo.transpose", "<{permutation = array<i64: 1, 0>}> : () -> i1", {"permutation": [1, 0]}),
        (
            "my.op",
            '{a = 1, b = [1.5, "s"], c = {d = true}} : () -> i1',
            {"a": 1, "b": [1.5, "s"], "c": {"d": True}},
        ),
        (
            "my.op",
            "{a = 1 : i32, b, c = @f} : () -> i1",
            {"a": {"$mlir": "1 : i32"}, "b": {"$mlir": "unit"}, "c": {"$mlir": "@f"}},
        ),
        ("my.op", "{a = #my.mode<fast>} : () -> i1", {"a": {"$mlir": "#my.mode<fast>"}}),
    ],
)
def test_attributes_are_plain_data_unless_that_loses_something(op, text, data):
    [result] = written(from_mlir(f'%0 = "{op}"() {text}'))["nodes"]
    assert result["attrs"] == data
    assert "$properties" not in result


def test_ids_are_unique_across_functions():
    function = '"my.func"() ({\n^bb0(%0: i8):\n  %1 = "my.op"(%0) : (i8) -> i8\n}) : () -> ()\n'
    bodies = [made["regions"][0] for made in written(from_mlir(function * 2))["nodes"]]
    assert [body["nodes"] for body in bodies] == [
        [node("1", "my.op", "0", type="i8")],
        [node("_2", "my.op", "_1", type="i8")],
    ]


AWKWARD = [
    '"my.op"() <{a = 1}> {a = 2, b = 3} : () -> ()',
    '"my.op"() <{}> : () -> ()',
    '"my.op"() <42> : () -> ()',
    '"my.op"() {"odd name" = {"$mlir" = "1"}, text = "\\FF\\00", list = [i32, 1 : i8]} : () -> ()',
    '"stablehlo.transpose"() {permutation = dense<[1, 0]> : tensor<2xi64>} : () -> ()',
    '"my.op"() ({}, {^bb0:}) : () -> ()',
    '%0 = "my.op"(%1) : (i8) -> i8\n%1 = "my.op"(%0) : (i8) -> i8',
    '"my.op"() ({"my.br"()[^b] : () -> ()\n^a: "my.end"(%0) : (i8) -> ()\n'
    '^b: %0 = "my.br"()[^a] : () -> i8}) : () -> ()',
    '!t = i8\n#m = affine_map<(d0) -> (d0)>\n%a, %b = "my.op"() {m = [#m]} : () -> (!t, !t) loc(#l)\n'
    '#l = loc("a.py":1:2)\n// -----\n"my.op"() : () -> () loc(#l)\n#l = loc("b.py":3:4)',
    '"my.op"() {w = dense_resource<w> : tensor<1xi32>} : () -> ()\n'
    '{-# dialect_resources: {builtin: {w: "0x0400000007000000"}} #-}',
]


def changed(mlir_opt, texts):
    """The texts whose modules mlir-opt prints differently after a trip through JSON."""

    def printed(text_list):
        modules = [module for text in text_list for module in re.split(r"(?m)^// -----$", text)]
        forms = normal_forms(mlir_opt, modules, "--mlir-print-debuginfo", "--mlir-print-local-scope")
        # An op with no location gets its place in the input.
        return [re.sub(r'"[^"]*<stdin>[^"]*":\d+:\d+', "", form) for form in forms]

    pairs = zip(printed(texts), printed(map(through_json, texts)), strict=True)
    # In the body of an unknown dialect's attribute, mlir-opt leaves an alias dangling that we expand.
    return [(old, new) for old, new in pairs if old != new and not re.search(r": !\w+>}", old)]


def test_awkward_programs_survive(mlir_opt):
    assert changed(mlir_opt, AWKWARD) == []


def test_resources_survive():
    assert through_json(AWKWARD[-1]).endswith('{w: "0x0400000007000000"}} #-}\n')


@pytest.mark.parametrize("pattern", ["syntax/*.mlir", "passes/*.mlir", "models/*.generic.mlir"])
def test_the_corpus_survives(corpus, mlir_opt, pattern):
    texts = [path.read_text(encoding="utf-8") for path in sorted(corpus.glob(pattern))]
    assert texts and changed(mlir_opt, texts) == []


def test_a_json_graph_comes_back_as_the_body_of_a_function():
    nodes = [
        const("c", "inf", "f32"),
        node("r", "arith.cmpf", "x", "c", attrs={"predicate": "olt"}, type="i1"),
    ]
    text = "".join(write_mlir(read({"inputs": typed(x="f32"), "nodes": nodes}), DECLARATIONS))
    [body] = written(from_mlir(text))["nodes"][0]["regions"][0]["nodes"][0]["regions"]
    assert body["inputs"] == typed(x="f32")
    assert body["nodes"] == [
        nodes[0] | {"op": "arith.constant"},
        nodes[1],
        node(None, "func.return", "r", types=[]),
    ]


def test_regions_too_deep_for_json_are_refused():
    depth = MAX_REGION_NESTING + 1
    with pytest.raises(InputError, match="regions nest more than 100 deep"):
        text_of(from_mlir('"my.op"() ({' * depth + "}) : () -> ()" * depth))
