"""Each `arith` and `math` op gives what LLVM's code for it gives, on defined boundary inputs."""

import itertools
import math
import subprocess
from pathlib import Path

import pytest
from support.interpreting import one_op

from rewrite_engine.ir.numbers import (
    FLOAT_FORMATS,
    as_signed,
    as_unsigned,
    at_type,
    float_from_bits,
    float_to_bits,
)
from rewrite_engine.ir.types import parse_type
from rewrite_engine.loader.loading import bundled_declarations
from rewrite_engine.semantics.catalogue import has_semantics

INTS = ["i1", "i3", "i8", "i33", "i64"]
FLOATS = ["f16", "bf16", "f32", "f64"]

INT_BINARY = (
    "addi subi muli divsi divui remsi remui ceildivsi ceildivui floordivsi andi ori xori shli shrsi shrui "
    "minsi minui maxsi maxui"
)
FLOAT_BINARY = "addf subf mulf divf remf minimumf maximumf minnumf maxnumf"
INT_PREDICATES, FLOAT_PREDICATES = range(10), range(16)
EXACT_MATH = "absf ceil floor round roundeven trunc sqrt"
# C libraries may differ in the last places of these.
INEXACT_MATH = (
    "cbrt exp exp2 expm1 log log2 log10 log1p erf erfc sin cos tan asin acos atan sinh cosh tanh "
    "asinh acosh atanh"
)
FROM_LIBM = {f"math.{name}" for name in f"{INEXACT_MATH} powf atan2".split()}
INEXACT = {*FROM_LIBM, "math.fpowi", "math.rsqrt"}
LAST_PLACES = 4

LOWERING = "--convert-scf-to-cf --convert-arith-to-llvm --convert-to-llvm --reconcile-unrealized-casts"


def int_cases():
    for t in INTS:
        yield from ((f"arith.{name}", [t, t], [t], {}) for name in INT_BINARY.split())
        yield from (("arith.cmpi", [t, t], ["i1"], {"predicate": p}) for p in INT_PREDICATES)
        yield from ((f"arith.mul{sign}i_extended", [t, t], [t, t], {}) for sign in "su")
        yield "arith.addui_extended", [t, t], [t, "i1"], {}
        yield "arith.select", ["i1", t, t], [t], {}
        yield from ((f"math.{name}", [t], [t], {}) for name in ("absi", "ctlz", "cttz", "ctpop"))
        for name in ("arith.index_cast", "arith.index_castui"):
            yield from [(name, [t], ["index"], {}), (name, ["index"], [t], {})]
    yield from (("math.ipowi", [t, t], [t], {}) for t in ("i8", "i64"))
    for narrow, wide in itertools.combinations(INTS, 2):
        yield from ((f"arith.ext{sign}i", [narrow], [wide], {}) for sign in "su")
        yield "arith.trunci", [wide], [narrow], {}


def float_cases():
    for t in FLOATS:
        yield from ((f"arith.{name}", [t, t], [t], {}) for name in FLOAT_BINARY.split())
        yield "arith.negf", [t], [t], {}
        bits = f"i{parse_type(t).width}"
        yield from [("arith.bitcast", [t], [bits], {}), ("arith.bitcast", [bits], [t], {})]
        for integer, sign in itertools.product(INTS, "su"):
            yield f"arith.fpto{sign}i", [t], [integer], {}
            # The runner rounds twice on the way from a wide number to bf16.
            if t != "bf16" or parse_type(integer).width <= 24:
                yield f"arith.{sign}itofp", [integer], [t], {}
    for narrow, wide in [("f16", "f32"), ("bf16", "f32"), ("f16", "f64"), ("bf16", "f64"), ("f32", "f64")]:
        yield "arith.extf", [narrow], [wide], {}
        if (narrow, wide) != ("bf16", "f64"):  # likewise
            yield "arith.truncf", [wide], [narrow], {}
    for t in ("f32", "f64"):
        yield from (("arith.cmpf", [t, t], ["i1"], {"predicate": p}) for p in FLOAT_PREDICATES)
        yield from ((f"math.{name}", [t], [t], {}) for name in f"{EXACT_MATH} {INEXACT_MATH} rsqrt".split())
        yield from ((f"math.{name}", [t, t], [t], {}) for name in ("powf", "atan2", "copysign"))
        yield from ((f"math.is{name}", [t], ["i1"], {}) for name in ("nan", "finite"))
        yield "math.fma", [t, t, t], [t], {}
        yield "math.fpowi", [t, "i3"], [t], {}


