"""Clean-up and rewriting where there are regions, branches and cycles."""

import pytest
from support.notation import checked_apply, op_names, rewrite_mlir, rules_of
from support.programs import (
    RETURN,
    YIELD,
    binary,
    branch,
    constant,
    fork,
    function,
    jump,
    loop,
    region_op,
    store,
    use,
)

from rewrite_engine.formats.mlir import read_mlir
from rewrite_engine.ir.diagnostics import Source

IDENTITY = "arith.addi(x, 0) => x"


def product(name):
    return f"{binary(name, 'muli', 'x', 'y')}\n{use(name)}"


@pytest.mark.parametrize(
    ("body", "left"),
    [
        ([product("a"), loop(product("b"))], 1),
        ([loop(product("a")), product("b")], 2),
        ([branch([product("a")], [product("b")])], 2),
        ([product("a"), region_op("my.isolated", "", "", [product("b"), product("c")]), product("d")], 2),
        ([product("a"), fork("l", "r"), "^l:", product("b"), jump("r"), "^r:", product("c")], 1),
        ([fork("l", "r"), "^l:", product("b"), jump("r"), "^r:", product("c")], 2),
        (
            [
                jump("first"),
                "^second:",
                product("a"),
                RETURN,
                "^first:",
                product("b"),
                jump("second"),
                "^dead:",
            ],
            1,
        ),
    ],
)
def test_equal_ops_merge_where_one_dominates(body, left):
    assert op_names(rewrite_mlir("", function(*body, RETURN))).count("arith.muli") == left


def test_ops_that_differ_only_in_spelling_merge():
    flagless = '%b = "arith.muli"(%x, %y) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32'
    flagged = flagless.replace("none", "nsw").replace("%b", "%c")
    result = rewrite_mlir("", function(product("a"), flagless, use("b"), flagged, use("c"), RETURN))
    assert op_names(result).count("arith.muli") == 2


def test_attributes_of_different_types_keep_ops_apart():
    ops = [
        f'%{type_} = "arith.muli"(%x, %y) {{my.n = 1 : {type_}}} : (i32, i32) -> i32'
        for type_ in ("i8", "i16")
    ]
    assert op_names(rewrite_mlir("", function(*ops, use("i8"), use("i16"), RETURN))).count("arith.muli") == 2


def chosen(result, *body):
    arm = "{\n" + "\n".join(body) + '\n"scf.yield"(%r) : (i32) -> ()\n}'
    return f'%{result} = "scf.if"(%p) ({arm}, {arm}) : (i1) -> i32\n{use(result)}'


def test_ops_with_regions_merge_if_their_bodies_are_equal_and_pure():
    add, subtract = binary("r", "addi", "x", "y"), binary("r", "subi", "x", "y")
    body = [chosen("a", add), chosen("b", subtract), chosen("c", add), chosen("d", subtract)]
    assert op_names(rewrite_mlir("", function(*body, RETURN))).count("scf.if") == 2
    body = [chosen("a", store(), add), chosen("b", store(), add)]
    assert op_names(rewrite_mlir("", function(*body, RETURN))).count("scf.if") == 2


def test_an_unused_op_goes_unless_its_regions_have_effects():
    text = function(loop(loop(binary("a", "muli", "x", "y"))).replace("%k", "%j", 1), loop(store()), RETURN)
    assert op_names(rewrite_mlir("", text)) == [
        "func.func",
        "scf.for",
        "memref.store",
        "scf.yield",
        "func.return",
    ]
    assert op_names(rewrite_mlir("store(_, _, _) => erase", text)) == ["func.func", "func.return"]


def test_an_unreachable_block_is_left_as_it_is_but_keeps_valid_operands():
    dead = ["^dead:", binary("self", "addi", "self", "zero"), binary("unused", "addi", "a", "zero"), RETURN]
    result = rewrite_mlir(
        IDENTITY, function(constant("zero", 0), binary("a", "addi", "x", "zero"), RETURN, *dead)
    )
    assert '"arith.addi"(%self, %zero)' in result
    assert '"arith.addi"(%x, %zero)' in result
    assert "%a =" not in result


def test_a_graph_region_is_rewritten_operands_first_and_keeps_its_order_and_cycles():
    ops = [
        use("late"),
        binary("hen", "addi", "egg", "zero"),
        binary("late", "addi", "early", "zero"),
        binary("egg", "muli", "hen", "late"),
        '%early = "my.source"() : () -> i32',
        constant("zero", 0),
    ]
    result = rewrite_mlir(IDENTITY, region_op("my.netlist", "", "", ops))
    assert op_names(result) == [
        "my.netlist",
        "my.use",
        "arith.addi",
        "arith.muli",
        "my.source",
        "arith.constant",
    ]
    assert '"my.use"(%early)' in result
    assert '"arith.muli"(%hen, %early)' in result


def test_regions_move_from_the_root_and_are_copied_from_an_op_that_stays():
    body = [constant("zero", 0), binary("a", "addi", "x", "zero"), use("a"), YIELD]
    moved = rewrite_mlir(f"{IDENTITY}\nmy.old(regions=r) => my.new(regions=r)", region_and_user(body))
    assert op_names(moved)[1:4] == ["my.new", "my.use", "scf.yield"]
    copied = rewrite_mlir(
        f"{IDENTITY}\nmy.last(my.old(regions=r)) => my.new(regions=r)", region_and_user(body)
    )
    assert op_names(copied).count("scf.yield") == 2
    assert copied.count('"my.use"(%x)') == 2


@pytest.mark.parametrize("body", ["", '"cf.br"()[^next] : () -> ()\n^next:\n"my.inner"() : () -> ()'])
def test_a_copied_region_may_have_no_block_or_several(body):
    text = function(
        f'%o = "my.old"() ({{{body}}}) : () -> i32', use("o"), '"my.last"(%o) : (i32) -> ()', RETURN
    )
    rules = "my.last(my.old(regions=r)) => my.new(regions=r)"
    names = op_names(rewrite_mlir(rules, text))
    assert (names.count("my.new"), names.count("my.inner")) == (1, 2 * bool(body))


def region_and_user(body):
    op = "%o = " + region_op("my.old", "", "", body).removesuffix("()") + "i32"
    return function(op, use("o"), '"my.last"(%o) : (i32) -> ()', RETURN)


@pytest.mark.parametrize(
    "rule", ["func.return() => erase", "func.return() => my.other()", "cf.br() => func.return()"]
)
def test_a_block_never_loses_its_terminator(rule):
    assert op_names(rewrite_mlir(rule, function(jump("a"), "^a:", RETURN)))[1:] == ["cf.br", "func.return"]


def test_a_new_op_has_the_location_of_the_op_that_it_replaces():
    text = function(binary("a", "muli", "x", "x") + ' loc("model.py":3:7)', use("a"), RETURN)
    assert rewrite_mlir("arith.muli(x, x) => arith.shli(x, 1)", text).count('loc("model.py":3:7)') == 2


def test_regions_may_nest_deeper_than_pythons_stack():
    depth = 3000
    opening = ['"scf.execute_region"() ({'] * depth
    closing = [YIELD, "}) : () -> ()"] * depth
    text = function(
        constant("zero", 0), *opening, binary("a", "addi", "x", "zero"), use("a"), *closing, RETURN
    )
    rules = rules_of(IDENTITY)
    report = checked_apply(read_mlir(Source("deep.mlir", text), rules.declarations), rules, validate=False)
    assert (report.rewrites, report.ops_before - report.ops_after) == (1, 2)
