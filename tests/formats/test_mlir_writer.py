import pytest
from support.mlir_text import ARRAY, DIRECTION, ELEMENTS, normal_forms, read, write

from rewrite_engine.ir.attributes import AttributeKind, AttributeSpec, PlainAttribute
from rewrite_engine.ir.copying import copy_regions
from rewrite_engine.ir.data import Opaque
from rewrite_engine.ir.declarations import Declarations, Dialect, Signature, Slot
from rewrite_engine.ir.diagnostics import InputError
from rewrite_engine.ir.graph import Block, Form, Graph, Op, Region, Value
from rewrite_engine.ir.types import parse_type

I32 = parse_type("i32")


def declare(name, operands=(), **kinds):
    blank = Signature(*[()] * len(Signature._fields))
    attributes = {key: AttributeSpec(key, kind) for key, kind in kinds.items()}
    signatures = {name: blank._replace(name=name, operands=operands, attributes=attributes)}
    return Declarations(lambda _: None, (), Dialect(signatures, {}, None))


def new_op(name, operands=(), types=(I32,), id_=None, **data):
    attributes = {
        key: item if hasattr(item, "decode") else PlainAttribute(item) for key, item in data.items()
    }
    return Op(
        Form(name, attributes, tuple(value.type for value in operands), types), tuple(operands), id_=id_
    )


def graph_of(*ops, inputs=(), outputs=()):
    block = Block(inputs)
    for op in ops:
        block.append(op)
    block.add_outputs(outputs)
    return Graph([Region([block])], "json")


def test_a_graph_with_inputs_or_outputs_becomes_a_function(mlir_opt):
    x = Value(I32, "my x")
    one = new_op("arith.constant", id_=7, value=1)
    total = new_op("add", [x, one], id_="total")
    text = write(
        graph_of(one, total, inputs=[x], outputs=[total, x]), declare("arith.constant", value=ELEMENTS)
    )
    assert text == (
        '"builtin.module"() ({\n'
        '  "func.func"() <{function_type = (i32) -> (i32, i32), sym_name = "main"}> ({\n'
        "  ^bb0(%new0: i32):\n"
        '    %7 = "arith.constant"() <{value = 1 : i32}> : () -> i32\n'
        '    %total = "add"(%new0, %7) : (i32, i32) -> i32\n'
        '    "func.return"(%total, %new0) : (i32, i32) -> ()\n'
        "  }) : () -> ()\n"
        "}) : () -> ()\n"
    )
    assert '"add"' in normal_forms(mlir_opt, [text])[0]


def test_a_graph_without_them_is_written_as_it_is():
    module = new_op("builtin.module", types=())
    module.regions = graph_of().regions
    assert write(graph_of(module)) == '"builtin.module"() ({\n^bb0:\n}) : () -> ()\n'


def test_declared_attributes_are_properties_in_their_own_encoding():
    unit = AttributeKind("unit")
    declarations = declare("my.op", axes=ARRAY, on=unit, off=unit)
    op = new_op("my.op", types=(), axes=(1,), on=True, off=False, other=(1,))
    expected = '"my.op"() <{axes = array<i64: 1>, on}> {other = [1]} : () -> ()\n'
    assert write(graph_of(op), declarations) == expected


def test_attributes_that_are_handed_on_take_the_new_op_s_encoding():
    graph = read(
        '#one = 1 : i8\n"mhlo.op"() <{axes = dense<1> : tensor<2xi64>,'
        " direction = #mhlo<comparison_direction NE>, other = #one}> : () -> ()"
    )
    graph.entry.ops = [new_op("my.op", types=(), **graph.entry.ops[0].form.attributes)]
    assert write(graph, declare("my.op", axes=ARRAY, direction=DIRECTION)).splitlines()[1] == (
        '"my.op"() <{axes = array<i64: 1, 1>, direction = #stablehlo<comparison_direction NE>}>'
        " {other = 1 : i8} : () -> ()"
    )


