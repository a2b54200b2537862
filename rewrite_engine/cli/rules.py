"""`rewrite-engine rules`."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

import click

from rewrite_engine.checker.program import Rule
from rewrite_engine.cli import arguments as shared
from rewrite_engine.cli import options, terminal
from rewrite_engine.compiler.matchers import by_root, matcher_source
from rewrite_engine.ir.phrases import shortened
from rewrite_engine.loader.programs import LoadedProgram
from rewrite_engine.loader.sources import bundled_names
from rewrite_engine.syntax.limits import room_to_recurse

# With a name before it, this fits a wide terminal.
MAX_BRIEF_WIDTH = 76


@click.command("rules")
@options.sources_argument("[RULES]...")
@options.selection_options
@click.option("-l", "--long", is_flag=True, help="Show each rule as it is written.")
@click.option("--source", is_flag=True, help="Print the Python that the rules compile to.")
def command(
    arguments: tuple[str, ...], only: tuple[str, ...], skip: tuple[str, ...], long: bool, source: bool
) -> None:
    """List the rules of RULES, or else all that are bundled.

    \b
      rewrite-engine rules
      rewrite-engine rules @tuples --long
      rewrite-engine rules my.rules --only cancel_negation --source
    """
    loaded = shared.read_program(arguments or bundled_names(), only, skip)
    if not loaded.rules:
        terminal.say("note: there is no rule to list")
    elif source:
        terminal.out(*_generated(loaded))
    else:
        terminal.out(*list(_listing(loaded.rules, long))[1:])


def _generated(loaded: LoadedProgram) -> list[str]:
    with room_to_recurse():
        modules = [
            f"# The matcher of {root!a}\n{matcher_source(rules, loaded.declarations).rstrip()}"
            for root, rules in by_root(loaded.rules).items()
        ]
    return "\n\n\n".join(modules).split("\n")


def _listing(rules: Sequence[Rule], long: bool) -> Iterator[str]:
    for file, in_file in groupby(rules, key=lambda rule: rule.span.source.name):
        copies = [list(alike) for _, alike in groupby(in_file, key=lambda rule: rule.name)]
        lines = _as_written(copies) if long else _in_brief(copies)
        yield from ("", file, *[f"  {line}".rstrip() for line in lines])


def _in_brief(copies: list[list[Rule]]) -> list[str]:
    rows = []
    for rule, *others in copies:
        text = rule.span.text if ":" in rule.name else rule.span.text.partition(":")[2]
        text = "inexact: " * rule.inexact + " ".join(text.split())
        rows.append((rule.name + f" (x{len(others) + 1})" * bool(others), shortened(text, MAX_BRIEF_WIDTH)))
        rows += [("", f"# {line}") for line in textwrap.wrap(rule.doc, MAX_BRIEF_WIDTH - 2)]
    return terminal.table(rows)


def _as_written(copies: list[list[Rule]]) -> list[str]:
    lines: list[str] = []
    for rule, *others in copies:
        lines += [f"# {line}" for line in rule.doc.splitlines()]
        lines += [f"# Copies: {'; '.join([copy.copy for copy in (rule, *others)])}"] * bool(rule.copy)
        indent = " " * (rule.span.column - 1)
        lines += [line.removeprefix(indent).expandtabs(4) for line in rule.span.text.splitlines()]
        lines.append("")
    return lines[:-1]
