"""Writes one benchmark program as STEM.mlir, and its JSON, rules and PDL patterns where it has them.

The same kind, size and seed always give the same program.
"""

import argparse
import itertools
import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

MAX_RULES = 1008  # as many shapes as `many` has
NEST_DEPTH = 50  # of `regions`: mlir-opt recurses, so it cannot take `depth`
WEIGHT_ELEMENTS = 125_000  # a megabyte of hexadecimal text
OPS_PER_WEIGHT = 1000


class Program:
    """One function, kept both as JSON nodes and as MLIR lines."""

    def __init__(self, **inputs):
        self.inputs, self.types, self.nodes, self.lines = inputs, dict(inputs), [], []
        self.result = self.rules = self.pdl = None

    def op(self, name, *operands, type_="i32", attrs=None, properties=""):
        id_ = f"v{len(self.nodes)}"
        node = {"id": id_, "op": name, "inputs": list(operands)}
        node |= {"type": type_} if type_ else {"types": []}
        self.nodes.append(node | ({"attrs": attrs} if attrs else {}))
        self.types[id_] = type_
        self.lines.append(
            (f"%{id_} = " if type_ else "")
            + f'"{name}"({", ".join("%" + x for x in operands)})'
            + (f" <{{{properties}}}>" if properties else "")
            + f" : ({', '.join(self.types[x] for x in operands)}) -> {type_ or '()'}"
        )
        return id_

    def const(self, value, type_="i32"):
        properties = f"value = {value} : {type_}"
        return self.op("arith.constant", type_=type_, attrs={"value": value}, properties=properties)

    def returning(self, result):
        self.result = result
        return [self]

    def json(self):
        inputs = [{"id": name, "type": type_} for name, type_ in self.inputs.items()]
        return json.dumps({"inputs": inputs, "nodes": self.nodes, "outputs": [self.result]})

    def mlir(self, name):
        type_ = self.types[self.result]
        signature = f"({', '.join(self.inputs.values())}) -> {type_}"
        return "\n".join([
            f'"func.func"() <{{function_type = {signature}, sym_name = "{name}"}}> ({{',
            f"^bb0({', '.join(f'%{id_}: {of}' for id_, of in self.inputs.items())}):",
            *(f"  {line}" for line in self.lines),
            f'  "func.return"(%{self.result}) : ({type_}) -> ()',
            "}) : () -> ()",
        ])  # fmt: skip


def _identity(p, choice, x, y):
    """One of four detours that come back to x."""
    match choice:
        case 0:
            return p.op("arith.addi", x, p.const(0))
        case 1:
            return p.op("arith.muli", x, p.const(1))
        case 2:
            return p.op("arith.subi", p.op("arith.addi", x, y), y)
        case 4:
            return p.op("arith.xori", p.op("arith.xori", x, y), y)
    return x


def arith(size, rng, input_count=8):
    p = Program(**{f"a{i}": "i32" for i in range(input_count)})
    pool, x = list(p.inputs), "a0"
    while len(p.nodes) < size:
        y, choice = rng.choice(pool[-64:-1]), rng.randrange(8)
        x = _identity(p, choice, x, y)
        if choice == 3:
            for _ in range(2):
                x = p.op("arith.addi", x, p.const(rng.randint(1, 49)))
        elif choice == 5:
            factor = p.op("arith.addi", p.const(rng.randint(1, 8)), p.const(rng.randint(1, 8)))
            x = p.op("arith.muli", x, factor)
        x = p.op(rng.choice(["arith.maxui", "arith.minsi", "arith.shrui"]), x, y)
        x = p.op("arith.muli", x, rng.choice(pool[-64:]))
        pool.append(x)
    return p.returning(x)


def identities(size, rng):
    """in_process.py has these four rules for xDSL and onnxscript too."""
    p = Program(x="i32", y="i32")
    p.rules = (
        "use arith\naddi(x, 0) => x\nmuli(x, 1) => x\nsubi(addi(x, y), y) => x\nxori(xori(x, y), y) => x\n"
    )
    x, y = "x", "y"
    while len(p.nodes) < size:
        x, y = p.op("arith.muli", _identity(p, rng.randrange(6), x, y), y), x
    return p.returning(x)


def dims(size, rng):
    p = Program(n="index", m="index")
    n, m, axes = "n", "m", [p.const(0, "index"), p.const(1, "index")]
    while len(p.nodes) < size:
        t = p.op("tensor.empty", n, m, type_="tensor<?x?xf32>")
        size_of_t = p.op("tensor.dim", t, rng.choice(axes), type_="index")
        n, m = p.op("arith.muli", size_of_t, m, type_="index"), n
    return p.returning(n)


