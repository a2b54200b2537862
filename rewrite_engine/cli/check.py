"""`rewrite-engine check`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from rewrite_engine._api.graphs import working
from rewrite_engine.cli import arguments as shared
from rewrite_engine.cli import options, terminal
from rewrite_engine.ir.diagnostics import Diagnostic
from rewrite_engine.ir.phrases import counted

if TYPE_CHECKING:
    from rewrite_engine.analysis.loops import Loop
    from rewrite_engine.analysis.shadowing import Shadow
    from rewrite_engine.analysis.undeclared import Undeclared

_COLOURS = {"finding": "red", "note": "cyan"}


@click.command("check", short_help="Find rules that are shadowed, or that never end.")
@options.sources_argument("RULES...", required=True)
@options.selection_options
def command(arguments: tuple[str, ...], only: tuple[str, ...], skip: tuple[str, ...]) -> int:
    """Find rules that can never fire because another shadows them, and terms on which the rules never end.

    Either is a finding, and gives exit code 1. Undeclared ops get a note, with a declaration to paste.

    \b
      rewrite-engine check my.rules
      rewrite-engine check @all my.rules
    """
    from rewrite_engine.analysis.loops import find_loops
    from rewrite_engine.analysis.shadowing import find_shadows
    from rewrite_engine.analysis.undeclared import find_undeclared

    loaded = shared.read_program(arguments, only, skip)
    selection = [
        word
        for name, globs in (("--only", only), ("--skip", skip))
        for glob in globs
        for word in (name, glob)
    ]
    with working():
        shadows = find_shadows(loaded)
        loops = find_loops(loaded.rules, loaded.compile(loaded.rules))
    reports = [*map(_shadow, shadows), *[_loop(loop, [*arguments, *selection]) for loop in loops]]
    findings = sum(report.severity == "finding" for report in reports)
    blocks = [str(report).split("\n") for report in reports]
    if undeclared := find_undeclared(loaded.rules, loaded.declarations):
        blocks.append(_declarations(undeclared))
    terminal.out(*[line for block in blocks for line in ("", *block)][1:], colours=_COLOURS)
    rules = counted(len({rule.name for rule in loaded.rules}), "rule")
    terminal.say(f"{rules}, {counted(findings, 'finding') if findings else 'no findings'}")
    return terminal.FINDING if findings else terminal.SUCCESS


def _shadow(shadow: "Shadow") -> Diagnostic:
    from rewrite_engine.analysis.wording import mention

    rule, other, operand = shadow.rule, mention(shadow.by), shadow.operand
    if operand is None:
        cause = f"{other} is tried first, and applies wherever it does"
        remedy = f"give it `priority {shadow.by.priority + 1}`, or remove it"
    else:
        cause = f"{other} rewrites this operand first"
        remedy = "operands are rewritten first, whatever the priorities; match what that rule leaves"
    advice = [f"it loses on `{shadow.example}`"] * (shadow.example is not None) + [remedy]
    span = (operand or rule.root).span
    if shadow.exception is None:
        return Diagnostic(f"`{rule.title}` can never fire: {cause}", span, "\n".join(advice), "finding")
    message = f"`{rule.title}` fires only where types stop the rule {other}"
    return Diagnostic(message, span, "\n".join([f"it fires on `{shadow.exception}`", *advice]), "note")


def _loop(loop: "Loop", words: Sequence[str]) -> Diagnostic:
    from rewrite_engine.analysis.loops import LONG_REWRITES
    from rewrite_engine.analysis.wording import mention

    if loop.is_cycle:
        message = f"the rules go round a cycle on `{loop.term}`"
    else:
        message = f"the rules are still rewriting `{loop.term}` after {LONG_REWRITES:,} rewrites"
    watch = terminal.command_line("apply", *words, "-e", loop.term, "--trace", "--stop-after", "10")
    advice = [f"the loop is made of {', '.join(map(mention, loop.rules))}", f"to watch it: {watch}"]
    return Diagnostic(message, loop.rules[0].root.span, "\n".join(advice), "finding")


def _declarations(undeclared: Sequence["Undeclared"]) -> list[str]:
    return [
        "note: undeclared ops are never merged or swept, and may have any effect. To declare them, paste",
        "these, and leave out `pure` where an op has effects:",
        "",
        *[f"    {op.declaration}" for op in undeclared],
    ]
