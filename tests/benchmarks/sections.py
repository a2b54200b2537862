"""The tables. Each section yields its header, and then its rows as it measures them."""

import os
import sys
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from typing import NamedTuple

from contenders import TINY_OPS, Bench, Case, Unavailable
from workloads import WORKLOADS

MAX_TIME_GROWTH, MAX_MEMORY_GROWTH = 15, 11
HEADLINE_MODEL = "transformer12_grad"
# A start takes milliseconds and is noisy, so it is measured more often.
START_UP_ROUNDS = 3


class Plan(NamedTuple):
    bench: Bench
    ops: int
    repeats: int
    kinds: list[str]

    def alternate(self, *contenders, factor=1):
        """A list of runs for each contender. They take turns, and the order flips each round."""
        runs = [[] for _ in contenders]
        for round_ in range(self.repeats * factor):
            for own, contender in list(zip(runs, contenders, strict=True))[:: -1 if round_ % 2 else 1]:
                own.append(contender())
        return runs


def ratio(above, below, field):
    """The median over the rounds, so that a slow spell of the machine falls on both sides."""
    pairs = [(getattr(a, field), getattr(b, field)) for a, b in zip(above, below, strict=True)]
    return median(a / b for a, b in pairs)


def shown(runs, field):
    value = median(getattr(run, field) for run in runs)
    if field == "peak":
        return f"{value / 1e6:,.0f} MB"
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.1f} ms"


def ops_left(*sides):
    return " / ".join(" or ".join(f"{ops:,}" for ops in sorted({run.ops for run in runs})) for runs in sides)


def verdict(target, is_met):
    return f"{target}: {'met' if is_met else '**missed**'}"


RACE_HEADER = ("Measure", "Ours", "Peer", "Ops left, ours / peer", "Times faster", "Must", "Aim")


def race_row(title, ours, peer, field, *targets):
    faster = ratio(peer, ours, field)
    verdicts = [verdict(target, faster >= target) for target in targets]
    return title, shown(ours, field), shown(peer, field), ops_left(ours, peer), f"{faster:.2f}", *verdicts


def or_skipped(title, rows):
    try:
        yield from rows
    except Unavailable as reason:
        yield title, f"skipped: {reason}"


def _models():
    folder = os.environ.get("REWRITE_ENGINE_CORPUS")
    paths = sorted(Path(folder, "models").absolute().glob("*.generic.mlir")) if folder else []
    if not paths:
        raise Unavailable("set REWRITE_ENGINE_CORPUS to a folder that has models/NAME.generic.mlir")
    return {
        path.name.partition(".")[0]: Case(path.with_suffix(""), "@stablehlo")
        for path in paths
        if ".loc." not in path.name
    }


def _against_mlir_opt(plan, kind, title, *targets):
    bench, case = plan.bench, plan.bench.case(kind, plan.ops)
    peer, ours, unverified = plan.alternate(
        partial(bench.mlir_opt, case),
        partial(bench.command, case),
        partial(bench.mlir_opt, case, "--verify-each=false"),
    )
    yield race_row(title, ours, peer, "rewrite", *targets)
    yield race_row("&emsp;with the peer's verifier off", ours, unverified, "rewrite")
    if peer[0].compiling:
        whole = [run._replace(rewrite=run.rewrite + run.compiling) for run in peer]
        yield race_row("&emsp;with the peer's compiling of its patterns", ours, whole, "rewrite", *targets)


def _against_mhlo(plan, title):
    bench, case = plan.bench, _models().get(HEADLINE_MODEL)
    if case is None:
        raise Unavailable(f"the corpus has no {HEADLINE_MODEL}")
    peer, ours, warm_peer, warm_ours = plan.alternate(
        partial(bench.library, "jaxlib", case.file("mlir")),
        partial(bench.command, bench.warmed(case)),
        partial(bench.library, "jaxlib", case.file("mlir"), runs=2),
        partial(bench.api, case, runs=2),
    )
    yield race_row(title, ours, peer, "rewrite", 1, 2)
    yield race_row("&emsp;the second time in one process", warm_ours, warm_peer, "rewrite")


