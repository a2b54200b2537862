"""`explain`: for each rule, how often it fires in a graph and its nearest misses."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import NamedTuple

from rewrite_engine.analysis.attempts import Cause, Miss
from rewrite_engine.analysis.watching import WatchedRun
from rewrite_engine.analysis.wording import Wording, mention
from rewrite_engine.checker.program import Rule
from rewrite_engine.engine.options import Options
from rewrite_engine.formats.json_graph.mlir_text import standalone_location
from rewrite_engine.ir.diagnostics import input_error
from rewrite_engine.ir.graph import OUTPUTS, Graph, Op, walk, walk_blocks
from rewrite_engine.ir.phrases import did_you_mean
from rewrite_engine.loader.building import select
from rewrite_engine.runtime.rule_set import RuleSet


class NearMiss(NamedTuple):
    """One example of misses that are alike."""

    op: str
    copy: str  # which of those that a `for` makes, if any
    reason: str
    help: str | None
    instead: str | None  # the rule that replaced the op, if the reason does not name it
    like: int  # how many ops it stands for, itself included


class RuleAccount(NamedTuple):
    """What became of a rule, with all the copies that a `for` makes of it."""

    name: str
    location: str
    fired: int
    first_fired: str | None  # the op that it first replaced
    misses: list[NearMiss]  # nearest first
    absent: list[str]  # its roots, if there is no op of any
    near_names: list[str]  # ops of the graph that those could be taken for


class Explanation(NamedTuple):
    rewrites: int  # in the whole run
    nodes: list[str]  # the ops with the id that was asked about
    rules: list[RuleAccount]  # nearest miss first
    omitted: int  # kinds of miss past the limit


def explain(
    graph: Graph,
    compiled: RuleSet,
    rules: Sequence[Rule],
    globs: Sequence[str],
    node: str | None,
    options: Options,
    limit: int,
) -> Explanation:
    """`rules` are those of `compiled`, in order. All of them run; those that `globs` name are explained.

    `graph` is not rewritten. Raises InputError, or NoFixpointError as `apply` would.
    """
    asked = select(rules, globs, ())
    wording = Wording(compiled.declarations, compiled.dialects)
    _spell_out_locations(graph)
    nodes = [] if node is None else _find_nodes(graph, node)
    ids = {op.id for op in nodes}
    run = WatchedRun(graph, compiled, rules, asked, lambda op: node is None or op.id in ids, options)
    fired = run.fired()
    # Where a rule did fire, the inner ops of its matches are gone, and nobody wonders about them.
    groups = _grouped(
        miss
        for miss in run.misses()
        if node or not (fired[miss.rule.name] and miss.unmet and miss.op.block is None)
    )
    shown: defaultdict[str, list[NearMiss]] = defaultdict(list)
    for miss, count in groups[:limit]:
        taker = None if miss.cause is Cause.OUTRANKED else run.taken.get(miss.op)
        instead = None if taker is None else mention(taker)
        op, words = wording.node(miss.op, 2), wording.words(miss)
        shown[miss.rule.name].append(NearMiss(op, miss.rule.copy, *words, instead, count))
    ops = [op for op in run.ops if node is None or op.id in ids]
    firsts = {run.taken[op].name: op for op in reversed(ops) if op in run.taken}
    present = {op.form.name for op in ops} - {OUTPUTS}
    copies: dict[str, list[Rule]] = {name: [] for name in shown}
    for rule in asked:
        copies.setdefault(rule.name, []).append(rule)
    accounts = []
    for name, group in copies.items():
        roots = list(dict.fromkeys(rule.root.name for rule in group))
        absent = roots if present.isdisjoint(roots) else []
        first = wording.node(firsts[name]) if name in firsts else None
        near = _near_names(absent, present)
        accounts.append(RuleAccount(name, group[0].location, fired[name], first, shown[name], absent, near))
    described = [wording.node(op, 2) for op in nodes]
    return Explanation(run.report.rewrites, described, accounts, len(groups[limit:]))


def _find_nodes(graph: Graph, node: str) -> list[Op]:
    """In MLIR an id is unique only within its function, so there may be several."""
    names = (node, node.removeprefix("%"))
    ops = [op for op in walk(graph.regions) if op.id is not None]
    if found := [
        op
        for op in ops
        if any(str(value.id) in names for value in (op, *(op.results or ())) if value.id is not None)
    ]:
        return found
    if any(str(value.id) in names for block in walk_blocks(graph.regions) for value in block.arguments):
        raise input_error(
            f"`{node}` is an input, and rules apply only to ops", help="name an op that uses it"
        )
    advice = (
        did_you_mean(names[1], {str(op.id) for op in ops}) if ops else "its ops have no ids; use `--rule`"
    )
    raise input_error(f"the graph has no op with the id `{node}`", help=advice)


def _grouped(misses: Iterable[Miss]) -> list[tuple[Miss, int]]:
    """The nearest of each kind of miss, and their number. Each rule's first comes before any's second."""
    nearest: dict[Hashable, Miss] = {}
    counts: Counter[Hashable] = Counter()
    for miss in misses:
        key: Hashable = (miss.rule.name, miss.cause, miss.clause and miss.clause.span.start, miss.detail)
        counts[key] += 1
        if key not in nearest or _rank(miss) < _rank(nearest[key]):
            nearest[key] = miss
    ranks: dict[Hashable, int] = {}
    seen: Counter[Hashable] = Counter()
    for key in sorted(nearest, key=lambda key: (_rank(nearest[key]), -counts[key])):
        # An op that does not fit its declaration stops every rule, and one example says it all.
        topic = nearest[key].detail if nearest[key].cause is Cause.MISFIT else nearest[key].rule.name
        seen[topic] += 1
        ranks[key] = seen[topic]
    return [(nearest[key], counts[key]) for key in sorted(ranks, key=ranks.__getitem__)]


def _rank(miss: Miss) -> tuple[int, int, bool, int]:
    """An op that is still there at the end matters more than one that went anyway."""
    unmet, cause, met = miss.distance
    return unmet, cause, miss.op.block is None, met


def _near_names(roots: Sequence[str], present: Collection[str]) -> list[str]:
    """Without regard to dialects, so that `add` finds `arith.addi`."""
    by_short: defaultdict[str, list[str]] = defaultdict(list)
    for name in sorted(present):
        by_short[name.rpartition(".")[2]].append(name)
    close = [get_close_matches(root.rpartition(".")[2], by_short, cutoff=0.75) for root in roots]
    return list(dict.fromkeys(name for shorts in close for short in shorts for name in by_short[short]))


def _spell_out_locations(graph: Graph) -> None:
    """An op with no id is told by its location, and an alias such as `#loc9` may be the opt tool's own."""
    for module in graph.regions:
        for op in walk([module]):
            if op.id is None and op.location:
                with suppress(ValueError):
                    op.location = standalone_location(op.location, module)
