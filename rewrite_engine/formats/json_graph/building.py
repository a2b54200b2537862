"""JSON values to blocks of ops, one node at a time, so that a file need never be decoded whole.

An id is visible throughout its region, also above its definition. So a use that cannot be settled at
once waits until the region closes, and then passes to the enclosing one.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

from rewrite_engine.formats.json_graph.model import (
    BLOCKS,
    INPUT_KEYS,
    MAX_REGION_NESTING,
    REGION_KEYS,
    SUCCESSORS,
    Fields,
    Id,
    Mistake,
    Path,
    checked_id,
    listed,
    shown,
)
from rewrite_engine.formats.json_graph.nodes import (
    FormTable,
    check_placement,
    checked_extra,
    keep_unknown,
    read_type,
)
from rewrite_engine.formats.json_graph.ordering import hoist
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.graph import OUTPUTS, Block, Form, Op, Region, Value
from rewrite_engine.ir.types import Type

# More than this are seldom different mistakes, and each costs a search for its place.
MAX_MISTAKES = 20

_UNSETTLED = Value(None)
# What the id of a node with no result stands for. No form takes its type, so each use is looked into.
_NO_RESULT = Value(Type("no result", "opaque"))
# Stands for a node with a mistake, so that its users add no mistakes of their own.
_BROKEN = Form("", {}, (), (None,))


class Use(NamedTuple):
    """An operand that waits for its value."""

    operands: list[Value]
    position: int
    name: str
    path: Path  # of the list of ids


class Builder:
    """What the regions of one file share."""

    def __init__(self, declarations: Declarations) -> None:
        self.forms = FormTable(declarations)
        self.mistakes: list[Mistake] = []
        self.mistake_count = 0
        self.largest_id = 0

    def report(self, mistake: Mistake) -> None:
        self.mistake_count += 1
        if len(self.mistakes) < MAX_MISTAKES:
            self.mistakes.append(mistake)

    def listed(self, fields: Fields, key: str, path: Path) -> list[Any]:
        try:
            return listed(fields, key, path)
        except Mistake as mistake:
            self.report(mistake)
            return []


class Scope:
    """A region that is being read."""

    def __init__(self, builder: Builder, path: Path, parent: "Scope | None" = None) -> None:
        self.builder = builder
        self.path = path
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.block = Block()
        self.block_path = path
        self.values: dict[str, Value] = {}
        self.waiting: list[Use] = []
        # The file's ops that wait, each with its operands so far.
        self.unsettled: dict[Op, list[Value]] = parent.unsettled if parent else {}
        self.misordered: list[Scope] = parent.misordered if parent else []
        self.labels: dict[str, Block] = {}

    def read(self, fields: Fields, known: Collection[str] = REGION_KEYS) -> Region:
        """The region that `fields` describes, with any inputs and nodes that were added before."""
        if BLOCKS in fields:
            region = Region(self._read_blocks(fields))
            region.unordered = self._settle_waiting()
        else:
            region = Region([self.block])
            self._read_block(fields)
            if self._settle_waiting():
                self.misordered.append(self)
            self._add_outputs(fields)
        extra = {key: raw for key, raw in fields.items() if key not in known}
        try:
            for key in extra:
                check_placement(key, self.path)
            region.extra = checked_extra(extra, self.path) or None
        except Mistake as mistake:
            self.builder.report(mistake)
        if self.parent is None:
            self._finish()
        else:
            self.parent.waiting += [use for use in self.waiting if not self.parent._settle(use)]
        return region

    def _read_block(self, fields: Fields) -> None:
        if fields.get("nodes") is None:
            advice = 'a graph is an object such as {"inputs": [...], "nodes": [...], "outputs": [...]}'
            self.builder.report(Mistake("this graph has no `nodes`", self.block_path, advice))
        self.add_inputs(fields)
        for node in self.builder.listed(fields, "nodes", self.block_path):
            self.add_node(node)

    def _read_blocks(self, fields: Fields) -> list[Block]:
        if fields.get("inputs") or fields.get("nodes") or fields.get("outputs") or self.block.ops:
            raise Mistake(f"a region with `{BLOCKS}` has its inputs and nodes in those", self.path)
        entries = listed(fields, BLOCKS, self.path)
        if self.parent is None and len(entries) != 1:
            raise Mistake("the top level is exactly one block", (*self.path, BLOCKS))
        for index, entry in enumerate(entries):
            if type(entry) is not dict or type(entry.get("id")) is not str or entry["id"] in self.labels:
                raise Mistake("a block is an object with an `id` of its own", (*self.path, BLOCKS, index))
            if unknown := sorted(entry.keys() - {"id", "inputs", "nodes"}):
                path = (*self.path, BLOCKS, index, unknown[0])
                raise Mistake("a block has only `id`, `inputs` and `nodes`", path, at_key=True)
            self.labels[entry["id"]] = Block()
        for index, entry in enumerate(entries):
            self.block, self.block_path = self.labels[entry["id"]], (*self.path, BLOCKS, index)
            self._read_block(entry)
        return list(self.labels.values())

    def add_inputs(self, fields: Fields) -> None:
        for index, given in enumerate(self.builder.listed(fields, "inputs", self.block_path)):
            path = (*self.block_path, "inputs", index)
            value = Value(None)
            self.block.arguments.append(value)
            try:
                if type(given) is not dict:
                    self.define(value, given, path)
                    continue
                if "id" not in given:
                    raise Mistake("this input has no `id`", path, 'write "x", or {"id": "x", "type": "i32"}')
                self.define(value, given["id"], (*path, "id"))
                value.type = read_type(given.get("type"), (*path, "type"))
                extra = {key: raw for key, raw in given.items() if key not in INPUT_KEYS}
                keep_unknown(value, checked_extra(extra, path))
            except Mistake as mistake:
                self.builder.report(mistake)

    def add_node(self, node: Any) -> Op:
        path = (*self.block_path, "nodes", len(self.block.ops))
        try:
            op = self._read_node(node, path)
        except Mistake as mistake:
            self.builder.report(mistake)
            op = Op(_BROKEN, (), self.block)
        self.block.ops.append(op)
        id_ = node.get("id") if type(node) is dict else None
        if type(id_) is str or type(id_) is int:
            op.id = id_
        if type(id_) is not str or op.results is not None or self.values.setdefault(id_, op) is not op:
            self.name_last_node(id_)
        return op

    def name_last_node(self, id_: Any) -> None:
        ops = self.block.ops
        try:
            if id_ is not None:
                self.define(ops[-1], id_, (*self.block_path, "nodes", len(ops) - 1, "id"))
        except Mistake as mistake:
            self.builder.report(mistake)

    def _read_node(self, node: Any, path: Path) -> Op:
        if type(node) is not dict:
            raise Mistake(f"a node is an object, not {shown(node)}", path)
        layout = self.builder.forms.layout(node, path)
        operands = self._operands(node, "inputs", path)
        regions = self._read_regions(node, path) if "regions" in node else ()
        types = tuple([operand.type for operand in operands])
        op = Op(self.builder.forms.form(layout, node, types, len(regions), path), tuple(operands), self.block)
        op.regions = regions
        if _UNSETTLED in op.operands:
            self.unsettled[op] = operands
        if layout.unknown_keys:
            keep_unknown(op, checked_extra({key: node[key] for key in layout.unknown_keys}, path))
        if SUCCESSORS in node:
            op.successors = tuple(self._block(label, path) for label in listed(node, SUCCESSORS, path))
        return op

    def _block(self, label: Any, path: Path) -> Block:
        if type(label) is not str or label not in self.labels:
            raise Mistake(f"{shown(label)} is the id of no block in this region", (*path, SUCCESSORS))
        return self.labels[label]

    def _read_regions(self, node: Fields, path: Path) -> tuple[Region, ...]:
        regions = []
        for index, fields in enumerate(listed(node, "regions", path)):
            inner = (*path, "regions", index)
            if type(fields) is not dict:
                raise Mistake(f"a region is an object with `nodes`, not {shown(fields)}", inner)
            if self.depth == MAX_REGION_NESTING:
                raise Mistake(f"regions may nest at most {MAX_REGION_NESTING} deep", inner)
            regions.append(Scope(self.builder, inner, self).read(fields))
        return tuple(regions)

    def define(self, value: Value, id_: Id, path: Path) -> None:
        if type(id_) is not str:
            self.builder.largest_id = max(self.builder.largest_id, int(checked_id(id_, path)))
        value.id = id_
        name = str(id_)
        named = {name: value}
        if isinstance(value, Op) and value.results is not None:
            named = {name: value.results[0] if value.results else _NO_RESULT}
            named.update((f"{name}#{result.index}", result) for result in value.results)
        for name, meant in named.items():
            if name in self.values:
                raise Mistake(f"the id `{name}` is used twice", path, "give each input and node its own id")
            self.values[name] = meant

    def _operands(self, fields: Fields, key: str, path: Path) -> list[Value]:
        operands: list[Value] = []
        for name in listed(fields, key, path):
            if type(name) is not str:
                name = str(checked_id(name, (*path, key, len(operands))))
            value = self.values.get(name)
            if value is None or value is _NO_RESULT:
                operands.append(_UNSETTLED)
                use = Use(operands, len(operands) - 1, name, (*path, key))
                if not self._settle(use):
                    self.waiting.append(use)
            else:
                value.uses += 1
                operands.append(value)
        return operands

    def _settle(self, use: Use) -> bool:
        """Whether the id is one of this region's so far."""
        value = self.values.get(use.name)
        if value is None:
            base, mark, number = use.name.rpartition("#")
            if not (mark and number.isdecimal() and base in self.values):
                return False
            whole = self.values[base]
            value = whole if number == "0" or whole.form is _BROKEN else _NO_RESULT
        if value is _NO_RESULT:
            advice = "`types` lists a node's results, which are numbered from 0"
            self.builder.report(
                Mistake(f"there is no result `{use.name}`", (*use.path, use.position), advice)
            )
            return True
        value.uses += 1
        use.operands[use.position] = value
        return True

    def _settle_waiting(self) -> bool:
        """Whether any id was used above its definition."""
        count = len(self.waiting)
        self.waiting = [use for use in self.waiting if not self._settle(use)]
        return len(self.waiting) < count

    def _add_outputs(self, fields: Fields) -> None:
        outputs: list[Value] = []
        if fields.get("outputs") is None:
            self.block.add_outputs([v for op in self.block.ops for v in op.values if not v.uses])
            return
        try:
            outputs = self._operands(fields, "outputs", self.path)
        except Mistake as mistake:
            self.builder.report(mistake)
        op = Op(Form(OUTPUTS, {}, (), ()), (), self.block)
        self.block.ops.append(op)
        self.unsettled[op] = outputs

    def _finish(self) -> None:
        for use in self.waiting:
            advice = "an id names an input or a node of this graph, or of one that encloses it"
            self.builder.report(
                Mistake(f"nothing has the id `{use.name}`", (*use.path, use.position), advice)
            )
        for op, operands in self.unsettled.items():
            op.operands = tuple(operands)
            op.form = self.builder.forms.with_operands(op.form, op.operands)
        for scope in self.misordered:
            try:
                hoist(scope.block, self.builder.forms.declarations, (*scope.path, "nodes"))
            except Mistake as mistake:
                self.builder.report(mistake)
        # Scopes and this list refer to each other, and the collector may be paused.
        self.misordered.clear()
