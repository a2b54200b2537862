"""Compiles a declaration's expressions, and terms."""

from rewrite_engine.checker.declarations import parameter_names
from rewrite_engine.checker.program import Declaration, Expression, Term
from rewrite_engine.compiler.expressions import FunctionCompiler
from rewrite_engine.compiler.module import Module, indented, tuple_of
from rewrite_engine.ir.declarations import Declarations


def declaration_source(declaration: Declaration, declarations: Declarations) -> str:
    """A module that defines `functions`, the fields of the op's `Functions`."""
    module = Module()

    def define(expression: Expression | None, symbolic: bool = True) -> str:
        if expression is None:
            return "None"
        function, name = FunctionCompiler(module, declarations, symbolic), module.fresh_name("part")
        parameters = ", ".join(["run", *map(function.name, parameter_names(declaration.signature))])
        source = function.emit(expression)
        module.define([f"def {name}({parameters}):", *indented([*function.lines, f"return {source}"])])
        return name

    groups = (declaration.operand_types, declaration.result_types, declaration.requires)
    fields = [*(tuple_of(map(define, group)) for group in groups), define(declaration.means, symbolic=False)]
    module.define([f"functions = {tuple_of(fields)}"])
    return module.source()


def term_source(term: Term, declarations: Declarations) -> str:
    """A module that defines `term(run, *inputs)`."""
    module = Module()
    function = FunctionCompiler(module, declarations)
    parameters = ", ".join(["run", *(function.name(variable) for _, variable, _ in term.inputs)])
    function.bind_lets(term.lets, term.value)
    source = function.emit(term.value)
    module.define([f"def term({parameters}):", *indented([*function.lines, f"return {source}"])])
    return module.source()
