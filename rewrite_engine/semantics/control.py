"""Calls, branches and loops: `func`, `cf`, `scf` and StableHLO's own."""

from collections.abc import Sequence

from rewrite_engine.ir.data import flatten
from rewrite_engine.ir.graph import Op
from rewrite_engine.ir.numbers import as_signed, as_unsigned, at_type
from rewrite_engine.ir.types import I1, compatible, tensor_type
from rewrite_engine.semantics.errors import NoSemantics
from rewrite_engine.semantics.machine import Body, Builder, Compute, Semantics, Site, defined, require
from rewrite_engine.semantics.values import Element, RunValue, Tensor

BRANCHES = ("cf.br", "cf.cond_br", "cf.switch")
# Their operands are what their region gives.
YIELDS = ("func.return", "scf.yield", "scf.condition", "tensor.yield", "linalg.yield", "stablehlo.return")


def as_results(values: Sequence[RunValue]) -> RunValue:
    return values[0] if len(values) == 1 else values


def branch_operands(op: Op, origin: str) -> list[slice]:
    """Which of a branch's operands each successor gets."""
    form = op.form
    if origin == "cf.switch":
        sizes = [form.segments[1], *form.data["case_operand_segments"]]
    else:
        sizes = list(form.segments[origin == "cf.cond_br" :])
    if len(sizes) != len(op.successors):
        raise NoSemantics(form.name, f"with {len(op.successors)} successors")
    start = int(origin != "cf.br")
    return [slice(start, start := start + size) for size in sizes]


def taken_branch(op: Op, origin: str, operands: Sequence[RunValue]) -> int:
    if origin == "cf.br":
        return 0
    flag = defined(operands[0], "the condition")
    if origin == "cf.cond_br":
        return 0 if flag else 1
    cases, width = op.form.data.get("case_values", ()), op.form.operand_types[0].width  # type: ignore[union-attr]
    taken = [index for index, case in enumerate(flatten(cases), 1) if not as_unsigned(case - flag, width)]
    return taken[0] if taken else 0


def _call(site: Site) -> Compute:
    name = str(site.data["callee"]).removeprefix("@").strip('"')
    callee = site.preparer.callee(site.op, name, site.operand_types, site.result_types)
    return lambda *arguments: as_results(callee(*arguments))


def _arms(site: Site, count: int | None = None) -> list[Body]:
    return [site.region(index, (), site.result_types) for index in range(count or len(site.op.regions) or 1)]


def _scalar(value: Element | Tensor, role: str) -> int:
    if type(value) is Tensor:
        require(len(value.elements) == 1, f"{role} is not a single element")
        return defined(value.elements[0], role)
    return defined(value, role)


def _if(site: Site) -> Compute:
    then, otherwise = _arms(site, 2)
    return lambda condition: as_results(then() if _scalar(condition, "the condition") else otherwise())


def _case(site: Site) -> Compute:
    arms = _arms(site)

    def compute(selector: Tensor) -> RunValue:
        index = _scalar(selector, "the index")
        return as_results(arms[index if 0 <= index < len(arms) else -1]())

    return compute


def _index_switch(site: Site) -> Compute:
    default, *arms = _arms(site, len(site.data["cases"]) + 1)
    by_case = dict(zip(site.data["cases"], arms, strict=True))
    return lambda selector: as_results(by_case.get(defined(selector, "the index"), default)())


def _execute_region(site: Site) -> Compute:
    (body,) = _arms(site, 1)
    return lambda: as_results(body())


def _carried(site: Site, first: int) -> None:
    if len(site.operand_types) - first != len(site.result_types) or not all(
        map(compatible, site.operand_types[first:], site.result_types)
    ):
        raise site.unsupported("unless its results have the types of its initial values")


def _for(site: Site) -> Compute:
    _carried(site, 3)
    counter = site.operand_types[0]
    body = site.region(0, [counter, *site.result_types], site.result_types)
    read = as_unsigned if site.data.get("unsignedCmp") else as_signed

    def compute(*operands: RunValue) -> RunValue:
        lower, upper, step = (read(defined(bound, "a bound"), counter.width) for bound in operands[:3])
        require(step > 0, "the step is not positive")
        values: Sequence[RunValue] = operands[3:]
        for index in range(lower, upper, step):
            values = body(at_type(index, counter), *values)
        return as_results(values)

    return compute


def _while(site: Site) -> Compute:
    before = site.region(0, site.operand_types, [I1, *site.result_types])
    after = site.region(1, site.result_types, site.operand_types)

    def compute(*initial: RunValue) -> RunValue:
        condition, *values = before(*initial)
        while defined(condition, "the condition"):
            condition, *values = before(*after(*values))
        return as_results(values)

    return compute


def _hlo_while(site: Site) -> Compute:
    _carried(site, 0)
    condition = site.region(0, site.result_types, [tensor_type((), I1)])
    body = site.region(1, site.result_types, site.result_types)

    def compute(*initial: RunValue) -> RunValue:
        values: Sequence[RunValue] = initial
        while _scalar(condition(*values)[0], "the condition"):
            values = body(*values)
        return as_results(values)

    return compute


SEMANTICS: dict[str, Semantics] = {
    "func.call": Builder(_call),
    "scf.if": Builder(_if),
    "scf.index_switch": Builder(_index_switch),
    "scf.execute_region": Builder(_execute_region),
    "scf.for": Builder(_for),
    "scf.while": Builder(_while),
    "stablehlo.if": Builder(_if),
    "stablehlo.case": Builder(_case),
    "stablehlo.while": Builder(_hlo_while),
}
