import pytest

from rewrite_engine.ir.diagnostics import InputError, Source
from rewrite_engine.syntax.parser import parse_file, parse_term


def unmarked(text):
    """The source without the marks ⟦ and ⟧, and the range that they enclose."""
    source = Source("bad.rules", text.replace("⟦", "").replace("⟧", ""))
    return source, (text.index("⟦"), text.index("⟧") - 1)


MISTAKES = [
    ("f(x) ⟦->⟧ x", "expected `=>`, found `->`", "the arrow of a rule is `=>`"),
    ("rule a:\n  f(x) ⟦->⟧\n  g(x)", "expected `=>`, found `->`", "the arrow of a rule is `=>`"),
    ("f(x) ⟦=⟧ x", "expected `=>`, found `=`", "the arrow of a rule is `=>`"),
    ("f(x) ⟦→⟧ x", "expected `=>`, found `→` (rightwards arrow)", "the arrow of a rule is `=>`"),
    ("f(x⟦)⟧", "expected `=>` after this", "PATTERN => RESULT"),
    ("f(x) ⟦=>⟧", "expected an expression after this", "PATTERN => RESULT"),
    ("f(x) ⟦=>⟧\n  where c > 1", "expected an expression after this", "PATTERN => RESULT"),
    ("f(x) => x where a ⟦+⟧ # more", "expected an expression after this", "PATTERN => RESULT"),
    ("f(x) ⟦where⟧ c => x", "expected `=>`, found `where`", "clauses follow the result"),
    ("f\n⟦(⟧x) => x", "expected `=>`, found `(`", "on the line of its name"),
    ("f(x) => x where a ⟦=⟧ 1", "unexpected `=`", "write `==`"),
    ("f(x) => x where a ⟦&&⟧ b", "unexpected `&&`", "write `and`"),
    ("f(x) => x where a\n  ⟦||⟧ b", "unexpected `||`", "write `or`"),
    ("f(x) => x where ⟦!⟧g(x)", "expected an expression, found `!`", "write `not`"),
    ("f(x) => x where a ⟦=>⟧ b", "unexpected `=>`", "write `>=`"),
    ("f(x) => x where (a ⟦=>⟧ b)", "expected `,` or `)`, found `=>`", "write `>=`"),
    ("f(x) => x where a⟦,⟧ b", "unexpected `,`", "join guards with `and`"),
    ("f(x) => a ⟦?⟧ b : c", "unexpected `?`", "`a if condition else b`"),
    ("f(x) => x if c > ⟦1⟧", "expected `else` after this", "`where condition`"),
    ("f(x) => x ⟦when⟧ c", "expected the end of the statement, found `when`", "starts with `where`"),
    ("f(x) => x\n  ⟦wher⟧ c", "expected the end of the statement, found `wher`", "did you mean `where`?"),
    ("f(x) => x where (c)⟦.⟧__class__", "unexpected `.`", "no attribute access"),
    ("f(x) => g(x)⟦(⟧y)", "unexpected `(`", "only a name can be called"),
    ("f(x) => x let a ⟦==⟧ 1", "expected `=`, found `==`", "one `=`"),
    ("f(x) => x for a ⟦[⟧1]", "expected `in`, found `[`", "`for NAME in LIST`"),
    ("f(x) => x ⟦\\⟧\n  where c", "unexpected `\\`", "without a backslash"),
    ("⟦//⟧ a comment", "`//` does not start a comment", "starts with `#`"),
    ("f(x) => x ⟦//⟧ drop it", "`//` does not start a comment", "starts with `#`"),
    ("f(x) => x ⟦//⟧ don't", "`//` does not start a comment", "starts with `#`"),
    ("f(x) => x where a // b ⟦=⟧ 1", "unexpected `=`", "write `==`"),
    ("⟦/*⟧ a\n  comment */", "unexpected `/*`", "starts with `#`"),
    ('""⟦"doc"⟧""', 'expected `=>`, found `"doc"`', "no triple quotes"),
    ("f⟦(⟧g(x) => x", "this `(` is never closed", "add the missing `)`"),
    ("f(x) => g⟦(⟧x\n  where c", "this `(` is never closed", "add the missing `)`"),
    ("f(⟦[⟧x) => x", "this `[` is never closed", "add the missing `]`"),
    ("op f(x) ⟦{⟧a: int -> T", "this `{` is never closed", "add the missing `}`"),
    ("f(x)⟦)⟧ => x", "expected `=>`, found `)`", "no bracket is open"),
    ("f(x ⟦y⟧) => x", "expected `,` or `)`, found `y`", "put a comma"),
    ("f(\n  g(x) ⟦y⟧,\n  h(x)\n) => x", "expected `,` or `)`, found `y`", "put a comma"),
    ("f(x) => g(a for a in b ⟦k⟧=1)", "expected `,` or `)`, found `k`", "put a comma"),
    ("f(x,⟦,⟧y) => x", "expected an expression, found `,`", "something is missing"),
    ("f(⟦*⟧xs) => x", "expected an expression, found `*`", "`xs...`"),
    ("f(xs⟦..⟧) => x", "expected `,` or `)`, found `..`", "three dots"),
    ("f(⟦%⟧x) => x", "expected an expression, found `%`", "a plain name"),
    ("f(a=1, ⟦x⟧) => x", "an operand cannot follow an attribute", "operands first"),
    ("f(x) => g(a, b ⟦for b in c⟧)", "a comprehension must be the only item in its brackets", "of its own"),
    ("f(x: A⟦: B⟧) => x", "this value already has a type", "one `: TYPE`"),
    ("f(x) => x[1⟦,⟧ 2]", "expected `]`, found `,`", "`[i][j]`"),
    ("f(a=⟦“⟧b”) => x", "expected an expression, found `“` (left double quotation mark)", "straight quotes"),
    ('f(a=⟦"b) => x⟧', "this string is never closed", 'end it with "'),
    (r'f(a="a⟦\xZ⟧") => x', "this escape names no character", r"`\x41`"),
    (r'f(a="⟦\ud800⟧") => x', "this escape names no character", r"`\x41`"),
    ("f(⟦007⟧) => x", "`007` is not a number", "leading zeros"),
    ("f(⟦1i32⟧) => x", "`1i32` is not a number", "`1: i32`"),
    ("f(⟦1e999⟧) => x", "this number is too large for a float", "`inf`"),
    ("f(x: ⟦tensor<4xf33>⟧) => x", "bad type: `f33` is not a type", "as in MLIR"),
    ("f(x: ⟦tensor<⟧4xf32) => x", "this type's `<` is never closed", "end the type with `>`"),
    ("f(x: ⟦3⟧) => x", "expected a type, found `3`", "`i32`"),
    ("rule a ⟦f⟧(x) => x", "expected `:`, found `f`", "`rule NAME"),
    ("rule my⟦-⟧rule: f(x) => x", "expected `:`, found `-`", "use `_`"),
    ("rule⟦:⟧ f(x) => x", "expected the rule's name, found `:`", "`rule NAME"),
    ("rule a priority ⟦1.5⟧: f(x) => x", "a priority is a whole number", "priority 2"),
    ("rule a priority 1 priority ⟦2⟧: f(x) => x", "this rule already has a priority", "keep one"),
    ("⟦rules⟧ a: f(x) => x", "expected a rule or another statement, found `rules`", "did you mean `rule`?"),
    ("import ⟦other⟧", "expected a string, found `other`", "in quotes"),
    ("def f(x)⟦:⟧ x", "expected `=`, found `:`", "takes `=`"),
    ("expect f(x⟦)⟧", "expected `=>` or `unchanged` after this", "`expect TERM unchanged`"),
    ("op f(x) ⟦=>⟧ T", "unexpected `=>`", "-> RESULT"),
    (
        "op f(x)\n  ⟦puer⟧\n  means x",
        "expected the end of the statement, found `puer`",
        "did you mean `pure`?",
    ),
    ("op f(⟦x?...⟧)", "an operand cannot have both `?` and `...`", "already allows none"),
    ("op f() {a: ⟦3⟧}", "expected an attribute kind, found `3`", "`array<i64>`"),
    ('attribute a = flags(all="x", all=⟦"y"⟧)', "`all` is given twice", "one word"),
]


