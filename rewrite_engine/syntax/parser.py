"""Parses rule files and terms."""

import re

import pyparsing as pp

from rewrite_engine.ir.diagnostics import Diagnostic, InputError, Source
from rewrite_engine.syntax import mistakes, statements
from rewrite_engine.syntax.elements import Element, Parsed, Terminal
from rewrite_engine.syntax.limits import check_nesting, room_to_recurse
from rewrite_engine.syntax.outline import Outline
from rewrite_engine.syntax.recovery import next_statement
from rewrite_engine.syntax.tree import Statement, Term

_GAP = re.compile(r"[^\s;]")


class _Statements(Element):
    """All the statements of a file, with a Diagnostic in place of each broken one."""

    def parseImpl(self, instring: Outline, loc: int, do_actions: bool = True) -> Parsed:
        parts: list[Statement | Diagnostic] = []
        while found := _GAP.search(instring, loc):
            start = found.start()
            try:
                loc, (statement,) = statements.statement.parseImpl(instring, start, do_actions)
                check_nesting(statement)
                parts.append(statement)
            except (pp.ParseException, InputError) as error:
                if not parts and (wrong_file := mistakes.graph_file(instring, start)):
                    return len(instring), [wrong_file]
                diagnostic, position = _diagnose(instring, start, error)
                parts.append(diagnostic)
                instring.open_brackets.clear()
                loc = next_statement(instring, start, position)
        return loc, parts


def _diagnose(text: Outline, start: int, error: pp.ParseException | InputError) -> tuple[Diagnostic, int]:
    """The message, and how far the grammar got."""
    if isinstance(error, pp.ParseException):
        return mistakes.describe(text, start, error.loc, error.msg), error.loc
    diagnostic = error.diagnostics[0]
    return diagnostic, diagnostic.span.end if diagnostic.span else start


_file = _Statements().parse_with_tabs()
_term = (statements.term + Terminal(r";?\s*\Z", "the end of the term")).streamline().parse_with_tabs()


def parse_file(source: Source) -> tuple[tuple[Statement, ...], list[Diagnostic]]:
    """The sound statements of a rule file, and a message for each mistake."""
    with room_to_recurse():
        parts = list(_file.parse_string(Outline.of(source)))
    sound = tuple(part for part in parts if not isinstance(part, Diagnostic))
    return sound, [part for part in parts if isinstance(part, Diagnostic)]


def parse_term(source: Source) -> Term:
    """The term that is all of `source`. Raises InputError."""
    text = Outline.of(source)
    try:
        with room_to_recurse():
            term: Term = _term.parse_string(text)[0]
    except pp.ParseException as error:
        raise InputError([mistakes.describe_in_term(text, error.loc, error.msg)]) from None
    check_nesting(term)
    return term
