"""Real files survive reading and writing, as mlir-opt sees them."""

import re

import pytest
from support.mlir_text import check_any_text, normal_forms, read, write

from rewrite_engine.formats.mlir.attributes import attribute_from_text
from rewrite_engine.formats.mlir.encoding import attribute_text
from rewrite_engine.formats.mlir.tools import JAXLIB, convert
from rewrite_engine.ir.attributes import PlainAttribute
from rewrite_engine.ir.graph import Form, walk
from rewrite_engine.loader.loading import bundled_declarations
from rewrite_engine.runtime.binding import Binder


def texts_of(corpus, pattern):
    texts = {path.name: path.read_text(encoding="utf-8") for path in sorted(corpus.glob(pattern))}
    assert texts
    return texts


@pytest.mark.parametrize("pattern", ["syntax/*.mlir", "passes/*.mlir", "models/*.generic.mlir"])
def test_files_survive(corpus, mlir_opt, pattern):
    texts = texts_of(corpus, pattern)
    before = normal_forms(mlir_opt, list(texts.values()))
    after = normal_forms(mlir_opt, [write(read(text)) for text in texts.values()])
    assert [name for name, old, new in zip(texts, before, after, strict=True) if old != new] == []


@pytest.mark.parametrize("pattern", ["syntax/*.mlir", "models/*.generic.mlir"])
def test_locations_survive(corpus, mlir_opt, pattern):
    def located(texts):
        printed = normal_forms(mlir_opt, texts, "--mlir-print-debuginfo", "--mlir-print-local-scope")
        # An op with no location gets its place in the input.
        return [re.sub(r'"[^"]*<stdin>[^"]*":\d+:\d+', "", text) for text in printed]

    texts = [text for text in texts_of(corpus, pattern).values() if "loc(" in text]
    assert located([write(read(text)) for text in texts]) == located(texts)


def test_every_attribute_decodes(corpus):
    assert all(map(check_any_text, texts_of(corpus, "syntax/*.mlir").values()))


def test_data_with_the_plain_encoding_is_written_as_the_same_attribute(corpus, mlir_opt):
    graphs = map(read, texts_of(corpus, "syntax/*.mlir").values())
    ops = [op for graph in graphs for op in walk(graph.regions)]
    texts = {attribute.standalone_text() for op in ops for attribute in op.form.attributes.values()}
    attributes = [attribute_from_text(text) for text in sorted(texts)]
    pairs = [(each.text, attribute_text(each.decode(None))) for each in attributes if each.encoding() is None]
    respelled = [pair for pair in pairs if pair[0] != pair[1]]
    assert len(respelled) > 20
    before, after = (
        normal_forms(mlir_opt, [f'"my.op"() {{a = {text}}} : () -> ()' for text in side])
        for side in zip(*respelled, strict=True)
    )
    assert after == before


def rebuilt(text):
    """The text with each declared op made anew from plain data, as a rule would make it."""
    graph, declarations = read(text), bundled_declarations()
    Binder(declarations).bind_graph(graph)
    for op in walk(graph.regions):
        if (form := op.form).signature:
            plain = [name for name, spec in form.signature.attributes.items() if spec.kind.name != "any"]
            attributes = {
                name: PlainAttribute(form.data[name]) if name in plain else attribute
                for name, attribute in form.attributes.items()
            }
            op.form = Form(form.name, attributes, form.operand_types, form.result_types, form.region_count)
    return write(graph, declarations)


def test_declared_ops_are_the_same_when_made_anew(corpus, mlir_opt):
    texts = list(texts_of(corpus, "syntax/*.mlir").values())
    assert normal_forms(mlir_opt, [rebuilt(text) for text in texts]) == normal_forms(mlir_opt, texts)


def test_stablehlo_ops_are_the_same_when_made_anew(corpus, jaxlib):
    for name, text in texts_of(corpus, "models/*.generic.mlir").items():
        before, after = (
            convert(JAXLIB, each, generic=True, locations=False) for each in (text, rebuilt(text))
        )
        assert after == before, name
