"""Sorts: as much as can be told, when a file loads, about what an expression gives.

A sort is "value" (of the graph), "number", "bool", "string", "type", "regions", "data" (anything an attribute
can hold) or "any"; or a `ListSort`, or a `RowSort`.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from rewrite_engine.checker.program import Expression
from rewrite_engine.ir.types import Type

Sort = Any


class ListSort(NamedTuple):
    item: Sort


class RowSort(NamedTuple):
    """A list of known length, such as an item of `zip`."""

    items: tuple[Sort, ...]


class Checked(NamedTuple):
    expression: Expression
    sort: Sort


def is_list(sort: Sort) -> bool:
    return isinstance(sort, ListSort | RowSort)


def join(sorts: Iterable[Sort]) -> Sort:
    """One sort for several. A number beside a graph value will become a constant."""
    distinct = set(sorts)
    if len(distinct) == 1:
        return distinct.pop()
    if distinct and all(map(is_list, distinct)):
        return ListSort(join(map(item_sort, distinct)))
    return "value" if "value" in distinct else "any"


def item_sort(sort: Sort) -> Sort:
    if isinstance(sort, RowSort):
        return join(sort.items)
    return sort.item if isinstance(sort, ListSort) else "data" if sort == "data" else "any"


def holds_values(sort: Sort) -> bool:
    while is_list(sort):
        sort = item_sort(sort)
    return bool(sort == "value")


def sort_of_data(data: Any) -> Sort:
    if isinstance(data, tuple):
        return ListSort(join(map(sort_of_data, data)))
    return {bool: "bool", int: "number", float: "number", str: "string", Type: "type"}.get(type(data), "data")


def sort_given_by(gives: str) -> Sort:
    """The sort of a function's result, from its entry in FUNCTIONS."""
    return {"list": ListSort("any"), "values": ListSort("value")}.get(gives, gives)
