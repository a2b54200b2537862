"""Shrinks a failure, and writes it down."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random
from textwrap import indent

from rewrite_engine.formats.json_graph import write_json
from rewrite_engine.formats.terms import write_listing, write_term
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.diagnostics import InputError
from rewrite_engine.ir.graph import PURE, Graph
from rewrite_engine.ir.numbers import at_type
from rewrite_engine.ir.types import Type
from rewrite_engine.semantics.errors import NoSemantics, OverLimit
from rewrite_engine.semantics.interpreter import Outcome, Program
from rewrite_engine.semantics.plain import render, to_plain
from rewrite_engine.semantics.values import Buffer, Element, RunValue, Storage, Tensor, leaves
from rewrite_engine.verify.results import Counterexample
from rewrite_engine.verify.search import Finding, Search
from rewrite_engine.verify.strategies import shrink
from rewrite_engine.verify.trials import Difference, Loop

# A smaller graph needs inputs of its own, and the one that shows the fault may be rare.
_RUNS_WHILE_SHRINKING = 120
_SIMPLE_ELEMENTS = (0, 1, 2, -1, 3)
# Inputs with more elements are left as they are.
_MAX_SHRUNK_ELEMENTS = 200


def counterexample(search: Search, finding: Finding, dialects: Sequence[str]) -> Counterexample:
    failure, declarations = _smaller_graph(search, finding), search.judge.rules.declarations
    before = _json(failure.before if isinstance(failure, Loop) else failure.pair.before, declarations)
    if isinstance(failure, Loop):
        error = failure.error.diagnostic
        named = (error.help or "").splitlines()[:-1]
        rows = [
            ("graph", spell(failure.before, declarations, dialects)),
            ("reason", "\n".join([error.message, *named])),
        ]
        return Counterexample(table(rows), {"before.json": before})
    failure = _simpler_inputs(failure)
    old = failure.pair.programs[0]
    inputs = dict(zip(_names(old), to_plain(failure.inputs, old.input_types, _names(old)), strict=True))
    outcomes = {"before.json": failure.comparison.old, "after.json": failure.comparison.new}
    if choices := {name: one.choices._asdict() for name, one in outcomes.items() if one and _is_unusual(one)}:
        inputs["$choices"] = choices
    files = {
        "before.json": before,
        "after.json": _json(failure.pair.after, declarations),
        "inputs.json": json.dumps(inputs) + "\n",
    }
    return Counterexample(table(_rows(failure, declarations, dialects)), files)


def _smaller_graph(search: Search, finding: Finding) -> Difference | Loop:
    keys = [key for key, gene in finding.genes.items() if gene]
    start = tuple(finding.genes[key] for key in keys)
    failures = {start: finding.failure}

    def fails(genes: Sequence[int]) -> bool:
        graph = search.replay(dict(zip(keys, genes, strict=True)))
        if graph is None:
            return False
        last, types = failures[min(failures)], [argument.type for argument in graph.entry.arguments]
        first = (
            [last.inputs]
            if isinstance(last, Difference) and last.pair.programs[0].input_types == types
            else []
        )
        failure = search.judge.trial(graph, Random(0), _RUNS_WHILE_SHRINKING, first).failure
        if failure is not None:
            failures[tuple(genes)] = failure
        return failure is not None

    return failures[tuple(shrink(start, fails))]


def _simpler_inputs(failure: Difference) -> Difference:
    types = [type_ for type_ in failure.pair.programs[0].input_types if type_ is not None]

    def with_elements(choices: Iterator[int]) -> list[RunValue]:
        storages: dict[Storage, Storage] = {}

        def element(old: Element, type_: Type) -> Element:
            choice = next(choices)
            return old if choice == len(_SIMPLE_ELEMENTS) else at_type(_SIMPLE_ELEMENTS[choice], type_)

        def value(old: RunValue, type_: Type) -> RunValue:
            if type(old) is tuple:
                return tuple(map(value, old, type_.members))
            if type(old) is Tensor:
                return Tensor(old.shape, [element(item, type_) for item in old.elements])
            if type(old) is not Buffer:
                return element(old, type_)
            if old.storage not in storages:
                storages[old.storage] = Storage([element(item, type_) for item in old.storage.elements])
            return Buffer(old.shape, storages[old.storage], old.cells)

        return list(map(value, failure.inputs, types))

    def fails(choices: Sequence[int]) -> bool:
        with suppress(NoSemantics, OverLimit):
            return failure.pair.compare(with_elements(iter(choices))).verdict == "differs"
        return False

    # Elements of a buffer that several inputs share are counted again, and those choices go unused.
    count = sum(
        len(leaf.elements) if type(leaf) in (Tensor, Buffer) else 1 for leaf in leaves(failure.inputs)
    )
    if count > _MAX_SHRUNK_ELEMENTS:
        return failure
    inputs = with_elements(iter(shrink([len(_SIMPLE_ELEMENTS)] * count, fails)))
    return failure._replace(inputs=inputs, comparison=failure.pair.compare(inputs))


def _is_unusual(outcome: Outcome) -> bool:
    return outcome.choices.contrary or any(outcome.choices.picks)


def _json(graph: Graph, declarations: Declarations) -> str:
    return "".join(write_json(graph, declarations))


def _names(program: Program) -> list[str]:
    return [str(argument.id) for argument in program.arguments]


def spell(graph: Graph, declarations: Declarations, dialects: Sequence[str]) -> str:
    """As a term; as a listing where the order of its ops matters, or no term can say it."""
    if all(op.form.effect == PURE or op.form.signature is None for op in graph.entry.ops[:-1]):
        with suppress(InputError):
            return "".join(write_term(graph, declarations, dialects)).rstrip()
    return "".join(write_listing(graph, declarations, dialects)).rstrip()


def _rows(failure: Difference, declarations: Declarations, dialects: Sequence[str]) -> list[tuple[str, str]]:
    pair, comparison = failure.pair, failure.comparison
    (old, new), names = pair.programs, _names(pair.programs[0])
    assert comparison.new is not None
    given = render(failure.inputs, old.input_types, names)

    def outcome(program: Program, result: Outcome) -> str:
        if result.undefined:
            return f"undefined ({result.undefined})"
        lines = render(result.outputs, program.output_types)
        left = render(result.inputs, old.input_types, names)
        lines += [
            f"leaves {name} = {now}" for name, was, now in zip(names, given, left, strict=True) if now != was
        ]
        return "\n".join(lines) or "nothing"

    reason = comparison.reason or ""
    if pair.tolerance is not None:
        reason += f", beyond the tolerance of {pair.tolerance.relative}"
    if comparison.new.choices.contrary:
        reason += "\nwhere implementation-defined results are not XLA's"
    elif any(comparison.new.choices.picks):
        reason += "\nunder a choice that is left open: a zero's sign, or a NaN's bits"
    return [
        ("before", spell(pair.before, declarations, dialects)),
        ("after", spell(pair.after, declarations, dialects)),
        ("rules", ", ".join(failure.rules) if len(failure.rules) > 1 else ""),
        ("inputs", "\n".join(f"{name} = {text}" for name, text in zip(names, given, strict=True))),
        ("old result", outcome(old, comparison.old)),
        ("new result", outcome(new, comparison.new)),
        ("reason", reason),
    ]


def table(rows: Sequence[tuple[str, str]]) -> str:
    """Each text beside its label. Rows without text are left out."""
    margin = max(len(label) for label, _ in rows) + 2
    return "\n".join(
        label.ljust(margin) + indent(text, " " * margin)[margin:] for label, text in rows if text
    )
