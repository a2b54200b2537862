"""A graph as JSON text, one node to a line."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from rewrite_engine.formats.json_graph.exporting import Exporter, inexpressible
from rewrite_engine.formats.json_graph.model import BLOCKS, MODULES, NODE_KEYS, SUCCESSORS, Fields
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.graph import Form, Graph, Op, Region, Value

# Lines are joined in batches, since a million short strings take twice the memory of their text.
_BATCH = 2048
# A list of inputs or outputs that is longer than this gets a line for each.
MAX_LIST_LINE = 100

_LINE_KEYS = NODE_KEYS - {"regions", SUCCESSORS}
_dump = json.JSONEncoder(ensure_ascii=False, check_circular=False, allow_nan=False).encode


def write_json(graph: Graph, declarations: Declarations) -> list[str]:
    """The text, in pieces. Raises InputError, before giving any, if JSON cannot express the graph."""
    writer = _Writer(graph, declarations)
    try:
        writer.write_region(writer.file(), "\n")
    except ValueError as error:
        raise inexpressible(error) from None
    return [piece if piece.isascii() else _escape_surrogates(piece) for piece in (*writer.pieces, "\n")]


def _escape_surrogates(text: str) -> str:
    """Half a pair is valid in JSON as an escape, but has no UTF-8."""
    return re.sub("[\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


class _Nodes(NamedTuple):
    """A list of nodes that is yet to be written."""

    ops: list[Op]
    depth: int


class _Template(NamedTuple):
    """A line is `start`, the id, `middle`, the operands, `end`, any further keys and a brace."""

    start: str
    middle: str
    end: str
    further_keys: tuple[str, ...]


class _Writer(Exporter):
    def __init__(self, graph: Graph, declarations: Declarations) -> None:
        super().__init__(graph, declarations)
        self.pieces: list[str] = []
        self._templates: dict[Form, _Template | None] = {}
        names = self.names
        letters = "".join(names.ids) if names.id_kinds <= {str} else "\\"
        # Usually an id's text is the id between quotes, which the templates then hold.
        self._quote = '"' if letters.isprintable() and '"' not in letters and "\\" not in letters else ""
        texts: dict[Value, Any] = names.changed
        if not self._quote:
            ids = {value: value.id for value in names.values if value.id is not None} | names.changed
            texts = {value: str(id_) if type(id_) is int else _dump(id_) for value, id_ in ids.items()}
        self._text_of: Callable[[Value, Any], Any] = texts.get

    def nodes(self, ops: list[Op], depth: int) -> _Nodes:
        return _Nodes(ops, depth)

    def modules(self, regions: list[Region]) -> Iterator[Fields]:
        """Each is exported when its turn comes, since its locations need its own aliases."""
        return map(self.module, regions)

    def write_region(self, fields: Fields, margin: str) -> None:
        write, inner = self.pieces.append, f"{margin}  "
        for index, (key, value) in enumerate(fields.items()):
            write(f"{',' if index else '{'}{inner}{_dump(key)}: ")
            if isinstance(value, _Nodes):
                self._write_nodes(value, inner)
            elif key == BLOCKS or (key == MODULES and margin == "\n"):
                self._write_regions(value, inner)
            elif len(text := _dump(value)) > MAX_LIST_LINE and key in ("inputs", "outputs"):
                write(f"[{','.join([f'{inner}  {_dump(item)}' for item in value])}{inner}]")
            else:
                write(text)
        write(f"{margin}}}")

    def _write_regions(self, regions: Iterable[Fields], margin: str) -> None:
        self.pieces.append("[")
        for index, region in enumerate(regions):
            self.pieces.append(", " if index else "")
            self.write_region(region, margin)
        self.pieces.append("]")

    def _write_nodes(self, nodes: _Nodes, margin: str) -> None:
        write, inner = self.pieces.append, f"{margin}  "
        separator = f"[{inner}"
        for start in range(0, len(nodes.ops), _BATCH):
            ops = nodes.ops[start : start + _BATCH]
            lines = self._lines(ops, nodes.depth)
            if "" not in lines:
                write(separator)
                write(f",{inner}".join(lines))
                separator = f",{inner}"
                continue
            for op, line in zip(ops, lines, strict=True):
                write(separator + line)
                separator = f",{inner}"
                if not line:
                    self._write_with_regions(self.node(op, nodes.depth), inner)
        write(f"{margin}]" if nodes.ops else "[]")

    def _write_with_regions(self, node: Fields, margin: str) -> None:
        regions = node.pop("regions")
        self.pieces.append(f'{_dump(node)[:-1]}, "regions": ')
        self._write_regions(regions, margin)
        self.pieces.append("}")

    def _lines(self, ops: list[Op], depth: int) -> list[str]:
        """The line of each op; an empty one if it has regions."""
        lines: list[str] = []
        write, text_of, known = lines.append, self._text_of, self._templates.get
        comma = f"{self._quote}, {self._quote}"
        for op in ops:
            template, id_ = known(op.form) or self._template(op.form), text_of(op, op.id)
            if template is None or id_ is None or op.successors:
                write("" if op.regions else _dump(self.node(op, depth)))
                continue
            start, middle, end, further_keys = template
            if op.extra or op.location:
                further = self.own_keys(op)
                if further_keys and tuple(further) != further_keys:
                    write(_dump(self.node(op, depth)))
                    continue
                end += f", {_dump(further)[1:-1]}" if further else ""
            operands = op.operands
            if len(operands) == 2:
                a, b = operands
                write(f"{start}{id_}{middle}{text_of(a, a.id)}{comma}{text_of(b, b.id)}{end}}}")
            else:
                used = comma.join([text_of(a, a.id) for a in operands]) if operands else ""
                write(f"{start}{id_}{middle}{used}{end}}}")
        return lines

    def _template(self, form: Form) -> _Template | None:
        """None if the keys are in an unusual order, or there are regions."""
        if form not in self._templates:
            self._templates[form] = None if form.region_count else self._new_template(form)
        return self._templates[form]

    def _new_template(self, form: Form) -> _Template | None:
        node, quote = self.shared_fields(form), self._quote
        further_keys = tuple([key for key in node if key not in NODE_KEYS])
        keys = list(node)[: len(node) - len(further_keys)]
        if "id" not in node or not _LINE_KEYS.issuperset(keys):
            return None
        # No line break survives encoding, so one can mark the gaps.
        texts = {"id": f"{quote}\n{quote}", "inputs": f"[{quote}\n{quote}]" if form.operand_types else "[]"}
        line = "{" + ", ".join([f'"{key}": {texts.get(key) or _dump(node[key])}' for key in keys])
        if not form.operand_types:
            line += "\n"
        elif "inputs" not in keys[keys.index("id") :]:
            return None
        start, middle, end = line.split("\n")
        return _Template(start, middle, end, further_keys)
