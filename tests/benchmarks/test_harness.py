"""The benchmarks run, and both sides do the same work. No time is checked."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
from benchmarks import workloads

from rewrite_engine import api

# Figures stay comparable only while the programs stay the same.
DIGESTS = {
    "arith": "9120a4169bab",
    "dims": "1c1a56392687",
    "many": "56583c3f3f09",
    "memory": "17e425e2b1d5",
    "tuples": "0e22662ae5d7",
    "hub": "da6b7b8a9af6",
    "ripple": "967f2ed31f06",
}
# The ops that are left of 1,000, where that follows from the program alone.
OPS_LEFT = {"ripple": 4, "peano": 1002, "constants": 1003, "weights": 5}


def generate(kind, folder):
    workloads.write(kind, 1000, folder / kind, seed=1, rule_count=100)
    return folder / kind


def compare(*arguments, corpus=""):
    """Each section's rows, without the header."""
    command = [sys.executable, Path(__file__).with_name("compare.py"), *arguments, "--quick"]
    environment = os.environ | {"REWRITE_ENGINE_CORPUS": str(corpus)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    sections = [section.strip().splitlines() for section in done.stdout.split("## ")[1:]]
    return {
        name: [[cell.strip() for cell in row.split("|")[1:-1]] for row in lines[3:]]
        for name, *lines in sections
    }


@pytest.mark.parametrize("kind", DIGESTS)
def test_a_seed_always_gives_the_same_program(kind, tmp_path):
    stem = generate(kind, tmp_path)
    text = stem.with_suffix(".mlir").read_text() + stem.with_suffix(".json").read_text()
    assert hashlib.sha256(text.encode()).hexdigest().startswith(DIGESTS[kind])


@pytest.mark.parametrize("kind", workloads.WORKLOADS)
def test_each_workload_gives_its_rules_work(kind, tmp_path):
    stem, workload = generate(kind, tmp_path), workloads.WORKLOADS[kind]
    rules = api.load_rules(workload.rules or stem.with_suffix(".rules"))
    result = api.apply(rules, api.read_graph(stem.with_suffix(".mlir"), rules))
    assert not result.warnings
    assert bool(result.rewrites) == (kind != "constants")
    if kind in OPS_LEFT:
        assert result.ops_after == OPS_LEFT[kind]
    if workload.has_json:  # which has no module, function or return
        from_json = api.apply(rules, api.read_graph(stem.with_suffix(".json"), rules))
        assert from_json.ops_after == result.ops_after - 3


def test_every_section_runs(mlir_opt):
    tables = compare("--workloads", "regions")
    headline = {row[0]: row for row in tables["headline"]}
    assert [row[3] for title, row in headline.items() if "1,000 ops" in title] == [
        "603 / 603",
        "579 / 579",
        "335 / 335",
    ]
    assert headline["Whole command, `arith`, 10,000 ops, MLIR text"][3] == "5,693 / 5,693"
    assert "skipped: set REWRITE_ENGINE_CORPUS" in tables["models"][0][1]
    assert tables["shapes"][0][3] == tables["api"][0][3] == "755 / 755"
    assert tables["growth"][0][1] == "155 / 1,505"
    assert tables["rules"][0][3] == "687 / 579"
    assert len(tables["startup"]) == 4
    for row, counts in zip(tables["python"][1:], ("219 / 219", "216 / 216"), strict=True):
        assert row[3] == counts or "is not installed" in row[1]


def test_no_model_ends_larger_than_after_mhlo(corpus, jaxlib):
    rows = compare("models", corpus=corpus)["models"]
    counts = {row[0]: [int(ops.replace(",", "")) for ops in row[3].split("/")] for row in rows}
    assert counts["transformer12_grad"][1] == 3592
    assert all(ours <= peer for ours, peer in counts.values())
