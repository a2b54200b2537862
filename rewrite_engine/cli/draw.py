"""`rewrite-engine draw`."""

from pathlib import PurePath
from typing import Any

import click

from rewrite_engine._api.applying import apply
from rewrite_engine._api.graphs import Graph, working
from rewrite_engine.cli import arguments as shared
from rewrite_engine.cli import options, outputs, terminal
from rewrite_engine.formats.drawing import draw, draw_change, render
from rewrite_engine.ir.diagnostics import input_error
from rewrite_engine.ir.graph import Graph as IrGraph

_FORMATS = ("dot", "svg", "png", "pdf")


@click.command("draw")
@options.sources_argument("[RULES]... GRAPH")
@options.file_option("-o", "--output", help="Write the picture here.")
@click.option(
    "--to", type=click.Choice(_FORMATS), help="The picture's format.  [default: by -o's suffix, or dot]"
)
@click.option("--around", metavar="ID", help="Show only the neighbourhood of this node.")
@click.option(
    "--radius",
    type=click.IntRange(min=0),
    default=2,
    metavar="N",
    help="How many edges from it.  [default: 2]",
)
@options.run_options
def command(
    arguments: tuple[str, ...],
    output: str | None,
    to: str | None,
    around: str | None,
    radius: int,
    **given: Any,
) -> None:
    """Draw GRAPH. With RULES, draw it before and after them: removed ops are red, and new ones green.

    DOT needs nothing else; the other formats need Graphviz.

    \b
      rewrite-engine draw graph.json -o graph.svg
      rewrite-engine draw @all model.mlir --around %12 -o change.png
    """
    run = options.RunOptions(**given)
    inputs = shared.split_inputs(arguments, run.term)
    picture_format = to or _format_of(output)
    place = outputs.destination("-o", output, inputs.files)
    rules = shared.read_rules(inputs.rules, run.only, run.skip)
    graph = inputs.read_graph(rules, run.opt_tool)

    def rewrite(copy: IrGraph) -> None:
        result = apply(
            rules,
            Graph(copy, rules),
            in_place=True,
            dce=not run.no_dce,
            cse=not run.no_cse,
            hints=run.hints,
            max_rewrites=run.max_rewrites,
        )
        terminal.show(result.warnings)

    with working():
        if inputs.rules:
            dot = draw_change(graph.ir, rewrite, graph.declarations, around, radius)
        else:
            dot = draw(graph.ir, graph.declarations, around, radius)
    with outputs.delivering() as deliver:
        deliver(place, [dot] if picture_format == "dot" else render(dot, picture_format))


def _format_of(output: str | None) -> str:
    suffix = PurePath(output or "").suffix.lower().removeprefix(".")
    if suffix in ("", "gv"):
        return "dot"
    if suffix not in _FORMATS:
        remedy = f"end it with .{', .'.join(_FORMATS)}, or say which with --to"
        raise input_error(f"the name {output} is not that of a picture", help=remedy)
    return suffix
