"""`ops` and `rules`."""

import re
from pathlib import Path

from support.command import refusal, run


def first_words(text):
    return [line.split()[0] for line in text.splitlines()[1:]]


def test_every_op_is_listed_with_whether_it_has_semantics():
    listed = run("ops").stdout
    assert re.search(r"^arith\.addi +yes +\(x, y\)  commutative, pure$", listed, re.MULTILINE)
    assert re.search(r"^memref\.get_global +no ", listed, re.MULTILINE)


def test_one_op_shows_its_declaration_by_any_of_its_names():
    card = run("ops", "load").stdout
    assert card.startswith("memref.load\n") and "op memref.load(" in card
    assert re.search(r"traits: +reads m\n", card)
    assert run("ops", "addi").stdout == run("ops", "arith.addi").stdout


def test_a_glob_or_a_dialect_lists_its_ops():
    assert first_words(run("ops", "arith.sh*i").stdout) == ["arith.shli", "arith.shrsi", "arith.shrui"]
    Path("func").mkdir()
    assert "func.return" in first_words(run("ops", "func").stdout)


def test_a_users_ops_are_listed_too():
    Path("own.rules").write_text(
        "op my.twice(x: T) -> T pure means add(x, x)\n# Unknown.\nop my.odd(x: T) -> T\n"
    )
    assert first_words(run("ops", "own.rules").stdout) == ["my.twice", "my.odd"]
    card = run("ops", "own.rules", "my.odd").stdout
    assert "# Unknown." in card and "own.rules:3" in card and re.search("semantics: +no", card)


def test_a_misspelt_op_gets_a_suggestion():
    assert "did you mean `arith.addi`?" in refusal("ops", "arith.adddi")


def test_rules_are_listed_with_their_documentation():
    assert run("rules", "neg.rules").stdout.splitlines() == [
        "neg.rules",
        "  cancel  neg(neg(x)) => x",
        "          # Twice is not at all.",
        "  unit    mul(x, 1) => x",
    ]
    assert "  rule unit: mul(x, 1) => x" in run("rules", "neg.rules", "--long").stdout


def test_without_arguments_the_bundled_rules_are_listed():
    assert "\n@tuples.rules\n" in run("rules").stdout


def test_the_source_is_python_for_the_selected_rule():
    source = run("rules", "neg.rules", "--only", "cancel", "--source").stdout
    namespace = {}
    exec(source, namespace)
    assert callable(namespace["match"]) and "cancel" in source and "unit" not in source
