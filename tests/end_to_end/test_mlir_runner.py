"""Random programs print the same under `mlir-runner` before and after `@all`.

They have loops, branches and buffers that alias. None is undefined or prints poison.
"""

import random
import subprocess

import pytest
from support.libraries import SCALE, simplified
from support.mlir_text import normal_forms
from support.random_arith import COMMON_OPS, FLOAT_OPS, FLOATS, INTEGERS, PREDICATES, RARE_OPS, Writer

WIDTHS = {"i1": 1, "i8": 8, "i32": 32, "i64": 64}
TYPES = [*WIDTHS, "f32"]
FLOAT_PREDICATES = [
    "oeq",
    "ogt",
    "oge",
    "olt",
    "ole",
    "one",
    "ord",
    "ueq",
    "ugt",
    "uge",
    "ult",
    "ule",
    "une",
    "uno",
]
BUFFER, TENSOR = "memref<4xi32>", "tensor<4xi32>"
SIGNATURE = f"({', '.join([*TYPES, *TYPES, BUFFER, BUFFER])}) -> ()"
PROGRAMS, STATEMENTS, CALLS, MAX_NESTING = 25, 50, 4, 2

LOWERING = ["--convert-scf-to-cf", "--convert-to-llvm", "--reconcile-unrealized-casts"]
PRINTING = r"""
llvm.mlir.global private constant @format("%lld\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32
func.func @show(%bits: i64) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  %n = llvm.call @printf(%format, %bits) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  return
}"""


class Program(Writer):
    def __init__(self, rng):
        super().__init__(rng)
        self.pools = {type_: [f"%a{type_}", f"%b{type_}"] for type_ in TYPES}
        self.pools |= {BUFFER: ["%m", "%n"], TENSOR: []}
        self.depth = 0

    def function(self, name):
        parameters = [f"%{letter}{type_}: {type_}" for letter in "ab" for type_ in TYPES]
        for _ in range(STATEMENTS):
            self.statement()
        head = f"func.func @{name}({', '.join(parameters)}, %m: {BUFFER}, %n: {BUFFER}) {{"
        return "\n".join([head, *self.lines, "return", "}"])

    def literal(self, type_):
        if type_ == "f32":
            return self.constant(
                self.rng.choice([*FLOATS, 0.1, "0x7F800000", "0xFF800000", "0x7FC00000"]), type_
            )
        limit = 1 << WIDTHS[type_] - 1
        return self.constant(
            self.rng.choice([*INTEGERS, -limit, limit - 1, self.rng.randrange(-limit, limit)]), type_
        )

    def value(self, type_):
        """Mostly a recent one, since rules fire on chains and on repeated operands."""
        if self.rng.random() < 0.3:
            return self.literal(type_)
        return self.rng.choice(self.pools[type_][-self.rng.choice([1, 2, 3, 99]) :])

    def small(self, type_, largest):
        """From 0 to `largest`, which is one less than a power of two."""
        if self.rng.random() < 0.5:
            return self.constant(self.rng.randint(0, largest), type_)
        return self.op("andi", type_, self.value(type_), self.constant(largest, type_))

    def index(self):
        return self.cast("index_cast", self.small("i32", 3), "i32", "index")

    def show(self, value, type_):
        if type_ == "f32":
            is_nan = self.op("cmpf", type_, "uno", value, value)
            value, type_ = self.cast("bitcast", value, type_, "i32"), "i32"
            value = self.op("select", type_, is_nan, self.constant(-1, type_), value)
        wide = value if type_ == "i64" else self.cast("extsi", value, type_, "i64")
        self.lines.append(f"func.call @show({wide}) : (i64) -> ()")

    def statement(self):
        kinds = {self.arithmetic: 12, self.comparison: 3, self.choice: 3, self.conversion: 3, self.access: 8}
        if self.depth < MAX_NESTING:
            kinds |= {self.loop: 1, self.branch: 1}
        [kind] = self.rng.choices(list(kinds), list(kinds.values()))
        type_ = self.rng.choice([*TYPES, "i32", "i32", "i8"])
        for _ in range(self.rng.randint(1, 3) if kind == self.arithmetic else 1):
            if made := kind(type_):
                self.pools[made[1]].append(made[0])
        if made and made[1] in TYPES:
            self.show(*made)

    def arithmetic(self, type_):
        rng, a = self.rng, self.value(type_)
        if type_ == "f32":
            name = rng.choice([*FLOAT_OPS, "negf", "negf"])
            return self.op(name, type_, a, *[self.value(type_)] * (name != "negf")), type_
        name = rng.choice(COMMON_OPS * 3 + RARE_OPS * (type_ != "i1"))
        if name.startswith("sh"):
            return self.op(name, type_, a, self.small(type_, WIDTHS[type_] - 1)), type_
        if name.startswith(("div", "rem")):
            return self.op(
                name, type_, a, self.op("ori", type_, self.small(type_, 7), self.constant(1, type_))
            ), type_
        if name in ("addi", "muli") and type_ != "i1" and rng.random() < 0.2:
            a, flags = self.small(type_, 7), rng.choice(["nsw", "nuw", "nsw, nuw"])
            for _ in range(2):
                a = self.op(name, type_, a, f"{self.small(type_, 3)} overflow<{flags}>")
            return a, type_
        return self.op(name, type_, a, self.value(type_)), type_

    def comparison(self, type_):
        name, predicates = ("cmpf", FLOAT_PREDICATES) if type_ == "f32" else ("cmpi", PREDICATES)
        return self.op(name, type_, self.rng.choice(predicates), self.value(type_), self.value(type_)), "i1"

    def choice(self, type_):
        condition = self.comparison(type_)[0] if self.rng.random() < 0.5 else self.value("i1")
        return self.op("select", type_, condition, self.value(type_), self.value(type_)), type_

    def conversion(self, target):
        source = self.rng.choice([type_ for type_ in WIDTHS if type_ != target])
        widening = ["sitofp", "uitofp"] if target == "f32" else ["extsi", "extui"]
        name = "trunci" if WIDTHS[source] > WIDTHS.get(target, 64) else self.rng.choice(widening)
        return self.cast(name, self.value(source), source, target), target

    def access(self, _):
        buffer, other = self.rng.choices(self.pools[BUFFER], k=2)
        match self.rng.choice(["store", "load", "snapshot", "extract", "extract", "alias", "allocate"]):
            case "store":
                self.lines.append(f"memref.store {self.value('i32')}, {buffer}[{self.index()}] : {BUFFER}")
                return None
            case "load":
                return self.emit(f"memref.load {buffer}[{self.index()}] : {BUFFER}"), "i32"
            case "alias":
                return self.op("select", BUFFER, self.value("i1"), buffer, other), BUFFER
            case "allocate":
                fresh = self.emit(f"memref.alloc() : {BUFFER}")
                self.lines.append(f"memref.copy {buffer}, {fresh} : {BUFFER} to {BUFFER}")
                return fresh, BUFFER
            case "extract" if self.pools[TENSOR]:
                snapshot = self.rng.choice(self.pools[TENSOR][-2:])
                return self.emit(f"tensor.extract {snapshot}[{self.index()}] : {TENSOR}"), "i32"
        return self.emit(f"bufferization.to_tensor {buffer} : {BUFFER} to {TENSOR}"), TENSOR

    def body(self, type_, *arguments):
        outer = self.pools
        self.pools = {key: [*pool, *arguments] if key == type_ else pool[:] for key, pool in outer.items()}
        self.depth += 1
        for _ in range(self.rng.randint(1, 6)):
            self.statement()
        self.lines += [f"scf.yield {self.value(type_)} : {type_}", "}"]
        self.pools, self.depth = outer, self.depth - 1

    def loop(self, type_):
        bounds = f"{self.constant(0, 'index')} to {self.index()} step {self.constant(1, 'index')}"
        first, number = self.value(type_), len(self.lines)
        result = self.emit(f"scf.for %i{number} = {bounds} iter_args(%c{number} = {first}) -> {type_} {{")
        self.body(type_, f"%c{number}")
        return result, type_

    def branch(self, type_):
        result = self.emit(f"scf.if {self.value('i1')} -> {type_} {{")
        self.body(type_)
        self.lines.append("else {")
        self.body(type_)
        return result, type_


