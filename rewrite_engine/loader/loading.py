"""Loads rules and the bundled declarations, from the cache where it has them."""

import marshal
import os
import pickle
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from types import CodeType
from typing import Any, NamedTuple

from rewrite_engine.ir.declarations import Declarations, Dialect
from rewrite_engine.loader.cache import PACKAGE, Entry, digest
from rewrite_engine.loader.compiled import CompiledDialect, Import, RuleSummary
from rewrite_engine.loader.reading import read_source
from rewrite_engine.loader.sources import RuleFile, RuleSource, find_files
from rewrite_engine.runtime.rule_set import RuleSet

_DIALECTS = PACKAGE / "dialects"


class _Cached(NamedTuple):
    summary: RuleSummary
    imports: list[Import]
    rules: bytes  # the checked rules, pickled: only a root that is not yet compiled needs them
    version: bytes  # a digest of every file loaded


def load_rules(sources: Iterable[RuleSource], only: Sequence[str] = (), skip: Sequence[str] = ()) -> RuleSet:
    """`only` and `skip` are globs of rule names. Raises InputError."""
    files, bundled = find_files(sources), bundled_declarations()
    contents = [part for file in files for part in (file.path, *file.source)]
    entry = Entry(("rules", len(files), len(only), *contents, *only, *skip))
    cached: _Cached | None = entry.read()
    if cached is None or not all(found.still_holds() for found in cached.imports):
        from rewrite_engine.loader import building

        program, imports = building.check_files(files, bundled, is_for_apply=True)
        rules = building.select(program.rules, only, skip)
        summary = building.summarise(program, rules, building.compile_dialect(program, bundled))
        version = digest(entry.key + b"".join(found.found for found in imports))
        cached = _Cached(summary, imports, building.pickled(rules), version)
        entry.write(cached)
    return cached.summary.load(
        bundled, partial(_code_of_root, cached.version, cache(partial(pickle.loads, cached.rules)))
    )


def _code_of_root(
    version: bytes, checked_rules: Callable[[], Any], root: str, declarations: Declarations
) -> CodeType:
    entry = Entry(("root", version, root))
    if (written := entry.read()) is not None:
        return marshal.loads(written)  # type: ignore[no-any-return]
    from rewrite_engine.loader import building

    code = building.compile_root(root, checked_rules(), declarations)
    entry.write(marshal.dumps(code))
    return code


@cache
def bundled_declarations() -> Declarations:
    # The ops of no dialect are in prelude.rules. Files that start with `_` are not for users.
    stems = {os.path.splitext(name)[0] for name in os.listdir(_DIALECTS)}
    files = {"" if stem == "prelude" else stem: stem for stem in stems}
    return Declarations(
        cache(lambda dialect: _load_dialect(files[dialect]) if dialect in files else None),
        sorted(name for name in files if not name.startswith("_")),
    )


def _load_dialect(stem: str) -> Dialect:
    entry, bundled = Entry(("dialect", stem)), bundled_declarations()
    compiled: CompiledDialect | None = entry.read()
    if compiled is None:
        from rewrite_engine.loader import building

        path = _DIALECTS / f"{stem}.rules"
        others = bundled.without("" if stem == "prelude" else stem)
        program, _ = building.check_files(
            [RuleFile(read_source(path, f"dialects/{path.name}"), str(path))], others
        )
        compiled = building.compile_dialect(program, others)
        for name, signature in compiled.signatures.items():
            compiled.signatures[name] = signature._replace(origin=signature.origin or name)
        entry.write(compiled)
    return compiled.load(bundled)
