"""A graph to MLIR's generic form."""

from typing import Any

from rewrite_engine.formats.mlir.aliases import ModuleText
from rewrite_engine.formats.mlir.foreign import as_module, check_expressible, resources_of
from rewrite_engine.formats.mlir.lines import MAX_SHARED_LINE
from rewrite_engine.formats.mlir.names import Names, block_labels
from rewrite_engine.formats.mlir.reader import SEPARATOR, MlirFile
from rewrite_engine.formats.mlir.templates import TYPE_HELP, Template, cannot_write, template
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.graph import Block, Form, Graph, Op, Region, Value
from rewrite_engine.ir.nesting import Work, drive

# Deeper regions are indented no further, so that the output does not grow with the square of the depth.
MAX_INDENT = 64
# Lines are joined in batches, since a million short strings take twice the memory of their text.
_BATCH = 2048


def write_mlir(graph: Graph, declarations: Declarations) -> list[str]:
    """The text, in pieces. Raises InputError, before giving any, if MLIR cannot express the graph."""
    writer = _Writer(declarations, was_read=isinstance(graph.source, MlirFile))
    if not writer.was_read:
        check_expressible(graph)
    for index, region in enumerate(graph.regions):
        if index:
            writer.lines.append(f"\n{SEPARATOR}\n\n")
        writer.write_module(region if writer.was_read else as_module(region, declarations))
        writer.lines += [f"{text}\n" for text in resources_of(region)]
    writer.flush()
    return writer.pieces


class _Writer:
    names: Names

    def __init__(self, declarations: Declarations, was_read: bool) -> None:
        self.declarations = declarations
        self.was_read = was_read  # from MLIR, so that its ids are well formed
        self.templates: dict[Form, Template] = {}
        self.lines: list[str] = []
        self.pieces: list[str] = []

    def flush(self) -> None:
        are_long = sum(map(len, self.lines)) > _BATCH * MAX_SHARED_LINE
        self.pieces += self.lines if are_long else ["".join(self.lines)]
        self.lines.clear()

    def write_module(self, region: Region) -> None:
        text = region.extra if isinstance(region.extra, ModuleText) else None
        if text is not None:
            self.lines += [f"{line}\n" for line in text.header]
        self.names = Names(region)
        self.names.enter(region)
        drive(self._ops(region.blocks[0], {}, ""))
        if text is not None:
            self.lines += [f"{line}\n" for line in (*text.footer, *text.resources)]

    def _template(self, op: Op) -> Template:
        made = template(op, self.declarations)
        # If the form lacks an operand's type, that may differ from op to op.
        if None not in op.form.operand_types and len(made[1]) + len(made[2]) < MAX_SHARED_LINE:
            self.templates[op.form] = made
        return made

    def _ops(self, block: Block, labels: dict[Block, str], indent: str) -> Work:
        names, write, known, was_read = self.names, self.lines.append, self.templates.get, self.was_read
        claim, name_of = names.live.setdefault, names.renamed.get
        count = len(block.ops) - (block.outputs is not None)
        for start in range(0, count, _BATCH):
            for op in block.ops[start : min(start + _BATCH, count)]:
                name, properties, rest = known(op.form) or self._template(op)
                id_: Any = op.id
                if was_read and id_ is not None and op.results is None and claim(id_, op) is op:
                    results = f"%{id_} = "
                else:
                    results = names.claim_results(op)
                operands = op.operands
                if len(operands) == 2:
                    left, right = operands
                    used = f"%{name_of(left, left.id)}, %{name_of(right, right.id)}"
                else:
                    used = ", ".join([f"%{name_of(each, each.id)}" for each in operands]) if operands else ""
                end = "\n" if op.location is None else f" {op.location}\n"
                if op.regions or op.successors or len(properties) > MAX_SHARED_LINE:
                    write(f"{indent}{results}{name}({used}){self._successors(op, labels)}")
                    write(properties)  # on its own, so that a large constant is not copied
                    if op.regions:
                        yield self._regions(op, indent)
                    write(f"{rest}{end}")
                else:
                    write(f"{indent}{results}{name}({used}){properties}{rest}{end}")
            if len(self.lines) >= _BATCH:
                self.flush()

    def _successors(self, op: Op, labels: dict[Block, str]) -> str:
        if not op.successors:
            return ""
        if not all(block in labels for block in op.successors):
            raise cannot_write(op, "a successor is no block of the region that holds it")
        return f"[{', '.join([labels[block] for block in op.successors])}]"

    def _regions(self, op: Op, indent: str) -> Work:
        write, inner = self.lines.append, indent + "  " if len(indent) < MAX_INDENT else indent
        for index, region in enumerate(op.regions):
            write(f"{indent}}}, {{\n" if index else " ({\n")
            outer_count, labels = self.names.enter(region), block_labels(region)
            for block in region.blocks:
                outputs = block.outputs
                if outputs:
                    help = "end the region with a node such as `scf.yield` that takes them as inputs"
                    raise cannot_write(op, "a region has outputs, where MLIR needs a terminator", help)
                is_empty = len(block.ops) == (outputs is not None)
                if block.arguments or block.id is not None or is_empty or len(region.blocks) > 1:
                    arguments = ", ".join(map(self._argument, block.arguments))
                    write(
                        f"{indent}{labels[block]}({arguments}):\n"
                        if arguments
                        else f"{indent}{labels[block]}:\n"
                    )
                yield self._ops(block, labels, inner)
            self.names.leave(outer_count)
        write(f"{indent}}})")

    def _argument(self, value: Value) -> str:
        if value.type is None:
            raise cannot_write(value, "it has no type", TYPE_HELP)
        type_ = value.extra if self.was_read and value.extra else value.type.text
        text = f"{self.names.claim(value)}: {type_}"
        return f"{text} {value.location}" if value.location else text
