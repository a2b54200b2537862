"""The one expression compiler, for guards, results, terms and declarations."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rewrite_engine.checker.program import (
    Apply,
    Build,
    Clause,
    Compare,
    Comprehension,
    Expression,
    Literal,
    Local,
    Splice,
    Variable,
    variables_in,
)
from rewrite_engine.compiler.module import Module, identifier, indented, tuple_of
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.runtime.functions import FUNCTIONS
from rewrite_engine.runtime.operators import GUARDED, OPERATORS

# CPython refuses deeply nested brackets, so a part this deep goes to a statement of its own.
_SPILL_DEPTH = 8
# Their cost does not grow with a list, so inside a loop they need not be charged.
_CONSTANT_TIME = ("len", "known", "uses")


class FunctionCompiler:
    """Compiles the expressions of one generated function, whose statements gather in `lines`.

    With `symbolic`, conditions are three-valued, as a declaration needs.
    """

    def __init__(self, module: Module, declarations: Declarations, symbolic: bool = False) -> None:
        self.module = module
        self.declarations = declarations
        self.symbolic = symbolic
        self.lines: list[str] = []
        self.spelled: dict[str, str] = {}  # for a variable bound to an undeclared attribute: that Attribute
        self._names: dict[str, str] = {}
        self._lazy: set[str] = set()
        self._depth = 0
        self._conditions = 0  # how many enclosing constructs may skip what is being compiled
        self._loops = 0

    def name(self, variable: str) -> str:
        """Ends in a number, so it is never a keyword, nor a name that the runtime provides."""
        if variable not in self._names:
            self._names[variable] = f"{identifier(variable).lower().lstrip('0123456789')}_{len(self._names)}"
        return self._names[variable]

    def bind_lets(self, lets: Sequence[Clause], expression: Expression | None) -> None:
        """Define those of `lets` that `expression` needs, and that are not yet defined.

        One that is sure to be evaluated is an assignment; any other waits for its first use.
        """
        surely, possibly = set(_surely_evaluated(expression)), variables_in(expression)
        wanted = []
        for let in reversed(lets):
            if let.name in possibly and let.name not in self._names:
                assert let.name is not None
                wanted.append((let.name, let.value, let.name in surely))
                possibly |= variables_in(let.value)
                surely.update(_surely_evaluated(let.value) if let.name in surely else ())
        for variable, value, eager in reversed(wanted):
            if eager:
                source = self.emit(value)
                self.lines.append(f"{self.name(variable)} = {source}")
                continue
            outer, self.lines = self.lines, []
            source = self.emit(value)
            body = indented([*self.lines, f"return {source}"])
            self.lines = [*outer, "@once", f"def {self.name(variable)}():", *body]
            self._lazy.add(variable)

    def emit(self, node: Expression) -> str:
        if isinstance(node, Literal):
            return self.module.literal(node.value)
        if isinstance(node, Variable):
            return self.name(node.name) + "()" * (node.name in self._lazy)
        if isinstance(node, Splice):
            return f"*{self.emit(node.items)}"
        self._depth += 1
        source: str = getattr(self, f"_{type(node).__name__.lower()}")(node)
        self._depth -= 1
        if self._depth and not self._depth % _SPILL_DEPTH and not self._conditions:
            part = self.name(f"part {len(self._names)}")
            self.lines.append(f"{part} = {source}")
            return part
        return source

    def _each(self, nodes: Sequence[Expression]) -> list[str]:
        # Not `map`: Python 3.12 has a fixed limit on recursion through C, which a deep term would pass.
        return [self.emit(node) for node in nodes]

    def _maybe(self, node: Expression) -> str:
        """Source for something that may never be evaluated."""
        self._conditions += 1
        source = self.emit(node)
        self._conditions -= 1
        return source

    def _charged(self, source: str) -> str:
        return f"run.charge({source})" if self._loops else source

    def _local(self, node: Local) -> str:
        value = self.emit(node.value)
        return f"(lambda {self.name(node.name)}: {self._maybe(node.body)})({value})"

    def _compare(self, node: Compare) -> str:
        first, second, *others = node.operands
        operands = [self.emit(first), self.emit(second), *map(self._maybe, others)]
        for position, operator in enumerate(node.operators):
            if operator in ("in", "not in") and not isinstance(node.operands[position + 1], Literal):
                operands[position + 1] = self._charged(operands[position + 1])
        if not self.symbolic:
            tail = "".join(
                f" {operator} {operand}"
                for operator, operand in zip(node.operators, operands[1:], strict=True)
            )
            return f"({operands[0]}{tail})"
        forms = {"==": "equal({}, {})", "!=": "unequal({}, {})"}
        tests = [
            forms.get(operator, f"({{}} {operator} {{}})").format(left, right)
            for left, operator, right in zip(operands, node.operators, operands[1:], strict=False)
        ]
        return tests[0] if len(tests) == 1 else f"every({tuple_of(tests)})"

    def _comprehension(self, node: Comprehension) -> str:
        return f"tuple([{self._generator(node)}])"

    def _generator(self, node: Comprehension) -> str:
        self._conditions += 1
        clauses = []
        for loop in node.loops:
            items = loop.items
            if isinstance(items, Apply) and items.function == "users":
                # Lazily, so that a test on a value with many users stops at the first that decides it.
                source = f"run.each_user({self.emit(items.arguments[0])})"
            else:
                source = f"run.charge({self.emit(items)})"
            self._loops += 1
            clauses.append(f"for {self._target(loop.target)} in {source}")
            clauses += [f"if {self.emit(condition)}" for condition in loop.conditions]
        item = self.emit(node.item)
        self._loops -= len(node.loops)
        self._conditions -= 1
        return " ".join([item, *clauses])

    def _target(self, target: Any) -> str:
        return self.name(target) if isinstance(target, str) else tuple_of(map(self._target, target))

    def _apply(self, node: Apply) -> str:
        function = node.function
        if function in ("and", "or", "if"):
            return self._choice(function, self.emit(node.arguments[0]), *map(self._maybe, node.arguments[1:]))
        if function == "is":
            value, name = node.arguments
            assert isinstance(name, Literal)
            return f"(kind_of({self.emit(value)}) is {self.module.op_name(name.value)})"
        if function in FUNCTIONS:
            return self._call(function, node.arguments)
        arguments = self._each(node.arguments)
        if function in OPERATORS:
            return self._operator(node, arguments)
        if function == "list":
            return (
                self._charged(tuple_of(arguments))
                if any(text[0] == "*" for text in arguments)
                else tuple_of(arguments)
            )
        if function == "dict":
            return f"Record({{{', '.join(map('{}: {}'.format, arguments[::2], arguments[1::2]))}}})"
        if function == "one_of":
            return f"OneOf({tuple_of(arguments)})"
        if function == "slice":
            return self._charged(_subscript(node, arguments[0], f"slice({', '.join(arguments[1:])})"))
        return f"{_FORMS[function]}({', '.join(arguments)})"

    def _choice(self, function: str, first: str, *others: str) -> str:
        if self.symbolic:
            helper = {"and": "both", "or": "either", "if": "choose"}[function]
            return f"{helper}({', '.join([first, *(f'lambda: {other}' for other in others)])})"
        return (
            f"({others[0]} if {first} else {others[1]})"
            if function == "if"
            else f"({first} {function} {others[0]})"
        )

    def _operator(self, node: Apply, arguments: list[str]) -> str:
        function = node.function
        if function == "not":
            return f"negate({arguments[0]})" if self.symbolic else f"(not {arguments[0]})"
        if function == "item":
            return _subscript(node, *arguments)
        if len(arguments) == 1:
            return f"({function[1:]}{arguments[0]})"
        if function in GUARDED and not (node.numeric and function in ("+", "%")):
            call = f"{GUARDED[function].__name__}({', '.join(arguments)})"
            return call if node.numeric else self._charged(call)
        return f"({arguments[0]} {function} {arguments[1]})"

    def _call(self, name: str, nodes: Sequence[Expression]) -> str:
        function = FUNCTIONS[name]
        if name in ("all", "any") and isinstance(nodes[0], Comprehension):
            arguments = [self._generator(nodes[0])]
        elif name in _CONSTANT_TIME or function.takes != "data" or function.gives == "bool":
            arguments = self._each(nodes)
        else:
            arguments = [self._charged(self.emit(node)) for node in nodes]
        if function.call is None:
            callee = f"run.{name}"
        else:
            field = "in_declarations" if self.symbolic and function.in_declarations else "call"
            callee = self.module.constant(f"FUNCTIONS[{name!a}].{field}", name)
        call = f"{callee}({', '.join(arguments)})"
        return self._charged(call) if name in ("range", "elements") else call

    def _build(self, node: Build, stated: str | None = None) -> str:
        signature = self.declarations.get(node.name)
        operands, groups = self._each(node.operands), None
        if node.grouped:
            assert signature is not None
            lists = [
                f"({operand},)" if slot.count_ == "one" else operand
                for slot, operand in zip(signature.operands, operands, strict=True)
            ]
            groups = tuple_of(lists)
        declared = signature.attributes if signature else {}
        given = dict(node.attributes)
        left_open = tuple(name for name, spec in declared.items() if not spec.hint and name not in given)
        attributes = [
            f"**spread_attributes({self.emit(value)}, {self.module.literal(left_open)})"
            if name is None
            else f"{name!a}: {self._attribute(value, name in declared)}"
            for name, value in node.attributes
        ]
        fields = [
            self.module.op_name(node.name),
            f"{{{', '.join(attributes)}}}" if attributes else "None",
            "()" if node.regions is None else self.emit(node.regions),
            str(node.result_count),
        ]
        while fields[-1] in ("None", "()"):
            fields.pop()
        request = f"Request({', '.join(fields)})"
        if node.regions is None and all(
            name and isinstance(value, Literal) for name, value in node.attributes
        ):
            request = self.module.constant(request, f"new {node.name}")
        call = (
            f"run.build_grouped({request}, {groups}"
            if groups
            else f"run.build({request}, {tuple_of(operands)}"
        )
        return f"{call}, {stated})" if stated else f"{call})"

    def _attribute(self, value: Expression, is_declared: bool) -> str:
        if not is_declared and isinstance(value, Variable) and value.name in self.spelled:
            return self.spelled[value.name]
        return self.emit(value)

    def result(self, node: Expression, stated: str) -> str:
        """Like `emit`; an outermost op is built at once with the types `stated`."""
        return self._build(node, stated) if isinstance(node, Build) else self.emit(node)


_FORMS = {
    "const": "Literal",
    "annotate": "run.annotate",
    "pick": "run.pick",
    "given": "given",
    "op_of": "op_of",
    "data_of": "data_of",
    "is_const": "is_constant",
    "dict_of": "Record",
}


def _subscript(node: Apply, items: str, position: str) -> str:
    """Python warns about some subscripts on literals, which in a rule just have no value."""
    return (
        f"{items}[{position}]" if isinstance(node.arguments[0], Variable) else f"getitem({items}, {position})"
    )


def _surely_evaluated(node: Expression | None) -> Iterator[str]:
    pending: list[Expression | None] = [node]
    while pending:
        current = pending.pop()
        if isinstance(current, Variable):
            yield current.name
        else:
            pending += _sure_parts(current)


def _sure_parts(node: Expression | None) -> Iterable[Expression | None]:
    if isinstance(node, Apply):
        return node.arguments[:1] if node.function in ("and", "or", "if") else node.arguments
    if isinstance(node, Build):
        return [*node.operands, *(value for _, value in node.attributes), node.regions]
    if isinstance(node, Compare):
        return node.operands[:2]
    if isinstance(node, Comprehension):
        return [node.loops[0].items]
    if isinstance(node, Local):
        return [node.value, node.body]
    return [node.items] if isinstance(node, Splice) else []
