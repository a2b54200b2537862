import pytest
from support.interpreting import const, node, program

from rewrite_engine.semantics.plain import from_plain
from rewrite_engine.semantics.refinement import Tolerance, compare, difference

P = "poison"
NSZ = {"fastmath": ["nsz"]}


def compared(inputs, old, new, values, tolerance=None):
    """Each side is a list of nodes, or the id of the input that it gives."""
    old, new = (
        program(inputs, out=side) if isinstance(side, str) else program(inputs, *side) for side in (old, new)
    )
    given = from_plain(values, old.input_types)
    found = compare(old, new, given, tolerance)
    if found.verdict == "differs":
        replayed = old.run(given, found.old.choices), new.run(given, found.new.choices)
        assert difference(*replayed, tolerance) == found.reason
    return found


def verdict(*arguments):
    return compared(*arguments).verdict


@pytest.mark.parametrize(
    ("type_", "old", "new", "expected"),
    [
        ("i8", P, 3, "refines"),
        ("i8", 3, P, "differs"),
        ("i8", 3, 4, "differs"),
        ("f32", 0.0, -0.0, "differs"),
        ("f32", "nan", "0xFFC00001", "refines"),
        ("f32", "nan", P, "differs"),
        ("f32", "nan", 1, "differs"),
        ("tensor<?xi8>", [P, 2], [1, 2], "refines"),
        ("tensor<?xi8>", [P, 2], [1, 3], "differs"),
        ("tensor<?xi8>", [P], [1, 2], "differs"),
        ("tuple<i8, tuple<f32>>", [P, [1]], [1, [1]], "refines"),
        ("tuple<i8, tuple<f32>>", [P, [1]], [1, [2]], "differs"),
        ("memref<1xi8>", [1], {"alias": 0}, "refines"),
        ("memref<1xi8>", [1], [1], "differs"),
    ],
)
def test_values(type_, old, new, expected):
    assert verdict({"a": type_, "b": type_}, "a", "b", [old, new]) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (100, 100.9, "refines"),
        (100, 102, "differs"),
        (0, -0.05, "refines"),
        (1, "nan", "differs"),
        ("inf", 1, "refines"),
    ],
)
def test_tolerance(old, new, expected):
    assert verdict({"a": "f32", "b": "f32"}, "a", "b", [old, new], Tolerance(0.01, 0.1)) == expected


def test_undefined_behaviour_may_go_but_not_come():
    inputs, divide = {"x": "i8"}, [node("r", "div", "x x", "i8")]
    assert verdict(inputs, divide, "x", [0]) == "undefined"
    assert compared(inputs, "x", divide, [0]).reason == "the new graph is undefined (div: division by zero)"


def test_the_callers_buffers_count():
    inputs, store, nothing = {"m": "memref<i8>", "x": "i8"}, [node("s", "store", "x m")], ""
    assert compared(inputs, store, nothing, [1, 2]).reason == "input 0, after the run, differs at element 0"
    assert verdict(inputs, store, nothing, [1, P]) == "refines"
    assert compared(inputs, nothing, [node("f", "dealloc", "m")], [1, 2]).reason.endswith("has been freed")


def test_a_copy_is_not_the_buffer_itself():
    copy = [node("t", "to_tensor", "m", "tensor<i8>"), node("b", "to_buffer", "t", "memref<i8>")]
    assert (
        compared({"m": "memref<i8>"}, copy, "m", [1]).reason
        == "the buffers that it returns alias differently"
    )


def plus_zero(type_, **flags):
    return [const("zero", 0.0, type_), node("r", "arith.addf", "x zero", type_, **flags)]


