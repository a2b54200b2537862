"""Ops as text for people: a short term for one value, and a graph with one op to a line."""

from collections.abc import Iterable, Iterator
from itertools import count

from rewrite_engine.formats.notation import Notation, id_text, name_text
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.diagnostics import printable
from rewrite_engine.ir.graph import OUTPUTS, Block, Graph, Op, Region, Result, Value, walk_blocks
from rewrite_engine.ir.phrases import shortened

# A description is read in one line of a trace, however wide or shared the graph is.
MAX_DESCRIBED_OPS = 40
MAX_DESCRIBED_OPERANDS = 12
MAX_DESCRIBED_DATA = 60
# A listing shows more, but not megabytes of weights.
MAX_LISTED_DATA = 400
# Deeper regions are indented no further, so that the text does not grow with the square of the depth.
MAX_INDENT = 64


def describe_value(value: Value, declarations: Declarations, depth: int = 2, uses: Iterable[str] = ()) -> str:
    """A term of `depth` levels of ops, whose leaves are ids and numbers. An op with no id, as rules make
    them, is spelled out at any depth."""
    notation = Notation(declarations, uses)
    budget = iter(range(MAX_DESCRIBED_OPS))

    def describe(value: Value, depth: int) -> str:
        if isinstance(value, Result):
            return (depth <= 0 and id_text(value)) or f"{describe(value.op, depth)}[{value.index}]"
        if not isinstance(value, Op):
            return id_text(value) or "_"
        if (constant := notation.constant_text(value.form)) is not None:
            return shortened(constant, MAX_DESCRIBED_DATA)
        name = _op_text(value, notation)
        if (depth <= 0 and value.id is not None) or next(budget, None) is None:
            return id_text(value) or f"{name}(...)"
        items = [describe(operand, depth - 1) for operand in value.operands[:MAX_DESCRIBED_OPERANDS]]
        items += ["..."] * (len(value.operands) > len(items))
        items += notation.attribute_texts(value.form, MAX_DESCRIBED_DATA)[:MAX_DESCRIBED_OPERANDS]
        return f"{name}({', '.join(items + ['regions=...'] * bool(value.regions))})"

    return describe(value, depth)


def _op_text(op: Op, notation: Notation) -> str:
    return "outputs" if op.form.name == OUTPUTS else name_text(notation.op_name(op.form.name))


def write_listing(graph: Graph, declarations: Declarations, uses: Iterable[str] = ()) -> list[str]:
    """The lines, each with its line break. Values keep their ids, so that two listings can be compared."""
    listing = _Listing(graph, Notation(declarations, uses))
    lines: list[str] = []
    for index, region in enumerate(graph.regions):
        lines += ["-----\n"] * bool(index)
        stack = [listing.region(region)]
        while stack:
            item = next(stack[-1], None)
            if item is None:
                stack.pop()
            elif isinstance(item, Region):
                stack.append(listing.region(item))
            else:
                lines.append(f"{' ' * min(2 * len(stack) - 2, MAX_INDENT)}{printable(item)}\n")
    return lines


class _Listing:
    def __init__(self, graph: Graph, notation: Notation) -> None:
        self.notation = notation
        blocks = walk_blocks(graph.regions)
        taken = {value.id for block in blocks for value in (*block.arguments, *block.ops)}
        self._fresh = (name for number in count(1) if (name := f"t{number}") not in taken)
        self._names: dict[Value, str] = {}

    def name(self, value: Value) -> str:
        if isinstance(value, Result):
            return id_text(value) or f"{self.name(value.op)}[{value.index}]"
        if value not in self._names:
            self._names[value] = id_text(value) or next(self._fresh)
        return self._names[value]

    def region(self, region: Region) -> Iterator[str | Region]:
        """Its lines, and each nested region in its place."""
        labels = {block: f"^{block.id or f'bb{index}'}" for index, block in enumerate(region.blocks)}
        for block in region.blocks:
            if len(region.blocks) > 1:
                yield f"{labels[block]}:"
            for value in block.arguments:
                yield f"in {self.name(value)}" + (f": {value.type}" if value.type else "")
            for op in block.ops:
                if op.form.name != OUTPUTS:
                    yield self._line(op, labels) + " {" * bool(op.regions)
                elif op.operands:
                    yield f"out {', '.join(map(self.name, op.operands))}"
                for inner in op.regions:
                    yield inner
                    yield "}" if inner is op.regions[-1] else "} {"

    def _line(self, op: Op, labels: dict[Block, str]) -> str:
        constant = self.notation.constant_text(op.form)
        items = [*map(self.name, op.operands), *self.notation.attribute_texts(op.form, MAX_LISTED_DATA)]
        arguments = ", ".join(items) if constant is None else shortened(constant, MAX_LISTED_DATA)
        named = op.results if op.results and op.results[0].id is not None else (op,)
        line = f"{', '.join(map(self.name, named))} = " if op.values else ""
        line += f"{_op_text(op, self.notation)}({arguments})"
        if op.successors:
            line += f" -> {', '.join([labels.get(block, '^?') for block in op.successors])}"
        if any(value.type for value in op.values):
            line += f" : {', '.join([str(value.type or '?') for value in op.values])}"
        return line
