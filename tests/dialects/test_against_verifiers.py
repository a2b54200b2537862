"""The declarations accept, refuse and encode ops as the dialects' own verifiers and parsers do."""

import re
import subprocess
from pathlib import Path

import pytest

from rewrite_engine.formats.mlir import read_mlir, write_mlir
from rewrite_engine.ir.attributes import SEGMENT_SIZES, PlainAttribute, is_default
from rewrite_engine.ir.declarations import dialect_of
from rewrite_engine.ir.diagnostics import Source
from rewrite_engine.ir.graph import Form, walk
from rewrite_engine.ir.types import parse_type
from rewrite_engine.loader.loading import bundled_declarations
from rewrite_engine.runtime.binding import Binder

DECLARED = bundled_declarations().all()
HLO_DIALECTS = ("stablehlo", "mhlo", "chlo")
PAIR = "^bb0(%x: tensor<f32>, %y: tensor<f32>):"
ABBREVIATIONS = {
    "DYNAMIC": str(-(2**63)),
    "PRECISE": "precision_config = [#stablehlo<precision HIGH>, #stablehlo<precision HIGHEST>]",
    "WINDOW": """dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>,
        feature_group_count = 1 : i64, batch_group_count = 1 : i64, window_strides = array<i64: 2>,
        lhs_dilation = array<i64: 2>, rhs_dilation = array<i64: 2>, window_reversal = array<i1: true>""",
    "YIELD2": '{ ^bb0(%x: f32, %y: f32): "linalg.yield"(%x) : (f32) -> () }',
    "YIELD3": '{ ^bb0(%x: f32, %y: f32, %z: f32): "linalg.yield"(%z) : (f32) -> () }',
    "MULTIPLY": """{ ^bb0(%x: f32, %y: f32, %z: f32):
        %product = "arith.mulf"(%x, %y) : (f32, f32) -> f32
        %sum = "arith.addf"(%z, %product) : (f32, f32) -> f32
        "linalg.yield"(%sum) : (f32) -> () }""",
    "NOTHING": '{ "stablehlo.return"() : () -> () }',
    "FIRST": f'{{ {PAIR} "stablehlo.return"(%x) : (tensor<f32>) -> () }}',
    "LESS": f"""{{ {PAIR}
        %less = "stablehlo.compare"(%x, %y) <{{comparison_direction = #stablehlo<comparison_direction LT>}}>
            : (tensor<f32>, tensor<f32>) -> tensor<i1>
        "stablehlo.return"(%less) : (tensor<i1>) -> () }}""",
}
SYMBOLS = """
"memref.global"() <{sym_name = "table", type = memref<2xf32>}> : () -> ()
"func.func"() <{sym_name = "callee", function_type = (f32) -> f32, sym_visibility = "private",
    arg_attrs = [{my.a}], res_attrs = [{my.b}], no_inline}> ({}) : () -> ()
"""


def examples(file):
    text = (Path(__file__).parent / file).read_text().replace("\n ", " ")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def name_of(example):
    return example.split()[0]


def with_siblings(listed):
    """An op's only example also stands for the ops that share its declaration and have none."""
    named = set(map(name_of, listed))
    return listed + [
        example.replace(name_of(example), name, 1)
        for example in listed
        for name, signature in DECLARED.items()
        if name not in named
        and dialect_of(name) == dialect_of(name_of(example))
        and signature.location == DECLARED[name_of(example)].location
    ]


def module_of(example):
    name, rest = re.sub(r"[A-Z]{4,}[23]?", lambda word: ABBREVIATIONS.get(word[0], word[0]), example).split(
        " ", 1
    )
    operands, results = (
        parse_type(f"tuple<{part.removeprefix('(').removesuffix(')')}>").members
        for part in re.split(r"(?<=\)) -> ", rest.rpartition(": (")[2], maxsplit=1)
    )
    types = ", ".join(["i1", *map(str, operands)])
    arguments = "".join(f", %a{k}: {type_}" for k, type_ in enumerate(operands))
    names = ", ".join(f"%a{k}" for k in range(len(operands)))
    return f"""
        "builtin.module"() ({{
          {"" if is_hlo(example) else SYMBOLS}
          "func.func"() <{{sym_name = "example", function_type = ({types}) -> ()}}> ({{
          ^bb0(%true: i1{arguments}):
            {f"%r:{len(results)} = " if results else ""}"{name}"({names}) {rest}
            "func.return"() : () -> ()
          }}) : () -> ()
        }}) : () -> ()
    """


def is_hlo(example):
    return dialect_of(name_of(example)) in HLO_DIALECTS


def bound(text):
    graph = read_mlir(Source("example.mlir", text), bundled_declarations())
    Binder(bundled_declarations()).bind_graph(graph)
    return graph


def forms(text):
    return [op.form for op in walk(bound(text).regions)]


