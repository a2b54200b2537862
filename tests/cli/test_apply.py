import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support.command import chain, environment, refusal, run

FORWARDED = [{"id": "v", "op": "load", "inputs": ["m", "i"], "type": "f32"}]
CUSTOM = """func.func @f(%m: memref<4xf32>, %i: index) -> f32 {
  %t = bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32>
  %v = tensor.extract %t[%i] : tensor<4xf32>
  return %v : f32
}
"""


def nodes(text):
    return json.loads(text)["nodes"]


def test_the_result_goes_to_standard_output_and_the_summary_to_standard_error():
    done = run("apply", "forward.rules", "graph.json")
    assert nodes(done.stdout) == FORWARDED
    assert re.fullmatch(r"2 -> 1 op, 1 rewrite, \d+\.\d\d s\n", done.stderr)
    assert run("apply", "forward.rules", "graph.json", "-q").stderr == ""


def test_standard_input_is_read_by_its_content():
    mlir = run("apply", "-", "--to", "mlir", stdin=Path("graph.json").read_text()).stdout
    assert '"tensor.extract"' in mlir
    result = run("apply", "forward.rules", "-", stdin=mlir).stdout
    assert '"memref.load"' in result and "tensor.extract" not in result


def test_the_suffix_of_the_output_picks_its_format_unless_to_does():
    run("apply", "graph.json", "-o", "out.MLIR")
    assert '"func.func"' in Path("out.MLIR").read_text()
    run("apply", "forward.rules", "graph.json", "-o", "out.mlir", "--to", "json")
    assert nodes(Path("out.mlir").read_text()) == FORWARDED


def test_a_term_comes_out_as_a_term():
    assert run("apply", "neg.rules", "-e", "add(neg(neg(x)), y)").stdout == "add(x, y)\n"
    assert nodes(run("apply", "neg.rules", "-e", "neg(x)", "--to", "json").stdout)[0]["op"] == "neg"


def test_the_custom_form_comes_out_as_it_went_in(mlir_opt):
    Path("f.mlir").write_text(CUSTOM)
    arguments = ("apply", "forward.rules", "f.mlir", "--opt-tool", mlir_opt)
    assert "= memref.load %arg0[%arg1]" in run(*arguments).stdout
    assert '= "memref.load"(' in run(*arguments, "--to", "generic").stdout


def test_a_missing_opt_tool_is_named():
    Path("f.mlir").write_text(CUSTOM)
    assert "`no-such-opt` was not found" in refusal("apply", "f.mlir", "--opt-tool", "no-such-opt")


@pytest.mark.parametrize(
    ("options", "result"),
    [
        (["--only", "canc*"], "mul(x, 1)"),
        (["--skip", "cancel"], "neg(neg(x))"),
        (["--stop-after", "0"], None),
    ],
)
def test_options_hold_rules_back(options, result):
    term = "mul(neg(neg(x)), 1)"
    assert run("apply", "neg.rules", "-e", term, *options).stdout.strip() == (result or term)


def test_clean_up_can_be_turned_off():
    twins = [{"id": name, "op": "neg", "inputs": ["x"]} for name in "abc"]
    graph = json.dumps({"inputs": ["x"], "nodes": twins, "outputs": ["a", "b"]})
    for options, ids in [([], "a"), (["--no-cse"], "ab"), (["--no-cse", "--no-dce"], "abc")]:
        assert [node["id"] for node in nodes(run("apply", "-", *options, stdin=graph).stdout)] == list(ids)


def test_a_hint_lets_a_pattern_ignore_an_attribute():
    graph = chain(2)
    graph["nodes"][0]["attrs"] = {"note": "a"}
    for options, left in [([], 2), (["--hint", "no*"], 0)]:
        assert len(nodes(run("apply", "neg.rules", "-", *options, stdin=json.dumps(graph)).stdout)) == left


def test_stop_after_ends_with_success_and_says_so():
    done = run("apply", "neg.rules", "-", "--stop-after", "2", stdin=json.dumps(chain(10)))
    assert len(nodes(done.stdout)) == 6
    assert "2 rewrites" in done.stderr and "stopped before the fixpoint" in done.stderr


