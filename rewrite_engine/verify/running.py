"""`verify`, from rule files to verdicts."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from rewrite_engine.ir.diagnostics import Source, input_error
from rewrite_engine.loader.reading import read_source
from rewrite_engine.loader.sources import RuleSource
from rewrite_engine.verify.results import INCONCLUSIVE, PASSED, REFUTED, SetResult, Verification
from rewrite_engine.verify.workers import Runner, Setup, Task, in_this_process, in_workers

# Starting a worker takes about as long as testing this many rules.
_RULES_PER_WORKER = 3


def verify_rules(
    sources: Iterable[RuleSource],
    *,
    seed: int = 0,
    cases: int | None = None,
    jobs: int | None = None,
    only: Sequence[str] = (),
    skip: Sequence[str] = (),
    on_progress: Callable[[int, int, str], None] | None = None,
) -> Verification:
    """Test each rule, each `expect` line, and the set as a whole. Raises InputError.

    `cases` is how many graphs each rule gets. `on_progress` is told how many tests are done, how many there
    are, and the title of the last. With `only`, the `expect` lines of other files are left out.
    """
    for name, number in (("cases", cases), ("jobs", jobs)):
        if number is not None and number < 1:
            raise input_error(f"`{name}` is at least 1, not {number}")
    setup = Setup(list(map(_rereadable, sources)), tuple(only), tuple(skip), seed, cases)
    verifier = setup.verifier()
    rules, program = verifier.loaded.rules, verifier.loaded.program
    files = {rule.span.source.name for rule in rules}
    expected = [
        n for n, line in enumerate(program.expectations) if not only or line.span.source.name in files
    ]
    done, total = 0, 2 * len(rules) + len(expected)

    def run_all(runner: Runner, tasks: Sequence[Task], titles: Sequence[str]) -> list[Any]:
        nonlocal done
        results = {}
        for position, results[position] in runner(tasks):
            done += 1
            if on_progress is not None:
                on_progress(done, total, titles[position])
        return [results[position] for position in range(len(tasks))]

    workers = min(jobs or _cores(), len(rules) // _RULES_PER_WORKER)
    with in_workers(setup, workers) if workers > 1 else nullcontext(in_this_process(verifier)) as runner:
        # First, because a term that cannot be built is an error.
        expectations = run_all(runner, [("expectation", (n,)) for n in expected], ["expect"] * len(expected))
        tested = run_all(runner, [("rule", (n,)) for n in range(len(rules))], [rule.title for rule in rules])
        results = tuple(one.result for one in tested)
        parts = []
        if all(result.verdict != REFUTED for result in results):
            tasks = [("part_of_set", (n, one.samples)) for n, one in enumerate(tested)]
            parts = run_all(runner, tasks, ["the set as a whole"] * len(tasks))
    return Verification(results, tuple(expectations), joined(parts), tuple(program.warnings))


def joined(parts: Sequence[SetResult]) -> SetResult | None:
    """A part that says nothing is no doubt about the set: its rule has a verdict of its own."""
    for verdict in (REFUTED, PASSED, INCONCLUSIVE):
        for part in parts:
            if part.verdict == verdict:
                return part._replace(cases=sum(p.cases for p in parts), graphs=sum(p.graphs for p in parts))
    return None


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _rereadable(source: RuleSource) -> RuleSource:
    """Each worker reads the files again, which a pipe does not allow."""
    if isinstance(source, Source):
        return source
    name = os.fspath(source)
    is_stream = os.path.exists(name) and (name.startswith("/dev/") or Path(name).is_fifo())  # noqa: PTH110
    return read_source(Path(name), name) if is_stream else name