def test_several_groups_get_their_sizes(mlir_opt):
    declarations = declare("memref.alloc", (Slot("sizes", "variadic"), Slot("symbols", "variadic")))
    size = Value(parse_type("index"))
    alloc = new_op("memref.alloc", [size], (parse_type("memref<?xf32>"),))
    text = write(graph_of(alloc, inputs=[size]), declarations)
    assert "<{operandSegmentSizes = array<i32: 1, 0>}>" in normal_forms(mlir_opt, [text])[0]


def test_a_constant_with_no_result_has_the_shape_of_its_buffer():
    buffer = Value(parse_type("memref<2xi1>"))
    op = new_op("lmhlo.constant", [buffer], (), value=(True, False))
    text = write(graph_of(op, inputs=[buffer]), declare("lmhlo.constant", value=ELEMENTS))
    assert "value = dense<[true, false]> : tensor<2xi1>" in text


NESTED = """\
"a.r"() ({
  %x = "a.inner"() : () -> i32
  %p:2 = "a.pair"(%x) : (i32) -> (i32, i32)
  "a.use"(%p#1) : (i32) -> ()
}) : () -> ()
%x = "a.outer"() : () -> i32
%p = "a.outer"() : () -> i32
%new0 = "a.last"(%x) : (i32) -> i32
"""


def test_names_that_come_to_clash_are_replaced(mlir_opt):
    graph = read(NESTED)
    holder, x, p, last = graph.entry.ops
    graph.entry.ops = [x, p, holder, last]
    text = write(graph)
    assert '%new2:2 = "a.pair"(%new1)' in text
    assert '"a.use"(%new2#1)' in text
    assert '%new0 = "a.last"(%x)' in text
    assert normal_forms(mlir_opt, [text]) != [""]


def test_a_nested_name_cannot_capture_an_early_use():
    graph = read(NESTED)
    holder, x, p, last = graph.entry.ops
    graph.entry.ops, graph.regions[0].unordered = [last, holder, x, p], True
    assert read(write(graph)).entry.ops[0].operands[0].form.name == "a.outer"


def test_a_region_copied_into_itself_gets_new_names():
    graph = read(NESTED)
    regions = graph.entry.ops[0].regions
    inner = new_op("a.r", types=())
    inner.regions = copy_regions(regions, lambda form: form, keep_ids=True)
    regions[0].blocks[0].append(inner)
    assert read(write(graph)).count_ops() == 11


def test_hostile_names_stay_text(mlir_opt):
    name = 'a.b"() : () -> ()\n"c.d'
    op = new_op(name, id_="x = %y", **{"k} {": '"\n'})
    [printed] = normal_forms(mlir_opt, [write(graph_of(op))])
    [again] = read(printed).entry.ops[0].regions[0].blocks[0].ops
    assert (again.form.name, again.form.attributes["k} {"].decode(None)) == (name, '"\n')


def changed(op, **fields):
    for name, value in fields.items():
        setattr(op, name, value)
    return op


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (graph_of(new_op("f", types=(None,), id_="t")), r"(?s)`f` op `t` .* has no type.*`e: T`"),
        (graph_of(inputs=[Value(None, "x")]), "the input `x` .* has no type"),
        (graph_of(changed(new_op("f"), extra={"colour": 1})), "no place for the key `colour`"),
        (graph_of(changed(new_op("f"), location='loc("a") "b.c"()')), "is malformed"),
        (graph_of(new_op("f", types=(parse_type("() -> i32 i32"),))), "is malformed"),
        (graph_of(new_op("f", a=(Opaque("null"),))), "attribute `a`, MLIR has no attribute `null`"),
        (graph_of(new_op("f", a=Opaque("1, b = 2"))), "attribute `a`, expected the end"),
        (graph_of(new_op("my.op", axes="x")), "attribute `axes`, 'x' is not array<i64>"),
        (graph_of(new_op("my.op", value=0.5)), "0.5 is not a whole number"),
        (
            graph_of(changed(new_op("f"), regions=graph_of(op := new_op("g"), outputs=[op]).regions)),
            "a region has outputs, where MLIR needs a terminator",
        ),
    ],
)
def test_what_mlir_cannot_express_is_named(graph, message):
    with pytest.raises(InputError, match=message):
        write(graph, declare("my.op", axes=ARRAY, value=ELEMENTS))
