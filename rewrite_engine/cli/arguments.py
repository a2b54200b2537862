"""Reads the rules and the graph that a command's arguments name."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from rewrite_engine._api.files import STDIN
from rewrite_engine._api.graphs import SUFFIXES, Graph, parse_graph, parse_term, working
from rewrite_engine._api.rules import Rules, load_rules
from rewrite_engine.cli import terminal
from rewrite_engine.ir.diagnostics import InputError, Source, input_error
from rewrite_engine.loader.reading import read_source

if TYPE_CHECKING:
    from rewrite_engine.loader.programs import LoadedProgram


_GRAPH_SUFFIXES = (*SUFFIXES, ".mlirbc")


class Inputs(NamedTuple):
    """What `RULES... GRAPH` names. Exactly one of `path` and `term` is set."""

    rules: tuple[str, ...]
    path: str | None
    term: str | None

    @property
    def words(self) -> list[str]:
        """As another command would be given them."""
        return [*self.rules, *(["-e", self.term or ""] if self.path is None else [self.path])]

    @property
    def files(self) -> list[str]:
        return [*self.rules, *filter(None, [self.path])]

    def read_graph(self, rules: Rules, opt_tool: str | None, shows_names: bool = True) -> Graph:
        """With `shows_names`, values in MLIR's custom form have the file's names, and not the tool's."""
        if self.path is None:
            return parse_term(self.term or "", rules)
        if self.path == "-" and terminal.is_terminal(sys.stdin):
            terminal.say("note: reading the graph from the terminal; Ctrl-D ends it")
        source = read_argument(self.path)
        try:
            graph = parse_graph(source.text, rules, name=source.name, opt_tool=opt_tool)
        except InputError:
            if not _is_graph(source.name) and "=>" in source.text and not _starts_as_json(source.text):
                message = f"{source.name} holds rules, but stands in the graph's place"
                raise input_error(message, help="the graph comes last: RULES... GRAPH") from None
            raise
        if shows_names and graph.format == "mlir":
            from rewrite_engine.formats.mlir.own_names import restore_names

            with working():
                restore_names(graph.ir, source, graph.declarations)
        return graph


def read_argument(word: str) -> Source:
    return read_source(STDIN, "<stdin>") if word == "-" else read_source(word, word)


def split_inputs(arguments: Sequence[str], term: str | None) -> Inputs:
    """Raises InputError, naming the cause, if the graph is missing or out of place."""
    graphs = [word for word in arguments if _is_graph(word)]
    if term is not None:
        if graphs:
            raise input_error(
                f"-e takes the place of a graph, but {graphs[0]} is one too", help="give only one"
            )
        return Inputs(tuple(arguments), None, term)
    if len(graphs) > 1:
        message = f"there is more than one graph: {graphs[0]} and {graphs[1]}"
        raise input_error(message, help="a run takes one graph, after the rules; -o names the output")
    if graphs and graphs[0] != arguments[-1]:
        rules = " ".join([word for word in arguments if word != graphs[0]])
        message = f"the arguments are in the wrong order: the graph {graphs[0]} must come after the rules"
        raise input_error(message, help=f"write `{rules} {graphs[0]}`")
    if not graphs and (not arguments or names_rules(arguments[-1])):
        reason = f": the last argument, {arguments[-1]}, names rules" if arguments else ""
        remedy = "end with a .json or .mlir file, or `-` for standard input, or give a term with -e"
        raise input_error(f"the graph is missing{reason}", help=remedy)
    return Inputs(tuple(arguments[:-1]), arguments[-1], None)


def _is_graph(word: str) -> bool:
    return word == "-" or word.lower().endswith(_GRAPH_SUFFIXES)


def names_rules(word: str) -> bool:
    is_folder = os.path.isdir(word)  # noqa: PTH112 - Path.is_dir raises for a name that is too long
    return (
        word.lower().endswith(".rules") or is_folder or (word.startswith("@") and not os.path.lexists(word))
    )


def _starts_as_json(text: str) -> bool:
    return text.lstrip().startswith("{")


def read_rules(sources: Sequence[str], only: Sequence[str] = (), skip: Sequence[str] = ()) -> Rules:
    """The compiled rules. Their warnings are printed."""
    with rules_only(sources):
        rules = load_rules(sources, only=only, skip=skip)
    terminal.show(rules.warnings)
    return rules


def read_program(
    sources: Sequence[str], only: Sequence[str] = (), skip: Sequence[str] = ()
) -> "LoadedProgram":
    """The checked rules, for a command that looks at them. Their warnings are printed."""
    from rewrite_engine.loader.programs import LoadedProgram

    with rules_only(sources):
        loaded = LoadedProgram(sources, only, skip)
    terminal.show(loaded.program.warnings)
    return loaded


@contextmanager
def rules_only(sources: Sequence[str]) -> Iterator[None]:
    """A graph among the rules is one mistake, not a page of syntax errors."""
    try:
        yield
    except InputError as error:
        read = [found.span.source for found in error.diagnostics if found.span is not None]
        graphs = [*filter(_is_graph, sources), *[file.name for file in read if _starts_as_json(file.text)]]
        if not graphs:
            raise
        if graphs[0] == "-":
            raise input_error("`-` is for a graph", help="/dev/stdin reads rules from a pipe") from None
        remedy = "RULES are .rules files, folders or `@NAME`s; a command that takes a graph takes it last"
        raise input_error(f"{graphs[0]} is a graph, but stands among the rules", help=remedy) from None
