import pytest
from support.interpreting import block, const, node, one_op, program, run

from rewrite_engine.semantics.errors import NoSemantics, OverLimit

P = "poison"
V, M = "tensor<?xi8>", "tensor<?x?xi8>"
GRID = [[1, 2, 3], [4, 5, 6]]
SHAPE = "tensor<?xindex>"
ROW = {"static_offsets": ["?", 0], "static_sizes": [1, "?"], "static_strides": [1, 2]}

EXTRACT = ("tensor.extract", [M, "index", "index"], "i8", {})
DIM = ("tensor.dim", [M, "index"], "index", {})
EMPTY = ("tensor.empty", ["index"], "tensor<1x?xi8>", {})
CAST = ("tensor.cast", [V], "tensor<2xi8>", {})
CONCAT = ("tensor.concat", [M, M], M, {"dim": 1})
EXPAND = (
    "tensor.expand_shape",
    [V, "index"],
    M,
    {"reassociation": [[0, 1]], "static_output_shape": ["?", 3]},
)
EXTRACT_SLICE = (
    "tensor.extract_slice",
    [M, "index", "index"],
    V,
    ROW | {"operandSegmentSizes": [1, 1, 1, 0]},
)
INSERT_SLICE = (
    "tensor.insert_slice",
    [V, M, "index", "index"],
    M,
    ROW | {"operandSegmentSizes": [1, 1, 1, 1, 0]},
)
BROADCAST_SHAPES = ("shape.broadcast", [SHAPE, SHAPE], SHAPE, {})
BROADCAST_ADD = ("chlo.broadcast_add", [M, V], M, {})
RESHAPE = ("stablehlo.dynamic_reshape", [M, "tensor<1xi32>"], V, {})
SLICE = ("stablehlo.real_dynamic_slice", [V, *["tensor<1xi32>"] * 3], V, {})


@pytest.mark.parametrize(
    ("case", "inputs", "expected"),
    [
        (EXTRACT, [GRID, 1, 0], 4),
        (DIM, [GRID, 1], 3),
        (EMPTY, [2], [[P, P]]),
        (CAST, [[1, 2]], [1, 2]),
        (CONCAT, [GRID, [[7], [8]]], [[1, 2, 3, 7], [4, 5, 6, 8]]),
        (
            CONCAT,
            [{"shape": [2, 1], "elements": 1}, {"shape": [2, 2], "elements": 2}],
            [[1, 2, 2], [1, 2, 2]],
        ),
        (EXPAND, [[1, 2, 3, 4, 5, 6], 2], GRID),
        (EXTRACT_SLICE, [GRID, 1, 2], [4, 6]),
        (INSERT_SLICE, [[8, 9], GRID, 1, 2], [[1, 2, 3], [8, 5, 9]]),
        (BROADCAST_SHAPES, [[2, 1], [5, 1, 0]], [5, 2, 0]),
        (BROADCAST_ADD, [[[10], [20]], [1, 2]], [[11, 12], [21, 22]]),
        (
            ("chlo.broadcast_add", [M, V], M, {"broadcast_dimensions": [0]}),
            [GRID, [10, 20]],
            [[11, 12, 13], [24, 25, 26]],
        ),
        (RESHAPE, [GRID, [6]], [1, 2, 3, 4, 5, 6]),
        (SLICE, [[1, 2, 3, 4], [1], [4], [2]], [2, 4]),
        (("tensor.insert", ["i8", V, "index"], V, {}), [9, [1, 2], 1], [1, 9]),
        (("tensor.splat", ["i8", "index"], V, {}), [9, 2], [9, 9]),
        (("tensor.from_elements", ["i8", "i8"], "tensor<2x1xi8>", {}), [1, 2], [[1], [2]]),
        (("tensor.rank", ["tensor<*xi8>"], "index", {}), [GRID], 2),
        (("tensor.collapse_shape", [M], V, {"reassociation": [[0, 1]]}), [GRID], [1, 2, 3, 4, 5, 6]),
        (("shape.shape_of", ["memref<?x?xi8>"], SHAPE, {}), [GRID], [2, 3]),
        (("shape.const_shape", [], "tensor<2xindex>", {"shape": [4, 5]}), [], [4, 5]),
        (("mhlo_test.reify_return_type_shapes", [M], "tensor<2xindex>", {}), [GRID], [2, 3]),
        (("mhlo.broadcast", [V], "tensor<2x?xi8>", {"broadcast_sizes": [2]}), [[1, 2]], [[1, 2], [1, 2]]),
        (("stablehlo.dot", [M, V], V, {}), [GRID, [1, 0, 2]], [7, 16]),
        (("stablehlo.tuple", ["i8", V], f"tuple<i8, {V}>", {}), [1, [2]], [1, [2]]),
    ],
)
def test_value(case, inputs, expected):
    *signature, attrs = case
    assert run(one_op(*signature, **attrs), *inputs) == [expected]


