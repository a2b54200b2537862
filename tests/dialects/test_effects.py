"""What clean-up and rules may do to an op follows from its declared effects and regions."""

from collections import Counter

import pytest

from rewrite_engine.engine.options import Options
from rewrite_engine.engine.scheduler import apply_rules
from rewrite_engine.formats.mlir import read_mlir, write_mlir
from rewrite_engine.ir.diagnostics import Source
from rewrite_engine.ir.graph import walk
from rewrite_engine.loader.loading import load_rules

SCALAR = "tensor<f32>"


def function(arguments, results, body):
    types = ", ".join(arguments.values())
    return f"""
        "func.func"() <{{sym_name = "main",
            function_type = ({types}) -> ({", ".join(results.values())})}}> ({{
        ^bb0({", ".join(f"{name}: {type_}" for name, type_ in arguments.items())}):
          {body}
          "func.return"({", ".join(results)}) : ({", ".join(results.values())}) -> ()
        }}) : () -> ()
    """


def applied(text, *sources):
    """The output, and how many ops of each name it has."""
    rules = load_rules(sources or [Source("none.rules", "")])
    graph = read_mlir(Source("in.mlir", text), rules.declarations)
    assert apply_rules(graph, rules, Options(validate=True)).warnings == ()
    return "".join(write_mlir(graph, rules.declarations)), Counter(op.form.name for op in walk(graph.regions))


def linalg_copy(result, source, target):
    gives = target if target.startswith("tensor") else "()"
    return f"""
        {f"{result} = " if gives != "()" else ""}"linalg.copy"(%a, %b)
            <{{operandSegmentSizes = array<i32: 1, 1>}}> ({{
        ^bb0(%x: f32, %y: f32):
          "linalg.yield"(%x) : (f32) -> ()
        }}) : ({source}, {target}) -> {gives}
    """


@pytest.mark.parametrize(
    ("source", "target", "left"),
    [("tensor", "tensor", 1), ("memref", "tensor", 2), ("tensor", "memref", 3), ("memref", "memref", 3)],
)
def test_linalg_is_pure_only_on_tensors(source, target, left):
    source, target = f"{source}<2xf32>", f"{target}<2xf32>"
    body = "".join(linalg_copy(result, source, target) for result in ("%p", "%q", "%unused"))
    results = dict.fromkeys(["%p", "%q"] if target.startswith("tensor") else [], target)
    _, counts = applied(function({"%a": source, "%b": target}, results, body))
    assert counts["linalg.copy"] == left


def test_linalg_index_is_not_merged_with_that_of_an_outer_loop():
    def generic(name, inside):
        return f"""
            %{name} = "linalg.generic"(%t) <{{indexing_maps = [affine_map<(i) -> (i)>],
                iterator_types = [#linalg.iterator_type<parallel>],
                operandSegmentSizes = array<i32: 0, 1>}}> ({{
            ^bb0(%{name}_old: index):
              %{name}_i = "linalg.index"() <{{dim = 0 : i64}}> : () -> index
              {inside}
            }}) : (tensor<2xindex>) -> tensor<2xindex>
        """

    inner = generic("inner", '"linalg.yield"(%inner_i) : (index) -> ()')
    pick = """%v = "tensor.extract"(%inner, %outer_i) : (tensor<2xindex>, index) -> index
              "linalg.yield"(%v) : (index) -> ()"""
    text = function({"%t": "tensor<2xindex>"}, {"%outer": "tensor<2xindex>"}, generic("outer", inner + pick))
    assert applied(text)[1]["linalg.index"] == 2


@pytest.mark.parametrize(
    "name", ["custom_call", "rng", "rng_bit_generator", "all_reduce", "infeed", "optimization_barrier"]
)
def test_stablehlo_ops_with_effects_stay(name):
    body = "".join(f'%r{k} = "stablehlo.{name}"(%a) : ({SCALAR}) -> {SCALAR}\n' for k in range(2))
    assert applied(function({"%a": SCALAR}, {}, body))[1][f"stablehlo.{name}"] == 2


