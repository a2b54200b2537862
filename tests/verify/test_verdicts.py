from pathlib import Path

import pytest

from rewrite_engine.engine.context import GraphContext
from rewrite_engine.ir.diagnostics import InputError, Source
from rewrite_engine.verify.running import verify_rules

PAIRS = [
    paragraph.splitlines()
    for paragraph in Path(__file__).with_name("wrong_rules.txt").read_text().split("\n\n")[1:]
]
EACH_PAIR = pytest.mark.parametrize("lines", PAIRS, ids=[lines[0][2:-1] for lines in PAIRS])
HEADLINE = "extract(to_tensor(m), i) => load(m, i)"


@pytest.fixture(autouse=True)
def without_shrinking(monkeypatch):
    monkeypatch.setattr("rewrite_engine.verify.strategies.MAX_SHRINK_CALLS", 0)


def verify(text, cases=None):
    return verify_rules([Source("my.rules", text)], cases=cases)


@EACH_PAIR
def test_the_wrong_rule_is_refuted(lines):
    assert verify("\n".join(lines[:-1])).rules[0].verdict == "refuted"


@EACH_PAIR
def test_the_right_rule_passes(lines):
    (result,) = verify("\n".join([*lines[:-2], lines[-1]]), cases=30).rules
    assert (result.verdict, result.reason, result.counterexample) == ("passed", None, None)
    assert result.cases >= result.graphs > 0


def test_the_memory_guard_is_what_makes_the_headline_rule_right(monkeypatch):
    assert verify(HEADLINE, cases=100).verdict == "passed"
    monkeypatch.setattr(GraphContext, "check_memory", lambda *_: None)
    assert verify(HEADLINE, cases=100).rules[0].verdict == "refuted"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("mystery(mystery(x)) => x", "`mystery` has no semantics"),
        ("neg(x) => mystery(x)", "`mystery` has no semantics"),
        ("arith.addi(x, const(c)) => x where c != c", "never fired; most often, the guard `c != c`"),
        ("arith.divui(x: i8, 0) => x", "the old graph is undefined"),
        ("arith.divui(x, 0) => x", "undefined"),
        ("arith.extsi(x) => x", "its replacement was refused"),
    ],
)
def test_an_inconclusive_rule_says_why(text, reason):
    verification = verify(text, cases=2)
    assert verification.verdict == "inconclusive"
    assert reason in verification.rules[0].reason


def test_refused_matches_are_counted_with_an_example():
    (result,) = verify("arith.trunci(arith.extsi(x)) => x", cases=60).rules
    assert result.verdict == "passed"
    assert result.refused > 0
    assert "the type would change" in result.refused_example


def test_a_zero_under_nsz_may_have_another_sign_for_each_user():
    assert verify("arith.negf(arith.negf(x, **_)) => x", cases=400).verdict == "passed"


def test_a_users_own_requirements_are_met():
    declaration = """
        op flip(x: tensor) {order: array<i64>} -> tensor([shape(x)[p] for p in order], elem(x))
            pure  requires rank(x) == 3 and sorted(order) == range(3) and order[0] != 0
            means stablehlo.transpose(x, permutation=order)
    """
    assert verify(declaration + "flip(flip(x, order=p), order=p) => x").verdict == "refuted"
    right = "flip(flip(x, order=p), order=p) => x where [p[i] for i in p] == range(3)"
    assert verify(declaration + right, cases=30).verdict == "passed"


def test_a_users_wrong_shape_function_is_found_through_a_rule_about_any_producer():
    text = """
        op twice(x: tensor) -> tensor([shape(x)[0] + 2], elem(x))
            pure  requires rank(x) == 1  means tensor.concat(x, x, dim=0)
        dim(v, const(axis)) => reify_dim(v, axis)
    """
    assert "twice(" in verify(text).rules[0].counterexample.text


@pytest.mark.parametrize(
    "text",
    [
        "rule a: arith.muli(x, 2) => arith.addi(x, x)\nrule b: arith.addi(x, x) => arith.muli(x, 2)",
        "rule a: neg(x) => neg(neg(neg(x)))",
        "rule a: f(x) => g(x)\nrule b: g(x) => f(x)",
    ],
)
def test_rules_that_do_not_end_are_a_finding(text):
    verification = verify(text, cases=20)
    assert all(result.verdict != "refuted" for result in verification.rules)
    assert verification.verdict == verification.whole_set.verdict == "refuted"
    assert "no fixpoint" in verification.whole_set.counterexample.text
    assert "a, at my.rules:1" in verification.whole_set.counterexample.text


@pytest.mark.parametrize(
    ("line", "holds"),
    [
        ("addi(x: i32, 0) => x", True),
        ("addi(x: i32, 1) unchanged", True),
        ("subi(x: i32, x) => 0", True),
        ("[subi(x: i8, x), addi(y: i32, 0)] => [0, y]", True),
        ("stablehlo.xor(x: tensor<2xi8>, x) => 0", True),
        ("addi(extsi(x: i8): i32, 0) => extsi(x)", True),
        ("muli(addi(x: i32, 1), addi(x, 1)) unchanged", True),
        ("addi(x: i32, 0) unchanged", False),
        ("subi(x: i32, x) => 1", False),
        ("subi(x: i32, x) => const(0): i8", False),
        ("subi(x: i32, addi(y: i32, 0)) => subi(y, x)", False),
        ("[store(a: i8, m: memref<i8>), store(b: i8, m)] => [store(b, m), store(a, m)]", False),
    ],
)
def test_expect(line, holds):
    rules = "use arith\naddi(x, 0) => x\nsubi(x, x) => 0\nstablehlo.xor(x, x) => 0\nexpect "
    verification = verify(rules + line, cases=1)
    (result,) = verification.expectations
    assert result.location == "my.rules:5:1"
    assert result.verdict == verification.verdict == ("passed" if holds else "refuted")
    assert holds or "got" in result.reason


def test_expect_uses_only_the_rules_of_its_own_file():
    files = [Source("a.rules", "neg(neg(x)) => x"), Source("b.rules", "expect neg(neg(x: i8)) unchanged")]
    assert verify_rules(files, cases=1).expectations[0].verdict == "passed"


def test_bad_options_are_refused():
    with pytest.raises(InputError, match="`cases` is at least 1"):
        verify(HEADLINE, cases=0)
