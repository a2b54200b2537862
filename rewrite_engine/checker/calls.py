"""Checks calls in expressions: of a `def`, of a built-in function, or of an op to build."""

from rewrite_engine.checker import program
from rewrite_engine.checker.expressions import ExpressionChecker
from rewrite_engine.checker.op_shapes import (
    check_groups,
    check_keywords,
    check_one_result,
    check_operand_count,
    declared_literal,
)
from rewrite_engine.checker.program import Apply, Build, Literal, Splice, Variable
from rewrite_engine.checker.scope import Closure, Mistake, Names, Scope, callee_of, def_arguments, named_type
from rewrite_engine.checker.sorts import (
    Checked,
    ListSort,
    RowSort,
    holds_values,
    is_list,
    item_sort,
    join,
    sort_given_by,
)
from rewrite_engine.ir.declarations import Signature
from rewrite_engine.ir.phrases import counted
from rewrite_engine.runtime.functions import FUNCTIONS
from rewrite_engine.syntax import tree

# Called on graph values these are ops, and otherwise functions.
_OPS_OR_FUNCTIONS = ("abs", "min", "max", "sum", "not", "and", "or")
_ON_LISTS_OF_DATA = ("sum", "prod", "min", "max", "sorted", "all", "any")


def is_constant_form(call: tree.Call, name: str, scope: Scope) -> bool:
    """Whether this is `const(...)`, the constant of any dialect."""
    return (
        name in ("const", "constant")
        and len(call.arguments) == 1
        and not call.keywords
        and scope.declarations.resolve(name) != name
    )


