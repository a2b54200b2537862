"""Checks a rule's pattern, and finds the names that it binds."""

from collections import Counter
from typing import NamedTuple

from rewrite_engine.checker.calls import CallChecker, is_constant_form
from rewrite_engine.checker.op_shapes import (
    check_groups,
    check_keywords,
    check_one_result,
    check_operand_count,
    declared_literal,
)
from rewrite_engine.checker.program import (
    Bind,
    Constant,
    Exactly,
    Fields,
    Items,
    Literal,
    Many,
    OpPattern,
    Pattern,
    Typed,
    Wild,
    unwrapped,
)
from rewrite_engine.checker.scope import (
    Mistake,
    Names,
    callee_of,
    def_body,
    follow,
    named_type,
    refuse_python_word,
)
from rewrite_engine.checker.sorts import ListSort, Sort
from rewrite_engine.ir.attributes import AttributeSpec
from rewrite_engine.ir.data import Data
from rewrite_engine.ir.declarations import Signature
from rewrite_engine.ir.diagnostics import NoValue, Span
from rewrite_engine.ir.types import TYPE_CLASSES, Type
from rewrite_engine.runtime.operators import attribute_data
from rewrite_engine.syntax import tree

# Each commutative op doubles the ways to try a pattern.
MAX_COMMUTATIVE_OPS = 12

_WORDS = {"value": "a graph value", "type": "a type", "regions": "regions", "number": "data", "data": "data"}


class Occurrence(NamedTuple):
    sort: str
    lists: int  # how many `...` it stands inside
    span: Span

    @property
    def full_sort(self) -> Sort:
        sort: Sort = self.sort
        for _ in range(self.lists):
            sort = ListSort(sort)
        return sort


