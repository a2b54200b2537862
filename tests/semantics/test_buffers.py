import pytest
from support.interpreting import const, node, program, run

from rewrite_engine.semantics.plain import from_plain

P = "poison"
B, T = "memref<?xi8>", "tensor<?xi8>"
NUMBERS = [const("zero", 0, "index"), const("two", 2, "index"), const("nine", 9, "i8")]


def store(buffer, index="zero"):
    return node(f"store_{buffer}", "store", f"nine {buffer} {index}")


def load(buffer):
    return node("loaded", "load", f"{buffer} zero", "i8")


def subview(id_, offset, stride):
    window = {"static_offsets": [offset], "static_sizes": [2], "static_strides": [stride]}
    return node(id_, "memref.subview", "m", f"memref<2xi8, strided<[{stride}], offset: {offset}>>", **window)


def test_a_store_shows_through_an_alias_but_not_in_a_snapshot():
    prepared = program(
        {"m": B, "n": B}, *NUMBERS, node("t", "to_tensor", "n", T), store("m"), load("n"), out="t loaded"
    )
    assert run(prepared, [1, 2], [3, 4]) == [[3, 4], 3]
    assert run(prepared, [1, 2], {"alias": 0}) == [[1, 2], 9]


def test_a_run_reports_the_final_buffers_and_leaves_the_callers_alone():
    prepared = program({"m": B}, *NUMBERS, store("m"))
    inputs = from_plain([[1, 2]], prepared.input_types)
    assert prepared.run(inputs).inputs[0].elements == [9, 2]
    assert inputs[0].elements == [1, 2]


def test_views_alias_their_source():
    cast = node("c", "memref.cast", "v", "memref<?xi8, strided<[?], offset: ?>>")
    prepared = program(
        {"m": B},
        *NUMBERS,
        subview("v", 1, 2),
        cast,
        store("c"),
        node("t", "to_tensor", "v", "tensor<2xi8>"),
        out="t m",
    )
    assert run(prepared, [1, 2, 3, 4]) == [[9, 4], [1, 9, 3, 4]]


def test_a_new_buffer_holds_poison_and_to_buffer_copies():
    allocated, copied = node("a", "alloc", "two", B), node("b", "to_buffer", "t", B)
    prepared = program({"t": T}, *NUMBERS, allocated, copied, store("a"), store("b"), out="a b t")
    assert run(prepared, [1, 2]) == [[9, P], [9, 2], [1, 2]]


@pytest.mark.parametrize(("value", "expected"), [(7, [7, 7]), ([5, 6], [5, 6])])
def test_a_constant_fills_its_buffer(value, expected):
    assert run(program({"m": B}, node("c", "lmhlo.constant", "m", value=value), out="m"), [1, 2]) == [
        expected
    ]


def test_copy():
    nodes = [subview("even", 0, 2), subview("odd", 1, 2), node("c", "memref.copy", "even odd")]
    assert run(program({"m": B}, *nodes, out="m"), [1, 2, 3, 4]) == [[1, 1, 3, 3]]


FREE = node("free", "dealloc", "m")
FROZEN = [node("t", "to_tensor", "m", T), node("r", "to_buffer", "t", B, read_only=True)]


@pytest.mark.parametrize(
    ("nodes", "reason"),
    [
        ([FREE, load("m")], "memref.load: the buffer has been freed"),
        ([subview("v", 0, 1), FREE, store("v")], "memref.store: the buffer has been freed"),
        ([FREE, node("again", "dealloc", "m")], "memref.dealloc: the buffer has been freed"),
        ([FREE, node("t", "to_tensor", "m", T)], "bufferization.to_tensor: the buffer has been freed"),
        ([*FROZEN, store("r")], "memref.store: the buffer is read-only"),
        (
            [subview("v", 0, 1), store("v", "two")],
            "memref.store: the index [2] is out of bounds of the shape [2]",
        ),
        (
            [subview("v", 1, 1), node("f", "dealloc", "v")],
            "memref.dealloc: only a whole allocation can be freed",
        ),
        (
            [node("s", "memref.alloca", "two", B), node("f", "dealloc", "s")],
            "memref.dealloc: a buffer on the stack cannot be freed",
        ),
        (
            [subview("a", 0, 1), subview("b", 1, 1), node("c", "memref.copy", "a b")],
            "memref.copy: the source and the target overlap",
        ),
    ],
)
def test_undefined(nodes, reason):
    assert run(program({"m": B}, *NUMBERS, *nodes, out=""), [1, 2, 3]) == reason


def test_the_shape_outlives_the_buffer():
    assert run(program({"m": B}, *NUMBERS, FREE, node("d", "memref.dim", "m zero", "index")), [1, 2]) == [2]