@pytest.mark.parametrize(("text", "message", "advice"), MISTAKES)
def test_one_mistake_gives_one_message(text, message, advice):
    source, place = unmarked(text)
    _, (diagnostic,) = parse_file(source)
    assert diagnostic.message == message
    assert (diagnostic.span.start, diagnostic.span.end) == place
    assert advice in diagnostic.help


@pytest.mark.parametrize("sound", ["rule ok: g(x) => x", "g(x) => x", "and(x, x) => x", "op ok(x)"])
def test_all_mistakes_are_found_in_one_run(sound):
    text = "".join(f"{unmarked(text)[0].text}\n{sound}\nuse a;\n" for text, _, _ in MISTAKES)
    statements, diagnostics = parse_file(Source("bad.rules", text))
    assert [diagnostic.message for diagnostic in diagnostics] == [message for _, message, _ in MISTAKES]
    assert [statement.span.text for statement in statements].count("use a") == len(MISTAKES)


@pytest.mark.parametrize("separator", ["\n", "\r\n", "; "])
def test_broken_rules_in_a_row(separator):
    text = separator.join(["a(x) -> x", "b(x) -> x", "c(x) => x", "v @ d(x) = x"])
    (rule,), diagnostics = parse_file(Source("bad.rules", text))
    assert rule.span.text == "c(x) => x"
    assert [diagnostic.span.text for diagnostic in diagnostics] == ["->", "->", "="]


