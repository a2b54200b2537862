"""Corners of the language, as a rule, a term and what becomes of it."""

import pytest
from support.notation import checked_apply, rewrite_mlir, rewrite_term, rules_of

from rewrite_engine.compiler.matchers import by_root, matcher_source
from rewrite_engine.ir.diagnostics import InputError, Source
from rewrite_engine.loader.programs import LoadedProgram
from rewrite_engine.loader.terms import build_term

UNCHANGED = None
GROUPS = "op pad(x, lows..., highs...) -> type(x)  pure\n"
DEFAULTS = "op one() {n: int = 1}  pure\nop two() {n: int = 2}  pure\n"

CASES = [
    # Patterns
    ("f(const(cs)...) => g(n=sum(cs))", "f(1, 2, 3)", "g(n=6)"),
    ("f(const(cs)...) => g(n=sum(cs))", "f(1, x)", UNCHANGED),
    ("f(neg(xs)...) => g(xs...)", "f(neg(a), neg(b))", "g(a, b)"),
    ("f(x, x...) => x", "f(a, a, a)", "a"),
    ("f(x, x...) => x", "f(a, a, b)", UNCHANGED),
    ("f(xs..., g(xs...)) => h()", "f(a, b, g(a, b))", "h()"),
    ("f(xs..., g(xs...)) => h()", "f(a, b, g(b, a))", UNCHANGED),
    ("f(split(x)[k]) => g(x, k=k)", "f(split(a)[1])", "g(a, k=1)"),
    ("f(a=x, b=x) => g()", "f(a=1, b=1.0)", UNCHANGED),
    ("f(a=x, b=x) => g()", "f(a=0.0, b=-0.0)", UNCHANGED),
    ("f(a=x, b=x) => g()", "f(a=[1, true], b=[1, true])", "g()"),
    ("f(a=[first, more...]) => g(a=more, b=first)", "f(a=[1, 2, 3])", "g(a=[2, 3], b=1)"),
    ('f(a={"k": v}) => g(a=v)', 'f(a={"k": 4})', "g(a=4)"),
    ('f(a={"k": v}) => g(a=v)', 'f(a={"k": 4, "other": 5})', UNCHANGED),
    ("f(x: T, y: T) => g()", "f(a: i8, b: i8)", "g()"),
    ("f(x: T, y: T) => g()", "f(a: i8, b: i16)", UNCHANGED),
    ("f(x: T, y: T) => g()", "f(a, b)", UNCHANGED),
    ("f(x: T) => g(neg(x): T)", "f(a)", "g(neg(a))"),
    ("f(x: T, y: U) => g() where T == U", "f(a, b)", UNCHANGED),
    ("f(nan) => g()", "f(const(nan): f16)", "g()"),
    ("f(true) => g()", "f(const(1): i32)", UNCHANGED),
    (
        "f(c @ const(...)) => g(n=elements(c))",
        "f(const([[1, 2], [3, 4]]): tensor<2x2xi8>)",
        "g(n=[1, 2, 3, 4])",
    ),
    ("const(c) => succ(c - 1) where c > 0", "2", "succ(succ(0))"),
    ("extract(to_tensor(m), i0, i1) => load(m, i1, i0)", "extract(to_tensor(m), i, j)", "load(m, j, i)"),
    (GROUPS + "pad(x, [a], []) => pad(x, [], [a])", "pad(x, [n], [])", "pad(x, [], [n])"),
    (GROUPS + "pad(x, a) => x", "pad(x, [], [n])", UNCHANGED),
    (GROUPS + "pad(x, ...) => x", "pad(x, [], [n])", "x"),
    # Rebuilding
    ("add(const(c), x) => add(x, const(c))", "add(1, x: i32)", "add(x: i32, 1)"),
    ("add(x, y) => add(y, x)", "add(a, b)", UNCHANGED),
    ("v @ f(_) => v", "f(a)", UNCHANGED),
    ("f(g(x)) => f(g(x))", "f(g(a))", UNCHANGED),
    # Expressions
    ("f(n=n) => g(n=q) let q = 1 // n where n != 0", "f(n=0)", UNCHANGED),
    ("f(n=n) => g(n=q if n else 7) let q = 1 // n", "f(n=0)", "g(n=7)"),
    ("f(n=n) => g(n=[q for _ in range(n)]) let q = 6 // n", "f(n=2)", "g(n=[3, 3])"),
    ('f(n=n) => g(**{"d" + str(k): k for k in range(n)})', "f(n=2)", "g(d0=0, d1=1)"),
    ("f(xs...) => g([max(a, b) for a, b in zip(xs, xs[1:])]...)", "f(a, b)", "g(max(a, b))"),
    ("f(x, n=n) => g(x, n=max(n, 3))", "f(a, n=1)", "g(a, n=3)"),
    ("def twice(h, x) = h(h(x))\nf(x) => twice(g, x)", "f(a)", "g(g(a))"),
    ("def pairs() = [(p, 1), (q, 2)]\nh(x) => g(x, n=n) for h, n in pairs()", "q(a)", "g(a, n=2)"),
    ("f(x) => g() where x is neg and x is not const", "f(neg(a))", "g()"),
    ("f(n=n) => g(n=2 ** n)", "f(n=100000)", UNCHANGED),
    ("f(n=n) => g(n=len(range(n)))", "f(n=1000000000000)", UNCHANGED),
    ("f(n=n) => g(n=len([0] * n))", "f(n=1000000000000)", UNCHANGED),
    ("f(n=n) => g(n=sum(sum(range(n)) for _ in range(n)))", "f(n=100000)", UNCHANGED),
    ('f(n=n) => g(n="%999999999d" % n)', "f(n=1)", UNCHANGED),
    ("f(n=n) => g(n=n ** 0.5)", "f(n=-4)", UNCHANGED),
    # Types
    ("f(x) => add(x, 0.5)", "f(a: i32): i32", UNCHANGED),
    ("f(x) => add(x, 1)", "f(a: tensor<?xi32>): tensor<?xi32>", UNCHANGED),
    ("f(x) => arith.extsi(x)", "f(a: i32): i8", UNCHANGED),
    ("f(x) => add(g(x), x)", "f(a: i32): i32", "add(g(a: i32): i32, a)"),
    ("f(x) => add(x, mul(2, 200))", "f(a: i8): i8", "add(a: i8, mul(const(2): i8, -56))"),
    ("v @ f(x) => users(v)[0]", "g(f(a))", UNCHANGED),
    ("v @ f(x) => add(x, len(users(v)))", "[add(a: i8, 1), f(b: i8)]", "[add(a: i8, 1), add(b: i8, 1)]"),
    ("v @ const(1) => add(1, 1) where uses(v) == 3", "g(c, c, c) let c = 1", "g(s, s, s) let s = add(1, 1)"),
    ("f(x) => g(x): i64", "f(a): i32", UNCHANGED),
    ("f(x) => arith.extsi(x): i64", "f(a: i8): i32", UNCHANGED),
    ("f(x) => g(x): i64", "f(a)", "g(a): i64"),
    ("f(x) => g(t) let t = store(x, x)", "f(a)", UNCHANGED),
    ("f(x) => const([[1, 2, 3], [4, 5, 6]]): tensor<3x2xi8>", "f(a)", UNCHANGED),
    ("f(x) => const([[1, 2], [3], [4, 5, 6]])", "f(a)", UNCHANGED),
    ("f(n=rows) => g(n=sum(rows, []))", "f(n=[[1], [2, 3]])", "g(n=[1, 2, 3])"),
    (DEFAULTS + "one(**rest) => two(**rest)", "one()", "two(n=1)"),
    (DEFAULTS + "one(**rest) => two(n=3, **rest)", "one()", "two(n=3)"),
    (DEFAULTS + "one(n=_, **rest) => two(**rest)", "one()", "two()"),
    ("f(x) => g(n=rank(any_sizes(tensor<?xf32>)), t=[any_sizes(f32)][uses(x):])", "f(a)", "g(n=1, t=[])"),
    ("f(xs...) => f()", "f(a)", "f()"),
    ("split(x) => [split(x)[0], _]", "split(a)[0]", UNCHANGED),
    ("f((h @ split(x))[k]) => h[1 - k]", "f(split(a)[1])", "split(a)[0]"),
    ("cast(x: T, to=T) => x", "[cast(a: i8, to=i8), cast(a, to=i16)]", "[a: i8, cast(a, to=i16)]"),
    ("op s() {w: list<float>} pure\ns(w=[1, k]) => g(k=k)", "s(w=[1.0, 2.0])", "g(k=2.0)"),
    ('def neg(x) = "neg"(x)\nf(x) => neg(x)', "f(a)", "neg(a)"),
    ("v @ add(_, _) => const(fold(v))", "add(const(1): i8, 2)", "const(3): i8"),
    ("v @ add(_, _) => n let n = fold(v) where n > 0", "add(const(1): i8, 2)", "const(3): i8"),
    ("v @ add(_, _) => n let n = fold(v) where n > 0", "add(const(1): i8, -2)", UNCHANGED),
]


