"""Applies rules to a graph."""

from collections.abc import Callable, Collection
from time import perf_counter
from typing import NamedTuple

from rewrite_engine._api.graphs import Graph, from_data, working
from rewrite_engine._api.guards import as_globs, check_callback, check_count, check_type
from rewrite_engine._api.rules import Rules
from rewrite_engine.engine import options as engine
from rewrite_engine.engine.scheduler import apply_rules
from rewrite_engine.ir.diagnostics import Diagnostic
from rewrite_engine.ir.graph import Graph as IrGraph
from rewrite_engine.ir.graph import Op, producer
from rewrite_engine.ir.prelude import PRELUDE
from rewrite_engine.runtime.staged import made_ops

# A step shows this many levels of the old term, or more if the new one reuses something deeper.
_USUAL_DEPTH, _MAX_DEPTH = 2, 6


class Step(NamedTuple):
    """One rewrite. The terms are for reading: their leaves are the graph's ids."""

    number: int  # from 1
    rule: str  # its name, and which copy if a `for` made it
    location: str  # the rule's file:line
    node: str | None  # the id of the op that is replaced
    before: str
    after: str


class Result(NamedTuple):
    graph: Graph
    rewrites: int
    rules: dict[str, int]  # how often each rule fired, those that never did included
    ops_before: int
    ops_after: int
    loading_seconds: float  # besides `seconds`: for the rules of each op, on their first use
    stopped_early: bool  # `stop_after` ended the run while a rule still applied
    warnings: tuple[Diagnostic, ...]
    seconds: float  # matching, rewriting and clean-up, without the copy


def apply(
    rules: Rules,
    graph: Graph,
    *,
    in_place: bool = False,
    dce: bool = True,
    cse: bool = True,
    hints: str | Collection[str] = (),
    max_rewrites: int | None = None,
    stop_after: int | None = None,
    on_step: Callable[[Step], object] | None = None,
    on_progress: Callable[[int, int, int], None] | None = None,
) -> Result:
    """Rewrite a copy of `graph` until no rule applies. Raises NoFixpointError if that never happens.

    `in_place` saves the copy; if the run then fails, the graph is unusable.
    `on_progress` gets the ops visited, the ops in all and the rewrites so far.
    """
    check_type("rules", rules, Rules, "what `load_rules` gives")
    check_type("graph", graph, Graph, "what `read_graph` or `from_data` gives")
    check_count("max_rewrites", max_rewrites)
    check_count("stop_after", stop_after)
    check_callback("on_step", on_step)
    check_callback("on_progress", on_progress)
    report_step = None if on_step is None else _describing(on_step, rules)
    options = engine.Options(
        bool(dce), bool(cse), as_globs("hints", hints), max_rewrites, stop_after, report_step, on_progress
    )
    with working():
        subject = _subject(graph, rules, in_place)
        target = graph if in_place else Graph(subject, rules)
        with target.changing(subject, rules):
            start = perf_counter()
            report = apply_rules(subject, rules.compiled, options)
        return Result(target, seconds=perf_counter() - start - report.loading_seconds, **report._asdict())


def _subject(graph: Graph, rules: Rules, in_place: bool) -> IrGraph:
    own = rules.compiled.declarations.user
    is_foreign = graph.format == "json" and own is not graph.declarations.user
    if is_foreign and own is not None and not PRELUDE.keys().isdisjoint(own.signatures):
        # The rules give a short name a meaning of their own, which the graph's reader did not know.
        return from_data(graph.to_data(), rules).ir
    if in_place:
        return graph.ir
    from rewrite_engine.ir.copying import copy_graph

    return copy_graph(graph.ir)


def _describing(on_step: Callable[[Step], object], rules: Rules) -> Callable[[engine.Step], None]:
    from rewrite_engine.formats.listing import describe_value
    from rewrite_engine.formats.notation import id_text

    declarations, uses = rules.compiled.declarations, rules.compiled.dialects

    def report(step: engine.Step) -> None:
        before = describe_value(step.root, declarations, _depth(step), uses)
        new = [
            "_" if value is None else describe_value(value, declarations, 0, uses)
            for value in step.replacement
        ]
        after = new[0] if len(new) == 1 else f"[{', '.join(new)}]" if new else "erase"
        on_step(
            Step(step.number, step.rule.title, step.rule.location, id_text(step.root) or None, before, after)
        )

    return report


def _depth(step: engine.Step) -> int:
    """How many levels of the old term show every value that the new one takes from it."""
    made = made_ops(step.replacement)
    wanted = {*step.replacement, *[operand for op in made for operand in op.operands]}
    level: set[Op | None] = {step.root}
    depth = _USUAL_DEPTH
    for reached in range(1, _MAX_DEPTH + 1):
        operands = {operand for op in level if op is not None for operand in op.operands}
        if not wanted.isdisjoint(operands):
            depth, wanted = max(depth, reached), wanted - operands
        level = set(map(producer, operands))
    return depth
