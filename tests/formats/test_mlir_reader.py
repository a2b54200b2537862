import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.mlir_text import UNDECLARED, check_any_text, normal_forms, read, write

from rewrite_engine.formats.json_graph import read_json, write_json
from rewrite_engine.ir.diagnostics import InputError, Source
from rewrite_engine.ir.graph import walk
from rewrite_engine.ir.types import parse_type

PROGRAM = """\
!row = tensor<4xf32>
#map = affine_map<(d0) -> (d0)>
#loc1 = loc("model.py":1:2)
"func.func"() <{function_type = (!row, i1) -> !row, sym_name = "f"}> ({
^entry(%x: !row loc(#loc1), %c: i1):
  %pair:2 = "my.split"(%x) <{axis = 0 : i8}> {"odd key" = #map, flag} : (!row) -> (!row, i32) loc(#loc2)
  %a, %b = "my.split"(%pair#0) <{}> : (!row) -> (!row, i32)
  %sum = "arith.addi"(%pair#1, %b) : (i32, i32) -> i32 loc("x"(#loc1))
  "cf.br"(%a)[^exit] : (!row) -> ()
^exit(%r: !row):
  "my.both"() <{k = 1}> ({
  }, {
  ^empty:
  }) {k = dense_resource<blob> : tensor<1xi32>} : () -> ()
  "my.whole"() <[1, "a, b"]> : () -> ()
  "func.return"(%r) : (!row) -> ()
}) : () -> ()
#loc2 = loc(callsite(#loc1 at #loc1))
{-#
  dialect_resources: {builtin: {blob: "0x0400000001000000"}}
#-}
"""
DEFINE = '%x = "a.b"() : () -> i32\n'
USE = '"a.c"(%x) : (i32) -> ()\n'


def test_untouched_text_comes_out_as_it_went_in(mlir_opt):
    assert write(read(PROGRAM)) == PROGRAM
    assert "my.whole" in normal_forms(mlir_opt, [PROGRAM])[0]


def test_a_program_survives_a_trip_through_json(mlir_opt):
    as_json = "".join(write_json(read(PROGRAM), UNDECLARED))
    back = write(read_json(Source("in.json", as_json), UNDECLARED))
    before, after = normal_forms(mlir_opt, [PROGRAM, back])
    assert after == before
    assert 'loc(callsite("model.py":1:2 at "model.py":1:2))' in back


def test_comments_go_from_attributes_but_not_from_a_dialect_s_own_syntax():
    text = '"a.b"() {a = [dense // one\n<1> : tensor<i8>, "//", #my<x // y\n>]} : () -> ()\n'
    assert write(read(text)) == text.replace("// one", "")


def test_a_location_in_a_comment_is_not_read():
    assert read('"a.b"() : () -> () // was loc(#gone)').entry.ops[0].location is None


def test_the_graph_has_expanded_types_and_counted_uses():
    _, split, halves, total, branch, *_ = walk(read(PROGRAM).regions)
    assert split.results[0].type is parse_type("tensor<4xf32>")
    assert (split.id, total.id, total.location) == ("pair", "sum", 'loc("x"(#loc1))')
    assert total.operands == (split.results[1], halves.results[1])
    assert [result.uses for result in split.results] == [1, 1]
    assert branch.successors[0].id == "exit"


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("  ", "\t"),
        lambda text: text.rstrip(),
        lambda text: text.replace(") : (", ') // a comment, with ) and "\n : ('),
        lambda text: text.replace("i32 loc(", "i32\n loc("),
    ],
    ids=["crlf", "tabs", "no last newline", "comments", "location on the next line"],
)
def test_files_as_people_save_them(change):
    assert write(read(change(PROGRAM))).split() == PROGRAM.split()


@pytest.mark.parametrize("text", ["", "\n", "// nothing"])
def test_an_empty_file_is_an_empty_module(text):
    assert write(read(text)) == ""


def test_alike_ops_share_a_form_whatever_their_locations():
    text = DEFINE + "".join(f'%{n} = "a.c"(%x) : (i32) -> i32 loc("f":{n}:1)\n' for n in range(3))
    _, *ops = read(text).entry.ops
    assert len({op.form for op in ops}) == 1
    assert [op.location for op in ops] == [f'loc("f":{n}:1)' for n in range(3)]


def test_each_module_has_its_own_names_and_aliases():
    modules = [f'!t = {type_}\n%x = "a.b"() : () -> !t\n' for type_ in ("i32", "f32")]
    text = "\n// -----\n\n".join(modules)
    graph = read(text)
    assert [region.blocks[0].ops[0].type.text for region in graph.regions] == ["i32", "f32"]
    assert write(graph) == text


def test_a_ruled_comment_is_no_separator():
    assert len(read(f"{DEFINE}// ----------\n{USE}").regions) == 1


def test_an_alias_between_ops_stays_above_its_use():
    text = write(read(f'{DEFINE}#a = 1\n"a.c"() {{a = #a}} : () -> ()\n'))
    assert text.startswith("#a = 1\n")


def test_use_before_definition_marks_the_defining_region():
    graph = read(f'"a.r"() ({{ {USE} }}) : () -> ()\n{DEFINE}')
    outer, definition = graph.entry.ops
    assert outer.regions[0].blocks[0].ops[0].operands == (definition,)
    assert (graph.regions[0].unordered, outer.regions[0].unordered, definition.uses) == (True, False, 1)
    assert not read(DEFINE + USE).regions[0].unordered


