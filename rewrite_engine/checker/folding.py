"""Evaluates constant expressions when a file loads, with the functions that generated code would call."""

from collections.abc import Callable
from typing import Any

from rewrite_engine.checker.program import Apply, Expression, Literal
from rewrite_engine.checker.scope import Mistake
from rewrite_engine.ir.data import DynamicSize, Record
from rewrite_engine.ir.diagnostics import NoValue, Span
from rewrite_engine.runtime.functions import FUNCTIONS
from rewrite_engine.runtime.operators import NO_VALUE, OPERATORS, PastLimit
from rewrite_engine.runtime.symbolic import OpenType

# A longer constant list stays an expression, which keeps generated source small.
MAX_FOLDED_ITEMS = 256


def _slice(items: Any, *bounds: Any) -> Any:
    return items[slice(*bounds)]


_FORMS: dict[str, Callable[..., Any]] = {
    "list": lambda *items: items,
    "dict": lambda *parts: Record(zip(parts[::2], parts[1::2], strict=True)),
    "slice": _slice,
}


def folded(call: Apply, span: Span) -> Expression:
    """`call`, as a literal if it is constant and has a value."""
    try:
        value = _evaluate(call)
    except PastLimit as limit:
        raise Mistake("this constant is too large", span, str(limit)) from None
    except NO_VALUE:
        return call
    is_written_out = call.function in ("list", "dict") and all(
        type(part) is Literal for part in call.arguments
    )
    return Literal(value) if is_written_out or _is_small(value) else call


def _evaluate(expression: Expression) -> Any:
    """Its parts are literals, save those that were too long to become one."""
    if isinstance(expression, Literal):
        return expression.value
    name = expression.function if isinstance(expression, Apply) else ""
    function = (
        OPERATORS.get(name) or _FORMS.get(name) or (FUNCTIONS[name].call if name in FUNCTIONS else None)
    )
    if function is None or not isinstance(expression, Apply):
        raise NoValue("it is not constant")
    return function(*map(_evaluate, expression.arguments))


def _is_small(value: Any) -> bool:
    parts = [value]
    for part in parts:
        if isinstance(part, DynamicSize | OpenType) or len(parts) > MAX_FOLDED_ITEMS:
            return False
        if isinstance(part, str) and len(part) > MAX_FOLDED_ITEMS:
            return False
        if isinstance(part, tuple):
            parts += part[: MAX_FOLDED_ITEMS + 1]
    return True
