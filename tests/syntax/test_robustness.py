import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.syntax_trees import PIECES, check_any_text, expression_of

from rewrite_engine.ir.diagnostics import Source
from rewrite_engine.syntax import tree
from rewrite_engine.syntax.limits import MAX_NESTING, MAX_NUMBER_LENGTH, MAX_TYPE_LENGTH
from rewrite_engine.syntax.parser import parse_file


def peano(number):
    return "s(" * number + "z" + ")" * number


def value_of(term):
    number = 0
    while isinstance(term, tree.Call):
        (term,), number = term.arguments, number + 1
    return number


def test_the_deepest_term_parses():
    assert value_of(expression_of(peano(MAX_NESTING))) == MAX_NESTING


@pytest.mark.parametrize(
    ("opener", "closer"),
    [
        ("f(k=", ")"),
        ("[", "]"),
        ("(", ")"),
        ("x[::", "]"),
        ("{1: ", "}"),
        ("x: f(", ")"),
        ("-", ""),
        ("v @ ", ""),
        ("", " + 1"),
        ("", " ** 2"),
        ("", "[0]"),
        ("a if b else ", ""),
        ("[a for b in c if d + -e: T[a if b + -f(k=", ") else d]]"),
    ],
)
def test_any_nesting_past_the_limit_is_one_located_error(opener, closer):
    depth = MAX_NESTING + 2
    text = f"f(x) => {opener * depth}x{closer * depth}\ng(x) => x"
    (rule,), (diagnostic,) = parse_file(Source("deep.rules", text))
    assert diagnostic.message == f"this is nested more than {MAX_NESTING} levels deep"
    assert (diagnostic.span.line, rule.span.line) == (1, 2)


def test_chains_and_brackets_share_the_limit():
    chain = " + 1" * (MAX_NESTING // 2)
    _, (diagnostic,) = parse_file(Source("deep.rules", f"f(x) => ((x{chain}){chain}){chain}"))
    assert "levels deep" in diagnostic.message


def test_a_wide_list_is_not_deep():
    assert len(expression_of(f"[{'1, ' * 3 * MAX_NESTING}]").items) == 3 * MAX_NESTING


def test_the_longest_number_can_be_printed():
    longest = "0x".ljust(MAX_NUMBER_LENGTH, "f")
    assert str(expression_of(longest).value) == str(int(longest, 16))
    _, (diagnostic,) = parse_file(Source("long.rules", f"f({longest}f) => x"))
    assert diagnostic.message == f"a number may have at most {MAX_NUMBER_LENGTH} characters"
    assert diagnostic.span.column == 3


def test_a_huge_type_is_refused():
    _, (diagnostic,) = parse_file(Source("long.rules", f"f(x: tensor<{'1x' * MAX_TYPE_LENGTH}f32>) => x"))
    assert diagnostic.message == f"a type may have at most {MAX_TYPE_LENGTH} characters"
    assert diagnostic.span.column == 6


def test_threads_parse_at_once_and_leave_the_recursion_limit():
    limit, numbers = sys.getrecursionlimit(), [1000, 1, 700, 2, 1000, 3] * 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda number: value_of(expression_of(peano(number))), numbers)) == numbers
    assert sys.getrecursionlimit() == limit


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_the_tree_needs_no_pyparsing():
    assert (
        run_python("import sys, rewrite_engine.syntax.tree; print('pyparsing' in sys.modules)") == "False\n"
    )


def test_another_librarys_pyparsing_settings_do_no_harm():
    code = """
import pyparsing
pyparsing.ParserElement.enable_packrat()
pyparsing.ParserElement.set_default_whitespace_chars(" ")
from rewrite_engine.ir.diagnostics import Source
from rewrite_engine.syntax.parser import parse_file
(rule,), (mistake,) = parse_file(Source("a", "f(x,\\n y)\\n\\t=> x\\ng(x) -> x"))
print(rule.result.span, mistake.span, mistake.message)
"""
    assert run_python(code) == "a:3:5 a:4:6 expected `=>`, found `->`\n"


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES) | st.just(" ") | st.text(max_size=2), max_size=25).map("".join))
def test_any_text_gives_trees_or_located_errors(text):
    check_any_text(text)
