"""Compiled rules and declarations as plain data, the way the cache holds them."""

import marshal
from collections.abc import Callable
from functools import cache, partial
from types import CodeType
from typing import NamedTuple

from rewrite_engine.ir.data import Data
from rewrite_engine.ir.declarations import Declarations, Dialect, Functions, Signature
from rewrite_engine.ir.diagnostics import Diagnostic, InputError, Source
from rewrite_engine.ir.graph import Op
from rewrite_engine.loader.cache import digest
from rewrite_engine.loader.sources import RuleFile, find_import
from rewrite_engine.runtime.binding import Binder
from rewrite_engine.runtime.rule_set import RuleInfo, RuleSet, run_module


class Import(NamedTuple):
    """An `import`, and a digest of what it found."""

    written: str
    importer: str | None
    found: bytes

    @staticmethod
    def of(written: str, importer: RuleFile, found: list[RuleFile]) -> "Import":
        content = "\0".join(f"{file.path}\0{file.source.name}\0{file.source.text}" for file in found)
        return Import(written, importer.path, digest(content.encode("utf-8", "surrogatepass")))

    def still_holds(self) -> bool:
        importer = RuleFile(Source("", ""), self.importer)
        try:
            return self == Import.of(self.written, importer, find_import(self.written, importer, None))
        except InputError:
            return False


class CompiledDialect(NamedTuple):
    signatures: dict[str, Signature]
    constant_ops: dict[str, str]
    code: dict[str, bytes | str]  # a marshalled module, or the name of the op whose code it shares

    def load(self, bundled: Declarations) -> Dialect:
        @cache
        def functions(name: str) -> Functions:
            code = self.code.get(name)
            if code is None:
                return bundled.functions(name)
            return (
                functions(code)
                if isinstance(code, str)
                else Functions(*run_module(marshal.loads(code))["functions"])
            )

        return Dialect(self.signatures, self.constant_ops, functions)


class RuleSummary(NamedTuple):
    """All that a run needs of its rules before it meets a root."""

    rules: tuple[RuleInfo, ...]
    roots: frozenset[str]
    named: frozenset[str]
    user: CompiledDialect
    dialects: tuple[str, ...]
    warnings: tuple[Diagnostic, ...]

    def load(self, bundled: Declarations, code_of: Callable[[str, Declarations], CodeType]) -> RuleSet:
        """A root's code is asked for when a run first meets it: most graphs have few of the roots."""
        declarations = bundled.with_user(self.user.load(bundled))
        roots = {root: partial(code_of, root, declarations) for root in self.roots}
        return RuleSet(self.rules, roots, self.named, declarations, _fold, self.dialects, self.warnings)


def _fold(op: Op, binder: Binder) -> tuple[Data, ...] | None:
    # Most runs fold nothing, and need not pay for importing the interpreter.
    from rewrite_engine.semantics.folding import fold

    return fold(op, binder)
