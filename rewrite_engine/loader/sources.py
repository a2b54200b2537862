"""Finds and reads the rule files that a command, a program or an `import` names."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from rewrite_engine.ir.diagnostics import Diagnostic, InputError, Source, Span, input_error
from rewrite_engine.loader.cache import PACKAGE

# A wheel has the bundled rules inside the package, and a checkout has them beside it.
BUNDLED = PACKAGE / "rules" if (PACKAGE / "rules").is_dir() else PACKAGE.parent / "rules"

RuleSource = str | os.PathLike[str] | Source


class RuleFile(NamedTuple):
    source: Source
    path: str | None  # with links resolved, so that a file loads once; None for text given directly


def read_text(path: Path, name: str, span: Span | None = None) -> Source:
    try:
        return Source(name, path.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise input_error(f"{name} is not UTF-8 text ({error.reason})", span, "save it as UTF-8") from None
    except (OSError, ValueError) as error:
        raise input_error(f"cannot read {name}: {getattr(error, 'strerror', error)}", span) from None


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
    return _files_named(os.path.relpath(Path(importer.path).parent / written), span)


def bundled_names() -> list[str]:
    return ["@all", *sorted({f"@{path.stem}" for path in BUNDLED.iterdir()})]


def _files_named(name: str, span: Span | None) -> list[RuleFile]:
    files = []
    for path in _paths(name, span):
        real = Path(os.path.realpath(path))
        shown = f"@{real.relative_to(BUNDLED).as_posix()}" if real.is_relative_to(BUNDLED) else str(path)
        files.append(RuleFile(read_text(path, shown, span), str(real)))
    return files


def _paths(name: str, span: Span | None) -> Iterator[Path]:
    path = Path(name)
    if name.startswith("@"):
        path = BUNDLED / name[1:].removesuffix(".rules") if name != "@all" else BUNDLED
        path = file if (file := Path(f"{path}.rules")).is_file() else path
        if not path.exists() or name == "@":
            raise input_error(
                f"there are no bundled rules `{name}`", span, f"there are {', '.join(bundled_names())}"
            )
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises for a name that is too long
        found = sorted(path.glob("*.rules"))
    elif os.path.lexists(path) or not any(letter in name for letter in "*?["):
        found = [path]
    else:
        import glob

        found = sorted(map(Path, glob.glob(name, recursive=True)))  # noqa: PTH207 - Path.glob takes no absolute pattern
    if not found:
        raise input_error(f"there are no rule files in {name}", span, "`@all` names the bundled rules")
    yield from found
