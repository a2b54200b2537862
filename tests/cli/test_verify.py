import json
import shlex
from pathlib import Path

import pytest
from support.command import IMPATIENT, in_terminal, refusal, run

HALVE = "rule halve: arith.divsi(x, 2) => arith.shrsi(x, 1)\n"
RIGHT = "rule unit: arith.addi(x, 0) => x\n"
UNKNOWN = "rule unknown: mystery(x) => x\n"


@pytest.fixture(autouse=True)
def temporary(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def verify(text, *options, status):
    Path("case.rules").write_text(text)
    return run("verify", "case.rules", "--jobs", "1", *options, status=status)


def replays(done):
    lines = [line for line in done.stdout.splitlines() if line.startswith("    rewrite-engine ")]
    return [shlex.split(line)[1:] for line in lines]


def test_a_pass_shows_its_cases_and_leaves_no_file(folder, temporary):
    Path("case.rules").touch()
    before = sorted(folder.iterdir())
    done = verify(RIGHT, "--cases", "40", status=0)
    verdict, cases, name = done.stdout.splitlines()[1].split()
    assert (verdict, name) == ("passed", "unit") and int(cases.replace(",", "")) > 100
    assert done.stderr.startswith("1 rule: 1 passed")
    assert sorted(folder.iterdir()) == before and not list(temporary.iterdir())


def test_a_counterexample_replays_from_a_temporary_folder(folder, temporary):
    old, new = replays(verify(HALVE, status=1))
    assert Path(old[1]).is_relative_to(temporary) and not list(folder.rglob("before.json"))
    assert run(*old).stdout != run(*new).stdout


def test_a_replay_knows_the_users_ops_and_the_chosen_folder():
    text = "op twice(x: T & int) -> T pure means add(x, x)\ntwice(x) => x"
    old, new = replays(verify(text, "--replay-dir", "my replays", status=1))
    assert Path(old[1]).is_relative_to("my replays")
    assert run(*old).stdout != run(*new).stdout


def test_a_loop_replays_as_a_trace():
    text = "rule there: sub(x, y) => add(x, neg(y))\nrule back: add(x, neg(y)) => sub(x, y)\n" + UNKNOWN
    done = verify(text, "--skip", "unknown", "--cases", "40", status=1)
    assert "refuted: the set as a whole" in done.stdout
    [command] = replays(done)
    assert "--skip" in command and "=> sub(" in run(*command, status=1).stderr


def test_the_worst_verdict_decides_and_comes_last():
    done = verify(HALVE + UNKNOWN + RIGHT, "--report", "r.json", status=1)
    assert [line.split()[0] for line in done.stdout.splitlines()[1:4]] == [
        "passed",
        "inconclusive",
        "refuted",
    ]
    rules = json.loads(Path("r.json").read_text())["rules"]
    assert [(rule["name"], rule["verdict"], rule["cases"] > 0) for rule in rules] == [
        ("halve", "refuted", True),
        ("unknown", "inconclusive", False),
        ("unit", "passed", True),
    ]
    assert "`mystery` has no semantics" in verify(HALVE + UNKNOWN, "--only", "unk*", status=3).stdout


def test_copies_share_a_row_and_one_wrong_copy_refutes_it():
    done = verify(
        "use arith\nrule unit: f(x, 0) => x for f in [muli, andi, addi]", "--report", "r.json", status=1
    )
    assert "unit (2 of 3 copies)" in done.stdout and "likewise: unit[andi]" in done.stdout
    [rule] = json.loads(Path("r.json").read_text())["rules"]
    assert (rule["verdict"], [copy["verdict"] for copy in rule["copies"]]) == (
        "refuted",
        ["refuted", "refuted", "passed"],
    )


def test_a_failed_expectation_is_a_finding():
    done = verify(RIGHT + "expect arith.addi(x: i32, 0) unchanged", "--cases", "40", status=1)
    assert "failed: expect arith.addi(x: i32, 0) unchanged\n  at case.rules:2" in done.stdout


def test_seed_and_cases_reach_the_verifier():
    def cases(*options):
        return json.loads(verify(RIGHT, "--report", "-", *options, status=0).stdout)["rules"][0]["cases"]

    usual = cases("--cases", "40")
    assert usual < cases("--cases", "80")
    assert usual != cases("--cases", "40", "--seed", "1")


def test_nothing_to_test_is_no_pass():
    assert "no rules" in verify("", status=3).stderr


def test_mistakes_are_found_before_the_run():
    assert "graph.json is a graph" in refusal("verify", "forward.rules", "graph.json")
    assert "missing argument" in refusal("verify")
    assert "would overwrite" in refusal("verify", "forward.rules", "--report", "forward.rules")
    assert "cannot make the folder" in refusal("verify", "forward.rules", "--replay-dir", "graph.json")


def test_a_terminal_gets_progress_and_colour():
    Path("case.rules").write_text(RIGHT)
    received = in_terminal("verify", "case.rules", "--cases", "40", command=IMPATIENT)
    assert "Verifying" in received and "\x1b[32mpassed" in received
