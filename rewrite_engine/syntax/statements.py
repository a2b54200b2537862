"""The grammar of rules, terms and the other statements."""

from rewrite_engine.ir.diagnostics import Span, input_error
from rewrite_engine.syntax import literals, tree
from rewrite_engine.syntax.comments import comment_above
from rewrite_engine.syntax.declarations import DECLARATIONS
from rewrite_engine.syntax.elements import (
    Choice,
    Node,
    Repeat,
    Terminal,
    comma,
    group,
    listed,
    separated,
    symbol,
)
from rewrite_engine.syntax.expressions import (
    after,
    equals,
    expression,
    introduced,
    loop_head,
    name,
    string_value,
    variable,
)
from rewrite_engine.syntax.outline import (
    CLAUSE_WORDS,
    NAME,
    STATEMENT_WORDS,
    STRING,
    STRING_MARK,
    TYPE_MARK,
    words,
)

Clause = tree.Where | tree.Let | tree.Loop
Body = tuple[tree.Expression, tree.Expression, tuple[Clause, ...]]

A_STATEMENT = "a rule or another statement"
END_OF_STATEMENT = "the end of the statement"


def _priority(span: Span) -> tree.Literal:
    priority = literals.number(span)
    if not isinstance(priority.value, int):
        raise input_error("a priority is a whole number", span, "as in `rule NAME priority 2:`")
    return priority


def _rule(span: Span, body: Body) -> tree.Rule:
    return tree.Rule(span, comment_above(span), None, 0, False, *body)


def _named_rule(
    span: Span, rule_name: tree.Name, options: tuple[tree.Literal | tree.Name, ...], body: Body
) -> tree.Rule:
    priorities = [option for option in options if isinstance(option, tree.Literal)]
    if len(priorities) > 1:
        raise input_error("this rule already has a priority", priorities[1].span, "keep one of them")
    priority = priorities[0].value if priorities else 0
    assert isinstance(priority, int)
    return tree.Rule(span, comment_above(span), rule_name, priority, len(options) > len(priorities), *body)


_let = introduced("let", variable + equals + expression, tree.Let)
_clauses = Repeat(
    introduced("where", expression, tree.Where),
    _let,
    introduced("for", loop_head + expression, lambda span, target, items: tree.Loop(span, target, items, ())),
)
_body = group(expression + symbol("=>") + expression + group(_clauses))
_options = Repeat(
    after("priority", Terminal(f"[-+]?(?:{literals.NUMBER})", "a whole number", _priority)),
    (words("inexact"), name),
)
_header = Terminal(NAME, "the rule's name", literals.name) + group(_options) + symbol(":")

term = Node(expression + group(Repeat(_let)), tree.Term)
_outcome = Choice(
    "`=>` or `unchanged`",
    ("=>", symbol("=>") + term),
    (words("unchanged"), Terminal(NAME, "`unchanged`", lambda _: None)),
)
_parameters = group(listed("(", ("", variable + comma("("))))

# Anything that could be meant as a pattern; the checker says why `0 => x` or `x => y` is not one.
_PATTERN = rf"(?!{words(*CLAUSE_WORDS)}){NAME}\s*(?:[(@:\[+*]|=>|-)|not\b|[-(\[\d{STRING_MARK}{TYPE_MARK}]"
_ANOTHER = rf"{words(*STATEMENT_WORDS)}|{NAME}[ \t]*[(@]|{STRING}[ \t]*\("
# Indented text that starts no statement is a broken part of the one before it.
_NEW_LINE = rf"^[\r\n](?:(?:\s*\n)?\S|\s*(?:{_PATTERN}))"

statement = Choice(
    A_STATEMENT,
    introduced("rule", _header + _body, _named_rule),
    introduced("expect", term + _outcome, tree.Expect),
    introduced("use", group(separated(name)), tree.Use),
    introduced("import", string_value, tree.Import),
    introduced("def", variable + _parameters + equals + expression, tree.Def),
    *DECLARATIONS,
    (_PATTERN, Node(_body, _rule)),
) + Choice(END_OF_STATEMENT, (_NEW_LINE, None), (rf";|\Z|{_ANOTHER}", None))
