"""A whole JSON graph, from text or from Python data."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

from rewrite_engine.formats.json_graph.building import Builder, Scope
from rewrite_engine.formats.json_graph.model import (
    FILE_KEYS,
    MODULES,
    RESOURCES,
    SCALARS,
    VERSION,
    Fields,
    JsonFile,
    Mistake,
    Path,
    listed,
    shown,
)
from rewrite_engine.formats.json_graph.streaming import stream_object
from rewrite_engine.formats.json_graph.text import MAX_JSON_NESTING, Cursor, Locator, syntax_error
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.diagnostics import Diagnostic, InputError, Source
from rewrite_engine.ir.graph import Graph

# A path in a message is cut here; one into data that contains itself has no end.
MAX_STEPS_SHOWN = 24


def read_json(source: Source, declarations: Declarations) -> Graph:
    """The graph in `source`. Raises InputError, with the place of each mistake."""
    scope, locator = Scope(Builder(declarations), ()), Locator(source)

    def located(mistake: Mistake) -> Diagnostic:
        return Diagnostic(mistake.message, locator.span(mistake.path, mistake.at_key), mistake.help)

    try:
        cursor = Cursor(source.text)
        rest = stream_object(cursor, scope) if cursor.take("{") else cursor.value()
        if cursor.position < len(source.text):
            raise cursor.fail("the end of the file, which holds one graph")
        return _finish(rest, scope, located)
    except (ValueError, RecursionError) as error:
        raise syntax_error(source, error) from None


def graph_from_data(data: Mapping[str, Any], declarations: Declarations) -> Graph:
    """The graph that `data` describes, as `json.load` would give it. It shares nothing with `data`."""

    def described(mistake: Mistake) -> Diagnostic:
        place = "".join(f"[{step!r}]" for step in mistake.path[:MAX_STEPS_SHOWN])
        return Diagnostic(f"graph{place}: {mistake.message}", None, mistake.help)

    try:
        fields = _json_copy(data)
    except Mistake as mistake:
        raise InputError([described(mistake)]) from None
    return _finish(fields, Scope(Builder(declarations), ()), described)


def _json_copy(data: Any) -> Any:
    """`data` in JSON's own types: tuples and arrays become lists, NumPy's numbers Python's."""
    top = [data]
    pending: list[tuple[Any, Any, Path]] = [(top, 0, ())]
    while pending:
        holder, place, path = pending.pop()
        item = holder[place]
        item = item.tolist() if hasattr(item, "tolist") else item
        if len(path) > MAX_JSON_NESTING:
            raise Mistake("this is nested too deeply, or contains itself", path)
        if isinstance(item, Mapping):
            item = dict(item)
            if not all(type(key) is str for key in item):
                raise Mistake("the keys of an object must be strings", path)
            pending += [
                (item, key, (*path, key)) for key, inner in item.items() if type(inner) not in SCALARS
            ]
        elif isinstance(item, list | tuple):
            item = list(item)
            pending += [
                (item, at, (*path, at)) for at, inner in enumerate(item) if type(inner) not in SCALARS
            ]
        elif type(item) not in SCALARS:
            if not isinstance(item, Real):
                raise Mistake(f"JSON cannot hold a value of type {type(item).__name__}", path)
            item = int(item) if isinstance(item, Integral) else float(item)
        holder[place] = item
    return top[0]


def _finish(fields: Any, scope: Scope, diagnose: Callable[[Mistake], Diagnostic]) -> Graph:
    builder = scope.builder
    try:
        _check_kind_of_file(fields, scope)
        regions = [scope.read(fields, FILE_KEYS)]
        for index, module in enumerate(listed(fields, MODULES, ())):
            if type(module) is not dict:
                raise Mistake(f"a module is an object with `nodes`, not {shown(module)}", (MODULES, index))
            regions.append(Scope(builder, (MODULES, index)).read(module))
            _check_resources(module, (MODULES, index))
        _check_resources(fields, ())
    except Mistake as mistake:
        raise InputError([diagnose(mistake)]) from None
    if builder.mistakes:
        diagnostics = sorted(map(diagnose, builder.mistakes), key=lambda d: d.span.start if d.span else 0)
        if hidden := builder.mistake_count - len(diagnostics):
            diagnostics.append(Diagnostic(f"{hidden} more mistakes are not shown", severity="note"))
        raise InputError(diagnostics)
    return Graph(regions, "json", JsonFile(builder.forms.uses_prelude, builder.largest_id))


def _check_resources(module: Fields, path: Path) -> None:
    for index, text in enumerate(listed(module, RESOURCES, path)):
        from rewrite_engine.formats.json_graph.mlir_text import is_one_group

        if type(text) is not str or not text.startswith("{-#") or not is_one_group(text, 0):
            raise Mistake("a resource is MLIR's `{-# ... #-}`, as a string", (*path, RESOURCES, index))


def _check_kind_of_file(fields: Any, scope: Scope) -> None:
    """Refuse what is no graph of this format, since its other mistakes would only mislead."""
    if type(fields) is not dict:
        raise Mistake(f"a graph is an object, not {shown(fields)}", (), 'write {"nodes": [...]}')
    version = fields.get("version", VERSION)
    if type(version) is not int or version != VERSION:
        advice = "a later version needs a later rewrite-engine; for a version of your own, use another key"
        raise Mistake(f"`version` must be {VERSION}, not {shown(version)}", ("version",), advice)
    for key in ("edges", "links", "adjacency"):
        if _lists_edges(fields, key) and not _has_operands(fields, scope):
            raise Mistake(
                f"this graph has its operands in `{key}`, as networkx's node-link and adjacency JSON do",
                (key,),
                "list each node's operands, in order, in its own `inputs`;\n"
                "or load it with networkx.node_link_graph and pass that to the Python API's from_networkx",
                at_key=True,
            )


def _lists_edges(fields: Fields, key: str) -> bool:
    edges = fields.get(key)
    if type(edges) is not list or not edges:
        return False
    first = edges[0]
    is_edge = type(first) is list or (type(first) is dict and not first.keys().isdisjoint({"source", "from"}))
    return is_edge or "directed" in fields


def _has_operands(fields: Fields, scope: Scope) -> bool:
    nodes = fields.get("nodes")
    if type(nodes) is list and any(type(node) is dict and node.get("inputs") for node in nodes):
        return True
    return any(op.operands for op in scope.block.ops)
