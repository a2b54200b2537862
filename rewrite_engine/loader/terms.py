"""Builds the graph that a term spells."""

from collections.abc import Sequence

from rewrite_engine.checker.checking import check_term
from rewrite_engine.checker.program import Term
from rewrite_engine.compiler.declarations import term_source
from rewrite_engine.compiler.module import compile_source
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.diagnostics import Source, input_error
from rewrite_engine.ir.graph import Block, Graph, Op, Region, Value
from rewrite_engine.runtime.binding import Binder
from rewrite_engine.runtime.context import Context
from rewrite_engine.runtime.operators import NO_VALUE
from rewrite_engine.runtime.rule_set import RuleSet, run_module
from rewrite_engine.runtime.staged import Deferred, FreeInput, made_ops
from rewrite_engine.syntax.limits import room_to_recurse


def build_term(text: str, rules: RuleSet, name: str = "<term>") -> Graph:
    """The graph that a term spells. Its ops go by the names that they have in the rule files."""
    from rewrite_engine.syntax.parser import parse_term

    with room_to_recurse():
        term = check_term(parse_term(Source(name, text)), rules.declarations, rules.dialects)
    return term_graph(term, rules.declarations)


def term_graph(term: Term, declarations: Declarations, inputs: Sequence[Value] = ()) -> Graph:
    """Inputs that the term leaves untyped take the types of `inputs`, or else those that their users need."""
    arguments = [Value(type_, name) for name, _, type_ in term.inputs]
    for argument, given in zip(arguments, inputs, strict=False):
        argument.type = argument.type or given.type
    context = Context(Binder(declarations))
    with room_to_recurse():
        build = run_module(compile_source(term_source(term, declarations)))["term"]
        try:
            # An op may learn an input's type after another has used it, so build until none is learnt.
            untyped = None
            while untyped != (untyped := [argument for argument in arguments if argument.type is None]):
                built = build(
                    context, *[FreeInput(item) if item.type is None else item for item in arguments]
                )
                tops = [_settled(item, context) for item in (built if isinstance(built, tuple) else (built,))]
        except NO_VALUE as error:
            raise input_error(f"this term cannot be built: {error}", term.span) from None
    block = Block(arguments)
    for op in made_ops(tops):
        block.append(op)
    block.add_outputs(value for top in tops for value in (top.values if isinstance(top, Op) else (top,)))
    return Graph([Region([block])], "term")


def _settled(item: object, context: Context) -> Value:
    return context.settle(item) if isinstance(item, Deferred) else context.value(item, None)
