import pickle
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rewrite_engine.ir.data import constant_payload, data_key
from rewrite_engine.ir.diagnostics import Diagnostic, Source, Span
from rewrite_engine.ir.numbers import FLOAT_FORMATS, at_type, float_from_bits, float_to_bits
from rewrite_engine.ir.types import compatible, parse_type, with_element


def test_a_type_is_one_object_however_it_is_spaced():
    type_ = parse_type("tuple<tensor< ? x 4 x f32 >,i1>")
    assert type_ is parse_type("tuple<tensor<?x4xf32>, i1>") is pickle.loads(pickle.dumps(type_))
    assert type_.members[0].shape == (None, 4)


@pytest.mark.parametrize(
    "text", ["float", "tensor<4x>", "tensor<*x4xf32>", "tensor<4xf32", "tuple<" * 200 + ">" * 200]
)
def test_what_is_not_a_type_is_refused(text):
    with pytest.raises(ValueError, match=r"not a type|whole shape|nest at most"):
        parse_type(text)


def test_another_element_type_keeps_scalable_sizes_and_layouts():
    i1 = parse_type("i1")
    assert with_element(parse_type("vector<2x[4]xf32>"), i1).text == "vector<2x[4]xi1>"
    assert with_element(parse_type("memref<?xf32, strided<[2]>>"), i1).text == "memref<?xi1, strided<[2]>>"


@pytest.mark.parametrize(
    ("other", "wanted"),
    [
        ("tensor<2x4xf32>", True),
        ("tensor<*xf32>", True),
        ("tensor<2x5xf32>", False),
        ("memref<?x4xf32>", False),
    ],
)
def test_compatible(other, wanted):
    assert compatible(parse_type("tensor<?x4xf32>"), parse_type(other)) == wanted


@pytest.mark.parametrize("name", ["f16", "bf16", "f8E5M2"])
def test_every_bit_pattern_comes_back_nans_included(name):
    form, patterns = FLOAT_FORMATS[name], range(1 << parse_type(name).width)
    assert [float_to_bits(float_from_bits(bits, form), form) for bits in patterns] == list(patterns)


@given(st.floats(-3e38, 3e38))
def test_rounding_to_f32_agrees_with_the_hardware(number):
    assert data_key(at_type(number, parse_type("f32"))) == data_key(
        struct.unpack("f", struct.pack("f", number))[0]
    )


def test_a_wide_integer_is_rounded_once():
    assert at_type(2**60 + 2**36 + 1, parse_type("f32")) == 2**60 + 2**37


def test_data_of_another_kind_or_with_other_bits_has_another_key():
    data = [0, 0.0, -0.0, False, 1, 1.0, True, "1", (1,), (1.0,), (True,), {"a": 1}, {"a": True}]
    assert len(set(map(data_key, data))) == len(data)


def test_a_constant_has_one_spelling():
    type_ = parse_type("tensor<2x2xi8>")
    assert constant_payload((255, 255, -1, -1), type_) == -1
    assert constant_payload((1, 2, 3, 4), type_) == ((1, 2), (3, 4))
    with pytest.raises(ValueError, match="3 elements do not fill"):
        constant_payload((1, 2, 3), type_)


def test_an_empty_constant_of_a_vast_shape_is_not_spelled_out():
    assert constant_payload((), parse_type("tensor<999999999999x0xi8>")) == ()


def test_a_message_shows_part_of_a_long_line_and_no_control_characters():
    text = "a" * 5000 + "\x1b[2J" + "b" * 5000
    lines = str(Diagnostic("bad\x1b", Span(Source("f", text), 5004, 5005))).splitlines()
    assert max(map(len, lines)) < 160
    assert "\x1b" not in "".join(lines)
    assert lines[3][lines[4].index("^") - 1 :].startswith("Jb")
