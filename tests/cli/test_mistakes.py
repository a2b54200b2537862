"""Arguments and files as people get them wrong, or merely save them differently."""

import json
from pathlib import Path

import pytest
from support.command import chain, refusal, run

ASCII_LOCALE = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("apply graph.json forward.rules", "write `forward.rules graph.json`"),
        ("apply neg.rules graph.json @all", "wrong order"),
        ("apply forward.rules graph.json out.json", "-o names the output"),
        ("apply forward.rules", "the graph is missing: the last argument, forward.rules, names rules"),
        ("apply @all", "the graph is missing"),
        ("apply", "the graph is missing"),
        ("apply graph.json -e x", "-e takes the place of a graph"),
        ("apply forward.rules absent.json", "cannot read absent.json: No such file"),
        ("apply absent.rules graph.json", "cannot read absent.rules: No such file"),
        ("apply @absent graph.json", "there are @all"),
        ("apply neg.rules graph.json --only cancle", "did you mean `cancel`?"),
        ("apply graph.json --to yaml", "see `rewrite-engine apply --help`"),
        ("apply graph.json --stop-after -1", "--stop-after"),
        ("apply -e neg(x", "<term>:1:"),
        ("aply graph.json", "did you mean `apply`?"),
        ("rules graph.json", "graph.json is a graph, but stands among the rules"),
        ("", "Commands:"),
    ],
)
def test_wrong_arguments_name_their_cause(arguments, message):
    assert message in refusal(*arguments.split())


def test_swapped_files_are_known_by_content_where_names_say_nothing():
    Path("forward.rules").rename("first")
    Path("graph.json").rename("second")
    assert "second is a graph, but stands among the rules" in refusal("apply", "second", "first")
    assert "first holds rules, but stands in the graph's place" in refusal("apply", "first")
    assert "1 rewrite" in run("apply", "first", "second").stderr


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.json", b"", "g.json is empty"),
        ("g.mlir", b"\xef\xbb\xbf \r\n", "g.mlir is empty"),
        ("g.mlir", b"ML\xefR\x0dMLIR22\x00", "g.mlir is MLIR bytecode"),
        ("g.json", '{"nodes": []}'.encode("utf-16"), "not as UTF-16"),
        ("g.json", b'{"nodes": [}', "g.json:1:12"),
    ],
)
def test_unreadable_graphs_name_their_cause(name, content, message):
    Path(name).write_bytes(content)
    assert message in refusal("apply", name)


def test_empty_standard_input_is_no_graph():
    assert "<stdin> is empty" in refusal("apply", "-")


def test_an_empty_rule_file_is_pointed_out():
    Path("empty.rules").touch()
    assert "the files hold no rule" in run("apply", "empty.rules", "graph.json", "-q").stderr


def test_files_saved_on_windows_give_the_same_result():
    clean = run("apply", "forward.rules", "graph.json").stdout
    for name in ("forward.rules", "graph.json"):
        Path(name).write_text(Path(name).read_text().rstrip(), "utf-8-sig", newline="\r\n")
    assert run("apply", "forward.rules", "graph.json").stdout == clean
    assert run("apply", "forward.rules", "-", stdin=Path("graph.json").read_bytes().decode()).stdout == clean


@pytest.mark.parametrize("env", [{}, ASCII_LOCALE, {"PYTHONIOENCODING": "latin-1"}])
def test_other_scripts_survive_any_locale(env):
    Path("граф 図.json").write_text(json.dumps(chain(1, "変換"), ensure_ascii=False), "utf-8")
    Path("règles.rules").write_text('# 説明\nrule r: "変換"(x) => "結果"(x)', "utf-8")
    done = run("apply", "règles.rules", "граф 図.json", "--trace", env=env)
    assert json.loads(done.stdout)["nodes"][0]["op"] == "結果"
    assert "r " in run("rules", "règles.rules", env=env).stdout


def test_running_out_of_memory_is_a_message():
    with Path("huge.json").open("wb") as file:
        file.truncate(2**30)
    assert "out of memory" in refusal("apply", "huge.json", limits={"RLIMIT_AS": 2**29})


def test_deep_nesting_is_a_message():
    assert "nest" in refusal("apply", "-", stdin='{"nodes": [], "x": ' + "[" * 200_000)
    assert "nest" in refusal("run", "graph.json", "--inputs", "-", stdin="[" * 200_000)


def test_attribute_access_is_named_as_such():
    assert "write `type(x)`" in refusal("check", "/dev/stdin", stdin="neg(x) => x where x.type == i32")