def test_a_message_in_full():
    _, (diagnostic,) = parse_file(Source("bad.rules", "use arith\n\taddi(x, 0) -> x\n"))
    assert str(diagnostic).splitlines() == [
        "error: expected `=>`, found `->`",
        " --> bad.rules:2:13",
        "  |",
        "2 |     addi(x, 0) -> x",
        "  |                ^^",
        "  = help: the arrow of a rule is `=>`",
    ]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ('{\n  "nodes": [\n    {"op": "add"}\n  ]\n}', "JSON"),
        ('[{"op": "add"}]', "JSON"),
        ("// RUN: opt\n// more\nmodule {\n  call(x)\n}", "MLIR"),
        ('#map = affine_map<() -> ()>\n"builtin.module"() ({\n}) : () -> ()', "MLIR"),
        ("func.func @f(%x: i32) {\n  return\n}\nfunc.func @g() {\n}", "MLIR"),
        ('%0 = "a.b"() : () -> i32\n"a.c"(%0) : (i32) -> ()', "MLIR"),
    ],
)
def test_a_graph_in_place_of_rules(text, kind):
    statements, (diagnostic,) = parse_file(Source("graph", text))
    assert (statements, diagnostic.message) == ((), f"this looks like {kind}, not rules")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("⟦⟧", "expected an expression, found the end of the text"),
        ("add⟦(⟧x, 1", "this `(` is never closed"),
        ("add(x, 1) ⟦=>⟧ x", "expected the end of the term, found `=>`"),
        ("add(x, ⟦0b2⟧)", "`0b2` is not a number"),
    ],
)
def test_mistake_in_a_term(text, message):
    source, place = unmarked(text)
    with pytest.raises(InputError) as raised:
        parse_term(source)
    (diagnostic,) = raised.value.diagnostics
    assert (diagnostic.message, (diagnostic.span.start, diagnostic.span.end)) == (message, place)
    assert "PATTERN" not in diagnostic.help
