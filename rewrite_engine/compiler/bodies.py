"""Compiles what a rule does once its pattern has matched: guards, the replacement, and the last checks."""

from collections.abc import Iterable, Iterator

from rewrite_engine.checker.program import (
    Apply,
    Bind,
    Build,
    Clause,
    Comprehension,
    Expression,
    Literal,
    Many,
    OpPattern,
    Pattern,
    Rule,
    Typed,
    Variable,
    descend,
    unwrapped,
)
from rewrite_engine.compiler.conditions import ACCESSING, SPELLED, UNDECLARED, Way
from rewrite_engine.compiler.expressions import FunctionCompiler
from rewrite_engine.compiler.module import Module, comment, identifier, indented, tuple_of
from rewrite_engine.compiler.places import Places
from rewrite_engine.ir.declarations import Declarations, dialect_of
from rewrite_engine.runtime.functions import FUNCTIONS

# Their answers change when the graph changes elsewhere, so an op that fails on them is tried again.
_CONTEXTUAL = {"uses", "users"}
# They look at a value, and never give it back.
_INSPECTING = {"is", "is_const", "written", "reify_dim"} | {
    name for name, found in FUNCTIONS.items() if found.takes in ("type", "value") and found.gives != "values"
}
_STATED = "op.form.result_types"
_BUILDING = {"reify_dim", "reify_shape"}


class Body:
    """The function `name(op, run, *parameters)`. It returns a Match, None, or UNCHANGED, which is false."""

    def __init__(self, rule: Rule, index: int, way: Way, module: Module, declarations: Declarations) -> None:
        self.rule = rule
        self.index = index
        self.way = way
        self.declarations = declarations
        self.name = f"rule_{index}_{identifier(rule.name)}"
        self.function = FunctionCompiler(module, declarations)
        self.lets = [clause for clause in rule.clauses if clause.name is not None]
        self.parts = list(descend((rule.clauses, rule.result)))
        used = {part.name for part in self.parts if isinstance(part, Variable)}
        self.parameters = [
            name
            for name in way.bindings
            if name.removeprefix(SPELLED) in used or name.startswith((ACCESSING, UNDECLARED))
        ]
        self.called = {part.function for part in self.parts if isinstance(part, Apply)}
        self.may_rebuild = _may_rebuild(rule, self.parts, self.called)

    @property
    def forwarded(self) -> str | None:
        """The operand that the rule just hands on, if that needs no function."""
        result = self.rule.result
        if self.rule.clauses or not isinstance(result, Variable) or self.parameters != [result.name]:
            return None
        is_plain = self._has_one_result() and not self._meets_terminators() and self._is_operand(result.name)
        return result.name if is_plain else None

    def lines(self) -> list[str]:
        function = self.function
        parameters = [function.name(name) for name in self.parameters]
        function.spelled = {
            name.removeprefix(SPELLED): function.name(name)
            for name in self.parameters
            if name.startswith(SPELLED)
        }
        if self.called & {"pick", "annotate"} or any(isinstance(part, Comprehension) for part in self.parts):
            function.lines.append("run.begin()")
        function.lines.append(f"run.home = {dialect_of(self.rule.root.name)!a}")
        for clause in self.rule.clauses:
            if clause.name is None:
                self._prepare(clause.value)
                test = function.emit(clause.value)
                function.lines += [f"if not {test}:", f"    {self.on_false_guard(clause)}"]
        self._replacement()
        header = f"def {self.name}({', '.join(['op', 'run', *parameters])}):"
        where = comment(f"{self.rule.title}, at {self.rule.location}")
        return [where, header, *indented(self.guarded(function.lines))]

    def on_false_guard(self, guard: Clause) -> str:
        return "return None"

    def guarded(self, lines: list[str]) -> list[str]:
        unchanged = ["except Unchanged:", "    return UNCHANGED"] * self.may_rebuild
        return ["try:", *indented(lines), *unchanged, "except NO_VALUE:", "    return None"]

    def _prepare(self, expression: Expression | None) -> None:
        """Emit what must run before `expression`."""
        reached = _reached(expression, self.lets)
        leaves_out = (
            isinstance(expression, Apply)
            and Literal(None) in expression.arguments
            and expression.function == "list"
        )
        if (
            expression is None
            or leaves_out
            or any(isinstance(part, Apply) and part.function in _CONTEXTUAL for part in reached)
        ):
            wait = "run.waiting.append(op)"
            self.function.lines += [wait] * (wait not in self.function.lines)
        self.function.bind_lets(self.lets, expression)

    def _replacement(self) -> None:
        function, result = self.function, self.rule.result
        self._prepare(result)
        if result is None:
            function.lines.append("new = run.erasure(op)")
        else:
            source = f"run.replacement(op, {function.result(result, _STATED)})"
            function.lines.append(f"new = {self._if_built_before(result)}{source}")
            function.lines += ["run.check_changes(op, new)"] * self.may_rebuild
            if _may_reach_root_or_users(self.rule, _reached(result, self.lets)):
                function.lines.append("run.check_sources(op, new)")
        if self._meets_terminators():
            function.lines.append("run.check_terminators(op, new)")
        if accessing := self._inner_ops(ACCESSING):
            function.lines.append(
                f"run.check_memory(op, new, {tuple_of(accessing)}, {tuple_of(self._inner_ops(UNDECLARED))})"
            )
        function.lines.append(f"return {self.index}, new, {tuple_of(self._inner_ops(UNDECLARED))}")

    def _if_built_before(self, result: Expression) -> str:
        """The commonest result is one op on matched values, and the builder soon knows its form."""
        if not isinstance(result, Build) or result.attributes or result.regions or not self._has_one_result():
            return ""
        names = [
            part.name
            for part in result.operands
            if isinstance(part, Variable) and self._is_operand(part.name)
        ]
        if result.grouped or len(names) != len(result.operands):
            return ""
        operands = list(map(self.function.name, names))
        key = tuple_of(
            [self.function.module.op_name(result.name), _STATED, *(f"{name}.type" for name in operands)]
        )
        return f"(Op(form, {tuple_of(operands)}),) if (form := run.forms.get({key})) else "

    def _has_one_result(self) -> bool:
        signature = self.declarations.get(self.rule.root.name)
        return signature is not None and [slot.count_ for slot in signature.results] == ["one"]

    def _is_operand(self, name: str) -> bool:
        """Whether the pattern binds `name` to one operand of a matched op."""
        source, lists = self.way.bindings.get(name, ("", 0))
        return source.startswith("«v") and source.endswith("»") and not lists

    def _meets_terminators(self) -> bool:
        names = [self.rule.root.name, *(part.name for part in self.parts if isinstance(part, Build))]
        signatures = list(map(self.declarations.get, names))
        return signatures[0] is None or any(found and "terminator" in found.traits for found in signatures)

    def restates_root(self, way: Way, places: Places) -> bool:
        """Whether this way of matching is sure to rebuild the op that is there, so that it never applies."""
        root, result = self.rule.root, self.rule.result
        if not isinstance(result, Build) or result.name != root.name or result.grouped or root.regions:
            return False
        handed_on = [(None, Variable(root.rest.name))] if isinstance(root.rest, Bind) else None
        if (
            root.attributes
            or list(result.attributes) != handed_on
            or len(result.operands) != len(root.operands)
        ):
            return False
        return all(
            isinstance(operand, Variable) and way.bindings.get(operand.name) == (places.operand(position), 0)
            for position, operand in enumerate(result.operands)
        ) and not any(isinstance(operand, Many) for operand in root.operands)

    def _inner_ops(self, prefix: str) -> list[str]:
        found = [
            (self.function.name(name), self.way.bindings[name][1])
            for name in self.parameters
            if name.startswith(prefix)
        ]
        return [f"*leaves({name})" if lists else name for name, lists in found]


