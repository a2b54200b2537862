"""Generic MLIR, from less typing."""

M, T = "memref<4xi32>", "tensor<4xi32>"
ARGUMENTS = {"m": M, "other": M, "i": "index", "x": "i32", "y": "i32", "p": "i1"}


def function(*lines):
    types = ", ".join(ARGUMENTS.values())
    entry = ", ".join(f"%{name}: {type_}" for name, type_ in ARGUMENTS.items())
    head = f'"func.func"() <{{function_type = ({types}) -> (), sym_name = "f"}}> ({{'
    return "\n".join([head, f"^entry({entry}):", *lines, "}) : () -> ()"])


def region_op(name, operands, types, *bodies):
    regions = ", ".join("{\n" + "\n".join(body) + "\n}" for body in bodies)
    return f'"{name}"({operands}) ({regions}) : ({types}) -> ()'


YIELD, RETURN = '"scf.yield"() : () -> ()', '"func.return"() : () -> ()'


def loop(*body):
    return region_op("scf.for", "%i, %i, %i", "index, index, index", ["^body(%k: index):", *body, YIELD])


def branch(then, otherwise=()):
    return region_op("scf.if", "%p", "i1", [*then, YIELD], [*otherwise, YIELD])


def jump(target):
    return f'"cf.br"()[^{target}] : () -> ()'


def fork(first, second):
    return (
        f'"cf.cond_br"(%p)[^{first}, ^{second}] <{{operandSegmentSizes = array<i32: 1, 0, 0>}}> : (i1) -> ()'
    )


def binary(result, name, left, right):
    return f'%{result} = "arith.{name}"(%{left}, %{right}) : (i32, i32) -> i32'


def constant(result, value):
    return f'%{result} = "arith.constant"() <{{value = {value} : i32}}> : () -> i32'


def store(value="x", buffer="m"):
    return f'"memref.store"(%{value}, %{buffer}, %i) : (i32, {M}, index) -> ()'


def alloc(result):
    return f'%{result} = "memref.alloc"() <{{operandSegmentSizes = array<i32: 0, 0>}}> : () -> {M}'


def use(value, type_="i32"):
    return f'"my.use"(%{value}) : ({type_}) -> ()'