def _whole_command(plan, title):
    bench, case = plan.bench, plan.bench.case("arith", 10 * plan.ops)
    peer, text, json = plan.alternate(
        partial(bench.mlir_opt, case), partial(bench.command, case), partial(bench.command, case, "json")
    )
    yield race_row(f"{title}, JSON", json, peer, "wall", 1.5, 2.5)
    yield race_row(f"{title}, MLIR text", text, peer, "wall", 1, 2)
    yield race_row("&emsp;its rewrite phase", text, peer, "rewrite", 2, 4)
    for name, ours in (("JSON", json), ("MLIR text", text)):
        share = ratio(ours, peer, "peak")
        cells = (shown(ours, "peak"), shown(peer, "peak"), ops_left(ours, peer), f"{share:.2f} of its memory")
        yield f"&emsp;peak memory, {name}", *cells, verdict("at most 1.25", share <= 1.25)


def headline(plan):
    yield RACE_HEADER
    for kind, peer, *targets in (
        ("arith", "`--canonicalize --cse`", 2, 4),
        ("many", "the PDL interpreter, 1,000 rules", 3, 8),
        ("dims", "`--resolve-shaped-type-result-dims --cse`", 1, 2),
    ):
        title = f"Rewrite phase, `{kind}`, {plan.ops:,} ops, against {peer}"
        yield from or_skipped(title, _against_mlir_opt(plan, kind, title, *targets))
    title = f"Rewrite phase, {HEADLINE_MODEL}, against jaxlib's MHLO pipeline"
    yield from or_skipped(title, _against_mhlo(plan, title))
    title = f"Whole command, `arith`, {10 * plan.ops:,} ops"
    yield from or_skipped(title, _whole_command(plan, title))


def _against_library(plan, title, name, case, suffix):
    bench = plan.bench
    peer, ours = plan.alternate(
        partial(bench.library, name, case.file(suffix)), partial(bench.command, case, suffix)
    )
    yield race_row(title, ours, peer, "rewrite", 30, 80)


def python(plan):
    yield RACE_HEADER
    ops = plan.ops // 2
    for kind, peer, name, suffix in (
        ("arith", "xDSL's `canonicalize`", "xdsl_canonicalize", "mlir"),
        ("identities", "the same rules in xDSL", "xdsl_identities", "mlir"),
        ("identities", "the same rules in onnxscript", "onnxscript_identities", "json"),
    ):
        title = f"Rewrite phase, `{kind}`, {ops:,} ops, against {peer}"
        yield from or_skipped(title, _against_library(plan, title, name, plan.bench.case(kind, ops), suffix))


def _shapes(plan):
    bench = plan.bench
    for kind in plan.kinds:
        if WORKLOADS[kind].passes:
            case = bench.case(kind, plan.ops)
            peer, ours = plan.alternate(partial(bench.mlir_opt, case), partial(bench.command, case))
            row = race_row(f"`{kind}`", ours, peer, "wall")
            yield *row, f"{ratio(peer, ours, 'rewrite'):.2f}"


def shapes(plan):
    yield f"Whole command, size {plan.ops:,}", "Ours", "mlir-opt", *RACE_HEADER[3:5], "Rewrite phase alone"
    yield from or_skipped("All", _shapes(plan))


def _each_model(plan):
    bench = plan.bench
    for name, case in _models().items():
        peer, ours = plan.alternate(
            partial(bench.library, "jaxlib", case.file("mlir")), partial(bench.command, bench.warmed(case))
        )
        yield *race_row(name, ours, peer, "rewrite"), shown(ours, "wall")


def models(plan):
    yield "Rewrite phase", "Ours", "MHLO", *RACE_HEADER[3:5], "Our whole command"
    yield from or_skipped("All", _each_model(plan))


