"""What names mean in one file: its `use`d dialects, its `def`s and kinds, and the run's ops."""

import re
from collections.abc import Iterator
from functools import cached_property
from keyword import iskeyword
from typing import Any, NamedTuple

from rewrite_engine.ir.declarations import Declarations, dialect_of
from rewrite_engine.ir.diagnostics import Diagnostic, Span
from rewrite_engine.ir.phrases import did_you_mean
from rewrite_engine.ir.prelude import PRELUDE
from rewrite_engine.ir.types import Type, parse_type
from rewrite_engine.runtime.functions import FUNCTIONS
from rewrite_engine.syntax import tree

# A `def` that is passed itself as an argument could otherwise expand for ever.
MAX_DEF_DEPTH = 100

_TYPE_NAME = re.compile(r"index|[su]?i[0-9]+|(?:b|t)?f[0-9]\w*")
_PYTHON_WORDS = {"True": "write `true`", "False": "write `false`", "None": "write `_` to match anything"}


class Mistake(Exception):
    """Ends the checking of one part of a statement."""

    def __init__(self, message: str, span: Span, help: str | None = None) -> None:
        self.diagnostic = Diagnostic(message, span, help)


class ParsedFile:
    def __init__(self, name: str, statements: tuple[tree.Statement, ...]) -> None:
        self.name = name
        self.statements = statements
        self.imports: dict[str, list[ParsedFile]] = {}  # by the path as written

    def with_imports(self) -> list["ParsedFile"]:
        """This file, then all that it imports, directly or not."""
        found = [self]
        for file in found:
            imported = [other for files in file.imports.values() for other in files]
            found += [other for other in dict.fromkeys(imported) if other not in found]
        return found


class Scope:
    def __init__(self, file: ParsedFile, declarations: Declarations, diagnostics: list[Diagnostic]) -> None:
        self.file = file
        self.declarations = declarations
        self.diagnostics = diagnostics
        uses = [statement for statement in file.statements if isinstance(statement, tree.Use)]
        self.dialects = list(dict.fromkeys(name.name for use in uses for name in use.dialects))
        self.defs: dict[str, tuple[tree.Def, Scope]] = {}
        self.kinds: dict[str, tuple[tree.Kind, Scope]] = {}
        self._doubted: set[str] = set()

    def resolve_op(self, name: str, span: Span) -> str:
        found = self.declarations.resolve_with(name, self.dialects)
        if len(found) > 1:
            raise Mistake(f"`{name}` could be {' or '.join(found)}", span, "write the one you mean in full")
        return found[0]

    def doubt_undeclared(self, name: str, span: Span) -> None:
        """Warn, once a file, about an undeclared op whose name looks like a slip."""
        if name in self._doubted or iskeyword(name):
            return
        self._doubted.add(name)
        if advice := self.advice_on(name):
            self.diagnostics.append(Diagnostic(f"`{name}` is not a declared op", span, advice, "warning"))

    def advice_on(self, name: str) -> str | None:
        declared = self.declarations.all()
        homes = [dialect_of(full) for full in declared if full.partition(".")[2] == name]
        homes.sort(key=lambda home: declared[f"{home}.{name}"].origin != f"{home}.{name}")  # shared ones last
        if homes:
            return f"did you mean `{homes[0]}.{name}`? `use {homes[0]}` allows the short name"
        short = [full.partition(".")[2] for full in declared if dialect_of(full) in self.dialects]
        return did_you_mean(name, [*declared, *short, *PRELUDE, *FUNCTIONS, *self.defs], cutoff=0.84)

    @cached_property
    def nullary_ops(self) -> set[str]:
        """The names that this file calls with no arguments."""
        return {
            node.callee.name
            for node in descend_syntax(self.file.statements)
            if isinstance(node, tree.Call) and not node.arguments and not node.keywords
        } - self.defs.keys()


class Closure(NamedTuple):
    """A piece of syntax that a `for` or a `def` has put in the place of a name."""

    node: tree.Expression
    names: "Names"


class Names(NamedTuple):
    """The names in force. Each is a Closure, or an expression that is already checked."""

    scope: Scope
    local: dict[str, Any]
    def_depth: int = 0  # how many calls of a `def` have led here

    def extended(self, more: dict[str, Any]) -> "Names":
        return Names(self.scope, self.local | more, self.def_depth)

    def inside_def(self, call: tree.Call, home: Scope, parameters: dict[str, Any]) -> "Names":
        if self.def_depth >= MAX_DEF_DEPTH:
            raise Mistake(f"`def`s may call each other at most {MAX_DEF_DEPTH} deep", call.span)
        return Names(home, parameters, self.def_depth + 1)


def follow(node: tree.Expression, names: Names) -> tuple[tree.Expression, Names]:
    """What stands in the place of `node`."""
    while isinstance(node, tree.Name) and isinstance(found := names.local.get(node.name), Closure):
        node, names = found
    return node, names


def callee_of(call: tree.Call, names: Names) -> tuple[str, Scope]:
    """The name that is called, and the file in which that name has its meaning."""
    callee, names = (call.callee, names) if call.quoted else follow(call.callee, names)
    if isinstance(callee, tree.Literal) and isinstance(callee.value, str):
        return callee.value, names.scope
    if not isinstance(callee, tree.Name):
        raise Mistake(
            f"`{call.callee.name}` stands for `{callee.span.text}`, which is not an op", call.callee.span
        )
    return callee.name, names.scope


def def_arguments(call: tree.Call, definition: tree.Def) -> dict[str, tree.Expression]:
    """Each parameter's argument."""
    wanted = [parameter.name for parameter in definition.parameters]
    given = dict(zip(wanted, call.arguments, strict=False))
    given |= {keyword.name or "**": keyword.value for keyword in call.keywords}
    if len(call.arguments) + len(call.keywords) != len(wanted) or given.keys() != set(wanted):
        raise Mistake(f"`{definition.name.name}` takes ({', '.join(wanted)})", call.span)
    return given


def def_body(node: tree.Expression, names: Names) -> Closure | None:
    """If `node` calls a `def`, its body, with the syntax of each argument for the parameter."""
    if not isinstance(node, tree.Call) or node.quoted:
        return None
    name, scope = callee_of(node, names)
    if name not in scope.defs:
        return None
    definition, home = scope.defs[name]
    arguments = {key: Closure(argument, names) for key, argument in def_arguments(node, definition).items()}
    return Closure(definition.body, names.inside_def(node, home, arguments))


def named_type(name: str) -> Type | None:
    try:
        return parse_type(name) if _TYPE_NAME.fullmatch(name) else None
    except ValueError:
        return None


def refuse_python_word(node: tree.Name) -> None:
    if node.name in _PYTHON_WORDS:
        raise Mistake(f"`{node.name}` is Python's word", node.span, _PYTHON_WORDS[node.name])


def descend_syntax(root: Any) -> Iterator[Any]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += [part for part in node if isinstance(part, tuple) and type(part) is not Span]
