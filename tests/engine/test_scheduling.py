import pytest
from support.notation import read_notation, rewrite_data, rewrite_term

from rewrite_engine.ir.diagnostics import NoFixpointError


def failure(rules, term, **options):
    with pytest.raises(NoFixpointError) as raised:
        rewrite_term(rules, term, validate=False, **options)
    return raised.value


@pytest.mark.parametrize(
    ("rules", "term"),
    [
        ("rule there: a(x) => b(x)\nrule back: b(x) => a(x)", "a(x)"),
        ("rule there: mul(x, 2) => add(x, x)\nrule back: add(x, x) => mul(x, 2)", "mul(x: i8, 2)"),
        ("rule there: a(x) => b(neg(x))\nrule back: b(neg(x)) => a(x)", "a(x)"),
        ("op a(x) -> ()\nop b(x) -> ()\nrule there: a(x) => b(x)\nrule back: b(x) => a(x)", "a(x)"),
        ("rule enter: c(x) => a(x)\nrule there: a(x) => b(x)\nrule back: b(x) => a(x)", "c(x)"),
    ],
)
def test_a_plain_cycle_is_reported_at_once(rules, term):
    error = failure(rules, term, max_rewrites=12)
    assert (error.reason, sorted(error.rules)) == ("cycle", ["back", "there"])
    assert "there, at test.rules:" in str(error)


@pytest.mark.parametrize(
    "rule",
    [
        "f(xs...) => g(f(xs...))",
        "f(xs...) => f(xs..., xs...)",
        "f(x, ys...) => f(x, x, ys...)",
        "f(x) => f(neg(x)) where all(k >= 0 for k in range(5000))",
    ],
)
def test_growth_of_any_kind_spends_the_budget(rule):
    error = failure(f"rule grow: {rule}", "f(x)", max_rewrites=2000)
    assert (error.reason, error.rules) == ("budget", ("grow",))


@pytest.mark.parametrize(
    ("rule", "term"),
    [
        ("f(a=items) => f(a=items + [1])", "f(a=[])"),
        ("f(a=items) => f(a=[items, items])", "f(a=[])"),
        ('f(a=text) => f(a=text + "grows")', 'f(a="")'),
        ("f(x) => f(tuple(x, x))", "f(x: tensor<f32>)"),
        ("f(c) => f(const([0] + elements(c)))", "f(const([1]))"),
    ],
)
def test_growing_data_spends_the_budget_long_before_the_rewrites_run_out(rule, term):
    error = failure(rule, term, max_rewrites=2000)
    assert error.reason == "budget"
    assert "2,000 rewrites" not in str(error)


def test_the_budget_allows_exactly_that_many_rewrites():
    countdown = "count(n=k) => count(n=k - 1) where k > 0"
    assert rewrite_term(countdown, "count(n=5)", max_rewrites=5) == "count(n=0)"
    assert failure(countdown, "count(n=6)", max_rewrites=5).reason == "budget"


@pytest.mark.parametrize(("steps", "left"), [(0, 5), (2, 3), (5, 0), (9, 0)])
def test_stop_after(steps, left):
    countdown = "count(n=k) => count(n=k - 1) where k > 0"
    assert rewrite_term(countdown, "count(n=5)", stop_after=steps, validate=False) == f"count(n={left})"


def test_a_chain_of_rewrites_that_runs_against_the_order_needs_few_sweeps():
    """Each erasure frees the op above it. One sweep for each would spend the budget."""
    lines = ["in v0", *(f"v{k + 1} = tap(v{k})" for k in range(3000)), "out"]
    result, report = rewrite_data(
        "tap(_) => erase", read_notation("\n".join(lines)), validate=False, max_rewrites=3000
    )
    assert (result["nodes"], report.rewrites) == ([], 3000)


def test_the_report_counts_every_rule_and_adds_up_the_copies_of_one():
    rules = "rule unit: f(x, u) => x for f, u in [(add, 0), (mul, 1)]\nrule idle: neg(neg(x)) => x"
    graph = 'in x\nz = const() {"value": 0}\no = const() {"value": 1}\na = add(x, z)\nb = mul(a, o)\nout b'
    _, report = rewrite_data(rules, read_notation(graph))
    assert (report.rules, report.ops_before, report.ops_after) == ({"unit": 2, "idle": 0}, 4, 0)


def test_a_hint_named_for_the_run_does_not_block():
    assert rewrite_term("f(x) => x", "f(a, debug.name=1)", hints=["debug.*"]) == "a"
    assert rewrite_term("f(x) => x", "f(a, debug.name=1)") != "a"


def test_without_clean_up_only_what_a_rewrite_left_unused_goes():
    graph = "in x\nidle = neg(x)\na = neg(x)\nb = neg(a)\nout b"
    result, _ = rewrite_data("neg(neg(x)) => x", read_notation(graph), dce=False, cse=False)
    assert [node["id"] for node in result["nodes"]] == ["idle"]


def test_a_typed_value_may_replace_an_untyped_one():
    result, _ = rewrite_data(
        "f(x) => x\nneg(x: i8) => g(x)", read_notation("in x: i8\na = f(x)\nb = neg(a)\nout b")
    )
    assert [node["op"] for node in result["nodes"]] == ["g"]


def test_one_warning_for_each_op_that_does_not_fit():
    _, report = rewrite_data("", read_notation("in x\na = neg(x, x)\nb = neg(a, a, a)\nc = add(b)\nout c"))
    assert [warning.message for warning in report.warnings] == [
        "the neg `a` does not fit its declaration: it has 2 operands",
        "the add `c` does not fit its declaration: it has 1 operand",
    ]


def test_the_users_of_a_value_are_counted_afresh_after_each_change():
    rules = "f(x, y) => g(n=len(users(x)))\nk(x) => h(x, h(x), n=len(users(x)))"
    result = rewrite_term(rules, "[f(a, b), f(a, c), k(a), f(a, d)]", validate=False)
    assert result == "[g(n=4), g(n=3), h(a, h(a), n=2), g(n=3)]"


@pytest.mark.parametrize(("type_", "total"), [(" : i8", -56), ("", 200)])
def test_a_number_wraps_if_the_operands_of_an_untyped_root_have_a_type(type_, total):
    graph = f'c = const() {{"value": 100}}{type_}\ns = add(c, c)\nout s'
    result, _ = rewrite_data("add(const(a), const(b)) => a + b", read_notation(graph))
    assert [node["attrs"] for node in result["nodes"]] == [{"value": total}]
