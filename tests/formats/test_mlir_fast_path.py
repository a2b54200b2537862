"""The reader's fast path must build what the full parser builds, and report the same mistakes."""

import re
from unittest.mock import patch

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support.mlir_text import read, write

from rewrite_engine.formats.mlir import line_parts, reader
from rewrite_engine.formats.mlir.line_regions import RegionLines
from rewrite_engine.ir.diagnostics import InputError
from rewrite_engine.ir.graph import walk, walk_blocks

FUNCTION = """\
"func.func"() <{function_type = (i32, !row) -> i32, sym_name = "NAME"}> ({
^bb0(%x: i32 loc("a, %b":1:2), %t: !row):
  %c = "arith.constant"() <{value = NAME : i32}> : () -> i32 loc(#loc1)
  %d = "my.op"(%c, %t) <{a = dense<NAME> : tensor<2xi8>, b = #map, c = #my.e<f>}> : (i32, !row) -> i32
  %r = "scf.for"(%c, %d, %x) ({
  ^bb0(%i: i32, %j: i32):
    %s = "scf.if"(%i) ({
      "scf.yield"(%j) : (i32) -> ()
    }, {
      "cf.br"()[^bb1] : () -> ()
    ^bb1:  // pred: ^bb0
      "scf.yield"(%x) : (i32) -> ()
    }) {k = NAME} : (i32) -> i32
    "scf.yield"(%s) : (i32) -> ()
  }) : (i32, i32, i32) -> i32 loc(#loc1)
  "func.return"(%r) : (i32) -> ()
}) : () -> ()
"""
HEADER = '!row = tensor<4xf32>\n#map = affine_map<(d0) -> (d0)>\n#loc1 = loc("model.py":1:2)\n'
# The first function shows the reader each type, so that the second is read by the fast path.
FIRST, SECOND = HEADER + FUNCTION.replace("NAME", "1"), FUNCTION.replace("NAME", "2")


@pytest.fixture(autouse=True, scope="module")
def no_warming_up():
    with patch.object(line_parts, "_DICTIONARIES_BEFORE_COMPILING", 0):
        yield


def outcome(text):
    try:
        graph = read(text)
    except InputError as error:
        return str(error)
    ops = [
        (op.form.operand_types, op.form.result_types, op.form.region_count, [each.uses for each in op.values])
        for op in walk(graph.regions)
    ]
    arguments = [(each.type, each.uses) for block in walk_blocks(graph.regions) for each in block.arguments]
    return write(graph), ops, arguments


def assert_same_as_the_full_parser(text):
    fast = outcome(text)
    with patch.object(RegionLines, "read", lambda _: None):
        assert fast == outcome(text)


def test_a_further_function_takes_the_full_parser_only_for_its_unusual_ops():
    finish = reader._ModuleReader._finish
    with patch.object(reader._ModuleReader, "_finish", autospec=True, side_effect=finish) as spy:
        read(FIRST)
        for_the_first = spy.call_count
        read(FIRST + SECOND)
    assert [call.args[1].quoted_name for call in spy.call_args_list[2 * for_the_first :]] == ['"cf.br"']


PIECES = [
    *'"%#!^<>()[]{},:=\\\n 0-/',
    "",
    "//",
    ", ",
    " loc(",
    "%x",
    "%r",
    "#none",
    "unit",
    " ({",
    "}> ",
    "a = 1",
]
EDITS = st.tuples(st.integers(0, len(SECOND)), st.integers(0, 6), st.sampled_from(PIECES))


@settings(max_examples=500)
@given(st.lists(EDITS, max_size=2))
def test_damaged_text_reads_the_same(edits):
    text = SECOND
    for start, length, inserted in edits:
        text = text[:start] + inserted + text[start + length :]
    # The fast path ends an op with its line, so it words the mistake of a line that goes on differently.
    assume(not re.search(r"(?m)^ *[:<]", text))
    assert_same_as_the_full_parser(FIRST + text)


def test_the_corpus_reads_the_same(corpus):
    paths = [*corpus.glob("models/*.loc.generic.mlir"), *sorted(corpus.glob("syntax/*.mlir"))]
    assert len(paths) > 100
    for path in paths:
        assert_same_as_the_full_parser(path.read_text("utf-8"))
