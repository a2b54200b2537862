import pytest
from support.syntax_trees import show, statements_of

from rewrite_engine.ir.diagnostics import Source
from rewrite_engine.syntax.outline import KEYWORDS
from rewrite_engine.syntax.parser import parse_term


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ("f(x) => x", "Rule('' None 0 False f(x) x [])"),
        ("rule a priority -2 inexact: f(x) => erase", "Rule('' a -2 True f(x) erase [])"),
        ("rule a inexact priority 3: f(x) => x", "Rule('' a 3 True f(x) x [])"),
        ("rule priority: rule(x) => x", "Rule('' priority 0 False rule(x) x [])"),
        ("rule not: not(x)[0] => x", "Rule('' not 0 False Index(not(x) 0) x [])"),
        (
            "f(x: tensor<f32>): tensor<f32>=>x",
            "Rule('' None 0 False Annotated(f(Annotated(x tensor<f32>)) tensor<f32>) x [])",
        ),
        (
            "f(x) => y for f, u in ops() let y = g(u) where (a + b) > 1 for (g) in [h] where(c)",
            "Rule('' None 0 False f(x) y [Loop(ListOf([f u]) ops() []) Let(y g(u)) "
            "Where(Compare([Binary(+ a b) 1] [>])) Loop(g ListOf([h]) []) Where(c)])",
        ),
        (
            "f(x) => x where a\n  and (b)\n  or(c)",
            "Rule('' None 0 False f(x) x [Where(Binary(or Binary(and a b) c))])",
        ),
        ("use arith, my.ext", "Use([arith my.ext])"),
        ("import '@arith'", "Import(@arith)"),
        ("def twice(a, b,) = a + b", "Def(twice [a b] Binary(+ a b))"),
        ("def none() = []", "Def(none [] ListOf([]))"),
        ("expect f(x: i32) unchanged", "Expect(Term(f(Annotated(x i32)) []) None)"),
        ("expect (a, b) => a", "Expect(Term(ListOf([a b]) []) Term(a []))"),
        ("expect and(x, x) => x", "Expect(Term(and(x x) []) Term(x []))"),
        ("expect f(a) let a = g() => b let b = h()", "Expect(Term(f(a) [Let(a g())]) Term(b [Let(b h())]))"),
        ("op gelu(x)", "OpDeclaration('' [gelu] [SlotDeclaration(x one None)] [] None [])"),
        ('op op, "a b", d.and() -> ()', "OpDeclaration('' [op a b d.and] [] [] [] [])"),
        (
            "attribute rows = list<list<int>>",
            "KindDeclaration(rows Kind(list Kind(list Kind(int None [] None [] None) "
            "[] None [] None) [] None [] None))",
        ),
        ("dialect chlo constant stablehlo.constant", "DialectDeclaration(chlo None stablehlo.constant [])"),
    ],
)
def test_statement_has_this_tree(text, want):
    (statement,) = statements_of(text)
    assert show(statement) == want
    assert statement.span.text == text


def slots(declared):
    return [(slot.name, slot.count_, slot.constraint and slot.constraint.span.text) for slot in declared]


def test_operands():
    (op,) = statements_of("op f(a, b: ~T & int, cs..., ds: with_elem(T, i1) | i1..., e?, in?: index,)")
    assert slots(op.operands) == [
        ("a", "one", None),
        ("b", "one", "~T & int"),
        ("cs", "variadic", None),
        ("ds", "variadic", "with_elem(T, i1) | i1"),
        ("e", "optional", None),
        ("in", "optional", "index"),
    ]


@pytest.mark.parametrize(
    ("results", "want"),
    [
        ("T", [("one", "T")]),
        ("()", []),
        ("...", [("variadic", None)]),
        ("(A, B)", [("one", "A"), ("one", "B")]),
        ("(A, Bs...)", [("one", "A"), ("variadic", "Bs")]),
        ("(Bs...)", [("variadic", "Bs")]),
        ("(A, ...)", [("one", "A"), ("variadic", None)]),
        ("[A, B]...", [("variadic", "[A, B]")]),
        ("(A | B) & int", [("one", "(A | B) & int")]),
    ],
)
def test_results(results, want):
    (op,) = statements_of(f"op f() -> {results} pure")
    assert [slot[1:] for slot in slots(op.results)] == want
    assert [trait.name for trait in op.traits] == ["pure"]


