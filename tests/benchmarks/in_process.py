"""Times one library in a process of its own, and prints what it measured as JSON.

    in_process.py LIBRARY RUNS FILE [RULES OUTPUT]

Each run starts from the file, and only the last is reported, so two runs give a warm figure.
"""

import json
import sys
from pathlib import Path
from time import perf_counter

MHLO_PIPELINE = (
    "builtin.module(stablehlo-legalize-to-hlo,canonicalize,cse,canonicalize,cse,hlo-legalize-to-stablehlo)"
)
ONNX_NAMES = {"addi": "Add", "subi": "Sub", "muli": "Mul", "xori": "BitwiseXor", "constant": "Constant"}


def timed(action):
    start = perf_counter()
    action()
    return perf_counter() - start


def api(path, rules_path, output):
    """With every default: the collector is on, and `apply` copies the graph."""
    from rewrite_engine.api import apply, load_rules, read_graph

    rules = load_rules(rules_path)
    start = perf_counter()
    result = apply(rules, read_graph(path, rules))
    result.graph.write(output)
    return {"rewrite": result.seconds, "work": perf_counter() - start, "ops": result.ops_after}


def jaxlib(path):
    from jax.interpreters.mlir import make_ir_context
    from jaxlib.mlir import ir
    from jaxlib.mlir.dialects import mhlo
    from jaxlib.mlir.passmanager import PassManager

    mhlo.register_mhlo_passes()
    ops = []
    with make_ir_context():
        module, passes = ir.Module.parse(Path(path).read_text()), PassManager.parse(MHLO_PIPELINE)
        seconds = timed(lambda: passes.run(module.operation))
        module.operation.walk(lambda op: ops.append(op) or ir.WalkResult.ADVANCE)
    return {"rewrite": seconds, "ops": len(ops)}


def _xdsl(path, rewrite):
    from xdsl.context import Context
    from xdsl.dialects import arith, builtin, func
    from xdsl.parser import Parser
    from xdsl.transforms.common_subexpression_elimination import CommonSubexpressionElimination

    context = Context()
    for dialect in (builtin.Builtin, func.Func, arith.Arith):
        context.load_dialect(dialect)
    module = Parser(context, Path(path).read_text()).parse_module()
    seconds = timed(lambda: rewrite(context, module))
    seconds += timed(lambda: CommonSubexpressionElimination().apply(context, module))
    return {"rewrite": seconds, "ops": len(list(module.walk()))}


def xdsl_canonicalize(path):
    from xdsl.transforms.canonicalize import CanonicalizePass

    return _xdsl(path, CanonicalizePass().apply)


def xdsl_identities(path):
    from xdsl.dialects.arith import AddiOp, ConstantOp, MuliOp, SubiOp, XOrIOp
    from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker, RewritePattern

    units, inverses = {AddiOp: 0, MuliOp: 1}, {SubiOp: AddiOp, XOrIOp: XOrIOp}

    class Identities(RewritePattern):
        def match_and_rewrite(self, op, rewriter):
            kind = type(op)
            if kind in units:
                right = op.rhs.owner
                if isinstance(right, ConstantOp) and right.value.value.data == units[kind]:
                    rewriter.replace(op, [], [op.lhs])
            elif kind in inverses:
                left = op.lhs.owner
                if isinstance(left, inverses[kind]) and left.rhs is op.rhs:
                    rewriter.replace(op, [], [left.lhs])

    walker = PatternRewriteWalker(GreedyRewritePatternApplier([Identities()]))
    return _xdsl(path, lambda _, module: walker.rewrite_module(module))


def _onnx_model(path):
    import onnx
    import onnx_ir
    from onnx import helper

    def typed(name):
        return helper.make_tensor_value_info(name, onnx.TensorProto.INT32, [])

    def node(given):
        values = given.get("attrs", {})
        attrs = {key: helper.make_tensor("", onnx.TensorProto.INT32, [], [values[key]]) for key in values}
        name = ONNX_NAMES[given["op"].removeprefix("arith.")]
        return helper.make_node(name, given["inputs"], [given["id"]], **attrs)

    data = json.loads(Path(path).read_text())
    inputs, outputs = [typed(each["id"]) for each in data["inputs"]], list(map(typed, data["outputs"]))
    graph = helper.make_graph(list(map(node, data["nodes"])), "main", inputs, outputs)
    return onnx_ir.from_proto(helper.make_model(graph))


def onnxscript_identities(path):
    from onnx_ir.passes.common import CommonSubexpressionEliminationPass, RemoveUnusedNodesPass
    from onnxscript.rewriter.pattern import RewriteRule, RewriteRuleSet

    patterns = (
        lambda op, x: op.Add(x, 0),
        lambda op, x: op.Mul(x, 1),
        lambda op, x, y: op.Sub(op.Add(x, y), y),
        lambda op, x, y: op.BitwiseXor(op.BitwiseXor(x, y), y),
    )
    rules = RewriteRuleSet([RewriteRule(pattern, lambda op, x, **_: x) for pattern in patterns])
    model = _onnx_model(path)
    steps = (rules.apply_to_model, RemoveUnusedNodesPass(), CommonSubexpressionEliminationPass())
    return {"rewrite": timed(lambda: [step(model) for step in steps]), "ops": len(model.graph)}


if __name__ == "__main__":
    libraries = (api, jaxlib, xdsl_canonicalize, xdsl_identities, onnxscript_identities)
    name, runs, *arguments = sys.argv[1:]
    measure = {library.__name__: library for library in libraries}[name]
    print(json.dumps([measure(*arguments) for _ in range(int(runs))][-1]))
