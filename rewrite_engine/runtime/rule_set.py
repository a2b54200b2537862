"""Compiled rules, as the scheduler takes them."""

from collections.abc import Callable, Mapping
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
        self.roots = roots  # for each root op, the code of a module that defines the Matcher `match`
        self.named = named  # every op that a pattern or a result names
        self.declarations = declarations
        self.fold = fold
        self.dialects = dialects  # all that the files `use`: a term may name their ops as the files do
        self.warnings = warnings
        self._matchers: dict[str, Matcher] = {}

    def matcher(self, root: str) -> Matcher:
        if root not in self._matchers:
            self._matchers[root] = run_module(self.roots[root]())["match"]
        return self._matchers[root]


def run_module(code: CodeType) -> dict[str, Any]:
    """Run generated code, and return what it defines."""
    namespace: dict[str, Any] = {}
    exec(code, namespace)
    return namespace