def test_two_spellings_of_a_layout_are_not_a_mismatch():
    text = '%x = "a.b"() : () -> memref<4xf32, 0>\n"a.c"(%x) : (memref<4xf32>) -> ()\n'
    assert write(read(text)) == text


def test_regions_nest_deeply_in_linear_space():
    depth = 10_000
    graph = read(DEFINE + '"a.r"() ({\n' * depth + USE + "}) : () -> ()\n" * depth)
    text = write(graph)
    assert len(text) < 200 * depth
    assert read(text).count_ops() == depth + 2


def test_a_location_may_be_a_long_call_stack():
    location = "loc(" + 'callsite("f" at ' * 500 + '"g"' + ")" * 501
    assert read(f'"a.b"() : () -> () {location}').entry.ops[0].location == location


def test_a_long_chain_of_location_aliases_expands():
    chain = "".join(f'#loc{n + 1} = loc("f"(#loc{n}))\n' for n in range(1500))
    aliases = read(f"#loc0 = loc(unknown)\n{chain}").regions[0].extra.aliases
    assert aliases.expand("loc(#loc1500)") == "loc(" + '"f"(' * 1500 + "unknown" + ")" * 1501


DOUBLING = "#a0 = [1]\n" + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        (USE, "1:7", "`%x` is not defined"),
        (DEFINE + DEFINE, "2:1", "`%x` is defined twice"),
        (f'{DEFINE}"a.r"() ({{\n{DEFINE}}}) : () -> ()', "3:1", "`%x` is defined twice"),
        (f'"a.r"() ({{\n{DEFINE}}}) : () -> ()\n{USE}', "4:7", "outside the region that defines it"),
        (f'{USE}"a.r"() ({{\n{DEFINE}}}) : () -> ()', "1:7", "outside the region that defines it"),
        (f"{DEFINE}// -----\n{USE}", "3:7", "`%x` is not defined"),
        (DEFINE + USE.replace("i32", "f32"), "2:7", "is used as f32, but its type is i32"),
        (USE.replace("i32", "f32") + DEFINE, "1:7", "is used as f32, but its type is i32"),
        (DEFINE + USE.replace("%x", "%x#1"), "2:7", "there is no `%x#1`"),
        (DEFINE + USE + USE.replace("%x", "%x, %x"), "3:1", "has 2 operands, but its type lists 1"),
        (DEFINE.replace("%x", "%x:99999999999"), "1:18", "has 99,999,999,999 results, but its type lists 1"),
        ('%x = "a.b"() : () -> ()', "1:6", "has 1 result, but its type lists 0"),
        ('%x:0 = "a.b"() : () -> ()', "1:4", "at least one result"),
        ('"a.r"() ({\n"a.br"()[^gone] : () -> ()\n}) : () -> ()', "2:10", "no block `^gone`"),
        ('"a.r"() ({\n^b:\n^b:\n}) : () -> ()', "3:1", "`^b` is defined twice"),
        ('"a.r"() ({\n' + DEFINE, "2:25", "the file ends here"),
        ('"a.b"() {a = [1, 2', "1:14", "this `[` is never closed"),
        ('"a.b"() {a = [1)} : () -> ()', "1:16", "expected `]`, found `)`"),
        ('"a.b"() {a = "x} : () -> ()\n', "1:14", "string is not closed"),
        ('"a.b"() {a, a} : () -> ()', "1:13", "`a` is given twice"),
        ('"a.b"() {a = #gone} : () -> ()', "1:14", "the alias `#gone` is not defined"),
        ('"a.b"() : () -> !gone', "1:17", "the alias `!gone` is not defined"),
        ('"a.b"() : () -> () loc(#gone)', "1:24", "the alias `#gone` is not defined"),
        ("#a = 1\n#a = 2", "2:1", "the alias `#a` is defined twice"),
        ("#a = [#a]", "1:1", "defined by itself"),
        (DOUBLING, "19:1", "may expand to at most"),
        ('"a.b"() {a = ' + "[" * 200 + "]" * 200 + "} : () -> ()", "1:114", "at most 100 deep"),
        ('"a.b"() : () -> f33', "1:17", "`f33` is not a type"),
        ('"a.b"() : i32', "1:11", "expected the op's types"),
        ('"a.b"()\n"a.b"()', "2:1", "expected `:` and the op's types"),
        ('"<outputs>"() : () -> ()', "1:1", "an op cannot be called"),
        ('{"nodes": []}', "1:1", "expected an op"),
        ("module {}", "1:1", "`module` is not in the generic form"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes_are_located(text, place, message):
    with pytest.raises(InputError) as caught:
        read(text)
    [diagnostic] = caught.value.diagnostics
    assert message in diagnostic.message
    assert repr(diagnostic.span) == f"in.mlir:{place}"


def test_every_truncation_is_an_error_or_a_whole_program():
    readable = [end for end in range(len(PROGRAM)) if check_any_text(PROGRAM[:end])]
    function = range(PROGRAM.index('"func.func"') + 1, PROGRAM.index("#loc2 ="))
    assert not set(readable) & set(function)


EDITS = st.tuples(
    st.integers(0, len(PROGRAM)),
    st.integers(0, 8),
    st.sampled_from([*'"%#!^<>()[]{},:=\\\n 0-', "", "//", "loc(", "%x", "\n// -----\n"]),
)


@settings(max_examples=500)
@given(st.lists(EDITS, max_size=3))
def test_damaged_text_gives_a_located_error_or_a_sound_graph(edits):
    text = PROGRAM
    for start, length, inserted in edits:
        text = text[:start] + inserted + text[start + length :]
    assert check_any_text(text) or text != PROGRAM
