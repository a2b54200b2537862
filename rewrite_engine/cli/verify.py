"""`rewrite-engine verify`."""

from time import perf_counter

import click

from rewrite_engine._api.files import STDOUT
from rewrite_engine._api.verifying import verify
from rewrite_engine.cli import arguments as shared
from rewrite_engine.cli import options, outputs, terminal
from rewrite_engine.cli.progress import ProgressBar
from rewrite_engine.cli.replays import Replays
from rewrite_engine.cli.verdicts import COLOURS, Verdicts
from rewrite_engine.verify.results import INCONCLUSIVE, PASSED, REFUTED

_STATUS = {PASSED: terminal.SUCCESS, REFUTED: terminal.FINDING, INCONCLUSIVE: terminal.INCONCLUSIVE}


@click.command("verify")
@options.sources_argument("RULES...", required=True)
@options.selection_options
@click.option(
    "--seed", type=int, default=0, metavar="N", help="Another seed draws other cases.  [default: 0]"
)
@click.option(
    "--cases",
    type=click.IntRange(min=1),
    metavar="N",
    help="Graphs for each rule.  [default: by the kind of rule]",
)
@click.option(
    "-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Processes.  [default: one per core]"
)
@options.file_option("--report", help="Write the verdicts here, as JSON.")
@options.file_option(
    "--replay-dir",
    metavar="FOLDER",
    help="Keep the counterexamples' files here.  [default: a temporary folder]",
)
def command(
    arguments: tuple[str, ...],
    only: tuple[str, ...],
    skip: tuple[str, ...],
    seed: int,
    cases: int | None,
    jobs: int | None,
    report: str | None,
    replay_dir: str | None,
) -> int:
    """Test each rule on generated graphs and inputs, then the `expect` lines and the set as a whole.

    It exits with 1 if anything is refuted, and otherwise with 3 if anything is inconclusive.

    \b
      rewrite-engine verify my.rules
      rewrite-engine verify @arith --only 'cancel_*' --cases 1000
    """
    place = None if report is None else outputs.destination("--report", report, arguments)
    replays = Replays(arguments, terminal.option_words(only=only, skip=skip), replay_dir)
    start = perf_counter()
    with shared.rules_only(arguments), ProgressBar("Verifying") as bar:
        found = verify(
            arguments, only=only, skip=skip, seed=seed, cases=cases, jobs=jobs, on_progress=bar.update
        )
    terminal.show(found.warnings)
    verdicts, seconds = Verdicts(found, replays.save), perf_counter() - start
    verdict = found.verdict if found.rules or found.expectations else INCONCLUSIVE
    if place is not None:
        fields = {"verdict": verdict, "seed": seed, "seconds": round(seconds, 3), **verdicts.report()}
        with outputs.delivering() as deliver:
            deliver(place, outputs.json_text(fields))
    if place is None or place.descriptor != STDOUT:
        terminal.out(*verdicts.lines(), colours=COLOURS)
    terminal.say(f"{verdicts.summary()}, {seconds:.2f} s")
    return _STATUS[verdict]
