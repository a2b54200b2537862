"""Runs the TextMate grammar. It keeps to patterns that Python and Oniguruma read alike."""

import json
import re
from pathlib import Path

import pytest

from rewrite_engine.syntax.outline import KEYWORDS

GRAMMAR = json.loads((Path(__file__).parents[2] / "docs" / "rules.tmLanguage.json").read_text())


def rules_in(parent):
    for rule in parent.get("patterns", []):
        if "include" in rule:
            rule = GRAMMAR["repository"][rule["include"].removeprefix("#")]
        yield from [rule] if "match" in rule or "begin" in rule else rules_in(rule)


def scopes_of(line):
    """The innermost scope of each character, as an editor finds it, and the constructs left open."""
    scopes, opened, position = [""] * len(line), [GRAMMAR], 0

    def paint(start, end, rule):
        if "name" in rule and rule is not GRAMMAR:
            scopes[start:end] = [rule["name"].removesuffix(".rules")] * (end - start)

    while position < len(line):
        inner = opened[-1]
        tries = [(inner["end"], None)] if "end" in inner else []
        tries += [(rule.get("match") or rule["begin"], rule) for rule in rules_in(inner)]
        hits = [
            (found, rule) for pattern, rule in tries if (found := re.compile(pattern).search(line, position))
        ]
        if not hits:
            break
        found, rule = min(hits, key=lambda hit: hit[0].start())
        for outer in opened:
            paint(position, found.end(), outer)
        if rule is None:
            opened.pop()
        else:
            paint(*found.span(), rule)
            opened += [rule] if "begin" in rule else []
            for number, capture in rule.get("captures", {}).items():
                paint(*found.span(int(number)), capture)
        position = found.end()
    return scopes, opened[1:]


@pytest.mark.parametrize(
    ("line", "part", "scope"),
    [
        ("f(x) => x  # it's where", "# it's where", "comment.line.number-sign"),
        ("f(x) => x", "=>", "keyword.operator.arrow"),
        ("rule drop priority 2 inexact: f(x) => x", "rule", "keyword.other.statement"),
        ("rule drop priority 2 inexact: f(x) => x", "drop", "entity.name.section"),
        ("rule drop priority 2 inexact: f(x) => x", "priority", "storage.modifier"),
        ("rule drop inexact priority 2: f(x) => x", "inexact", "storage.modifier"),
        ("and(x, x) => x", "and", "entity.name.function"),
        ("where a and (b)", "and", "keyword.operator.word"),
        ("stablehlo.and(x, x) => x", "stablehlo.and", "entity.name.function"),
        ("f(x) => lettuce", "lettuce", ""),
        ("[g(x) for op in ops]", "op", ""),
        ("[g(x) for op in ops]", "in", "keyword.operator.word"),
        ("f(x, index=i) => x", "index", "variable.parameter"),
        ("f(x: index) => x", "index", "support.type"),
        ("f(x: T) => x", "T", "entity.name.type"),
        ("f(x: tuple<tensor<?xf32, #e>>) => x", "tuple<tensor<?xf32, #e>>", "support.type"),
        ("f(x: memref<4xi8, affine_map<(d) -> (d)>>) => x", "(d)>>", "support.type"),
        ("f(x: !my.token) => x", "!my.token", "support.type"),
        ('f(a="# b") => x', '"# b"', "string.quoted.double"),
        (r'f(a="\"") => x', r"\"", "constant.character.escape"),
        ("f(1.5e-3, x1) => x", "1.5e-3", "constant.numeric"),
        ("f(x1) => x", "1", ""),
        ("f(0...) => x", "...", "keyword.operator.spread"),
        ("f(-inf) => x", "inf", "constant.language"),
        ("op my.relu(x) -> T pure", "my.relu", "entity.name.function"),
    ],
)
def test_part_has_this_scope(line, part, scope):
    scopes, left_open = scopes_of(line)
    start = line.index(part)
    assert set(scopes[start : start + len(part)]) == {scope}
    assert not left_open


@pytest.mark.parametrize("word", KEYWORDS)
def test_every_keyword_of_the_parser_is_highlighted(word):
    scopes, _ = scopes_of(f"{word} x")
    assert scopes[0].startswith(("keyword.", "storage."))
