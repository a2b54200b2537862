import math
import random

import pytest
from support.mlir_text import ARRAY, DIRECTION, ELEMENTS, FASTMATH, GATHER, INT, normal_forms, read

from rewrite_engine.formats.mlir.attributes import attribute_from_text
from rewrite_engine.formats.mlir.encoding import attribute_text
from rewrite_engine.ir.attributes import AttributeKind
from rewrite_engine.ir.data import DynamicSize, LargeElements, NarrowFloat, Opaque, Record, data_key
from rewrite_engine.ir.numbers import FLOAT_FORMATS, float_from_bits
from rewrite_engine.ir.types import parse_type

F32 = parse_type("f32")
PREDICATE = AttributeKind("enum", cases=("eq", "ne", "slt"))
DENSE = AttributeKind("dense", item=INT)
MIXED = AttributeKind("mixed")


def decoded(text, kind=None):
    data = attribute_from_text(text).decode(kind)
    return kind.normalise(data) if kind else data


@pytest.mark.parametrize(
    ("text", "kind", "data"),
    [
        ("255 : i8", None, -1),
        ("255 : ui8", None, 255),
        ("-0x10 : si32", None, -16),
        ("1 : i1", None, True),
        ("unit", None, True),
        ("-0.0", None, -0.0),
        ("0xFF80 : bf16", None, -math.inf),
        ("0x3F800000 : f32", None, 1.0),
        ("0.1 : f16", ELEMENTS, 0.0999755859375),
        (r'"caf\C3\A9 \"\n"', None, 'café "\n'),
        ("tensor<?xf32>", None, parse_type("tensor<?xf32>")),
        ("[1, [2.0, {k = i32, u}]]", None, (1, (2.0, Record(k=parse_type("i32"), u=True)))),
        ("[1, // one\n @f]", None, (1, Opaque("@f"))),
        ("array<i64: 1, 0>", ARRAY, (1, 0)),
        ("array<i64>", ARRAY, ()),
        ("array<i1: true, false>", None, (True, False)),
        ("[1, 0 : i32]", ARRAY, (1, 0)),
        ("dense<[1, 0]> : tensor<2xi64>", ARRAY, (1, 0)),
        ("dense<7> : tensor<3xi64>", ARRAY, (7, 7, 7)),
        ("dense<> : tensor<0xi64>", ARRAY, ()),
        ("dense<2> : tensor<2x0x3xi4>", ELEMENTS, ((), ())),
        ("127 : i8", None, 127),
        ("128 : i8", None, -128),
        ("dense<0> : tensor<1x2xi64>", None, ((0, 0),)),
        ("array<i64: 4, -9223372036854775808>", MIXED, (4, DynamicSize())),
        ("2 : i64", PREDICATE, "slt"),
        ('"slt"', PREDICATE, "slt"),
        ("#stablehlo<comparison_direction NE>", DIRECTION, "NE"),
        ("#mhlo<comparison_direction NE>", DIRECTION, "NE"),
        ('#mhlo<"comparison_direction NE">', DIRECTION, "NE"),
        ("#mhlo<comparison_direction NE>", None, "NE"),
        ("#arith.fastmath<none>", FASTMATH, ()),
        ("#arith.fastmath<ninf, nnan>", FASTMATH, ("nnan", "ninf")),
        ("#arith<fastmath<nnan>>", FASTMATH, ("nnan",)),
        ("#arith.fastmath<fast>", FASTMATH, FASTMATH.cases),
        ("#mhlo.gather<offset_dims = [1, 2]>", GATHER, Record(offset_dims=(1, 2), index_vector_dim=0)),
        ("#stablehlo.gather<>", GATHER, Record(offset_dims=(), index_vector_dim=0)),
        ("#my.dims<a = [1], b = 2>", None, Record(a=(1,), b=2)),
        ("dense<2.0> : tensor<1000000x1000000xf32>", ELEMENTS, 2.0),
        ('dense<"0x0000803F"> : tensor<5000xf32>', ELEMENTS, 1.0),
        ('dense<"0x0100FFFF"> : tensor<2x1xi16>', ELEMENTS, ((1,), (-1,))),
        ('dense<"0x003C0080"> : tensor<2xf16>', ELEMENTS, (1.0, -0.0)),
        ('dense<"0x05"> : tensor<3xi1>', ELEMENTS, (True, False, True)),
        ('dense<"0x010001"> : tensor<3xi1>', ELEMENTS, (True, False, True)),
        ('dense<"0x0101"> : tensor<9xi1>', ELEMENTS, (True, *[False] * 7, True)),
        ('dense<"0xFF"> : tensor<20xi1>', ELEMENTS, True),
    ],
)
def test_decoding(text, kind, data):
    assert data_key(decoded(text, kind)) == data_key(data)


