"""Whether `extract(to_tensor(m), i)` may become a load, across regions, branches and aliases."""

import pytest
from support.notation import op_names, read_notation, rewrite_data, rewrite_mlir
from support.programs import RETURN, M, T, alloc, branch, fork, function, jump, loop, region_op, store, use

RULES = """
op my.keep(x) -> ()  writes x
extract(to_tensor(m), i) => load(m, i)
"""
# `my.keep` of a number keeps it alive and touches no memory.
EXTRACT = f'%v = "tensor.extract"(%t, %i) : ({T}, index) -> i32\n"my.keep"(%v) : (i32) -> ()'


def snapshot(buffer="m"):
    return f'%t = "bufferization.to_tensor"(%{buffer}) : ({M}) -> {T}'


def either(result, first, second):
    return f'%{result} = "arith.select"(%p, %{first}, %{second}) : (i1, {M}, {M}) -> {M}'


def view(result, source):
    return f'%{result} = "memref.cast"(%{source}) : ({M}) -> {M}'


CALL = '"func.call"() <{callee = @g}> : () -> ()'

SAFE = {
    "store before": [store(), snapshot(), EXTRACT],
    "store after": [snapshot(), EXTRACT, store()],
    "loop that only reads": [snapshot(), loop(EXTRACT), store()],
    "both in one trip of a loop": [loop(snapshot(), EXTRACT, store())],
    "store later in a branch": [snapshot(), branch([EXTRACT, store()])],
    "store in the other branch": [snapshot(), branch([store()], [EXTRACT])],
    "call, and a private buffer": [alloc("a"), snapshot("a"), CALL, EXTRACT],
    "escaped buffer, and an argument": [alloc("a"), use("a", M), snapshot("a"), store(), EXTRACT],
    "argument, and an escaped buffer": [alloc("a"), use("a", M), snapshot(), store(buffer="a"), EXTRACT],
    "unknown buffer, and a private one": [
        alloc("a"), either("e", "m", "other"), snapshot("e"), store(buffer="a"), EXTRACT,
    ],
    "store on a path that leaves": [snapshot(), fork("a", "b"), "^a:", store(), RETURN, "^b:", EXTRACT],
    "store before the snapshot is taken again": [
        jump("a"), "^a:", snapshot(), jump("b"), "^b:", EXTRACT, store(), fork("a", "c"), "^c:",
    ],
}  # fmt: skip

UNSAFE = {
    "free": [snapshot(), f'"memref.dealloc"(%m) : ({M}) -> ()', EXTRACT],
    "store in a loop between": [snapshot(), loop(store()), EXTRACT],
    "store in a branch between": [snapshot(), branch([], [store()]), EXTRACT],
    "store earlier in the branch": [snapshot(), branch([store(), EXTRACT])],
    "store later in the loop": [snapshot(), loop(EXTRACT, store())],
    "store in the other branch, in a loop": [snapshot(), loop(branch([EXTRACT], [store()]))],
    "undeclared op around": [snapshot(), region_op("my.launch", "", "", [EXTRACT])],
    "call, and an argument": [snapshot(), CALL, EXTRACT],
    "call, and an escaped buffer": [alloc("a"), use("a", M), snapshot("a"), CALL, EXTRACT],
    "escape through a view": [alloc("a"), view("w", "a"), use("w", M), snapshot("a"), CALL, EXTRACT],
    "store through a view of a view": [
        alloc("a"), view("w", "a"), view("u", "w"), snapshot("a"), store(buffer="u"), EXTRACT,
    ],
    "store through a select": [alloc("a"), either("e", "a", "m"), snapshot("a"), store(buffer="e"), EXTRACT],
    "snapshot of a select": [alloc("a"), either("e", "a", "m"), snapshot("e"), store(buffer="a"), EXTRACT],
    "store on one path": [snapshot(), fork("a", "b"), "^a:", store(), jump("b"), "^b:", EXTRACT],
    "store on a back edge": [snapshot(), jump("a"), "^a:", EXTRACT, store(), fork("a", "b"), "^b:"],
    "store later in the snapshot's block": [snapshot(), store(), jump("a"), "^a:", EXTRACT],
}  # fmt: skip


@pytest.mark.parametrize("name", [*SAFE, *UNSAFE])
def test_forwarding(name):
    result = op_names(rewrite_mlir(RULES, function(*(SAFE | UNSAFE)[name], RETURN)))
    assert ("memref.load" in result, "tensor.extract" in result) == (name in SAFE, name in UNSAFE)


def test_a_store_that_a_rule_makes_blocks_too():
    put = f'"my.put"(%x, %a) : (i32, {M}) -> ()'
    rules = RULES + "op my.put(v, m) -> ()  reads m  writes v\nmy.put(v, m) => store(v, m, 0)"
    early = EXTRACT.replace("%v", "%early")
    result = op_names(rewrite_mlir(rules, function(alloc("a"), snapshot("a"), early, put, EXTRACT, RETURN)))
    assert [name for name in result if name.split(".")[1] in ("load", "store", "extract")] == [
        "memref.load",
        "memref.store",
        "tensor.extract",
    ]


def test_a_buffer_that_turns_out_to_be_another_blocks_too():
    rules = RULES + "op my.copy(m: T) -> T  allocates\nmy.copy(m) => m"
    early = EXTRACT.replace("%v", "%early")
    copy = f'%c = "my.copy"(%m) : ({M}) -> {M}'
    result = op_names(
        rewrite_mlir(rules, function(snapshot(), early, copy, store(buffer="c"), EXTRACT, RETURN))
    )
    assert "tensor.extract" in result


@pytest.mark.parametrize(("between", "last"), [("", "extract"), ("store(v, b, i)", "load")])
def test_an_allocation_is_an_effect_on_its_buffer(between, last):
    graph = f"in t: {T}\nin v\nin i\nb = to_buffer(t) : {M}\n{between}\nw = load(b, i)\nout w"
    result, _ = rewrite_data("load(to_buffer(t), i) => extract(t, i)", read_notation(graph))
    assert result["nodes"][-1]["op"] == last


@pytest.mark.parametrize(("result", "last"), [("my_load(m, i)", "extract"), ("my_zero(i)", "my_zero")])
def test_a_new_undeclared_op_may_read_the_buffer_that_it_is_given(result, last):
    graph = f"in m: {M}\nin v: i32\nin i: index\nt = to_tensor(m)\nstore(v, m, i)\nw = extract(t, i)\nout w"
    rewritten, _ = rewrite_data(f"extract(to_tensor(m), i) => {result}", read_notation(graph))
    assert rewritten["nodes"][-1]["op"] == last
