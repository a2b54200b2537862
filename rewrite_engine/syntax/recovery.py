"""Finds where to go on after a mistake, so that each gives one message and hides no other."""

import re

from rewrite_engine.syntax.outline import (
    KEYWORDS,
    NAME,
    STATEMENT_WORDS,
    STRING,
    STRING_MARK,
    Outline,
    line_start,
    words,
)

_START = (
    rf"(?m)(?:^|;)[ \t]*(?:(?P<keyword>{words(*STATEMENT_WORDS)}[ \t]+[\w{STRING_MARK}])"
    rf"|(?P<pattern>(?!{words(*KEYWORDS)})(?:\w+[ \t]*@[ \t]*)?(?:{NAME}|{STRING})(?=[ \t]*\()))"
)
_WANTS_MORE = (
    rf"(?:[-+*/%&|^<>=,:@(\[{{]|\b{words('and', 'or', 'not', 'in', 'if', 'else', 'where', 'means')})\Z"
)
# Enough to hold the last word before a line.
_LOOK_BACK = 200


def next_statement(text: Outline, start: int, mistake: int) -> int:
    """Where the first statement from `mistake` on begins, after the broken one at `start`."""
    indent = start - line_start(text, start)
    last_read = start + len(text[start:mistake].rstrip())
    for found in re.compile(_START).finditer(text, last_read):
        position = found.start(found.lastgroup or 0)
        if position == start:
            continue
        if found["keyword"] or found[0].startswith(";") or text.brackets.arrow_follows(found.end()):
            return position
        # A call with no arrow is another broken rule, unless it carries on this one.
        before = text[max(start, position - _LOOK_BACK) : position].rstrip()
        if position > mistake and position - found.start() <= indent and not re.search(_WANTS_MORE, before):
            return position
    return len(text)
