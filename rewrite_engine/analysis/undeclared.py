"""Finds the ops that rules name and nothing declares, and infers a declaration for each from its uses."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rewrite_engine.checker.program import (
    Apply,
    Build,
    Exactly,
    Literal,
    Many,
    OpPattern,
    Rule,
    Splice,
    descend,
)
from rewrite_engine.formats.notation import name_text
from rewrite_engine.ir.declarations import Declarations

_KINDS = {bool: "bool", int: "int", float: "float", str: "string"}


class Undeclared(NamedTuple):
    name: str
    declaration: str


class _Use(NamedTuple):
    operands: int
    is_open: bool  # it has a `...` besides
    attributes: dict[str, str | None]  # the kind of each, if a literal shows it
    has_regions: bool
    results: int | None  # None if it does not show; -1 for several


def find_undeclared(rules: Sequence[Rule], declarations: Declarations) -> list[Undeclared]:
    uses: defaultdict[str, list[_Use]] = defaultdict(list)
    for rule in rules:
        for part in descend((rule.pattern, rule.result, rule.clauses)):
            if isinstance(part, OpPattern | Build) and declarations.get(part.name) is None:
                uses[part.name].append(_use(part, rule))
    return [Undeclared(name, _declaration(name, found)) for name, found in uses.items()]


def _use(op: OpPattern | Build, rule: Rule) -> _Use:
    spreads = sum(isinstance(operand, Many | Splice) for operand in op.operands)
    attributes = {
        name: _KINDS.get(type(data.value), "any") if isinstance(data, Exactly | Literal) else None
        for name, data in op.attributes
        if name is not None
    }
    operands = len(op.operands) - spreads
    return _Use(operands, bool(spreads), attributes, op.regions is not None, _results(op, rule))


def _results(op: OpPattern | Build, rule: Rule) -> int | None:
    result = rule.result
    if op is rule.root and isinstance(result, Apply) and result.function == "list":
        return -1 if any(isinstance(item, Splice) for item in result.arguments) else len(result.arguments)
    if op is rule.root or op is result:
        return 0 if result is None else None
    is_picked = op.result is not None if isinstance(op, OpPattern) else op.result_count is not None
    return -1 if is_picked else 1


def _declaration(name: str, uses: Sequence[_Use]) -> str:
    fixed = min(use.operands for use in uses)
    operands = list("xyz"[:fixed]) if fixed <= 3 else [f"x{number}" for number in range(fixed)]
    operands += ["rest..."] * any(use.is_open or use.operands > fixed for use in uses)
    attributes = []
    for key in dict.fromkeys(key for use in uses for key in use.attributes):
        kinds = {use.attributes.get(key) for use in uses} - {None}
        optional = "?" * any(key not in use.attributes for use in uses)
        attributes.append(f"{name_text(key)}{optional}: {kinds.pop() if len(kinds) == 1 else 'any'}")
    counts = {use.results for use in uses} - {None}
    arrow = " -> ()" if counts == {0} else "" if counts <= {0, 1} else " -> ..."
    # An op that is only ever erased is there for its effect.
    traits = "  pure" * (counts != {0}) + "  regions" * any(use.has_regions for use in uses)
    braces = f" {{{', '.join(attributes)}}}" if attributes else ""
    return f"op {name_text(name)}({', '.join(operands)}){braces}{arrow}{traits}"
