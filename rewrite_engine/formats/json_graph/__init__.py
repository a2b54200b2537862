"""The JSON graph format, as text and as Python data. `schema.json` is its JSON Schema."""

from rewrite_engine.formats.json_graph.exporting import graph_to_data
from rewrite_engine.formats.json_graph.reader import graph_from_data, read_json
from rewrite_engine.formats.json_graph.writer import write_json

__all__ = ["graph_from_data", "graph_to_data", "read_json", "write_json"]
