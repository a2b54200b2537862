"""MLIR's generic form to a graph. Open regions are kept on a stack, so they may nest to any depth."""

import re
from typing import NamedTuple

from rewrite_engine.formats.mlir.aliases import Aliases, ExpansionBudget, ModuleText
from rewrite_engine.formats.mlir.forms import Entries, FormReader, is_op_name
from rewrite_engine.formats.mlir.line_parts import LineParts
from rewrite_engine.formats.mlir.line_regions import OpenLine, RegionLines
from rewrite_engine.formats.mlir.lines import read_location_aliases
from rewrite_engine.formats.mlir.scanner import BARE_NAME, LOCAL_NAME, SPACE, Scanner
from rewrite_engine.formats.mlir.scopes import Name, Scopes
from rewrite_engine.formats.mlir.strings import STRING
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.diagnostics import Diagnostic, InputError, Source, Span
from rewrite_engine.ir.graph import Block, Graph, Op, Region, Value
from rewrite_engine.ir.phrases import counted

SEPARATOR = "// -----"
SEPARATOR_LINE = rf"(?m)^[ \t]*{SEPARATOR}[ \t\r]*$"

_RESULTS = re.compile(rf"%({LOCAL_NAME})(?:\s*:\s*([0-9]{{1,18}}))?", re.A)
_OPERAND = re.compile(rf"%({LOCAL_NAME})(?:{SPACE}#0*([0-9]+))?", re.A)
_LABEL = re.compile(rf"\^({LOCAL_NAME})", re.A)
_ARGUMENT = re.compile(rf"%({LOCAL_NAME})", re.A)
_ALIAS = re.compile(rf"[#!](?:{LOCAL_NAME})", re.A)
_OP_NAME = re.compile(rf"{STRING}|{BARE_NAME}", re.A)


class MlirFile(NamedTuple):
    """The `source` of a graph that was read from MLIR."""

    tool: tuple[str, ...] | None = None  # what converted it from the custom form; None if it was generic
    has_locations: bool = True


class CustomFormError(InputError):
    """The text has an op in its dialect's own syntax."""


class _Header(NamedTuple):
    """All of an op that comes before its regions."""

    results: list[tuple[Name, int]]
    quoted_name: str
    position: int
    operands: list[Name]
    successors: tuple[Block, ...]
    properties: Entries | None
    regions: list[Region]


def read_mlir(source: Source, declarations: Declarations | None = None) -> Graph:
    """Reads the generic form, which says all that the graph needs: no declaration is looked up."""
    if "\r" in source.text:
        source = Source(source.name, source.text.replace("\r\n", "\n"))
    scanner, budget = Scanner(source), ExpansionBudget(len(source.text))
    parts = LineParts(FormReader(scanner, Aliases(budget)))
    regions, more = [], True
    while more:
        if parts.forms.aliases.definitions:
            parts = LineParts(FormReader(scanner, Aliases(budget)))
        region, more = _ModuleReader(parts).read()
        regions.append(region)
    return Graph(regions, "mlir", MlirFile())


