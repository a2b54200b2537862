"""Does `verify` refute rules that are slightly wrong? python tests/benchmarks/mutation.py [COUNT [SEED]]

A mutant that survives is tried again with five times the graphs. If it is refuted then, the default missed
it. If not, it is printed for a person to judge: dropping a guard that only saves work leaves a rule right.
"""

import sys
from collections import Counter
from random import Random
from typing import NamedTuple

from rewrite_engine.checker.program import Build, Exactly, Literal, OpPattern, Rule
from rewrite_engine.ir.declarations import dialect_of
from rewrite_engine.ir.diagnostics import Span
from rewrite_engine.loader.programs import LoadedProgram
from rewrite_engine.semantics.catalogue import has_semantics
from rewrite_engine.verify.search import ENOUGH_GRAPHS
from rewrite_engine.verify.verifier import Verifier

KINDS = ("swap", "guard", "constant", "op")


class Mutant(NamedTuple):
    kind: str
    change: str
    rule: Rule


def changes(node, declarations):
    """Each (kind, description, new node) for this one node."""
    if isinstance(node, Literal | Exactly) and type(node.value) in (int, float) and abs(node.value) < 2**53:
        for step in (1, -1):
            yield "constant", f"{node.value} to {node.value + step}", type(node)(node.value + step)
    if isinstance(node, Build | OpPattern) and (signature := declarations.get(node.name)):
        if len(node.operands) > 1 and "commutative" not in signature.traits and not node.grouped:
            *others, first, second = node.operands
            if repr(first) != repr(second):
                yield "swap", f"operands of {node.name}", node._replace(operands=(*others, second, first))
        for other in declarations.of_dialect(dialect_of(node.name)):
            is_alike = (other.operands, other.results, other.attributes) == (
                signature.operands, signature.results, signature.attributes,
            )  # fmt: skip
            if is_alike and other.name != node.name and has_semantics(other.name, declarations):
                yield "op", f"{node.name} to {other.name}", node._replace(name=other.name)


def variants(node, declarations):
    """Each (kind, description, new node) that differs from `node` in one place, at any depth."""
    yield from changes(node, declarations)
    if isinstance(node, tuple) and not isinstance(node, Literal | Exactly | Span):
        for place, part in enumerate(node):
            for kind, change, new in variants(part, declarations):
                parts = (*node[:place], new, *node[place + 1 :])
                yield kind, change, parts if type(node) is tuple else node._make(parts)


def mutants(rule, declarations):
    for clause in rule.clauses:
        if clause.name is None:
            others = tuple(other for other in rule.clauses if other is not clause)
            yield Mutant("guard", f"without `{clause.span.text}`", rule._replace(clauses=others))
    for field in ("pattern", "clauses", "result"):
        for kind, change, new in variants(getattr(rule, field), declarations):
            yield Mutant(kind, f"{change}, in the {field}", rule._replace(**{field: new}))


def sample(loaded, count, seed):
    """As many of each kind; a rule with many copies counts once."""
    random, by_name, chosen = Random(seed), {}, {}
    for rule in loaded.rules:
        by_name.setdefault(rule.name, []).append(rule)
    for _ in range(count * 100):
        rule, kind = random.choice(random.choice(list(by_name.values()))), KINDS[len(chosen) % len(KINDS)]
        if options := [mutant for mutant in mutants(rule, loaded.declarations) if mutant.kind == kind]:
            mutant = random.choice(options)
            chosen.setdefault((rule.title, mutant.change), mutant)
        if len(chosen) == count:
            break
    return list(chosen.values())


def outcome(loaded, mutant):
    """Refuted, missed, passed or inconclusive."""
    search = Verifier(loaded).search(mutant.rule)
    if search.finding is not None:
        return "refuted"
    if search.trials < ENOUGH_GRAPHS:
        return "inconclusive"
    again = Verifier(loaded, seed=1, graphs=5 * max(search.trials, 100)).search(mutant.rule)
    return "passed" if again.finding is None else "missed"


def main(count=200, seed=0):
    loaded, tally = LoadedProgram(["@all"]), Counter()
    for mutant in sample(loaded, count, seed):
        tally[found := outcome(loaded, mutant)] += 1
        if found != "refuted":
            text = " ".join(mutant.rule.span.text.split())
            print(f"{found}: {mutant.rule.title}: {mutant.change}\n    {text}", flush=True)
    print(dict(tally))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
