"""Runs each contender once, in a fresh process, and says what that took.

A child's peak memory starts at its parent's, so this process never holds a program.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from workloads import WORKLOADS

HERE = Path(__file__).parent
COMMAND = Path(sysconfig.get_path("scripts")) / "rewrite-engine"
# A program this small costs only what every run costs, and still has each kind of op of its workload.
TINY_OPS = 100

_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024
_OP_LINE = re.compile(rb'\s*(?:%\S+ = )?"')
_NOT_PASSES = ("Parser", "Output", "Rest", "Total")


class Unavailable(Exception):
    """Why a row cannot be measured here."""


class Run(NamedTuple):
    wall: float  # the whole process
    peak: int  # resident bytes
    rewrite: float | None = None
    work: float | None = None  # reading, rewriting and writing
    ops: int | None = None  # those that are left
    compiling: float = 0  # what was taken out of `rewrite`


class Case(NamedTuple):
    stem: Path
    rules: str
    passes: tuple[str, ...] = ()
    formats: tuple[str, ...] = ("mlir",)

    def file(self, suffix):
        return self.stem.with_name(f"{self.stem.name}.{suffix}")


class Bench:
    """`folder` takes the programs, the outputs and the caches."""

    def __init__(self, folder, seed, peer_python):
        self.folder, self.seed, self.peer_python = folder, seed, peer_python
        # As a user has it: with compiled modules and compiled rules, once a first run has made them.
        self.environment = os.environ | {
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
            "REWRITE_ENGINE_CACHE": str(folder / "cache"),
        }
        self._cases = {}

    def case(self, kind, ops, rule_count=1000):
        """Writes the program. Every size shares the tiny one's rules, whose runs warm the caches."""
        key = (kind, ops, rule_count)
        if key not in self._cases:
            workload, stem = WORKLOADS[kind], self.folder / f"{kind}-{ops}-{rule_count}"
            options = ["--seed", self.seed, "--rules", rule_count]
            self.process([sys.executable, HERE / "workloads.py", kind, ops, stem, *options])
            if ops == TINY_OPS:
                formats = ("mlir", "json") if workload.has_json else ("mlir",)
                case = self.warmed(Case(stem, workload.rules or f"{stem}.rules", workload.passes, formats))
            else:
                case = self.case(kind, TINY_OPS, rule_count)._replace(stem=stem)
            self._cases[key] = case
        return self._cases[key]

    def warmed(self, case):
        for suffix in case.formats:
            self.command(case, suffix)
        return case

    def process(self, command, environment=None):
        """The run, and all that it printed."""
        with tempfile.TemporaryFile("w+") as printed:
            words, start = list(map(str, command)), perf_counter()
            child = subprocess.Popen(
                words, stdout=printed, stderr=printed, env=environment or self.environment
            )
            _, status, usage = os.wait4(child.pid, 0)
            wall, child.returncode = perf_counter() - start, os.waitstatus_to_exitcode(status)
            printed.seek(0)
            text = printed.read()
        if child.returncode:
            sys.exit(f"{' '.join(words)} ended with status {child.returncode}:\n{text[-2000:]}")
        return Run(wall, usage.ru_maxrss * _MAXRSS_UNIT), text

    def _output(self, suffix):
        """Nobody pays for removing the last run's."""
        path = self.folder / f"output.{suffix}"
        path.unlink(missing_ok=True)
        return path

    def command(self, case, suffix="mlir", cold=False):
        path = self.folder / "report.json"
        words = [COMMAND, "apply", case.rules, case.file(suffix), "-o", self._output(suffix)]
        cache = {"REWRITE_ENGINE_CACHE": tempfile.mkdtemp(dir=self.folder)} if cold else {}
        run, _ = self.process([*words, "--report", path], self.environment | cache)
        report = json.loads(path.read_text())
        rewrite, read, write = (report["seconds"][phase] for phase in ("rewrite", "read", "write"))
        return run._replace(rewrite=rewrite, work=read + rewrite + write, ops=report["ops_after"])

    def api(self, case, suffix="mlir", runs=1):
        arguments = ["api", runs, case.file(suffix), case.rules, self._output(suffix)]
        return self._library(sys.executable, arguments, self.environment)

    def library(self, name, path, runs=1):
        """A peer from in_process.py, whose name starts with that of its package."""
        package = name.partition("_")[0]
        probe = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec({package!r}))"
        for python in filter(None, (self.peer_python, sys.executable)):
            if subprocess.run([python, "-c", probe], check=False).returncode == 0:
                return self._library(python, [name, runs, path], os.environ)
        raise Unavailable(f"{package} is not installed; it is in the `bench` extra")

    def _library(self, python, arguments, environment):
        run, printed = self.process([python, HERE / "in_process.py", *arguments], environment)
        return run._replace(**json.loads(printed.splitlines()[-1]))

    def mlir_opt(self, case, *options):
        if "--test-pdl-bytecode-pass" not in case.passes:
            return self._mlir_opt(case.file("mlir"), *case.passes, *options)
        # This pass compiles the patterns too, which on our side is no part of the rewrite phase.
        compiling = self._mlir_opt(case.file("patterns.mlir"), *case.passes, *options).rewrite
        run = self._mlir_opt(case.file("pdl.mlir"), *case.passes, *options)
        ops = run.ops - 1  # the program is in a module of its own
        return run._replace(rewrite=run.rewrite - compiling, compiling=compiling, ops=ops)

    def _mlir_opt(self, path, *options):
        tool, output = find_mlir_opt(), self._output("mlir")
        timing = ["--mlir-timing", "--mlir-output-format=json", "--mlir-print-op-generic"]
        run, printed = self.process([tool, path, *options, *timing, "-o", output])
        passes = [entry for entry in json.loads(printed) if entry["name"] not in _NOT_PASSES]
        with output.open("rb") as lines:
            ops = sum(1 for line in lines if _OP_LINE.match(line))
        return run._replace(rewrite=sum(entry["wall"]["duration"] for entry in passes), ops=ops)


def find_mlir_opt():
    if tool := shutil.which("mlir-opt-22") or shutil.which("mlir-opt"):
        return tool
    raise Unavailable("mlir-opt is not on PATH")
