"""The names of values and blocks while a module is read, with MLIR's rules of scope."""

from typing import NamedTuple

from rewrite_engine.formats.mlir.scanner import Scanner
from rewrite_engine.ir.diagnostics import InputError
from rewrite_engine.ir.graph import Block, Op, Region, Value
from rewrite_engine.ir.types import Type


class Name(NamedTuple):
    """`x` or `x#1`, without its `%`, and where the `%` stands."""

    text: str
    position: int


class _EarlyUse(NamedTuple):
    op: Op
    index_: int
    name: Name


# Stands for an operand until its definition is read.
_NOT_YET = Value(None)


class RegionScope:
    """A region that is being read."""

    __slots__ = ("block", "labels", "outer_count", "region", "start", "wanted")

    def __init__(self, start: int, outer_count: int) -> None:
        self.region = Region()
        self.start = start
        self.outer_count = outer_count  # how many values were in scope when it opened
        self.block: Block | None = None  # the one that ops go into
        self.labels: dict[str, Block] = {}
        self.wanted: dict[str, int] = {}  # where each label that is not yet defined was first used

    def begin(self, block: Block) -> Block:
        self.region.blocks.append(block)
        self.block = block
        return block


class Scopes:
    """The regions that are open, innermost last, and the values that they define."""

    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.start = scanner.position
        self.open: list[RegionScope] = []
        # In order of definition, so a region's own come last. The first of a group is `x`, the next `x#1`.
        self.values: dict[str, Value] = {}
        self.early: dict[str, list[_EarlyUse]] = {}

    def enter(self) -> RegionScope:
        self.open.append(RegionScope(self.scanner.position, len(self.values)))
        return self.open[-1]

    def leave(self) -> Region:
        scope, values = self.open.pop(), self.values
        for label, position in scope.wanted.items():
            raise self.scanner.error(f"this region has no block `^{label}`", position, len(label) + 1)
        if not self.open and self.early:
            raise self._undefined(next(iter(self.early.values()))[0].name)
        if not scope.outer_count:
            values.clear()
        for _ in range(len(values) - scope.outer_count):
            values.popitem()
        return scope.region

    def successor(self, label: Name) -> Block:
        scope = self.open[-1]
        if label.text not in scope.labels:
            scope.labels[label.text] = Block(id_=label.text)
            scope.wanted[label.text] = label.position
        return scope.labels[label.text]

    def begin_block(self, label: Name) -> Block:
        block, scope = self.successor(label), self.open[-1]
        if scope.wanted.pop(label.text, None) is None:
            raise self._error(f"the block `^{label.text}` is defined twice in this region", label)
        return scope.begin(block)

    def connect(self, op: Op, names: list[Name]) -> None:
        """Gives `op` its operands; those that are defined further down come when they are."""
        operands = []
        for index, name in enumerate(names):
            value = self.values.get(name.text, _NOT_YET)
            if value is not _NOT_YET:
                self._count_use(value, op.form.operand_types[index], name)
            elif (group := name.text.partition("#")[0]) in self.values:
                raise self._no_such_result(group, name)
            else:
                self.early.setdefault(group, []).append(_EarlyUse(op, index, name))
            operands.append(value)
        op.operands = tuple(operands)

    def define(self, name: Name, group: tuple[Value, ...]) -> None:
        if name.text in self.values:
            help = "a nested region cannot reuse the name of an outer value either"
            raise self._error(f"`%{name.text}` is defined twice", name, help)
        self.values[name.text] = group[0]
        for index in range(1, len(group)):
            self.values[f"{name.text}#{index}"] = group[index]
        if name.text in self.early:
            self._connect_early(name.text)

    def _connect_early(self, group: str) -> None:
        scope, waiting = self.open[-1], dict[Op, list[Value]]()
        scope.region.unordered = True
        for op, index, name in self.early.pop(group):
            if name.position < scope.start:
                raise self._out_of_scope(name)
            if name.text not in self.values:
                raise self._no_such_result(group, name)
            self._count_use(self.values[name.text], op.form.operand_types[index], name)
            if op not in waiting:
                waiting[op] = list(op.operands)
            waiting[op][index] = self.values[name.text]
        for op, operands in waiting.items():
            op.operands = tuple(operands)

    def _count_use(self, value: Value, stated: Type | None, name: Name) -> None:
        if stated is not value.type and stated and value.type and _certainly_differ(stated, value.type):
            raise self._error(f"`%{name.text}` is used as {stated}, but its type is {value.type}", name)
        value.uses += 1

    def _undefined(self, name: Name) -> InputError:
        group, before = name.text.partition("#")[0], self.scanner.text[self.start : name.position]
        if any(f"%{group}{after}" in before for after in (" =", "=", ":")):
            return self._out_of_scope(name)
        return self._error(f"`%{name.text}` is not defined", name)

    def _out_of_scope(self, name: Name) -> InputError:
        help = "a value is visible only in its own region and those nested in it"
        return self._error(f"`%{name.text}` is used outside the region that defines it", name, help)

    def _no_such_result(self, group: str, name: Name) -> InputError:
        count = 1
        while f"{group}#{count}" in self.values:
            count += 1
        return self._error(f"there is no `%{name.text}`: the last result is `%{group}#{count - 1}`", name)

    def _error(self, message: str, name: Name, help: str | None = None) -> InputError:
        return self.scanner.error(message, name.position, len(name.text) + 1, help)


def _certainly_differ(a: Type, b: Type) -> bool:
    """A layout, or a dialect's type, may have several spellings; only its dialect can compare those."""
    if a.kind != b.kind or a.shape != b.shape or len(a.members) != len(b.members):
        return True
    if a.kind == "opaque":
        return a.text[0] == "!" and "." in a.text and a.text.partition("<")[0] != b.text.partition("<")[0]
    if a.is_shaped:
        return _certainly_differ(a.elem, b.elem)
    return any(map(_certainly_differ, a.members, b.members)) if a.members else a is not b
