"""The checked program: plain data, with names resolved, each `def` expanded and each `for` stamped out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from rewrite_engine.ir.data import Data
from rewrite_engine.ir.declarations import Signature, dialect_of
from rewrite_engine.ir.diagnostics import Diagnostic, Span
from rewrite_engine.ir.types import Type

# Patterns. Wild, Bind and Many stand for graph values among operands, and for data inside attributes.


class Wild(NamedTuple):
    """`_`"""


class Bind(NamedTuple):
    """`name @ inner`; a bare name has a Wild inside. A name bound twice is the same thing twice."""

    name: str
    inner: Pattern


class Typed(NamedTuple):
    """`inner: constraint`. Exactly one of the three is set."""

    inner: Pattern
    exact: Type | None = None
    type_class: str | None = None
    variable: str | None = None


class Exactly(NamedTuple):
    """A literal: a constant of that value among operands, that data inside an attribute."""

    value: Data


class Constant(NamedTuple):
    """`const(number)`: a scalar or splat. With None, `const(...)`: any constant, dense ones too."""

    number: Pattern | None


class Many(NamedTuple):
    """`each...`. Its names are bound to lists, save those that are also bound outside it."""

    each: Pattern


class Items(NamedTuple):
    """`[...]`: a group of operands, or a list inside an attribute. At most one item is a Many."""

    items: tuple[Pattern, ...]


class Fields(NamedTuple):
    """`{"name": pattern}`: a dictionary with exactly those keys."""

    fields: tuple[tuple[str, Pattern], ...]


class OpPattern(NamedTuple):
    span: Span
    name: str
    # If `grouped`, there is one pattern for each declared slot, an Items for each group.
    operands: tuple[Pattern, ...]
    grouped: bool
    # A root written `const(c)` is a constant op whose attribute `value` has that Constant.
    attributes: tuple[tuple[str, Pattern], ...]
    rest: Pattern | None  # `**rest` or `**_`
    regions: Pattern | None
    result: Pattern | None  # the `k` of `op(...)[k]`


Pattern = Wild | Bind | Typed | Exactly | Constant | Many | Items | Fields | OpPattern


def unwrapped(pattern: Pattern) -> Pattern:
    """`pattern` without the names and types around it."""
    while isinstance(pattern, Bind | Typed):
        pattern = pattern.inner
    return pattern


# Expressions.


class Literal(NamedTuple):
    value: Data


class Variable(NamedTuple):
    """A name from the pattern, a `let`, a loop or a declaration. No two variables of a rule share a name."""

    name: str


class Build(NamedTuple):
    """A new op. An operand is a value, a number, a Splice, or (if `grouped`) a list for each group."""

    name: str
    operands: tuple[Expression, ...]
    grouped: bool
    attributes: tuple[tuple[str | None, Expression], ...]  # no name for `**more`
    regions: Expression | None
    result_count: int | None  # how many results an undeclared op needs for what is picked from it


class Splice(NamedTuple):
    """`items...` among operands or list items."""

    items: Expression


class Apply(NamedTuple):
    """A built-in function, by its name in `runtime.functions.FUNCTIONS`; or a form of the language:

    const (number or list), annotate (value, type), pick (op, k), op_of (result), data_of (fold), given (type
    variable), list (items...), dict (key, value, ...), dict_of (pairs), one_of (types...), item (list,
    position), slice (list, start, stop, step), if (condition, then, otherwise), and, or, not, `is` (value,
    Literal op name), is_const (value), `u-`, `u+`, `u~`, or a binary operator. `numeric` says that the
    operands are surely numbers.
    """

    function: str
    arguments: tuple[Expression, ...]
    numeric: bool = False


class Compare(NamedTuple):
    operands: tuple[Expression, ...]
    operators: tuple[str, ...]  # == != < <= > >= in, "not in"


class Loop(NamedTuple):
    target: Any  # a name, or a tuple of targets
    items: Expression
    conditions: tuple[Expression, ...]


class Comprehension(NamedTuple):
    item: Expression
    loops: tuple[Loop, ...]


class Local(NamedTuple):
    """`body`, with an argument of a `def` evaluated once and named."""

    name: str
    value: Expression
    body: Expression


Expression = Literal | Variable | Build | Splice | Apply | Compare | Comprehension | Local


class Clause(NamedTuple):
    """A guard, or with a name a `let`."""

    span: Span
    name: str | None
    value: Expression


class Rule(NamedTuple):
    name: str  # unique in the run, save among the copies that one `for` makes
    copy: str  # which copy, as in "addi, 0"; "" without a `for`
    doc: str
    span: Span
    priority: int
    inexact: bool
    pattern: Pattern  # an OpPattern, inside any Bind and Typed
    clauses: tuple[Clause, ...]
    result: Expression | None  # None for `erase`; an unused result in a list is Literal(None)

    @property
    def title(self) -> str:
        return f"{self.name}[{self.copy}]" if self.copy else self.name

    @property
    def location(self) -> str:
        return self.span.location

    @property
    def root(self) -> OpPattern:
        return next(node for node in descend(self.pattern) if isinstance(node, OpPattern))


class Term(NamedTuple):
    span: Span
    inputs: tuple[tuple[str, str, Type | None], ...]  # each one's name, its variable and its stated type
    lets: tuple[Clause, ...]
    value: Expression


class Expectation(NamedTuple):
    span: Span
    before: Term
    after: Term | None  # None for `unchanged`
    files: frozenset[str]  # the source names of its file and that file's imports, whose rules it tests


class Declaration(NamedTuple):
    """A signature with its expressions. Their variables are its operands, attributes and type variables."""

    signature: Signature
    operand_types: tuple[Expression | None, ...]  # each gives a list of the types allowed
    result_types: tuple[Expression | None, ...]
    requires: tuple[Expression, ...]
    means: Expression | None
    shares: str | None = None  # the op whose expressions it has, in place of the above


@dataclass
class Program:
    rules: list[Rule]  # in the order of loading
    expectations: list[Expectation]
    declarations: dict[str, Declaration]
    constant_ops: dict[str, str]
    short_names: list[str]  # the ops of the dialects that some file `use`s
    warnings: list[Diagnostic]

    @property
    def dialects(self) -> list[str]:
        return list(dict.fromkeys(map(dialect_of, self.short_names)))


_NODES = (*Pattern.__args__, *Expression.__args__, Loop, Clause)
_LEAVES = (Exactly, Literal, Span)


def descend(node: Any) -> Iterator[Any]:
    """Every pattern and expression in `node`, or in a tuple of nodes, parents first and left to right."""
    pending = [node]
    while pending:
        current = pending.pop()
        if isinstance(current, _NODES):
            yield current
        if isinstance(current, tuple) and not isinstance(current, _LEAVES):
            pending += reversed(current)


def variables_in(expression: Expression | None) -> set[str]:
    return {part.name for part in descend(expression) if isinstance(part, Variable)}
