"""What other tools cannot show: where a result is poison, and where it is undefined."""

import itertools

import pytest
from support.interpreting import one_op, run, same

P = "poison"
NSW, NUW = {"overflowFlags": ["nsw"]}, {"overflowFlags": ["nuw"]}


@pytest.mark.parametrize(
    ("op", "types", "attrs", "inputs", "expected"),
    [
        ("arith.addi", "i8 i8 i8", {}, [127, 1], -128),
        ("arith.addi", "i8 i8 i8", NSW, [127, 1], P),
        ("arith.addi", "i8 i8 i8", NSW, [-1, 1], 0),
        ("arith.addi", "i8 i8 i8", NUW, [-1, 1], P),
        ("arith.addi", "i1 i1 i1", NSW, [True, True], P),
        ("arith.subi", "i8 i8 i8", NUW, [0, 1], P),
        ("arith.subi", "i1 i1 i1", NSW, [False, True], P),
        ("arith.muli", "i8 i8 i8", NSW, [-128, -1], P),
        ("arith.muli", "i8 i8 i8", {}, [P, 0], P),
        ("arith.muli", "i200 i200 i200", {}, [2**100, 2**99], -(2**199)),
        ("arith.shli", "i8 i8 i8", {}, [0, 8], P),
        ("arith.shli", "i8 i8 i8", NSW, [1, 7], P),
        ("arith.shli", "i8 i8 i8", NSW, [-1, 7], -128),
        ("arith.shli", "i8 i8 i8", NUW, [1, 7], -128),
        ("arith.shrsi", "i8 i8 i8", {}, [1, -1], P),
        ("arith.shrsi", "i8 i8 i8", {"isExact": True}, [-6, 1], -3),
        ("arith.shrui", "i8 i8 i8", {"isExact": True}, [-6, 2], P),
        ("arith.divsi", "i8 i8 i8", {"isExact": True}, [7, 2], P),
        ("arith.divui", "i8 i8 i8", {"isExact": True}, [-1, 5], 51),
        ("arith.divsi", "i8 i8 i8", {}, [P, 2], P),
        ("arith.divui", "i8 i8 i8", {}, [P, -1], P),
        ("arith.trunci", "i8 i4", NSW, [8], P),
        ("arith.trunci", "i8 i4", NSW, [-8], -8),
        ("arith.trunci", "i8 i4", NUW, [-8], P),
        ("arith.trunci", "i8 i4", NUW, [15], -1),
        ("arith.fptosi", "f32 i8", {}, [128], P),
        ("arith.fptosi", "f32 i8", {}, [-128.5], -128),
        ("arith.fptosi", "f32 i1", {}, [1], P),
        ("arith.fptoui", "f32 i8", {}, [-0.5], 0),
        ("arith.fptoui", "f32 i8", {}, ["nan"], P),
        ("arith.select", "i1 i8 i8 i8", {}, [True, 1, P], 1),
        ("arith.select", "i1 i8 i8 i8", {}, [P, 1, 1], P),
        ("arith.subf", "f32 f32 f32", {"fastmath": ["nnan"]}, ["inf", "inf"], P),
        ("arith.subf", "f32 f32 f32", {"fastmath": ["nnan"]}, ["inf", 1], "inf"),
        ("arith.divf", "f32 f32 f32", {"fastmath": ["ninf"]}, [1, "inf"], P),
        ("arith.mulf", "f16 f16 f16", {"fastmath": ["ninf"]}, [300, 300], P),
        ("arith.cmpf", "f32 f32 i1", {"predicate": "uno", "fastmath": ["nnan"]}, ["nan", 0], P),
        ("math.powf", "f32 f32 f32", {}, [-0.0, 0.5], 0.0),
        ("math.isinf", "f32 i1", {}, ["-inf"], True),
        ("math.isnormal", "f16 i1", {}, [2**-14], True),
        ("math.isnormal", "f16 i1", {}, [2**-15], False),
        ("math.clampf", "f32 f32 f32 f32", {}, [5, 1, 2], 2.0),
        ("math.clampf", "f32 f32 f32 f32", {}, [5, 2, 1], P),
        ("div", "i8 i8 i8", {}, [-7, 2], -3),
        ("div", "ui8 ui8 ui8", {}, [255, 2], 127),
        ("div", "f32 f32 f32", {}, [-1, 0], "-inf"),
        ("max", "ui8 ui8 ui8", {}, [255, 2], 255),
        ("max", "i1 i1 i1", {}, [True, False], False),
        ("min", "f32 f32 f32", {}, [0.0, -0.0], -0.0),
        ("min", "f32 f32 f32", {}, [1, "nan"], "nan"),
        ("neg", "si8 si8", {}, [-128], -128),
        ("add", "vector<2xi8> vector<2xi8> vector<2xi8>", {}, [[1, P], [2, 2]], [3, P]),
        ("arith.select", "i1 tensor<?xi8> tensor<?xi8> tensor<?xi8>", {}, [False, [1], [2, 3]], [2, 3]),
        ("mhlo.add", "tensor<i1> tensor<i1> tensor<i1>", {}, [True, True], True),
        ("stablehlo.convert", "tensor<i8> tensor<i1>", {}, [2], True),
        ("stablehlo.convert", "tensor<i1> tensor<i8>", {}, [True], 1),
    ],
)
def test_value(op, types, attrs, inputs, expected):
    *operands, result = types.split()
    assert same(run(one_op(op, operands, result, **attrs), *inputs), [expected])


@pytest.mark.parametrize("name", ["divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"])
def test_exactly_these_divisions_are_undefined(name):
    divide, numbers = one_op(f"arith.{name}", ["i3", "i3"], "i3"), [*range(-4, 4), P]
    undefined = {pair for pair in itertools.product(numbers, numbers) if isinstance(run(divide, *pair), str)}
    overflowing = {(-4, -1), (P, -1)} if name.endswith("si") else set()
    assert undefined == {*itertools.product(numbers, [0, P]), *overflowing}


def test_undefined_behaviour_names_its_op_and_reason():
    assert run(one_op("div", ["i8", "i8"], "i8"), 1, 0) == "div: division by zero"


def test_poison_reaches_every_result_but_only_its_own_element():
    multiply = one_op("arith.mului_extended", ["tensor<2xi8>"] * 2, ["tensor<2xi8>"] * 2)
    assert run(multiply, [P, 16], [1, 17]) == [[P, 16], [P, 1]]
