"""Runs the real command line in a process of its own."""

import os
import pty
import resource
import subprocess
import sys
from pathlib import Path

COMMAND = [sys.executable, "-m", "rewrite_engine"]
# The same, with a progress bar from the start.
IMPATIENT = [
    sys.executable,
    "-c",
    "from rewrite_engine.cli import main, progress; progress.DELAY_SECONDS = 0; main()",
]
EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
TIMEOUT_SECONDS = 300


def environment(**changes):
    variables = {**os.environ, "TERM": "xterm"}
    for name in ("NO_COLOR", "PYTHONUNBUFFERED", "REWRITE_ENGINE_DEBUG", "REWRITE_ENGINE_OPT_TOOL"):
        variables.pop(name, None)
    if variables.pop("PYTHONDONTWRITEBYTECODE", None):
        # Compiling the package at every start would double the suite's time.
        variables.setdefault("PYTHONPYCACHEPREFIX", str(Path(variables["REWRITE_ENGINE_CACHE"], "bytecode")))
    return variables | changes


def run(*arguments, status=0, stdin="", env=None, limits=None, **options):
    """Asserts the exit code, and what holds for every run. `limits` maps RLIMIT_ names to values."""

    def limit():
        for name, value in limits.items():
            resource.setrlimit(getattr(resource, name), (value, value))

    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        encoding="utf-8",
        errors="surrogateescape",
        env=environment(**env or {}),
        preexec_fn=limit if limits else None,
        timeout=TIMEOUT_SECONDS,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
    )
    assert "Traceback" not in done.stderr and "internal error" not in done.stderr, done.stderr
    assert done.returncode == status, f"{done.stdout}\n{done.stderr}"
    assert status != 2 or not done.stdout, "it failed, and still wrote a result"
    return done


def refusal(*arguments, **options):
    """The message of a run that must end with exit code 2."""
    return run(*arguments, status=2, **options).stderr


def in_terminal(*arguments, env=None, command=COMMAND):
    """All that a terminal receives from both streams."""
    reader, writer = pty.openpty()
    with subprocess.Popen(
        [*command, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=writer,
        stderr=writer,
        env=environment(**env or {}),
    ):
        os.close(writer)
        received = b""
        try:
            while chunk := os.read(reader, 65536):
                received += chunk
        except OSError:  # how Linux says that the other side has closed
            pass
    os.close(reader)
    return received.decode().replace("\r\n", "\n")


def chain(length, op="neg"):
    """A JSON graph, as data, that applies `op` to its input so many times."""
    nodes = [{"id": index + 1, "op": op, "inputs": [index]} for index in range(length)]
    return {"inputs": [0], "nodes": nodes, "outputs": [length]}
