"""Working out, once per form, all that follows from an op's declaration."""

import math
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

from rewrite_engine.ir.attributes import SEGMENT_SIZES, Attribute, AttributeKind, is_default
from rewrite_engine.ir.data import Data, constant_payload, data_key
from rewrite_engine.ir.declarations import Declarations, Signature, Slot, split_evenly
from rewrite_engine.ir.graph import EFFECTFUL, OUTPUTS, PURE, REMOVABLE, Form, Graph, Types, walk
from rewrite_engine.ir.numbers import as_signed, as_unsigned, has_numbers
from rewrite_engine.ir.phrases import counted
from rewrite_engine.ir.types import I64
from rewrite_engine.runtime.functions import may_be_buffer, reading_of_true
from rewrite_engine.runtime.inference import Inference, Misfit, by_slot

# Stands among a form's unaccounted attributes if it has regions. No attribute has an empty name.
REGIONS = ""

_NOTHING: frozenset[str] = frozenset()
_INTEGERS = AttributeKind("array", item=AttributeKind("int", I64))
_OUTPUTS = Signature(
    OUTPUTS, (Slot("values", "variadic"),), {}, (), frozenset({"pure", "terminator"}),
    (), (), (), (), (), (), None, "", "", "",
)  # fmt: skip


class Binder:
    """`hints` are globs of further attribute names that patterns may ignore. If `named` is given, the
    attributes of other ops are decoded only where clean-up needs them."""

    def __init__(
        self, declarations: Declarations, hints: Sequence[str] = (), named: Collection[str] | None = None
    ) -> None:
        self.declarations = declarations
        self.hints = hints
        self.named = named
        self._fitting: dict[tuple[str, Types, Types], tuple[int, ...]] = {}

    def bind_graph(self, graph: Graph) -> None:
        for op in walk(graph.regions):
            if op.form.binder is not self:
                self.bind(op.form)

    def bind(self, form: Form) -> None:
        form.binder = self
        form.is_constant, form.number, form.integers = False, None, ()
        form.problem, form.data, form.segments = None, {}, ()
        form.match = form.seen = form.worth_matching = None
        form.kind = None if form.name == OUTPUTS else form.name
        form.signature = signature = _OUTPUTS if form.name == OUTPUTS else self.declarations.get(form.name)
        if signature is _OUTPUTS:
            form.segments = (len(form.operand_types),)
        elif signature is not None:
            try:
                self._fit(form, signature)
            except ValueError as error:
                form.signature = form.kind = signature = None
                form.problem, form.data = str(error), {}
        form.effect = _effect(form)
        self._account_for_attributes(form, signature)
        if signature is not None and "constant" in signature.traits and form.unaccounted <= {"value"}:
            _read_constant(form)

    def _is_looked_at(self, form: Form, signature: Signature | None) -> bool:
        return self.named is None or form.name in self.named or bool(signature and signature.declares_effects)

    def _account_for_attributes(self, form: Form, signature: Signature | None) -> None:
        unaccounted = [REGIONS] if form.region_count else []
        for name, attribute in form.attributes.items():
            spec = signature.attributes.get(name) if signature else None
            if name == SEGMENT_SIZES:
                continue
            if spec is None and self._is_looked_at(form, signature):
                form.data[name] = attribute.decode(None)
            if spec is not None and (spec.hint or is_default(spec, form.data[name])):
                continue
            if not self.hints or not any(fnmatchcase(name, glob) for glob in self.hints):
                unaccounted.append(name)
        form.unaccounted = frozenset(unaccounted) if unaccounted else _NOTHING
        form.meaning = (form.name, data_key(form.data), form.segments)

    def _fit(self, form: Form, signature: Signature) -> None:
        # A terminator such as `scf.reduce` has one region for each operand, and so may have none.
        may_lack_regions = "terminator" in signature.traits and not form.region_count
        if bool(form.region_count) != ("regions" in signature.traits) and not may_lack_regions:
            raise Misfit(
                "it has regions, and no `regions` trait" if form.region_count else "it has no regions"
            )
        key = (form.name, form.operand_types, form.result_types)
        known = None if SEGMENT_SIZES in form.attributes else self._fitting.get(key)
        form.segments = segments_of(signature, form.attributes, len(key[1])) if known is None else known
        has_expressions = known is None and signature.has_expressions
        decodes_all = has_expressions or self._is_looked_at(form, signature)
        form.data = declared_data(signature, form.attributes, decodes_all)
        if known is None:
            self.inference(form).check()
            if not has_expressions and SEGMENT_SIZES not in form.attributes:
                # Only types matter to this op, so thousands of different constants take one check.
                self._fitting[key] = form.segments
        if "constant" in signature.traits:
            type_, value = form.result_types[0], form.data["value"]
            if type_ is None or has_numbers(type_):
                form.data["value"] = constant_payload(value, type_)

    def inference(self, form: Form) -> Inference:
        assert form.signature is not None
        functions = self.declarations.functions(form.name)
        return Inference(
            form.signature, functions, form.operand_types, form.segments, form.data, form.result_types
        )


