"""Checks op declarations: first their signatures, then, once all ops are known, what they mean."""

from collections.abc import Iterator

from rewrite_engine.checker import program
from rewrite_engine.checker.calls import CallChecker
from rewrite_engine.checker.expressions import type_variable
from rewrite_engine.checker.kinds import check_attribute
from rewrite_engine.checker.program import Apply, Build, Declaration, Expression, Splice, Variable
from rewrite_engine.checker.scope import Mistake, Names, Scope, descend_syntax, named_type
from rewrite_engine.checker.sorts import Checked, ListSort
from rewrite_engine.ir.declarations import Signature, Slot, split_evenly
from rewrite_engine.ir.phrases import did_you_mean
from rewrite_engine.ir.types import TYPE_CLASSES, Type
from rewrite_engine.syntax import tree
from rewrite_engine.syntax.outline import BUFFER_TRAITS


def check_declaration(node: tree.OpDeclaration, scope: Scope) -> Declaration:
    """The declaration under its first name, without its `means`."""
    unknown_result = (tree.SlotDeclaration(node.span, "", "one", None),)
    results = unknown_result if node.results is None else node.results
    attributes = {declared.name: check_attribute(declared, scope) for declared in node.attributes}
    _check_distinct([*node.operands, *node.attributes])
    taken = {declared.name for declared in node.operands} | attributes.keys()
    operands = [_constrained(declared, taken) for declared in node.operands]
    outputs = [_constrained(declared, taken) for declared in results]
    signature = Signature(
        node.names[0].name,
        tuple(slot for slot, _ in operands),
        attributes,
        tuple(slot for slot, _ in outputs),
        frozenset(trait.name for trait in node.traits if trait.name not in (*BUFFER_TRAITS, "requires")),
        reads=_buffers(node, "reads"),
        writes=_buffers(node, "writes"),
        frees=_buffers(node, "frees"),
        views=_buffers(node, "views"),
        variables=_variables([slot for slot, _ in operands], results, taken),
        requires=tuple(" ".join(part.span.text.split()) for part in _arguments(node, "requires")),
        origin=None,
        text=node.span.text,
        doc=node.doc,
        location=node.span.location,
    )
    _check_traits(node, signature)
    checker = CallChecker(builds_ops=False)
    names = _parameters(signature, scope, checker)

    def types(options: list[tree.Expression]) -> tuple[Expression, ...]:
        return tuple(checker.check(option, names).expression for option in options)

    return Declaration(
        signature,
        tuple(Apply("list", types(options)) if options else None for _, options in operands),
        tuple(_result_type(types(options)) for _, options in outputs),
        types(_arguments(node, "requires")),
        None,
    )


def _result_type(options: tuple[Expression, ...]) -> Expression | None:
    return None if not options else options[0] if len(options) == 1 else Apply("one_of", options)


def _arguments(node: tree.OpDeclaration, trait: str) -> list[tree.Expression]:
    return [argument for found in node.traits if found.name == trait for argument in found.arguments]


def _check_distinct(declared: list[tree.SlotDeclaration | tree.AttributeDeclaration]) -> None:
    seen = set()
    for item in declared:
        if item.name in seen:
            raise Mistake(f"`{item.name}` is declared twice", item.span)
        seen.add(item.name)


def _split(node: tree.Expression | None, operator: str) -> list[tree.Expression]:
    if isinstance(node, tree.Binary) and node.operator == operator:
        return [*_split(node.left, operator), *_split(node.right, operator)]
    return [] if node is None else [node]


def _is_variable(node: object, taken: set[str]) -> bool:
    return isinstance(node, tree.Name) and node.name[0].isupper() and node.name not in taken


def _constrained(declared: tree.SlotDeclaration, taken: set[str]) -> tuple[Slot, list[tree.Expression]]:
    """The slot, and the alternatives for its type that are expressions."""
    slot, options = Slot(declared.name, declared.count_), list[tree.Expression]()
    for part in _split(declared.constraint, "&"):
        bare = part.operand if isinstance(part, tree.Unary) and part.operator == "~" else part
        name = bare.name if isinstance(bare, tree.Name) else ""
        exact = part.value if isinstance(part, tree.Literal) else named_type(name)
        if _is_variable(bare, taken):
            slot = slot._replace(variable=name, loose=bare is not part)
        elif name in TYPE_CLASSES:
            slot = slot._replace(classes=(*slot.classes, name))
        elif isinstance(exact, Type):
            slot = slot._replace(exact=exact)
        elif name and name not in taken:
            advice = did_you_mean(name, TYPE_CLASSES) or "a type variable starts with a capital"
            raise Mistake(f"`{name}` is not a type", part.span, advice)
        elif options:
            raise Mistake(
                "a constraint may have one computed type", part.span, "state the other with `requires`"
            )
        else:
            slot, options = slot._replace(computed=True), _split(part, "|")
    return slot, options


def _variables(
    operands: list[Slot], results: tuple[tree.SlotDeclaration, ...], taken: set[str]
) -> tuple[tuple[str, int | None], ...]:
    variables: dict[str, int | None] = {slot.variable: None for slot in operands if slot.variable}
    for index, result in enumerate(results):
        nodes = list(descend_syntax(result))
        called = [node.callee for node in nodes if isinstance(node, tree.Call)]
        for node in nodes:
            if _is_variable(node, taken) and node not in called:
                variables.setdefault(node.name, index)
    return tuple(variables.items())


