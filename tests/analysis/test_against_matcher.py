"""On random rules and graphs, the explainer says that a rule applies exactly where the real matcher does."""

import random
import re
from collections import Counter

from rewrite_engine.analysis.attempts import Cause, Explainers
from rewrite_engine.analysis.explaining import explain
from rewrite_engine.analysis.wording import Wording
from rewrite_engine.engine.context import GraphContext
from rewrite_engine.engine.forms import RunBinder
from rewrite_engine.engine.options import Options
from rewrite_engine.engine.scheduler import apply_rules
from rewrite_engine.formats.json_graph import graph_from_data
from rewrite_engine.ir.diagnostics import NoFixpointError, Source
from rewrite_engine.ir.graph import walk
from rewrite_engine.loader.programs import LoadedProgram

ARITY = {"add": 2, "sub": 2, "neg": 1, "loose": None}
LEAVES = ["x", "x", "y", "_", "const(c)", "const(c)", "0", "1", "x: i32", "y: T", "_: T"]
GUARDS = ["c > 0", "4 // c > 2", "uses(x) == 1", "width(y) == 32", "x != y", "[1, 2][c] == 1"]
RESULTS = ["x", "y", "neg(x)", "add(y, x)", "add(x, const(c))", "2 // c", "loose(x, n=c)", "0.5"]


def random_pattern(rng, depth):
    op = rng.choice(list(ARITY))
    operands = [
        random_pattern(rng, depth - 1) if depth and rng.random() < 0.3 else rng.choice(LEAVES)
        for _ in range(ARITY[op] or rng.randint(1, 2))
    ]
    if op == "loose":
        operands += [rng.choice(["_", "...", "neg(_)...", "n=1", "n=_", "**_", "**_"])]
    return f"{op}({', '.join(operands)})"


def random_rule(rng):
    pattern = random_pattern(rng, 1)
    unbound = [name for name, spelling in (("x", "x"), ("y", "y"), ("c", "(c)")) if spelling not in pattern]

    def usable(texts):
        return [text for text in texts if not set(unbound) & set(re.findall(r"\w+", text))]

    guard = rng.choice([*usable(GUARDS), "true"])
    return f"{pattern} => {rng.choice(usable(RESULTS))} where {guard}".removesuffix(" where true")


def random_graph(rng):
    ids, nodes = ["a", "b"], []
    for index in range(60):
        op = rng.choice([*ARITY, "const"])
        count = 0 if op == "const" else ARITY[op] or rng.randint(1, 3)
        node = {"id": f"v{index}", "op": op, "inputs": rng.choices(ids[-4:], k=count)}
        node |= rng.choice([{"type": "i32"}] * 8 + [{}, {"type": "i8"}])
        if op == "const" or (op == "loose" and rng.random() < 0.4):
            node["attrs"] = {"value" if op == "const" else "n": rng.randrange(3)}
        nodes.append(node)
        ids.append(node["id"])
    return {"inputs": [{"id": name, "type": "i32"} for name in ids[:2]], "nodes": nodes}


def random_case(seed):
    rng = random.Random(seed)
    loaded = LoadedProgram([Source("random.rules", "\n".join(random_rule(rng) for _ in range(10)))])
    return loaded, random_graph(rng)


def test_the_explainer_finds_a_miss_exactly_where_the_matcher_finds_nothing():
    outcomes = Counter()
    for seed in range(30):
        loaded, data = random_case(seed)
        explainers, wording = Explainers(loaded.declarations), Wording(loaded.declarations, ())
        for rule in loaded.rules:
            graph = graph_from_data(data, loaded.declarations)
            binder = RunBinder(loaded.compile([rule]), Options())
            binder.bind_graph(graph)
            context = GraphContext(graph, binder)
            for op in (op for op in walk(graph.regions) if op.form.match):
                miss = explainers.attempt(rule, op, context)
                assert (miss is None) == bool(op.form.match(op, context)), (rule.span.text, op, seed)
                assert miss is None or wording.words(miss).reason
                outcomes[miss and miss.cause] += 1
    common = [None, Cause.OP, Cause.GUARD, Cause.NO_VALUE, Cause.REFUSED, Cause.UNCHANGED, Cause.TYPE]
    assert all(outcomes[cause] for cause in common), outcomes


def test_explain_counts_the_rewrites_that_apply_makes():
    rewrites = 0
    for seed in range(30):
        loaded, data = random_case(seed)
        compiled, options = loaded.compile(loaded.rules), Options(max_rewrites=300)
        graph = graph_from_data(data, loaded.declarations)
        try:
            explanation = explain(graph, compiled, loaded.rules, (), None, options, 1000)
        except NoFixpointError:
            continue
        counts = apply_rules(graph, compiled, options).rules
        assert {account.name: account.fired for account in explanation.rules} == counts
        rewrites += explanation.rewrites
    assert rewrites > 100
