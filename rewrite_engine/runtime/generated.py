"""The names that generated code uses. Each generated module begins by importing them all."""

# ruff: noqa: F401
from math import inf, nan
from operator import getitem
from sys import intern

from rewrite_engine.ir.data import DynamicSize, Record
from rewrite_engine.ir.graph import Op, producer
from rewrite_engine.ir.types import parse_type
from rewrite_engine.runtime.context import Unchanged
from rewrite_engine.runtime.functions import FUNCTIONS, is_constant, kind_of, op_of, operand_group
from rewrite_engine.runtime.matching import (
    all_same,
    has_fields,
    has_one_group,
    is_boolean_constant,
    is_float_constant,
    is_literal,
    is_of_class,
    leaves,
    match_each,
    once,
    rest_of,
    result_index,
    same,
    spread_attributes,
)
from rewrite_engine.runtime.operators import NO_VALUE, add, given, multiply, power, remainder, shift_left
from rewrite_engine.runtime.staged import Literal, Request, data_of
from rewrite_engine.runtime.symbolic import OneOf, both, choose, either, equal, every, negate, unequal

# What a rule returns if it would rebuild the op that is there. Like None, it is false.
UNCHANGED = ()
