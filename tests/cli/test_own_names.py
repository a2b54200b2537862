"""The tool that reads MLIR's custom form renames every value; people are shown the names in their file."""

import json

import pytest
from support.command import run

KERNEL = """// é
func.func @f(%buffer: memref<?xf32>, %i: index, %x: f32) -> (f32, index, index) {
  %zero = arith.constant 0 : index
  %0 = bufferization.to_tensor %buffer : memref<?xf32> to tensor<?xf32>
  %low, %high =
      arith.mului_extended %i, %i : index
  %1 = arith.addi %high, %zero : index
  memref.store %x, %buffer[%i] : memref<?xf32> LOCATION
  %item = tensor.extract %0[%1] : tensor<?xf32> LOCATION
  return %item, %low, %1 : f32, index, index
}
"""
SUM = """func.func @main(%data: tensor<3xf32>) -> tensor<f32> {
  %start = stablehlo.constant dense<0.0> : tensor<f32>
  %total = stablehlo.reduce(%data init: %start) applies stablehlo.add across dimensions = [0]
      : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
  %same = stablehlo.reshape %total : (tensor<f32>) -> tensor<f32>
  return %same : tensor<f32>
}
"""


@pytest.mark.parametrize("location", ["", 'loc("model (1).py":3:4)'])
@pytest.mark.parametrize("above", ["", "func.func private @g()\n// -----\n"])
def test_explain_and_trace_use_the_files_names(mlir_opt, above, location):
    text = above + KERNEL.replace("LOCATION", location)
    told = run("explain", "@to_tensor", "-", "--node", "%item", stdin=text).stdout
    store = "`store(x, buffer, i)`" + f" at {location}" * bool(location)
    assert f"{store} may touch the same buffer between `%0 = to_tensor(buffer)`" in told
    traced = run("apply", "@all", "-", "--trace-json", stdin=text)
    step = json.loads(traced.stderr)
    assert (step["node"], step["after"]) == ("%1", "high")
    assert traced.stdout == run("apply", "@all", "-", stdin=text).stdout


def test_an_op_whose_syntax_implies_others_keeps_its_name(jaxlib):
    step = json.loads(run("apply", "@stablehlo", "-", "--trace-json", stdin=SUM).stderr)
    assert (step["node"], step["after"]) == ("same", "total")


def test_each_named_result_goes_by_its_name(mlir_opt):
    text = KERNEL.replace("LOCATION", "")
    assert "low, high = mului_extended(i, i)" in run("apply", "@all", "-", "--diff", stdin=text).stdout
    assert "mului_extended" in run("explain", "@to_tensor", "-", "--node", "high", stdin=text).stdout