def test_a_trace_does_not_swallow_the_argument_after_it():
    lines = run("apply", "--trace", "forward.rules", "graph.json").stderr.splitlines()
    assert lines[:3] == [
        "1. forward (forward.rules:2) at v",
        "     extract(to_tensor(m), i)",
        "  => load(m, i)",
    ]


def test_a_json_trace_is_all_of_standard_error_and_shows_what_the_result_reuses():
    Path("deep.rules").write_text("rule deep: a(b(c(x))) => d(x)")
    calls = [{"id": op, "op": op, "inputs": [source]} for source, op in ("xc", "cb", "ba")]
    done = run(
        "apply", "deep.rules", "-", "--trace-json", stdin=json.dumps({"inputs": ["x"], "nodes": calls})
    )
    step = {"number": 1, "rule": "deep", "location": "deep.rules:1", "node": "a"}
    assert json.loads(done.stderr) == step | {"before": "a(b(c(x)))", "after": "d(x)"}


def test_a_diff_takes_the_place_of_the_result_but_not_of_the_output_file():
    lines = run("apply", "forward.rules", "graph.json", "--diff", "-o", "out.json").stdout.splitlines()
    assert [line for line in lines[2:] if line[0] in "+-"] == [
        "-t = to_tensor(m) : tensor<?xf32>",
        "-v = extract(t, i) : f32",
        "+v = load(m, i) : f32",
    ]
    assert nodes(Path("out.json").read_text()) == FORWARDED
    assert run("apply", "neg.rules", "graph.json", "--diff").stdout == ""


def test_counts_and_the_report_include_rules_that_never_fired():
    done = run("apply", "neg.rules", "-", "--counts", "--report", "r.json", stdin=json.dumps(chain(4)))
    assert done.stderr.startswith("0  unit\n2  cancel\n")
    report = json.loads(Path("r.json").read_text())
    assert report["rules"] == {"cancel": 2, "unit": 0}
    assert (report["rewrites"], report["ops_before"], report["ops_after"]) == (2, 4, 0)
    assert report["seconds"].keys() == {"load", "read", "rewrite", "write"}


def test_rewriting_nothing_points_to_explain():
    said = run("apply", "neg.rules", "-e", "neg(x)", "--only", "c*").stderr
    command = shlex.split(said.partition("to see why: ")[2])
    assert command == ["rewrite-engine", "explain", "neg.rules", "-e", "neg(x)", "--only", "c*"]
    assert "explain" not in run("apply", "graph.json").stderr


def test_a_node_that_misfits_its_declaration_is_a_warning():
    graph = {"inputs": ["x"], "nodes": [{"id": "a", "op": "neg", "inputs": ["x", "x"]}]}
    assert run("apply", "neg.rules", "-", "-q", stdin=json.dumps(graph)).stderr.startswith("warning: ")


def test_no_fixpoint_is_a_finding_that_writes_nothing(folder):
    Path("loop.rules").write_text("rule there: a(x) => b(x)\nrule back: b(x) => a(x)\n")
    before = sorted(folder.iterdir())
    done = run("apply", "loop.rules", "-e", "a(x)", "-o", "out.json", "--report", "r.json", status=1)
    assert "there, at loop.rules:1" in done.stderr and "back, at loop.rules:2" in done.stderr
    assert sorted(folder.iterdir()) == before
    spent = run("apply", "neg.rules", "-", "--max-rewrites", "1", stdin=json.dumps(chain(8)), status=1)
    assert "budget" in spent.stderr and not spent.stdout


def test_a_warm_run_imports_no_heavy_library():
    run("apply", "forward.rules", "graph.json")
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "rewrite_engine",
        "apply",
        "forward.rules",
        "graph.json",
    ]
    log = subprocess.run(command, env=environment(), capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "rewrite_engine.engine.scheduler" in imported
    heavy = {"pyparsing", "networkx", "hypothesis", "numpy", "rich", "importlib.metadata", "difflib"}
    assert not imported & {*heavy, "rewrite_engine.checker", "rewrite_engine.formats.mlir"}
