"""Turns the grammar's "expected X here" into a message that names the likely cause."""

import re
import unicodedata

from rewrite_engine.ir.diagnostics import Diagnostic
from rewrite_engine.ir.phrases import did_you_mean
from rewrite_engine.syntax import outline
from rewrite_engine.syntax.elements import skip_space
from rewrite_engine.syntax.outline import CLOSERS, NAME, Outline, line_end, line_start
from rewrite_engine.syntax.statements import A_STATEMENT, END_OF_STATEMENT

# A quoted token is cut here, since the excerpt shows the rest.
_SHOWN_LENGTH = 40

_TOKEN = rf"{NAME}|\w+|=+>|-+>|[=!]==?|:=|&&|\|\||/[/*]|\*\*|\.\.\.?|(?s:.){outline.FILLER}*|"
_GRAPH_FILES = (
    ("JSON", rf"\s*(?:\[\s*)?\{{\s*{outline.STRING}\s*:"),
    (
        "MLIR",
        rf"\s*(?:%[\w:]+\s*=|(?:builtin\.)?module\s*(?:[{{@]|attributes)|func\.func\s+[@p]"
        rf"|{outline.STRING}\(\)\s*(?:<\{{|\(\{{))",
    ),
)
_RULE_FORM = "a rule is `PATTERN => RESULT`, then any `where`, `let` and `for` clauses"
_TERM_FORM = "a term is one expression, like `add(mul(x: i32, 2), y)`, then any `let` clauses"
_COMMENT = "a comment starts with `#`"
_ARROW = "the arrow of a rule is `=>`"

# Advice by what was expected and what was found; then by what was found; then by what was expected.
_FOR_BOTH = {
    ("`=`", "=="): "a definition takes one `=`",
    ("`=`", "=>"): "a definition takes `=`",
    ("`=`", ":"): "a definition takes `=`, and no type before it",
    ("`:`", "="): "write `:` here",
    ("`:`", "-"): "a name cannot hold `-`; use `_`",
    ("`=>`", "where"): "clauses follow the result: `PATTERN => RESULT where GUARD`",
    ("`]`", ","): "a subscript takes one index; write `[i][j]`",
    ("an expression", "*"): "a list is spread with dots after it: `xs...`",
    ("an expression", "=>"): "the pattern or an operand is missing before this arrow",
    ("an expression", "?"): "test for a dynamic size with `known(d)`",
    (
        END_OF_STATEMENT,
        "=>",
    ): "a rule has one `=>`; to compare, write `>=`",
    ("`=>`", "("): "a call's `(` stands on the line of its name",
    ("`:`", ","): "each entry has a colon, as in `{key: value}`; a list is `[a, b]`",
    (END_OF_STATEMENT, ","): "join guards with `and`, and put several results in a list: `[a, b]`",
    (END_OF_STATEMENT, "("): "only a name can be called",
    (END_OF_STATEMENT, "..."): "`...` spreads a list inside a call or a list",
}
_FOR_FOUND = {
    **dict.fromkeys(("->", "-->", "==>", "→", "⇒", "⟹"), _ARROW),
    **dict.fromkeys(("=", "==="), "to compare, write `==`; to name a value, write `let NAME = ...`"),
    **dict.fromkeys("“”‘’„`", "use straight quotes: \" or '"),
    **dict.fromkeys(("//", "/*"), _COMMENT),
    **dict.fromkeys(("..", "…"), "a spread is three dots: `xs...`"),
    **dict.fromkeys("−–—", "write `-`"),
    **dict.fromkeys(")]}", "no bracket is open here"),
    **dict.fromkeys(("!==", "≠"), "write `!=`"),
    **dict.fromkeys("%$", "a variable is a plain name, like `x`"),
    "≤": "write `<=`",
    "≥": "write `>=`",
    "&&": "write `and`",
    "||": "write `or`",
    "!": "write `not`; a dialect's type is `!dialect.name`",
    "?": "a choice is written `a if condition else b`",
    ".": "there is no attribute access; use a function, like `shape(x)`, or a pattern, like `f(x, axis=a)`",
    "@": "`@` names what a pattern matches, and follows a plain name: `v @ f(x)`",
    "\\": "a statement can go on in the next line without a backslash",
    "\0": "save the file as UTF-8 text",
}
_FOR_EXPECTED = {
    "`=>`": _RULE_FORM,
    "`=>` or `unchanged`": "write `expect TERM => TERM` or `expect TERM unchanged`",
    "`else`": "a choice is `a if condition else b`; a guard is `where condition`",
    "`in`": "a loop is `for NAME in LIST`",
    "the rule's name": "write `rule NAME: PATTERN => RESULT`, or the rule alone",
    "a string": 'put it in quotes, as in `import "other.rules"`',
    "a type": "a type is a name like `i32` or `T`, a literal like `tensor<?xf32>`, or a call like `elem(x)`",
    "an attribute kind": 'kinds look like `int`, `array<i64>` or `enum("a", "b")`',
    "a whole number": "as in `rule NAME priority 2:`",
}
_FOR_STATEMENT = {
    "rule": "a named rule is `rule NAME [priority N] [inexact]: PATTERN => RESULT`",
    "use": "write `use DIALECT, ...`",
    "import": 'write `import "PATH"`, one for each file',
    "def": "write `def NAME(PARAMETER, ...) = EXPRESSION`",
    "op": "a declaration is `op NAME(OPERAND, ...) {NAME: KIND, ...} -> RESULT TRAIT ...`",
    "expect": _FOR_EXPECTED["`=>` or `unchanged`"],
    "attribute": "write `attribute NAME = KIND`",
    "dialect": "write `dialect NAME [shares DIALECT] [constant OP] [encodes KIND as KIND]`, in that order",
}


