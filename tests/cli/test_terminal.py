import json
import re
from importlib.metadata import version
from pathlib import Path

import pytest
from support.command import IMPATIENT, chain, in_terminal, run

HOSTILE = "a\x1b]0;title\x07\x9b2J\u202e"


def test_version():
    assert run("--version").stdout == f"rewrite-engine {version('rewrite-engine')}\n"


def test_help_lists_every_command():
    listed = re.findall(r"^  (\w+)  ", run("--help").stdout, re.MULTILINE)
    assert listed == ["apply", "verify", "check", "explain", "run", "draw", "ops", "rules", "completion"]


def test_colour_is_for_terminals_that_want_it():
    assert in_terminal("apply").startswith("\x1b[31merror\x1b[0m: ")
    assert in_terminal("apply", env={"NO_COLOR": "1"}).startswith("error: ")
    assert run("apply", status=2).stderr.startswith("error: ")


@pytest.mark.parametrize(
    "arguments",
    [
        ["apply", "hit.rules", "hostile.json", "--trace", "--counts"],
        ["apply", "hit.rules", "hostile.json", "--diff"],
        ["apply", "hostile.json", "--to", "mlir"],
        ["draw", "hostile.json"],
        ["apply", f"{HOSTILE}.json"],
        ["apply", f"--{HOSTILE}"],
        [HOSTILE],
        ["rules", "hit.rules", "--long"],
        ["run", "hostile.json", "--inputs", "[1]"],
    ],
)
def test_control_characters_never_reach_the_terminal(arguments):
    node = {"id": HOSTILE, "op": HOSTILE, "inputs": ["x"], "type": "i8", "attrs": {HOSTILE: HOSTILE}}
    user = {"id": "n", "op": "neg", "inputs": [HOSTILE], "type": "i8"}
    Path("hostile.json").write_text(
        json.dumps({"inputs": [{"id": "x", "type": "i8"}], "nodes": [node, user]})
    )
    Path("hit.rules").write_text(f"# {HOSTILE}\nneg(x) => hit(x)", "utf-8")
    received = in_terminal(*arguments, env={"NO_COLOR": "1"})
    assert "title" in received
    assert received.replace("\n", "").isprintable()


def test_only_a_long_run_in_a_terminal_has_a_progress_bar():
    Path("chain.json").write_text(json.dumps(chain(10)))
    arguments = ("apply", "neg.rules", "chain.json", "-o", "out.json")
    assert "Rewriting" in in_terminal(*arguments, command=IMPATIENT)
    assert "Rewriting" not in in_terminal(*arguments, "-q", command=IMPATIENT)


def completions(words):
    env = {"_REWRITE_ENGINE_COMPLETE": "bash_complete", "COMP_WORDS": f"rewrite-engine {words}"}
    return run(env=env | {"COMP_CWORD": str(len(words.split()))}).stdout.split()


def test_completion_knows_commands_bundled_rules_and_files():
    assert completions("app") == ["plain,apply"]
    assert completions("apply @tu") == ["plain,@tuples"]
    assert completions("apply @all gr") == ["file,gr"]
    assert completions("apply --to ge") == ["plain,generic"]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_each_shell_has_a_script(shell):
    assert f"_REWRITE_ENGINE_COMPLETE={shell}_complete" in run("completion", shell).stdout
