"""The tests of a pattern that take more than one Python expression."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from rewrite_engine.ir.data import Data, NarrowFloat, Record, data_key
from rewrite_engine.ir.declarations import split_evenly
from rewrite_engine.ir.graph import Form, Op, Result, Value
from rewrite_engine.ir.numbers import at_type
from rewrite_engine.ir.types import I1, Type, in_class
from rewrite_engine.runtime.operators import Rest


def is_float_constant(form: Form, literal: float) -> bool:
    number, type_ = form.number, form.result_types[0] if form.is_constant else None
    if not isinstance(number, float):
        return False
    if math.isnan(literal):
        return math.isnan(number)
    return data_key(number) == data_key(literal if type_ is None else at_type(literal, type_))


def is_boolean_constant(form: Form, literal: bool) -> bool:
    if form.number is None:
        return False
    type_ = form.result_types[0]
    return (
        bool(form.number) is literal
        if type_ is not None and type_.elem is I1
        else form.data["value"] is literal
    )


def is_literal(data: Data, literal: Data) -> bool:
    """Whether an attribute's data is what the literal says, a float being rounded to the attribute's type."""
    if type(literal) is str:
        return type(data) is str and data == literal
    if isinstance(data, float) and isinstance(literal, float):
        if math.isnan(literal):
            return math.isnan(data)
        literal = at_type(literal, data.type) if isinstance(data, NarrowFloat) else literal
    return data_key(data) == data_key(literal)


def same(left: Any, right: Any) -> bool:
    """For a name that a pattern uses twice: the same values, or data of the same kind and bits."""
    return data_key(left) == data_key(right)


def all_same(items: Iterable[Any], other: Any) -> bool:
    return all(same(item, other) for item in items)


def is_of_class(type_: Type | None, name: str) -> bool:
    return type_ is not None and in_class(type_, name)


def has_fields(data: Data, names: tuple[str, ...]) -> bool:
    return isinstance(data, dict) and data.keys() == set(names)


def has_one_group(op: Op) -> bool:
    """Whether the operands divide as they would with no lists to say otherwise."""
    assert op.form.signature is not None
    return op.form.segments == split_evenly(op.form.signature.operands, len(op.operands))


def leaves(nested: Iterable[Any]) -> Iterator[Any]:
    for item in nested:
        yield from leaves(item) if type(item) is tuple else (item,)


def result_index(value: Value) -> int:
    return value.index if isinstance(value, Result) else 0


def match_each(match: Callable[[Any], tuple[Any, ...] | None], items: Iterable[Any], count: int) -> Any:
    """For each of the `count` names that `match` binds, its list over the items; None if one fails."""
    rows = []
    for item in items:
        row = match(item)
        if row is None:
            return None
        rows.append(row)
    return tuple(zip(*rows, strict=True)) if rows else ((),) * count


def rest_of(op: Op, named: Collection[str]) -> Rest:
    form = op.form
    specs = form.signature.attributes.values() if form.signature else ()
    declared = {spec.name for spec in specs if spec.kind.name != "any"}
    rest = Rest(
        {name: form.data[name] for name in form.attributes if name in form.data and name not in named}
    )
    rest.spelled = {name: form.attributes[name] for name in rest if name not in declared}
    rest.named, rest.with_defaults = named, form.data
    return rest


def spread_attributes(attributes: Any, declared: Collection[str] = ()) -> dict[str, Any]:
    """What `**attributes` passes to a new op.

    Those that it has `declared` get even the matched op's defaults, since its own may differ.
    """
    if not isinstance(attributes, Record):
        raise TypeError("`**` takes a dictionary")
    if not isinstance(attributes, Rest):
        return attributes
    spread = attributes | attributes.spelled
    for name in declared:
        if name in attributes.with_defaults and name not in attributes.named:
            spread.setdefault(name, attributes.with_defaults[name])
    return spread


def once(compute: Callable[[], Any]) -> Callable[[], Any]:
    """A `let` that is evaluated when first needed."""
    computed: list[Any] = []

    def value() -> Any:
        if not computed:
            computed.append(compute())
        return computed[0]

    return value
