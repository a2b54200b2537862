import ast
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.syntax_trees import expression_of, show

from rewrite_engine.ir.types import parse_type
from rewrite_engine.syntax import tree


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ("stablehlo.and(x, scf.if())", "stablehlo.and(x scf.if())"),
        ('"any name"(x)', "'any name'(x)"),
        ("f (x,)", "f(x)"),
        ("größe(変数, नाम, e\u0301)", "größe(変数 नाम e\u0301)"),
        ("f(lettuce, info, nano, format, notes, trueish)", "f(lettuce info nano format notes trueish)"),
        ("inf(true())", "inf(true())"),
        ("f(in=1, lambda=2, index=i)", "f(Keyword(in 1) Keyword(lambda 2) Keyword(index i))"),
        ('f(mhlo.sharding=s, "a b"=1)', "f(Keyword(mhlo.sharding s) Keyword(a b 1))"),
        ("f(a == b)", "f(Compare([a b] [==]))"),
        ("f(a ** b, **rest, **_)", "f(Binary(** a b) Keyword(None rest) Keyword(None _))"),
        ("f(xs..., ..., 0..., 0.5...)", "f(Spread(xs) Spread(None) Spread(0) Spread(0.5))"),
        ("f(const(cs)..., [lows...])", "f(Spread(const(cs)) ListOf([Spread(lows)]))"),
        ("f(v @ xs: int...)", "f(Spread(Named(v Annotated(xs int))))"),
        ("f([x for x in xs]...)", "f(Spread(Comprehension(None x [Loop(x xs [])])))"),
        ("f(xs[1:]...)", "f(Spread(Slice(xs 1 None None)))"),
        ("v @ f(x)[0]: T", "Named(v Annotated(Index(f(x) 0) T))"),
        ("v @ w @ -1", "Named(v Named(w -1))"),
        ("a + f(x): T", "Binary(+ a Annotated(f(x) T))"),
        ("(a + b): elem(x)", "Annotated(Binary(+ a b) elem(x))"),
        ("x: members(t)[0]", "Annotated(x Index(members(t) 0))"),
        ("-1: i8", "Annotated(-1 i8)"),
        ("xs[a:b]", "Slice(xs a b None)"),
        ("xs[::-1]", "Slice(xs None None -1)"),
        ("xs[:]", "Slice(xs None None None)"),
        ("xs[a if c else b:n]", "Slice(xs Conditional(c a b) n None)"),
        ("xs[f(a: T)]", "Index(xs f(Annotated(a T)))"),
        ("{a: b, 'c': (d: T),}", "DictOf([[a b] ['c' Annotated(d T)]])"),
        ("{}", "DictOf([])"),
        ("()", "ListOf([])"),
        ("(a)", "a"),
        ("(a,)", "ListOf([a])"),
        ("{k: v for k, v in ps}", "Comprehension(k v [Loop(ListOf([k v]) ps [])])"),
        ("all(a for a in b if c if d)", "all(Comprehension(None a [Loop(a b [c d])]))"),
        (
            "[a for i, (a, b) in c for [d] in e]",
            "Comprehension(None a [Loop(ListOf([i ListOf([a b])]) c []) Loop(ListOf([d]) e [])])",
        ),
        ("[a for a, in b]", "Comprehension(None a [Loop(ListOf([a]) b [])])"),
        ("-2 ** 2", "Unary(- Binary(** 2 2))"),
        ("(-2) ** -2", "Binary(** -2 -2)"),
        ("a -1", "Binary(- a 1)"),
        ("~T & int", "Binary(& Unary(~ T) int)"),
        ("and(x, or(y, if(c, a, b)))", "and(x or(y if(c a b)))"),
        ("x and (y)", "Binary(and x y)"),
        ("x and(y)", "Binary(and x y)"),
        ("not(not(x))", "not(not(x))"),
        ("not(a) and b", "Binary(and not(a) b)"),
        ("not(x): i1", "Annotated(not(x) i1)"),
        ("not (x)", "Unary(not x)"),
        ("not(a) == b", "Unary(not Compare([a b] [==]))"),
        ("not(a)[0]", "Unary(not Index(a 0))"),
        ("not(a + 1) in b", "Unary(not Compare([Binary(+ a 1) b] [in]))"),
        ("(not(a)) == b", "Compare([not(a) b] [==])"),
        ("[and, or, not]", "ListOf([and or not])"),
        ("v is and", "Compare([v and] [is])"),
        ("v is not", "Compare([v not] [is])"),
        ("v is  not const", "Compare([v const] [is not])"),
        ("a not # why\n in b", "Compare([a b] [not in])"),
        ("[written(op) for op in ops if op]", "Comprehension(None written(op) [Loop(op ops [op])])"),
        ("tensor < 3", "Compare([tensor 3] [<])"),
    ],
)
def test_expression_has_this_tree(text, want):
    assert show(expression_of(text)) == want


