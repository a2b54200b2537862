"""Five of MLIR's C++ passes, as rule files, against the pairs of inputs and outputs in the corpus."""

import operator
import re
import subprocess
from collections import Counter
from itertools import count

import numpy as np
import pytest

from rewrite_engine.engine.options import Options
from rewrite_engine.engine.scheduler import apply_rules
from rewrite_engine.formats.mlir import read_mlir, write_mlir
from rewrite_engine.ir.data import data_key
from rewrite_engine.ir.diagnostics import Source
from rewrite_engine.ir.graph import PURE, producer, walk, walk_blocks
from rewrite_engine.loader.loading import bundled_declarations, load_rules
from rewrite_engine.runtime.binding import Binder

# Each prefix of the corpus's names, with its rule file and how many pairs it has.
PASSES = {
    "to_tensor": ("@to_tensor", 6),
    "tuple": ("@tuples", 8),
    "dead_const": ("@dead_constants", 6),
    "dims": ("@resolve_dims", 22),
    "infer": ("@infer_shapes", 26),
}

# Shapes for the first arguments, where an op needs some sizes to be equal. Any other size is one of a kind.
SHAPES = {
    "dims__op_chain_empty_fill_matmul_pad": [[(5, 6), (6, 7), None, 5, 7]],
    "dims__op_linalg_generic_multi_result": [[(5, 6), (6, 5), (5,)]],
    "dims__op_linalg_generic_transposed": [[(5, 6), (6, 5)]],
    "dims__op_linalg_matmul": [[(5, 6), (6, 7), (5, 7)]],
    "dims__op_linalg_transpose": [[(5, 6), (6, 5)]],
    "infer__chlo_reify_broadcast_add": [[(m,), (n,)] for m, n in [(5, 5), (1, 5), (5, 1), (0, 1), (1, 0)]],
    "infer__2026_reify_dynamic_pad": [[(0,)], [(1,)], [(5,)]],
}

ARITHMETIC = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.divsi": lambda a, b: int(a / b),
    "arith.floordivsi": operator.floordiv,
    "arith.maxsi": max,
    "arith.select": lambda condition, a, b: a if condition else b,
    "tensor.dim": lambda t, axis: t.shape[axis],
    "tensor.extract": lambda t, *indices: t[indices],
    "tensor.insert": lambda element, t, *indices: t,
    "tensor.from_elements": lambda *sizes: sizes,
    "shape.shape_of": np.shape,
    "shape.broadcast": np.broadcast_shapes,
    "func.return": lambda *values: [np.asarray(value).tolist() for value in values],
}


def read(text):
    graph = read_mlir(Source("pair.mlir", text), bundled_declarations())
    Binder(bundled_declarations()).bind_graph(graph)
    return graph


def applied(rules, text):
    graph = read_mlir(Source("input.mlir", text), rules.declarations)
    apply_rules(graph, rules, Options())
    return "".join(write_mlir(graph, rules.declarations))


def structure(graph):
    """The program, whatever its values' names and the order of its pure ops."""
    terms = {value: k for k, value in enumerate(a for b in walk_blocks(graph.regions) for a in b.arguments)}
    pure, ordered = Counter(), []
    for op in walk(graph.regions):
        term = (op.form.name, data_key(op.form.data), op.form.result_types, *map(terms.get, op.operands))
        if op.form.effect == PURE:
            pure[term] += 1
        else:
            ordered.append(term)
            term = ("effect", len(ordered))
        terms.update({value: (term, k) for k, value in enumerate(op.values)})
    return pure, ordered


def argument(type_, given, fresh):
    if not type_.is_shaped:
        return next(fresh) if given is None else given
    shape = given or [next(fresh) if size is None else size for size in type_.shape]
    if type_.elem.text == "index":
        return np.array([next(fresh) for _ in range(shape[0])])
    return np.broadcast_to(0, shape)


def step(op, operands):
    data = op.form.data
    if op.form.name == "arith.constant":
        return data["value"]
    if op.form.name == "arith.cmpi":
        return {"eq": operator.eq, "slt": operator.lt}[data["predicate"]](*operands)
    if op.form.name == "affine.apply":
        terms = re.fullmatch(r".*-> \((.*)\)>", data["map"].text)[1].split(" + ")
        return sum(operands[int(term[1:])] if term[0] == "s" else int(term) for term in terms)
    return ARITHMETIC[op.form.name.replace("memref.dim", "tensor.dim")](*operands)


