"""`explain`, through the command line."""

import json

import pytest
from support.command import refusal, run
from support.notation import read_notation

# Rules, a term or a graph in the tests' notation, and what must be said of it.
MISSES = {
    "wrong op": (
        "neg(neg(x)) => x",
        "neg(add(a, b))",
        "the pattern needs `neg` where the graph has `add(a, b)`",
    ),
    "input": ("neg(neg(x)) => x", "neg(a)", "the pattern needs `neg` where the graph has the input `a`"),
    "operand count": ("pack(x, y) => x", "pack(a, b, c)", "`pack` has 3 operands, and the pattern needs 2"),
    "too few operands": (
        "pack(x, y, ...) => x",
        "pack(a)",
        "`pack` has 1 operand, and the pattern needs more",
    ),
    "other constant, commuted": (
        "add(x, 0) => x",
        "add(5, a)",
        "the pattern needs the constant 0 where the graph has 5",
    ),
    "no constant": (
        "sub(x, 0) => x",
        "sub(a, b)",
        "the pattern needs a constant where the graph has the input `b`",
    ),
    "dense constant": (
        "neg(const(c)) => -c",
        "neg(const([1, 2]): tensor<2xi32>)",
        "needs a scalar or splat constant where the graph has `[1, 2]`",
    ),
    "unaccounted attribute": (
        "softmax(x) => x",
        "softmax(a, axis=0)",
        "does not account for `axis=0` of `softmax`\n"
        "    help: match it with `axis=...` or `**rest`; or, if it is safe to drop, pass `--hint axis`",
    ),
    "attribute on a constant": (
        "add(x, 0) => x",
        'in a\nc = const() {"value": 0, "my.tag": 1}\ns = add(a, c)\nout s',
        "does not account for `my.tag=1` of `const`",
    ),
    "other data": (
        'use arith\ncmpi(x, x, predicate="eq") => true',
        'cmpi(a: i32, a, predicate="slt")',
        'the attribute `predicate` has "slt" where the pattern needs "eq"',
    ),
    "list length": (
        "window(x, sizes=[n, n]) => x",
        "window(a, sizes=[1, 2, 3])",
        "the attribute `sizes` has [1, 2, 3] where the pattern needs a list of 2 items",
    ),
    "missing attribute": ("softmax(x, axis=1) => x", "softmax(a)", "`softmax(a)` has no attribute `axis`"),
    "repeated name": ("sub(x, x) => 0", "sub(a, b)", "`x` is repeated, but stands for both `a` and `b`"),
    "unmerged twins": (
        "sub(x, x) => 0",
        "sub(draw(a), draw(a))",
        "two separate ops that are both `draw(a)`\n    help: equal ops are merged only if they are declared",
    ),
    "repeated type": (
        "widen(x: T): T => x",
        "widen(a: i8): i32",
        "`T` is repeated, but stands for both `i8` and `i32`",
    ),
    "type": ("neg(x: int) => x", "neg(a: f32)", "the input `a` is of type f32, and the pattern needs int"),
    "no type": ("neg(x: i32) => x", "neg(a)", "the input `a` has no type, and the pattern needs i32"),
    "one item of many": (
        "pack(neg(xs)...) => pack(xs...)",
        "pack(neg(a), add(a, b))",
        "the pattern needs `neg` where the graph has `add(a, b)`",
    ),
    "other result": (
        "neg(split(x)[0]) => x",
        "neg(split(a)[1])",
        "uses result 1 of an op where the pattern needs result 0",
    ),
    "unpicked result": ("neg(split(x)) => x", "neg(split(a)[1])", "`split(a)[1]` is one of several results"),
    "root misfits": (
        "add(x, y) => x",
        "in a: i32\nin b: f32\ns = add(a, b) : i32\nout s",
        "`s = add(a, b)` does not fit its declaration: its operands have the types i32 and f32",
    ),
    "operand misfits": (
        "neg(add(x, y)) => x",
        "in a\ns = add(a)\nn = neg(s)\nout n",
        "`s = add(a)` does not fit its declaration: it has 1 operand",
    ),
    "second guard": (
        "mul(x, const(c)) => x where c > 1 where is_pow2(c)",
        "mul(a, 6)",
        "the guard `is_pow2(c)` is false, with c = 6\n",
    ),
    "guard on uses": (
        "neg(n @ neg(x)) => x where uses(n) == 1",
        "in a\np = neg(a)\nq = neg(p)\nout p, q",
        "the guard `uses(n) == 1` is false, with n = p, uses(n) = 2",
    ),
    "guard on users": (
        "neg(x) => x where all(u is neg for u in users(x))",
        "in a\np = neg(a)\nq = add(a, a)\nout p, q",
        "is false, with x = a, users(x) = [p, q]",
    ),
    "division in a let": (
        "mul(x, const(c)) => mul(x, q) let q = 8 // c where c < 5",
        "mul(a, 0)",
        "`let q = 8 // c` has no value: it divides by zero, with c = 0",
    ),
    "lazy let": (
        "mul(x, const(c)) => x let q = 1 << c where c < 5 and q > 1",
        "mul(a, -1)",
        "`let q = 1 << c` has no value: it shifts by a negative amount, with c = -1",
    ),
    "index in the result": (
        "pick(pack(xs...), at=i) => xs[i]",
        "pick(pack(a, b), at=2)",
        "the result has no value: an index is out of range, with xs = [a, b], i = 2",
    ),
    "dynamic size": (
        "neg(x) => x where shape(x)[0] > 1",
        "neg(a: tensor<?xf32>)",
        "the guard `shape(x)[0] > 1` has no value: a size is dynamic",
    ),
    "type change": ("widen(x) => x", "widen(a: i8): i32", "is refused: the type would change from i32 to i8"),
    "broken declaration": (
        "add(x, y) => arith.addi(x, y)",
        "add(a: f32, b)",
        "the new arith.addi would break its declaration: `x` cannot be of type f32",
    ),
    "rebuilding": (
        "add(const(c), x) => add(x, const(c))",
        "add(a, 1)",
        "would rebuild the very op that is there",
    ),
    "store between": (
        "extract(to_tensor(m), i) => load(m, i)",
        "in m: memref<4xf32>\nin i: index\nin x: f32\nt = to_tensor(m) : tensor<4xf32>\nstore(x, m, i)\n"
        "v = extract(t, i) : f32\nout v",
        "`_1 = store(x, m, i)` may touch the same buffer between `t = to_tensor(m)` and this op",
    ),
    "outranked": (
        "rule first: add(x, 0) => x\nrule second: add(x, y) => sub(x, neg(y))",
        "add(a, 0)",
        "the rule `first` (my.rules:1) won, as it was loaded first\n    help: `priority 1` on this rule",
    ),
    "operand rewritten": (
        "rule pair priority 9: neg(neg(x)) => x\nrule lower: neg(x) => sub(0, x)",
        "in a\np = neg(a)\nq = neg(p)\nout q",
        "not at `q = neg(neg(a))`:\n"
        "    the pattern was gone by its turn: the rule `lower` (my.rules:2) had rewritten `p = neg(a)`",
    ),
    "dead": ("add(x, 0) => x", 'in a\nc = const() {"value": 0}\ns = add(a, c)\nout a', "nothing uses the op"),
    "merged": (
        "mul(x, x) => x where uses(x) == 4",
        "in a\nb = neg(a)\nc = neg(a)\np = mul(b, b)\nq = mul(b, b)\nout p, q, c",
        "the op was merged before its turn with the equal `p = mul(b, b)`",
    ),
    "nearest copy": (
        "f(x, unit) => x for f, unit in [(add, 0), (mul, 1)]",
        "mul(a, 3)",
        "not at `mul(a, 3)`, for [mul, 1]:\n    the pattern needs the constant 1",
    ),
    "taken by another rule": (
        "rule big: mul(x, const(c)) => x where c > 9\nrule rest: mul(x, y) => add(x, y)",
        "mul(a, 3)",
        "is false, with c = 3\n    the rule `rest` (my.rules:2) rewrote it instead",
    ),
    "near name": (
        "add(x, 0) => x",
        "arith.addi(a: i32, 0)",
        "the graph has no `add` op\n    help: the graph has `arith.addi`",
    ),
}


