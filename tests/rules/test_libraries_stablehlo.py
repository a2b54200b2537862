"""`@stablehlo` against MHLO's simplifier, and under XLA."""

import numpy as np
import pytest
from support.libraries import simplified

from rewrite_engine import api

MODELS = [
    "control_flow",
    "convnet_forward",
    "linalg_cg",
    "mlp_train_step",
    "symbolic_block",
    "transformer12_grad",
    "transformer_block",
]


@pytest.fixture(scope="module")
def xla(jaxlib):
    from support import xla

    return xla


@pytest.fixture(scope="module")
def models(corpus):
    return {name: (corpus / "models" / f"{name}.generic.mlir").read_text(encoding="utf-8") for name in MODELS}


def test_no_model_keeps_more_ops_than_under_mhlo_and_all_keep_5_percent_fewer(models, xla):
    counts = {
        name: (
            simplified(text, "@stablehlo").ops_after,
            api.parse_graph(xla.generic_form(text, xla.MHLO_PIPELINE)).op_count,
        )
        for name, text in models.items()
    }
    print(counts)
    assert [name for name, (ours, theirs) in counts.items() if ours > theirs] == []
    ours, theirs = map(sum, zip(*counts.values(), strict=True))
    assert ours <= 0.95 * theirs


@pytest.mark.parametrize("name", MODELS)
def test_xla_gives_a_simplified_model_its_saved_outputs(name, models, corpus, xla):
    with np.load(corpus / "models" / f"{name}.io.npz") as saved:
        inputs, outputs = (
            [saved[f"{prefix}{k}"] for k in range(sum(key.startswith(prefix) for key in saved))]
            for prefix in ("in", "out")
        )
    text = simplified(models[name], "@all").graph.to_text()
    if name == "symbolic_block":
        text = xla.with_static_shapes(text, inputs)
    for found, wanted in zip(xla.run_xla(text, *inputs), outputs, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-5, strict=True)


@pytest.mark.parametrize("libraries", [("@stablehlo",), ("@all", "@fast_math")])
def test_the_inputs_of_stablehlos_simplifier_stay_valid_and_small(libraries, corpus, xla):
    files = sorted((corpus / "stablehlo_simplify").glob("*.mlir"))
    modules = [text for path in files for text in path.read_text(encoding="utf-8").split("// -----")]
    inputs = [xla.generic_form(text) for text in modules if xla.is_accepted(text)]
    assert len(inputs) > 200
    for text in inputs:
        result = simplified(text, *libraries)
        output = xla.generic_form(result.graph.to_text())
        assert result.ops_after <= result.ops_before, text
        assert len(output) <= 1.25 * len(text), text


@pytest.mark.parametrize(
    "term",
    [
        "broadcast_in_dim(const([1.5, 2.5]): tensor<2xf32>, broadcast_dimensions=[1]): tensor<500x2xf32>",
        "concatenate(const(0): tensor<500xi32>, const(1): tensor<500xi32>, dimension=0)",
        "pad(const(1): tensor<2xi32>, const(0): tensor<i32>,"
        " edge_padding_low=[900], edge_padding_high=[0], interior_padding=[0])",
        "negate(stablehlo.iota(iota_dimension=0): tensor<1000xi32>)",
    ],
)
def test_folding_writes_out_no_long_list(term):
    rules = api.load_rules("@stablehlo")
    assert api.apply(rules, api.parse_term(f"stablehlo.{term}", rules)).rewrites == 0


def test_a_huge_splat_folds_to_a_splat():
    rules = api.load_rules("@stablehlo")
    spread = "stablehlo.broadcast_in_dim(const(3.0): tensor<f32>, broadcast_dimensions=[])"
    spread += ": tensor<99999x99999xf32>"
    graph = api.apply(rules, api.parse_term(f"stablehlo.multiply({spread}, {spread})", rules)).graph
    assert [node["attrs"] for node in graph.to_data()["nodes"]] == [{"value": 9.0}]


def test_equal_reductions_merge(xla):
    total = """stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
        : (tensor<4xf32>, tensor<f32>) -> tensor<f32>"""
    results = "tensor<f32>, tensor<f32>, tensor<f32>"
    text = f"""func.func @main(%x: tensor<4xf32>, %zero: tensor<f32>) -> ({results}) {{
      %a = {total}
      %b = {total}
      %c = {total.replace("stablehlo.add", "stablehlo.maximum")}
      return %a, %b, %c : {results}
    }}"""
    output = simplified(text, "@stablehlo").graph.to_text()
    assert output.count("stablehlo.reduce") == 2
    assert xla.run_xla(output, np.arange(4, dtype="f4"), np.float32(0)) == [6, 6, 3]