@pytest.mark.parametrize(("rules", "term", "wanted"), CASES)
def test_rule(rules, term, wanted):
    header = GROUPS if rules.startswith(GROUPS) else ""
    assert rewrite_term(rules, term) == rewrite_term(header, wanted or term)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("subscript", ["1.5[k]", "true[k]", "(-1)[k:]", '[k, 1]["a"]', "[k, 1][1.5]"])
def test_a_senseless_subscript_has_no_value_and_python_does_not_warn(subscript):
    assert rewrite_term(f"f(n=k) => g(n={subscript})", "f(n=0)") == "f(n=0)"


@pytest.mark.parametrize(
    ("size", "reified"),
    [
        ("n << 2", "arith.muli(n, 4)"),
        ("n >> 1", "arith.floordivsi(n, 2)"),
        ("n ** 2", "arith.muli(n, n)"),
        ("abs(n)", "arith.maxsi(n, arith.subi(0, n))"),
        ("int(n / 2)", None),
        ("int(n * 1.5)", None),
        ("n & 7", None),
        ("2 ** log2(n)", None),
    ],
)
def test_any_arithmetic_on_a_dynamic_size_in_a_declaration_is_dynamic(size, reified):
    header = f"def size_of(n) = {size}\nop d(x) -> tensor([size_of(shape(x)[0]), 3], f32)  pure\n"
    term = "f(d(a: tensor<?xf32>))"
    assert rewrite_term(header + "f(v) => g(t=inferred_types(v))", term) == "g(t=[tensor<?x3xf32>])"
    wanted = rewrite_term(header, f"{reified} let n = dim(a: tensor<?xf32>, 0)" if reified else term)
    assert rewrite_term(header + "f(v) => reify_dim(v, 0)", term) == wanted


