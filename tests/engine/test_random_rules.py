"""On random rules and graphs, a run leaves a valid graph at a fixpoint, and moves no access past another."""

import json
import random
from itertools import product

import pytest
from support.notation import checked_apply, rules_of
from support.random_rules import HEADER, random_graph, random_rules

from rewrite_engine.formats.json_graph import graph_from_data, graph_to_data
from rewrite_engine.ir.diagnostics import NoFixpointError

MEMORY_RULES = """
extract(to_tensor(m)) => load(m)
store(load(m), m) => erase
sub(load(m), x) => add(load(m), neg(x))
root @ window(m) => m where uses(root) == 1
"""
ARITHMETIC = {"add": lambda a, b: a + b, "sub": lambda a, b: a - b, "neg": lambda a: -a}


def rewritten(rules, data, **options):
    graph = graph_from_data(json.loads(json.dumps(data)), rules.declarations)
    report = checked_apply(graph, rules, max_rewrites=60, **options)
    return graph_to_data(graph, rules.declarations), report


def count_rewrites(seed):
    rng = random.Random(seed)
    rules, count = rules_of(random_rules(rng)), 0
    for _ in range(10):
        options = {name: rng.random() < 0.7 for name in ("dce", "cse", "validate")}
        try:
            result, report = rewritten(rules, random_graph(rng), **options)
        except NoFixpointError:
            continue
        assert rewritten(rules, result, **options)[0] == result
        count += report.rewrites
    return count


@pytest.mark.parametrize("first", [0, 20])
def test_the_result_is_valid_and_a_run_on_its_file_changes_nothing(first):
    assert sum(map(count_rewrites, range(first, first + 20))) > 50


def interpret(body, values, emitted):
    """A buffer is a list of one number. `touch` writes, and `repeat` runs its regions twice."""
    for node in body["nodes"]:
        op, operands = node["op"].rpartition(".")[2], [values[name] for name in node.get("inputs", [])]
        if "regions" in node:
            regions = node["regions"] * 2 if op == "repeat" else node["regions"]
            regions = [regions[operands[0] % len(regions)]] if op == "when" else regions
            result = [interpret(region, values, emitted) for region in regions][-1][0]
        elif op in ("store", "touch"):
            result = operands[-1][0] = operands[0] if op == "store" else operands[0][0] * 3 + 1
        elif op in ("load", "to_tensor"):
            result = operands[0][0]
        elif op in ("alloc", "const"):
            result = [5] if op == "alloc" else node["attrs"]["value"]
        else:
            result = ARITHMETIC.get(op, lambda first, *_: first)(*operands)
            emitted += [result] * (op == "emit")
        values |= dict.fromkeys([f"{node.get('id')}{index}" for index in ("", "#0", "#1")], result)
    return [values[name] for name in body["outputs"]]


def behaviour(graph, first):
    inputs, emitted = {"v0": first, "v1": 11, "m0": [7], "t0": 13}, []
    return interpret(graph, inputs, emitted), emitted, inputs["m0"]


def test_rules_that_move_accesses_keep_what_a_program_does():
    rules, count = rules_of(HEADER + MEMORY_RULES), 0
    for seed, first in product(range(150), (2, 3)):
        graph = random_graph(random.Random(seed), size=40)
        result, report = rewritten(rules, graph, validate=False)
        assert behaviour(result, first) == behaviour(graph, first), seed
        count += report.rewrites
    assert count > 100