CASES = [*int_cases(), *float_cases()]


def boundaries(type_, few):
    if type_.is_int:
        half = 1 << (type_.width - 1)
        numbers = [0, 1, -1, 2, -2, 3, 7, -7, half, half + 1, half - 1, type_.width - 1, type_.width]
        numbers += [] if few else [2**24 + 1, 2**60 + 2**36 + 1, 2049, 65519, 65520, 0x5555555555555555]
        return sorted({at_type(number, type_) for number in numbers})
    form = FLOAT_FORMATS[type_.text]
    ulp, tiny = 2.0 ** (1 - form.precision), float_from_bits(1, form)
    sizes = [0.0, 1.0, 0.5, 3.0, 1 + ulp, tiny, form.largest, math.inf]
    if not few:
        sizes += [
            0.1,
            0.5 - ulp / 4,
            1.5,
            2.5,
            127.5,
            128.0,
            255.9,
            65519.0,
            65520.0,
            2.0**32,
            2.0**63,
            710.0,
        ]
        sizes += [1 + 2**-11, 1 + 2**-11 + 2**-30, 1 + 2**-8 + 2**-30, 1 + 2**-24, 2**-25, tiny / ulp]
    return [at_type(sign * size, type_) for size in sizes for sign in (1, -1)] + [math.nan]


def bits_of(element, type_):
    return (
        as_unsigned(element, type_.width)
        if type_.is_int
        else float_to_bits(element, FLOAT_FORMATS[type_.text])
    )


def defined_rows(op, operand_types, result_types, attrs):
    """Each input on which the interpreter gives one certain result, with that result."""
    prepared = one_op(op, operand_types, result_types, **attrs)
    columns = [boundaries(type_, few=len(operand_types) > 1) for type_ in prepared.input_types]
    for inputs in itertools.product(*columns):
        # The expansion of `powi` overflows on the way to these.
        if op == "math.fpowi" and 0 < abs(inputs[0]) < math.inf and not 0.1 < abs(inputs[0]) < 10:
            continue
        outcome = prepared.run(inputs)
        if not (outcome.undefined or None in outcome.outputs or prepared.machine.oracle.was_asked):
            yield inputs, outcome.outputs


def cast(name, source, target):
    """Lines that move the bits of `%name` from one type to another, through `%name_0` to `%name_1`."""
    other = parse_type(target if source == "i64" else source)
    plain = f"i{other.width}"
    resize = "arith.bitcast" if plain == "i64" else "arith.trunci" if source == "i64" else "arith.extui"
    retype = "arith.index_cast" if other.text == "index" else "arith.bitcast"
    first, second = (resize, retype) if source == "i64" else (retype, resize)
    return [
        f"%{name}_0 = {first} %{name} : {source} to {plain}",
        f"%{name}_1 = {second} %{name}_0 : {plain} to {target}",
    ]