def _pdl_pattern(f, g, h):
    build = 'operation "arith.{}"({}, {} : !pdl.value, !pdl.value) -> (%t : !pdl.type)'.format
    return (
        "pdl.pattern : benefit(1) {\n%t = type\n%x = operand\n%y = operand\n%z = operand\n"
        f"%g = {build(g, '%x', '%y')}\n%gr = result 0 of %g\n"
        f"%h = {build(h, '%y', '%z')}\n%hr = result 0 of %h\n"
        f"%f = {build(f, '%gr', '%hr')}\n"
        f"rewrite %f {{\n%k = {build('minsi', '%x', '%z')}\nreplace %f with %k\n}}\n}}\n"
    )


def many(size, rng, rule_count=1000):
    roots = ["subi", "shli", "shrui", "shrsi", "divui", "remui", "divsi"]
    names = ["addi", "subi", "muli", "andi", "ori", "xori", "shli", "shrui", "shrsi"]
    names += ["maxui", "minui", "maxsi"]
    shapes = rng.sample(list(itertools.product(roots, names, names)), rule_count)
    p = Program(x="i32", a="i32", b="i32")
    p.rules = "use arith\n" + "".join(f"{f}({g}(x, y), {h}(y, z)) => minsi(x, z)\n" for f, g, h in shapes)
    p.pdl = "".join(itertools.starmap(_pdl_pattern, shapes))
    x, y = "x", "a"
    while len(p.nodes) < size:
        f, g, h = rng.choice(shapes) if rng.random() < 0.5 else rng.choices(names, k=3)
        x, y = p.op(f"arith.{f}", p.op(f"arith.{g}", x, y), p.op(f"arith.{h}", y, "b")), x
    return p.returning(x)


def memory(size, rng):
    p = Program(m="memref<?xi32>", x="i32")
    segments = "operandSegmentSizes = array<i32: 0, 0>"
    scratch = p.op("memref.alloc", type_="memref<64xi32>", properties=segments)
    snapshot, x = p.op("bufferization.to_tensor", "m", type_="tensor<?xi32>"), "x"
    while len(p.nodes) < max(size, 3):
        i = p.const(rng.randrange(64), "index")
        x = p.op("arith.addi", x, p.op("tensor.extract", snapshot, i))
        p.op("memref.store", x, scratch, i, type_=None)
    return p.returning(p.op("memref.load", scratch, i))


def tuples(size, rng):
    scalar = "tensor<i32>"
    p = Program(x=scalar, y=scalar)

    def element(pair, index):
        stated = {"attrs": {"index": index}, "properties": f"index = {index} : i32"}
        return p.op("stablehlo.get_tuple_element", pair, type_=scalar, **stated)

    x, y = "x", "y"
    while len(p.nodes) < size:
        pair = p.op("stablehlo.tuple", x, y, type_=f"tuple<{scalar}, {scalar}>")
        a, b = (element(pair, index) for index in rng.sample([0, 1], 2))
        x, y = p.op("stablehlo.multiply", a, b, type_=scalar), x
    return p.returning(x)


def hub(size, _):
    p = Program(x="i32", y="i32")
    zero, shared, x = p.const(0), p.op("arith.muli", "x", "y"), "x"
    while len(p.nodes) < size:
        x = p.op("arith.divui", p.op("arith.addi", x, zero), p.op("arith.addi", shared, zero))
    return p.returning(x)


def ripple(size, _):
    p = Program(x="i32")
    p.rules = (
        "op link(x: T) -> T  pure\nop mark(x: T) -> T  pure\n"
        "mark(inner @ link(x)) => mark(x) where uses(inner) == 1\n"
    )
    x = "x"
    while len(p.nodes) < size:
        x = p.op("link", x)
    return p.returning(p.op("mark", x))


def peano(size, _):
    p = Program(y="i32")
    p.rules = (
        "op zero() -> i32  pure\nop succ(x: T) -> T  pure\nop plus(x: T, y: T) -> T  pure\n"
        "plus(zero(), y) => y\nplus(succ(x), y) => succ(plus(x, y))\n"
    )
    x = p.op("zero")
    while len(p.nodes) < size:
        x = p.op("succ", x)
    return p.returning(p.op("plus", x, "y"))


