"""The options and the argument that several commands declare alike."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import click

from rewrite_engine.loader.sources import bundled_names

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


Function = TypeVar("Function", bound=Callable[..., Any])


def complete_sources(
    context: click.Context, parameter: click.Parameter, typed: str
) -> list["CompletionItem"]:
    from click.shell_completion import CompletionItem

    if typed.startswith("@"):
        return [CompletionItem(name) for name in bundled_names() if name.startswith(typed)]
    return [CompletionItem(typed, type="file")]


def sources_argument(metavar: str, required: bool = False) -> Callable[[Function], Function]:
    """Gives the parameter `arguments`."""
    return click.argument(
        "arguments", nargs=-1, required=required, metavar=metavar, shell_complete=complete_sources
    )


def file_option(*names: str, help: str, metavar: str = "FILE") -> Callable[[Function], Function]:
    return click.option(*names, type=click.Path(readable=False), metavar=metavar, help=help)


def _together(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def selection_options(function: Function) -> Function:
    """Gives `only` and `skip`."""
    return _together(
        click.option(
            "--only", multiple=True, metavar="GLOB", help="Use only the rules of this name. Repeatable."
        ),
        click.option(
            "--skip", multiple=True, metavar="GLOB", help="Leave out the rules of this name. Repeatable."
        ),
    )(function)


def graph_options(function: Function) -> Function:
    """Gives `term` and `opt_tool`."""
    return _together(
        click.option("-e", "--term", metavar="TERM", help="Take this term in place of GRAPH."),
        click.option(
            "--opt-tool",
            metavar="COMMAND",
            envvar="REWRITE_ENGINE_OPT_TOOL",
            help="The program that reads and prints MLIR's custom form.  [default: mlir-opt, or jaxlib]",
        ),
    )(function)


class RunOptions(NamedTuple):
    """What every command that applies rules to a graph is told."""

    term: str | None
    opt_tool: str | None
    only: tuple[str, ...]
    skip: tuple[str, ...]
    hints: tuple[str, ...]
    no_dce: bool
    no_cse: bool
    max_rewrites: int | None


def run_options(function: Function) -> Function:
    """Gives the fields of `RunOptions`."""
    return _together(
        graph_options,
        selection_options,
        click.option(
            "--hint",
            "hints",
            multiple=True,
            metavar="GLOB",
            help="Let patterns ignore these attributes. Repeatable.",
        ),
        click.option("--no-dce", is_flag=True, help="Keep ops that were unused to begin with."),
        click.option("--no-cse", is_flag=True, help="Do not merge equal ops."),
        click.option(
            "--max-rewrites",
            type=click.IntRange(min=0),
            metavar="N",
            help="Fail after N rewrites.  [default: 500,000 and 20 per op]",
        ),
    )(function)