def sizes_computed(graph, given, stride):
    """What the function returns."""
    (body,) = [op.regions[0].blocks[0] for op in walk(graph.regions) if op.form.name == "func.func"]
    fresh = (2 + k * k * stride for k in count(1))
    given = [*given, *[None] * len(body.arguments)]
    values = {a: argument(a.type, shape, fresh) for a, shape in zip(body.arguments, given, strict=False)}
    for op in body.ops:
        if op.uses or op is body.ops[-1]:
            values[op] = step(op, [values[operand] for operand in op.operands])
    return values[body.ops[-1]]


def computes_sizes(name):
    return ("dims__" in name or "reify" in name) and "negative" not in name


@pytest.fixture(scope="module", params=PASSES)
def pairs(request, corpus):
    """Each pair's name, our output and the expected one."""
    file, total = PASSES[request.param]
    rules = load_rules([file])
    found = []
    for path in sorted(corpus.glob(f"passes/{request.param}__*.input.mlir")):
        name = path.name.removesuffix(".input.mlir")
        output = applied(rules, path.read_text())
        assert applied(rules, output) == output, name
        found.append((name, output, path.with_name(f"{name}.expected.mlir").read_text()))
    assert len(found) == total
    return found


def test_each_output_agrees_with_the_real_pass(pairs):
    for name, output, expected in pairs:
        ours, theirs = read(output), read(expected)
        if not computes_sizes(name):
            assert structure(ours) == structure(theirs), name
            continue
        assert all(op.uses for op in walk(ours.regions) if op.values), name
        assert not any(producer(op.operands[0]) for op in walk(ours.regions) if ".dim" in op.form.name), name
        for given in SHAPES.get(name, [[]]):
            for stride in (1, 3):
                assert sizes_computed(ours, given, stride) == sizes_computed(theirs, given, stride), name


def test_mlir_opt_accepts_each_output(pairs, mlir_opt):
    done = subprocess.run(
        [mlir_opt, "--allow-unregistered-dialect", "--split-input-file"],
        input="\n// -----\n".join(output for _, output, _ in pairs),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


def names_left(body, *sources):
    text = f"""
        "func.func"() <{{sym_name = "f", function_type = (index, f32) -> ()}}> ({{
        ^bb0(%n: index, %x: f32):
          %b = "memref.alloc"(%n) <{{operandSegmentSizes = array<i32: 1, 0>}}> : (index) -> memref<?xf32>
          {body}
          "memref.dealloc"(%b) : (memref<?xf32>) -> ()
          "func.return"() : () -> ()
        }}) : () -> ()
    """
    output = read(applied(load_rules(["@dead_constants", *sources]), text))
    return [op.form.name for op in walk(output.regions) if not op.form.name.startswith("func.")]


def test_a_loop_that_only_fills_an_unread_buffer_goes():
    loop = """
        "scf.for"(%n, %n, %n) ({ ^bb0(%i: index):
          "memref.store"(%x, %b, %i) : (f32, memref<?xf32>, index) -> ()
          "scf.yield"() : () -> ()
        }) : (index, index, index) -> ()
    """
    assert names_left(loop) == []


@pytest.mark.parametrize(("effects", "goes"), [("writes m", True), ("writes m  frees m", False), ("", False)])
def test_a_users_op_goes_if_it_only_writes(effects, goes):
    declaration = Source("my.rules", f"op my.clear(m: memref) -> ()  {effects}")
    left = names_left('"my.clear"(%b) : (memref<?xf32>) -> ()', declaration)
    assert left == ([] if goes else ["memref.alloc", "my.clear", "memref.dealloc"])


@pytest.mark.parametrize(("inside", "goes"), [("", True), ('"my.print"() : () -> ()', False)])
def test_a_fill_goes_unless_its_body_has_effects(inside, goes):
    fill = f"""
        "linalg.fill"(%x, %b) <{{operandSegmentSizes = array<i32: 1, 1>}}> ({{ ^bb0(%in: f32, %out: f32):
          {inside}
          "linalg.yield"(%in) : (f32) -> ()
        }}) : (f32, memref<?xf32>) -> ()
    """
    assert (names_left(fill) == []) == goes


def test_a_store_that_lets_the_buffer_escape_stays():
    escape = """
        %slot = "memref.get_global"() <{name = @slot}> : () -> memref<memref<?xf32>>
        "memref.store"(%b, %slot) : (memref<?xf32>, memref<memref<?xf32>>) -> ()
    """
    assert names_left(escape) == ["memref.alloc", "memref.get_global", "memref.store", "memref.dealloc"]