def rebuilt(text):
    """With each declared op as a rule would make it: from plain data, not from the file's spelling."""
    graph = bound(text)
    for op in walk(graph.regions):
        old = op.form
        if old.signature is not None:
            specs = old.signature.attributes
            # The kind `any` names no encoding, so such an attribute can only be handed on.
            attributes = {
                name: old.attributes[name] if specs[name].kind.name == "any" else PlainAttribute(data)
                for name, data in old.data.items()
                if not is_default(specs[name], data)
            }
            if SEGMENT_SIZES in old.attributes:
                attributes[SEGMENT_SIZES] = PlainAttribute(old.segments)
            op.form = Form(old.name, attributes, old.operand_types, old.result_types, old.region_count)
    return "".join(write_mlir(graph, bundled_declarations()))


VALID = with_siblings(examples("valid_ops.txt"))
INVALID = examples("invalid_ops.txt")
# jaxlib cannot parse these, for want of the `quant` dialect.
QUANTIZED = [
    example.replace("Q", "tensor<2x!quant.uniform<i8:f32, 0.5>>")
    for example in [
        "stablehlo.add : (Q, Q) -> Q",
        "stablehlo.floor : (Q) -> Q",
        "stablehlo.uniform_quantize : (tensor<2xf32>) -> Q",
        "stablehlo.uniform_dequantize : (Q) -> tensor<2xf32>",
    ]
]


def through_mlir_opt(tool, modules):
    command = [tool, "--split-input-file", "--mlir-print-op-generic", "--mlir-print-local-scope"]
    done = subprocess.run(command, input="\n// -----\n".join(modules), capture_output=True, text=True)
    printed = [piece.strip() or None for piece in done.stdout.split("// -----")]
    print(done.stderr)
    return printed


def through_jaxlib(modules):
    from jax.interpreters.mlir import make_ir_context
    from jaxlib.mlir import ir

    with make_ir_context():
        for module in modules:
            try:
                yield ir.Module.parse(module).operation.get_asm(print_generic_op_form=True)
            except ir.MLIRError as error:
                print(error)
                yield None


@pytest.fixture(params=["mlir_opt", "jaxlib"])
def real_tool(request):
    """Maps each example of the tool's dialects to its module as the tool prints it, or to None if refused."""
    tool = request.getfixturevalue(request.param)

    def run(listed, change=str):
        own = [example for example in listed if is_hlo(example) == (request.param == "jaxlib")]
        modules = [change(module_of(example)) for example in own]
        printed = through_mlir_opt(tool, modules) if tool else through_jaxlib(modules)
        return dict(zip(own, printed, strict=True))

    return run


@pytest.mark.parametrize("example", VALID + QUANTIZED, ids=name_of)
def test_a_valid_op_fits(example):
    assert [form.problem for form in forms(module_of(example)) if form.problem] == []


@pytest.mark.parametrize("example", INVALID, ids=name_of)
def test_an_invalid_op_does_not_fit(example):
    assert [form.name for form in forms(module_of(example)) if form.problem] == [name_of(example)]


def test_the_real_verifier_accepts_the_valid_ops(real_tool):
    assert [example for example, printed in real_tool(VALID).items() if printed is None] == []


def test_the_real_verifier_refuses_the_invalid_ops(real_tool):
    assert [example for example, printed in real_tool(INVALID).items() if printed is not None] == []


def test_ops_rebuilt_from_plain_data_are_the_same_to_the_real_parser(real_tool):
    original = real_tool(VALID)
    assert [
        example for example, printed in real_tool(VALID, rebuilt).items() if printed != original[example]
    ] == []


def test_the_real_parser_knows_each_attribute(real_tool):
    # MLIR drops a property that the op does not have, without a word.
    for example, printed in real_tool(VALID).items():
        for ours, theirs in zip(forms(module_of(example)), forms(printed), strict=True):
            assert set(ours.attributes) <= set(theirs.attributes), example


def test_mhlo_shares_what_the_real_converter_gives(jaxlib):
    from jax.interpreters.mlir import make_ir_context
    from jaxlib.mlir import ir
    from jaxlib.mlir.dialects import mhlo
    from jaxlib.mlir.passmanager import PassManager

    mhlo.register_mhlo_passes()
    converted = []
    with make_ir_context():
        for example in VALID:
            if example.startswith("stablehlo."):
                module = ir.Module.parse(module_of(example)).operation
                PassManager.parse("builtin.module(stablehlo-legalize-to-hlo)").run(module)
                converted.append(module.get_asm(print_generic_op_form=True))
    for text in converted:
        assert all(form.signature for form in forms(text)[1:]), text
    assert list(through_jaxlib(map(rebuilt, converted))) == converted


def test_the_examples_cover_every_op_and_attribute():
    seen = {
        (form.name, attribute)
        for example in VALID + QUANTIZED
        for form in forms(module_of(example))
        for attribute in [None, *form.attributes]
    }
    # No tool at hand knows these, save `mhlo`, which gets its examples from the converter.
    unchecked = ("", "_sizes", "lmhlo", "mhlo", "mhlo_test", "xla_hlo")
    declared = {
        (name, attribute)
        for name, signature in DECLARED.items()
        if dialect_of(name) not in unchecked
        for attribute in [None, *signature.attributes]
    }
    assert declared - seen == set()