def graph_file(text: Outline, start: int) -> Diagnostic | None:
    """The one message for a graph that was given in place of rules, if the statement at `start` is one."""
    for kind, pattern in _GRAPH_FILES:
        if re.compile(r"(?:\s*//[^\n]*\n)*" + pattern).match(text, start):
            advice = f"{_RULE_FORM}; were the rules and the graph swapped?"
            return Diagnostic(
                f"this looks like {kind}, not rules", text.span(start, _end(text, start)), advice
            )
    return None


def describe_in_term(text: Outline, position: int, expected: str) -> Diagnostic:
    """The message for a term in which `expected` is missing at `position`."""
    diagnostic = describe(text, skip_space(text, 0), position, expected)
    return diagnostic._replace(help=_TERM_FORM) if diagnostic.help == _RULE_FORM else diagnostic


def describe(text: Outline, start: int, position: int, expected: str) -> Diagnostic:
    """The message for the statement at `start`, where `expected` is missing at `position`."""
    return (
        _slash_comment(text, start, position)
        or _unclosed_literal(text, position)
        or _unclosed_bracket(text, position)
        or _swallowed_pattern(text, start, position, expected)
        or _unexpected(text, start, position, expected)
    )


def _end(text: Outline, position: int) -> int:
    token = re.compile(_TOKEN).match(text, position)
    return token.end() if token else position


def _token(text: Outline, position: int) -> str:
    return text.source.text[position : _end(text, position)]


def _slash_comment(text: Outline, start: int, position: int) -> Diagnostic | None:
    """`//` divides, so such a comment fails only at its second word."""
    slashes = text.rfind("//", max(start, line_start(text, position)), position + 2)
    if slashes < 0:
        return None
    is_prose = re.compile(r"//+\s*\w+(?:[ \t]+[A-Za-z]|[,.:'»]|\s*\Z)").match(text, slashes)
    if outline.starts_line(text, slashes) or (
        is_prose and not text.open_brackets and position < is_prose.end()
    ):
        return Diagnostic("`//` does not start a comment", text.span(slashes, slashes + 2), _COMMENT)
    return None


def _unclosed_literal(text: Outline, position: int) -> Diagnostic | None:
    if text.startswith(outline.OPEN_STRING_MARK, position):
        advice = f"end it with {text.source.text[position]} on the same line"
        return Diagnostic("this string is never closed", text.span(position, _end(text, position)), advice)
    if text.startswith(outline.OPEN_TYPE_MARK, position):
        span = text.span(position, text.source.text.index("<", position) + 1)
        return Diagnostic("this type's `<` is never closed", span, "end the type with `>`")
    return None


def _unclosed_bracket(text: Outline, position: int) -> Diagnostic | None:
    if not text.open_brackets:
        return None
    opener = text.open_brackets[-1]
    bracket, closer = text[opener], CLOSERS[text[opener]]
    if bracket == "<" or opener in text.brackets.ends or text.startswith(outline.STRAY, position):
        return None
    rest_of_line = text[position : line_end(text, position)]
    if rest_of_line.count(closer) > rest_of_line.count(bracket) and not rest_of_line.startswith(tuple(")]}")):
        return None
    advice = f"add the missing `{closer}`"
    return Diagnostic(f"this `{bracket}` is never closed", text.span(opener, opener + 1), advice)


