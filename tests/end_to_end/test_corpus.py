"""Every real file, through all the bundled rules."""

import pytest
from support.libraries import simplified
from support.mlir_text import normal_forms

LIBRARIES = [("@all",), ("@all", "@fast_math")]


def texts_of(corpus, pattern):
    texts = [path.read_text(encoding="utf-8") for path in sorted(corpus.glob(pattern))]
    assert texts
    return texts


def check_fixpoints(texts, libraries):
    for text in texts:
        once = simplified(text, *libraries).graph.to_text()
        again = simplified(once, *libraries)
        assert (again.rewrites, again.graph.to_text()) == (0, once)


@pytest.mark.parametrize("libraries", LIBRARIES)
@pytest.mark.parametrize(
    "pattern", ["syntax/*.mlir", "passes/*.mlir", "arith/*.mlir", "models/*.generic.mlir"]
)
def test_a_second_run_changes_nothing(pattern, libraries, corpus, mlir_opt):
    check_fixpoints(texts_of(corpus, pattern), libraries)


@pytest.mark.parametrize("libraries", LIBRARIES)
def test_a_second_run_changes_nothing_in_stablehlos_tests(libraries, corpus, jaxlib):
    from support.xla import generic_form, is_accepted

    modules = [text for whole in texts_of(corpus, "stablehlo_*/*.mlir") for text in whole.split("// -----")]
    accepted = [generic_form(text) for text in modules if is_accepted(text)]
    assert len(accepted) > len(modules) / 2
    check_fixpoints(accepted, libraries)


def test_mlir_opt_accepts_every_output(corpus, mlir_opt):
    results = [simplified(text, "@all") for text in texts_of(corpus, "syntax/*.mlir")]
    assert sum(result.rewrites for result in results) > 100
    normal_forms(mlir_opt, [result.graph.to_text() for result in results])