@pytest.mark.parametrize(
    "text",
    [
        "@callee",
        "300 : i8",
        "1 : f32",
        "1.5 : f8E4M3FN",
        "9" * 5000,
        r'"\FF"',
        "affine_map<(d0) -> (d0)>",
        "affine_set<(d0) : (d0 >= 0, d0 <= 4)>",
        "dense<(1.0, 2.0)> : tensor<complex<f32>>",
        "dense<[1, 2]> : tensor<3xi32>",
        "dense<[1]> : tensor<3xi32>",
        'dense<"0x01"> : tensor<3xi1>',
        "dense<> : tensor<999999999999x0xi32>",
        "dense_resource<blob> : tensor<2xi32>",
        "sparse<[[0]], [7]> : tensor<2xi32>",
        "#stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>",
        "#my<http://example>",
    ],
    ids=lambda text: text[:40],
)
@pytest.mark.parametrize("kind", [None, ELEMENTS])
def test_what_is_not_plain_data_is_opaque(text, kind):
    assert attribute_from_text(text).decode(kind) == Opaque(text)


def test_an_undeclared_narrow_float_keeps_its_type():
    data = decoded("0.1 : f32")
    assert isinstance(data, NarrowFloat)
    assert attribute_text(data) == "0.1 : f32"


def test_aliases_are_expanded():
    text = '!t = i8\n#n = 3 : !t\n#m = affine_map<() -> ()>\n"a.b"() {a = [#n, #m, "#n"]} : () -> ()'
    attribute = read(text).entry.ops[0].form.attributes["a"]
    assert attribute.decode(None) == (3, Opaque("affine_map<() -> ()>"), "#n")


def test_large_constants_are_decoded_on_demand():
    numbers = list(range(2000))
    data = decoded(f"dense<{numbers}> : tensor<2000xi32>", ELEMENTS)
    assert isinstance(data, LargeElements)
    assert data.load() == tuple(numbers)
    reshaped = attribute_text(data, ELEMENTS, parse_type("tensor<2x1000xi32>"))
    assert reshaped == f"dense<{[numbers[:1000], numbers[1000:]]}> : tensor<2x1000xi32>"


def test_encodings_tell_equal_data_apart():
    ones = ["1", "1 : i32", "1 : index", "[1]", "[1 : i32]", "array<i64: 1>", "dense<1> : tensor<1xi64>"]
    words = ['"A"', '"A" : i32', "#a.b<A>", "#a.c<A>", "true", "unit"]
    attributes = [attribute_from_text(text) for text in ones + words]
    assert len({(each.decode(None) is True, each.decode(None), each.encoding()) for each in attributes}) == 13
    assert attribute_from_text("1 : i64").encoding() is attribute_from_text("1").encoding() is None


