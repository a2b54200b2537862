"""The public Python API: load rules, read a graph, apply, write. docs/api.md describes it.

Nothing here prints, and every error is a `RewriteEngineError`.
"""

from rewrite_engine._api.applying import Result, Step, apply
from rewrite_engine._api.graphs import Graph, from_data, from_networkx, parse_graph, parse_term, read_graph
from rewrite_engine._api.rules import Rules, load_rules, parse_rules
from rewrite_engine._api.verifying import verify
from rewrite_engine.ir.diagnostics import Diagnostic, InputError, NoFixpointError, RewriteEngineError, Source
from rewrite_engine.verify.results import Verification

__all__ = [
    "Diagnostic",
    "Graph",
    "InputError",
    "NoFixpointError",
    "Result",
    "RewriteEngineError",
    "Rules",
    "Source",
    "Step",
    "Verification",
    "apply",
    "from_data",
    "from_networkx",
    "load_rules",
    "parse_graph",
    "parse_rules",
    "parse_term",
    "read_graph",
    "verify",
]
