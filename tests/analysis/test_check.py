"""`check`, through the command line."""

import re

import pytest
from support.command import refusal, run

# In each, the rule `late` can never fire because of `early`.
SHADOWED = {
    "a wider pattern": "rule early: add(x, y) => sub(x, neg(y))\nrule late: add(x, 0) => x",
    "commuted": "rule early: mul(x, 1) => x\nrule late: mul(1, neg(x)) => sub(0, x)",
    "priority": "rule late: neg(neg(x)) => x\nrule early priority 1: neg(x) => negate(x)",
    "a type and its class": "rule early: neg(x: int) => sub(0, x)\nrule late: neg(x: i32) => mul(x, -1)",
    "a literal meets the guard": "use arith\n"
    "rule early: muli(x, const(c)) => shli(x, log2(c)) where is_pow2(c)\n"
    "rule late: muli(x, 2) => addi(x, x)",
    "the same guard": "rule early: mul(x, const(c)) => x where c % 2 == 1\n"
    "rule late: mul(const(k), y) => neg(y) where k > 0 and k % 2 == 1",
    "a stronger guard": "rule early: sub(x, const(c)) => x where c > 0\n"
    "rule late: sub(x, const(c)) => neg(x) where 4 < c < 100",
    "attributes": "rule early: pool(x, **rest) => reduce(x, **rest)\nrule late: pool(x, size=1) => x",
    "operand counts": "rule early: pack(x, xs...) => cons(x, xs...)\nrule late: pack(x, y) => pair(x, y)",
    "a repeat": "rule early: extract(to_tensor(m), i) => load(m, i)\n"
    "rule late: extract(to_tensor(buffer), j) => load(buffer, j)",
    "an operand goes first": "rule early: neg(x) => negate(x)\n"
    "rule late priority 5: add(x, neg(y)) => sub(x, y)",
}

FINE = {
    "special first": "add(x, 0) => x\nadd(x, y) => sub(x, neg(y))",
    "priority": "add(x, y) => sub(x, neg(y))\nrule zero priority 1: add(x, 0) => x",
    "not commutative": "sub(x, 0) => x\nsub(0, x) => neg(x)",
    "a repeated name": "sub(x, x) => 0\nsub(x, y) => add(x, neg(y))",
    "signed zeros": "add(x, -0.0) => x\nadd(x, 0.0) => neg(neg(x))",
    "a weaker guard": "sub(x, const(c)) => x where c > 4\nsub(x, const(c)) => neg(x) where c >= 4",
    "a rare gap": "sub(x, const(c)) => x where c % 1009 != 517\nsub(x, const(c)) => neg(x)",
    "a result with no value": "div(x, const(c)) => mul(x, 1 / (c - 977))\ndiv(x, const(c)) => x",
    "types decide": "add(x, y) => arith.addi(x, y)\nadd(x, y) => arith.addf(x, y)",
    "an operand that may stay": "neg(x) => 0.5\nadd(neg(x), y) => 0.5",
    "an attribute": "pool(x) => reduce(x)\npool(x, size=1) => x",
    "a rebuilding rule": "add(const(c), x) => add(x, const(c))\nadd(x, 0) => x",
    "a countdown": "count(const(n)) => count(n - 1) where n > 0",
    "a long count": "count(const(n), x) => count(n + 1, x) where 0 <= n < 900",
    "a very long count": "count(const(n)) => count(n + 1) where 0 <= n < 100_000",
    "guards break the cycle": "up(const(n)) => down(n) where n > 0\ndown(const(n)) => up(n) where n < 0",
    "peano": "plus(zero(), y) => y\nplus(succ(x), y) => succ(plus(x, y))",
}

