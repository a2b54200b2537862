"""The syntax tree. Patterns, results and types all parse as expressions; the checker tells them apart."""

from __future__ import annotations

from typing import NamedTuple

from rewrite_engine.ir.diagnostics import Span
from rewrite_engine.ir.types import Type


class Literal(NamedTuple):
    """A number (with its sign, if `**` does not follow), `inf`, `nan`, `true`, `false`, a string, or a type
    that is more than a name: `tensor<?xf32>`, `!my.token`."""

    span: Span
    value: int | float | bool | str | Type


class Name(NamedTuple):
    """A plain or dotted name. `_`, `erase`, `i32` and `int` are names too."""

    span: Span
    name: str


class Keyword(NamedTuple):
    """`name=value`, where the name may be dotted or quoted; or `**value`, with no name."""

    span: Span
    name: str | None
    value: Expression


class Call(NamedTuple):
    span: Span
    callee: Name
    quoted: bool
    arguments: tuple[Expression, ...]
    keywords: tuple[Keyword, ...]


class Spread(NamedTuple):
    """`value...`, or a lone `...`: an argument or a list item. It covers all of `x @ p: T...`."""

    span: Span
    value: Expression | None


class Named(NamedTuple):
    """`name @ value`. The value includes its subscripts and annotation."""

    span: Span
    name: Name
    value: Expression


class Annotated(NamedTuple):
    """`value: type`. The type is a name, a type literal, or a call with any subscripts."""

    span: Span
    value: Expression
    type: Expression


class ListOf(NamedTuple):
    """A list or a tuple."""

    span: Span
    items: tuple[Expression, ...]


class DictOf(NamedTuple):
    span: Span
    items: tuple[tuple[Expression, Expression], ...]


class Index(NamedTuple):
    span: Span
    value: Expression
    position: Expression


class Slice(NamedTuple):
    span: Span
    value: Expression
    start: Expression | None
    stop: Expression | None
    step: Expression | None


class Unary(NamedTuple):
    span: Span
    operator: str  # - + ~ not
    operand: Expression


class Binary(NamedTuple):
    span: Span
    operator: str  # + - * / // % ** << >> & | ^ and or
    left: Expression
    right: Expression


class Compare(NamedTuple):
    span: Span
    operands: tuple[Expression, ...]
    operators: tuple[str, ...]  # == != < <= > >= in, "not in", is, "is not"


class Conditional(NamedTuple):
    span: Span
    condition: Expression
    then: Expression
    otherwise: Expression


class Loop(NamedTuple):
    """`for target in items if condition ...`. The target is a Name, or a ListOf of targets."""

    span: Span
    target: Expression
    items: Expression
    conditions: tuple[Expression, ...]


class Comprehension(NamedTuple):
    """A list comprehension or generator; with a `key`, a dictionary comprehension."""

    span: Span
    key: Expression | None
    item: Expression
    loops: tuple[Loop, ...]


Expression = (
    Literal
    | Name
    | Call
    | Spread
    | Named
    | Annotated
    | ListOf
    | DictOf
    | Index
    | Slice
    | Unary
    | Binary
    | Compare
    | Conditional
    | Comprehension
)


class Where(NamedTuple):
    span: Span
    condition: Expression


class Let(NamedTuple):
    span: Span
    name: Name
    value: Expression


class Rule(NamedTuple):
    span: Span
    doc: str
    name: Name | None
    priority: int
    inexact: bool
    pattern: Expression
    result: Expression
    clauses: tuple[Where | Let | Loop, ...]  # a Loop here has no conditions


class Term(NamedTuple):
    """An expression, then any `let` clauses that name its shared parts."""

    span: Span
    value: Expression
    lets: tuple[Let, ...]


class Expect(NamedTuple):
    span: Span
    before: Term
    after: Term | None  # None for `unchanged`


class Use(NamedTuple):
    span: Span
    dialects: tuple[Name, ...]


class Import(NamedTuple):
    span: Span
    path: str


class Def(NamedTuple):
    span: Span
    name: Name
    parameters: tuple[Name, ...]
    body: Expression


class Kind(NamedTuple):
    """`NAME`, `NAME<KIND>`, or `NAME(...) [as "TEMPLATE"]` with strings, `all="..."` or fields inside."""

    span: Span
    name: str
    item: Kind | None = None
    cases: tuple[str, ...] = ()
    all_cases: str | None = None
    fields: tuple[AttributeDeclaration, ...] = ()
    template: str | None = None


class AttributeDeclaration(NamedTuple):
    """`NAME [?] : KIND [= DEFAULT] [hint]`"""

    span: Span
    name: str
    optional: bool
    kind: Kind
    default: Expression | None
    hint: bool


class SlotDeclaration(NamedTuple):
    """An operand, `NAME [?] [: CONSTRAINT] [...]`; or a result, `CONSTRAINT [...]` or `...`, named ""."""

    span: Span
    name: str
    count_: str  # one, optional, variadic
    constraint: Expression | None


class Trait(NamedTuple):
    """A word; with a Name for each buffer of `reads`, `writes`, `frees` and `views`; with one expression
    for `requires` and `means`."""

    span: Span
    name: str
    arguments: tuple[Expression, ...]


class OpDeclaration(NamedTuple):
    span: Span
    doc: str
    names: tuple[Name, ...]
    operands: tuple[SlotDeclaration, ...]
    attributes: tuple[AttributeDeclaration, ...]
    results: tuple[SlotDeclaration, ...] | None  # None if there is no `->`
    traits: tuple[Trait, ...]


class KindDeclaration(NamedTuple):
    """`attribute NAME = KIND`"""

    span: Span
    name: Name
    kind: Kind


class DialectDeclaration(NamedTuple):
    """`dialect NAME [shares DIALECT] [constant OP] [encodes KIND as KIND]...`"""

    span: Span
    name: Name
    shares: Name | None
    constant: Name | None
    encodings: tuple[tuple[Kind, Kind], ...]


Statement = Rule | Expect | Use | Import | Def | OpDeclaration | KindDeclaration | DialectDeclaration
