"""Checks the declared attributes of an op, and their kinds."""

from collections.abc import Callable

from rewrite_engine.checker.calls import CallChecker
from rewrite_engine.checker.op_shapes import declared_literal
from rewrite_engine.checker.program import Literal
from rewrite_engine.checker.scope import Mistake, Names, Scope, named_type
from rewrite_engine.ir.attributes import SEGMENT_SIZES, AttributeKind, AttributeSpec
from rewrite_engine.ir.data import MAX_DATA_NESTING
from rewrite_engine.ir.phrases import did_you_mean
from rewrite_engine.ir.types import F64, I1, I64
from rewrite_engine.syntax import tree

_PLAIN = ("bool", "unit", "string", "type", "any", "mixed", "elements")
_LISTS = ("array", "dense", "list")


def check_attribute(declared: tree.AttributeDeclaration, scope: Scope, depth: int = 0) -> AttributeSpec:
    if declared.name in (SEGMENT_SIZES, "regions", ""):
        raise Mistake(f"`{declared.name}` cannot be declared as an attribute", declared.span)
    spec = AttributeSpec(declared.name, check_kind(declared.kind, scope, depth), hint=declared.hint)
    default = False if spec.kind.name == "unit" else None
    if declared.default is not None:
        value = CallChecker(builds_ops=False).check(declared.default, Names(scope, {})).expression
        if not isinstance(value, Literal):
            raise Mistake("a default is a constant", declared.default.span)
        default = declared_literal(spec, value.value, declared.default.span)
    required = default is None and not declared.optional
    if required and declared.hint:
        raise Mistake("a hint may be dropped, so it needs a default or a `?`", declared.span)
    return spec._replace(default=default, required=required)


def check_kind(kind: tree.Kind, scope: Scope, depth: int = 0) -> AttributeKind:
    name = kind.name
    if depth > MAX_DATA_NESTING:
        raise Mistake(f"the kind `{name}` contains itself", kind.span)
    if name == "enum" and kind.cases and (stored := named_type(kind.template or "")):
        return AttributeKind(name, stored, cases=kind.cases)
    if kind.template is not None and kind.template.count("{}") != 1:
        raise Mistake("a template has one `{}`, in the place of the content", kind.span)
    if name in _LISTS and kind.item is not None:
        return AttributeKind(name, item=check_kind(kind.item, scope, depth + 1))
    if name in ("enum", "flags") and kind.cases:
        return AttributeKind(name, cases=kind.cases, all_cases=kind.all_cases, template=kind.template)
    if name == "struct" and kind.fields:
        fields = tuple(check_attribute(field, scope, depth + 1) for field in kind.fields)
        return AttributeKind(name, fields=fields, template=kind.template)
    if kind.item is None and not kind.cases and not kind.fields:
        if name in scope.kinds:
            return check_kind(*scope.kinds[name], depth + 1)
        if name in _PLAIN:
            return AttributeKind(name)
        if (type_ := {"int": I64, "float": F64}.get(name) or named_type(name)) is not None:
            return AttributeKind("bool" if type_ is I1 else type_.kind, type_)
    known = ["int", "float", *_PLAIN, "array<i64>", "list<int>", 'enum("a", "b")', *scope.kinds]
    advice = did_you_mean(name, known) or f"the kinds include {', '.join(known)}"
    raise Mistake(f"`{kind.span.text:.40}` is not a kind of attribute", kind.span, advice)


def map_kinds(spec: AttributeSpec, change: Callable[[AttributeKind], AttributeKind]) -> AttributeSpec:
    """`spec` with `change` applied to each kind in it, the innermost first."""

    def changed(kind: AttributeKind) -> AttributeKind:
        fields = tuple(map_kinds(field, change) for field in kind.fields)
        return change(kind._replace(item=kind.item and changed(kind.item), fields=fields))

    return spec._replace(kind=changed(spec.kind))
