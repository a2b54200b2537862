"""Checks of an op's operands and attributes against its declaration, alike in patterns and results."""

from collections.abc import Collection

from rewrite_engine.checker.scope import Mistake
from rewrite_engine.ir.attributes import SEGMENT_SIZES, AttributeSpec
from rewrite_engine.ir.data import Data
from rewrite_engine.ir.declarations import Signature, split_evenly
from rewrite_engine.ir.diagnostics import Span
from rewrite_engine.ir.phrases import counted, did_you_mean
from rewrite_engine.syntax import tree


def usage(signature: Signature) -> str:
    several = signature.group_count > 1
    spelled = {"one": "{}", "optional": "[{}]", "variadic": "[{}...]" if several else "{}..."}
    parts = [spelled[slot.count_].format(slot.name) for slot in signature.operands]
    parts += [f"{name}=..." for name, spec in signature.attributes.items() if spec.required]
    parts += ["regions=..."] * ("regions" in signature.traits)
    return f"it is written `{signature.name}({', '.join(parts)})`"


def check_operand_count(signature: Signature, count: int, has_spread: bool, span: Span) -> None:
    """`count` leaves out any spread."""
    fixed = len(signature.operands) - signature.group_count
    if split_evenly(signature.operands, max(count, fixed) if has_spread else count) is None:
        least = "at least " if signature.group_count and count < fixed else ""
        wanted = fixed if count < fixed else len(signature.operands)
        raise Mistake(
            f"`{signature.name}` takes {least}{counted(wanted, 'operand')}, not {count}",
            span,
            usage(signature),
        )


def check_one_result(signature: Signature | None, span: Span) -> None:
    """For an op that stands as an operand."""
    if signature is not None and split_evenly(signature.results, 1) is None:
        raise Mistake(
            f"`{signature.name}` has {counted(len(signature.results), 'result')}, so it is not an operand",
            span,
            "pick one result, as in `op(...)[0]`" if signature.results else None,
        )


def check_groups(signature: Signature, is_list: list[bool | None], span: Span) -> None:
    """Each operand is a list if and only if its slot is a group; None stands for either."""
    slots = signature.operands
    if len(is_list) != len(slots) or any(
        given not in (None, slot.count_ != "one") for given, slot in zip(is_list, slots, strict=True)
    ):
        raise Mistake(f"these are not the operand groups of `{signature.name}`", span, usage(signature))


def check_keywords(signature: Signature | None, call: tree.Call) -> None:
    given: set[str | None] = set()
    for keyword in call.keywords:
        name = keyword.name
        if name is not None and name in given:
            raise Mistake(f"`{name}` is given twice", keyword.span)
        if name in (SEGMENT_SIZES, ""):
            raise Mistake(
                f"rules cannot name the attribute `{name}`", keyword.span, "write each group as a list"
            )
        takes_any_regions = (
            name == "regions" and isinstance(keyword.value, tree.Name) and keyword.value.name == "_"
        )
        if signature is not None and name is not None and "." not in name and not takes_any_regions:
            _check_declared(signature, name, keyword.span)
        given.add(name)
    if signature is not None:
        _check_required(signature, given, call.span)


def _check_declared(signature: Signature, name: str, span: Span) -> None:
    if name not in signature.attributes and not (name == "regions" and "regions" in signature.traits):
        listed = ", ".join(signature.attributes) or "none"
        advice = did_you_mean(name, signature.attributes) or f"its attributes are: {listed}"
        raise Mistake(f"`{signature.name}` has no attribute `{name}`", span, advice)


def _check_required(signature: Signature, given: Collection[str | None], span: Span) -> None:
    missing = [name for name, spec in signature.attributes.items() if spec.required and name not in given]
    if missing and None not in given:
        listed = ", ".join(f"`{name}`" for name in missing)
        raise Mistake(
            f"`{signature.name}` needs {listed}", span, f"add `{missing[0]}=...`; in a pattern `_` takes any"
        )
    if "regions" in signature.traits and "regions" not in given:
        raise Mistake(f"`{signature.name}` has regions", span, "add `regions=r`; in a pattern `_` takes any")


def declared_literal(spec: AttributeSpec, data: Data, span: Span) -> Data:
    try:
        return spec.kind.normalise(data)
    except ValueError as error:
        advice = did_you_mean(data, spec.kind.cases) if isinstance(data, str) else None
        raise Mistake(f"`{spec.name}` cannot be this: {error}", span, advice) from None
