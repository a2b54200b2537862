"""Each mistake gives one message, at the right place."""

import pytest
from support.notation import rules_of

from rewrite_engine.ir.diagnostics import InputError

DOUBLING = "def d0(x) = x + x\n" + "".join(f"def d{n + 1}(x) = d{n}(x) + d{n}(x)\n" for n in range(20))

# The rules, words of the message, and the text that the caret marks.
MISTAKES = [
    ("neg(x) => y", "`y` is not bound", "y"),
    ("neg(x) => _", "has no value", "_"),
    ("neg(x) => x + 1", "graph value", "x"),
    ("neg(x) => x where x == 0", "graph value", "x"),
    ("neg(x) => x where x in [0, 1]", "graph value", "x"),
    ("op d(x) -> const(1)[0]", "only `means`", "const(1)"),
    ("op d(x) -> T  requires rank(x: i8) == 0", "only `means`", "x: i8"),
    ("f(xs...) => max(xs)", "holds graph values", "xs"),
    ("f(xs...) => g(n=xs)", "holds graph values", "xs"),
    ("f(n=k) => g(n=[typo(k)])", "unknown function `typo`", "[typo(k)]"),
    ("f(xs..., at=index) => xs[index]", "is a type", "index"),
    ("f(at=i1) => g(at=i1 + 1)", "is a type", "i1"),
    ("f(x) => neg(dealloc(x))", "has 0 results, so it is not an operand", "dealloc(x)"),
    ("op two(x) -> (A, B)\nf(v @ two(x)) => x", "has 2 results, so it is not an operand", "two(x)"),
    ("f(split(x)[-1]) => x", "numbered from 0", "-1"),
    ("f((h @ split(x))[0], h) => x", "may stand only once", "(h @ split(x))[0]"),
    ("f(n=k) => g() where k < prod(range(1, 10**5))", "too large", "prod(range(1, 10**5))"),
    ("f(n=k) => g() let big = 2**5000 where k < big * big", "too large", "big * big"),
    ("def again(f) = f(f)\ng(again(again)) => g()", "at most 100 deep", "f(f)"),
    (
        "def d(x) = f(f(f(f(f(f(x))))))\ndef e(x) = d(d(d(d(d(d(x))))))\ng(x) => e(e(e(e(e(x)))))",
        "at most 150 ops deep",
        "e(e(e(e(e(x)))))",
    ),
    ("neg(x) => x where x", "as a condition", "x"),
    ("neg(const(c)) => const(log_2(c))", "unknown function `log_2`", "log_2(c)"),
    ("neg(const(c)) => c where log2(c, 2)", "takes 1 argument, not 2", "log2(c, 2)"),
    ("neg(const(c)) => c where width(c)", "takes a type", "c"),
    ("neg(x, y) => x", "takes 1 operand, not 2", "neg(x, y)"),
    ("neg(x) => add(x)", "takes 2 operands, not 1", "add(x)"),
    ("f(xs...) => g(xs)", "a list is not an operand", "xs"),
    ("f(x) => g(x...)", "cannot be spread", "x..."),
    ("f(x, n=x) => x", "is data here, but a graph value before", "x"),
    ("f(x: t) => x", "`t` is not a type", "t"),
    ("f(x) => g(x): W", "neither a type nor bound", "W"),
    ("f(x + 1) => x", "cannot be matched", "x + 1"),
    ("f(x)[0] => x", "not one of its results", "f(x)[0]"),
    ("v @ f(x) => g(v)", "the op that it replaces", "g(v)"),
    ("store(v, m) => v", "has 0 results, not 1", "v"),
    ("arith.mulsi_extended(x, y) => [x]", "has 2 results, not 1", "[x]"),
    ("arith.cmpi(x, y, predicate=slt) => x", "never used", "slt"),
    ('arith.cmpi(x, y, predicate="lst") => x', "cannot be this", '"lst"'),
    ("f(x) => arith.cmpi(x, x)", "needs `predicate`", "arith.cmpi(x, x)"),
    ("stablehlo.reduce(x, y, dimensions=_) => x", "has regions", "stablehlo.reduce(x, y, dimensions=_)"),
    ("f(x, keep=True) => x", "Python's word", "True"),
    ("f(zero) => zero()", "also has the op `zero()`", "zero"),
    ("f(x) => x let x = 1", "already bound", "x"),
    ("rule a: f(x) => x\nrule a: g(x) => x", "already has a rule `a`", "a"),
    ("use arithmetic", "no op of a dialect", "arithmetic"),
    ("def a(x) = a(x)", "cannot call itself", "a"),
    ("def a(x) = x\nf(x) => a(x, x)", "takes (x)", "a(x, x)"),
    ("f(x) => x for a, b in [(1, 2), 3]", "does not fit", "3"),
    ("f(x) => x where 1 << 100000", "too large", "1 << 100000"),
    ("op a(x)\nop a(x, y)", "declared twice", "a"),
    ("op a(x) reads y", "takes an operand", "y"),
    ("op a(x) commutative", "two single operands", "commutative"),
    ("op a(x) {n: integer}", "not a kind of attribute", "integer"),
    ('op a(x) {n: int = "one"}', "cannot be this", '"one"'),
    ("op a(x) -> tensor(shap(x), f32)", "unknown function `shap`", "shap"),
    ("op a(x) means b(x)\nop b(x) means a(x)", "cannot mean itself", None),
    (DOUBLING + "f(const(c)) => g(n=d20(c))", "expands to more than", None),
    ("f(x) => x" + "".join(f" for v{n} in [1, 2, 3, 4]" for n in range(9)), "at most 5,000 copies", None),
    ("f(" * 151 + "x" + ")" * 151 + " => x", "at most 150 ops deep", None),
    ("add(" * 13 + "x" + ", x)" * 13 + " => x", "at most 12 commutative ops", None),
    ("f(const(c)) => g(n=" + "[" * 60 + "c" + "]" * 60 + ")", "nest at most", None),
]


