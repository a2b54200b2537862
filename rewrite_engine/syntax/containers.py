"""Builds calls, lists, tuples and dictionaries from the items between their brackets."""

from typing import NamedTuple

from rewrite_engine.ir.diagnostics import Span, input_error
from rewrite_engine.syntax import tree
from rewrite_engine.syntax.precedence import joined
from rewrite_engine.syntax.tree import Expression


class Dots(NamedTuple):
    """The `...` after an item."""

    span: Span


class Comma(NamedTuple):
    """A comma in parentheses, which makes them a tuple."""

    span: Span


Item = Expression | Dots | Comma | tree.Loop


def _gather(tokens: tuple[Item, ...] | list[Item]) -> tuple[list[Expression], tuple[tree.Loop, ...]]:
    items: list[Expression] = []
    loops: list[tree.Loop] = []
    for token in tokens:
        if isinstance(token, Dots):
            items[-1] = tree.Spread(joined(items[-1].span, token.span), items[-1])
        elif isinstance(token, tree.Loop):
            loops.append(token)
        elif not isinstance(token, Comma):
            items.append(token)
    return items, tuple(loops)


def _require_alone(is_alone: bool, loops: tuple[tree.Loop, ...]) -> None:
    if not is_alone:
        advice = "put it in brackets of its own: `[f(x) for x in xs]`"
        raise input_error("a comprehension must be the only item in its brackets", loops[0].span, advice)


def call(span: Span, callee: tree.Name, *tokens: Item | tree.Keyword) -> tree.Call:
    positional: list[Item] = []
    keywords: list[tree.Keyword] = []
    for token in tokens:
        if isinstance(token, tree.Keyword):
            keywords.append(token)
        elif keywords:
            advice = "write the operands first: `f(x, y, axis=0)`"
            raise input_error("an operand cannot follow an attribute", token.span, advice)
        else:
            positional.append(token)
    arguments, loops = _gather(positional)
    if loops:
        _require_alone(len(arguments) == 1, loops)
        arguments = [tree.Comprehension(joined(arguments[0].span, loops[-1].span), None, arguments[0], loops)]
    quoted = span.source.text[span.start] in "\"'"
    return tree.Call(span, callee, quoted, tuple(arguments), tuple(keywords))


def list_of(span: Span, *tokens: Item) -> Expression:
    items, loops = _gather(tokens)
    if not loops:
        return tree.ListOf(span, tuple(items))
    _require_alone(len(items) == 1, loops)
    return tree.Comprehension(span, None, items[0], loops)


def parenthesised(span: Span, *tokens: Item) -> Expression:
    """A tuple, a generator, or one expression, whose span then takes in the parentheses."""
    if len(tokens) == 1 and not isinstance(tokens[0], tree.Spread | Dots | Comma | tree.Loop):
        return tokens[0]._replace(span=span)
    return list_of(span, *tokens)


def dict_of(span: Span, *tokens: Item) -> Expression:
    items, loops = _gather(tokens)
    if not loops:
        return tree.DictOf(span, tuple(zip(items[::2], items[1::2], strict=True)))
    _require_alone(len(items) == 2, loops)
    return tree.Comprehension(span, items[0], items[1], loops)
