"""Checks rules and terms."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from rewrite_engine.checker import program
from rewrite_engine.checker.calls import CallChecker
from rewrite_engine.checker.expressions import type_variable
from rewrite_engine.checker.patterns import PatternChecker
from rewrite_engine.checker.program import (
    Apply,
    Bind,
    Build,
    Clause,
    Constant,
    Literal,
    OpPattern,
    Typed,
    Variable,
)
from rewrite_engine.checker.scope import Mistake, Names, Scope, descend_syntax, named_type
from rewrite_engine.checker.sorts import Checked, ListSort, RowSort, is_list
from rewrite_engine.checker.stamping import stamp
from rewrite_engine.ir.diagnostics import Diagnostic, Span
from rewrite_engine.ir.phrases import counted
from rewrite_engine.ir.types import Type
from rewrite_engine.syntax import tree

# Building a replacement recurses over it, within Python's default stack. Terms may be deeper.
MAX_RULE_DEPTH = 150

T = TypeVar("T")


def check_rule(rule: tree.Rule, name: str, scope: Scope) -> Iterator[program.Rule]:
    """Each copy of the rule that has no mistake."""
    for copy, names in stamp([clause for clause in rule.clauses if isinstance(clause, tree.Loop)], scope):
        known = len(scope.diagnostics)
        copies = list(_RuleChecker(rule, names).check(name, copy))
        if any(found.severity == "error" for found in scope.diagnostics[known:]):
            return
        if copies:
            _check_depth(copies[0], rule)
        yield from copies


def _depth(node: object, variables: dict[str, int]) -> int:
    """How deep ops nest in a checked pattern or expression. `variables` has the depths of what they name."""
    if isinstance(node, Variable):
        return variables.get(node.name, 0)
    if not isinstance(node, tuple) or isinstance(node, Literal | program.Exactly | Span):
        return 0
    if isinstance(node, program.Local):
        variables[node.name] = _depth(node.value, variables)
        return _depth(node.body, variables)
    return isinstance(node, Build | OpPattern) + max([_depth(part, variables) for part in node], default=0)


def _check_depth(rule: program.Rule, written: tree.Rule) -> None:
    variables: dict[str, int] = {}
    parts: list[tuple[str | None, object, Span]] = [(None, rule.pattern, written.pattern.span)]
    parts += [(clause.name, clause.value, clause.span) for clause in rule.clauses]
    for name, part, span in (*parts, (None, rule.result, written.result.span)):
        depth = _depth(part, variables)
        if depth > MAX_RULE_DEPTH:
            raise Mistake(f"a rule may nest at most {MAX_RULE_DEPTH} ops deep", span)
        if name is not None:
            # A `let` that waits for its first use is a call, whether or not it builds an op.
            variables[name] = depth + (not isinstance(part, Build))


def _result_counts(statement: object) -> dict[str, int]:
    """For each op that has a result picked by number, how many it must have if it is undeclared."""
    counts: dict[str, int] = {}
    nodes = list(descend_syntax(statement))
    named = {node.name.name: node.value for node in nodes if isinstance(node, tree.Let)}
    for node in nodes:
        if isinstance(node, tree.Index) and isinstance(node.position, tree.Literal):
            op = named.get(node.value.name) if isinstance(node.value, tree.Name) else node.value
            if isinstance(op, tree.Call) and type(node.position.value) is int:
                counts[op.callee.name] = max(counts.get(op.callee.name, 2), node.position.value + 1)
    return counts


def _check_let(let: tree.Let, names: Names, checker: CallChecker) -> tuple[Clause, Names]:
    if let.name.name in names.local:
        raise Mistake(f"`{let.name.name}` is already bound", let.name.span, "choose another name")
    value = checker.check(let.value, names)
    unique = checker.fresh(let.name.name)
    if checker.is_fold(value.expression):
        checker.folds.add(unique)
    # A number stands in for its name, so that expressions made of it are checked against the limits too.
    is_number = isinstance(value.expression, Literal) and value.sort == "number"
    use = value if is_number else Checked(Variable(unique), value.sort)
    return Clause(let.span, unique, value.expression), names.extended({let.name.name: use})


class _RuleChecker:
    def __init__(self, rule: tree.Rule, names: Names) -> None:
        self.rule = rule
        self.names = names
        self.expressions = CallChecker()
        self.expressions.picked = _result_counts(rule)
        self.patterns = PatternChecker(self.expressions)
        self.failed = False

    def _attempt(self, check: Callable[[], T]) -> T | None:
        """Record a mistake and go on, so that one run shows them all."""
        try:
            return check()
        except Mistake as mistake:
            self.names.scope.diagnostics.append(mistake.diagnostic)
            self.failed = True
            return None

    def check(self, name: str, copy: str) -> Iterator[program.Rule]:
        rule = self.rule
        roots = list(self._roots(self.patterns.value_or_op(rule.pattern, self.names)))
        self.names = self.names.extended({bound: self._use_of(bound) for bound in self.patterns.variables})
        clauses = [self._clause(clause) for clause in rule.clauses if not isinstance(clause, tree.Loop)]
        result = self._attempt(lambda: self._result(roots[0][1]))
        self._check_attribute_variables()
        for label, pattern in roots:
            full = ", ".join(filter(None, (copy, label)))
            checked = tuple(filter(None, clauses))
            yield program.Rule(
                name, full, rule.doc, rule.span, rule.priority, rule.inexact, pattern, checked, result
            )

    def _use_of(self, name: str) -> Checked:
        sort = self.patterns.variables[name].full_sort
        if name not in self.patterns.whole_ops:
            return type_variable(name) if sort == "type" else Checked(Variable(name), sort)
        if self.patterns.occurrences[name] > 1:
            advice = f"bind the other value by itself, and test it, as in `where other == {name}[1]`"
            raise Mistake(
                f"`{name}` names an op, so it may stand only once", self.patterns.whole_ops[name], advice
            )
        return Checked(Apply("op_of", (Variable(name),)), sort)

    def _roots(self, pattern: program.Pattern) -> Iterator[tuple[str, program.Pattern]]:
        """The pattern; or if its root is `const(...)`, a labelled copy for each dialect's constant op."""
        span = self.rule.pattern.span
        if isinstance(pattern, Bind | Typed):
            yield from ((label, pattern._replace(inner=inner)) for label, inner in self._roots(pattern.inner))
        elif isinstance(pattern, Constant):
            for name, signature in self.names.scope.declarations.all().items():
                if "constant" in signature.traits:
                    yield name, OpPattern(span, name, (), False, (("value", pattern),), None, None, None)
        elif not isinstance(pattern, OpPattern):
            raise Mistake(
                "a pattern's root must be an op", span, "write it as a call, as in `neg(x)` or `zero()`"
            )
        elif pattern.result is not None:
            advice = "match the whole op, and give a list with one value for each result"
            raise Mistake("a pattern's root must be an op, not one of its results", span, advice)
        else:
            yield "", pattern

    def _clause(self, clause: tree.Where | tree.Let) -> Clause | None:
        if isinstance(clause, tree.Where):
            return self._attempt(lambda: Clause(clause.condition.span, None, self._guard(clause.condition)))
        checked = self._attempt(lambda: _check_let(clause, self.names, self.expressions))
        if checked is None:
            self.names = self.names.extended({clause.name.name: Checked(Literal(None), "any")})
            return None
        self.names = checked[1]
        return checked[0]

    def _guard(self, node: tree.Expression) -> program.Expression:
        checked = self.expressions.check(node, self.names)
        for part in program.descend(checked.expression):
            if (
                isinstance(part, Build)
                and part.name != "not"
                and self.names.scope.declarations.get(part.name) is None
            ):
                raise Mistake(
                    f"unknown function `{part.name}`", node.span, self.names.scope.advice_on(part.name)
                )
        return self.expressions.not_a_value(checked, node, self.names, "as a condition").expression

    def _result(self, pattern: program.Pattern) -> program.Expression | None:
        node = self.rule.result
        if _is_erase(node, self.names):
            return None
        if isinstance(node, tree.ListOf):
            unused = Checked(Literal(None), "any")
            items = [
                unused if _is_name(item, "_") else self.expressions.item(item, self.names)
                for item in node.items
            ]
            fixed = not any(isinstance(item, tree.Spread) for item in node.items)
            sort = RowSort(tuple(item.sort for item in items)) if fixed else ListSort("any")
            result = Checked(Apply("list", tuple(item.expression for item in items)), sort)
        else:
            result = self.expressions.check(node, self.names)
        if result.sort in ("string", "type", "regions"):
            raise Mistake(f"a result is a graph value, not a {result.sort}", node.span)
        self._check_against_root(result, pattern)
        return result.expression

    def _check_against_root(self, result: Checked, pattern: program.Pattern) -> None:
        span = self.rule.result.span
        while not isinstance(pattern, OpPattern):
            assert isinstance(pattern, Bind | Typed)
            for part in program.descend(result.expression):
                if (
                    isinstance(pattern, Bind)
                    and isinstance(part, Build)
                    and Variable(pattern.name) in part.operands
                ):
                    raise Mistake(f"the result uses `{pattern.name}`, which is the op that it replaces", span)
            pattern = pattern.inner
        signature = self.names.scope.declarations.get(pattern.name)
        if signature is None or any(slot.count_ != "one" for slot in signature.results):
            return
        count = len(signature.results)
        given = len(result.sort.items) if isinstance(result.sort, RowSort) else count
        if count != 1 and not is_list(result.sort) and result.sort != "any":
            only_value = (
                isinstance(result.expression, Variable) and result.expression.name in self.patterns.variables
            )
            given = 1 if only_value or result.sort in ("number", "bool") else count
        if given != count:
            advice = (
                "`erase` removes an op"
                if not count
                else "give a list with one value for each; `_` for an unused one"
            )
            raise Mistake(f"`{pattern.name}` has {counted(count, 'result')}, not {given}", span, advice)

    def _check_attribute_variables(self) -> None:
        for name, span in self.patterns.in_attributes.items():
            unused = self.patterns.occurrences[name] == 1 and name not in self.expressions.mentioned
            if unused and not self.failed and not name.startswith("_"):
                self.names.scope.diagnostics.append(
                    Diagnostic(
                        f"`{name}` is a variable that is never used, so it matches anything",
                        span,
                        f'write `"{name}"` for the string, or `_` to match anything on purpose',
                    )
                )


