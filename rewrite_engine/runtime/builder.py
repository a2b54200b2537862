"""The staged builder: it makes a replacement's ops and settles their types, without touching the graph.

Types flow up from operands where a declaration says how, and down from the user where it does not. Both
answers depend only on forms and types, so they are remembered. Every refusal is a `NoValue`.
"""

import operator
from collections.abc import Hashable
from typing import Any, cast

from rewrite_engine.ir.attributes import SEGMENT_SIZES, Attribute, PlainAttribute, is_default
from rewrite_engine.ir.data import constant_payload, data_key
from rewrite_engine.ir.declarations import Signature, dialect_of, split_evenly
from rewrite_engine.ir.diagnostics import NoValue
from rewrite_engine.ir.graph import Block, Form, Op, Result, Types, Value
from rewrite_engine.ir.numbers import NUMBERS
from rewrite_engine.ir.types import Type
from rewrite_engine.runtime.binding import Binder, declared_data, segments_of
from rewrite_engine.runtime.inference import Inference, StepCounter
from rewrite_engine.runtime.operators import MAX_STEPS, attribute_data, check_length, cost_of
from rewrite_engine.runtime.staged import Deferred, FreeInput, Literal, Request


class Refused(NoValue):
    """A replacement has another type than what it replaces, or breaks a declaration."""


def _check_one_result(value: Value) -> None:
    if isinstance(value, Op) and value.results is not None:
        raise Refused(f"{value.form.name} has {len(value.results)} results where one is needed")


