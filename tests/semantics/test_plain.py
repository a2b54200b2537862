import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.interpreting import same

from rewrite_engine.ir.diagnostics import InputError
from rewrite_engine.ir.types import parse_type
from rewrite_engine.semantics.plain import from_plain, render, to_plain

B = "memref<?xi8>"


def types(*texts):
    return list(map(parse_type, texts))


@pytest.mark.parametrize(
    ("type_", "item", "text"),
    [
        ("i1", True, "true"),
        ("i8", "poison", "poison"),
        ("ui64", 2**64 - 1, "18446744073709551615"),
        ("f32", -0.0, "-0.0"),
        ("f32", 0.10000000149011612, "0.1"),
        ("f16", 65504.0, "65504.0"),
        ("f32", "-inf", "-inf"),
        ("f32", "-nan", "-nan"),
        ("f32", "0x7F800001", "nan(0x7F800001)"),
        ("tensor<f32>", 1.5, "1.5"),
        ("tensor<?x2xi8>", [[1, "poison"]], "[[1, poison]]"),
        ("tensor<?x?xi8>", {"shape": [0, 3], "elements": []}, "[] (0x3)"),
        ("tensor<?x?xi8>", [[], []], "[] (2x0)"),
        ("tuple<i8, tensor<1xi8>>", [1, [2]], "(1, [2])"),
        (B, {"elements": [1], "read_only": True}, "[1] (read-only)"),
        (B, {"storage": [1, 2, 3], "shape": [2], "cells": [2, 0]}, "[3, 1]"),
    ],
)
def test_round_trip_and_text(type_, item, text):
    values = from_plain([item], types(type_))
    assert same(to_plain(values, types(type_)), [item])
    assert render(values, types(type_)) == [text]


@pytest.mark.parametrize(
    ("type_", "item", "expected"),
    [
        ("i8", 255, -1),
        ("f32", 1, 1.0),
        ("tensor<2xi8>", 7, [7, 7]),
        ("tensor<?x?xi8>", {"shape": [2, 1], "elements": [1, 2]}, [[1], [2]]),
    ],
)
def test_other_spellings(type_, item, expected):
    assert same(to_plain(from_plain([item], types(type_)), types(type_)), [expected])


def test_aliases_survive():
    items, names = [[1, 2], {"alias": "m"}, {"alias": "m", "shape": [1], "cells": [1]}], ["m", "n", "v"]
    values = from_plain(items, types(B, B, B), names)
    assert values[0].storage is values[1].storage is values[2].storage
    assert to_plain(values, types(B, B, B), names) == items
    assert render(values, types(B, B, B), names) == [
        "[1, 2]",
        "[1, 2] (the same buffer as m)",
        "[2] (overlays m)",
    ]


@pytest.mark.parametrize(
    ("type_", "item", "message"),
    [
        ("i8", 256, "256 does not fit in i8"),
        ("i8", 1.5, "1.5 is not a whole number"),
        ("i8", "nan", "nan is not a whole number"),
        ("f32", None, "null is no f32"),
        ("tensor<2xi8>", [1], r"cannot have the shape \[1\]"),
        ("tensor<?x?xi8>", [[1], [1, 2]], "rows differ in length"),
        ("tensor<?xi8>", {"shape": [3], "elements": [1]}, r"do not fill the shape \[3\]"),
        ("tensor<?xi8>", {"shape": [10**12], "elements": 1}, "at most 50,000,000 elements"),
        ("tensor<?xi8>", {"values": [1]}, "has no `values`"),
        (B, {"alias": 0}, "must name an earlier buffer"),
        (B, {"storage": [1], "cells": [1]}, "inside its storage"),
        ("complex<f32>", 1, "has no values here"),
    ],
)
def test_mistakes(type_, item, message):
    with pytest.raises(InputError, match=f"input `x` is wrong: .*{message}"):
        from_plain([item], types(type_), ["x"])


KEYS = st.sampled_from(["elements", "shape", "storage", "cells", "alias", "read_only"])
LEAVES = st.none() | st.integers(-1, 3) | st.floats() | st.sampled_from(["poison", "inf", "0x1", True])
JSON = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=6
)


@given(JSON, st.sampled_from(["i8", "f16", "tensor<*xf16>", "memref<*xi8>", "memref<2xi8>", "tuple<i1>"]))
def test_any_data_is_refused_or_survives_a_round_trip(item, type_):
    both = types(B, type_)
    try:
        written = to_plain(from_plain([[1, 2], item], both), both)
    except InputError as error:
        assert "input 1 is wrong" in str(error)
    else:
        assert same(to_plain(from_plain(written, both), both), written)
