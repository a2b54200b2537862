"""On random rule sets and graphs, the compiled matcher picks what trying the rules one by one would pick.

The naive matcher here shares no code with the compiler: it interprets the patterns that the rules' text
was printed from.
"""

import random
from typing import NamedTuple

from hypothesis import given, settings
from hypothesis import strategies as st
from support.notation import checked_apply, rules_of

from rewrite_engine.engine.context import GraphContext
from rewrite_engine.engine.forms import RunBinder
from rewrite_engine.engine.options import Options
from rewrite_engine.formats.json_graph import graph_from_data
from rewrite_engine.ir.graph import Op, walk

HEADER = """
op meet(x: T, y: T) -> T  pure  commutative
op pair(x: T, y: T) -> T  pure
op tag(x: T) {n: int = 0} -> T  pure
op hit(xs...) {by: int}  pure
"""
ARITY = {"meet": 2, "pair": 2, "tag": 1, "loose": None}


class Node(NamedTuple):
    op: str
    operands: tuple
    n: object = None  # for `tag`: None if the attribute is not named, else a number or "_"


class Rule(NamedTuple):
    priority: int
    pattern: Node
    least: int | None  # the guard `c >= least`
    result: tuple  # one name to forward, or a tuple of names for `hit`


def random_pattern(rng, depth, root=False):
    if not root and (depth == 0 or rng.random() < 0.5):
        return rng.choice(["x", "x", "y", "y", "z", "_", "const(c)", "const(_)", 0, 1])
    op = rng.choice(list(ARITY))
    operands = [random_pattern(rng, depth - 1) for _ in range(ARITY[op] or rng.randint(1, 3))]
    if op == "loose" and rng.random() < 0.4:
        operands[rng.randrange(len(operands))] = "..."
    return Node(op, tuple(operands), rng.choice([None, 0, 1, "_"]) if op == "tag" else None)


def text_of(pattern):
    if not isinstance(pattern, Node):
        return str(pattern)
    parts = [*map(text_of, pattern.operands), *([] if pattern.n is None else [f"n={pattern.n}"])]
    return f"{pattern.op}({', '.join(parts)})"


def leaves(pattern):
    return (
        [leaf for item in pattern.operands for leaf in leaves(item)]
        if isinstance(pattern, Node)
        else [pattern]
    )


def random_rule(rng):
    pattern = random_pattern(rng, rng.randint(1, 3), root=True)
    bound = sorted({leaf for leaf in leaves(pattern) if leaf in ("x", "y", "z")})
    least = rng.choice([None, 1, 2]) if "const(c)" in leaves(pattern) else None
    result = rng.choice(bound) if bound and rng.random() < 0.5 else tuple(bound)
    return Rule(rng.choice([0, 0, 0, 1, 2]), pattern, least, result)


def source_of(rules):
    lines = [HEADER]
    for index, rule in enumerate(rules):
        result = (
            rule.result
            if isinstance(rule.result, str)
            else f"hit({', '.join([*rule.result, f'by={index}'])})"
        )
        guard = "" if rule.least is None else f" where c >= {rule.least}"
        lines.append(f"rule r{index} priority {rule.priority}: {text_of(rule.pattern)} => {result}{guard}")
    return "\n".join(lines)


def random_graph(rng):
    ids, nodes = ["a", "b"], []
    for index in range(40):
        op = rng.choice([*ARITY, "const"])
        count = 0 if op == "const" else ARITY[op] or rng.randint(1, 3)
        node = {"id": f"v{index}", "op": op, "inputs": rng.choices(ids[-5:], k=count), "type": "i32"}
        if op == "const" or (op == "tag" and rng.random() < 0.6):
            node["attrs"] = {"value" if op == "const" else "n": rng.randrange(3)}
        nodes.append(node)
        ids.append(node["id"])
    return {"inputs": [{"id": name, "type": "i32"} for name in ids[:2]], "nodes": nodes}


def matches(pattern, value, bound):
    """Every way that `pattern` matches, in the order of the contract."""
    number = value.form.data["value"] if value.form.name == "arith.constant" else None
    if pattern == "_":
        yield bound
    elif pattern in ("x", "y", "z"):
        if bound.get(pattern, value) is value:
            yield bound | {pattern: value}
    elif not isinstance(pattern, Node):
        if number is not None and pattern in (number, "const(_)"):
            yield bound
        elif number is not None and pattern == "const(c)" and bound.get("c", number) == number:
            yield bound | {"c": number}
    elif value.form.name == pattern.op and (
        pattern.n == "_" or value.form.data.get("n", 0) == (pattern.n or 0)
    ):
        for operands in [value.operands, value.operands[::-1]][: 1 + (pattern.op == "meet")]:
            yield from matches_in_turn(pattern.operands, operands, bound)


def matches_in_turn(patterns, values, bound):
    if not patterns or (not values and patterns != ("...",)):
        yield from [bound] if not patterns and not values else []
    elif patterns[0] == "...":
        if len(values) >= len(patterns) - 1:
            yield from matches_in_turn(patterns[1:], values[len(values) - len(patterns) + 1 :], bound)
    else:
        for extended in matches(patterns[0], values[0], bound):
            yield from matches_in_turn(patterns[1:], values[1:], extended)


def naive_pick(rules, op):
    for index, rule in sorted(enumerate(rules), key=lambda numbered: -numbered[1].priority):
        for bound in matches(rule.pattern, op, {}):
            if rule.least is None or bound["c"] >= rule.least:
                return index, [bound[name] for name in rule.result]
    return None


def pick_of(index, new):
    return index, list(new.operands) if isinstance(new, Op) and new.block is None else [new]


def compare(seed):
    """Returns how many ops matched."""
    rng = random.Random(seed)
    rules = [random_rule(rng) for _ in range(rng.randint(1, 40))]
    compiled = rules_of(source_of(rules))
    graph = graph_from_data(random_graph(rng), compiled.declarations)
    binder = RunBinder(compiled, Options())
    binder.bind_graph(graph)
    context, matched = GraphContext(graph, binder), 0
    for op in walk(graph.regions):
        found = op.form.match and op.form.match(op, context)
        assert (found and pick_of(found[0], found[1][0])) == naive_pick(rules, op)
        matched += bool(found)

    def check_step(step):
        assert pick_of(int(step.rule.name[1:]), step.replacement[0]) == naive_pick(rules, step.root)

    checked_apply(graph, compiled, on_step=check_step, validate=rng.random() < 0.5, cse=rng.random() < 0.8)
    assert [op for op in walk(graph.regions) if naive_pick(rules, op)] == []
    return matched


@settings(max_examples=150)
@given(st.integers(0, 2**32))
def test_compiled_and_naive_agree_and_the_graph_stays_valid(seed):
    compare(seed)


def test_the_random_rules_do_match():
    assert sum(map(compare, range(10))) > 50
