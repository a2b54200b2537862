"""Which ops have semantics."""

from rewrite_engine.ir.declarations import Declarations, Signature, dialect_of
from rewrite_engine.semantics import (
    buffers,
    control,
    elementwise,
    hlo_movement,
    hlo_reductions,
    linalg,
    shape_probes,
    tensors,
)
from rewrite_engine.semantics.machine import Semantics

# By `Signature.origin`.
SEMANTICS: dict[str, Semantics] = {
    **elementwise.SEMANTICS,
    **tensors.SEMANTICS,
    **buffers.SEMANTICS,
    **control.SEMANTICS,
    **hlo_movement.SEMANTICS,
    **hlo_reductions.SEMANTICS,
    **linalg.SEMANTICS,
    **shape_probes.SEMANTICS,
}

_STRUCTURE = frozenset(["func.func", *control.YIELDS, *control.BRANCHES])
_WITHOUT_POISON = ("stablehlo", "chlo", "mhlo", "mhlo_test", "lmhlo")


def origin_of(signature: Signature) -> str:
    return signature.origin or ""


def has_semantics(name: str, declarations: Declarations) -> bool:
    """Whether the op of that full name can run at some types, provided that what it `means` can."""
    signature = declarations.get(name)
    if signature is None:
        return False
    origin = origin_of(signature)
    return (
        origin in SEMANTICS or origin in _STRUCTURE or not signature.traits.isdisjoint(("constant", "means"))
    )


def takes_poison(name: str, declarations: Declarations) -> bool:
    """Whether a graph input that this op uses may be poison. The HLO dialects have no poison."""
    signature = declarations.get(name)
    return signature is None or dialect_of(origin_of(signature)) not in _WITHOUT_POISON
