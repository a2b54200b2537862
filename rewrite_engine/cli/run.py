"""`rewrite-engine run`."""

import json
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import click

from rewrite_engine.cli import arguments as shared
from rewrite_engine.cli import options, terminal
from rewrite_engine.formats.json_graph.text import syntax_error
from rewrite_engine.ir.diagnostics import Diagnostic, Source, input_error
from rewrite_engine.ir.phrases import counted
from rewrite_engine.runtime.binding import Binder
from rewrite_engine.semantics.errors import NoSemantics, OverLimit
from rewrite_engine.semantics.interpreter import PROGRAM_STEPS, Choices, Outcome, Program
from rewrite_engine.semantics.plain import from_plain, render, to_plain
from rewrite_engine.semantics.values import Buffer, leaves

# In a counterexample's inputs: how each graph's run settles what the specifications leave open.
CHOICES = "$choices"


@click.command("run")
@options.sources_argument("GRAPH")
@options.file_option(
    "-i", "--inputs", metavar="FILE|JSON", help="The inputs: a list in order, or an object by name."
)
@click.option(
    "--rules",
    multiple=True,
    metavar="RULES",
    shell_complete=options.complete_sources,
    help="Files that declare your own ops. Their rules are not applied. Repeatable.",
)
@click.option("--entry", metavar="NAME", help="The function to run.  [default: main, or the only public one]")
@click.option("--json", "as_json", is_flag=True, help="Print the results in full, as JSON.")
@options.graph_options
def command(
    arguments: tuple[str, ...],
    inputs: str | None,
    rules: tuple[str, ...],
    entry: str | None,
    as_json: bool,
    term: str | None,
    opt_tool: str | None,
) -> int:
    """Run GRAPH on the reference interpreter, and print its outputs and what is left in its buffers.

    It exits with 1 if the run has undefined behaviour, and with 3 if the interpreter cannot finish it.

    \b
      rewrite-engine run graph.json --inputs '{"m": [1.5, 2.5], "i": 1}'
      rewrite-engine run -e 'arith.divsi(x: i8, 2)' --inputs '[-7]'
      rewrite-engine run model.mlir --entry predict --inputs inputs.json
    """
    if len(arguments) > (term is None):
        remedy = "give the inputs with --inputs, and files of declarations with --rules"
        raise input_error("`run` takes one argument, the graph", help=remedy)
    named = shared.split_inputs(arguments, term)
    given = _read_inputs(inputs)
    graph = named.read_graph(shared.read_rules(rules), opt_tool)
    choices = _take_choices(given, named.path)
    try:
        program = Program(graph.ir, Binder(graph.declarations), entry and entry.lstrip("@"), PROGRAM_STEPS)
        names = [
            str(index if value.id is None else value.id) for index, value in enumerate(program.arguments)
        ]
        values = from_plain(_in_order(given, names, program), program.input_types, names)
        outcome = program.run(values, choices)
    except (NoSemantics, OverLimit) as error:
        advice = "declare it with `means`, in a file given to --rules"
        is_undeclared = isinstance(error, NoSemantics) and graph.declarations.get(error.op_name) is None
        terminal.show(
            [Diagnostic(f"the graph cannot be run: {error}", help=advice if is_undeclared else None)]
        )
        return terminal.INCONCLUSIVE
    (_print_json if as_json else _print_text)(outcome, program, names)
    return terminal.SUCCESS if outcome.undefined is None else terminal.FINDING


def _read_inputs(given: str | None) -> list[Any] | dict[str, Any]:
    if given is None:
        return {}
    if given.lstrip().startswith(("[", "{")):
        source = Source("--inputs", given)
    else:
        source = shared.read_argument(given)
    try:
        data = json.loads(source.text.rstrip() or "null", object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise syntax_error(source, error) from None
    if not isinstance(data, list | dict):
        raise input_error(f"{source.name} must hold a list of the inputs, or an object of them by name")
    return data


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if fields.setdefault(key, value) is not value:
            raise input_error(f"the inputs give `{key}` twice")
    return fields


def _take_choices(given: list[Any] | dict[str, Any], path: str | None) -> Choices:
    by_file = given.pop(CHOICES, {}) if isinstance(given, dict) else {}
    try:
        chosen = by_file.get(PurePath(path or "").name, {})
        return Choices(tuple(map(int, chosen.get("picks", ()))), bool(chosen.get("contrary")))
    except (AttributeError, TypeError, ValueError, OverflowError):
        raise input_error(f"`{CHOICES}` is not as `verify` writes it", help="leave it out") from None


def _in_order(given: list[Any] | dict[str, Any], names: Sequence[str], program: Program) -> list[Any]:
    takes = ", ".join(
        [f"{name}: {type_ or '?'}" for name, type_ in zip(names, program.input_types, strict=True)]
    )
    remedy = f"give --inputs for {takes}" if names else "the graph takes no inputs"
    if isinstance(given, list):
        if len(given) != len(names):
            message = f"the graph takes {counted(len(names), 'input')}, not {len(given)}"
            raise input_error(message, help=remedy if names else None)
        return given
    by_name = {key if key in names else key.removeprefix("%"): value for key, value in given.items()}
    if unknown := [key for key in by_name if key not in names]:
        raise input_error(f"the graph has no input `{unknown[0]}`", help=remedy)
    if missing := [name for name in names if name not in by_name]:
        raise input_error(f"input `{missing[0]}` has no value", help=remedy)
    return [by_name[name] for name in names]


def _buffers(outcome: Outcome) -> list[int]:
    """Which inputs the run could change."""
    return [index for index, value in enumerate(outcome.inputs) if Buffer in map(type, leaves([value]))]


def _after(
    outcome: Outcome, program: Program, names: Sequence[str]
) -> tuple[list[Any], list[Any], list[str]]:
    """Inputs, then outputs, so that an output can be called an alias of an input."""
    labels = [f"output {index}" for index in range(len(outcome.outputs))]
    return (
        [*outcome.inputs, *outcome.outputs],
        [*program.input_types, *program.output_types],
        [*names, *labels],
    )


def _print_text(outcome: Outcome, program: Program, names: Sequence[str]) -> None:
    if outcome.undefined is not None:
        terminal.out(f"undefined behaviour: {outcome.undefined}")
        return
    values, types, labels = _after(outcome, program, names)
    texts, shown = render(values, types, labels), [*range(len(names), len(values)), *_buffers(outcome)]
    terminal.out(*[f"{labels[index]}: {types[index] or '?'} = {texts[index]}" for index in shown])
    if not shown:
        terminal.say("note: the graph has no outputs and no buffers")


def _print_json(outcome: Outcome, program: Program, names: Sequence[str]) -> None:
    if outcome.undefined is not None:
        result: dict[str, Any] = {"undefined": outcome.undefined}
    else:
        items = to_plain(*_after(outcome, program, names))
        result = {
            "outputs": items[len(names) :],
            "buffers": {names[at]: items[at] for at in _buffers(outcome)},
        }
    terminal.out(json.dumps(result))