def function_text(number, case, rows):
    op, operand_types, result_types, attrs = case
    types = list(map(parse_type, operand_types))
    table = [[as_signed(bits_of(*pair), 64) for pair in zip(row, types, strict=True)] for row, _ in rows]
    memref = f"memref<{len(table)}x{len(types)}xi64>"
    lines = [f"%table = memref.get_global @table{number} : {memref}"]
    lines += [f"%c{n} = arith.constant {n} : index" for n in range(3)]
    lines += [f"%count = arith.constant {len(table)} : index", "scf.for %row = %c0 to %count step %c1 {"]
    for index, type_ in enumerate(operand_types):
        lines += [
            f"%a{index} = memref.load %table[%row, %c{index}] : {memref}",
            *cast(f"a{index}", "i64", type_),
        ]
    results = ", ".join(f"%r{index}" for index in range(len(result_types)))
    operands = ", ".join(f"%a{index}_1" for index in range(len(types)))
    properties = "".join(f"<{{{name} = {value} : i64}}>" for name, value in attrs.items())
    signature = f"({', '.join(operand_types)}) -> ({', '.join(result_types)})"
    lines.append(f'{results} = "{op}"({operands}) {properties} : {signature}')
    for index, type_ in enumerate(result_types):
        lines += [*cast(f"r{index}", type_, "i64"), f"func.call @show(%r{index}_1) : (i64) -> ()"]
    head = f'memref.global "private" constant @table{number} : {memref} = dense<{table}>'
    return "\n".join([head, f"func.func @case{number}() {{", *lines, "}", "return", "}"])


PRINTING = r"""
llvm.mlir.global private constant @format("%llu\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32
func.func @show(%bits: i64) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  %n = llvm.call @printf(%format, %bits) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  return
}
"""


def compiled_results(cases, passes, mlir_opt, mlir_runner):
    """Each op, with a row of (types, attributes, inputs, our result, its type, LLVM's bits)."""
    tables = [(case, rows) for case in cases if (rows := list(defined_rows(*case)))]
    calls = [f"func.call @case{number}() : () -> ()" for number in range(len(tables))]
    functions = [function_text(number, *table) for number, table in enumerate(tables)]
    text = "\n".join([PRINTING, *functions, "func.func @main() {", *calls, "return", "}"])
    bf16_support = min((Path(mlir_runner).resolve().parents[1] / "lib").glob("libmlir_float16_utils.*"))
    running = [mlir_runner, "-O0", "--entry-point-result=void", f"--shared-libs={bf16_support}"]
    for command in ([mlir_opt, *passes, *LOWERING.split()], running):
        done = subprocess.run(command, input=text, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[:2000]
        text = done.stdout
    printed = map(int, text.split())
    for (op, operand_types, result_types, attrs), rows in tables:
        for inputs, outputs in rows:
            for output, type_ in zip(outputs, result_types, strict=True):
                yield op, (operand_types, attrs, inputs, output, parse_type(type_), next(printed))
    assert next(printed, None) is None


@pytest.fixture(scope="module")
def results(mlir_opt, mlir_runner):
    by_op = {}
    for cases, passes in [
        ([case for case in CASES if case[0] in FROM_LIBM], ["--convert-math-to-libm"]),
        ([case for case in CASES if case[0] not in FROM_LIBM], ["--convert-math-to-funcs"]),
    ]:
        for op, row in compiled_results(cases, passes, mlir_opt, mlir_runner):
            by_op.setdefault(op, []).append(row)
    return by_op


def agrees(op, ours, type_, bits):
    if type_.is_float and math.isnan(theirs := float_from_bits(bits, FLOAT_FORMATS[type_.text])):
        return math.isnan(ours)
    slack = LAST_PLACES if op in INEXACT and ours and math.isfinite(ours) and math.isfinite(theirs) else 0
    return abs(bits_of(ours, type_) - bits) <= slack


@pytest.mark.parametrize("op", sorted({case[0] for case in CASES}))
def test_op_agrees_with_llvm(op, results):
    assert results[op]
    assert [row for row in results[op] if not agrees(op, *row[3:])][:5] == []


def test_every_op_with_semantics_is_compared():
    declarations = bundled_declarations()
    names = {name for name in declarations.all() if name.startswith(("arith.", "math."))}
    without = {name for name in names if not has_semantics(name, declarations)}
    assert without == {"arith.scaling_extf", "arith.scaling_truncf"}
    left_out = {"arith.constant", "math.clampf", "math.isinf", "math.isnormal"}
    assert names - without - {case[0] for case in CASES} == left_out
