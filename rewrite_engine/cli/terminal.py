"""What the commands print: results on standard output, and all else on standard error.

Every line is made printable here, so that no name in a rule or a graph can steer a terminal.
"""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

import click

from rewrite_engine._api.files import STDOUT
from rewrite_engine.ir.diagnostics import Diagnostic, input_error, printable

PROGRAM = "rewrite-engine"
SUCCESS, FINDING, BAD_INPUT, INCONCLUSIVE = range(4)
CLOSED_PIPE = 141  # as a shell reports SIGPIPE

# A longer cell pushes the rest of its own row along, instead of widening the whole table.
MAX_COLUMN_WIDTH = 48

Colours = Mapping[str, str]  # a line that starts with the key has that word in the colour
_SEVERITIES: Colours = {"error": "red", "warning": "yellow", "note": "cyan"}


def out(*lines: str, colours: Colours | None = None) -> None:
    """Print lines of a result."""
    try:
        _print(sys.stdout, lines, colours or {})
    except BrokenPipeError:
        raise
    except OSError as error:
        abandon(STDOUT)
        raise input_error(f"cannot write standard output: {error.strerror}") from None


def say(*lines: str) -> None:
    """Print lines that are no part of the result."""
    _print(sys.stderr, lines, _SEVERITIES)


def show(diagnostics: Iterable[Diagnostic]) -> None:
    if text := "\n\n".join(map(str, diagnostics)):
        say(*text.split("\n"))


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def has_colour(stream: TextIO | None) -> bool:
    return is_terminal(stream) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _print(stream: TextIO | None, lines: Iterable[str], colours: Colours) -> None:
    if stream is None:  # it was closed before the program started
        return
    shown = list(map(printable, lines))
    if colours and has_colour(stream):
        shown = [_coloured(line, colours) for line in shown]
    text = "".join([f"{line}\n" for line in shown])
    stream.write(text.encode(stream.encoding, "backslashreplace").decode(stream.encoding))
    stream.flush()


def _coloured(line: str, colours: Colours) -> str:
    for start, colour in colours.items():
        if line.startswith(start):
            word = start if start.isalpha() else line  # a sign, as in a diff, colours its whole line
            return click.style(word, fg=colour) + line.removeprefix(word)
    return line


def abandon(*descriptors: int) -> None:
    """Python flushes a failed stream as it exits, and would complain again."""
    for descriptor in descriptors:
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def table(rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> list[str]:
    """Lines of aligned columns. Those numbered in `right` hold numbers."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [
        max([len(cell) for cell in column if len(cell) <= MAX_COLUMN_WIDTH], default=0)
        for column in zip(*cells, strict=True)
    ]
    aligns = [str.rjust if index in right else str.ljust for index in range(len(widths))]
    return [
        "  ".join(
            [align(cell, width) for align, cell, width in zip(aligns, row, widths, strict=True)]
        ).rstrip()
        for row in cells
    ]


def option_words(**options: Iterable[str]) -> list[str]:
    """Repeatable options, as they were typed."""
    return [word for name, values in options.items() for value in values for word in (f"--{name}", value)]


def command_line(*words: str) -> str:
    """A command to paste into a shell."""
    import shlex

    return shlex.join([PROGRAM, *words])
