"""Graphs in and out, in every format. Each format is imported when it is first needed."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Literal, get_args

from rewrite_engine._api.files import Delivery, Destination, FilePath
from rewrite_engine._api.guards import check_choice, check_type, collector_paused, within_resources
from rewrite_engine._api.rules import Rules, load_rules
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.diagnostics import Source, input_error
from rewrite_engine.ir.graph import Graph as IrGraph
from rewrite_engine.loader.loading import bundled_declarations
from rewrite_engine.loader.reading import read_source

if TYPE_CHECKING:
    import networkx as nx

Format = Literal["json", "mlir", "generic", "term"]
FORMATS: tuple[Format, ...] = get_args(Format)
SUFFIXES: dict[str, Format] = {".json": "json", ".mlir": "mlir"}


class Graph:
    """A program, with the declarations that it was read or last rewritten under."""

    def __init__(self, graph: IrGraph, rules: Rules | None) -> None:
        self._ir: IrGraph | None = graph
        self.declarations = bundled_declarations() if rules is None else rules.compiled.declarations
        self.dialects = () if rules is None else rules.compiled.dialects

    @property
    def ir(self) -> IrGraph:
        if self._ir is None:
            remedy = "read it again; without `in_place`, a failed `apply` leaves its graph as it was"
            raise input_error("this graph is being rewritten in place, or that failed", help=remedy)
        return self._ir

    @contextmanager
    def changing(self, graph: IrGraph, rules: Rules) -> Iterator[None]:
        """It is unusable meanwhile, and is `graph` afterwards, unless the change fails half way."""
        self._ir = None
        yield
        self._ir, self.declarations, self.dialects = (
            graph,
            rules.compiled.declarations,
            rules.compiled.dialects,
        )

    @property
    def format(self) -> str:
        """What it was read from: "json", "mlir" or "term"."""
        return self.ir.format

    @property
    def op_count(self) -> int:
        return self.ir.count_ops()

    def pieces(self, format: Format | None = None, opt_tool: str | None = None) -> list[str]:
        check_choice("format", format, FORMATS)
        chosen = format or self.format
        with working():
            if chosen == "json":
                from rewrite_engine.formats.json_graph import write_json

                return write_json(self.ir, self.declarations)
            if chosen == "term":
                from rewrite_engine.formats.terms import write_term

                return write_term(self.ir, self.declarations, self.dialects)
            from rewrite_engine.formats.mlir import write_any_mlir

            return write_any_mlir(self.ir, self.declarations, opt_tool, generic=chosen == "generic")

    def to_text(self, format: Format | None = None, *, opt_tool: str | None = None) -> str:
        """By default in the format that it was read from."""
        return "".join(self.pieces(format, opt_tool))

    def write(self, path: FilePath, format: Format | None = None, *, opt_tool: str | None = None) -> None:
        """Replace the file, atomically. The format is by default that of its suffix, or else the graph's."""
        check_type("path", path, (str, os.PathLike), "a path")
        with Delivery() as delivery:
            delivery.add(Destination(path), self.pieces(format or format_of(path), opt_tool))
            delivery.finish()

    def to_data(self) -> dict[str, Any]:
        """The JSON format, as dicts and lists."""
        from rewrite_engine.formats.json_graph import graph_to_data

        with working():
            return graph_to_data(self.ir, self.declarations)

    def to_networkx(self) -> "nx.MultiDiGraph[Any]":
        from rewrite_engine.formats.networkx_graph import to_networkx

        with working():
            return to_networkx(self.ir, self.declarations)

    def listing(self) -> list[str]:
        """One op to a line, for people."""
        from rewrite_engine.formats.listing import write_listing

        with working():
            return write_listing(self.ir, self.declarations, self.dialects)

    def __deepcopy__(self, _: object = None) -> "Graph":
        """Python's own copying would recurse over the graph, and cannot make compiled classes."""
        from rewrite_engine.ir.copying import copy_graph

        with working():
            copy = Graph(copy_graph(self.ir), None)
        copy.declarations, copy.dialects = self.declarations, self.dialects
        return copy

    __copy__ = __deepcopy__

    def __str__(self) -> str:
        return "".join(self.listing()).rstrip("\n")

    def __repr__(self) -> str:
        return "<unusable graph>" if self._ir is None else f"<{self.format} graph of {self.op_count} ops>"


@contextmanager
def working() -> Iterator[None]:
    with collector_paused, within_resources():
        yield


def format_of(path: FilePath) -> Format | None:
    return SUFFIXES.get(PurePath(path).suffix.lower())


def read_graph(path: FilePath, rules: Rules | None = None, *, opt_tool: str | None = None) -> Graph:
    """A JSON or MLIR file. `rules` supply the declarations of your own ops."""
    check_type("path", path, (str, os.PathLike), "a path")
    source = read_source(path, os.fspath(path))
    return parse_graph(source.text, rules, name=source.name, opt_tool=opt_tool)


def parse_graph(
    text: str, rules: Rules | None = None, *, name: str = "<graph>", opt_tool: str | None = None
) -> Graph:
    """JSON or MLIR text. Messages call it `name`."""
    check_type("text", text, str, "a string")
    source, declarations = Source(name, text.removeprefix("\ufeff")), _declarations(rules)
    with working():
        if _is_json(source):
            from rewrite_engine.formats.json_graph import read_json

            return Graph(read_json(source, declarations), rules)
        from rewrite_engine.formats.mlir import read_any_mlir

        return Graph(read_any_mlir(source, declarations, opt_tool), rules)


def _is_json(source: Source) -> bool:
    """No MLIR starts with a bracket, but for its resources."""
    start = re.search(r"\S", source.text)
    if start is None:
        raise input_error(f"{source.name} is empty", help="did the step that writes it fail?")
    has_bracket = start[0] in "{[" and not source.text.startswith("{-#", start.start())
    return has_bracket or format_of(source.name) == "json"


def parse_term(text: str, rules: Rules | None = None) -> Graph:
    """The graph that a term of the rule language spells, such as `add(x: i32, 0)`."""
    from rewrite_engine.loader.terms import build_term

    check_type("text", text, str, "a string")
    _declarations(rules)
    with working():
        return Graph(build_term(text, (rules or load_rules()).compiled), rules)


def from_data(data: Mapping[str, Any], rules: Rules | None = None) -> Graph:
    """The JSON format, as dicts and lists. The graph shares nothing with them."""
    from rewrite_engine.formats.json_graph import graph_from_data

    with working():
        return Graph(graph_from_data(data, _declarations(rules)), rules)


def from_networkx(network: "nx.DiGraph[Any]", rules: Rules | None = None) -> Graph:
    from networkx import Graph as Network

    from rewrite_engine.formats import networkx_graph

    check_type("network", network, Network, "a networkx graph")
    with working():
        return Graph(networkx_graph.from_networkx(network, _declarations(rules)), rules)


def _declarations(rules: Rules | None) -> Declarations:
    if rules is None:
        return bundled_declarations()
    check_type("rules", rules, Rules, "what `load_rules` gives")
    return rules.compiled.declarations