@pytest.mark.parametrize(
    ("case", "inputs", "reason"),
    [
        (EXTRACT, [GRID, 0, 3], "out of bounds"),
        (EXTRACT, [GRID, -1, 0], "out of bounds"),
        (EXTRACT, [GRID, P, 0], "an index is poison"),
        (DIM, [GRID, 2], "has no axis 2"),
        (EMPTY, [-1], "the size -1 is negative"),
        (CAST, [[1, 2, 3]], "so it is no tensor<2xi8>"),
        (CONCAT, [GRID, [[7]]], "should be equal"),
        (EXPAND, [[1, 2, 3], 2], "should be equal"),
        (EXTRACT_SLICE, [GRID, 1, 3], "leaves the shape"),
        (INSERT_SLICE, [[8], GRID, 1, 2], "should be equal"),
        (BROADCAST_SHAPES, [[2], [3]], "do not broadcast"),
        (BROADCAST_ADD, [GRID, [1, 2]], "do not broadcast"),
        (RESHAPE, [GRID, [5]], "cannot become"),
        (SLICE, [[1, 2], [0], [3], [1]], "out of bounds"),
        (SLICE, [[1, 2], [0], [2], [0]], "out of bounds"),
        (("add", [V, V], V, {}), [[1], [1, 2]], "should be equal"),
    ],
)
def test_undefined(case, inputs, reason):
    *signature, attrs = case
    assert reason in run(one_op(*signature, **attrs), *inputs)


def test_generate_and_pad_run_their_region_at_each_new_index():
    body = block({"i": "index"}, node("sum", "arith.addi", "i n", "index"))
    again = block({"j": "index"}, out="j")
    amounts = {"static_low": ["?"], "static_high": [1], "operandSegmentSizes": [1, 1, 0]}
    prepared = program(
        {"n": "index"},
        node("t", "tensor.generate", "n", SHAPE, [body]),
        node("r", "tensor.pad", "t n", SHAPE, [again], **amounts),
    )
    assert run(prepared, 2) == [[0, 1, 2, 3, 4]]
    assert run(prepared, 0) == [[0]]


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ({"dims0": [-1], "element_type0": {"$mlir": "i8"}}, [-1, -2]),
        ({"dims0": [2]}, [-1, -2]),
        ({"dims0": [3]}, [P, P]),
        ({"dims0": [2, 1]}, [P, P]),
        ({"element_type0": {"$mlir": "i1"}}, [P, P]),
    ],
)
def test_wrong_type_components_are_poison(stated, expected):
    components = node("r", "mhlo_test.return_type_components", "n", V, **stated)
    assert run(program({"x": V}, node("n", "neg", "x", V), components), [1, 2]) == [expected]


def linalg(op, inputs, body, **attrs):
    sizes = {} if op == "transpose" else {"operandSegmentSizes": [len(inputs) - 1, 1]}
    results = [inputs["out"]] if inputs["out"].startswith("tensor") else []
    made = node("r", f"linalg.{op}", " ".join(inputs), results, [body], **attrs, **sizes)
    return program(inputs, made, out="r" if results else "out")


def test_linalg_runs_its_region_over_its_loops():
    copy = block({"a": "i8", "c": "i8"}, out="a")
    product = block(
        dict.fromkeys("abc", "i8"), node("p", "arith.muli", "a b", "i8"), node("s", "arith.addi", "c p", "i8")
    )
    matmul = linalg("matmul", {"x": M, "y": M, "out": M}, product)
    assert run(matmul, GRID, [[1], [0], [2]], [[100], [0]]) == [[[107], [16]]]
    assert "disagree on a size" in run(matmul, GRID, [[1]], [[0], [0]])
    assert run(linalg("fill", {"x": "i8", "out": "memref<2xi8>"}, copy), 7, P) == [[7, 7]]
    cube = "tensor<?x?x?xi8>"
    transpose = linalg("transpose", {"x": cube, "out": cube}, copy, permutation=[1, 2, 0])
    assert run(transpose, [GRID], {"shape": [2, 3, 1], "elements": P}) == [[[[1], [2], [3]], [[4], [5], [6]]]]


def test_a_huge_tensor_is_free_until_it_is_read_out():
    huge = node("t", "tensor.empty", "n n", M)
    size = program({"n": "index"}, huge, const("c", 1, "index"), node("d", "tensor.dim", "t c", "index"))
    assert run(size, 10**9) == [10**9]
    for n in (10**9, 2**62):
        with pytest.raises(OverLimit):
            run(program({"n": "index"}, huge), n)


@pytest.mark.parametrize(
    ("op", "types", "message"),
    [
        ("mystery", ["i8", "i8"], "`mystery` has no semantics$"),
        ("stablehlo.cholesky", ["tensor<2x2xf32>"] * 2, "`stablehlo.cholesky` has no semantics$"),
        ("neg", ["complex<f32>"] * 2, "`neg` has no semantics at the type complex<f32>"),
        ("neg", ["memref<f32>"] * 2, "`neg` has no semantics unless its values are all scalars"),
        ("arith.negf", ["i8", "i8"], "`arith.negf` has no semantics here: "),
    ],
)
def test_missing_semantics_name_the_op(op, types, message):
    with pytest.raises(NoSemantics, match=message):
        one_op(op, types[:1], types[1])
