import subprocess

import pytest
from support.interpreting import block, bound, const, node, program, run

from rewrite_engine.ir.diagnostics import InputError, Source
from rewrite_engine.loader.loading import bundled_declarations, load_rules
from rewrite_engine.semantics.catalogue import SEMANTICS, has_semantics, takes_poison
from rewrite_engine.semantics.errors import NoSemantics, OverLimit
from rewrite_engine.semantics.interpreter import Program
from rewrite_engine.semantics.preparing import MAX_DEPTH

FUNCTIONS = """
func.func @factorial(%n: i32) -> i32 {
  %one = arith.constant 1 : i32
  %done = arith.cmpi eq, %n, %one : i32
  cf.cond_br %done, ^exit(%one : i32), ^again
^again:
  %less = arith.subi %n, %one : i32
  %rest = func.call @factorial(%less) : (i32) -> i32
  %product = arith.muli %rest, %n : i32
  cf.br ^exit(%product : i32)
^exit(%result: i32):
  return %result : i32
}
func.func @choose(%flag: i8, %a: i8, %b: i8) -> i8 {
  cf.switch %flag : i8, [default: ^exit(%flag : i8), 1: ^exit(%a : i8), -1: ^exit(%b : i8)]
^exit(%result: i8):
  return %result : i8
}
func.func @sum(%lower: i8, %upper: i8, %step: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %sum = scf.for %i = %lower to %upper step %step iter_args(%total = %zero) -> i8 : i8 {
    %next = arith.addi %total, %i : i8
    scf.yield %next : i8
  }
  return %sum : i8
}
func.func @gcd(%x: i8, %y: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %r:2 = scf.while (%a = %x, %b = %y) : (i8, i8) -> (i8, i8) {
    %more = arith.cmpi ne, %b, %zero : i8
    scf.condition(%more) %a, %b : i8, i8
  } do {
  ^body(%a: i8, %b: i8):
    %rest = arith.remui %a, %b : i8
    scf.yield %b, %rest : i8, i8
  }
  return %r#0 : i8
}
func.func @store_if(%flag: i1, %x: i8, %m: memref<i8>) -> memref<i8> {
  scf.if %flag { memref.store %x, %m[] : memref<i8> }
  return %m : memref<i8>
}
func.func @pick(%i: index, %a: i8, %b: i8) -> i8 {
  %r = scf.index_switch %i -> i8 case 5 { scf.yield %a : i8 } default { scf.yield %b : i8 }
  return %r : i8
}
func.func private @local() -> memref<i8> {
  %m = memref.alloca() : memref<i8>
  return %m : memref<i8>
}
func.func @dangling() -> i8 {
  %m = func.call @local() : () -> memref<i8>
  %x = memref.load %m[] : memref<i8>
  return %x : i8
}
func.func @forever() {
  cf.br ^loop
^loop:
  cf.br ^loop
}
"""


@pytest.fixture(scope="module")
def module(mlir_opt):
    command = [mlir_opt, "--mlir-print-op-generic"]
    return bound(subprocess.run(command, input=FUNCTIONS, capture_output=True, text=True, check=True).stdout)


@pytest.mark.parametrize(
    ("entry", "inputs", "expected"),
    [
        ("factorial", [5], [120]),
        ("factorial", ["poison"], "the condition is poison"),
        ("choose", [1, 10, 20], [10]),
        ("choose", [255, 10, 20], [20]),
        ("choose", [3, 10, 20], [3]),
        ("sum", [-2, 7, 3], [3]),
        ("sum", [2, 2, 1], [0]),
        ("sum", [0, 2, 0], "scf.for: the step is not positive"),
        ("gcd", [84, 36], [12]),
        ("store_if", [True, 1, 2], [1]),
        ("store_if", [False, 1, 2], [2]),
        ("store_if", ["poison", 1, 2], "scf.if: the condition is poison"),
        ("pick", [5, 1, 2], [1]),
        ("pick", [4, 1, 2], [2]),
        ("dangling", [], "memref.load: the buffer has been freed"),
    ],
)
def test_function(module, entry, inputs, expected):
    assert run(Program(*module, entry), *inputs) == expected


def test_endless_loops_and_recursion_are_cut_short(module):
    with pytest.raises(OverLimit, match="more than 100,000 steps"):
        run(Program(*module, "forever"))
    factorial = Program(*module, "factorial")
    with pytest.raises(OverLimit, match="nest at most"):
        run(factorial, 0)
    assert run(factorial, 3) == [6]


def test_regions_nest_up_to_a_limit():
    def nested(depth):
        inner = block({}, out="x")
        for level in range(depth - 1):
            inner = block({}, node(f"r{level}", "scf.execute_region", "", "tensor<i8>", [inner]))
        return program({"x": "tensor<i8>"}, *inner["nodes"])

    assert run(nested(MAX_DEPTH), 7) == [7]
    with pytest.raises(OverLimit, match="nest at most"):
        nested(MAX_DEPTH + 1)


def test_a_missing_function_lists_the_others(module):
    with pytest.raises(InputError, match=r"no function `main`(.|\n)*factorial, choose"):
        Program(*module)


def test_a_region_that_gives_the_wrong_type_is_refused():
    arms = [block({}, const(name, 1, "f32")) for name in "ab"]
    with pytest.raises(NoSemantics, match=r"\(f32\) is passed where \(i8\) is expected"):
        program({"c": "i1"}, node("r", "scf.if", "c", "i8", arms))


@pytest.fixture(scope="module")
def declarations():
    text = """
        op relu(x: T) -> T  pure  means max(x, 0)
        op scale(x: T) {factor: int = 1} -> T  pure  means mul(relu(x), factor)
        op my.peek(m: memref, i: index) -> elem(m)  reads m  means load(m, i)
        op hollow(x: T) -> T  pure
        op arith.addi(x: T, y: T) -> T  pure
    """
    return load_rules([Source("ops.rules", text)]).declarations


def test_an_op_runs_as_what_it_means_at_each_run_time_shape(declarations):
    t = "tensor<?xi8>"
    scale = program({"x": t}, node("r", "scale", "x", t, factor=3), declarations=declarations)
    assert [run(scale, x) for x in ([-1, 2], [4], [])] == [[[0, 6]], [[12]], [[]]]
    peek = program(
        {"m": "memref<?xi8>", "i": "index"}, node("r", "my.peek", "m i", "i8"), declarations=declarations
    )
    assert run(peek, [4, 5], 1) == [5]
    assert "out of bounds" in run(peek, [4, 5], 2)


def test_which_ops_have_semantics(declarations):
    names = [
        "relu",
        "hollow",
        "mystery",
        "arith.addi",
        "arith.subi",
        "mhlo.add",
        "mhlo.constant",
        "scf.yield",
    ]
    found = [name for name in names if has_semantics(name, declarations)]
    assert found == ["relu", "arith.subi", "mhlo.add", "mhlo.constant", "scf.yield"]


def test_every_op_with_semantics_is_declared():
    assert (
        SEMANTICS.keys() - {signature.origin for signature in bundled_declarations().all().values()} == set()
    )


def test_the_hlo_dialects_take_no_poison():
    names = ["add", "arith.addi", "tensor.extract", "stablehlo.add", "xla_hlo.add", "chlo.square"]
    assert [name for name in names if takes_poison(name, bundled_declarations())] == names[:3]