class _ModuleReader:
    def __init__(self, parts: LineParts) -> None:
        self.forms = forms = parts.forms
        self.scanner = forms.scanner
        self.scopes = Scopes(self.scanner)
        self.module = ModuleText(forms.aliases)
        self.unfinished: list[_Header | OpenLine] = []  # the op of each open region but the top one
        self.lines = RegionLines(self.scopes, parts, self.unfinished)
        self.ops_before_footer = 0

    def read(self) -> tuple[Region, bool]:
        """The module, and whether another follows."""
        scanner, scopes = self.scanner, self.scopes
        top = scopes.enter().begin(Block())
        while True:
            self.lines.read()
            block = scopes.open[-1].block
            before = scanner.position
            letter = scanner.peek()
            if block is top and ((more := self._take_separator(before)) or not letter):
                break
            self._statement(letter, block, block is top)
        self.forms.check_locations(scopes.start)
        self._hoist_footer(top)
        region = scopes.leave()
        region.extra = self.module
        return region, more

    def _take_separator(self, start: int) -> bool:
        scanner = self.scanner
        if scanner.text.find(SEPARATOR, start, scanner.position) < 0:
            return False
        found = re.compile(SEPARATOR_LINE).search(scanner.text, start, scanner.position)
        if found is not None:
            scanner.position = found.end()
        return found is not None

    def _statement(self, letter: str, block: Block | None, at_top: bool) -> None:
        scanner = self.scanner
        if (
            letter == "l"
            and block
            and block.ops
            and not block.ops[-1].location
            and self._late_location(block)
        ):
            return
        if letter in ("%", '"') or letter.isidentifier():
            if block is None:
                self.scopes.open[-1].begin(Block())
            else:
                self._op(block)
        elif at_top and letter in ("#", "!"):
            self._alias()
        elif at_top and scanner.text.startswith("{-#", scanner.position):
            start = scanner.position
            scanner.skip_group()
            self.module.resources.append(scanner.text[start : scanner.position])
        elif at_top:
            raise scanner.expected("an op")
        elif letter == "^":
            self._block()
        else:
            scanner.expect("}", "an op or `}`")
            self._end_region()

    def _late_location(self, block: Block) -> bool:
        """The fast path ends an op with its line, but its location may be on the next."""
        block.ops[-1].location = self.forms.location()
        return block.ops[-1].location is not None

    def _alias(self) -> None:
        scanner, aliases = self.scanner, self.module.aliases
        found = scanner.token(_ALIAS, "the name of an alias")
        name, start = found[0], found.start()
        if name in aliases.definitions:
            raise scanner.error(f"the alias `{name}` is defined twice", start, len(name))
        scanner.expect("=")
        location = self.forms.location() if name[0] == "#" else None
        aliases.definitions[name] = location or scanner.term("an attribute" if name[0] == "#" else "a type")
        if location is None:
            try:
                aliases.expand(aliases.definitions[name])
            except ValueError as error:
                raise scanner.error(str(error), start, len(name)) from None
        self._hoist_footer(self.scopes.open[0].region.blocks[0])
        self.module.footer.append(f"{name} = {aliases.definitions[name]}")
        if location is not None:
            read_location_aliases(scanner, self.module)

    def _hoist_footer(self, top: Block) -> None:
        """Aliases that an op follows go above all ops, so that they stay above their uses."""
        if len(top.ops) > self.ops_before_footer:
            self.ops_before_footer = len(top.ops)
            self.module.header += self.module.footer
            self.module.footer.clear()

    def _name(self, pattern: re.Pattern[str], what: str) -> Name:
        found = self.scanner.token(pattern, what)
        return Name(found[1], found.start())

    def _block(self) -> None:
        scanner = self.scanner
        block = self.scopes.begin_block(self._name(_LABEL, "a block's name"))
        for _ in scanner.items(")") if scanner.take("(") else ():
            name = self._name(_ARGUMENT, "an argument, as in `%x: i32`")
            scanner.expect(":", "`:` and the argument's type")
            type_, spelling = self.forms.type()
            argument = Value(type_, name.text)
            argument.location = self.forms.location()
            if spelling != type_.text:
                argument.extra = spelling
            block.arguments.append(argument)
            self.scopes.define(name, (argument,))
        scanner.expect(":", "`:` after the block's name and arguments")

    def _op(self, block: Block) -> None:
        header = self._header([])
        if self.scanner.take("("):
            self.unfinished.append(header)
            self._begin_region()
        else:
            self._finish(header, block)

    def _header(self, regions: list[Region]) -> _Header:
        scanner = self.scanner
        results = self._results() if scanner.peek() == "%" else []
        name = scanner.token(_OP_NAME, "an op's name in quotes")
        if name[0][0] != '"':
            span = Span(scanner.source, name.start(), name.end())
            help = "`mlir-opt --mlir-print-op-generic` converts it"
            raise CustomFormError([Diagnostic(f"`{name[0]}` is not in the generic form", span, help)])
        scanner.expect("(", "`(` and the operands")
        operands = [self._operand() for _ in scanner.items(")")]
        successors = self._successors() if scanner.take("[") else ()
        properties = self.forms.properties()
        return _Header(results, name[0], name.start(), operands, successors, properties, regions)

    def _in_full(self, header: _Header | OpenLine) -> _Header:
        if isinstance(header, OpenLine):
            position, self.scanner.position = self.scanner.position, header.start
            header = self._header(header.regions)
            self.scanner.position = position
        return header

    def _results(self) -> list[tuple[Name, int]]:
        scanner = self.scanner
        results: list[tuple[Name, int]] = []
        while not results or scanner.take(","):
            found = scanner.token(_RESULTS, "a result's name")
            results.append((Name(found[1], found.start()), int(found[2] or 1)))
            if not results[-1][1]:
                raise scanner.error("a group has at least one result", found.start(2))
        scanner.expect("=")
        return results

    def _operand(self) -> Name:
        found = self.scanner.token(_OPERAND, "an operand, as in `%x`")
        return Name(found[1] if found[2] in (None, "0") else f"{found[1]}#{found[2]}", found.start())

    def _successors(self) -> tuple[Block, ...]:
        what = "a block, as in `^bb1`"
        return tuple([self.scopes.successor(self._name(_LABEL, what)) for _ in self.scanner.items("]")])

    def _begin_region(self) -> None:
        self.scanner.expect("{", "`{` and a region")
        self.scopes.enter()

    def _end_region(self) -> None:
        self.unfinished[-1].regions.append(self.scopes.leave())
        if self.scanner.take(","):
            self._begin_region()
        else:
            self.scanner.expect(")", "`,` or `)`")
            block = self.scopes.open[-1].block
            assert block is not None
            self._finish(self._in_full(self.unfinished.pop()), block)

    def _finish(self, header: _Header, block: Block) -> None:
        scanner, forms = self.scanner, self.forms
        name = scanner.unquoted(header.quoted_name, header.position)
        if not is_op_name(name):
            raise scanner.error(
                f"an op cannot be called {header.quoted_name}", header.position, len(header.quoted_name)
            )
        form = forms.form(name, header.properties, *forms.rest(), len(header.regions))
        self._check_count(header, "operand", len(header.operands), len(form.operand_types))
        op = Op(form, (), block)
        op.regions, op.successors, op.location = tuple(header.regions), header.successors, forms.location()
        self.scopes.connect(op, header.operands)
        if header.results:
            self._define_results(header, op)
        block.ops.append(op)

    def _define_results(self, header: _Header, op: Op) -> None:
        values, start = op.values, 0
        self._check_count(header, "result", sum([count for _, count in header.results]), len(values))
        op.id = header.results[0][0].text
        for name, count in header.results:
            if len(header.results) == len(values):
                values[start].id = name.text
            self.scopes.define(name, values[start : start + count])
            start += count

    def _check_count(self, header: _Header, noun: str, given: int, typed: int) -> None:
        if given != typed:
            message = f"this op has {counted(given, noun)}, but its type lists {typed}"
            raise self.scanner.error(message, header.position, len(header.quoted_name))
