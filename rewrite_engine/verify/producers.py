"""Which op makes a value that a pattern leaves open, for rules that ask."""

from collections.abc import Iterable

from rewrite_engine.checker.program import Many, OpPattern, Wild
from rewrite_engine.ir.declarations import Declarations, Signature
from rewrite_engine.semantics.catalogue import has_semantics
from rewrite_engine.verify.dice import Dice
from rewrite_engine.verify.subject import Subject
from rewrite_engine.verify.types import Want

# Where a buffer comes from decides what it may alias, so every rule about buffers meets these.
_BUFFER_SOURCES = ("memref.alloc", "memref.alloc", "memref.cast", "memref.subview")


class Producers:
    def __init__(self, subject: Subject, declarations: Declarations) -> None:
        self._span = subject.rule.span
        self._declarations = declarations
        self._patterns: dict[str, OpPattern] = {}
        self._named = [found.name for found in self._runnable(subject.named_producers)]
        every = self._runnable(declarations.all() if subject.asks_for_any_producer else ())
        if subject.asks_for_shapes:
            every = list(filter(_has_shape_function, every))
        # Ops that share a declaration share a shape function, so each declaration gets an equal share.
        self._own = _by_declaration(found for found in every if found.origin is None)
        self._tensors = _by_declaration(found for found in every if not _makes_buffers(found))
        self._buffers = _by_declaration(filter(_makes_buffers, every))

    def _runnable(self, names: Iterable[str]) -> list[Signature]:
        found = [self._declarations.get(name) for name in names if has_semantics(name, self._declarations)]
        return [one for one in found if one and one.results and not one.name.startswith(("_", "func."))]

    def draw(self, dice: Dice, key: str, want: Want, is_named: bool) -> OpPattern | None:
        is_buffer = "memref" in want.classes or (want.type is not None and want.type.kind == "memref")
        declared = self._buffers if is_buffer else self._tensors
        if declared and is_named and dice.chance(f"{key}/p", 0.97):
            declared = self._own if self._own and dice.chance(f"{key}/o", 0.3) else declared
            names = declared[dice.below(f"{key}/P", len(declared))]
            return self._pattern(dice.pick(f"{key}/Q", names))
        if self._named and dice.chance(f"{key}/i", 0.5):
            return self._pattern(dice.pick(f"{key}/I", self._named))
        if is_buffer and dice.chance(f"{key}/b", 0.2):
            return self._pattern(dice.pick(f"{key}/B", _BUFFER_SOURCES))
        return None

    def _pattern(self, name: str) -> OpPattern:
        """`name(..., **_)[_]`"""
        if name not in self._patterns:
            self._patterns[name] = OpPattern(
                self._span, name, (Many(Wild()),), False, (), Wild(), None, Wild()
            )
        return self._patterns[name]


def _has_shape_function(signature: Signature) -> bool:
    return all(slot.computed or (slot.variable, None) in signature.variables for slot in signature.results)


def _makes_buffers(signature: Signature) -> bool:
    return bool(signature.views) or ("allocates" in signature.traits and "memref(" in signature.text)


def _by_declaration(signatures: Iterable[Signature]) -> list[list[str]]:
    groups: dict[str, list[str]] = {}
    for signature in signatures:
        groups.setdefault(signature.text, []).append(signature.name)
    return list(groups.values())
