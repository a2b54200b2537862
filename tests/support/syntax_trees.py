"""Shows syntax trees as short text, and checks what must hold of any parse."""

from rewrite_engine.ir.diagnostics import InputError, Source, Span
from rewrite_engine.syntax import tree
from rewrite_engine.syntax.parser import parse_file, parse_term

# The pieces of the language, and of common slips, from which random texts are made.
_TOKENS = r"""
    rule priority inexact use import def op expect unchanged attribute dialect shares constant
    encodes as where let for in is not and or if else pure reads requires means hint all enum
    ( ) [ ] { } < > , : ; @ = => -> == ** // - + ~ & | ? ! ... . \ # " ' && “ é
    x T f( a.b 0 1.5 0x1f 1e9 inf true "s" "\n" "\x" tensor< tensor<?xf32> !d.t
"""
PIECES = [*_TOKENS.split(), " ", "\n", "\r\n", "\t", "\ufeff", "f(x) => x", "op f(x)"]


def show(node):
    """`Kind(field field ...)`, with names and literals bare, and without spans."""
    if isinstance(node, tree.Name):
        return node.name
    if isinstance(node, tree.Literal):
        return repr(node.value)
    if isinstance(node, tree.Call):
        callee = repr(node.callee.name) if node.quoted else node.callee.name
        return f"{callee}({' '.join(map(show, node.arguments + node.keywords))})"
    if hasattr(node, "span"):
        return f"{type(node).__name__}({' '.join(map(show, node[1:]))})"
    if isinstance(node, tuple):
        return f"[{' '.join(map(show, node))}]"
    return "''" if node == "" else str(node)


def statements_of(text):
    statements, diagnostics = parse_file(Source("test.rules", text))
    assert not diagnostics, "\n".join(map(str, diagnostics))
    return statements


def expression_of(text):
    return parse_term(Source("term", text)).value


def check_any_text(text):
    """Any text gives sound trees and located messages, as a file and as a term."""
    source = Source("any.rules", text)
    trees, diagnostics = parse_file(source)
    places = [diagnostic.span.start for diagnostic in diagnostics]
    assert places == sorted(set(places))
    try:
        trees += (parse_term(source),)
    except InputError as error:
        diagnostics += error.diagnostics
    for diagnostic in diagnostics:
        assert 0 <= diagnostic.span.start <= diagnostic.span.end <= len(text)
        assert f"--> any.rules:{diagnostic.span.line}:" in str(diagnostic)
    pending = [(node, Span(source, 0, len(text))) for node in trees]
    while pending:
        node, outer = pending.pop()
        if hasattr(node, "span"):
            assert outer.start <= node.span.start < node.span.end <= outer.end
            assert node.span.text == node.span.text.strip()
            pending += [(part, node.span) for part in node[1:]]
        elif isinstance(node, tuple):
            pending += [(part, outer) for part in node]