def growth(plan):
    bench, sizes = plan.bench, (plan.ops // 5, plan.ops * 2)
    yield (
        f"Size {sizes[0]:,} / {sizes[1]:,}", "Ops left", "Rewrite phase", "Growth", "With read and write",
        "Must", "Peak memory", "Growth", "Must", "Growth above a tiny run",
    )  # fmt: skip
    for kind in plan.kinds:
        cases = [bench.case(kind, size) for size in (TINY_OPS, *sizes)]
        tiny, small, large = plan.alternate(*[partial(bench.command, case) for case in cases])
        rewrite, work, memory = (ratio(large, small, field) for field in ("rewrite", "work", "peak"))
        base, low, high = (median(run.peak for run in runs) for runs in (tiny, small, large))
        yield (
            f"`{kind}`", ops_left(small, large), f"{shown(small, 'rewrite')} / {shown(large, 'rewrite')}",
            f"{rewrite:.1f}", f"{work:.1f}", verdict(MAX_TIME_GROWTH, max(rewrite, work) <= MAX_TIME_GROWTH),
            f"{shown(small, 'peak')} / {shown(large, 'peak')}", f"{memory:.1f}",
            verdict(MAX_MEMORY_GROWTH, memory <= MAX_MEMORY_GROWTH),
            f"{(high - base) / (low - base):.1f}" if low > base else "",
        )  # fmt: skip


def rules(plan):
    yield "Rewrite phase", "10 rules", "1,000 rules", "Ops left", "Growth", "Must"
    cases = [plan.bench.case("many", plan.ops, rule_count) for rule_count in (10, 1000)]
    few, many = plan.alternate(*[partial(plan.bench.command, case) for case in cases])
    slower = ratio(many, few, "rewrite")
    cells = (shown(few, "rewrite"), shown(many, "rewrite"), ops_left(few, many), f"{slower:.2f}")
    yield f"`many`, {plan.ops:,} ops", *cells, verdict("under 2", slower < 2)


def startup(plan):
    yield "`apply @all` on a tiny graph", "Time", "Against", "Its time", "Times as long", "Must"
    bench, edits = plan.bench, count()
    case = bench.warmed(bench.case("arith", 10)._replace(rules="@all"))

    def after_an_edit():
        path = bench.folder / "edited.rules"
        path.write_text(f"use arith\naddi(x, {next(edits)}) => x\n")
        return bench.command(case._replace(rules=path), "json")

    bare, json, text = plan.alternate(
        lambda: bench.process([sys.executable, "-c", "import click, json"])[0],
        partial(bench.command, case, "json"),
        partial(bench.command, case, "mlir"),
        factor=START_UP_ROUNDS,
    )
    cold, edited, warm = plan.alternate(
        partial(bench.command, case, "json", cold=True), after_an_edit, partial(bench.command, case, "json")
    )
    for title, ours, name, other, limit in (
        ("Warm cache, JSON", json, '`python -c "import click, json"`', bare, 2),
        ("Warm cache, MLIR text", text, "the same", bare, 2),
        ("Empty cache", cold, "a warm cache", warm, 10),
        ("In place of `@all`, one rule that was just edited", edited, "the same", warm, 10),
    ):
        slower = ratio(ours, other, "wall")
        cells = (shown(ours, "wall"), name, shown(other, "wall"), f"{slower:.2f}")
        yield title, *cells, verdict(f"at most {limit}", slower <= limit)


def api(plan):
    yield f"Read, rewrite and write, size {plan.ops:,}", "API", "Command", "Ops left", "Times as long"
    for kind in plan.kinds:
        case = plan.bench.case(kind, plan.ops)
        for suffix in case.formats if kind == "arith" else case.formats[-1:]:
            ours, command = plan.alternate(
                partial(plan.bench.api, case, suffix), partial(plan.bench.command, case, suffix)
            )
            cells = (shown(ours, "work"), shown(command, "work"), ops_left(ours, command))
            yield f"`{kind}`, {suffix.upper()}", *cells, f"{ratio(ours, command, 'work'):.2f}"


SECTIONS = {each.__name__: each for each in (headline, python, shapes, models, growth, rules, startup, api)}
