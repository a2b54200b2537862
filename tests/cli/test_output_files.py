"""No file is ever damaged, and no draft is left behind."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.command import COMMAND, chain, environment, refusal, run

from rewrite_engine import api

APPLY = ("apply", "forward.rules", "graph.json")
needs_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_the_output_may_be_the_input_and_keeps_its_permissions(folder):
    Path("graph.json").chmod(0o640)
    names = contents(folder).keys()
    assert run(*APPLY, "-o", "graph.json").stdout == ""
    assert '"load"' in Path("graph.json").read_text()
    assert Path("graph.json").stat().st_mode & 0o777 == 0o640
    assert contents(folder).keys() == names


def test_a_new_file_follows_the_umask():
    run(*APPLY, "-o", "new.json", umask=0o027)
    assert Path("new.json").stat().st_mode & 0o777 == 0o640


def test_a_link_is_followed_and_stays_a_link():
    Path("real").mkdir()
    Path("link.json").symlink_to("real/out.json")
    run(*APPLY, "-o", "link.json")
    assert Path("link.json").is_symlink() and '"load"' in Path("real/out.json").read_text()


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_standard_output_by_name_is_appended_to_and_not_replaced(name):
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        run(*APPLY, "-o", name, stdout=log)
    assert Path("log").read_text() == "earlier\n" + run(*APPLY).stdout


def test_the_report_alone_can_go_to_standard_output():
    assert json.loads(run(*APPLY, "-o", os.devnull, "--report", "-").stdout)["rewrites"] == 1


@pytest.mark.parametrize(
    "options",
    [
        "-o forward.rules",
        "-o neg.rules",
        "-o link",
        "--report forward.rules",
        "--report ./graph.json",
        "-o same.json --report same.json",
    ],
)
def test_what_would_lose_a_file_is_refused(options, folder):
    Path("link").symlink_to("forward.rules")
    before = contents(folder)
    assert "would overwrite" in refusal(*APPLY, *options.split())
    assert contents(folder) == before


def test_a_rule_file_of_any_name_is_not_overwritten():
    Path("forward.rules").rename("mine.txt")
    assert "would overwrite mine.txt" in refusal("apply", "mine.txt", "graph.json", "-o", "./mine.txt")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("absent/out.json", "folder does not exist"),
        (".", "it is a folder"),
        ("absent/", "folder"),
        ("", "empty"),
    ],
)
def test_an_unwritable_path_is_found_before_anything_is_read(name, reason):
    said = refusal("apply", "absent.rules", "graph.json", "-o", name)
    assert said.startswith("error: cannot write") and reason in said


def test_a_read_only_file_is_not_replaced(monkeypatch):
    Path("graph.json").chmod(0o444)
    # The superuser may write anything, so answer as the system would for anyone else.
    monkeypatch.setattr(os, "access", lambda name, _: Path(name).stat().st_mode & 0o200)
    with pytest.raises(api.InputError, match="read-only"):
        api.read_graph("graph.json").write("graph.json")


def test_a_full_disk_leaves_every_file_as_it_was(folder):
    Path("big.json").write_text(json.dumps(chain(2000)))
    Path("r.json").write_text("old")
    run("apply", "big.json")
    before = contents(folder)
    said = refusal(
        "apply", "big.json", "-o", "big.json", "--report", "r.json", limits={"RLIMIT_FSIZE": 50_000}
    )
    assert "cannot write big.json: File too large" in said
    assert contents(folder) == before


@needs_full_device
def test_a_report_that_cannot_be_written_holds_back_the_result(folder):
    before = contents(folder)
    for options in ([], ["-o", "graph.json"]):
        assert "cannot write /dev/full: No space left" in refusal(*APPLY, *options, "--report", "/dev/full")
    assert contents(folder) == before


@needs_full_device
@pytest.mark.parametrize("arguments", [APPLY, ["ops"], ["--version"]])
def test_full_standard_output_is_an_error(arguments):
    with Path("/dev/full").open("w") as full:
        assert "No space left" in refusal(*arguments, stdout=full)


@pytest.mark.parametrize("arguments", [APPLY, ["ops"], ["--help"]])
def test_a_closed_pipe_is_a_quiet_end(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    assert run(*arguments, stdout=writer, status=141).stderr == ""
    os.close(writer)


def test_an_interrupt_while_rewriting_damages_nothing(folder):
    Path("count.rules").write_text("count(n=n) => count(n=n + 1)")
    Path("out.json").write_text("old")
    before = contents(folder)
    command = [*COMMAND, "apply", "count.rules", "-e", "count(n=0)", "--trace", "-o", "out.json"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        env=environment(),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert contents(folder) == before


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_a_signal_just_before_the_rename_removes_the_draft(name, status, folder):
    script = f"""
import signal, sys
from rewrite_engine.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)
def hook(event, arguments):
    if event == "os.rename" and "graph.json" in str(arguments):
        signal.raise_signal(signal.{name})
sys.addaudithook(hook)
main()
"""
    before = contents(folder)
    done = subprocess.run([sys.executable, "-c", script, *APPLY, "-o", "graph.json"], env=environment())
    assert done.returncode == status
    assert contents(folder) == before