def test_a_buffer_that_select_passes_on_may_be_written_through_it():
    body = """
        %m = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<f32>
        %either = "arith.select"(%p, %other, %m) : (i1, memref<f32>, memref<f32>) -> memref<f32>
        %t = "bufferization.to_tensor"(%m) : (memref<f32>) -> tensor<f32>
        "memref.store"(%x, %either) : (f32, memref<f32>) -> ()
        %v = "tensor.extract"(%t) : (tensor<f32>) -> f32
    """
    text = function({"%p": "i1", "%other": "memref<f32>", "%x": "f32"}, {"%v": "f32"}, body)
    assert applied(text, "@to_tensor")[1]["memref.load"] == 0
    assert applied(text.replace("(%x, %either)", "(%x, %other)"), "@to_tensor")[1]["memref.load"] == 1


# Each region computes `%a + %a` again, as `%again`, and gives it back.
AGAIN = f"""%again = "stablehlo.add"(%a, %a) : ({SCALAR}, {SCALAR}) -> {SCALAR}
            "stablehlo.return"(%again) : ({SCALAR}) -> ()"""
REGIONS = {
    "if": f'"stablehlo.if"(%p) ({{ {AGAIN} }}, {{ {AGAIN} }}) : (tensor<i1>) -> {SCALAR}',
    "case": f'"stablehlo.case"(%i) ({{ {AGAIN} }}) : (tensor<i32>) -> {SCALAR}',
    "while": f""""stablehlo.while"(%a) ({{ ^bb0(%x: {SCALAR}):
        %less = "stablehlo.compare"(%x, %sum) <{{comparison_direction = #stablehlo<comparison_direction LT>}}>
            : ({SCALAR}, {SCALAR}) -> tensor<i1>
        "stablehlo.return"(%less) : (tensor<i1>) -> ()
    }}, {{ ^bb0(%x: {SCALAR}): {AGAIN} }}) : ({SCALAR}) -> {SCALAR}""",
}


def run_scalars(text, *arguments):
    from support.xla import run_xla

    return [result.item() for result in run_xla(text, *arguments)]


@pytest.mark.parametrize("name", REGIONS)
def test_control_flow_uses_outer_values_and_xla_runs_it(jaxlib, name):
    body = f'%sum = "stablehlo.add"(%a, %a) : ({SCALAR}, {SCALAR}) -> {SCALAR}\n%r = {REGIONS[name]}'
    arguments = {"%a": SCALAR, "%p": "tensor<i1>", "%i": "tensor<i32>"}
    output, counts = applied(function(arguments, {"%sum": SCALAR, "%r": SCALAR}, body))
    assert counts["stablehlo.add"] == 1
    assert run_scalars(output, 1.5, True, 0) == [3.0, 3.0]


def test_a_reduction_keeps_its_own_values_because_xla_needs_that(jaxlib):
    def root(name):
        return f"""%{name}_4 = "stablehlo.constant"() <{{value = dense<4.0> : {SCALAR}}}> : () -> {SCALAR}
                   %{name} = "stablehlo.sqrt"(%{name}_4) : ({SCALAR}) -> {SCALAR}"""

    body = f"""
        {root("outer")}
        %v = "stablehlo.iota"() <{{iota_dimension = 0 : i64}}> : () -> tensor<2xf32>
        %r = "stablehlo.reduce"(%v, %a) <{{dimensions = array<i64: 0>}}> ({{ ^bb0(%x: {SCALAR}, %y: {SCALAR}):
          {root("inner")}
          %most = "stablehlo.maximum"(%x, %inner) : ({SCALAR}, {SCALAR}) -> {SCALAR}
          "stablehlo.return"(%most) : ({SCALAR}) -> ()
        }}) : (tensor<2xf32>, {SCALAR}) -> {SCALAR}
    """
    text = function({"%a": SCALAR}, {"%outer": SCALAR, "%r": SCALAR}, body)
    output, counts = applied(text)
    assert counts["stablehlo.sqrt"] == 2
    assert run_scalars(output, 0.0) == [2.0, 2.0]
    with pytest.raises(RuntimeError, match="defined in the parent region"):
        run_scalars(text.replace("(%x, %inner)", "(%x, %a)"), 0.0)
