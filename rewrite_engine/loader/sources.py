"""Finds and reads the rule files that a command, a program or an `import` names."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from rewrite_engine.ir.diagnostics import Diagnostic, InputError, Source, Span, input_error
from rewrite_engine.loader.cache import PACKAGE
from rewrite_engine.loader.reading import read_source

# A wheel has the bundled rules inside the package, and a checkout has them beside it.
BUNDLED = PACKAGE / "rules" if (PACKAGE / "rules").is_dir() else PACKAGE.parent / "rules"
_BUNDLED_PREFIX = os.path.join(BUNDLED, "")

RuleSource = str | os.PathLike[str] | Source


class RuleFile(NamedTuple):
    source: Source
    path: str | None  # with links resolved, so that a file loads once; None for text given directly

    @property
    def is_bundled(self) -> bool:
        return self.path is not None and self.path.startswith(_BUNDLED_PREFIX)


def find_files(sources: Iterable[RuleSource]) -> list[RuleFile]:
    """Files, folders, globs and `@NAME`s, in order. Raises InputError with every one that is not there."""
    files: list[RuleFile] = []
    errors: list[Diagnostic] = []
    for given in sources:
        try:
            files += (
                [RuleFile(given, None)] if isinstance(given, Source) else _files_named(os.fspath(given), None)
            )
        except InputError as error:
            errors += error.diagnostics
    if errors:
        raise InputError(errors)
    return files


def find_import(written: str, importer: RuleFile, span: Span | None) -> list[RuleFile]:
    if importer.path is None or written.startswith("@"):
        return _files_named(written, span)
    return _files_named(os.path.join(os.path.dirname(importer.path), written), span, is_imported=True)


def bundled_names() -> list[str]:
    return ["@all", *sorted({f"@{path.stem}" for path in BUNDLED.iterdir()})]


def _files_named(name: str, span: Span | None, is_imported: bool = False) -> list[RuleFile]:
    files = []
    for path in _paths(name, span):
        real = os.path.realpath(path)
        if real.startswith(_BUNDLED_PREFIX):
            shown = "@" + real.removeprefix(_BUNDLED_PREFIX).replace(os.sep, "/")
        else:
            shown = os.path.relpath(path) if is_imported else path
        files.append(RuleFile(read_source(path, shown, span), real))
    return files


def _paths(name: str, span: Span | None) -> list[str]:
    path = name
    if name.startswith("@"):
        path = _BUNDLED_PREFIX + name[1:].removesuffix(".rules") * (name != "@all")
        path += ".rules" * os.path.isfile(f"{path}.rules")
        if not os.path.exists(path) or name == "@":
            listed = ", ".join(bundled_names())
            raise input_error(f"there are no bundled rules `{name}`", span, f"there are {listed}")
    if os.path.isdir(path):
        found = [os.path.join(path, entry.name) for entry in Path(path).glob("[!.]*.rules")]
    elif os.path.lexists(path) or not any(letter in name for letter in "*?["):
        found = [path]
    else:
        import glob

        found = glob.glob(name, recursive=True)
    if not found:
        raise input_error(f"there are no rule files in {name}", span, "`@all` names the bundled rules")
    return sorted(found)