@pytest.mark.parametrize(
    "text",
    [
        *("0", "-7", "+7", "1_000", "0xFF", "0xe", "-0b101", "0o17", str(2**200)),
        *("1.5", "1.", ".5", "1e3", "1E-3", "1_0.0e+2", "-0.0"),
        *('""', "'a\"b'", r'"a\"b"', '"# no comment"', '"é“("', '"a\\\nb"', '"a\\\r\nb"'),
        r'"\n\t\\\'\a\0\101\x41\u00e9\U0001F600\N{DIGIT ONE}"',
    ],
)
def test_literal_means_what_it_does_in_python(text):
    assert repr(expression_of(text).value) == repr(ast.literal_eval(text))


def test_unknown_escape_keeps_its_backslash():
    assert expression_of(r'"\d"').value == r"\d"


def test_named_values():
    true, false, low, nan = (item.value for item in expression_of("[true, false, -inf, nan]").items)
    assert (true, false, low) == (True, False, -math.inf)
    assert type(true) is bool
    assert math.isnan(nan)


@pytest.mark.parametrize(
    "text",
    [
        "tensor<?x4xf32>",
        "tensor <4 x f32>",
        "tensor<*xi1>",
        'tensor<4xf32, #my.encoding<{a = ">"}>>',
        "memref<?x4xf32, strided<[?, 1], offset: ?>>",
        "memref<4xf32, affine_map<(d0) -> (d0 + 1)>>",
        "memref<4xf32, affine_set<(d0) : (d0 >= 0)>>",
        "vector<[4]xf32>",
        "tuple<>",
        "tuple<i32,\n  tensor<complex<f32>>>",
        "!my.token",
        '!my.box<"a)b", 3>',
    ],
)
def test_type_literal(text):
    call = expression_of(f"f(x: {text}, y: {text}..., {text}==T) # c")
    types = [call.arguments[0].type, call.arguments[1].value.type, call.arguments[2].operands[0]]
    assert [literal.value for literal in types] == [parse_type(text)] * 3


def test_spans_cover_exactly_their_text():
    call = expression_of("  f( (a + b) * -c[0] , k = v @ g(x): T )  # end")
    (product,), (keyword,) = call.arguments, call.keywords
    assert call.span.text == "f( (a + b) * -c[0] , k = v @ g(x): T )"
    assert product.span.text == "(a + b) * -c[0]"
    assert product.right.operand.span.text == "c[0]"
    assert keyword.span.text == "k = v @ g(x): T"
    assert keyword.value.name.span.text == "v"


_INFIX = [*"+-*/%&|^<>", "//", "**", "<<", ">>", "==", "!=", "<=", ">="]
_INFIX += ["in", "not in", "is", "is not", "and", "or"]
_python_texts = st.recursive(
    st.sampled_from("abc"),
    lambda inner: st.one_of(
        st.builds("{} {} {}".format, inner, st.sampled_from(_INFIX), inner),
        st.builds("{}{}".format, st.sampled_from(["-", "+", "~"]), inner),
        st.builds("(not {})".format, inner),
        st.builds("({0} or not {1} and not({0}) < {1})".format, inner, inner),
        st.builds("({} if {} else {} if a else b)".format, inner, inner, inner),
        st.builds("({})".format, inner),
        st.builds("{}[{}]".format, inner, inner),
    ),
    max_leaves=10,
)


def bracketed(node):
    """Python text in which nothing is left to precedence."""
    match node:
        case tree.Name():
            return node.name
        case tree.Unary():
            return f"({node.operator} {bracketed(node.operand)})"
        case tree.Binary():
            return f"({bracketed(node.left)} {node.operator} {bracketed(node.right)})"
        case tree.Index():
            return f"{bracketed(node.value)}[{bracketed(node.position)}]"
        case tree.Conditional():
            return f"({bracketed(node.then)} if {bracketed(node.condition)} else {bracketed(node.otherwise)})"
    rest = (f" {op} {bracketed(right)}" for op, right in zip(node.operators, node.operands[1:], strict=True))
    return f"({bracketed(node.operands[0])}{''.join(rest)})"


class PairUp(ast.NodeTransformer):
    """Python keeps `a and b and c` flat, where the rule language nests it to the left."""

    def visit_BoolOp(self, node):
        first, *others = map(self.visit, node.values)
        for other in others:
            first = ast.BoolOp(node.op, [first, other])
        return first


@settings(max_examples=300)
@given(_python_texts)
def test_precedence_is_pythons(text):
    ours, pythons = (PairUp().visit(ast.parse(t)) for t in (bracketed(expression_of(text)), text))
    assert ast.dump(ours) == ast.dump(pythons)
