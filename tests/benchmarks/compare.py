"""Runs rewrite-engine beside its peers on the same programs, and prints Markdown tables.

docs/performance.md describes the method.
"""

import argparse
import importlib.util
import os
import platform
import re
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from contenders import Bench, Unavailable, find_mlir_opt
from sections import SECTIONS, Plan
from workloads import WORKLOADS

DOCS = Path(__file__).parents[2] / "docs" / "performance.md"
QUICK_OPS = 1000
IS_COMPILED = not importlib.util.find_spec("rewrite_engine.engine.sweep").origin.endswith(".py")


def machine():
    processor = platform.machine()
    with suppress(OSError, TypeError):
        processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    parts = [processor, f"{os.cpu_count()} cores", platform.system()]
    parts.append(f"{platform.python_implementation()} {platform.python_version()}")
    with suppress(Unavailable, TypeError):
        version = subprocess.run([find_mlir_opt(), "--version"], capture_output=True, text=True, check=False)
        parts.append("MLIR " + re.search(r"version (\S+)", version.stdout)[1])
    parts.append("the inner loop compiled" if IS_COMPILED else "plain Python")
    return ", ".join(parts) + "."


def table(rows):
    header = next(rows)
    yield f"| {' | '.join(header)} |"
    yield "|---" * len(header) + "|"
    for row in rows:
        yield f"| {' | '.join([*row, *[''] * (len(header) - len(row))])} |"


def show(name, lines, update_docs):
    print(f"## {name}\n")
    kept = []
    for line in lines:
        print(line, flush=True)
        kept.append(line)
    print()
    # The page has every table for a compiled install, and some for a plain one.
    place = name if IS_COMPILED else f"plain {name}"
    opener, closer = f"<!-- {place} -->", f"<!-- end of {place} -->"
    if update_docs and opener in DOCS.read_text("utf-8"):
        before, rest = DOCS.read_text("utf-8").split(opener)
        DOCS.write_text("\n".join([before + opener, "", *kept, "", closer + rest.split(closer)[1]]), "utf-8")


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; by default all")
    add("--ops", type=positive, default=100_000, help="the base size; the whole command gets ten times it")
    add("--repeats", type=positive, default=3, help="how many rounds each median is taken over")
    add(
        "--workloads",
        nargs="+",
        choices=WORKLOADS,
        default=list(WORKLOADS),
        help="for shapes, growth and api",
    )
    add("--seed", type=int, default=1)
    add("--quick", action="store_true", help="one round of small programs, to check that all of it runs")
    add("--peer-python", help="the Python of another environment, which has xDSL, onnxscript or jaxlib")
    add("--update-docs", action="store_true", help="also put the tables in docs/performance.md")
    options = parser.parse_args()
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]}; there are {', '.join(SECTIONS)}")
    if options.quick and options.update_docs:
        parser.error("the times of --quick mean nothing, so they do not go in the docs")
    if options.quick:
        options.ops, options.repeats = QUICK_OPS, 1
    return options


def main():
    options = parse_arguments()
    show("machine", [machine(), f"Rounds for each figure: {options.repeats}."], options.update_docs)
    with tempfile.TemporaryDirectory(prefix="rewrite-engine-benchmarks-") as folder:
        bench = Bench(Path(folder), options.seed, options.peer_python)
        plan = Plan(bench, options.ops, options.repeats, options.workloads)
        for name in options.sections or SECTIONS:
            show(name, table(SECTIONS[name](plan)), options.update_docs)


if __name__ == "__main__":
    main()