def _swallowed_pattern(text: Outline, start: int, position: int, expected: str) -> Diagnostic | None:
    """A statement that stops short takes the next rule's pattern for its operand, and fails at the arrow."""
    line = line_start(text, position)
    if expected != END_OF_STATEMENT or line <= start or not text.startswith("=>", position):
        return None
    if re.compile(rf"[ \t]*{NAME}[(@]").match(text, line) and "=>" not in text[line:position]:
        return _stops_short(text, start, line, "an expression", _RULE_FORM)
    return None


def _stops_short(text: Outline, start: int, position: int, expected: str, advice: str) -> Diagnostic:
    """The fault is where this statement stops, not in the sound one after it."""
    end = start + len(text[start:position].rstrip())
    return Diagnostic(
        f"expected {expected} after this", text.span(_last_token(text, start, end), end), advice
    )


def _unexpected(text: Outline, start: int, position: int, expected: str) -> Diagnostic:
    found = _token(text, position)
    advice = _advice(text, start, position, expected)
    is_next_statement = position > start and (not found or _starts_statement(text, position))
    if is_next_statement and expected != END_OF_STATEMENT:
        return _stops_short(text, start, position, expected, advice)
    span = text.span(position, position + len(found))
    if expected in (END_OF_STATEMENT, A_STATEMENT) and not found.isidentifier():
        return Diagnostic(f"unexpected {_shown(found)}", span, advice)
    return Diagnostic(f"expected {expected}, found {_shown(found)}", span, advice)


def _starts_statement(text: Outline, position: int) -> bool:
    return outline.starts_line(text, position) and text[position].isalpha()


def _last_token(text: Outline, start: int, end: int) -> int:
    tokens = re.compile(_TOKEN).finditer(text, max(start, line_start(text, end)), end)
    return max((token.start() for token in tokens if token[0].strip()), default=start)


def _shown(token: str) -> str:
    if not token:
        return "the end of the text"
    if len(token) == 1 and not token.isalnum() and not (token.isascii() and token.isprintable()):
        return f"`{token}` ({unicodedata.name(token, f'U+{ord(token):04X}').lower()})"
    return f"`{token[:_SHOWN_LENGTH]}`"


def _advice(text: Outline, start: int, position: int, expected: str) -> str:
    found, first_word = _token(text, position), text[start : _end(text, start)]
    between_statements = expected in (A_STATEMENT, END_OF_STATEMENT)
    if expected.startswith("`=>`") and found in ("=", "==", ":=", "~"):
        return _ARROW
    if first_word == "op" and found in ("=>", "->"):
        return _FOR_STATEMENT["op"]
    if found.startswith(('"', "'")) and text.source.text.startswith(found[0] * 3, position - 2):
        return "there are no triple quotes; a rule is documented by the `#` comment above it"
    if specific := _FOR_BOTH.get((END_OF_STATEMENT if between_statements else expected, found)):
        return specific
    if between_statements and found.isidentifier() and (advice := _misplaced_word(found)):
        return advice
    if text.open_brackets and found == "=>":
        return "`=>` is the arrow of a rule; to compare, write `>=`"
    if text.open_brackets and found in (")", "]", "}", ","):
        return _FOR_EXPECTED.get(expected, f"something is missing before this `{found}`")
    if found in _FOR_FOUND and not (found == "=" and first_word == "op"):
        return _FOR_FOUND[found]
    if expected.startswith("`,`") and first_word != "op":
        return "put a comma between items"
    return _FOR_EXPECTED.get(expected) or _FOR_STATEMENT.get(first_word, _RULE_FORM)


def _misplaced_word(word: str) -> str | None:
    if word in outline.CLAUSE_WORDS:
        return f"`{word}` belongs after the result of a rule, with no `;` before it"
    if word in outline.TRAITS:
        return f"`{word}` belongs at the end of an `op` declaration"
    if word in ("when", "if", "unless"):
        return "a guard starts with `where`"
    known = (*outline.STATEMENT_WORDS, *outline.CLAUSE_WORDS, *outline.TRAITS, "and", "or")
    return did_you_mean(word[:_SHOWN_LENGTH].lower(), known, cutoff=0.7)
