"""Documentation comments."""

from rewrite_engine.ir.diagnostics import Span
from rewrite_engine.syntax.outline import line_start, starts_line


def comment_above(statement: Span) -> str:
    """The comment lines directly above a statement that starts its line, without their `#`."""
    text = statement.source.text
    if not starts_line(text, statement.start):
        return ""
    lines = []
    end = line_start(text, statement.start)
    while end:
        start = line_start(text, end - 1)
        line = text[start:end].lstrip("\ufeff").strip()
        if not line.startswith("#"):
            break
        lines.append(line.lstrip("#").removeprefix(" "))
        end = start
    return "\n".join(reversed(lines)).strip("\n")
