import json
from pathlib import Path

import pytest
from support.command import refusal, run

FUNCTIONS = """
"func.func"() <{function_type = (i8) -> i8, sym_name = "twice"}> ({
^bb0(%x: i8):
  %0 = "arith.addi"(%x, %x) : (i8, i8) -> i8
  "func.return"(%0) : (i8) -> ()
}) : () -> ()
"func.func"() <{function_type = (i8) -> i8, sym_name = "same"}> ({
^bb0(%x: i8):
  "func.return"(%x) : (i8) -> ()
}) : () -> ()
"""


@pytest.mark.parametrize("inputs", ["[[1.5, 2.5], 1]", '{"i": 1, "m": [1.5, 2.5]}', "inputs.json", "-"])
def test_inputs_come_in_order_or_by_name_from_anywhere(inputs):
    Path("inputs.json").write_text("[[1.5, 2.5], 1]", "utf-8-sig")
    done = run("run", "graph.json", "--inputs", inputs, stdin="[[1.5, 2.5], 1]")
    assert done.stdout == "output 0: f32 = 2.5\nm: memref<?xf32> = [1.5, 2.5]\n"


def test_json_shows_what_a_store_left_in_the_buffer():
    done = run("run", "-e", "store(v: i8, m: memref<2xi8>, i: index)", "-i", "[7, [1, 2], 0]", "--json")
    assert json.loads(done.stdout) == {"outputs": [], "buffers": {"m": [7, 2]}}


def test_undefined_behaviour_is_a_finding():
    assert "out of bounds" in run("run", "graph.json", "-i", "[[1.5], 1]", status=1).stdout


def test_an_entry_function_is_picked_by_name():
    Path("f.mlir").write_text(FUNCTIONS)
    assert run("run", "f.mlir", "--entry", "@twice", "-i", '{"%x": 100}').stdout == "output 0: i8 = -56\n"
    assert "twice, same" in refusal("run", "f.mlir", "-i", "[1]")


def test_an_op_of_ones_own_runs_by_its_meaning():
    Path("own.rules").write_text("op double(x: T) -> T pure means add(x, x)")
    arguments = ("run", "-e", "double(x: i32): i32", "-i", "[21]")
    assert "`double` has no semantics" in run(*arguments, status=3).stderr
    assert run(*arguments, "--rules", "own.rules").stdout == "output 0: i32 = 42\n"


def test_recorded_choices_are_replayed():
    run("apply", "-e", "arith.maxnumf(x: f32, y: f32)", "-o", "g.json")

    def result(pick):
        inputs = {"x": 0.0, "y": -0.0, "$choices": {"g.json": {"picks": [pick]}}}
        return run("run", "g.json", "-i", json.dumps(inputs)).stdout.split()[-1]

    assert {result(0), result(1)} == {"0.0", "-0.0"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give --inputs for m: memref<?xf32>, i: index"),
        (["-i", "[1]"], "takes 2 inputs, not 1"),
        (["-i", '{"m": [1], "j": 0}'], "no input `j`"),
        (["-i", '{"m": [1], "i": 0, "i": 1}'], "give `i` twice"),
        (["-i", '[[1], "one"]'], "input `i` is wrong"),
        (["-i", "[[1], "], "--inputs:1:"),
        (["-i", '{"$choices": 1}'], "`$choices` is not as `verify` writes it"),
        (["inputs.json"], "give the inputs with --inputs"),
    ],
)
def test_wrong_inputs_name_their_cause(arguments, message):
    assert message in refusal("run", "graph.json", *arguments)