def test_nsz_may_be_used_or_dropped_but_not_added():
    inputs = {"x": "f32"}
    assert verdict(inputs, plus_zero("f32"), "x", [-0.0]) == "differs"
    assert verdict(inputs, plus_zero("f32", **NSZ), "x", [-0.0]) == "refines"
    assert verdict(inputs, plus_zero("f32", **NSZ), plus_zero("f32"), [0.0]) == "refines"
    assert verdict(inputs, plus_zero("f32", **NSZ), plus_zero("f32", **NSZ), [0.0]) == "refines"
    assert verdict(inputs, plus_zero("f32"), plus_zero("f32", **NSZ), [0.0]) == "differs"


def test_each_element_chooses_for_itself():
    t = "tensor<?xf32>"
    negate = [node("r", "arith.negf", "x", t, **NSZ)]
    inputs = {"x": t, "y": t}
    assert verdict(inputs, negate, "y", [{"shape": [3], "elements": 0.0}, [0.0, -0.0, 0.0]]) == "refines"
    assert verdict(inputs, negate, "y", [[0.0, 1], [0.0, 1]]) == "differs"
    assert verdict(inputs, negate, "y", [[0.0] * 30, [0.0] * 30]) == "undecided"


def test_maxnum_may_give_either_zero():
    inputs = {"x": "f32", "y": "f32"}
    loose, strict = ([node("r", f"arith.{name}", "x y", "f32")] for name in ("maxnumf", "maximumf"))
    assert verdict(inputs, loose, strict, [0.0, -0.0]) == "refines"
    assert verdict(inputs, strict, loose, [0.0, -0.0]) == "differs"
    assert verdict(inputs, strict, loose, [0.0, 0.0]) == "refines"


@pytest.mark.parametrize("nan", ["nan", "-nan", "0x7F800001"])
def test_arithmetic_frees_the_bits_of_a_nan_and_negation_does_not(nan):
    inputs, one = {"x": "f32"}, const("one", 1.0, "f32")
    bits = node("r", "arith.bitcast", "y", "i32")
    plain = [node("r", "arith.bitcast", "x", "i32")]
    times_one = [one, node("y", "arith.mulf", "x one", "f32"), bits]
    negated_twice = [node("n", "arith.negf", "x", "f32"), node("y", "arith.negf", "n", "f32"), bits]
    assert verdict(inputs, times_one, plain, [nan]) == "refines"
    assert verdict(inputs, plain, times_one, [nan]) == "differs"
    assert verdict(inputs, plain, negated_twice, [nan]) == "refines"


def test_one_nan_has_one_sign():
    start = [
        const("one", 1.0, "f32"),
        node("nan", "arith.subf", "x x", "f32"),
        node("n", "arith.negf", "nan", "f32"),
    ]
    signs = [node("a", "math.copysign", "one nan", "f32"), node("b", "math.copysign", "one n", "f32")]
    zero = [const("zero", 0.0, "f32")]
    assert (
        verdict({"x": "f32"}, zero, [*start, *signs, node("r", "arith.addf", "a b", "f32")], ["inf"])
        == "refines"
    )
    assert verdict({"x": "f32"}, start[:1], [*start, signs[0]], ["inf"]) == "differs"


@pytest.mark.parametrize("guess", [-1, 0, 1, 6])
def test_an_implementation_defined_result_may_be_kept_but_not_guessed(guess):
    t = "tensor<i8>"
    divide = [node("r", "stablehlo.divide", "x x", t)]
    assert verdict({"x": t}, divide, divide, [0]) == "refines"
    assert verdict({"x": t}, divide, [const("c", guess, t)], [0]) == "differs"


def test_a_conversion_out_of_range_depends_only_on_the_number():
    direct = [node("r", "stablehlo.convert", "x", "tensor<i8>")]
    widened = [
        node("w", "stablehlo.convert", "x", "tensor<f64>"),
        node("r", "stablehlo.convert", "w", "tensor<i8>"),
    ]
    assert verdict({"x": "tensor<f32>"}, widened, direct, [1e9]) == "refines"
    assert verdict({"x": "tensor<f32>"}, direct, [const("c", 127, "tensor<i8>")], [1e9]) == "differs"