LOOPS = {
    "swap": ("sub(x, y) => sub(y, x)", "go round a cycle"),
    "inverses": (
        "use arith\nmuli(x, 2) => shli(x, 1)\nshli(x, const(c)) => muli(x, 1 << c)",
        "go round a cycle",
    ),
    "counting": ("count(const(n)) => count(n + 1) where n > 0", "are still rewriting"),
    "growth": ("wrapped(x) => wrapped(box(x))", "are still rewriting"),
    "guards and types": (
        "up(x, const(c)) => down(x, c) where c > 1000 and width(x) == 16\ndown(x, y) => up(x, y)",
        "go round a cycle",
    ),
    "needs both patterns": (
        "left(one(), y) => right(one(), y)\nright(x, two()) => left(x, two())",
        "go round a cycle",
    ),
    "attributes": (
        'use arith\ncmpi(x, y, predicate="slt") => cmpi(y, x, predicate="sgt")\n'
        'cmpi(x, y, predicate=p) => cmpi(y, x, predicate="slt") where p == "sgt"',
        "go round a cycle",
    ),
    "against bundled rules": ('import "@arith"\nuse arith\nsubi(0, x) => muli(x, -1)', "go round a cycle"),
}


@pytest.fixture
def rules(tmp_path):
    def write(text):
        (tmp_path / "my.rules").write_text(text)
        return tmp_path / "my.rules"

    return write


@pytest.mark.parametrize("text", SHADOWED.values(), ids=SHADOWED)
def test_a_shadowed_rule_is_a_finding(rules, text):
    done = run("check", rules(text), status=1)
    assert done.stdout.startswith("finding: `late` can never fire: `early` (")
    assert done.stderr.endswith("2 rules, 1 finding\n")


@pytest.mark.parametrize("text", FINE.values(), ids=FINE)
def test_no_false_alarm(rules, text):
    assert "finding" not in run("check", rules(text)).stdout


def test_a_rule_that_only_a_change_of_type_lets_fire_is_a_note(rules):
    shown = run("check", rules("rule drop: cast(x) => x\nrule merge: cast(cast(x)) => recast(x)")).stdout
    assert shown.startswith("note: `merge` fires only where types stop the rule `drop`")
    term = re.search("it fires on `(.*)`", shown)[1]
    assert "recast" in run("apply", rules("cast(x) => x\ncast(cast(x)) => recast(x)"), "-e", term).stdout


@pytest.mark.parametrize(("text", "words"), LOOPS.values(), ids=LOOPS)
def test_a_loop_comes_with_a_term_that_loops(rules, text, words):
    path = rules(text)
    term = re.search(f"finding: the rules {words}[^`]*`([^`]*)`", run("check", path, status=1).stdout)[1]
    assert "no fixpoint" in run("apply", path, "-e", term, "--max-rewrites", "2000", status=1).stderr


def test_each_loop_is_reported_once_and_can_be_skipped(rules):
    path = rules(
        "rule there: ping(x) => pong(x)\nrule back: pong(x) => ping(x)\nrule swap: sub(x, y) => sub(y, x)"
    )
    shown = run("check", path, status=1).stdout
    assert shown.count("finding:") == 2
    assert re.search(r"made of `(there|back)` \(.*:[12]\), `(there|back)`", shown)
    run("check", path, "--skip", "back", "--skip", "swap")


def test_undeclared_ops_get_declarations_that_load(rules):
    text = (
        'relu(relu(x)) => relu(x)\nconcat(x, ys..., axis=0) => "my op"(x, 1, mode="fast")\nconcat(x) => x\n'
        "neg(split(x)[1]) => x\nlog_value(x) => erase\nloop(x, regions=r) => x\n"
    )
    done = run("check", rules(text))
    declarations = re.findall("^    (op .*)", done.stdout, re.MULTILINE)
    assert declarations == [
        "op relu(x)  pure",
        "op concat(x, rest...) {axis?: int}  pure",
        'op "my op"(x, y) {mode: string}  pure',
        "op split(x) -> ...  pure",
        "op log_value(x) -> ()",
        "op loop(x)  pure  regions",
    ]
    assert run("check", rules(text + "\n".join(declarations))).stdout == ""


def test_the_bundled_rules_are_silent():
    done = run("check", "@all", "@fast_math")
    assert done.stdout == "" and done.stderr.endswith("rules, no findings\n")


def test_a_graph_is_not_rules(tmp_path):
    (tmp_path / "graph.json").write_text('{"nodes": []}')
    assert "is a graph, but stands among the rules" in refusal("check", tmp_path / "graph.json")
