"""Folds a flat run of operands and operators into a tree, by Python's precedence."""

from typing import NamedTuple

from rewrite_engine.ir.diagnostics import Span, input_error
from rewrite_engine.syntax import tree
from rewrite_engine.syntax.tree import Expression

_CONDITIONAL, _NOT, _COMPARISON, _SIGN, _POWER, _NAMING = 0, 3, 4, 11, 12, 13
_LEVELS = {
    "or": 1,
    "and": 2,
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">=", "in", "not in", "is", "is not"), _COMPARISON),
    "|": 5,
    "^": 6,
    "&": 7,
    **dict.fromkeys(("<<", ">>"), 8),
    **dict.fromkeys(("+", "-"), 9),
    **dict.fromkeys(("*", "/", "//", "%"), 10),
    "**": _POWER,
}
# An operator of these levels waits for the next one of its level: they group to the right, or chain.
_WAITING = (_CONDITIONAL, _COMPARISON, _POWER)


class Operator(NamedTuple):
    span: Span
    text: str
    level: int
    is_prefix: bool = False
    condition: Expression | None = None


class Subscript(NamedTuple):
    """`[position]`, or a slice, whose `bounds` are three."""

    span: Span
    bounds: tuple[Expression | None, ...]


class Annotation(NamedTuple):
    span: Span
    type: Expression


def infix(span: Span) -> Operator:
    text = span.text
    if text not in _LEVELS:  # two words, with any white space and comments between them
        text = "is not" if text.startswith("is") else "not in"
    return Operator(span, text, _LEVELS[text])


def prefix(span: Span) -> Operator:
    return Operator(span, span.text, _NOT if span.text == "not" else _SIGN, is_prefix=True)


def naming(span: Span) -> Operator:
    """The `name` of `name @`."""
    return Operator(span, "@", _NAMING, is_prefix=True)


def conditional(span: Span, condition: Expression) -> Operator:
    """`if condition else`, which stands between two operands as an operator does."""
    return Operator(span, "if", _CONDITIONAL, condition=condition)


def joined(first: Span, last: Span) -> Span:
    return Span(first.source, first.start, last.end)


def fold(_: Span, *tokens: Expression | Operator | Subscript | Annotation) -> Expression:
    operands: list[Expression] = []
    operators: list[Operator] = []
    for token in tokens:
        if isinstance(token, Operator):
            if not token.is_prefix:
                lowest = token.level + (token.level in _WAITING)
                while operators and operators[-1].level >= lowest:
                    _reduce(operands, operators)
            operators.append(token)
        elif isinstance(token, Subscript):
            operands[-1] = _subscripted(operands[-1], token)
        elif isinstance(token, Annotation):
            operands[-1] = _annotated(operands[-1], token)
        else:
            operands.append(token)
    while operators:
        _reduce(operands, operators)
    return operands[0]


def _subscripted(value: Expression, subscript: Subscript) -> Expression:
    span, (first, *others) = joined(value.span, subscript.span), subscript.bounds
    if first is not None and not others:
        return tree.Index(span, value, first)
    return tree.Slice(span, value, first, *others)


def _annotated(value: Expression, annotation: Annotation) -> Expression:
    if isinstance(value, tree.Annotated) and value.span.end == value.type.span.end:
        raise input_error("this value already has a type", annotation.span, "a value takes one `: TYPE`")
    return tree.Annotated(joined(value.span, annotation.span), value, annotation.type)


def _reduce(operands: list[Expression], operators: list[Operator]) -> None:
    operator = operators.pop()
    if operator.level == _COMPARISON:
        texts = [operator.text]
        while operators and operators[-1].level == _COMPARISON:
            texts.append(operators.pop().text)
        compared = tuple(operands[-len(texts) - 1 :])
        span = joined(compared[0].span, compared[-1].span)
        operands[-len(compared) :] = [tree.Compare(span, compared, tuple(reversed(texts)))]
    elif operator.is_prefix:
        operands[-1] = _prefixed(operator, operands[-1])
    else:
        right, left = operands.pop(), operands.pop()
        span = joined(left.span, right.span)
        if operator.condition is None:
            operands.append(tree.Binary(span, operator.text, left, right))
        else:
            operands.append(tree.Conditional(span, operator.condition, left, right))


def _prefixed(operator: Operator, operand: Expression) -> Expression:
    span = joined(operator.span, operand.span)
    if operator.text == "@":
        return tree.Named(span, tree.Name(operator.span, operator.span.text), operand)
    if operator.text in "+-" and operand.span.source.text[operand.span.start] not in "(+-":
        # The sign belongs to a bare number, so `-1: i8` is the constant -1.
        bare = operand.value if isinstance(operand, tree.Annotated) else operand
        if (
            isinstance(bare, tree.Literal)
            and isinstance(bare.value, int | float)
            and type(bare.value) is not bool
        ):
            value = -bare.value if operator.text == "-" else bare.value
            signed = tree.Literal(joined(operator.span, bare.span), value)
            return (
                tree.Annotated(span, signed, operand.type) if isinstance(operand, tree.Annotated) else signed
            )
    return tree.Unary(span, operator.text, operand)
