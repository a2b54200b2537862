"""`rewrite-engine explain`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from rewrite_engine._api.graphs import working
from rewrite_engine._api.rules import Rules
from rewrite_engine.cli import arguments as shared
from rewrite_engine.cli import options, terminal
from rewrite_engine.engine.options import Options
from rewrite_engine.ir.phrases import counted

if TYPE_CHECKING:
    from rewrite_engine.analysis.explaining import Explanation, RuleAccount

# About one screen.
DEFAULT_LIMIT = 10


@click.command("explain", short_help="Show why rules do not fire in a graph.")
@options.sources_argument("RULES... GRAPH", required=True)
@click.option("--rule", "globs", multiple=True, metavar="GLOB", help="Explain only these rules. Repeatable.")
@click.option("--node", metavar="ID", help="Explain only the op with this id.")
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    default=DEFAULT_LIMIT,
    show_default=True,
    metavar="N",
    help="Show at most N kinds of miss.",
)
@options.run_options
def command(
    arguments: tuple[str, ...],
    globs: tuple[str, ...],
    node: str | None,
    limit: int,
    **given: Any,
) -> None:
    """Run `apply` without writing anything, and show the nearest misses, each with the check that failed.

    --rule picks what is explained, while all rules still run; --only and --skip pick what runs.

    \b
      rewrite-engine explain my.rules graph.json
      rewrite-engine explain @all model.mlir --rule 'merge_*' --node %12
    """
    from rewrite_engine.analysis.explaining import explain

    run = options.RunOptions(**given)
    inputs = shared.split_inputs(arguments, run.term)
    if not inputs.rules:
        raise click.UsageError("there are no rules to explain; they come before the graph")
    loaded = shared.read_program(inputs.rules, run.only, run.skip)
    # The files are not read again, as one may be a pipe.
    rules = Rules(loaded.compile(loaded.rules), inputs.rules, run.only, run.skip)
    graph = inputs.read_graph(rules, run.opt_tool)
    settings = Options(not run.no_dce, not run.no_cse, run.hints, run.max_rewrites)
    with working():
        explanation = explain(graph.ir, rules.compiled, loaded.rules, globs, node, settings, limit)
    terminal.out(*_lines(explanation, limit), colours={"rule": "cyan"})


def _lines(explanation: "Explanation", limit: int) -> Iterator[str]:
    accounts, nodes = explanation.rules, explanation.nodes
    yield f"`apply` makes {counted(explanation.rewrites, 'rewrite')} in this graph."
    if len(nodes) > 1:
        yield f"{len(nodes):,} ops have that id; the first is {nodes[0]}."
    absent = [account for account in accounts if account.absent]
    if nodes and len(absent) == len(accounts):
        yield f"No rule in question has the op of {nodes[0]} as its root."
    elif not accounts:
        yield "There are no rules."
    fired = sorted(
        [account for account in accounts if account.fired and not account.misses],
        key=lambda account: -account.fired,
    )
    # A long list of rules for other ops says nothing.
    told = absent if len(absent) <= limit and not (nodes and len(absent) < len(accounts)) else []
    for account in (*[account for account in accounts if account.misses], *told):
        yield from ("", *_account(account, is_one_node=bool(nodes)))
    yield from ("", *map(_heading, fired[:limit])) if fired else ()
    rest = list(_left_out(explanation.omitted, len(fired[limit:]), 0 if told or nodes else len(absent)))
    yield from ("", *rest) if rest else ()


def _heading(account: "RuleAccount") -> str:
    place = "" if account.name == account.location else f" ({account.location})"
    times = "once, at" if account.fired == 1 else f"{account.fired:,} times, first at"
    outcome = f"fired {times} {account.first_fired}" if account.fired else "did not fire"
    return f"rule {account.name}{place} {outcome}"


def _account(account: "RuleAccount", is_one_node: bool) -> Iterator[str]:
    yield _heading(account)
    if account.absent:
        roots = _either(account.absent)
        yield f"  its root is {roots}" if is_one_node else f"  the graph has no {roots} op"
    if account.near_names:
        yield f"    help: the graph has {_either(account.near_names, 'and')}; the names must agree"
    for miss in account.misses:
        others = f" (and at {counted(miss.like - 1, 'more op')})" * (miss.like > 1)
        copy = f", for [{miss.copy}]" * bool(miss.copy)
        yield f"  not at {miss.op}{copy}{others}:"
        yield f"    {miss.reason}"
        if miss.instead:
            yield f"    the rule {miss.instead} rewrote it instead"
        if miss.help:
            yield f"    help: {miss.help}"


def _either(names: Sequence[str], word: str = "or") -> str:
    quoted = [f"`{name}`" for name in names]
    return f" {word} ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))


def _left_out(misses: int, fired: int, absent: int) -> Iterator[str]:
    if misses:
        yield f"Not shown: {counted(misses, 'more kind')} of miss. Use --rule or --node, or raise --limit."
    if fired:
        yield f"Not shown: {counted(fired, 'more rule')} that fired."
    if absent:
        yield f"Not shown: {counted(absent, 'rule')} whose root op is not in the graph."
