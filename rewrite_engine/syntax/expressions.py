"""The grammar of expressions, which patterns, results, guards and constraints all are."""

from collections.abc import Callable

import pyparsing as pp

from rewrite_engine.ir.diagnostics import Span
from rewrite_engine.syntax import containers, literals, precedence, tree
from rewrite_engine.syntax.elements import (
    Bracketed,
    Case,
    Choice,
    Node,
    Repeat,
    Terminal,
    comma,
    group,
    listed,
    maybe,
    symbol,
)
from rewrite_engine.syntax.outline import (
    CLAUSE_WORDS,
    CLOSERS,
    KEYWORDS,
    NAME,
    OPERATOR_WORDS,
    STRING,
    STRING_MARK,
    SYMBOL_OPERATOR,
    TRAITS,
    TYPE,
    TYPE_MARK,
    WORD_END,
    words,
)

DOTS = r"\.\.\."
VARIABLE = rf"[A-Za-z_]\w*{WORD_END}"


def keyword(word: str) -> Terminal:
    return Terminal(words(word), f"`{word}`")


def after(word: str, rest: pp.ParserElement) -> Case:
    """The case of a keyword and what follows it."""
    return words(word), keyword(word) + rest


def introduced(word: str, rest: pp.ParserElement, build: Callable[..., object]) -> Case:
    """The case of a node that starts with a keyword."""
    return words(word), Node(keyword(word) + rest, build)


name = Terminal(NAME, "a name", literals.name)
variable = Terminal(VARIABLE, "a name", literals.name)
name_or_quoted = Choice(
    "a name", (STRING_MARK, Terminal(STRING, "a string", literals.quoted_name)), ("", name)
)
string_value = Terminal(STRING, "a string", literals.string_value)
equals = Terminal("=(?![=>])", "`=`")
dots = Terminal(DOTS, "`...`", containers.Dots)
lone_dots = Terminal(DOTS, "`...`", lambda span: tree.Spread(span, None))

expression = pp.Forward()
# Directly inside a subscript or a dictionary, `:` is not an annotation.
_unannotated = pp.Forward()
# The `if` after a comprehension's list starts a filter.
_unconditional = pp.Forward()
_target = pp.Forward()

_kept_comma = Terminal(",", "`,`", containers.Comma)
_more_targets = Repeat((rf",\s*(?:[)\]]|{words('in')})", _kept_comma), (",", _kept_comma + _target))
_targets_in = Node(_target + _more_targets, containers.parenthesised)
_target <<= Choice(
    "a name",
    (r"\(", Node(Bracketed("(", _targets_in), containers.parenthesised)),
    (r"\[", Node(Bracketed("[", _target + _more_targets), containers.list_of)),
    ("", variable),
)
loop_head = _targets_in + keyword("in")
_filters = group(Repeat(after("if", _unconditional)))
_loops = Repeat(introduced("for", loop_head + _unconditional + _filters, tree.Loop), nesting=True)


def _item_end(opener: str, separator: Terminal, *more: Case) -> Choice:
    closer = CLOSERS[opener]
    return Choice(f"`,` or `{closer}`", (",", separator), (rf"\{closer}", None), *more)


def _items(opener: str, separator: Terminal) -> tuple[Case, Case]:
    end = _item_end(opener, separator)
    tail = _item_end(opener, separator, (DOTS, dots + end), (words("for"), _loops + end))
    return (DOTS, lone_dots + end), ("", expression + tail)


def _keyword(span: Span, key: tree.Name | None, value: tree.Expression) -> tree.Keyword:
    return tree.Keyword(span, key and key.name, value)


