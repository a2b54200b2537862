"""The part of `fold` that needs the interpreter: ops on tensors, and ops with a `means`."""

from math import prod
from typing import Any

from rewrite_engine.ir.data import MAX_EAGER_ELEMENTS, Data, LargeElements, data_key
from rewrite_engine.ir.graph import PURE, Op
from rewrite_engine.ir.types import Type
from rewrite_engine.runtime.binding import Binder
from rewrite_engine.semantics.errors import NoSemantics, OverLimit, Undefined
from rewrite_engine.semantics.folding import as_data
from rewrite_engine.semantics.machine import Machine
from rewrite_engine.semantics.preparing import Preparer
from rewrite_engine.semantics.tensors import constant_value
from rewrite_engine.semantics.values import POISON, Repeated, RunValue, Tensor

# Room for a product of two 32x32 matrices, and no noticeable pause when a fold gives up.
FOLD_STEPS = 64 * MAX_EAGER_ELEMENTS


def fold_values(op: Op, binder: Binder) -> tuple[Data, ...] | None:
    form = op.form
    assert form.signature is not None
    types: list[Any] = [value.type for value in (*op.operands, *op.values)]
    is_pure = form.effect == PURE or "pure" in form.signature.traits
    if not is_pure or not op.values or any(type_.kind == "memref" for type_ in types):
        return None
    machine = Machine(FOLD_STEPS, folding=True)
    try:
        operands = []
        for operand, type_ in zip(op.operands, types, strict=False):
            payload = operand.form.data["value"]
            if isinstance(payload, LargeElements):
                machine.spend(prod(type_.shape))
            operands.append(
                constant_value(operand.form.name, payload, type_.shape if type_.is_shaped else None)
            )
        found = Preparer(binder, machine).compute(op)(*operands)
    except (Undefined, NoSemantics, OverLimit):
        return None
    results = tuple(map(_as_constant, found if op.results else [found], types[len(operands) :]))
    return None if machine.oracle.was_asked or any(result is None for result in results) else results


def _as_constant(value: RunValue, type_: Type) -> Data | None:
    if type(value) is not Tensor:
        return None if value is POISON else as_data(value, type_)
    elements = value.elements
    if elements and (type(elements) is Repeated or len(set(map(data_key, elements))) == 1):
        return _as_constant(elements[0], type_)
    if len(elements) > MAX_EAGER_ELEMENTS or POISON in elements:
        return None
    return tuple([as_data(element, type_) for element in elements])
