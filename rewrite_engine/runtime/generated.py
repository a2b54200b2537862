"""The names that generated code uses. Each generated module begins by importing them all."""

from math import inf, nan
from sys import intern

from rewrite_engine.ir.data import Record
from rewrite_engine.ir.graph import producer
from rewrite_engine.ir.types import in_class, parse_type
from rewrite_engine.runtime.context import Unchanged
from rewrite_engine.runtime.functions import FUNCTIONS, is_constant, kind_of, operand_group
from rewrite_engine.runtime.matching import (
    is_boolean_constant,
    is_float_constant,
    is_literal,
    match_each,
    once,
    rest_of,
    result_index,
    same,
    spread_attributes,
)
from rewrite_engine.runtime.operators import NO_VALUE, add, given, multiply, power, remainder, shift_left
from rewrite_engine.runtime.staged import Literal, Request
from rewrite_engine.runtime.symbolic import both, choose, either, equal, every, negate, unequal

__all__ = [
    "FUNCTIONS", "NO_VALUE", "Literal", "Record", "Request", "Unchanged", "add", "both", "choose", "either",
    "equal", "every", "given", "in_class", "inf", "intern", "is_boolean_constant", "is_constant",
    "is_float_constant", "is_literal", "kind_of", "match_each", "multiply", "nan", "negate", "once",
    "operand_group", "parse_type", "power", "producer", "remainder", "rest_of", "result_index", "same",
    "shift_left", "spread_attributes", "unequal",
]  # fmt: skip