def test_equal_constants_are_built_once_without_merging():
    rules = rules_of("f(x) => add(mul(x, 2), 2)")
    report = checked_apply(build_term("f(a: i8): i8", rules), rules, cse=False)
    assert report.ops_after == 3


def test_a_term_may_be_a_thousand_deep():
    number = "succ(" * 1000 + "zero()" + ")" * 1000
    peano = "plus(zero(), y) => y\nplus(succ(x), y) => succ(plus(x, y))"
    assert rewrite_term(peano, f"plus({number}, {number})", validate=False).count("succ") == 2000
    assert rewrite_term("neg(neg(x)) => x", "neg(" * 1000 + "a" + ")" * 1000, validate=False) == "a"


def test_a_pattern_and_a_result_may_be_as_deep_as_the_limit():
    def nested(op, depth):
        return f"{op}(" * depth + "x" + ")" * depth

    assert rewrite_term(f"{nested('f', 150)} => {nested('neg', 150)}", nested("f", 150)) == nested("neg", 150)


def test_a_term_gives_an_input_the_type_that_its_user_needs():
    graph = build_term("add(mul(y, y), x: i8)", rules_of(""))
    assert [(value.id, value.type.text) for value in graph.entry.arguments] == [("y", "i8"), ("x", "i8")]


def test_a_term_that_breaks_a_declaration_says_how():
    with pytest.raises(InputError, match="its operands have the types i8 and i16"):
        build_term("add(x: i8, y: i16)", rules_of(""))


def test_an_undeclared_attribute_is_handed_on_as_the_file_spelled_it():
    text = '"my.a"() {axis = 3 : i32, pads = array<i16: 1>} : () -> ()'
    result = rewrite_mlir("my.a(axis=k, **rest) => my.b(at=k, **rest)", text)
    assert "at = 3 : i32" in result
    assert "pads = array<i16: 1>" in result


HOSTILE = ["'); raise SystemExit #", 'x"""\\nraise SystemExit', "«v0»", "{0}{x}", "\\\\", "a\\rb\\u2028c"]


@pytest.mark.parametrize("name", HOSTILE)
def test_text_of_a_rule_never_becomes_code(name):
    quoted = '"' + name.replace('"', '\\"') + '"'
    rules = f"{quoted}(x, {quoted}={quoted}, other=o) => g(x, a={quoted}, {quoted}=o) where o != {quoted}"
    assert rewrite_term(rules, f"{quoted}(a, {quoted}={quoted}, other=1)") == rewrite_term(
        "", f"g(a, a={quoted}, {quoted}=1)"
    )


def test_rules_share_their_tests():
    rules = "\n".join(f"f(g(x), {k}) => x" for k in range(50))
    loaded = LoadedProgram([Source("many.rules", rules)])
    source = matcher_source(by_root(loaded.rules)["f"], loaded.declarations)
    assert source.count(") == 2") == source.count(" is G_") == 1
