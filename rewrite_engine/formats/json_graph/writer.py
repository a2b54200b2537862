"""A graph as JSON text, one node to a line."""

import json
import re
from collections.abc import Iterable, Iterator

from rewrite_engine.formats.json_graph.exporting import Exporter
from rewrite_engine.formats.json_graph.model import Fields
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.graph import Graph

_dump = json.JSONEncoder(ensure_ascii=False, check_circular=False, allow_nan=False).encode


def write_json(graph: Graph, declarations: Declarations) -> Iterable[str]:
    """The graph's file, in pieces. Raises InputError for what JSON cannot express."""
    for piece in _region(Exporter(graph, declarations).file(), "\n"):
        yield piece if piece.isascii() else re.sub("[\ud800-\udfff]", lambda m: ascii(m[0])[1:-1], piece)
    yield "\n"


def _region(fields: Fields, margin: str) -> Iterator[str]:
    separator = "{"
    for key, value in fields.items():
        yield f"{separator}{margin}  {_dump(key)}: "
        separator = ","
        if key == "nodes" and value:
            yield "[" + ",".join(f"{margin}    {_dump(node)}" for node in value) + f"{margin}  ]"
        else:
            yield _dump(value)
    yield margin + "}"
