"""Loads rules and the bundled declarations, from the cache where it has them."""

import os
from collections.abc import Iterable, Sequence
from functools import cache

from rewrite_engine.ir.declarations import Declarations, Dialect
from rewrite_engine.loader.cache import PACKAGE, Entry
from rewrite_engine.loader.compiled import CompiledDialect, CompiledRules, Import
from rewrite_engine.loader.sources import RuleFile, RuleSource, find_files, read_text
from rewrite_engine.runtime.rule_set import RuleSet

_DIALECTS = PACKAGE / "dialects"


def load_rules(sources: Iterable[RuleSource], only: Sequence[str] = (), skip: Sequence[str] = ()) -> RuleSet:
    """`only` and `skip` are globs of rule names. Raises InputError."""
    files, bundled = find_files(sources), bundled_declarations()
    entry = Entry(("rules", *files, tuple(only), tuple(skip)))
    cached: tuple[CompiledRules, list[Import]] | None = entry.read()
    if cached is None or not all(found.still_holds() for found in cached[1]):
        from rewrite_engine.loader import building

        program, imports = building.check_files(files, bundled)
        user = building.compile_dialect(program, bundled)
        cached = (
            building.compile_rules(program, building.select(program.rules, only, skip), user, bundled),
            imports,
        )
        entry.write(cached)
    return cached[0].load(bundled)


@cache
def bundled_declarations() -> Declarations:
    # The ops of no dialect are in prelude.rules. Files that start with `_` are not for users.
    stems = {os.path.splitext(name)[0] for name in os.listdir(_DIALECTS)}  # noqa: PTH122, PTH208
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
            [RuleFile(read_text(path, f"dialects/{path.name}"), str(path))], others
        )
        compiled = building.compile_dialect(program, others)
        for name, signature in compiled.signatures.items():
            compiled.signatures[name] = signature._replace(origin=signature.origin or name)
        entry.write(compiled)
    return compiled.load(bundled)
