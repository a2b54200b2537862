"""Stamps out a rule for each entry of its `for` clauses."""

from collections.abc import Iterator, Sequence

from rewrite_engine.checker.scope import Closure, Mistake, Names, Scope, callee_of, def_body, follow
from rewrite_engine.ir.declarations import Signature
from rewrite_engine.syntax import tree

# Each copy is compiled and verified by itself.
MAX_COPIES = 5000


def stamp(loops: Sequence[tree.Loop], scope: Scope) -> list[tuple[str, Names]]:
    """For each copy, its label and the names that its entries bind."""
    copies = [("", Names(scope, {}))]
    for loop in loops:
        stamped = []
        for label, names in copies:
            for entry in _entries(loop.items, names):
                bound = dict(_unpack(loop.target, entry))
                parts = [label, *(_spelling(closure) for closure in bound.values())]
                stamped.append((", ".join(filter(None, parts)), names.extended(bound)))
                if len(stamped) > MAX_COPIES:
                    raise Mistake(f"`for` may make at most {MAX_COPIES:,} copies of a rule", loop.span)
        copies = stamped
    return copies


def _spelling(closure: Closure) -> str:
    node = follow(*closure)[0]
    return node.name if isinstance(node, tree.Name) else " ".join(node.span.text.split())


def _entries(node: tree.Expression, names: Names) -> Iterator[Closure]:
    node, names = follow(node, names)
    if isinstance(node, tree.ListOf):
        for item in node.items:
            if isinstance(item, tree.Spread) and item.value is not None:
                yield from _entries(item.value, names)
            else:
                yield Closure(item, names)
        return
    if isinstance(node, tree.Binary) and node.operator == "+":
        yield from _entries(node.left, names)
        yield from _entries(node.right, names)
        return
    if (body := def_body(node, names)) is not None:
        yield from _entries(*body)
    elif isinstance(node, tree.Call) and callee_of(node, names)[0] == "writers":
        declared = names.scope.declarations.all().values()
        found = [signature.name for signature in declared if _only_writes(signature)]
        yield from (Closure(tree.Name(node.span, writer), names) for writer in found)
    else:
        raise Mistake(
            "a rule's `for` takes a list that is written out", node.span, "as in `for f in [addi, muli]`"
        )


def _only_writes(signature: Signature) -> bool:
    does_more = signature.reads or signature.frees or signature.views or "allocates" in signature.traits
    return bool(signature.writes) and not does_more


def _unpack(target: tree.Expression, entry: Closure) -> Iterator[tuple[str, Closure]]:
    if isinstance(target, tree.Name):
        yield target.name, entry
        return
    node, names = follow(*entry)
    if (
        not isinstance(target, tree.ListOf)
        or not isinstance(node, tree.ListOf)
        or len(node.items) != len(target.items)
    ):
        raise Mistake(f"this entry does not fit `{target.span.text}`", node.span)
    for part, item in zip(target.items, node.items, strict=True):
        yield from _unpack(part, Closure(item, names))
