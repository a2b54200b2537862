"""The reader's fast path for the lines around a region: `... ({`, `^bb0(...):` and `}) ...`.

Like lines.py, it builds only what the full parser would, and leaves a line alone if it is unsure.
"""

import re
from typing import Any, NamedTuple

from rewrite_engine.formats.mlir.forms import Entries
from rewrite_engine.formats.mlir.line_parts import LineParts
from rewrite_engine.formats.mlir.lines import MAX_SHARED_LINE, read_lines
from rewrite_engine.formats.mlir.scopes import Name, Scopes
from rewrite_engine.ir.graph import Op, Region, Value

# Only at the start of a line, so that a file on one line is not searched to its end at every region.
_LABEL_OR_END = re.compile(r"\n *+(?:\^(bb[0-9]++)(?:\(%(.*)\))?:(?: *+//.*)?|\}\)(.*))")


class OpenLine(NamedTuple):
    """An op whose regions are being read. The full parser can read its header again, from `start`."""

    start: int
    id: str | None
    name: str
    operands: tuple[Value, ...]
    properties: Entries | None
    regions: list[Region]


class RegionLines:
    def __init__(self, scopes: Scopes, parts: LineParts, unfinished: list[Any]) -> None:
        self.scopes, self.parts, self.scanner = scopes, parts, scopes.scanner
        self.unfinished = unfinished  # the op of each open region but the top one

    def read(self) -> None:
        """Reads ops and the lines around regions, for as long as it can."""
        scopes, scanner = self.scopes, self.scanner
        while True:
            scope = scopes.open[-1]
            if scope.block is not None and self._open(read_lines(scope.block, scopes, self.parts)):
                continue
            edge = _LABEL_OR_END.match(scanner.text, scanner.position) if self.unfinished else None
            if edge is None or not (self._label(edge) if edge[1] else self._close(edge)):
                return
            scanner.position = edge.end()

    def _open(self, line: re.Match[str]) -> bool:
        tail = line[6]
        if tail is None or not tail.endswith(" ({"):
            return False
        id_, quoted_name, first, second, others, _ = line.groups()
        names = [first, second, *others.split(", %")] if others else filter(None, (first, second))
        try:
            operands = tuple(map(self.scopes.values.__getitem__, names))
        except KeyError:
            return False
        name, text = self.parts.name(quoted_name), tail[: -len(" ({")]
        properties = self.parts.properties(text, line.start(6)) if text else None
        if name is None or (text and properties is None):
            return False
        self.unfinished.append(OpenLine(line.start(), id_, name, operands, properties, []))
        self.scanner.position = line.end()
        self.scopes.enter()
        return True

    def _label(self, edge: re.Match[str]) -> bool:
        scopes, known_types = self.scopes, self.parts.forms.types
        arguments: dict[str, Value] = {}
        start = edge.start(2)
        for text in () if edge[2] is None else edge[2].split(", %"):
            name, _, spelling = text.partition(": ")
            location, type_ = None, known_types.get(spelling)
            if type_ is None and (cut := spelling.find(" loc(")) > 0:
                spelling = spelling[:cut]
                type_ = known_types.get(spelling)
            is_new = name not in arguments and name not in scopes.values and name not in scopes.early
            if type_ is None or not (is_new and name.isidentifier() and name.isascii()):
                return False
            end = len(name) + len(": ") + len(spelling)
            if end < len(text) and (location := self.parts.location(text, end, start)) is None:
                return False
            argument = arguments[name] = Value(type_, name)
            argument.location = location
            if spelling != type_.text:
                argument.extra = spelling
            start += len(text) + len(", %")
        scopes.begin_block(Name(edge[1], edge.start(1) - 1)).arguments += arguments.values()
        scopes.values.update(arguments)
        return True

    def _close(self, edge: re.Match[str]) -> bool:
        scopes, parts, opened = self.scopes, self.parts, self.unfinished[-1]
        tail, location = edge[3], None
        if type(opened) is not OpenLine or len(tail) >= MAX_SHARED_LINE or opened.id in scopes.early:
            return False
        cut = tail.rfind(" loc(")
        rest = parts.rest(tail[:cut] if cut > 0 else tail, edge.start(3))
        if rest is None or (cut > 0 and (location := parts.location(tail, cut, edge.start(3))) is None):
            return False
        _, id_, name, operands, properties, regions = opened
        form = parts.forms.form(name, properties, rest[0], rest[1], len(regions) + 1)
        if len(form.result_types) != (id_ is not None):
            return False
        if tuple([operand.type for operand in operands]) != form.operand_types:
            return False
        self.unfinished.pop()
        op = Op(form, operands, None, id_)
        op.regions, op.location = (*regions, scopes.leave()), location
        if id_ is not None:
            scopes.define(Name(id_, self.scanner.text.index("%", opened.start)), (op,))
        block = scopes.open[-1].block
        assert block is not None
        block.append(op)
        return True