class Builder(StepCounter):
    def __init__(self, binder: Binder) -> None:
        super().__init__()
        self.binder = binder
        self.declarations = binder.declarations
        self.home = ""  # the dialect of the rule's root
        # The block being swept, if a new constant would merge at once with an equal one that is in it.
        self.merging_in: Block | None = None
        # By a request's key, the stated types and each operand's type. Generated code looks here first.
        self.forms: dict[Hashable, Form | None] = {}
        self._needs: dict[Hashable, Types] = {}
        self._constants: dict[Hashable, Form] = {}
        self._picked: dict[Hashable, Op] = {}
        self._annotated: set[Value] = set()  # their types are stated, and so do not give way to the root's

    def begin(self) -> None:
        """Start an attempt at a rule that has loops, picks results or states types."""
        self.step_limit = self.steps + MAX_STEPS
        self._picked.clear()
        self._annotated.clear()

    def build(self, request: Request, operands: tuple[Any, ...], stated: Types | None = None) -> Any:
        """The op, or a Deferred if `stated` is None and the operands do not tell its types."""
        parts: list[Any] = [request.key, stated]
        are_values = True
        for operand in operands:
            if isinstance(operand, Value):
                if operand.type is None:
                    _check_one_result(operand)
                parts.append(operand.type)
            else:
                parts.append(type(operand))
                are_values = False
        key = tuple(parts)
        form = self.forms.get(key)
        if form is None:
            return self._build_anew(request, operands, stated, key, are_values)
        if not are_values:
            # Plain numbers have stood in these places before, so their types are known.
            values: list[Value] = []
            for item in operands:
                if not isinstance(item, Value):
                    item = self._constant(item, form.operand_types[len(values)], request.name)
                values.append(item)
            operands = tuple(values)
        op = Op(form, operands)
        op.regions = request.regions
        return op

    def _build_anew(
        self,
        request: Request,
        operands: tuple[Any, ...],
        stated: Types | None,
        key: Hashable,
        are_values: bool,
    ) -> Any:
        if are_values:
            if key not in self.forms:
                self.forms[key] = self._new_form(request, tuple([item.type for item in operands]), stated)
            return self.build(request, operands, stated) if self.forms[key] else Deferred(request, operands)
        filled = self._fill(request, operands, stated)
        op = Deferred(request, operands) if filled is None else self.build(request, filled, stated)
        if type(op) is Op and all(isinstance(item, (Value, *NUMBERS)) for item in operands):
            self.forms[key] = op.form
        return op

    def build_grouped(self, request: Request, groups: tuple[Any, ...], stated: Types | None = None) -> Any:
        """With one list of operands for each slot."""
        sizes = tuple(map(len, groups))
        grouped = Request(request.name, request.attributes, request.regions, request.result_count, sizes)
        return self.build(grouped, tuple([operand for group in groups for operand in group]), stated)

    def _fill(
        self, request: Request, operands: tuple[Any, ...], stated: Types | None
    ) -> tuple[Any, ...] | None:
        """The operands, with at least one more of them a value; None if that must wait for the op's user."""
        types = tuple([getattr(operand, "type", None) for operand in operands])
        key = (request.key, stated, types)
        needed = self._needs.get(key)
        if needed is None:
            needed = self._needs[key] = self._needed_types(request, types, stated)
        filled = list(operands)
        untyped = []
        for position, item in enumerate(operands):
            if isinstance(item, Value):
                continue
            if needed[position] is None:
                untyped.append(position)
            else:
                filled[position] = self.value(item, needed[position], request.name)
        if not untyped or any(map(operator.is_not, filled, operands)):
            return tuple(filled)
        if self.declarations.get(request.name) is not None:
            if stated is None:
                return None
            # An op may turn out to have a type, which then tells the other operands'.
            untyped = [position for position in untyped if isinstance(operands[position], Deferred)][
                :1
            ] or untyped
        for position in untyped:
            filled[position] = self.value(operands[position], None, request.name)
        return tuple(filled)

    def value(self, item: Any, needed: Type | None, user: str | None = None) -> Value:
        """`item` as a graph value, where the op named `user` needs that type."""
        if isinstance(item, NUMBERS):
            return self._constant(item, needed, user)
        if isinstance(item, Literal):
            return self._constant(item.data, item.type or needed, user)
        if isinstance(item, Deferred):
            if item.built is None or needed not in (None, item.built.type):
                item.built = self.build(item.request, item.operands, (needed,))
            item = item.built
        elif isinstance(item, FreeInput):
            item.value.type = item.value.type or needed
            return item.value
        if not isinstance(item, Value):
            raise NoValue(f"{item!r:.60} is not a graph value")
        return item

    def _constant(self, data: Any, type_: Type | None, user: str | None) -> Op:
        key = (data if type(data) is int else data_key(data), type_, user, self.home)
        form = self._constants.get(key)
        if form is None:
            form = self._constants[key] = self._constant_form(attribute_data(data), type_, user)
        # Where rules match constants, the twin may be the very root that is being replaced.
        twin = form.seen.get(()) if form.seen and form.match is None else None
        return twin if twin and twin.block is self.merging_in and twin.block else Op(form, ())

    def _constant_form(self, data: Any, type_: Type | None, user: str | None) -> Form:
        self._charge_for(data)
        attributes = {"value": PlainAttribute(constant_payload(data, type_))}
        # Ops of no dialect have no constant op of their own; the prelude's is everybody's last resort.
        for dialect in (*filter(None, (dialect_of(user or ""), self.home)), ""):
            name = self.declarations.constant_op(dialect)
            if name is not None:
                form = Form(name, attributes, (), (type_,))
                self.binder.bind(form)
                if form.problem is None:
                    return form
        raise Refused(f"no op makes a constant of type {type_}")

    def annotate(self, item: Any, type_: Any) -> Any:
        """`item: type_`"""
        if type_ is None:
            return item
        if not isinstance(type_, Type):
            raise NoValue(f"{type_!r:.60} is not a type")
        if isinstance(item, NUMBERS):
            return Literal(item, type_)
        if isinstance(item, Literal) and item.type in (None, type_):
            return Literal(item.data, type_)
        value = self.at_type(item, type_)
        self._annotated.add(value)
        return value

    def at_type(self, item: Any, type_: Type | None) -> Value:
        """`item` as a value of exactly that type, unless either is missing."""
        value = self.value(item, type_)
        _check_one_result(value)
        if value.type is type_ or type_ is None:
            return value
        is_made = isinstance(value, Op) and value.block is None and not value.form.is_constant
        if is_made and value not in self._annotated:
            return self.restate(cast(Op, value), (type_,))
        if isinstance(value, Result) and value.op.block is None and value.type is None:
            # In place, so that the op's other results, picked elsewhere, stay those of one op.
            types = [type_ if result is value else result.type for result in value.op.values]
            value.op.form, value.type = self.restate(value.op, tuple(types)).form, type_
        elif value.type is not None:
            raise Refused(f"the type would change from {type_} to {value.type}")
        return value

    def restate(self, op: Op, types: Types) -> Op:
        """A made op again, with these result types."""
        request = Request(op.form.name, dict(op.form.attributes), op.regions, groups=op.form.segments or None)
        restated: Op = self.build(request, op.operands, types)
        return restated

    def pick(self, item: Any, position: Any) -> Any:
        """`item[position]`, for an op or a list."""
        if isinstance(item, Deferred):
            item = self.settle(item, position + 1)
        if not isinstance(item, Op):
            return item[position]
        if item.block is None and item.form.signature is None:
            item = self._picked.setdefault((item.form.meaning, item.operands, item.regions), item)
        return item.values[position]

    def settle(self, item: Deferred, count: int = 1) -> Op:
        """The op, when nothing will tell its types. By default it has `count` results."""
        if item.built is None:
            signature = self.declarations.get(item.request.name)
            count = item.request.result_count or count
            if signature is not None and all(slot.count_ == "one" for slot in signature.results):
                count = len(signature.results)
            check_length(count)
            item.built = self.build(item.request, item.operands, (None,) * count)
        assert item.built is not None
        return item.built

    def _needed_types(self, request: Request, types: Types, stated: Types | None) -> Types:
        """For each operand the type that the op needs of it, or else its own."""
        signature = self.declarations.get(request.name)
        if signature is None:
            return types
        needed = self._inference(
            signature, self._attributes(request, len(types)), types, stated
        ).needed_types()
        return tuple([need or own for need, own in zip(needed, types, strict=True)])

    def _new_form(self, request: Request, types: Types, stated: Types | None) -> Form | None:
        attributes = self._attributes(request, len(types))
        signature = self.declarations.get(request.name)
        results = stated
        if signature is not None and (stated is None or None in stated):
            inferred = self._inference(signature, attributes, types, stated).results()
            found = (
                None if inferred is None else tuple([result.type if result else None for result in inferred])
            )
            if stated is None:
                results = None if found is None or None in found else found
            elif found is not None and len(found) == len(stated):
                results = tuple([ours or theirs for ours, theirs in zip(stated, found, strict=True)])
        if results is None:
            return None
        self._charge_for((*request.attributes.values(), *results))
        form = Form(request.name, attributes, types, results, len(request.regions))
        self.binder.bind(form)
        if form.problem is not None:
            raise Refused(f"the new {request.name} would break its declaration: {form.problem}")
        return form

    def _charge_for(self, data: Any) -> None:
        """A new form is work for the budget, or rules whose attributes or types grow would fill memory."""
        cost = cost_of(data)
        self.steps += cost
        self.step_limit += cost

    def _inference(
        self, signature: Signature, attributes: dict[str, Attribute], types: Types, stated: Types | None
    ) -> Inference:
        functions = self.declarations.functions(signature.name)
        segments = segments_of(signature, attributes, len(types))
        return Inference(signature, functions, types, segments, declared_data(signature, attributes), stated)

    def _attributes(self, request: Request, operand_count: int) -> dict[str, Attribute]:
        signature = self.declarations.get(request.name)
        attributes: dict[str, Attribute] = {}
        for name, given in request.attributes.items():
            spec = signature.attributes.get(name) if signature else None
            if not isinstance(name, str) or not name:
                raise NoValue("an attribute's name is a string")
            if spec is None:
                attributes[name] = (
                    given if isinstance(given, Attribute) else PlainAttribute(attribute_data(given))
                )
                continue
            if spec.kind.name == "any" and isinstance(given, Attribute):
                attributes[name] = given
                continue
            data = given.decode(spec.kind) if isinstance(given, Attribute) else attribute_data(given)
            data = spec.kind.normalise(data)
            if not is_default(spec, data):
                attributes[name] = PlainAttribute(data)
        if signature and request.groups not in (None, split_evenly(signature.operands, operand_count)):
            attributes[SEGMENT_SIZES] = PlainAttribute(request.groups)
        return attributes
