"""The grammar of `op`, `attribute` and `dialect` declarations."""

import pyparsing as pp

from rewrite_engine.ir.diagnostics import Span, input_error
from rewrite_engine.syntax import literals, tree
from rewrite_engine.syntax.comments import comment_above
from rewrite_engine.syntax.elements import (
    Bracketed,
    Case,
    Choice,
    Node,
    Repeat,
    Terminal,
    comma,
    group,
    listed,
    maybe,
    separated,
    symbol,
)
from rewrite_engine.syntax.expressions import (
    DOTS,
    after,
    dots,
    equals,
    expression,
    introduced,
    keyword,
    lone_dots,
    name,
    name_or_quoted,
    string_value,
    variable,
)
from rewrite_engine.syntax.outline import (
    BUFFER_TRAITS,
    EXPRESSION_TRAITS,
    FILLER,
    FLAG_TRAITS,
    NAME,
    STRING,
    STRING_MARK,
    words,
)


def _attribute(
    span: Span,
    key: tree.Name,
    optional: Span | None,
    kind: tree.Kind,
    default: tree.Expression | None,
    hint: Span | None,
) -> tree.AttributeDeclaration:
    return tree.AttributeDeclaration(span, key.name, optional is not None, kind, default, hint is not None)


def _kind(
    span: Span,
    head: tree.Name,
    inside: tree.Kind | tuple[str | tree.Literal | tree.AttributeDeclaration, ...] | None,
    template: str | None = None,
) -> tree.Kind:
    if inside is None or isinstance(inside, tree.Kind):
        return tree.Kind(span, head.name, inside)
    all_cases = [part for part in inside if isinstance(part, tree.Literal)]
    if len(all_cases) > 1:
        raise input_error("`all` is given twice", all_cases[1].span, "one word stands for all the flags")
    return tree.Kind(
        span,
        head.name,
        cases=tuple(part for part in inside if isinstance(part, str)),
        all_cases=str(all_cases[0].value) if all_cases else None,
        fields=tuple(part for part in inside if isinstance(part, tree.AttributeDeclaration)),
        template=template,
    )


def _operand(
    span: Span, key: tree.Name, optional: Span | None, constraint: tree.Expression | None, spread: object
) -> tree.SlotDeclaration:
    if optional and spread:
        raise input_error("an operand cannot have both `?` and `...`", span, "`...` already allows none")
    count = "optional" if optional else "variadic" if spread else "one"
    return tree.SlotDeclaration(span, key.name, count, constraint)


def _results(span: Span, result: tree.Expression, spread: object = None) -> tuple[tree.SlotDeclaration, ...]:
    if spread:
        result = tree.Spread(span, result)
    is_tuple = isinstance(result, tree.ListOf) and span.text.startswith("(")
    return tuple(
        tree.SlotDeclaration(item.span, "", "variadic", item.value)
        if isinstance(item, tree.Spread)
        else tree.SlotDeclaration(item.span, "", "one", item)
        for item in (result.items if is_tuple and isinstance(result, tree.ListOf) else [result])
    )


def _trait(span: Span, word: tree.Name, *arguments: tree.Expression) -> tree.Trait:
    return tree.Trait(span, word.name, arguments)


def _op(
    span: Span,
    names: tuple[tree.Name, ...],
    operands: tuple[tree.SlotDeclaration, ...],
    attributes: tuple[tree.AttributeDeclaration, ...] | None,
    results: tuple[tree.SlotDeclaration, ...] | None,
    *traits: tree.Trait,
) -> tree.OpDeclaration:
    return tree.OpDeclaration(span, comment_above(span), names, operands, attributes or (), results, traits)


def _dialect(
    span: Span,
    dialect: tree.Name,
    shares: tree.Name | None,
    constant: tree.Name | None,
    *encodings: tuple[tree.Kind, tree.Kind],
) -> tree.DialectDeclaration:
    return tree.DialectDeclaration(span, dialect, shares, constant, encodings)


def _flag(pattern: str) -> Choice:
    return maybe((pattern, Terminal(pattern, "a mark", lambda span: span)))


_any_kind = pp.Forward()
_optional = _flag(r"\?")
_any_attribute = Node(
    name_or_quoted
    + _optional
    + symbol(":")
    + _any_kind
    + maybe(("=", equals + expression))
    + _flag(words("hint")),
    _attribute,
)
_kind_parts = listed(
    "(",
    (rf"{STRING}(?!{FILLER}|\s*[?:])", string_value + comma("(")),
    (r"all\s*=", keyword("all") + equals + Node(string_value, tree.Literal) + comma("(")),
    ("", _any_attribute + comma("(")),
)
_any_kind <<= Node(
    Terminal(NAME, "an attribute kind", literals.name)
    + maybe(
        (r"^\(", group(_kind_parts) + maybe((rf"as\s*{STRING_MARK}", keyword("as") + string_value))),
        ("<", Bracketed("<", _any_kind)),
    ),
    _kind,
)

_spread = maybe((DOTS, dots))
_any_operand = Node(variable + _optional + maybe((":", symbol(":") + expression)) + _spread, _operand)
_any_results = Node(Choice("a result type", (DOTS, lone_dots), ("", expression + _spread)), _results)
_traits = Repeat(
    (words(*FLAG_TRAITS), Node(name, _trait)),
    (words(*BUFFER_TRAITS), Node(name + separated(variable), _trait)),
    (words(*EXPRESSION_TRAITS), Node(name + expression, _trait)),
)
_signature = (
    group(separated(name_or_quoted))
    + group(listed("(", ("", _any_operand + comma("("))))
    + maybe((r"\{", group(listed("{", ("", _any_attribute + comma("{"))))))
    + maybe(("->", symbol("->") + _any_results))
)
_dialect_parts = (
    maybe(after("shares", name))
    + maybe(after("constant", name_or_quoted))
    + Repeat(after("encodes", group(_any_kind + keyword("as") + _any_kind)))
)

DECLARATIONS: tuple[Case, ...] = (
    introduced("op", _signature + _traits, _op),
    introduced("attribute", name + equals + _any_kind, tree.KindDeclaration),
    introduced("dialect", name + _dialect_parts, _dialect),
)