def constants(size, rng):
    p, x = Program(x="i32"), "x"
    for value in rng.sample(range(2, 2**31), size // 2):
        x = p.op("arith.xori" if len(p.nodes) % 4 else "arith.addi", x, p.const(value))
    return p.returning(x)


def functions(size, rng):
    programs = []
    while size > 0:
        programs += arith(6, rng, input_count=2)
        size -= len(programs[-1].nodes) + 2
    return programs


def _loops(size, nest_depth):
    """Nests of `scf.for`, one after another, with a rewrite at every level."""
    p = Program(x="i32", n="index")
    bounds, zero, x = f"%{p.const(0, 'index')}, %n, %{p.const(1, 'index')}", p.const(0), "x"
    while len(p.nodes) * 2 < size:
        loops = []
        for _ in range(nest_depth):
            start = p.op("arith.addi", x, zero)
            loops.append(f"r{start}")
            p.lines.append(f'%r{start} = "scf.for"({bounds}, %{start}) ({{')
            p.lines.append(f"^bb0(%i{start}: index, %s{start}: i32):")
            p.types[f"s{start}"] = p.types[f"r{start}"] = "i32"
            x = p.op("arith.muli", f"s{start}", start)
        for loop in reversed(loops):
            p.lines += [f'"scf.yield"(%{x}) : (i32) -> ()', "}) : (index, index, index, i32) -> i32"]
            x = loop
    return p.returning(x)


def regions(size, _):
    return _loops(size, NEST_DEPTH)


def depth(size, _):
    return _loops(size, size // 4 + 1)


def weights(size, rng):
    tensor = f"tensor<{WEIGHT_ELEMENTS}xi32>"
    p, x = Program(x=tensor), "x"
    for index in range(max(1, size // OPS_PER_WEIGHT)):
        weight = p.const(f'dense<"0x{rng.randbytes(4 * WEIGHT_ELEMENTS).hex().upper()}">', tensor)
        x = p.op("arith.addi", x, p.const("dense<0>", tensor), type_=tensor)
        x = p.op("arith.xori" if index % 2 else "arith.muli", x, weight, type_=tensor)
    return p.returning(x)


class Workload(NamedTuple):
    build: Callable
    rules: str | None  # None if it writes its own
    passes: tuple[str, ...] = ()  # mlir-opt's for the same job, if it has any
    has_json: bool = True


_CANONICALIZE = ("--canonicalize", "--cse")

WORKLOADS = {
    "arith": Workload(arith, "@arith", _CANONICALIZE),
    "identities": Workload(identities, None),
    "dims": Workload(dims, "@resolve_dims", ("--resolve-shaped-type-result-dims", "--cse")),
    "many": Workload(many, None, ("--test-pdl-bytecode-pass", "--cse")),
    "memory": Workload(memory, "@to_tensor"),
    "tuples": Workload(tuples, "@tuples"),
    "hub": Workload(hub, "@arith", _CANONICALIZE),
    "ripple": Workload(ripple, None),
    "peano": Workload(peano, None),
    "constants": Workload(constants, "@arith", _CANONICALIZE),
    "functions": Workload(functions, "@arith", _CANONICALIZE, has_json=False),
    "regions": Workload(regions, "@arith", _CANONICALIZE, has_json=False),
    "depth": Workload(depth, "@arith", has_json=False),
    "weights": Workload(weights, "@arith", _CANONICALIZE, has_json=False),
}


def write(kind, size, stem, seed, rule_count):
    workload = WORKLOADS[kind]
    programs = workload.build(size, random.Random(seed), *[rule_count] * (kind == "many"))
    body = "\n".join(each.mlir(f"f{index}" if index else "main") for index, each in enumerate(programs))
    Path(f"{stem}.mlir").write_text(f'"builtin.module"() ({{\n{body}\n}}) : () -> ()\n')
    first = programs[0]
    if workload.has_json:
        Path(f"{stem}.json").write_text(first.json())
    if first.rules:
        Path(f"{stem}.rules").write_text(first.rules)
    if first.pdl:
        patterns = f"module @patterns {{\n{first.pdl}}}\n"
        Path(f"{stem}.pdl.mlir").write_text(f"{patterns}module @ir {{\n{body}\n}}\n")
        Path(f"{stem}.patterns.mlir").write_text(f"{patterns}module @ir {{}}\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=WORKLOADS)
    parser.add_argument("ops", type=int)
    parser.add_argument("stem")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rules", type=int, default=100, help=f"how many `many` writes, up to {MAX_RULES}")
    options = parser.parse_args()
    write(options.kind, options.ops, options.stem, options.seed, options.rules)
