"""Places in files, messages about them, and the package's exceptions."""

from collections.abc import Iterable
from typing import NamedTuple

# Machine-written files have lines of megabytes; an excerpt shows this much around the caret.
EXCERPT_WIDTH = 120


class Source(NamedTuple):
    """A file's text, under the name that messages call it by."""

    name: str
    text: str


class Span(NamedTuple):
    """The characters of a source from `start` up to `end`."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def location(self) -> str:
        return f"{self.source.name}:{self.line}"

    def __repr__(self) -> str:
        return f"{self.location}:{self.column}"


class Diagnostic(NamedTuple):
    message: str
    span: Span | None = None
    help: str | None = None
    severity: str = "error"

    def __str__(self) -> str:
        lines = [f"{self.severity}: {printable(self.message)}"]
        margin = " "
        if self.span is not None:
            number = str(self.span.line)
            margin = " " * len(number)
            excerpt, caret = _excerpt(self.span)
            lines += [
                f"{margin}--> {printable(repr(self.span))}",
                f"{margin} |",
                f"{number} | {excerpt}",
                f"{margin} | {caret}",
            ]
        if self.help:
            lines.append(f"{margin} = help: " + f"\n{margin}   ".join(map(printable, self.help.split("\n"))))
        return "\n".join(lines)


def printable(text: str) -> str:
    """`text` with control characters escaped, so that a name cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _excerpt(span: Span) -> tuple[str, str]:
    text = span.source.text
    line_start = span.start - span.column + 1
    line_end = text.find("\n", span.start)
    line_end = len(text) if line_end < 0 else line_end
    start = line_start if span.column <= EXCERPT_WIDTH else span.start - EXCERPT_WIDTH // 2
    end = min(line_end, max(start + EXCERPT_WIDTH, span.start + EXCERPT_WIDTH // 2))

    def shown(first: int, last: int) -> str:
        return printable(text[first:last].rstrip("\r").replace("\t", "    "))

    before = ("..." if start > line_start else "") + shown(start, span.start)
    caret = " " * len(before) + "^" * max(1, len(shown(span.start, min(span.end, end))))
    return before + shown(span.start, end) + ("..." if end < line_end else ""), caret


class RewriteEngineError(Exception):
    """The base of every exception that this package raises."""


class InputError(RewriteEngineError):
    """Rules, a graph or an option cannot be used. Holds every mistake that was found."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


def input_error(message: str, span: Span | None = None, help: str | None = None) -> InputError:
    return InputError([Diagnostic(message, span, help)])


class NoFixpointError(RewriteEngineError):
    """The rules went round a cycle, or spent the budget of work."""

    def __init__(self, reason: str, rules: tuple[str, ...], diagnostic: Diagnostic) -> None:
        super().__init__(reason, rules, diagnostic)
        self.reason = reason  # "cycle" or "budget"
        self.rules = rules
        self.diagnostic = diagnostic

    def __str__(self) -> str:
        return str(self.diagnostic)


class NoValue(Exception):
    """An expression has no value, so its rule does not apply. Never leaves the package."""


class NotKnown(NoValue):
    """The answer depends on a type, a rank or a size that the graph does not give."""
