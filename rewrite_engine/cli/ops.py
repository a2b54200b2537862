"""`rewrite-engine ops`."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

import click

from rewrite_engine.cli import arguments as shared
from rewrite_engine.cli import options, terminal
from rewrite_engine.ir.declarations import Declarations, Signature, dialect_of
from rewrite_engine.ir.diagnostics import input_error
from rewrite_engine.ir.phrases import did_you_mean
from rewrite_engine.ir.prelude import SHORT_NAMES
from rewrite_engine.loader.loading import bundled_declarations
from rewrite_engine.semantics.catalogue import has_semantics

_COUNT_MARKS = {"one": "", "optional": "?", "variadic": "..."}


@click.command("ops")
@options.sources_argument("[RULES]... [NAME]...")
@click.option("-l", "--long", is_flag=True, help="Show the whole declaration of every op that is found.")
def command(arguments: tuple[str, ...], long: bool) -> None:
    """List the declared ops, or show the declaration of one.

    NAME is an op, with or without its dialect, or a dialect, or a glob. RULES add the ops that they declare;
    with no NAME, only those are listed. An op needs semantics for `verify`, `run` and `fold`.

    \b
      rewrite-engine ops arith.addi
      rewrite-engine ops 'stablehlo.dynamic_*'
      rewrite-engine ops my.rules
    """
    dialects = bundled_declarations().bundled_names  # a folder may well have the name of one
    sources = [word for word in arguments if shared.names_rules(word) and word not in dialects]
    names = [word for word in arguments if word not in sources]
    declarations = shared.read_rules(sources).compiled.declarations
    if names:
        found = list(dict.fromkeys([op for name in names for op in _named(name, declarations)]))
    elif sources:
        found = list(declarations.user.signatures if declarations.user else ())
    else:
        found = sorted(declarations.all(), key=lambda name: (dialect_of(name), name))
    signatures = [signature for name in found if (signature := declarations.get(name))]
    if not signatures:
        terminal.say("note: these files declare no op; `rewrite-engine ops` lists the bundled ones")
    elif long or (names and len(signatures) <= len(names)):
        terminal.out(
            *[line for signature in signatures for line in ("", *_card(signature, declarations))][1:]
        )
    else:
        terminal.out(*_table(signatures, declarations))


def _named(name: str, declarations: Declarations) -> list[str]:
    if declarations.get(full := declarations.resolve(name)) and name not in declarations.bundled_names:
        return [full]
    every = sorted(declarations.all())
    found = [op for op in every if dialect_of(op) == name] or [
        op for op in every if fnmatchcase(op, name) or fnmatchcase(op.partition(".")[2], name)
    ]
    if not found:
        remedy = did_you_mean(name, set(every)) or "if it is your own, name the file that declares it too"
        raise input_error(f"no declared op is named `{name}`", help=remedy)
    return found


def _traits(signature: Signature) -> list[str]:
    effects = {
        "reads": signature.reads,
        "writes": signature.writes,
        "frees": signature.frees,
        "views": signature.views,
    }
    return sorted(signature.traits - {"means"}) + [
        f"{effect} {signature.operands[index].name}"
        for effect, indices in effects.items()
        for index in indices
    ]


def _table(signatures: Sequence[Signature], declarations: Declarations) -> list[str]:
    rows = [("op", "semantics", "operands and traits")]
    for signature in signatures:
        operands = [slot.name + _COUNT_MARKS[slot.count_] for slot in signature.operands]
        runs = "yes" if has_semantics(signature.name, declarations) else "no"
        rows.append((signature.name, runs, f"({', '.join(operands)})  {', '.join(_traits(signature))}"))
    return terminal.table(rows)


def _card(signature: Signature, declarations: Declarations) -> list[str]:
    name = signature.name
    if "means" in signature.traits:
        semantics = "yes, by `means`"
    else:
        semantics = "yes" if has_semantics(name, declarations) else "no, so rules about it are inconclusive"
    facts = {
        "short name": SHORT_NAMES.get(name, ""),
        "declared at": signature.location,
        "shared with": signature.origin if signature.origin not in (None, name) else "",
        "traits": ", ".join(_traits(signature)) or "none",
        "effects": "" if signature.declares_effects else "unknown",
        "semantics": semantics,
    }
    source = [
        *[f"# {line}" for line in signature.doc.splitlines()],
        *signature.text.expandtabs(4).splitlines(),
    ]
    lines = [*source, "", *terminal.table([(f"{key}:", fact) for key, fact in facts.items() if fact])]
    return [name, *[f"  {line}".rstrip() for line in lines]]
