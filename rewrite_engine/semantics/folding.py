"""`fold`: what an op computes from constants, if that is one certain value."""

from typing import Any

from rewrite_engine.ir.data import Data
from rewrite_engine.ir.graph import Op
from rewrite_engine.ir.numbers import has_numbers
from rewrite_engine.ir.types import I1, Type
from rewrite_engine.runtime.binding import Binder
from rewrite_engine.semantics.choices import Oracle
from rewrite_engine.semantics.errors import Undefined
from rewrite_engine.semantics.scalars import ELEMENTWISE, scalar_kernel
from rewrite_engine.semantics.values import POISON, Element


def fold(op: Op, binder: Binder) -> tuple[Data, ...] | None:
    """Each result of a bound op whose operands are bound constants: a number for a scalar or a splat, else
    a flat tuple, with elements as `ir.numbers.at_type` gives them.

    None if the op is not pure or has no semantics, or if a result is poison, undefined, left open by its
    specification, or too large.
    """
    form = op.form
    if form.signature is None or not all(operand.form.is_constant for operand in op.operands):
        return None
    types: list[Any] = [*[operand.type for operand in op.operands], *form.result_types]
    for type_ in types:
        if type_ is None or not has_numbers(type_):
            return None
    origin = form.signature.origin
    elements = [operand.form.data["value"] for operand in op.operands]
    are_splats = all(isinstance(element, int | float) for element in elements)
    if (
        origin is None
        or origin not in ELEMENTWISE
        or not are_splats
        or not all(_keeps_shape(type_, types[-1]) for type_ in types)
    ):
        # Only now is the whole interpreter worth importing.
        from rewrite_engine.semantics.tensor_folding import fold_values

        return fold_values(op, binder)
    oracle, count = Oracle(folding=True), len(op.operands)
    kernel = scalar_kernel(origin, types[:count], types[count:], form.data, oracle)
    if kernel is None:
        return None
    try:
        found = kernel(*elements)
    except Undefined:
        return None
    results = found if type(found) is tuple else (found,)
    if oracle.was_asked or POISON in results:
        return None
    return tuple(map(as_data, results, types[count:]))


def _keeps_shape(type_: Type, result: Type) -> bool:
    return type_.is_static and type_.shape == result.shape


def as_data(element: Element, type_: Type) -> Data:
    """A plain bool, int or float."""
    return bool(element) if type_.elem is I1 else int(element) if type_.is_int else float(element)
