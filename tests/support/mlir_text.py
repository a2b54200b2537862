"""What the MLIR tests and the MLIR fuzzer share."""

import subprocess

from rewrite_engine.formats.mlir import read_mlir, write_mlir
from rewrite_engine.formats.mlir.attributes import attribute_from_text
from rewrite_engine.formats.mlir.encoding import attribute_text
from rewrite_engine.ir.attributes import AttributeKind, AttributeSpec
from rewrite_engine.ir.data import LargeElements, Opaque, data_key
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.diagnostics import InputError, Source
from rewrite_engine.ir.graph import walk, walk_blocks
from rewrite_engine.ir.types import I64

UNDECLARED = Declarations(lambda _: None, ())

INT = AttributeKind("int", I64)
ELEMENTS = AttributeKind("elements")
ARRAY = AttributeKind("array", item=INT)
DIRECTION = AttributeKind("enum", cases=("EQ", "NE"), template="#stablehlo<comparison_direction {}>")
FASTMATH = AttributeKind(
    "flags",
    cases=("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"),
    all_cases="fast",
    template="#arith.fastmath<{}>",
)
GATHER = AttributeKind(
    "struct",
    fields=(
        AttributeSpec("offset_dims", AttributeKind("list", item=INT), ()),
        AttributeSpec("index_vector_dim", INT, 0),
    ),
    template="#stablehlo.gather<{}>",
)


def read(text):
    return read_mlir(Source("in.mlir", text), UNDECLARED)


def write(graph, declarations=UNDECLARED):
    return "".join(write_mlir(graph, declarations))


def normal_forms(mlir_opt, texts, *options):
    """What mlir-opt prints for each text, from one run."""
    command = [mlir_opt, "--allow-unregistered-dialect", "--mlir-print-op-generic", *options]
    marker = "// next text"
    command += [f"--split-input-file={marker}", f"--output-split-marker={marker}"]
    joined = f"\n{marker}\n".join(texts)
    done = subprocess.run(command, input=joined, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr[:2000]
    printed = [text.strip() for text in done.stdout.split(marker)]
    assert len(printed) == len(texts)
    return printed


def check_any_text(text):
    """Any text gives a located error, or a sound graph that survives writing. Returns whether it was read."""
    try:
        graph = read(text)
    except InputError as error:
        assert error.diagnostics[0].span is not None
        assert "in.mlir:" in str(error)
        return False
    ops = list(walk(graph.regions))
    values = [value for op in ops for value in op.values]
    values += [argument for block in walk_blocks(graph.regions) for argument in block.arguments]
    assert sum(value.uses for value in values) == sum(len(op.operands) for op in ops)
    for form in {op.form for op in ops}:
        for attribute in form.attributes.values():
            _check_attribute(attribute)
    written = write(graph)
    again = read(written)
    assert _outline(again) == _outline(graph)
    assert write(again) == written
    return True


def _check_attribute(attribute):
    for kind in (INT, ELEMENTS, ARRAY, DIRECTION, FASTMATH, GATHER):
        data = attribute.decode(kind)
        if isinstance(data, LargeElements):
            data.load()
    data = attribute.decode(None)
    hash(attribute.encoding())
    if attribute.encoding() is None and not isinstance(data, Opaque):
        try:
            rewritten = attribute_from_text(attribute_text(data))
        except ValueError:
            return  # it holds something opaque that is not well formed
        assert data_key(rewritten.decode(None)) == data_key(data)


def _outline(graph):
    """The graph without its names."""
    ops = list(walk(graph.regions))
    blocks = list(walk_blocks(graph.regions))
    values = [value for op in ops for value in op.values] + [arg for b in blocks for arg in b.arguments]
    numbers = {thing: number for number, thing in enumerate(values + blocks)}
    return [
        (
            (op.form.name, op.form.result_types, op.location, numbers[op.block], len(op.regions)),
            [numbers[thing] for thing in op.operands + op.successors],
            [(name, each.text, each.is_property) for name, each in op.form.attributes.items()],
        )
        for op in ops
    ]