def declared_data(
    signature: Signature, attributes: Mapping[str, Attribute], decodes_all: bool = True
) -> dict[str, Data]:
    """The declared attributes as plain data, with their defaults. Raises Misfit.

    Without `decodes_all`, those that cannot be wrong stay as they are.
    """
    data: dict[str, Data] = {}
    for name, spec in signature.attributes.items():
        if name in attributes and not decodes_all and spec.kind.name == "any":
            data[name] = attributes[name]
        elif name in attributes:
            try:
                data[name] = spec.kind.normalise(attributes[name].decode(spec.kind))
            except ValueError as error:
                raise Misfit(f"its attribute `{name}` is wrong: {error}") from None
        elif spec.default is not None:
            data[name] = spec.default
        elif spec.required:
            raise Misfit(f"it has no attribute `{name}`")
    return data


def segments_of(signature: Signature, attributes: Mapping[str, Attribute], total: int) -> tuple[int, ...]:
    """How many operands each slot takes. Raises Misfit."""
    if SEGMENT_SIZES not in attributes:
        sizes = split_evenly(signature.operands, total)
        if sizes is None:
            raise Misfit(f"it has {counted(total, 'operand')}")
        return sizes
    listed: tuple[int, ...] = _INTEGERS.normalise(attributes[SEGMENT_SIZES].decode(_INTEGERS))
    limits = {"one": (1, 1), "optional": (0, 1), "variadic": (0, total)}
    if (
        len(listed) != len(signature.operands)
        or sum(listed) != total
        or not all(
            limits[slot.count_][0] <= size <= limits[slot.count_][1]
            for slot, size in zip(signature.operands, listed, strict=True)
        )
    ):
        raise Misfit(f"its operands cannot be grouped as {list(listed)}")
    return listed


def _effect(form: Form) -> int:
    signature = form.signature
    if signature is None or not signature.declares_effects or "terminator" in signature.traits:
        return EFFECTFUL
    groups = (
        by_slot(signature.operands, form.segments, form.operand_types) if signature.accesses_memory else []
    )

    def reaches_a_buffer(slots: tuple[int, ...]) -> bool:
        return any(may_be_buffer(type_) for slot in slots for type_ in groups[slot])

    if "pure" not in signature.traits:
        return EFFECTFUL if signature.writes or signature.frees else REMOVABLE
    if reaches_a_buffer(signature.writes + signature.frees):
        return EFFECTFUL
    return REMOVABLE if "allocates" in signature.traits or reaches_a_buffer(signature.reads) else PURE


def _read_constant(form: Form) -> None:
    form.is_constant = True
    value, type_ = form.data["value"], form.result_types[0]
    if type_ is not None and not has_numbers(type_):
        return
    if isinstance(value, bool):
        form.number = value * reading_of_true(form)
        form.integers = (1, -1) if value else (0,)
    elif isinstance(value, int):
        form.number = value
        form.integers = (
            (value,) if type_ is None else (as_signed(value, type_.width), as_unsigned(value, type_.width))
        )
    elif isinstance(value, float):
        form.number = value
        if value.is_integer() and (value or math.copysign(1, value) > 0):
            form.integers = (int(value),)