def _is_name(node: tree.Expression, name: str) -> bool:
    return isinstance(node, tree.Name) and node.name == name


def _is_erase(node: tree.Expression, names: Names) -> bool:
    return _is_name(node, "erase") and "erase" not in names.local


def check_terms(terms: Sequence[tree.Term], scope: Scope) -> list[program.Term]:
    """Terms that share their inputs: the free names of the first."""
    stated = _stated_types(terms)
    variables: dict[str, str] = {}
    parts = [_check_term(term, variables, stated, term is terms[0], scope) for term in terms]
    inputs = tuple(
        (name, variables[name], stated.get(name)) for name in _in_order_of_text(terms[0], variables)
    )
    return [program.Term(term.span, inputs, *part) for term, part in zip(terms, parts, strict=True)]


def _check_term(
    term: tree.Term, variables: dict[str, str], stated: dict[str, Type], adds_inputs: bool, scope: Scope
) -> tuple[tuple[Clause, ...], program.Expression]:
    def free_name(node: tree.Name) -> Checked:
        if node.name not in variables:
            type_ = named_type(node.name)
            if type_ is not None and node.name not in stated and not _is_operand(node, term):
                return Checked(Literal(type_), "type")
            if not adds_inputs:
                raise Mistake(f"`{node.name}` is not an input of the first term", node.span)
            variables[node.name] = checker.fresh(node.name)
        return Checked(Variable(variables[node.name]), "value")

    checker = CallChecker()
    checker.picked, checker.free_name = _result_counts(term), free_name
    for variable in variables.values():
        checker.fresh(variable)
    names, lets = Names(scope, {}), []
    for let in term.lets:
        clause, names = _check_let(let, names, checker)
        lets.append(clause)
    if _is_erase(term.value, names):
        return tuple(lets), Apply("list", ())
    return tuple(lets), checker.check(term.value, names).expression


