"""Small graphs that match a rule's pattern and meet its guards, drawn by the generator that `verify` has."""

from collections.abc import Sequence
from contextlib import suppress
from random import Random

from rewrite_engine.checker.program import Many, OpPattern, Rule, descend
from rewrite_engine.engine.options import Options
from rewrite_engine.engine.scheduler import apply_rules
from rewrite_engine.formats.terms import write_term
from rewrite_engine.ir.copying import copy_graph
from rewrite_engine.ir.diagnostics import InputError, NoFixpointError
from rewrite_engine.ir.graph import Block, Graph, Op, Region
from rewrite_engine.runtime.binding import Binder
from rewrite_engine.runtime.context import Context
from rewrite_engine.runtime.rule_set import RuleSet
from rewrite_engine.verify.dice import Dice, Stuck
from rewrite_engine.verify.guards import Guards
from rewrite_engine.verify.instances import Instances
from rewrite_engine.verify.subject import Subject

# Of one graph, before it is given up.
_REPAIRS = 12


class Neighbourhood:
    """What some rules mention. Where a pattern leaves a choice, an example takes it from here."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        subjects = list(map(Subject, rules))
        self.numbers = list(dict.fromkeys(number for subject in subjects for number in subject.numbers))
        self.operands = [
            Subject(rule._replace(pattern=part, clauses=(), result=None))
            for rule in rules
            for part in inner_ops(rule)
        ]


class Examples:
    """The same rule gives the same examples. The first has the simplest choices, as far as they serve."""

    def __init__(self, rule: Rule, compiled: RuleSet, around: Neighbourhood) -> None:
        self.rule = rule
        subject = Subject(rule)
        subject.numbers += around.numbers
        context = Context(Binder(compiled.declarations), compiled.fold)
        self._instances = Instances(subject, context, around.operands)
        self._guards = Guards(self._instances.draft)
        self._random = Random(rule.span.text + rule.copy)
        self._drawn = 0

    def draw(self) -> Graph | None:
        dice = Dice({}, self._random if self._drawn else None)
        self._drawn += 1
        for _ in range(_REPAIRS):
            try:
                root = self._instances.build(dice)
                if self._guards.check():
                    return self._graph(root)
            except Stuck as stuck:
                dice.random = self._random
                if genes := self._random.choice(stuck.suspects or [dice.trail]):
                    dice.reject(self._random.choice(genes))
        return None

    def _graph(self, root: Op) -> Graph:
        block = Block(self._instances.draft.arguments)
        for op in self._instances.draft.ops:
            block.append(op)
        block.add_outputs(() if self.rule.result is None else root.values)
        # The draft keeps its forms for the next example, and a form belongs to one graph.
        return copy_graph(Graph([Region([block])], "term"))


def inner_ops(rule: Rule) -> list[OpPattern]:
    """Those below the root that every match has, unlike those under a `...`."""
    parts = list(descend(rule.pattern))
    optional = {id(inner) for part in parts if isinstance(part, Many) for inner in descend(part)}
    return [part for part in parts if isinstance(part, OpPattern) and id(part) not in optional][1:]


def term_text(graph: Graph, compiled: RuleSet) -> str | None:
    """On one line, as `apply -e` takes it; None if no term expresses the graph."""
    try:
        pieces = write_term(graph, compiled.declarations, compiled.dialects)
    except InputError:
        return None
    return "".join(pieces).strip().replace("\n", " ")


def fires(rule: Rule, compiled: RuleSet, graph: Graph, rewrites: int) -> bool:
    """Whether that very copy of the rule is among the first so many rewrites. `graph` is left as it is."""
    titles: list[str] = []
    options = Options(stop_after=rewrites, on_step=lambda step: titles.append(step.rule.title))
    with suppress(NoFixpointError):
        apply_rules(copy_graph(graph), compiled, options)
    return rule.title in titles