def main_function(rng):
    """Calls each program with two buffers, or one buffer twice, and prints what it leaves in them."""
    main = Program(rng)
    buffers = [main.emit(f"memref.alloc() : {BUFFER}") for _ in range(2)]
    cells = [f"{buffer}[{main.constant(k, 'index')}] : {BUFFER}" for buffer in buffers for k in range(4)]
    for cell in cells:
        main.lines.append(f"memref.store {main.literal('i32')}, {cell}")
    for number in range(PROGRAMS):
        for _ in range(CALLS):
            arguments = [*map(main.literal, TYPES * 2), *rng.choices(buffers, k=2)]
            main.lines.append(f"func.call @f{number}({', '.join(arguments)}) : {SIGNATURE}")
        for cell in cells:
            main.show(main.emit(f"memref.load {cell}"), "i32")
    return "\n".join(["func.func @main() {", *main.lines, "return", "}"])


def lowered_snapshots(text):
    """Each tensor becomes a private copy of its buffer. `one-shot-bufferize` would make no copy."""
    lines = []
    for line in text.replace(TENSOR, BUFFER).replace("tensor.extract", "memref.load").splitlines():
        copy, is_snapshot, rest = line.partition(' = "bufferization.to_tensor"(')
        if is_snapshot:
            lines.append(f"{copy} = memref.alloc() : {BUFFER}")
            line = f"memref.copy {rest.partition(')')[0]}, {copy} : {BUFFER} to {BUFFER}"
        lines.append(line)
    return "\n".join(lines)


def printed(text, mlir_opt, mlir_runner):
    text = lowered_snapshots(text)
    for command in ([mlir_opt, *LOWERING], [mlir_runner, "-O0", "--entry-point-result=void"]):
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr[:2000]
        text = done.stdout
    return text.split()


@pytest.mark.parametrize("seed", range(2 * SCALE))
def test_random_programs_print_the_same(seed, mlir_opt, mlir_runner):
    rng = random.Random(seed)
    functions = [Program(rng).function(f"f{number}") for number in range(PROGRAMS)]
    [before] = normal_forms(mlir_opt, ["\n".join([PRINTING, *functions, main_function(rng)])])
    result = simplified(before, "@all")
    assert sum(map(bool, result.rules.values())) > 20
    after, wanted = result.graph.to_text(), printed(before, mlir_opt, mlir_runner)
    assert len(wanted) > PROGRAMS * CALLS
    assert printed(after, mlir_opt, mlir_runner) == wanted
    # Some reads of snapshots became loads, and stores in between held others back.
    assert 0 < after.count("tensor.extract") < before.count("tensor.extract")
