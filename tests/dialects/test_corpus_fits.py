"""Real programs fit the bundled declarations, so users get no warning."""

import pytest

from rewrite_engine.formats.mlir import read_mlir
from rewrite_engine.ir.diagnostics import Source
from rewrite_engine.ir.graph import walk
from rewrite_engine.loader.loading import bundled_declarations
from rewrite_engine.runtime.binding import Binder

PROGRAMS = [
    "models/*.generic.mlir",
    "passes/*.mlir",
    "stablehlo_interpret/*.mlir",
    "stablehlo_simplify/*.mlir",
    "syntax/*.mlir",
    "arith/*.mlir",
]


def bound_forms(paths, binder):
    for path in sorted(paths):
        graph = read_mlir(Source(path.name, path.read_text("utf-8-sig")), binder.declarations)
        binder.bind_graph(graph)
        for form in dict.fromkeys(op.form for op in walk(graph.regions)):
            yield path.name, form


def is_unexplained(form):
    # The specification forbids an UNSIGNED comparison of signed integers, though the verifier lets it pass.
    # It has no defined meaning, so no rule should touch it.
    forbidden = form.name == "stablehlo.compare" and not form.operand_types[0].is_unsigned
    if forbidden and form.problem and "compare_type" in form.problem:
        return "UNSIGNED" not in form.attributes["compare_type"].text
    return form.problem is not None


@pytest.mark.parametrize("programs", PROGRAMS)
def test_every_op_fits(corpus, programs):
    forms = list(bound_forms(corpus.glob(programs), Binder(bundled_declarations())))
    assert forms
    assert {(file, form.name, form.problem) for file, form in forms if is_unexplained(form)} == set()


def test_the_models_use_no_undeclared_op_that_is_pure(corpus):
    forms = bound_forms(corpus.glob(PROGRAMS[0]), Binder(bundled_declarations()))
    assert {form.name for _, form in forms if not form.signature} == {
        "builtin.module",
        "stablehlo.custom_call",
    }


def test_inferred_types_equal_the_stated_ones_in_the_static_models(corpus):
    binder = Binder(bundled_declarations())
    paths = [path for path in corpus.glob(PROGRAMS[0]) if not path.name.startswith("symbolic")]
    without_shape_function = set()
    for file, form in bound_forms(paths, binder):
        inferred = binder.inference(form).results() if form.signature else ()
        if any(result is None for result in inferred):
            without_shape_function.add(form.name)
        elif form.signature:
            assert tuple(result.type for result in inferred) == form.result_types, (file, form.name)
    assert without_shape_function == {
        "func.call",
        "stablehlo.case",
        "stablehlo.constant",
        "stablehlo.convolution",
        "stablehlo.while",
    }
