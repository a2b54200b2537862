"""The operators that need more than Python's own, and the limits on what an expression may compute."""

import operator
from collections.abc import Callable, Collection
from typing import Any

from rewrite_engine.ir.attributes import Attribute
from rewrite_engine.ir.data import MAX_DATA_NESTING, Data, DynamicSize, Opaque, Record
from rewrite_engine.ir.diagnostics import NoValue
from rewrite_engine.ir.types import Type

# Room for products of the widest integers in real use, and short of where Python refuses to print one.
MAX_INTEGER_BITS = 8192
# These keep one expression to about a second and a few megabytes.
MAX_LIST_LENGTH = 1_000_000
MAX_STEPS = 1_000_000

# What Python raises where the language says that there is no value.
NO_VALUE = (NoValue, ArithmeticError, LookupError, TypeError, ValueError)

_SEQUENCES = (tuple, str)
# Rough ratios of time and memory. Data of an ordinary size is covered by the cost of its rewrite.
_STEPS_PER_LIST, _CHARACTERS_PER_STEP, _FREE_STEPS = 10, 4, 200


class PastLimit(NoValue):
    """A number, a list or a loop is too large."""


def check_bits(bits: int) -> None:
    if bits > MAX_INTEGER_BITS:
        raise PastLimit(f"an integer may have at most {MAX_INTEGER_BITS:,} bits")


def check_length(length: int) -> None:
    if length > MAX_LIST_LENGTH:
        raise PastLimit(f"a list or string may have at most {MAX_LIST_LENGTH:,} items")


def add(left: Any, right: Any) -> Any:
    total = left + right
    if isinstance(total, _SEQUENCES):
        check_length(len(total))
    return total


def multiply(left: Any, right: Any) -> Any:
    if isinstance(left, int):
        left, right = right, left
    if isinstance(right, int):
        if isinstance(left, int):
            check_bits(left.bit_length() + right.bit_length() - 1)
        elif isinstance(left, _SEQUENCES):
            check_length(len(left) * right)
    return left * right


def power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int):
        check_bits((base.bit_length() - 1) * exponent)
    result = base**exponent
    if isinstance(result, complex):
        raise NoValue("a negative number has no fractional power")
    return result


def shift_left(number: Any, amount: Any) -> Any:
    if isinstance(number, int) and isinstance(amount, int) and number:
        check_bits(number.bit_length() + amount)
    return number << amount


def remainder(left: Any, right: Any) -> Any:
    if isinstance(left, str):
        raise NoValue("`%` does not format strings")
    return left % right


def given(type_: Type | None) -> Type:
    if type_ is None:
        raise NoValue("the graph does not give that type")
    return type_


def attribute_data(data: Any, depth: int = 0) -> Data:
    """`data`, if an attribute can hold it."""
    if depth > MAX_DATA_NESTING:
        raise PastLimit(f"an attribute may nest at most {MAX_DATA_NESTING} deep")
    if isinstance(data, int):
        check_bits(data.bit_length())
    elif isinstance(data, tuple):
        return tuple([attribute_data(item, depth + 1) for item in data])
    elif isinstance(data, dict) and all(isinstance(name, str) for name in data):
        return Record({name: attribute_data(item, depth + 1) for name, item in data.items()})
    elif not isinstance(data, float | str | Type | Opaque | DynamicSize):
        raise NoValue(f"an attribute cannot hold {data!r:.60}")
    return data


def cost_of(data: Any) -> int:
    """About how many steps it takes to copy and keep `data`."""
    cost, parts = 0, [data]
    for part in parts:
        if isinstance(part, tuple | dict):
            cost += _STEPS_PER_LIST + len(part)
            parts += part.values() if isinstance(part, dict) else part
        elif isinstance(part, str | Type):
            cost += len(str(part)) // _CHARACTERS_PER_STEP
    return max(cost - _FREE_STEPS, 0)


class Rest(Record):
    """What `**rest` binds. `spelled` has the undeclared ones as the file gave them, to be handed on whole."""

    spelled: dict[str, Attribute]
    named: Collection[str]  # what the pattern took out
    with_defaults: dict[str, Data]  # all of the matched op's attributes


# The operators that are written as calls. Every other one is Python's own.
GUARDED: dict[str, Callable[..., Any]] = {
    "+": add,
    "*": multiply,
    "**": power,
    "<<": shift_left,
    "%": remainder,
}

OPERATORS: dict[str, Callable[..., Any]] = {
    **GUARDED,
    "-": operator.sub,
    "/": operator.truediv,
    "//": operator.floordiv,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "u-": operator.neg,
    "u+": operator.pos,
    "u~": operator.invert,
    "not": operator.not_,
    "item": operator.getitem,
}
