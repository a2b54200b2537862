"""The cases in cases/*.toml: rules, a graph, and either the graph wanted or words of the error."""

import json
import tomllib
from pathlib import Path

import pytest
from support.notation import checked_apply, normal_form, read_notation

from rewrite_engine.formats.json_graph import graph_to_data, read_json
from rewrite_engine.ir.diagnostics import InputError, NoFixpointError
from rewrite_engine.loader.loading import load_rules
from rewrite_engine.loader.reading import read_source

FILES = sorted((Path(__file__).parent / "cases").glob("*.toml"))
CASES = [case for path in FILES for case in tomllib.loads(path.read_text("utf-8"))["case"]]


def run(case):
    Path("case.rules").write_bytes(case.get("rules", "").encode())
    Path("graph.json").write_bytes((case.get("json") or json.dumps(read_notation(case["graph"]))).encode())
    arguments = case.get("args", [])
    rules = load_rules([case.get("bundled", "case.rules")])
    graph = read_json(read_source(Path("graph.json"), "graph.json"), rules.declarations)
    is_long = case.get("exit") == 1 or "long" in case["name"]
    report = checked_apply(
        graph,
        rules,
        dce="--no-dce" not in arguments,
        cse="--no-cse" not in arguments,
        max_rewrites=int(arguments[1]) if "--max-rewrites" in arguments else None,
        validate=not is_long,
    )
    return graph_to_data(graph, rules.declarations), "\n".join(map(str, report.warnings))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if "exit" in case:
        with pytest.raises({1: NoFixpointError, 2: InputError}[case["exit"]]) as raised:
            run(case)
        said = str(raised.value)
    else:
        result, said = run(case)
        wanted = read_notation(case["graph"] if case["want"] == "unchanged" else case["want"])
        assert normal_form(result) == normal_form(wanted)
    assert [word for word in case.get("says", []) if word not in said] == []