class PatternChecker:
    def __init__(self, expressions: CallChecker) -> None:
        self.expressions = expressions
        self.variables: dict[str, Occurrence] = {}
        self.occurrences: Counter[str] = Counter()
        self.in_attributes: dict[str, Span] = {}
        # Each `v` of `(v @ op(...))[k]`. It is bound to the result, and read as that result's op.
        self.whole_ops: dict[str, Span] = {}
        self._lists = 0
        self._commutative = 0

    def _bind(self, node: tree.Name, names: Names, sort: str, inner: Pattern) -> Pattern:
        if node.name == "_":
            return inner
        refuse_python_word(node)
        if names.def_depth or "." in node.name:
            advice = (
                "make it a parameter of the `def`" if names.def_depth else f"an op is written `{node.name}()`"
            )
            raise Mistake(f"`{node.name}` is not bound", node.span, advice)
        here = Occurrence(sort, self._lists, node.span)
        first = self.variables.setdefault(node.name, here)
        # An attribute may hold a type.
        agrees = _WORDS[first.sort] == _WORDS[sort] or {first.sort, sort} == {"type", "data"}
        if not agrees or abs(first.lists - here.lists) > 1:
            raise Mistake(f"`{node.name}` is {_WORDS[sort]} here, but {_WORDS[first.sort]} before", node.span)
        if here.lists < first.lists:
            self.variables[node.name] = here
        if not self.occurrences[node.name]:
            self.expressions.fresh(node.name)
        self.occurrences[node.name] += 1
        return Bind(node.name, inner)

    def _expanded(self, node: tree.Expression, names: Names) -> tuple[tree.Expression, Names]:
        """`node` with a `for` entry, a parameter or a call of a `def` replaced by what it stands for."""
        while True:
            self.expressions.count(node.span)
            node, names = follow(node, names)
            body = def_body(node, names)
            if body is None:
                return node, names
            node, names = body

    def _literal(self, node: tree.Expression, names: Names) -> Data:
        try:
            checked = self.expressions.check(node, names).expression
        except Mistake:
            checked = None
        if not isinstance(checked, Literal):
            raise Mistake("this cannot be matched", node.span, "bind a name here, and test it with `where`")
        return checked.value

    def value(self, node: tree.Expression, names: Names) -> Pattern:
        pattern = self.value_or_op(node, names)
        op = unwrapped(pattern)
        if isinstance(op, OpPattern) and op.result is None:
            check_one_result(names.scope.declarations.get(op.name), op.span)
        return pattern

    def value_or_op(self, node: tree.Expression, names: Names) -> Pattern:
        """For the root, and before a `[k]`, where an op may have any number of results."""
        node, names = self._expanded(node, names)
        if isinstance(node, tree.Name):
            if node.name in names.scope.nullary_ops:
                raise Mistake(
                    f"`{node.name}` is a variable here, but this file also has the op `{node.name}()`",
                    node.span,
                    f"write `{node.name}()` for the op, or rename the variable",
                )
            return self._bind(node, names, "value", Wild())
        if isinstance(node, tree.Named):
            return self._named(node, names, "value", self.value_or_op(node.value, names))
        if isinstance(node, tree.Annotated):
            return self._typed(self.value_or_op(node.value, names), node.type, names)
        if isinstance(node, tree.Index):
            return self._picked(self.value_or_op(node.value, names), node, names)
        if isinstance(node, tree.Unary) and node.operator == "not":
            node = tree.Call(node.span, tree.Name(node.span, "not"), False, (node.operand,), ())
        if isinstance(node, tree.Call):
            return self._call(node, names)
        number = self._literal(node, names)
        if not isinstance(number, int | float):
            raise Mistake("an operand is a name, an op or a number", node.span)
        return Exactly(number)

    def _picked(self, inner: Pattern, node: tree.Index, names: Names) -> Pattern:
        if isinstance(inner, Bind) and not self._lists:
            self.whole_ops[inner.name] = node.span
            return inner._replace(inner=self._picked(inner.inner, node, names))
        if not isinstance(inner, OpPattern) or inner.result is not None:
            raise Mistake("only an op has results to pick", node.span, "write `op(...)[k]`")
        position = self.data(node.position, names, "number")
        if isinstance(position, Exactly) and (type(position.value) is not int or position.value < 0):
            raise Mistake("in a pattern, results are numbered from 0", node.position.span)
        return inner._replace(result=position)

    def _named(self, node: tree.Named, names: Names, sort: str, inner: Pattern) -> Pattern:
        name, names = follow(node.name, names)
        if not isinstance(name, tree.Name):
            raise Mistake(
                f"`{node.name.name}` stands for `{name.span.text}`, which is not a name", node.name.span
            )
        return self._bind(name, names, sort, inner)

    def _typed(self, inner: Pattern, node: tree.Expression, names: Names) -> Pattern:
        node, names = self._expanded(node, names)
        if not isinstance(node, tree.Name):
            type_ = self._literal(node, names)
            if not isinstance(type_, Type):
                raise Mistake("this is not a type", node.span)
            return Typed(inner, exact=type_)
        if node.name in TYPE_CLASSES:
            return Typed(inner, type_class=node.name)
        if (exact := named_type(node.name)) is not None:
            return Typed(inner, exact=exact)
        if node.name == "_":
            return inner
        if not node.name[0].isupper():
            advice = f"a type variable starts with a capital; the classes are {', '.join(TYPE_CLASSES)}"
            raise Mistake(f"`{node.name}` is not a type", node.span, advice)
        self._bind(node, names, "type", Wild())
        return Typed(inner, variable=node.name)

    def _call(self, call: tree.Call, names: Names) -> Pattern:
        spelled, scope = callee_of(call, names)
        if is_constant_form(call, spelled, scope):
            number = call.arguments[0]
            if isinstance(number, tree.Spread) and number.value is None:
                return Constant(None)
            inner = self.data(number, names, "number")
            if isinstance(inner, Items | Fields) or (
                isinstance(inner, Exactly) and not isinstance(inner.value, int | float)
            ):
                raise Mistake(
                    "`const` matches one number",
                    number.span,
                    "write `c @ const(...)`, and test `elements(c)`",
                )
            return Constant(inner)
        name = scope.resolve_op(spelled, call.callee.span)
        signature = scope.declarations.get(name)
        if signature is None:
            scope.doubt_undeclared(name, call.callee.span)
        self._commutative += signature is not None and "commutative" in signature.traits
        if self._commutative > MAX_COMMUTATIVE_OPS:
            raise Mistake(f"a pattern may have at most {MAX_COMMUTATIVE_OPS} commutative ops", call.span)
        check_keywords(signature, call)
        operands, grouped = self._operands(call, signature, names)
        return OpPattern(call.span, name, operands, grouped, *self._keywords(call, signature, names), None)

    def _operands(
        self, call: tree.Call, signature: Signature | None, names: Names
    ) -> tuple[tuple[Pattern, ...], bool]:
        arguments = [self._expanded(argument, names) for argument in call.arguments]
        is_list: list[bool | None] = [isinstance(node, tree.ListOf) for node, _ in arguments]
        if signature is not None and any(is_list):
            check_groups(signature, is_list, call.span)
            return tuple(
                Items(self._items(node.items, inner, None))
                if isinstance(node, tree.ListOf)
                else self.value(node, inner)
                for node, inner in arguments
            ), True
        operands = self._items(call.arguments, names, None)
        if signature is not None:
            spreads = sum(isinstance(operand, Many) for operand in operands)
            check_operand_count(signature, len(operands) - spreads, bool(spreads), call.span)
        return operands, False

    def _items(
        self, nodes: tuple[tree.Expression, ...], names: Names, data_sort: str | None
    ) -> tuple[Pattern, ...]:
        """Operands, or with a `data_sort` the items of a list inside an attribute."""
        items: list[Pattern] = []
        for given in nodes:
            node, inner = follow(given, names)
            if isinstance(node, tree.Spread) and any(isinstance(item, Many) for item in items):
                raise Mistake(
                    "a list may have only one `...`", node.span, "bind them all, and slice the list"
                )
            spread = isinstance(node, tree.Spread)
            each = node.value if isinstance(node, tree.Spread) else node
            self._lists += spread
            if each is None:
                pattern: Pattern = Wild()
            else:
                pattern = self.value(each, inner) if data_sort is None else self.data(each, inner, data_sort)
            self._lists -= spread
            items.append(Many(pattern) if spread else pattern)
        return tuple(items)

    def _keywords(
        self, call: tree.Call, signature: Signature | None, names: Names
    ) -> tuple[tuple[tuple[str, Pattern], ...], Pattern | None, Pattern | None]:
        attributes = []
        special: dict[str | None, Pattern] = {}
        for keyword in call.keywords:
            if keyword.name is not None and keyword.name != "regions":
                spec = signature.attributes.get(keyword.name) if signature else None
                attributes.append((keyword.name, self._attribute(keyword.value, names, spec, keyword.name)))
                continue
            node, inner = follow(keyword.value, names)
            if not isinstance(node, tree.Name) or keyword.name in special:
                raise Mistake("this takes one name, or `_`", keyword.span)
            special[keyword.name] = self._bind(node, inner, "regions" if keyword.name else "data", Wild())
            if keyword.name is None and node.name != "_":
                self.in_attributes[node.name] = node.span
        return tuple(attributes), special.get(None), special.get("regions")

    def _attribute(
        self, node: tree.Expression, names: Names, spec: AttributeSpec | None, name: str
    ) -> Pattern:
        node, names = follow(node, names)
        may_be_type = spec is None or spec.kind.name in ("type", "any")
        if (
            isinstance(node, tree.Name)
            and may_be_type
            and node.name != name
            and (type_ := named_type(node.name))
        ):
            return Exactly(type_)
        before = set(self.variables)
        pattern = self.data(node, names, "data")
        self.in_attributes |= {new: self.variables[new].span for new in self.variables if new not in before}
        return pattern if spec is None else _normalised(pattern, spec, node.span)

    def data(self, node: tree.Expression, names: Names, sort: str) -> Pattern:
        node, names = self._expanded(node, names)
        if isinstance(node, tree.Name):
            return self._bind(node, names, sort, Wild())
        if isinstance(node, tree.Named):
            return self._named(node, names, sort, self.data(node.value, names, sort))
        if isinstance(node, tree.ListOf):
            items = self._items(node.items, names, sort)
            literals = [item.value for item in items if isinstance(item, Exactly)]
            is_literal = len(literals) == len(items)
            return Exactly(_within_limits(tuple(literals), node)) if is_literal else Items(items)
        if isinstance(node, tree.DictOf):
            return Fields(
                tuple((self._literal(key, names), self.data(item, names, sort)) for key, item in node.items)
            )
        return Exactly(self._literal(node, names))


def _normalised(pattern: Pattern, spec: AttributeSpec, span: Span) -> Pattern:
    """`pattern`, with each literal in the one spelling that a declared attribute's data has."""
    if isinstance(pattern, Exactly):
        return Exactly(declared_literal(spec, pattern.value, span))
    if isinstance(pattern, Bind):
        return pattern._replace(inner=_normalised(pattern.inner, spec, span))
    if isinstance(pattern, Many):
        return Many(_normalised(pattern.each, spec, span))
    if isinstance(pattern, Items) and spec.kind.item is not None:
        item_spec = spec._replace(kind=spec.kind.item)
        return Items(tuple(_normalised(item, item_spec, span) for item in pattern.items))
    return pattern


def _within_limits(data: Data, node: tree.Expression) -> Data:
    try:
        return attribute_data(data)
    except NoValue as error:
        raise Mistake(str(error), node.span) from None
