"""Building what an op `means`."""

from collections.abc import Mapping, Sequence
from typing import Any

from rewrite_engine.ir.data import Data
from rewrite_engine.ir.declarations import dialect_of
from rewrite_engine.ir.diagnostics import NoValue
from rewrite_engine.ir.graph import Block, Op, Types, Value
from rewrite_engine.runtime.binding import Binder
from rewrite_engine.runtime.context import Context
from rewrite_engine.runtime.inference import Inference, by_slot, parameters
from rewrite_engine.runtime.operators import NO_VALUE
from rewrite_engine.runtime.staged import made_ops


def expand(op: Op, operand_types: Types, binder: Binder) -> tuple[tuple[Value, ...], tuple[Op, ...]]:
    """Fresh arguments of the given types, and the ops that compute `op` from them, ending in OUTPUTS."""
    form = op.form
    arguments = tuple(map(Value, operand_types))
    context = Context(binder)
    context.home = dialect_of(form.name)
    # The graph's own result types may be dynamic where the operands given here are not.
    types = tuple([type_ if type_ is not None and type_.is_static else None for type_ in form.result_types])
    try:
        meaning = _evaluate(context, form.name, arguments, form.segments, form.data, form.result_types)
        try:
            values = context.results_of(meaning, types)
            if any(value is not None and value.type is None for value in values[: len(types)]):
                raise NoValue("a type is left open")
        except NO_VALUE:
            values = context.results_of(meaning, form.result_types)
    except NO_VALUE as error:
        raise NoValue(f"what {form.name} means cannot be built here: {error}") from None
    block = Block(arguments)
    for made in made_ops(values):
        block.append(made)
    block.add_outputs(value for value in values[: len(types)] if value is not None)
    binder.bind(block.ops[-1].form)
    return arguments, tuple(block.ops)


def _evaluate(
    context: Context,
    name: str,
    operands: Sequence[Value],
    segments: Sequence[int],
    data: Mapping[str, Data],
    stated: Types,
) -> Any:
    signature, functions = context.declarations.get(name), context.declarations.functions(name)
    assert signature is not None and functions.means is not None
    inference = Inference(
        signature, functions, tuple([value.type for value in operands]), segments, data, stated
    )
    variables = [
        tuple(item.type for item in found) if isinstance(found, tuple) else found.type
        for found in inference.variables.values()
    ]
    groups = by_slot(signature.operands, segments, operands)
    return functions.means(context, *parameters(signature, groups, data), *variables)