def _is_operand(name: tree.Name, term: tree.Term) -> bool:
    """`i1` among an op's operands is an input; anywhere else it is the type."""
    return any(
        isinstance(node, tree.Call)
        and name in node.arguments
        and node.callee.name not in ("tensor", "memref")
        for node in descend_syntax(term)
    )


def _in_order_of_text(term: tree.Term, inputs: dict[str, str]) -> list[str]:
    found = [node for node in descend_syntax(term) if isinstance(node, tree.Name) and node.name in inputs]
    return list(
        dict.fromkeys([*(node.name for node in sorted(found, key=lambda node: node.span.start)), *inputs])
    )


def _stated_types(terms: Sequence[tree.Term]) -> dict[str, Type]:
    stated: dict[str, Type] = {}
    annotated = [node for node in descend_syntax(tuple(terms)) if isinstance(node, tree.Annotated)]
    for node in sorted(annotated, key=lambda node: node.span.start):
        given = node.type
        type_ = named_type(given.name) if isinstance(given, tree.Name) else getattr(given, "value", None)
        named = node.value.name if isinstance(node.value, tree.Name) else None
        if named and isinstance(type_, Type) and stated.setdefault(named, type_) is not type_:
            raise Mistake(f"`{named}` is {type_} here, but {stated[named]} before", node.span)
    return stated
