"""Seeded random `arith` code, in MLIR's custom form."""

PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
COMMON_OPS = ["addi", "subi", "muli", "andi", "ori", "xori"]
RARE_OPS = ["shli", "shrsi", "shrui", "divsi", "divui", "remsi", "remui", "maxsi", "maxui", "minsi", "minui"]
FLOAT_OPS = ["addf", "subf", "mulf", "divf", "maximumf", "minimumf"]
INTEGERS = [0, 0, 1, 1, -1, -1, 2, 3, 5, 7]
FLOATS = [0.0, -0.0, 1.0, -1.0, 2.0]


class Writer:
    """Lines of SSA, with fresh names."""

    def __init__(self, rng):
        self.rng, self.lines = rng, []

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def op(self, name, type_, *operands):
        return self.emit(f"arith.{name} {', '.join(operands)} : {type_}")

    def cast(self, name, value, source, target):
        return self.emit(f"arith.{name} {value} : {source} to {target}")

    def constant(self, number, type_):
        if type_ == "i1":
            return self.emit(f"arith.constant {'true' if number & 1 else 'false'}")
        return self.op("constant", type_, f"dense<{number}>" if "<" in type_ else str(number))


class ExpressionFunction(Writer):
    """One tree of ops on two arguments and a condition. It may be undefined, so it is only for counting."""

    def __init__(self, rng, name):
        super().__init__(rng)
        self.element = rng.choice(["i8", "i32", "i32", "i64", "f32"])
        self.template = "tensor<4x{}>" if self.element == "i32" and rng.random() < 0.25 else "{}"
        self.type, self.mask = map(self.template.format, [self.element, "i1"])
        result = self.tree(rng.randint(2, 3))
        head = f"func.func @{name}(%x: {self.type}, %y: {self.type}, %p: {self.mask}) -> {self.type} {{"
        self.text = "\n".join([head, *self.lines, f"return {result} : {self.type}", "}"])

    def subtree(self, depth):
        if depth and self.rng.random() < 0.7:
            return self.tree(depth)
        if self.rng.random() < 0.6:
            return self.rng.choice(["%x", "%y"])
        return self.constant(self.rng.choice(FLOATS if self.element == "f32" else INTEGERS), self.type)

    def tree(self, depth):
        rng, a = self.rng, self.subtree(depth - 1)
        roll = rng.random()
        if self.element == "f32" and roll > 0.85:
            return self.op("negf", self.type, a)
        b = self.subtree(depth - 1)
        if roll < 0.15:
            return self.op("select", f"{self.mask}, {self.type}", self.condition(depth - 1), a, b)
        if self.element == "f32":
            return self.op(rng.choice(FLOAT_OPS), self.type, a, b)
        if roll < 0.22:
            wide, extend = self.template.format("i128"), rng.choice(["extsi", "extui"])
            operands = [self.cast(extend, value, self.type, wide) for value in (a, b)]
            return self.cast("trunci", self.op(rng.choice(COMMON_OPS), wide, *operands), wide, self.type)
        return self.op(rng.choice(RARE_OPS if roll < 0.42 else COMMON_OPS), self.type, a, b)

    def condition(self, depth):
        if self.element == "f32" or self.rng.random() < 0.4:
            return "%p"
        return self.op(
            "cmpi", self.type, self.rng.choice(PREDICATES), self.subtree(depth), self.subtree(depth)
        )