def _reached(expression: Expression | None, lets: list[Clause]) -> list[Expression]:
    """The parts of `expression`, and of every `let` that it may need."""
    parts = list(descend(expression))
    for let in reversed(lets):
        if any(isinstance(part, Variable) and part.name == let.name for part in parts):
            parts += descend(let.value)
    return parts


def _root_names(pattern: Pattern) -> Iterator[str]:
    while isinstance(pattern, Bind | Typed):
        yield from [pattern.name] if isinstance(pattern, Bind) else []
        pattern = pattern.inner


def _may_reach_root_or_users(rule: Rule, parts: list[Expression]) -> bool:
    names = set(_root_names(rule.pattern))
    calls = [part for part in parts if isinstance(part, Apply)]
    inspected = [argument for call in calls if call.function in _INSPECTING for argument in call.arguments]

    def mentions(nodes: Iterable[Expression]) -> int:
        return sum(isinstance(node, Variable) and node.name in names for node in nodes)

    return mentions(parts) > mentions(inspected) or any(call.function == "users" for call in calls)


def _may_rebuild(rule: Rule, parts: list[Expression], called: set[str]) -> bool:
    """False only if no replacement can be exactly the root."""
    root, result = rule.root, rule.result
    if result is None:
        return False
    if not isinstance(result, Build):
        makes_its_kind = any(isinstance(part, Build) and part.name == root.name for part in parts)
        return makes_its_kind or bool(called & _BUILDING) or not root.operands
    # To rebuild the root, the new op would need each op that the pattern has among its operands.
    return result.name == root.name and all(
        isinstance(pattern, Many) or any(_could_be(operand, pattern) for operand in result.operands)
        for pattern in root.operands
    )


def _could_be(operand: Expression, pattern: Pattern) -> bool:
    pattern = unwrapped(pattern)
    if not isinstance(pattern, OpPattern) or not pattern.operands:
        return True
    if isinstance(operand, Variable):
        # A graph has no cycles, so nothing below an op is that op.
        return not any(isinstance(node, Bind) and node.name == operand.name for node in descend(pattern))
    if isinstance(operand, Build):
        return operand.name == pattern.name
    is_number = isinstance(operand, Apply) and (operand.numeric or operand.function in ("const", "u-", "u~"))
    return not is_number and not isinstance(operand, Literal)