@pytest.fixture
def explain(tmp_path):
    def explain(rules, graph, *options, command=run):
        (tmp_path / "my.rules").write_text(rules)
        words = ["-e", graph]
        if "\n" in graph:
            words = ["graph.mlir" if '"builtin.module"' in graph else "graph.json"]
            text = graph if words == ["graph.mlir"] else json.dumps(read_notation(graph))
            (tmp_path / words[0]).write_text(text)
        done = command("explain", "my.rules", *words, *options, cwd=tmp_path)
        return getattr(done, "stdout", done)

    return explain


@pytest.mark.parametrize(("rules", "graph", "reason"), MISSES.values(), ids=MISSES)
def test_the_check_that_failed_is_named(explain, rules, graph, reason):
    assert reason in explain(rules, graph)


def test_a_rule_that_fires_is_said_to(explain):
    assert explain("rule cancel: neg(neg(x)) => x", "in a\np = neg(a)\nq = neg(p)\nout q") == (
        "`apply` makes 1 rewrite in this graph.\n\nrule cancel (my.rules:1) fired once, at `q = neg(p)`\n"
    )


def test_a_hint_lets_the_rule_fire(explain):
    assert "fired once" in explain("softmax(x) => x", "softmax(a, axis=0)", "--hint", "ax*")