def test_attributes():
    (op,) = statements_of(
        """op f() {
            axis: int, "a b"?: array<i64> hint, hint: list<int>= [1] hint,
            math: flags("nnan", "ninf", all="fast") as "#my.math<{}>" = [],
            dims: struct(all: list<int> = [], "x y"?: enum("a")) as "#my.dims<{}>",
        }"""
    )
    assert [(a.name, a.optional, a.kind.name, show(a.default), a.hint) for a in op.attributes] == [
        ("axis", False, "int", "None", False),
        ("a b", True, "array", "None", True),
        ("hint", False, "list", "ListOf([1])", True),
        ("math", False, "flags", "ListOf([])", False),
        ("dims", False, "struct", "None", False),
    ]
    flags, struct = (attribute.kind for attribute in op.attributes[3:])
    assert (flags.cases, flags.all_cases, flags.template) == (("nnan", "ninf"), "fast", "#my.math<{}>")
    assert [(field.name, field.kind.cases) for field in struct.fields] == [("all", ()), ("x y", ("a",))]


def test_traits():
    (op,) = statements_of("op f(a, b) reads a, b writes b requires (a) > 1 constant means g(a)")
    assert show(op.traits) == (
        "[Trait(reads [a b]) Trait(writes [b]) Trait(requires [Compare([a 1] [>])]) "
        "Trait(constant []) Trait(means [g(a)])]"
    )


def test_dialect_encodings():
    (dialect,) = statements_of(
        'dialect a shares b encodes enum("x") as string encodes int as enum("x") as "{}"'
    )
    assert dialect.shares.name == "b"
    assert [[kind.span.text for kind in pair] for pair in dialect.encodings] == [
        ['enum("x")', "string"],
        ["int", 'enum("x") as "{}"'],
    ]


STATEMENTS = [
    "f(x) => x",
    "f(x) => g(x) where a is b",
    "f(x) => x for f in [g]",
    "def f() = a",
    "use a",
    "expect f(a) => a",
    "op f(x) -> T pure",
    "op f(x) reads x",
    "op f(x) means x",
    "attribute a = enum('a')",
    "dialect a",
]


@pytest.mark.parametrize("word", [*KEYWORDS, "as", "hint", "priority", "inexact", "lettuce", "format"])
def test_any_word_can_start_the_next_rule(word):
    patterns = [f"{word}(x, y)", f"{word}(g(x)\n)[0]: elem(T)", f"{word} @ f(x)", f"{word}.{word}(x)"]
    texts = [text for before in STATEMENTS for pattern in patterns for text in (before, f"{pattern} => x")]
    statements = statements_of("\n".join(texts))
    assert [statement.span.text for statement in statements] == texts
    assert statements[1].pattern.callee.name == word


@pytest.mark.parametrize(
    "texts",
    [
        ("f(x) => x", "and (x, x) => x"),
        ("f(x) => x", "(g(x)) => x"),
        ("f(x) => x", "[g(x)] => x"),
        ("f(x) => x", '"a b"(x) => x'),
        ("f(x) => not(x)", "in(x) => x"),
    ],
)
def test_a_bracket_on_a_new_line_starts_a_new_rule(texts):
    first, second = statements_of("\n  ".join(texts))
    assert (first.span.text, second.span.text) == texts


@pytest.mark.parametrize(
    "text",
    [
        "f(x) => x\r\n# c\r\ng(x)\r\n\t=>\tx\r\n",
        "f(x) => x # c\rg(x) => x",
        "\ufefff(x) => x\n\ufeffg(x) => x",
        "f(x)\u00a0=>\u00a0x\n\fg(x) => x # no last newline",
        ";f(x) => x;; g(x) => x;",
        "f(x) => x g(x) => x",
        'f(x) => x # it\'s ("odd" => tensor<\ng(x) => x',
    ],
)
def test_files_as_people_save_them(text):
    assert [(rule.pattern.callee.name, rule.result.name) for rule in statements_of(text)] == [
        ("f", "x"),
        ("g", "x"),
    ]


@pytest.mark.parametrize("text", ["", "\n\n", "# only a comment", "\ufeff", ";"])
def test_empty_file(text):
    assert statements_of(text) == ()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_comment_directly_above_is_the_documentation(newline):
    text = """\ufeff# First.
a(x) => x  # Not the next rule's.
b(x) => x
# A heading.

  # One.
  #
  #   Two.
  rule c: c(x) => x; d(x) => x
#Declared.
op e(x)
"""
    docs = [statement.doc for statement in statements_of(text.replace("\n", newline))]
    assert docs == ["First.", "", "One.\n\n  Two.", "", "Declared."]


def test_a_term_may_end_in_let_clauses():
    term = parse_term(Source("term", " f(a, a) let b = h() let a = g(b); # c\n"))
    assert show(term) == "Term(f(a a) [Let(b h()) Let(a g(b))])"
