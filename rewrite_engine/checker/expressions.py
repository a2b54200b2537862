"""Checks expressions: guards, results, terms and the parts of a declaration."""

from collections.abc import Callable
from typing import Any

from rewrite_engine.checker import program
from rewrite_engine.checker.folding import folded
from rewrite_engine.checker.program import Apply, Literal, Variable
from rewrite_engine.checker.scope import Closure, Mistake, Names, follow, named_type, refuse_python_word
from rewrite_engine.checker.sorts import (
    Checked,
    ListSort,
    RowSort,
    Sort,
    holds_values,
    is_list,
    item_sort,
    join,
    sort_of_data,
)
from rewrite_engine.ir.diagnostics import Span
from rewrite_engine.ir.phrases import did_you_mean
from rewrite_engine.ir.types import TYPE_CLASSES
from rewrite_engine.syntax import tree

# CPython refuses source with about 200 open brackets, and one level here opens up to four.
MAX_EXPRESSION_DEPTH = 48
# Bounds the expansion of `def`s in one rule.
MAX_RULE_SIZE = 100_000


class ExpressionChecker:
    """All but calls, which `CallChecker` adds. One instance serves one rule, term or declaration."""

    def __init__(self) -> None:
        self.mentioned: set[str] = set()
        self.free_name: Callable[[tree.Name], Checked] | None = None  # a term's inputs
        self.folds: set[str] = set()  # the variables that a `let` binds to a `fold`
        self.depth = 0
        self._size = 0
        self._taken: set[str] = set()

    def fresh(self, name: str) -> str:
        """`name`, or a variant that no other variable of this rule has."""
        unique = name if name not in self._taken else f"{name}'{len(self._taken)}"
        self._taken.add(unique)
        return unique

    def count(self, span: Span) -> None:
        self._size += 1
        if self._size > MAX_RULE_SIZE:
            raise Mistake(
                f"this expands to more than {MAX_RULE_SIZE:,} parts", span, "name repeated parts with `let`"
            )

    def check(self, node: tree.Expression, names: Names, nests: bool = True) -> Checked:
        """`nests` is false for an operand of an op that is sure to be built, which may be of any depth."""
        self.count(node.span)
        self.depth += nests
        try:
            if self.depth > MAX_EXPRESSION_DEPTH:
                raise Mistake(
                    f"an expression may nest at most {MAX_EXPRESSION_DEPTH} deep",
                    node.span,
                    "name a part with `let`",
                )
            checked: Checked = getattr(self, f"_{type(node).__name__.lower()}")(node, names)
            return checked
        finally:
            self.depth -= nests

    def data(self, node: tree.Expression, names: Names, purpose: str) -> Checked:
        """An expression that must not be a graph value."""
        return self.not_a_value(self.check(node, names), node, names, purpose)

    def not_a_value(self, checked: Checked, node: tree.Expression, names: Names, purpose: str) -> Checked:
        if checked.sort == "value":
            raise _value_as_data(checked, node, names, f"is a graph value, so it cannot be used {purpose}")
        if self.is_fold(checked.expression):
            return Checked(Apply("data_of", (checked.expression,)), "data")
        return checked

    def without_values(self, checked: Checked, node: tree.Expression, names: Names, purpose: str) -> Checked:
        """Like `not_a_value`, and nor may it be a list that holds one."""
        if checked.sort != "value" and holds_values(checked.sort):
            raise _value_as_data(checked, node, names, f"holds graph values, so it cannot be used {purpose}")
        return self.not_a_value(checked, node, names, purpose)

    def is_fold(self, expression: program.Expression) -> bool:
        if isinstance(expression, Variable):
            return expression.name in self.folds
        return isinstance(expression, Apply) and expression.function == "fold"

    def _number(self, node: tree.Expression, names: Names, purpose: str) -> Checked:
        """`at=i1` in a pattern matches a type, and binds nothing. This is where that slip shows."""
        checked = self.data(node, names, purpose)
        if checked.sort == "type":
            advice = "a variable cannot have the name of a type" if named_type(node.span.text) else None
            raise Mistake(
                f"`{node.span.text:.40}` is a type, so it cannot be used {purpose}", node.span, advice
            )
        return checked

    def apply(
        self, function: str, arguments: list[Checked], sort: Sort, span: Span, numeric: bool = False
    ) -> Checked:
        expression = folded(
            Apply(function, tuple(argument.expression for argument in arguments), numeric), span
        )
        return Checked(
            expression, sort_of_data(expression.value) if isinstance(expression, Literal) else sort
        )

    def type_(self, node: tree.Expression, names: Names) -> Checked:
        """What follows a `:`. A type variable may be missing here, and a type's name wins over a value's."""
        node, names = follow(node, names)
        if isinstance(node, tree.Name):
            bound = names.local.get(node.name)
            if bound is not None and bound.sort == "type":
                self._name(node, names)
                inner = bound.expression
                return Checked(inner.arguments[0], "type") if _is_given(inner) else bound
            if (type_ := named_type(node.name)) is not None:
                return Checked(Literal(type_), "type")
            if bound is None and node.name in TYPE_CLASSES:
                raise Mistake(
                    f"`{node.name}` is a class of types", node.span, "state one type, such as `i32`"
                )
            if bound is None:
                raise Mistake(f"`{node.name}` is neither a type nor bound to one", node.span)
        checked = self.check(node, names)
        return self.apply("type", [checked], "type", node.span) if checked.sort == "value" else checked

    def _literal(self, node: tree.Literal, names: Names) -> Checked:
        return Checked(Literal(node.value), sort_of_data(node.value))

    def _name(self, node: tree.Name, names: Names) -> Checked:
        found = names.local.get(node.name)
        if isinstance(found, Closure):
            return self.check(*found, nests=False)
        if found is not None:
            self.mentioned.update(
                part.name for part in program.descend(found.expression) if isinstance(part, Variable)
            )
            return found  # type: ignore[no-any-return]
        refuse_python_word(node)
        if node.name == "_":
            raise Mistake(
                "`_` matches anything, so it has no value", node.span, "give it a name in the pattern"
            )
        if self.free_name is not None and not names.def_depth:
            return self.free_name(node)
        if (type_ := named_type(node.name)) is not None:
            return Checked(Literal(type_), "type")
        called = node.name in names.scope.defs or node.name in names.scope.nullary_ops
        advice = f"write `{node.name}()`" if called else did_you_mean(node.name, names.local)
        owner, dot, _ = node.name.partition(".")
        if dot and owner in names.local:
            advice = f"there is no attribute access: write `type({owner})`, or name attributes in the pattern"
        raise Mistake(
            f"`{node.name}` is not bound", node.span, advice or "bind it in the pattern, or with `let`"
        )

    def _spread(self, node: tree.Spread, names: Names) -> Checked:
        raise Mistake("`...` spreads a list only among operands or list items", node.span)

    def _named(self, node: tree.Named, names: Names) -> Checked:
        raise Mistake("`@` names a value only in a pattern", node.span, "use `let` here")

    def item(self, node: tree.Expression, names: Names, nests: bool = True) -> Checked:
        """An operand or a list item, which may be spread. The sort is that of one item."""
        if not isinstance(node, tree.Spread):
            return self.check(node, names, nests)
        if node.value is None:
            raise Mistake("a lone `...` has no value", node.span, "name the operands in the pattern: `xs...`")
        items = self.check(node.value, names)
        if not is_list(items.sort) and items.sort not in ("any", "data"):
            raise Mistake(f"`{node.value.span.text:.40}` is not a list, so it cannot be spread", node.span)
        return Checked(program.Splice(items.expression), item_sort(items.sort))

    def _annotated(self, node: tree.Annotated, names: Names) -> Checked:
        value = self.check(node.value, names, nests=self.depth > 1)
        return Checked(
            Apply("annotate", (value.expression, self.type_(node.type, names).expression)), "value"
        )

    def _listof(self, node: tree.ListOf, names: Names) -> Checked:
        items = [self.item(item, names) for item in node.items]
        sorts = tuple(item.sort for item in items)
        spread = any(isinstance(item, tree.Spread) for item in node.items)
        return self.apply("list", items, ListSort(join(sorts)) if spread else RowSort(sorts), node.span)

    def _dictof(self, node: tree.DictOf, names: Names) -> Checked:
        return self.apply(
            "dict", [self.check(part, names) for pair in node.items for part in pair], "any", node.span
        )

    def _index(self, node: tree.Index, names: Names) -> Checked:
        items = self.check(node.value, names, nests=self.depth > 1)
        # A dictionary's keys may be types.
        check_position = self._number if is_list(items.sort) else self.data
        position = check_position(node.position, names, "as an index")
        if items.sort == "value":
            return Checked(Apply("pick", (items.expression, position.expression)), "value")
        return self.apply("item", [items, position], item_sort(items.sort), node.span)

    def _slice(self, node: tree.Slice, names: Names) -> Checked:
        items = self.data(node.value, names, "as a list")
        bounds = [
            Checked(Literal(None), "any") if bound is None else self.data(bound, names, "as an index")
            for bound in (node.start, node.stop, node.step)
        ]
        sort = ListSort(item_sort(items.sort)) if is_list(items.sort) else items.sort
        return self.apply("slice", [items, *bounds], sort, node.span)

    def _unary(self, node: tree.Unary, names: Names) -> Checked:
        return self.apply(
            f"u{node.operator}", [self._number(node.operand, names, "in arithmetic")], "number", node.span
        )

    def _binary(self, node: tree.Binary, names: Names) -> Checked:
        logical = node.operator in ("and", "or")
        left, right = (
            self.data(side, names, "as a condition")
            if logical
            else self._number(side, names, "in arithmetic")
            for side in (node.left, node.right)
        )
        numeric = {left.sort, right.sort} <= {"number", "bool"}
        lists = [side.sort for side in (left, right) if is_list(side.sort)]
        if logical:
            sort = join([left.sort, right.sort])
        else:
            sort = "number" if numeric else ListSort(join(map(item_sort, lists))) if lists else "data"
        return self.apply(node.operator, [left, right], sort, node.span, numeric)

    def _compare(self, node: tree.Compare, names: Names) -> Checked:
        if {"is", "is not"} & set(node.operators):
            return self._is(node, names)
        operands = [self.check(operand, names) for operand in node.operands]
        for position, operator in enumerate(node.operators):
            left, right = operands[position : position + 2]
            other = item_sort(right.sort) if operator in ("in", "not in") else right.sort
            if operator in ("==", "!=", "in", "not in") and {left.sort, other} <= {"value", "any"}:
                continue
            for side in (position, position + 1):
                operands[side] = self.not_a_value(
                    operands[side], node.operands[side], names, "in this comparison"
                )
        return Checked(program.Compare(tuple(side.expression for side in operands), node.operators), "bool")

    def _is(self, node: tree.Compare, names: Names) -> Checked:
        op, op_names = follow(node.operands[-1], names)
        name = op.name if isinstance(op, tree.Name) else op.value if isinstance(op, tree.Literal) else None
        if len(node.operators) > 1 or not isinstance(name, str):
            raise Mistake(
                "`is` asks which op made a value, as in `v is addi`", node.span, "to compare, use `==`"
            )
        if isinstance(op, tree.Name):
            refuse_python_word(op)
        value = self.check(node.operands[0], names)
        if value.sort not in ("value", "any"):
            raise Mistake("only a graph value is made by an op", node.operands[0].span)
        test = Apply("is_const", (value.expression,))
        if name != "const":
            full = op_names.scope.resolve_op(name, op.span)
            if names.scope.declarations.get(full) is None:
                op_names.scope.doubt_undeclared(full, op.span)
            test = Apply("is", (value.expression, Literal(full)))
        return Checked(test if node.operators[0] == "is" else Apply("not", (test,)), "bool")

    def _conditional(self, node: tree.Conditional, names: Names) -> Checked:
        condition = self.data(node.condition, names, "as a condition")
        branches = [self.check(node.then, names), self.check(node.otherwise, names)]
        if isinstance(condition.expression, Literal):
            return branches[not condition.expression.value]
        return self.apply("if", [condition, *branches], join(branch.sort for branch in branches), node.span)

    def _comprehension(self, node: tree.Comprehension, names: Names) -> Checked:
        loops = []
        for loop in node.loops:
            items = self.data(loop.items, names, "as a list")
            bound: dict[str, Checked] = {}
            target = self._target(loop.target, item_sort(items.sort), bound)
            names = names.extended(bound)
            conditions = tuple(
                self.data(test, names, "as a condition").expression for test in loop.conditions
            )
            loops.append(program.Loop(target, items.expression, conditions))
        item = self.check(node.item, names)
        if node.key is None:
            return Checked(program.Comprehension(item.expression, tuple(loops)), ListSort(item.sort))
        pair = Apply("list", (self.check(node.key, names).expression, item.expression))
        return Checked(Apply("dict_of", (program.Comprehension(pair, tuple(loops)),)), "any")

    def _target(self, node: tree.Expression, sort: Sort, bound: dict[str, Checked]) -> Any:
        if isinstance(node, tree.Name):
            unique = self.fresh(node.name)
            if node.name != "_":
                bound[node.name] = Checked(Variable(unique), sort)
            return unique
        if not isinstance(node, tree.ListOf) or not node.items:
            raise Mistake("a loop binds a name, or several", node.span)
        fits = isinstance(sort, RowSort) and len(sort.items) == len(node.items)
        sorts = sort.items if fits else [item_sort(sort)] * len(node.items)
        return tuple(self._target(item, part, bound) for item, part in zip(node.items, sorts, strict=True))


def _value_as_data(checked: Checked, node: tree.Expression, names: Names, complaint: str) -> Mistake:
    for built in program.descend(checked.expression):
        if isinstance(built, program.Build) and names.scope.declarations.get(built.name) is None:
            return Mistake(f"unknown function `{built.name}`", node.span, names.scope.advice_on(built.name))
    return Mistake(
        f"`{node.span.text:.40}` {complaint}",
        node.span,
        "match a constant with `const(c)` to get its number, or build an op, as in `add(x, 1)`",
    )


def type_variable(name: str) -> Checked:
    """A use of a pattern's type variable, which has no value if the graph leaves the type out."""
    return Checked(Apply("given", (Variable(name),)), "type")


def _is_given(expression: program.Expression) -> bool:
    return isinstance(expression, Apply) and expression.function == "given"
