"""`rewrite-engine apply`."""

import json
from time import perf_counter
from typing import NamedTuple

import click

from rewrite_engine._api.applying import Result, Step, apply
from rewrite_engine._api.files import Destination
from rewrite_engine._api.graphs import FORMATS, Format, Graph, format_of
from rewrite_engine._api.rules import Rules
from rewrite_engine.cli import arguments as shared
from rewrite_engine.cli import options, outputs, terminal
from rewrite_engine.cli.progress import ProgressBar
from rewrite_engine.ir.phrases import counted

_DIFF_COLOURS = {"-": "red", "+": "green", "@@": "cyan"}


class _Request(NamedTuple):
    run: options.RunOptions
    arguments: tuple[str, ...]
    output: str | None
    to: Format | None
    stop_after: int | None
    trace: bool
    trace_json: bool
    diff: bool
    counts: bool
    report: str | None
    quiet: bool


@click.command("apply")
@options.sources_argument("[RULES]... GRAPH")
@options.file_option("-o", "--output", help="Write the result here, and only on success.")
@click.option(
    "--to", type=click.Choice(FORMATS), help="The result's format.  [default: by -o's suffix, or GRAPH's]"
)
@options.run_options
@click.option(
    "--stop-after", type=click.IntRange(min=0), metavar="N", help="Stop, with success, after N rewrites."
)
@click.option("--trace", is_flag=True, help="Show each rewrite on standard error.")
@click.option("--trace-json", is_flag=True, help="The same as JSON lines, with no summary.")
@click.option("--diff", is_flag=True, help="Print the change in place of the result.")
@click.option("--counts", is_flag=True, help="Show how often each rule fired.")
@options.file_option("--report", help="Write counts and times here, as JSON.")
@click.option("-q", "--quiet", is_flag=True, help="Leave out the summary and the progress bar.")
def command(**given: object) -> None:
    """Rewrite GRAPH until no rule applies, and remove dead and duplicate ops.

    RULES are files, folders, globs, or @NAME for bundled rules, such as @all. GRAPH is a JSON or MLIR file,
    or - for standard input.

    \b
      rewrite-engine apply @all model.mlir -o smaller.mlir
      rewrite-engine apply my.rules -e 'neg(neg(x))'
      rewrite-engine apply graph.json --to mlir --no-dce --no-cse
    """
    run = options.RunOptions._make(map(given.pop, options.RunOptions._fields))
    request = _Request(run, **given)  # type: ignore[arg-type]
    inputs = shared.split_inputs(request.arguments, request.run.term)
    output, report = _destinations(request, inputs)
    start = perf_counter()
    rules = shared.read_rules(inputs.rules, request.run.only, request.run.skip)
    if inputs.rules and not rules.names:
        reason = "no rule is selected" if request.run.only or request.run.skip else "the files hold no rule"
        terminal.say(f"warning: {reason}")
    loaded = perf_counter()
    graph = inputs.read_graph(
        rules, request.run.opt_tool, request.trace or request.trace_json or request.diff
    )
    seconds = {"load": loaded - start, "read": perf_counter() - loaded}
    listing = graph.listing() if request.diff else None
    result = _rewrite(request, rules, graph)
    terminal.show(result.warnings)
    rewritten = perf_counter()
    with outputs.delivering() as deliver:
        if output is not None:
            deliver(output, graph.pieces(request.to or format_of(output.name), request.run.opt_tool))
        seconds["load"] += result.loading_seconds
        seconds |= {"rewrite": result.seconds, "write": perf_counter() - rewritten}
        if report is not None:
            deliver(report, outputs.json_text(_report(result, seconds)))
    if listing is not None:
        from rewrite_engine.cli.diffs import unified_diff

        terminal.out(*unified_diff(listing, graph.listing()), colours=_DIFF_COLOURS)
    if request.counts:
        terminal.say(*_counts(result))
    if not (request.quiet or request.trace_json):
        terminal.say(_summary(result, perf_counter() - start), *_advice(request, inputs, result))


def _destinations(request: _Request, inputs: shared.Inputs) -> tuple[Destination | None, Destination | None]:
    output = report = None
    if request.output is not None or not request.diff:
        output = outputs.destination("-o", request.output, inputs.rules)
    if request.report is not None:
        others = [*inputs.files, *filter(None, [request.output])]
        report = outputs.destination("--report", request.report, others)
    return output, report


def _rewrite(request: _Request, rules: Rules, graph: Graph) -> Result:
    on_step = _print_json_step if request.trace_json else _print_step if request.trace else None
    with ProgressBar("Rewriting", wanted=on_step is None and not request.quiet) as bar:

        def on_progress(visited: int, total: int, rewrites: int) -> None:
            bar.update(visited, total, counted(rewrites, "rewrite"))

        return apply(
            rules,
            graph,
            in_place=True,
            dce=not request.run.no_dce,
            cse=not request.run.no_cse,
            hints=request.run.hints,
            max_rewrites=request.run.max_rewrites,
            stop_after=request.stop_after,
            on_step=on_step,
            on_progress=on_progress if bar.is_wanted else None,
        )


def _print_step(step: Step) -> None:
    place = "" if step.rule.startswith(step.location) else f" ({step.location})"
    node = "" if step.node is None else f" at {step.node}"
    terminal.say(f"{step.number}. {step.rule}{place}{node}", f"     {step.before}", f"  => {step.after}")


def _print_json_step(step: Step) -> None:
    terminal.say(json.dumps(step._asdict()))


def _report(result: Result, seconds: dict[str, float]) -> dict[str, object]:
    return {
        "rewrites": result.rewrites,
        "ops_before": result.ops_before,
        "ops_after": result.ops_after,
        "stopped_early": result.stopped_early,
        "seconds": {phase: round(time, 6) for phase, time in seconds.items()},
        "warnings": [warning.message for warning in result.warnings],
        "rules": result.rules,
    }


def _counts(result: Result) -> list[str]:
    """The busiest rules come last, where a long list leaves them in sight."""
    ranked = sorted(result.rules.items(), key=lambda item: item[1])
    return terminal.table([(f"{count:,}", name) for name, count in ranked], right=[0])


def _summary(result: Result, seconds: float) -> str:
    ending = ", stopped before the fixpoint" if result.stopped_early else ""
    ops, rewrites = counted(result.ops_after, "op"), counted(result.rewrites, "rewrite")
    return f"{result.ops_before:,} -> {ops}, {rewrites}, {seconds:.2f} s{ending}"


def _advice(request: _Request, inputs: shared.Inputs, result: Result) -> list[str]:
    if result.rewrites or result.stopped_early or not result.rules:
        return []
    options = terminal.option_words(only=request.run.only, skip=request.run.skip, hint=request.run.hints)
    return [f"note: no rule applied; to see why: {terminal.command_line('explain', *inputs.words, *options)}"]