class CallChecker(ExpressionChecker):
    def __init__(self, builds_ops: bool = True) -> None:
        super().__init__()
        self.builds_ops = builds_ops
        self.picked: dict[str, int] = {}  # the least number of results that each undeclared op must have

    def check(self, node: tree.Expression, names: Names, nests: bool = True) -> Checked:
        checked = super().check(node, names, nests)
        if not self.builds_ops and holds_values(checked.sort):
            raise Mistake("in a declaration, only `means` deals in graph values", node.span)
        return checked

    def _unary(self, node: tree.Unary, names: Names) -> Checked:
        if node.operator != "not":
            return super()._unary(node, names)
        return self._call(
            tree.Call(node.span, tree.Name(node.span, "not"), False, (node.operand,), ()), names
        )

    def _call(self, call: tree.Call, names: Names) -> Checked:
        name, scope = callee_of(call, names)
        if not call.quoted and name in scope.defs:
            return self._expand(call, *scope.defs[name], names)
        if is_constant_form(call, name, scope):
            number = self._plain_data(call.arguments[0], names, "as a constant's value")
            return Checked(Apply("const", (number.expression,)), "value")
        # Arguments are sure to be evaluated only if this call is, and only then can they be of any depth.
        arguments = [self.item(argument, names, nests=self.depth > 1) for argument in call.arguments]
        is_op = name not in FUNCTIONS
        if name in _OPS_OR_FUNCTIONS:
            is_op = any(argument.sort == "value" for argument in arguments)
        if is_op or call.quoted:
            return self._build(call, scope.resolve_op(name, call.callee.span), arguments, names)
        return self._function(call, name, arguments, names)

    def _plain_data(self, node: tree.Expression, names: Names, purpose: str) -> Checked:
        return self.without_values(self.check(node, names), node, names, purpose)

    def _expand(self, call: tree.Call, definition: tree.Def, home: Scope, names: Names) -> Checked:
        bound: dict[str, Checked | Closure] = {}
        shared = []
        for parameter, argument in def_arguments(call, definition).items():
            if self._names_an_op(argument, names):
                bound[parameter] = Closure(argument, names)
                continue
            checked = self.item(argument, names)
            if isinstance(checked.expression, Splice):
                checked = Checked(checked.expression.items, ListSort(checked.sort))
            if len(list(program.descend(checked.expression))) > 2 or isinstance(checked.expression, Build):
                shared.append((self.fresh(parameter), checked.expression))
                checked = Checked(Variable(shared[-1][0]), checked.sort)
            bound[parameter] = checked
        body, sort = self.check(definition.body, names.inside_def(call, home, bound))
        for unique, value in reversed(shared):
            body = program.Local(unique, value, body)
        return Checked(body, sort)

    def _names_an_op(self, node: tree.Expression, names: Names) -> bool:
        if not isinstance(node, tree.Name):
            return False
        if node.name in names.local:
            return isinstance(names.local[node.name], Closure)
        return self.free_name is None and named_type(node.name) is None

    def _function(self, call: tree.Call, name: str, arguments: list[Checked], names: Names) -> Checked:
        function = FUNCTIONS.get(name)
        least, most = (function.least, function.most) if function else (1, 1) if name == "not" else (2, 2)
        if call.keywords or any(isinstance(argument.expression, Splice) for argument in arguments):
            raise Mistake(
                f"`{name}` is a function, which takes plain arguments",
                call.span,
                f'`"{name}"(...)` is the op',
            )
        if not least <= len(arguments) <= most:
            wanted = counted(least, "argument") if least == most else f"{least} or more arguments"
            raise Mistake(f"`{name}` takes {wanted}, not {len(arguments)}", call.span)
        if function is None:
            return self.apply(name, arguments, "bool", call.span)
        if function.call is None and not self.builds_ops:
            raise Mistake(f"`{name}` is for rules, not for declarations", call.span)
        takes_last = function.takes != "data"
        first = name in ("reify_dim", "with_elem", "compatible")
        as_data = self.without_values if name in _ON_LISTS_OF_DATA else self.not_a_value
        for position in range(first, len(arguments) - takes_last):
            purpose = f"as this argument of `{name}`"
            arguments[position] = as_data(arguments[position], call.arguments[position], names, purpose)
        subject = arguments[-1].sort
        if function.takes in ("type", "value") and subject not in (function.takes, "value", "any", "data"):
            wanted = "a type, or a graph value" if function.takes == "type" else "a graph value"
            raise Mistake(f"`{name}` takes {wanted}", call.arguments[-1].span)
        return self.apply(name, arguments, _result_sort(name, function.gives, arguments), call.span)

    def _build(self, call: tree.Call, name: str, operands: list[Checked], names: Names) -> Checked:
        signature = names.scope.declarations.get(name)
        if not self.builds_ops:
            raise Mistake(
                f"unknown function `{call.callee.name}`", call.callee.span, names.scope.advice_on(name)
            )
        if signature is None:
            names.scope.doubt_undeclared(name, call.callee.span)
        check_keywords(signature, call)
        grouped = self._check_operands(call, signature, operands)
        for operand, node in zip(operands, call.arguments, strict=True):
            if isinstance(operand.expression, Build):
                check_one_result(names.scope.declarations.get(operand.expression.name), node.span)
        attributes, regions = [], None
        for keyword in call.keywords:
            value = self._plain_data(keyword.value, names, "as an attribute")
            if keyword.name == "regions":
                if value.sort not in ("regions", "any"):
                    raise Mistake("`regions` takes what a pattern's `regions=r` has bound", keyword.span)
                regions = value.expression
                continue
            spec = signature.attributes.get(keyword.name or "") if signature else None
            if spec is not None and isinstance(value.expression, Literal):
                declared_literal(spec, value.expression.value, keyword.value.span)
            attributes.append((keyword.name, value.expression))
        expressions = tuple(operand.expression for operand in operands)
        count = None if signature else self.picked.get(call.callee.name)
        return Checked(Build(name, expressions, grouped, tuple(attributes), regions, count), "value")

    def _check_operands(self, call: tree.Call, signature: Signature | None, operands: list[Checked]) -> bool:
        """Whether they are given slot by slot."""
        spread = [isinstance(operand.expression, Splice) for operand in operands]
        for operand, node in zip(operands, call.arguments, strict=True):
            if operand.sort in ("string", "type", "regions"):
                raise Mistake(f"an operand is a graph value or a number, not a {operand.sort}", node.span)
            if is_list(operand.sort) and (signature is None or not signature.group_count or any(spread)):
                raise Mistake(
                    "a list is not an operand", node.span, "spread it with `...`, or wrap it in `const()`"
                )
        if signature is None:
            return False
        if any(is_list(operand.sort) for operand in operands):
            check_groups(
                signature,
                [None if item.sort == "any" else is_list(item.sort) for item in operands],
                call.span,
            )
            return True
        check_operand_count(signature, spread.count(False), any(spread), call.span)
        return False


def _result_sort(name: str, gives: str, arguments: list[Checked]) -> object:
    items = tuple(item_sort(argument.sort) for argument in arguments)
    if name == "zip":
        return ListSort(RowSort(items))
    if name == "enumerate":
        return ListSort(RowSort(("number", items[0])))
    if name in ("sorted", "reversed"):
        return ListSort(items[0])
    if name in ("range", "elements"):
        return ListSort("number")
    if name == "sum" and len(arguments) == 2:
        return "data"
    if name in ("min", "max"):
        return items[0] if len(arguments) == 1 else join(argument.sort for argument in arguments)
    return sort_given_by(gives)