def test_ops_that_rules_made_are_explained_too(explain):
    shown = explain("rule make: neg(x) => mul(x, -1)\nrule use: mul(x, 1) => x", "neg(a)", "--rule", "use")
    assert "not at `mul(a, -1)`:\n    the pattern needs the constant 1 where the graph has -1" in shown
    assert "rule make" not in shown


def test_like_misses_are_counted_and_the_nearest_comes_first(explain):
    lines = ["in a", 'c = const() {"value": 3}', "far = mul(a, a)", "n0 = mul(far, c)"]
    lines += [f"n{k} = mul(n{k - 1}, c)" for k in range(1, 30)]
    rules, graph = "rule shift: mul(x, const(c)) => x where is_pow2(c)", "\n".join([*lines, "out n29"])
    shown = explain(rules, graph)
    assert shown.index("(and at 29 more ops):\n    the guard") < shown.index("not at `far = mul(a, a)`:")
    limited = explain(rules, graph, "--limit", "1")
    assert "far =" not in limited and "Not shown: 1 more kind of miss" in limited
    assert explain(rules, graph, "--node", "far").count("not at") == 1


def test_a_node_that_no_rule_is_about(explain):
    graph = "in a\nsum = add(a, a)\nout sum"
    assert "No rule in question has the op of `sum = add(a, a)`" in explain(
        "neg(x) => x", graph, "--node", "sum"
    )
    assert "did you mean `sum`?" in explain("neg(x) => x", graph, "--node", "sun", command=refusal)
    assert "`a` is an input" in explain("neg(x) => x", graph, "--node", "a", command=refusal)
    assert "no rule is named `nope`" in explain("neg(x) => x", graph, "--rule", "nope", command=refusal)


def test_an_mlir_store_is_named_by_its_location(explain):
    module = """"builtin.module"() ({
      "func.func"() <{function_type = (memref<f32>, f32) -> f32, sym_name = "f"}> ({
      ^bb0(%m: memref<f32>, %x: f32):
        %0 = "bufferization.to_tensor"(%m) : (memref<f32>) -> tensor<f32>
        "memref.store"(%x, %m) : (f32, memref<f32>) -> () loc("model.py":7:3)
        %1 = "tensor.extract"(%0) : (tensor<f32>) -> f32
        "func.return"(%1) : (f32) -> ()
      ^bb1:
        %2 = "tensor.extract"(%0) : (tensor<f32>) -> f32
        "func.return"(%2) : (f32) -> ()
      }) : () -> ()
    }) : () -> ()"""
    rule = "extract(to_tensor(m)) => load(m)"
    assert '`store(x, m)` at loc("model.py":7:3) may touch' in explain(rule, module, "--node", "%1")
    assert "the op is in an unreachable block" in explain(rule, module, "--node", "2")


def test_rules_that_never_end_are_reported_as_apply_does(tmp_path):
    (tmp_path / "my.rules").write_text("ping(x) => pong(x)\npong(x) => ping(x)")
    assert "go round a cycle" in run("explain", tmp_path / "my.rules", "-e", "ping(a)", status=1).stderr


def test_rules_may_come_through_a_pipe():
    assert "fired once" in run("explain", "/dev/stdin", "-e", "neg(neg(a))", stdin="neg(neg(x)) => x").stdout


def test_control_characters_are_escaped(explain):
    shown = explain("neg(neg(x)) => x", 'in a\np = bad\x1b[2J(a) {"k\\u001b": 1}\nq = neg(p)\nout q')
    assert "\x1b" not in shown and "bad\\x1b[2J" in shown


def test_a_large_model_gets_a_short_answer(corpus):
    model = corpus / "models" / "transformer12_grad.generic.mlir"
    shown = run("explain", "@all", model).stdout
    rewrites = run("apply", "@all", model).stderr.split(", ")[1]
    assert f"`apply` makes {rewrites} in" in shown
    assert shown.count("not at") == 10 and shown.count("\n") < 80
