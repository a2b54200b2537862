"""Compiled rules, as the scheduler takes them."""

from collections.abc import Callable, Mapping, Sequence
from types import CodeType
from typing import Any, NamedTuple

from rewrite_engine.ir.data import Data
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.diagnostics import Diagnostic
from rewrite_engine.ir.graph import Op
from rewrite_engine.runtime.binding import Binder
from rewrite_engine.runtime.context import Context, Replacement

# A match: the rule's index, what replaces the root, and the matched inner ops that only the rule makes pure.
Match = tuple[int, Replacement, tuple[Op, ...]]
Matcher = Callable[[Op, Context], Match | None]


# What must make an operand: the op of that name, any constant (True), or anything (None).
Maker = str | bool | None
# A form's tag says which maker its op is. All that no rule names have the tag 0.
CONSTANT_TAG = 1


class RootMatcher(NamedTuple):
    match: Matcher
    worth_matching: list[list[bool]] | None  # see `Form.worth_matching`


class RuleInfo(NamedTuple):
    name: str  # shared by the copies that one `for` makes
    title: str  # the name, and which copy
    location: str  # file:line


class RuleSet:
    """Never changes once made, so threads may share it."""

    def __init__(
        self,
        rules: tuple[RuleInfo, ...],
        roots: Mapping[str, Callable[[], CodeType]],
        named: frozenset[str],
        declarations: Declarations,
        fold: Callable[[Op, Binder], tuple[Data, ...] | None],
        dialects: tuple[str, ...] = (),
        warnings: tuple[Diagnostic, ...] = (),
    ) -> None:
        self.rules = rules
        self.roots = roots  # for each root op, the code of a module that defines `match` and `OPERANDS`
        self.named = named  # every op that a pattern or a result names
        self.declarations = declarations
        self.fold = fold
        self.dialects = dialects  # those whose ops a term may call by their short names
        self.warnings = warnings
        self.tags = {name: tag for tag, name in enumerate(sorted(named), CONSTANT_TAG + 1)}
        self._matchers: dict[str, RootMatcher] = {}

    def matcher(self, root: str) -> RootMatcher:
        if root not in self._matchers:
            module = run_module(self.roots[root]())
            pairs = module["OPERANDS"]
            self._matchers[root] = RootMatcher(module["match"], None if pairs is None else self._table(pairs))
        return self._matchers[root]

    def _table(self, pairs: Sequence[tuple[Maker, Maker]]) -> list[list[bool]]:
        count = len(self.tags) + CONSTANT_TAG + 1
        tags: dict[Maker, int] = {True: CONSTANT_TAG, **self.tags}  # type: ignore[dict-item]

        def row(left: Maker) -> list[bool]:
            rights = {right for wanted, right in pairs if wanted in (left, None)}
            cells = [None in rights] * count
            for right in filter(None, rights):
                cells[tags[right]] = True
            return cells

        table = [row(None)] * count
        for left in filter(None, {left for left, _ in pairs}):
            table[tags[left]] = row(left)
        return table


def run_module(code: CodeType) -> dict[str, Any]:
    """Run generated code, and return what it defines."""
    namespace: dict[str, Any] = {}
    exec(code, namespace)
    return namespace