ENCODED = [
    (3, AttributeKind("int", parse_type("i32")), "3 : i32"),
    (1e-7, AttributeKind("float", F32), "1.0e-07 : f32"),
    (2**70, None, f"{2**70} : i128"),
    ('a"\\\né', None, r'"a\22\5C\0A\C3\A9"'),
    (Record({"a b": (1, True)}), None, '{"a b" = [1, true]}'),
    ((1, 0), ARRAY, "array<i64: 1, 0>"),
    ((True,), AttributeKind("array", item=AttributeKind("bool")), "array<i1: true>"),
    ((), DENSE, "dense<> : tensor<0xi64>"),
    ("up", AttributeKind("enum", parse_type("i32"), cases=("down", "up")), "1 : i32"),
    (((0, 1),), AttributeKind("dense", item=DENSE), "dense<[[0, 1]]> : tensor<1x2xi64>"),
    ((), AttributeKind("dense", item=DENSE), "dense<> : tensor<0x0xi64>"),
    ((2, DynamicSize()), MIXED, "array<i64: 2, -9223372036854775808>"),
    ("slt", PREDICATE, "2 : i64"),
    (("NE",), AttributeKind("list", item=DIRECTION), "[#stablehlo<comparison_direction NE>]"),
    ((), FASTMATH, "#arith.fastmath<none>"),
    (("nnan", "ninf"), FASTMATH, "#arith.fastmath<nnan,ninf>"),
    (Record(offset_dims=(), index_vector_dim=1), GATHER, "#stablehlo.gather<index_vector_dim = 1>"),
]


@pytest.mark.parametrize(("data", "kind", "text"), ENCODED)
def test_encoding(data, kind, text):
    assert attribute_text(data, kind) == text
    assert data_key(decoded(text, kind)) == data_key(kind.normalise(data) if kind else data)


def through_mlir_opt(mlir_opt, texts, *options):
    printed = normal_forms(mlir_opt, [f'"my.op"() {{a = {text}}} : () -> ()' for text in texts], *options)
    return [read(text).entry.ops[0].regions[0].blocks[0].ops[0].form.attributes["a"] for text in printed]


def test_mlir_opt_reads_each_encoding_as_the_same_data(mlir_opt):
    attributes = through_mlir_opt(mlir_opt, [text for _, _, text in ENCODED])
    for attribute, (_, kind, text) in zip(attributes, ENCODED, strict=True):
        assert data_key(attribute.decode(kind)) == data_key(attribute_from_text(text).decode(kind))


@pytest.mark.parametrize("hex_above", [-1, 1], ids=["lists", "blobs"])
def test_constants_keep_their_bits_through_mlir_opt(mlir_opt, hex_above):
    rng, count = random.Random(0), 300
    constants = {"i1": [rng.random() < 0.5 for _ in range(count)]}
    for name in ("i7", "i8", "i33", "index", "i128"):
        half = 2 ** (parse_type(name).width - 1)
        constants[name] = [-half, half - 1, *[rng.randrange(-half, half) for _ in range(count - 2)]]
    for name, form in FLOAT_FORMATS.items():
        width = form.exponent_bits + form.precision
        drawn = [float_from_bits(rng.getrandbits(width), form) for _ in range(count - 5)]
        constants[name] = [-0.0, math.inf, math.nan, form.largest, float_from_bits(1, form), *drawn]
    texts = [
        attribute_text(tuple(numbers), ELEMENTS, parse_type(f"tensor<{count}x{name}>"))
        for name, numbers in constants.items()
    ]
    option = f"--mlir-print-elementsattrs-with-hex-if-larger={hex_above}"
    for name, attribute in zip(constants, through_mlir_opt(mlir_opt, texts, option), strict=True):
        assert data_key(attribute.decode(ELEMENTS)) == data_key(tuple(constants[name])), name


@pytest.mark.parametrize("text", ["", "1, b = 2", "1} : () -> ()", "[1", "null", "#alias"])
def test_text_that_is_not_one_attribute_is_refused(text):
    with pytest.raises(ValueError, match=r"expected|never closed|no attribute|not defined"):
        attribute_from_text(text)
