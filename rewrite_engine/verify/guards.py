"""A rule's guards, taken apart so that a graph can be steered to where they hold.

This only guides the search. Whether the rule fires is always left to the real engine.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import Any, NamedTuple

from rewrite_engine.checker.program import Apply, Compare, Expression, Local, Variable, descend
from rewrite_engine.compiler.expressions import FunctionCompiler
from rewrite_engine.compiler.module import Module, compile_source, indented
from rewrite_engine.ir.declarations import dialect_of
from rewrite_engine.ir.graph import Form, Op
from rewrite_engine.ir.numbers import Number, at_type
from rewrite_engine.runtime.builder import Refused
from rewrite_engine.runtime.operators import NO_VALUE
from rewrite_engine.runtime.rule_set import run_module
from rewrite_engine.verify.attributes import spell_out
from rewrite_engine.verify.dice import Stuck
from rewrite_engine.verify.draft import Draft
from rewrite_engine.verify.subject import names_in

# Trying a constant on a guard costs about a fiftieth of building a graph.
_CONSTANTS_TRIED = 25


class _Part(NamedTuple):
    """An expression, compiled by itself."""

    function: str
    names: list[str]  # those of the pattern that it depends on
    asks_for_users: bool


class _Condition(NamedTuple):
    text: str
    test: _Part
    sides: list[tuple[Compare, _Part]]  # each of its comparisons, and what gives the two things compared


def _conjuncts(node: Expression) -> Iterator[Expression]:
    if isinstance(node, Apply) and node.function == "and":
        for argument in node.arguments:
            yield from _conjuncts(argument)
    elif isinstance(node, Local):
        yield from (node._replace(body=part) for part in _conjuncts(node.body))
    elif isinstance(node, Compare):
        yield from (Compare(node.operands[k : k + 2], (how,)) for k, how in enumerate(node.operators))
    else:
        yield node


def _comparisons(node: Expression) -> Iterator[tuple[Compare, Expression]]:
    if isinstance(node, Compare):
        yield node, Apply("list", node.operands[:2])
    elif isinstance(node, Local):
        yield from ((compare, node._replace(body=sides)) for compare, sides in _comparisons(node.body))
    elif isinstance(node, Apply) and node.function in ("and", "or", "not"):
        for argument in node.arguments:
            yield from _comparisons(argument)


class Guards:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._rule = rule = draft.subject.rule
        self._module = Module()
        self._lets = [clause for clause in rule.clauses if clause.name is not None]
        conditions = [
            _Condition(
                " ".join(clause.span.text.split()),
                self._compile(node),
                [(compare, self._compile(sides)) for compare, sides in _comparisons(node)],
            )
            for clause in rule.clauses
            if clause.name is None
            for node in _conjuncts(clause.value)
        ]
        self._conditions = [condition for condition in conditions if not condition.test.asks_for_users]
        self._result = None if rule.result is None else self._compile(rule.result, is_result=True)
        self._functions: dict[str, Callable[..., Any]] = run_module(compile_source(self._module.source()))

    def _compile(self, node: Expression, is_result: bool = False) -> _Part:
        parts = list(descend(node))
        for let in reversed(self._lets):
            if any(isinstance(part, Variable) and part.name == let.name for part in parts):
                parts += descend(let.value)
        used = {part.name for part in parts if isinstance(part, Variable)}
        names = [name for name in names_in(self._rule.pattern) if name in used]
        function, name = (
            FunctionCompiler(self._module, self._draft.context.declarations),
            self._module.fresh_name("part"),
        )
        parameters = ", ".join(["run", "types", *map(function.name, names)])
        function.bind_lets(self._lets, node)
        source = function.result(node, "types") if is_result else function.emit(node)
        self._module.define([f"def {name}({parameters}):", *indented([*function.lines, f"return {source}"])])
        return _Part(
            name, names, any(isinstance(p, Apply) and p.function in ("uses", "users") for p in parts)
        )

    def _evaluate(self, part: _Part, root: Op | None = None) -> Any:
        context, bound = self._draft.context, self._draft.bound
        context.begin()
        context.home = dialect_of(self._rule.root.name)
        types = root and root.form.result_types
        return self._functions[part.function](context, types, *[bound[name] for name in part.names])

    def _holds(self, condition: _Condition) -> bool:
        try:
            return bool(self._evaluate(condition.test))
        except NO_VALUE:
            return False

    def check(self) -> bool:
        """False if a guard failed and genes have been set to mend it. Raises Stuck if none could be."""
        random = self._draft.dice.random
        for position, condition in enumerate(self._conditions):
            if self._holds(condition):
                continue
            if random and (self._copy_attribute(condition, random) or self._solve(position, random)):
                return False
            raise Stuck(f"the guard `{condition.text}` does not hold", self._suspects(condition.test))
        return True

    def _suspects(self, part: _Part) -> list[Sequence[str]]:
        return [self._draft.causes.get(name, ()) for name in part.names]

    def _copy_attribute(self, condition: _Condition, random: Random) -> bool:
        """Mend `attribute == expression`. Not always, as the declaration may refuse that value."""
        for compare, sides in condition.sides if random.random() < 0.7 else ():
            for place in random.sample((0, 1), 2) if compare.operators == ("==",) else ():
                side = compare.operands[place]
                if isinstance(side, Variable) and (key := self._draft.attribute_sites.get(side.name)):
                    with suppress(*NO_VALUE):
                        return spell_out(self._draft.dice, key, self._evaluate(sides)[1 - place])
        return False

    def _solve(self, position: int, random: Random) -> bool:
        """Look for constants that make the conditions up to this one hold."""
        draft, condition = self._draft, self._conditions[position]
        names = [name for name in condition.test.names if name in draft.number_sites]
        for _ in range(_CONSTANTS_TRIED if names else 0):
            name = random.choice(names)
            site, before = draft.number_sites[name], draft.bound[name]
            gene = draft.sample_gene(random, site.elem)
            if condition.sides and random.random() < 0.4:
                with suppress(*NO_VALUE):
                    aimed = self._aim(random.choice(condition.sides)[1], name, random)
                    gene = draft.numbers.gene_of(at_type(aimed, site.elem), site.elem)
            number = draft.numbers.of_gene(gene, site.elem)
            draft.bound[name] = number * site.true if isinstance(number, bool) else number
            if not all(map(self._holds, self._conditions[:position])):
                draft.bound[name] = before
                continue
            draft.dice.genes[site.gene] = gene
            if self._holds(condition):
                return True
        return False

    def _aim(self, sides: _Part, name: str, random: Random) -> Number:
        """A value for the constant at which the two sides are about equal, were they linear in it."""
        bound = self._draft.bound
        start = bound[name]
        left, right = self._evaluate(sides)
        if isinstance(right, tuple):
            right = random.choice(right)
        if random.random() < 0.25:
            return random.choice((left, right))  # type: ignore[no-any-return]
        bound[name] = start + 1
        next_left, next_right = self._evaluate(sides)
        slope = (next_left - left) - (0 if isinstance(next_right, tuple) else next_right - right)
        gap = right - left
        step = gap // slope if isinstance(start, int) else gap / slope
        return start + step + random.choice((0, 0, 1, -1))  # type: ignore[no-any-return]

    def adopt_type(self, root: Op) -> None:
        """Mostly, give a root whose type is the graph's to state the type of its replacement."""
        draft, form = self._draft, root.form
        if self._result is None or self._result.asks_for_users or not draft.root_is_free or not root.type:
            return
        with suppress(*NO_VALUE):
            made = self._evaluate(self._result)
            type_ = getattr(made[0] if isinstance(made, tuple) else made, "type", None)
            if type_ not in (None, root.type) and draft.dice.chance("adopt", 0.8):
                retyped = Form(form.name, form.attributes, form.operand_types, (type_,), form.region_count)
                draft.context.binder.bind(retyped)
                if retyped.problem is None and not root.regions:
                    root.form, root.type = retyped, type_

    def why_not(self, root: Op) -> tuple[Stuck, bool]:
        """Why the rule did not fire though its guards hold, and whether its replacement was refused."""
        try:
            if self._result is not None and not self._result.asks_for_users:
                context = self._draft.context
                context.check_changes(root, context.replacement(root, self._evaluate(self._result, root)))
        except NO_VALUE as error:
            assert self._result is not None
            return Stuck(f"the result has no value: {error}", self._suspects(self._result)), isinstance(
                error, Refused
            )
        return Stuck("the engine did not apply it"), False