_LAST_IN_ARGUMENT = r"\s*(?:,|(?=\)))"
_arguments = listed(
    "(",
    # Most arguments are one name or integer, which needs none of the machinery for operators.
    (NAME + _LAST_IN_ARGUMENT, Terminal(NAME, "a name", literals.name_or_value, then=_LAST_IN_ARGUMENT)),
    (r"\d+" + _LAST_IN_ARGUMENT, Terminal(r"\d+", "a number", literals.number, then=_LAST_IN_ARGUMENT)),
    (rf"(?:{NAME}|{STRING})\s*=(?![=>])", Node(name_or_quoted + equals + expression, _keyword) + comma("(")),
    (r"\*\*", Node(Terminal(r"\*\*", "`**`", lambda _: None) + expression, _keyword) + comma("(")),
    *_items("(", symbol(",")),
)
_entry_tail = _item_end("{", symbol(","), (words("for"), _loops + comma("{")))
_entry = _unannotated + symbol(":") + _unannotated + _entry_tail
_NOT = words("not") + r"(?!\s*(?:[,)\]}:]|=>|\Z))"
_PREFIX = rf"-(?!>)|[+~]|{_NOT}"
_NAMING = rf"{VARIABLE}\s*@"
_FOLLOWS_OPERAND = words(*OPERATOR_WORDS, *CLAUSE_WORDS, *TRAITS, "unchanged", "hint")
# Any word can be a name, but here it plainly starts the next clause or statement, and an operand is missing.
_NEXT_PART = rf"{words(*KEYWORDS)}[ \t]+(?!{_FOLLOWS_OPERAND})[\w{STRING_MARK}]"
_PRIMARIES: tuple[Case, ...] = (
    (rf"(?:{NAME}|{STRING})[ \t]*\(", Node(name_or_quoted + _arguments, containers.call)),
    (rf"(?!{_NEXT_PART})[A-Za-z_]", Terminal(NAME, "a name", literals.name_or_value)),
    (r"\.?\d", Terminal(literals.NUMBER, "a number", literals.number)),
    (STRING_MARK, Terminal(STRING, "a string", literals.string)),
    (TYPE_MARK, Terminal(TYPE, "a type", literals.type_literal)),
    (r"\(", Node(listed("(", *_items("(", _kept_comma)), containers.parenthesised)),
    (r"\[", Node(listed("[", *_items("[", symbol(","))), containers.list_of)),
    (r"\{", Node(listed("{", ("", _entry)), containers.dict_of)),
)
_primary = Choice("an expression", *_PRIMARIES)
_prefixes = Repeat(
    (_NAMING, Terminal(VARIABLE, "a name", precedence.naming, then=r"\s*@")),
    (_PREFIX, Terminal("[-+~]|not", "an operator", precedence.prefix)),
    nesting=True,
)
_operand = Choice("an expression", (f"{_NAMING}|{_PREFIX}", _prefixes + _primary), *_PRIMARIES)

_bound = maybe((r"(?![:\]])", _unannotated))
_slice_end = symbol(":") + _bound + maybe((":", symbol(":") + _bound))
_bounds = Choice(
    "an index",
    (":", _bound + _slice_end),
    (r"(?!\])", _unannotated + Choice("`]`", (":", _slice_end), ("", None))),
)
_SUBSCRIPT: Case = (r"^\[", Node(group(Bracketed("[", _bounds)), precedence.Subscript))

_type = Node(
    Choice("a type", (rf"[A-Za-z_({TYPE_MARK}]", _primary)) + Repeat(_SUBSCRIPT, nesting=True),
    precedence.fold,
)
_ANNOTATION: Case = (":", Node(symbol(":") + _type, precedence.Annotation))

_OPERATOR = rf"{SYMBOL_OPERATOR}|is\s+{_NOT}|not\s+{words('in')}|{words('and', 'or', 'in', 'is')}"
_INFIX: Case = (_OPERATOR, Terminal(_OPERATOR, "an operator", precedence.infix) + _operand)


def _chain(*more: Case) -> Node:
    """Operands and operators in a flat run; nesting one level per precedence would be many times slower."""
    return Node(_operand + Repeat(_SUBSCRIPT, _INFIX, *more, nesting=True), precedence.fold)


def _if_else(condition: pp.ParserElement) -> Case:
    return words("if"), Node(keyword("if") + condition + keyword("else"), precedence.conditional) + _operand


_unconditional <<= _chain(_ANNOTATION)
expression <<= _chain(_ANNOTATION, _if_else(_unconditional))
_unannotated <<= _chain(_if_else(_chain()))
