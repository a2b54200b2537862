"""The `mhlo_test` ops, given meanings under which a wrong shape function is refuted."""

from rewrite_engine.ir.graph import producer
from rewrite_engine.ir.types import INDEX
from rewrite_engine.semantics.elementwise import kernel_at
from rewrite_engine.semantics.errors import Undefined
from rewrite_engine.semantics.machine import Semantics, Site, require, splat
from rewrite_engine.semantics.primitives import spread
from rewrite_engine.semantics.tensors import shape_tensor
from rewrite_engine.semantics.values import POISON, Tensor


def _require_tensors(site: Site) -> None:
    if [type_.kind for type_ in (*site.operand_types, *site.result_types)] != ["tensor", "tensor"]:
        raise Undefined("it must take one tensor, and give one")


def _reify(site: Site, tensor: Tensor) -> Tensor:
    _require_tensors(site)
    require(site.result_types[0].elem is INDEX, "a shape is a tensor of `index`")
    return shape_tensor(tensor.shape)


def _contradicts(site: Site, tensor: Tensor) -> bool:
    maker, elem = producer(site.op.operands[0]), site.operand_types[0].elem
    if site.origin != "mhlo_test.return_type_components" or maker is None or maker.results is not None:
        return False
    dims = site.data.get("dims0", tensor.shape)
    return (
        site.data.get("element_type0", elem) is not elem
        or type(dims) is not tuple
        or len(dims) != len(tensor.shape)
        or any(stated not in (-1, size) for stated, size in zip(dims, tensor.shape, strict=True))
    )


def _components(site: Site, tensor: Tensor) -> Tensor:
    """The operand, at the result's element type; poison if the attributes misstate the operand's type."""
    _require_tensors(site)
    if _contradicts(site, tensor):
        require(tensor.elements, "the stated type is wrong")  # an empty tensor has nothing to be poison
        return splat(tensor.shape, POISON)
    site.machine.spend(len(tensor.elements))
    return Tensor(tensor.shape, list(map(kernel_at(site, "stablehlo.convert"), tensor.elements)))


SEMANTICS: dict[str, Semantics] = spread(
    {
        "mhlo_test.reify_return_type_shapes": _reify,
        "mhlo_test.get_return_type_components mhlo_test.return_type_components": _components,
    }
)
