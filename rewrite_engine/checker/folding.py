"""Evaluates constant expressions when a file loads, with the functions that generated code would call."""

from collections.abc import Callable
from typing import Any

from rewrite_engine.checker.program import Apply, Expression, Literal
from rewrite_engine.checker.scope import Mistake
from rewrite_engine.ir.data import DynamicSize, Record
from rewrite_engine.ir.diagnostics import Span
from rewrite_engine.runtime.functions import FUNCTIONS
from rewrite_engine.runtime.operators import NO_VALUE, OPERATORS, PastLimit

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
    name = call.function
    function = (
        OPERATORS.get(name) or _FORMS.get(name) or (FUNCTIONS[name].call if name in FUNCTIONS else None)
    )
    values = [argument.value for argument in call.arguments if isinstance(argument, Literal)]
    if function is None or len(values) != len(call.arguments):
        return call
    try:
        value = function(*values)
    except PastLimit as limit:
        raise Mistake("this constant is too large", span, str(limit)) from None
    except NO_VALUE:
        return call
    return Literal(value) if name in ("list", "dict") or _is_small(value) else call


def _is_small(value: Any) -> bool:
    parts = [value]
    for part in parts:
        if isinstance(part, DynamicSize) or len(parts) > MAX_FOLDED_ITEMS:
            return False
        if isinstance(part, str) and len(part) > MAX_FOLDED_ITEMS:
            return False
        if isinstance(part, tuple):
            parts += part[: MAX_FOLDED_ITEMS + 1]
    return True