def mistakes_in(text):
    with pytest.raises(InputError) as raised:
        rules_of(text)
    return raised.value.diagnostics


@pytest.mark.parametrize(("text", "words", "marked"), MISTAKES, ids=[words for _, words, _ in MISTAKES])
def test_mistake(text, words, marked):
    (mistake,) = mistakes_in(text)
    assert words in mistake.message
    assert marked in (None, mistake.span.text)


def test_one_run_shows_every_mistake_in_order():
    found = mistakes_in("neg(x) => y where nope(x)\nneg(x) -> x\nneg(x, x) => x")
    assert [(item.span.line, item.span.column) for item in found] == [(1, 11), (1, 19), (2, 8), (3, 1)]


def test_a_message_shows_the_line_a_caret_and_a_remedy():
    assert str(mistakes_in("# one\n\tneg(value) => valeu")[0]) == (
        "error: `valeu` is not bound\n"
        " --> test.rules:2:16\n"
        "  |\n"
        "2 |     neg(value) => valeu\n"
        "  |                   ^^^^^\n"
        "  = help: did you mean `value`?"
    )


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("addi(x, 0) => x", "`use arith`"),
        ("to_tensr(x) => x", "`to_tensor`"),
        ("negate(x) => x", "stablehlo.negate"),
    ],
)
def test_an_undeclared_name_close_to_a_declared_one_gets_a_warning(text, advice):
    (warning,) = rules_of(text).warnings
    assert advice in warning.help


def test_plain_undeclared_ops_get_no_warning():
    assert rules_of("not(not(x)) => x\nplus(succ(x), y) => succ(plus(x, y))").warnings == ()


@pytest.mark.parametrize(
    ("meaning", "traits", "reads", "writes"),
    [
        ("max(v, 0)", {"pure"}, (), ()),
        ("neg(load(m, i))", set(), (1,), ()),
        ("store(load(other, i), m, i)", set(), (2,), (1,)),
        ("mystery(v)", set(), (), ()),
        ('load(memref.get_global(name="g"))', set(), (), ()),
    ],
)
def test_a_meaning_implies_its_effects(meaning, traits, reads, writes):
    signature = rules_of(f"op my.op(v, m, other, i) -> ... means {meaning}").declarations.get("my.op")
    assert (signature.traits - {"means"}, signature.reads, signature.writes) == (traits, reads, writes)
