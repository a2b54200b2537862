"""Gives the values of a custom-form file the names that they have in it.

The tool renames every value, so its `%3` is not the user's `%3`. But it gives whatever has no location its
place in the input, and the name can be read there. That takes a second conversion, so it is done on request.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate

from rewrite_engine.formats.mlir.reader import SEPARATOR, SEPARATOR_LINE, MlirFile, read_mlir
from rewrite_engine.formats.mlir.scanner import LOCAL_NAME
from rewrite_engine.formats.mlir.strings import STRING
from rewrite_engine.formats.mlir.tools import ToolFailure, convert
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.diagnostics import Source
from rewrite_engine.ir.graph import Graph, Op, Value, walk_blocks

# How many bytes from a location its names are looked for; a list of some fifty results fits.
_REACH = 500
_PLACE = re.compile(r'loc\("(?:within split at <stdin>:(\d+) offset |<stdin>|-)":(\d+):(\d+)\)')
_RESULT = re.compile(rf"%({LOCAL_NAME})(?::(\d+))?", re.A)
# An op's location is the start of its name, or for a few the end.
_RESULTS = re.compile(rf"(?:{_RESULT.pattern}[\s,]*+)++=\s*+[\w.]*+\s*+$", re.A)
# Its group is the location of an op or an argument; after `=`, one is an alias's or an attribute's.
_LOCATION = rf"{STRING}|//.*|=\s*loc\b|(\bloc\s*\((?:{STRING}|[^()\"\n])*+\))"


def restore_names(graph: Graph, source: Source, declarations: Declarations) -> None:
    """`graph` has just been read from `source`. A value that the text does not name is left with no id."""
    if not isinstance(graph.source, MlirFile) or graph.source.tool is None:
        return
    text = re.sub(_LOCATION, lambda found: "" if found[1] else found[0], source.text)
    with suppress(ToolFailure):
        printed = convert(graph.source.tool, text, generic=True, locations=True)
        inlined = SEPARATOR.join(map(_with_locations_inline, re.split(SEPARATOR_LINE, printed)))
        located = read_mlir(Source(source.name, inlined), declarations)
        data, taken = text.encode(), set[str | None]()
        starts = [0, *accumulate(len(line) + 1 for line in data.split(b"\n"))]
        for value, twin in zip(_values(graph), _values(located), strict=False):
            # What an op's syntax only implies has the location of that op.
            before, after = ("", "") if twin.location in taken else _around(twin.location, data, starts)
            taken.add(twin.location)
            if isinstance(value, Op):
                _name_results(value, before)
            else:
                value.id = found[1] if (found := _RESULT.match(after)) else None


def _with_locations_inline(module: str) -> str:
    aliases = dict(re.findall(r"(?m)^(#loc\d*) = (loc\(.*\))$", module))
    return re.sub(r"loc\((#loc\d*)\)", lambda found: aliases.get(found[1], found[0]), module)


def _values(graph: Graph) -> Iterator[Value]:
    return (value for block in walk_blocks(graph.regions) for value in (*block.arguments, *block.ops))


def _around(location: str | None, text: bytes, line_starts: list[int]) -> tuple[str, str]:
    """The text before the location, and after it."""
    found = _PLACE.fullmatch(location or "")
    if found is None or not 0 < (line := int(found[1] or 1) + int(found[2]) - 1) < len(line_starts):
        return "", ""
    at = line_starts[line - 1] + int(found[3]) - 1
    before, after = text[max(0, at - _REACH) : at], text[at : at + _REACH]
    return before.decode(errors="ignore"), after.decode(errors="ignore")


def _name_results(op: Op, before: str) -> None:
    found = _RESULTS.search(before) if op.values else None
    names = _RESULT.findall(found[0]) if found else []
    op.id = names[0][0] if names else None
    if op.results and len(names) == len(op.results):
        for result, (name, _) in zip(op.results, names, strict=True):
            result.id = name