def _buffers(node: tree.OpDeclaration, effect: str) -> tuple[int, ...]:
    operands = [declared.name for declared in node.operands]
    indices = []
    for argument in _arguments(node, effect):
        if not isinstance(argument, tree.Name) or argument.name not in operands:
            raise Mistake(
                f"`{effect}` takes an operand", argument.span, f"the operands are: {', '.join(operands)}"
            )
        indices.append(operands.index(argument.name))
    return tuple(indices)


def _check_traits(node: tree.OpDeclaration, signature: Signature) -> None:
    counts = [slot.count_ for slot in signature.operands]
    value = signature.attributes.get("value")
    for trait in node.traits:
        if trait.name == "commutative" and counts[:2] != ["one", "one"]:
            raise Mistake("a commutative op starts with two single operands", trait.span)
        if trait.name == "constant" and (
            counts
            or len(signature.results) != 1
            or value is None
            or value.kind.name != "elements"
            or not value.required
        ):
            raise Mistake("a constant op has no operands, one result and `{value: elements}`", trait.span)
    if len(meanings := _arguments(node, "means")) > 1:
        raise Mistake("an op has one meaning", meanings[1].span)


def parameter_names(signature: Signature) -> list[str]:
    return [*(slot.name for slot in signature.operands), *signature.attributes, *dict(signature.variables)]


def _parameters(signature: Signature, scope: Scope, checker: CallChecker) -> Names:
    """In a meaning the operands are graph values. Elsewhere they stand for their types and sizes."""
    operand = "value" if checker.builds_ops else "any"
    sorts = {slot.name: operand if slot.count_ == "one" else ListSort(operand) for slot in signature.operands}
    sorts |= dict.fromkeys(signature.attributes, "data")
    local = {
        name: Checked(Variable(checker.fresh(name)), sorts.get(name, "any"))
        for name in parameter_names(signature)
    }
    if checker.builds_ops:
        local |= {name: type_variable(name) for name, _ in signature.variables}
    return Names(scope, local)


def check_meaning(node: tree.OpDeclaration, declaration: Declaration, scope: Scope) -> Expression | None:
    checker = CallChecker()
    names = _parameters(declaration.signature, scope, checker)
    return next((checker.check(meaning, names).expression for meaning in _arguments(node, "means")), None)


def ops_in(meaning: Expression | None) -> list[Build]:
    return [part for part in program.descend(meaning) if isinstance(part, Build)]


def with_implied_effects(declaration: Declaration, scope: Scope) -> Signature:
    """The signature, with the effects of the ops in its meaning, which must have theirs already."""
    signature = declaration.signature
    effects = {effect: set(getattr(signature, effect)) for effect in BUFFER_TRAITS}
    traits = set(signature.traits)
    for build in ops_in(declaration.means):
        used = scope.declarations.get(build.name)
        if used is None or not used.declares_effects:
            return signature
        returned = _may_return(declaration.means, build, scope)
        if "allocates" in used.traits and returned:
            traits.add("allocates")
        for effect in BUFFER_TRAITS:
            if effect != "views" or returned:
                for slot in getattr(used, effect):
                    operands = _operands_in(build, used, slot)
                    if any(_is_foreign_buffer(operand, scope) for operand in operands):
                        return signature
                    effects[effect].update(_own_buffers(signature, operands))
    if not any(effects.values()) and "allocates" not in traits:
        traits.add("pure")
    sorted_effects = {effect: tuple(sorted(slots)) for effect, slots in effects.items()}
    return signature._replace(traits=frozenset(traits), **sorted_effects)  # type: ignore[arg-type]


def _may_return(meaning: Expression | None, build: Build, scope: Scope) -> bool:
    """False only if `build` is surely below an op that passes no buffer on."""
    top = scope.declarations.get(meaning.name) if isinstance(meaning, Build) else None
    return meaning is build or top is None or bool(top.views) or not top.accesses_memory


def _operands_in(build: Build, used: Signature, slot: int) -> tuple[Expression, ...]:
    """Those operands of `build` that may fall in that slot."""
    sizes = split_evenly(used.operands, len(build.operands))
    operands = build.operands
    if build.grouped:
        return operands[slot : slot + 1]
    if sizes and not any(isinstance(operand, Splice) for operand in operands[: sum(sizes[: slot + 1])]):
        return operands[sum(sizes[:slot]) : sum(sizes[: slot + 1])]
    return operands


def _is_foreign_buffer(operand: Expression, scope: Scope) -> bool:
    """Whether it may come from an op such as `memref.get_global`. No trait can state an effect on that."""
    sources = [scope.declarations.get(build.name) for build in ops_in(operand) if not build.operands]
    return any(found is None or not {"allocates", "constant"} & found.traits for found in sources)


def _own_buffers(signature: Signature, operands: tuple[Expression, ...]) -> Iterator[int]:
    """The operands of `signature` that `operands` may be, or be a view of."""
    mentioned = {part.name for part in program.descend(operands) if isinstance(part, Variable)}
    own = [declared.name for declared in signature.operands]
    traceable = mentioned <= set(parameter_names(signature))
    return (index for index, name in enumerate(own) if name in mentioned or not traceable)
