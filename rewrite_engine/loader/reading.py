"""Reads a whole file as text."""

import os

from rewrite_engine.ir.diagnostics import Source, Span, input_error


def read_source(file: str | os.PathLike[str] | int, name: str, span: Span | None = None) -> Source:
    """The text of a path or an open descriptor. `span` is where a rule file names it."""
    try:
        with open(file, encoding="utf-8-sig", closefd=not isinstance(file, int)) as opened:
            return Source(name, opened.read())
    except UnicodeDecodeError as error:
        from rewrite_engine.formats.mlir import is_bytecode

        if is_bytecode(error.object):
            remedy = "turn it into text with `mlir-opt --mlir-print-op-generic`"
            raise input_error(f"{name} is MLIR bytecode, and only text can be read", span, remedy) from None
        remedy = "save it as UTF-8, not as UTF-16 or in a code page"
        raise input_error(f"{name} is not UTF-8 text ({error.reason})", span, remedy) from None
    except (OSError, ValueError) as error:
        raise input_error(f"cannot read {name}: {getattr(error, 'strerror', error)}", span) from None
