"""Finds rules that never get to fire: another is always tried first, or has already rewritten an operand.

Three things must hold. The other rule's pattern and guards follow from this one's. Nothing but a type can
keep its result from being built. And under the real engine, on examples of many types, it always wins.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from rewrite_engine.analysis.examples import Examples, Neighbourhood, fires, inner_ops, term_text
from rewrite_engine.analysis.subsumption import Reading, Subsumption, same_expression
from rewrite_engine.checker.program import (
    Apply,
    Build,
    Expression,
    Literal,
    OpPattern,
    Pattern,
    Rule,
    Splice,
    Variable,
    descend,
)
from rewrite_engine.compiler.bodies import Body
from rewrite_engine.compiler.conditions import ACCESSING
from rewrite_engine.compiler.matchers import by_root
from rewrite_engine.ir.graph import Graph
from rewrite_engine.ir.types import Type
from rewrite_engine.loader.programs import LoadedProgram
from rewrite_engine.runtime.rule_set import RuleSet

# They have a value for any numbers.
_TOTAL = frozenset({"+", "-", "*", "u-", "u+", "const"})
# Few are needed, as the proof leaves only types open.
_EXAMPLES = 250
# Narrower integers are left out: as an i2 the literal 2 is negative, which no author has in mind.
_BYTE = 8
# Enough for the rule to get its turn in an example, if it ever does.
_REWRITES = 50


class Shadow(NamedTuple):
    rule: Rule
    by: Rule
    operand: OpPattern | None  # the part of the pattern that the other rule rewrites, if not the root
    example: str | None  # a term on which the rule would fire, were it not for the other
    exception: str | None  # a term, of unusual or mixed types, on which it fires all the same


def find_shadows(loaded: LoadedProgram) -> list[Shadow]:
    """At most one for each rule, however many copies a `for` makes of it."""
    search = _Search(loaded)
    shadows: dict[str, Shadow] = {}
    for rule in loaded.rules:
        for other, operand in search.candidates(rule):
            known = shadows.get(rule.name)
            if known is not None and known.exception is None:
                break
            found = search.confirmed(rule, other, operand)
            if found is not None and (known is None or found.exception is None):
                shadows[rule.name] = found
    return list(shadows.values())


class _Search:
    def __init__(self, loaded: LoadedProgram) -> None:
        self.loaded = loaded
        self.subsumption = Subsumption(loaded.declarations)
        self.compiled = loaded.compile(loaded.rules)
        self.roots = by_root(loaded.rules)
        self.readings = cache(lambda k: self.subsumption.readings(loaded.rules[k], loaded.rules[k].pattern))

    def candidates(self, rule: Rule) -> Iterator[tuple[Rule, OpPattern | None]]:
        for operand in (None, *inner_ops(rule)):
            part: Pattern = rule.pattern if operand is None else operand._replace(result=None)
            others = self.roots.get(rule.root.name if operand is None else operand.name, [])
            ours = self.subsumption.readings(rule, part) if others else []
            for number, other in others:
                if other is rule and operand is None:
                    break
                # Copies of a commutative pattern often mirror each other, which does no harm.
                if other.name != rule.name and self._always_applies(
                    other, self.readings(number), ours, operand
                ):
                    yield other, operand

    def _always_applies(
        self, other: Rule, theirs: list[Reading], ours: list[Reading], operand: OpPattern | None
    ) -> bool:
        return bool(ours) and all(
            any(
                self.subsumption.covers(general, special)
                and (
                    (operand is None and _is_repeat(general, special))
                    or self._is_sure(other, general, special)
                )
                for general in theirs
            )
            for special in ours
        )

    def _is_sure(self, rule: Rule, general: Reading, special: Reading) -> bool:
        """Whether only types can stop `rule`, once it has matched."""
        declarations = self.loaded.declarations
        parts = list(descend(general.result))
        names = [
            part.name for part in (*descend(rule.pattern), *parts) if isinstance(part, OpPattern | Build)
        ]
        builds_freely = isinstance(general.result, Build) and not any(
            declarations.get(part.name) for part in parts if isinstance(part, Build)
        )
        # What a declaration requires of shapes and attributes is too much for examples to cover.
        is_plain = not any(signature.requires for signature in filter(None, map(declarations.get, names)))
        return (
            general.result is not None
            and (is_plain or builds_freely)
            and _has_a_value(general.result, special)
            and not any(name.startswith(ACCESSING) for name in general.way.bindings)
            and not Body(rule, 0, general.way, self.subsumption.module, declarations).may_rebuild
        )

    def confirmed(self, rule: Rule, other: Rule, operand: OpPattern | None) -> Shadow | None:
        pair = [each for each in self.loaded.rules if each is rule or each is other]
        alone, both = self.loaded.compile([rule]), self.loaded.compile(pair)
        examples = Examples(rule, alone, Neighbourhood(()))
        lost: list[Graph] = []
        won: list[Graph] = []
        for graph in filter(None, (examples.draw() for _ in range(_EXAMPLES))):
            if any(1 < type_.width < _BYTE for type_ in _types(graph)):
                continue
            if _is_plain(graph) and operand is not None and not fires(other, both, graph, _REWRITES):
                return None
            if fires(rule, alone, graph, 1):
                (won if fires(rule, both, graph, _REWRITES) else lost).append(graph)
            if won and _is_plain(won[-1]):
                return None
        if not lost or (won and not any(map(_is_plain, lost))):
            return None
        example, exception = (_shortest(graphs, self.compiled) for graphs in (lost, won))
        return None if won and exception is None else Shadow(rule, other, operand, example, exception)


def _types(graph: Graph) -> set[Type]:
    values = [*graph.entry.arguments, *[value for op in graph.entry.ops for value in op.values]]
    return {value.type for value in values if value.type is not None}


def _is_plain(graph: Graph) -> bool:
    """Whether all its values have one type, which is static and no boolean."""
    types = _types(graph)
    return len(types) == 1 and all(type_.is_static and type_.width > 1 for type_ in types)


def _shortest(graphs: list[Graph], compiled: RuleSet) -> str | None:
    return min(filter(None, [term_text(graph, compiled) for graph in graphs]), key=len, default=None)


def _is_repeat(general: Reading, special: Reading) -> bool:
    """The same result is built, or refused, in both rules alike."""
    return same_expression(general.result, special.result)


def _has_a_value(expression: Expression, special: Reading) -> bool:
    parts = list(descend(expression))
    if isinstance(expression, Build):
        inner = [*expression.operands, *[value for _, value in expression.attributes]]
        return all(_has_a_value(part, special) for part in inner)
    if isinstance(expression, Splice):
        return isinstance(expression.items, Variable)
    # Whatever is computed from the pattern's literals alone is the same in every example.
    if all(part.name in special.pinned for part in parts if isinstance(part, Variable)):
        return Literal(None) not in parts
    if isinstance(expression, Apply):
        is_total = expression.function in _TOTAL and (expression.numeric or len(expression.arguments) == 1)
        return is_total and all(_has_a_value(part, special) for part in expression.arguments)
    return isinstance(expression, Variable)
