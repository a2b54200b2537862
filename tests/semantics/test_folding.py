import math
import subprocess
import sys

import pytest
from support.interpreting import block, bound, const, node

from rewrite_engine.ir.diagnostics import Source
from rewrite_engine.loader.loading import load_rules
from rewrite_engine.semantics import fold

HUGE, WIDE = "tensor<1000000x1000000xi8>", "tensor<1000000x2000000xi8>"
NO_PADDING = {"edge_padding_low": [0, 0], "interior_padding": [0, 0]}


def folded(op, operands, types, regions=(), declarations=None, **attrs):
    constants = [const(f"c{index}", *operand) for index, operand in enumerate(operands)]
    last = node("r", op, " ".join(constant["id"] for constant in constants), types, regions, **attrs)
    graph, binder = bound(block({}, *constants, last), declarations)
    root = graph.entry.ops[-2]
    assert root.form.problem is None
    return fold(root, binder)


@pytest.mark.parametrize(
    ("op", "operands", "types", "attrs", "expected"),
    [
        ("arith.divsi", [(-7, "i32"), (2, "i32")], "i32", {}, (-3,)),
        ("arith.addi", [(1, "i1"), (0, "i1")], "i1", {}, (True,)),
        ("arith.extui", [(1, "i1")], "i8", {}, (1,)),
        ("arith.addui_extended", [(-1, "i8"), (2, "i8")], ["i8", "i1"], {}, (1, True)),
        ("arith.divf", [(0, "f32"), (0, "f32")], "f32", {}, (math.nan,)),
        ("arith.addf", [(-0.0, "f32"), (0, "f32")], "f32", {"fastmath": ["nsz"]}, (0.0,)),
        ("arith.subf", [("inf", "tensor<9999999xf32>")] * 2, "tensor<9999999xf32>", {}, (math.nan,)),
        ("arith.muli", [([1, 2], "tensor<2xi8>"), (3, "tensor<2xi8>")], "tensor<2xi8>", {}, ((3, 6),)),
        ("arith.muli", [([1, 2], "tensor<2xi8>"), (0, "tensor<2xi8>")], "tensor<2xi8>", {}, (0,)),
        ("neg", [([0.0, -0.0], "tensor<2xf32>")], "tensor<2xf32>", {}, ((-0.0, 0.0),)),
        ("extract", [([4, 5], "tensor<2xi8>"), (1, "index")], "i8", {}, (5,)),
        ("stablehlo.iota", [], "tensor<2x2xf32>", {"iota_dimension": 0}, ((0.0, 0.0, 1.0, 1.0),)),
        ("stablehlo.dot", [([1, 2], "tensor<2xf32>")] * 2, "tensor<f32>", {}, (5.0,)),
        ("stablehlo.add", [(1, HUGE), (2, HUGE)], HUGE, {}, (3,)),
        ("arith.mului_extended", [(16, HUGE), (17, HUGE)], [HUGE, HUGE], {}, (16, 1)),
        ("stablehlo.select", [(True, "tensor<i1>"), (1, HUGE), (2, HUGE)], HUGE, {}, (1,)),
        ("stablehlo.broadcast_in_dim", [(4, "tensor<i8>")], HUGE, {"broadcast_dimensions": []}, (4,)),
        ("stablehlo.transpose", [(4, HUGE)], HUGE, {"permutation": [1, 0]}, (4,)),
        ("stablehlo.concatenate", [(4, HUGE), (4, HUGE)], WIDE, {"dimension": 1}, (4,)),
        (
            "stablehlo.pad",
            [(4, HUGE), (4, "tensor<i8>")],
            WIDE,
            NO_PADDING | {"edge_padding_high": [0, 10**6]},
            (4,),
        ),
        ("extract", [(4, HUGE), (9, "index"), (9, "index")], "i8", {}, (4,)),
    ],
)
def test_value(op, operands, types, attrs, expected):
    assert repr(folded(op, operands, types, **attrs)) == repr(expected)


@pytest.mark.parametrize(
    ("op", "operands", "types", "attrs"),
    [
        ("arith.divsi", [(1, "i32"), (0, "i32")], "i32", {}),
        ("arith.shli", [(1, "i8"), (8, "i8")], "i8", {}),
        ("arith.shli", [(1, "tensor<2xi8>"), ([1, 8], "tensor<2xi8>")], "tensor<2xi8>", {}),
        ("arith.maxnumf", [(0.0, "f32"), (-0.0, "f32")], "f32", {}),
        (
            "arith.maxnumf",
            [(0.0, "tensor<9999999xf32>"), (-0.0, "tensor<9999999xf32>")],
            "tensor<9999999xf32>",
            {},
        ),
        ("stablehlo.divide", [(1, HUGE), (0, HUGE)], HUGE, {}),
        ("stablehlo.convert", [(300, "tensor<f32>")], "tensor<i8>", {}),
        ("stablehlo.dot", [([0.1, 0.2], "tensor<2xf32>")] * 2, "tensor<f32>", {}),
        ("stablehlo.iota", [], "tensor<1025xi32>", {"iota_dimension": 0}),
        ("stablehlo.iota", [], HUGE, {"iota_dimension": 0}),
        ("stablehlo.concatenate", [(4, HUGE), (5, HUGE)], WIDE, {"dimension": 1}),
        ("extract", [(4, HUGE), (-1, "index"), (9, "index")], "i8", {}),
        ("tensor.empty", [], "tensor<2xi8>", {}),
        ("to_buffer", [(1, "tensor<i8>")], "memref<i8>", {}),
        ("bufferization.alloc_tensor", [(1, "tensor<i8>")], "tensor<i8>", {"operandSegmentSizes": [0, 1, 0]}),
        ("mystery", [(1, "i8")], "i8", {}),
    ],
)
def test_no_value(op, operands, types, attrs):
    assert folded(op, operands, types, **attrs) is None


@pytest.mark.parametrize(
    ("combine", "elem", "elements", "start", "expected"),
    [
        ("add", "i8", [1, 2], 0, (3,)),
        ("add", "i8", [1, 2], 1, None),
        ("add", "f32", [1, 2], 0, (3.0,)),
        ("add", "f32", [0.1, 2], 0, None),
        ("maximum", "f32", [0.5, 2], 1, (2.0,)),
        ("subtract", "i8", [1, 2], 0, None),
    ],
)
def test_a_reduction_folds_only_if_its_order_cannot_matter(combine, elem, elements, start, expected):
    t = f"tensor<{elem}>"
    body = block({"a": t, "b": t}, node("s", f"stablehlo.{combine}", "a b", t))
    operands = [(elements, f"tensor<2x{elem}>"), (start, t)]
    assert folded("stablehlo.reduce", operands, t, [body], dimensions=[0]) == expected


def test_an_op_folds_by_what_it_means():
    declarations = load_rules([Source("relu.rules", "op relu(x: T) -> T pure means max(x, 0)")]).declarations
    assert folded("relu", [(-3, "i8")], "i8", declarations=declarations) == (0,)
    assert folded("relu", [(3, HUGE)], HUGE, declarations=declarations) == (3,)


def test_scalars_fold_without_importing_the_interpreter():
    script = "import sys, rewrite_engine.semantics; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "rewrite_engine.semantics.scalars" in modules
    assert not {"rewrite_engine.semantics.machine", "numpy", "dataclasses", "fractions"} & set(modules)
