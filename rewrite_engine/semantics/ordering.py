"""When a reduction has one certain result.

An implementation may combine elements in any order, and use the initial value any number of times.
"""

from collections.abc import Iterable, Sequence

from rewrite_engine.ir.graph import Block
from rewrite_engine.ir.numbers import FLOAT_FORMATS
from rewrite_engine.ir.types import Type
from rewrite_engine.semantics.values import POISON, Element

_IDEMPOTENT = ("stablehlo.maximum", "stablehlo.minimum", "stablehlo.and", "stablehlo.or")
_IDENTITIES = {"stablehlo.add": 0, "stablehlo.xor": 0, "stablehlo.multiply": 1}


def reduces_in_any_order(body: Block, elements: Sequence[Element], start: Element, type_: Type) -> bool:
    if len(body.ops) != 2:
        return False
    combining, end = body.ops
    if end.operands != (combining,) or {*combining.operands} != {*body.arguments}:
        return False
    name = combining.form.signature.origin if combining.form.signature else None
    if name in _IDEMPOTENT:
        return True
    if name not in _IDENTITIES or start != _IDENTITIES[name]:
        return False
    return type_.is_int or (name == "stablehlo.add" and sums_exactly([elements], type_))


def sums_exactly(factors: Iterable[Sequence[Element]], type_: Type) -> bool:
    """Whether no sum of products, of one element from each factor, is rounded at `type_`."""
    if type_.is_int:
        return True
    bound = 1
    for elements in factors:
        if not all(element is not POISON and element % 1 == 0 for element in elements):
            return False
        bound *= sum(abs(int(element)) for element in elements)
    return bound < 1 << FLOAT_FORMATS[type_.elem.text].precision
