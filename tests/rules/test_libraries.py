"""What every rule of the bundled libraries promises, beyond keeping results."""

from collections import Counter
from itertools import groupby

import pytest
from support.libraries import bundled

from rewrite_engine import api
from rewrite_engine.analysis.watching import WatchedRun
from rewrite_engine.checker.program import Apply, Build, descend
from rewrite_engine.engine.options import Options
from rewrite_engine.loader.programs import LoadedProgram
from rewrite_engine.loader.terms import term_graph

LIBRARIES = ("@arith", "@stablehlo", "@algebra", "@fast_math")


@pytest.fixture(scope="module")
def loaded():
    return LoadedProgram(LIBRARIES)


def first_copies(rules):
    return list({(rule.span.source.name, rule.name): rule for rule in reversed(rules)}.values())


def test_names_are_given_and_unique():
    names = Counter(rule.name for rule in first_copies(LoadedProgram(["@all", "@fast_math"]).rules))
    assert [name for name, count in names.items() if count > 1 or not name.isidentifier()] == []


def test_only_fast_math_is_inexact(loaded):
    assert all(rule.inexact == rule.span.source.name.startswith("@fast_math") for rule in loaded.rules)
    assert set(bundled("@all").names).isdisjoint(bundled("@fast_math").names)


def test_a_rule_that_builds_several_ops_asks_that_an_inner_one_goes(loaded):
    def builds_several(rule):
        builds = [part for part in descend(rule.result) if isinstance(part, Build)]
        return any(isinstance(part, Build) for build in builds for part in descend(build.operands))

    def counts_uses(rule):
        return any(isinstance(part, Apply) and part.function == "uses" for part in descend(rule.clauses))

    growing = list(filter(builds_several, loaded.rules))
    assert growing
    assert [rule.title for rule in growing if not counts_uses(rule)] == []


def test_each_guard_refuses_the_term_of_some_expectation(loaded):
    refusing = set()
    for file, lines in groupby(loaded.program.expectations, lambda line: line.span.source.name):
        rules = [rule for rule in loaded.rules if rule.span.source.name == file]
        compiled = loaded.compile(rules)
        for line in lines:
            graph = term_graph(line.before, loaded.declarations)
            misses = WatchedRun(graph, compiled, rules, rules, lambda _: True, Options()).misses()
            refusing |= {repr(miss.clause.span) for miss in misses if miss.clause is not None}
    guards = {repr(clause.span) for rule in loaded.rules for clause in rule.clauses if clause.name is None}
    assert guards
    assert sorted(guards - refusing) == []


def test_no_rule_drops_attributes_that_it_does_not_know(loaded):
    files = {rule.span.source.name: rule.span.source.text for rule in loaded.rules}
    assert [name for name, text in files.items() if "**_" in text] == []


@pytest.mark.parametrize("term", ["add(x, 0)", "mul(x, 0)", "sub(x, x)", "div(x, x)", "sub(add(x, y), y)"])
def test_an_integer_identity_needs_the_type(term):
    rules = bundled("@algebra")
    terms = [term, term.replace("x", "x: f32", 1), term.replace("x", "x: i32", 1)]
    assert [api.apply(rules, api.parse_term(text, rules)).rewrites for text in terms] == [0, 0, 1]
