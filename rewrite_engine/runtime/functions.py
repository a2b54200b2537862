"""The built-in functions of the rule language. Those that need the run are methods of `Context`."""

import math
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, NamedTuple

from rewrite_engine.ir import types
from rewrite_engine.ir.data import DynamicSize, LargeElements, Opaque, flatten
from rewrite_engine.ir.diagnostics import NotKnown, NoValue
from rewrite_engine.ir.graph import PURE, Op, Value, producer
from rewrite_engine.ir.numbers import FLOAT_FORMATS, as_signed, as_unsigned, has_numbers, round_float
from rewrite_engine.ir.types import Type
from rewrite_engine.runtime.operators import add, check_bits, check_length, multiply
from rewrite_engine.runtime.staged import Literal
from rewrite_engine.runtime.symbolic import OpenType, Operand, Size, every, some

# Lists


def range_(*bounds: int) -> tuple[int, ...]:
    numbers = range(*bounds)
    check_length((numbers.stop - numbers.start) // numbers.step)
    return tuple(numbers)


def total(items: Iterable[Any], start: Any = 0) -> Any:
    return reduce(add, items, start) if isinstance(start, tuple) else sum(items, start)


def product(items: Iterable[Any]) -> Any:
    return reduce(multiply, items, 1)


def _extreme(how: str, pick: Callable[..., Any]) -> Callable[..., Any]:
    def extreme(*arguments: Any) -> Any:
        items = arguments[0] if len(arguments) == 1 else arguments
        if any(isinstance(item, Size) for item in items):
            return reduce(lambda a, b: Size(how, a, b), items)
        return pick(items)

    return extreme


def text_of(data: Any) -> str:
    if not isinstance(data, int | float | str | Type):
        raise NoValue("`str` takes a number, a string or a type")
    return str(data).lower() if isinstance(data, bool) else str(data)


# Numbers


def is_pow2(number: Any) -> bool:
    if isinstance(number, float):
        return math.frexp(number)[0] == 0.5
    return bool(number > 0 and not number & (number - 1))


def log2(number: Any) -> int | float:
    """Rounded down for an integer."""
    if not number > 0:
        raise NoValue("`log2` takes a positive number")
    if isinstance(number, int):
        return number.bit_length() - 1
    return math.frexp(number)[1] - 1 if is_pow2(number) else math.log2(number)


def popcount(number: int) -> int:
    if number < 0:
        raise NoValue("`popcount` of a negative number depends on the width: use `unsigned(n, T)`")
    return int.bit_count(number)


def rounded(number: Any, of: Any) -> float:
    if not isinstance(number, int | float):
        raise NoValue("`rounded` takes a number")
    return round_float(number, FLOAT_FORMATS[type_of(of).elem.text])


# Types


def type_of(thing: Any) -> Type:
    found = thing if type(thing) is Type else getattr(thing, "type", None)
    if found is None:
        raise NotKnown("the graph does not give that type")
    return found


def open_type(thing: Any) -> Any:
    """`type(x)` in a declaration, which keeps hold of where the sizes come from."""
    return (
        thing.open if isinstance(thing, Operand) else thing if isinstance(thing, OpenType) else type_of(thing)
    )


def shape(thing: Any) -> tuple[Any, ...]:
    sizes = type_of(thing).shape
    if sizes is None:
        raise NotKnown("the type has no rank")
    if None not in sizes:
        return sizes
    if isinstance(thing, Operand | OpenType):
        return open_type(thing).shape  # type: ignore[no-any-return]
    return tuple([DynamicSize() if size is None else size for size in sizes])


def width(thing: Any) -> int:
    type_ = type_of(thing)
    if not type_.width:
        raise NoValue(f"{type_} has no width")
    return type_.width


def integer_width(thing: Any) -> int:
    type_ = type_of(thing)
    if not type_.is_int:
        raise NoValue(f"{type_} is not an integer type")
    check_bits(type_.width)
    return type_.width


def _shaped(kind: str) -> Callable[..., Any]:
    def make(sizes: Iterable[Any], elem: Any) -> Any:
        sizes, element = tuple(sizes), type_of(elem)
        if element.is_shaped and element.kind not in ("vector", "memref"):
            raise NoValue(f"{element} cannot be an element type")
        if not all(size >= 0 if type(size) is int else isinstance(size, DynamicSize) for size in sizes):
            raise NoValue("a size is a whole number that is not negative")
        made = OpenType.shaped(kind, sizes, element)
        return made if any(isinstance(size, Size) for size in sizes) else made.type

    return make


def with_elem(thing: Any, elem: Any) -> Any:
    made = types.with_element(type_of(thing), type_of(elem).elem)
    return OpenType(made, open_type(thing).shape) if isinstance(thing, Operand | OpenType) else made


def int_type(bits: int) -> Type:
    if type(bits) is not int or bits < 1:
        raise NoValue("a width is a positive integer")
    return types.parse_type(f"i{bits}")


def compatible(left: Any, right: Any) -> bool:
    if type(left) is tuple and type(right) is tuple:
        return len(left) == len(right) and all(
            isinstance(m, DynamicSize) or isinstance(n, DynamicSize) or m == n
            for m, n in zip(left, right, strict=True)
        )
    return types.compatible(type_of(left), type_of(right))


def mixed(sizes: tuple[Any, ...], values: tuple[Any, ...]) -> tuple[Any, ...]:
    if sum(isinstance(size, DynamicSize) for size in sizes) != len(values):
        raise NoValue("there must be one operand for each dynamic entry")
    supply = iter(values)
    return tuple([next(supply) if isinstance(size, DynamicSize) else size for size in sizes])


# The graph


def op_of(value: Any) -> Op:
    op = producer(value) if isinstance(value, Value) else None
    if op is None:
        raise NoValue("no op made that value")
    return op


def kind_of(value: Any) -> str | None:
    op = producer(value) if isinstance(value, Value) else None
    return None if op is None else op.form.kind


def is_constant(value: Any) -> bool:
    return isinstance(value, Literal) or (isinstance(value, Value) and value.form.is_constant)


def is_splat(value: Any) -> bool:
    number = value.data if isinstance(value, Literal) else value.form.number if is_constant(value) else None
    return isinstance(number, int | float)


def uses(value: Any) -> int:
    if not isinstance(value, Value):
        raise NoValue("`uses` takes a graph value")
    if isinstance(value, Op) and value.results:
        return sum([result.uses for result in value.results])
    return value.uses


def written(value: Any) -> tuple[Value, ...]:
    op = op_of(value)
    if op.form.signature is None:
        raise NoValue(f"{op.form.name} is not declared")
    if any(region.effect != PURE for region in op.regions):
        raise NoValue(f"the ops inside {op.form.name} have effects of their own")
    return buffers_in(op, op.form.signature.writes)


def may_be_buffer(type_: Type | None) -> bool:
    return type_ is None or type_.kind in ("memref", "opaque", "tuple")


def buffers_in(op: Op, slots: Iterable[int]) -> tuple[Value, ...]:
    """The operands in those slots of the op's declaration. An effect on a tensor or a number is no effect."""
    return tuple([value for slot in slots for value in operand_group(op, slot) if may_be_buffer(value.type)])


def operand_group(op: Op, slot: int) -> tuple[Value, ...]:
    start = sum(op.form.segments[:slot])
    return op.operands[start : start + op.form.segments[slot]]


def elements(value: Any) -> tuple[Any, ...]:
    """In row-major order, each as `const(c)` would read it."""
    if isinstance(value, Operand):
        return tuple([Size("element", *value.parts, position) for position in range_(product(shape(value)))])
    if not is_constant(value):
        raise NoValue("that value is not a constant")
    count = 1 if value.type is None else product(shape(value))
    check_length(count)
    data = value.data if isinstance(value, Literal) else value.form.data["value"]
    data = data.load() if isinstance(data, LargeElements) else data
    if isinstance(data, Opaque) or not (value.type is None or has_numbers(value.type)):
        raise NoValue("the constant's elements are opaque")
    true = 1 if isinstance(value, Literal) else reading_of_true(value.form)
    listed = flatten(data) if type(data) is tuple else [data] * count
    return tuple([item * true if type(item) is bool else item for item in listed])


def reading_of_true(form: Any) -> int:
    return 1 if form.result_types[0] is None or "unsigned_booleans" in form.signature.traits else -1


class Function(NamedTuple):
    """`gives` is number, bool, string, type, value, list, `values` (a list of them) or any."""

    call: Callable[..., Any] | None  # None for a method of Context
    least: int
    most: int
    gives: str
    takes: str = "data"  # or "type" (a type, or a value for its type), "value" or "any": of the last argument
    in_declarations: Callable[..., Any] | None = None  # if it differs there


def _of_type(gives: str, question: Callable[[Type], Any]) -> Function:
    return Function(lambda thing: question(type_of(thing)), 1, 1, gives, "type")


def _of_number(gives: str, question: Callable[[Any], Any]) -> Function:
    def on_sizes(number: Any) -> Any:
        return (
            question(number)
            if not isinstance(number, Size)
            else number
            if question is int
            else Size("unknown")
        )

    return Function(question, 1, 1, gives, in_declarations=on_sizes)


_ANY_NUMBER = 1 << 30

FUNCTIONS = {
    "len": Function(len, 1, 1, "number"),
    "range": Function(range_, 1, 3, "list"),
    "sum": Function(total, 1, 2, "number"),
    "prod": Function(product, 1, 1, "number"),
    "min": Function(min, 1, _ANY_NUMBER, "any", in_declarations=_extreme("min", min)),
    "max": Function(max, 1, _ANY_NUMBER, "any", in_declarations=_extreme("max", max)),
    "all": Function(all, 1, 1, "bool", in_declarations=every),
    "any": Function(any, 1, 1, "bool", in_declarations=some),
    "sorted": Function(lambda items: tuple(sorted(items)), 1, 1, "list"),
    "reversed": Function(lambda items: tuple(reversed(items)), 1, 1, "list"),
    "zip": Function(lambda *lists: tuple(zip(*lists, strict=False)), 1, _ANY_NUMBER, "list"),
    "enumerate": Function(lambda *arguments: tuple(enumerate(*arguments)), 1, 2, "list"),
    "index": Function(tuple.index, 2, 2, "number", "any"),
    "str": Function(text_of, 1, 1, "string"),
    "abs": Function(abs, 1, 1, "number"),
    "int": _of_number("number", int),
    "float": _of_number("number", float),
    "is_pow2": _of_number("bool", is_pow2),
    "log2": _of_number("number", log2),
    "popcount": _of_number("number", popcount),
    "isnan": Function(lambda number: not isinstance(number, int) and math.isnan(number), 1, 1, "bool"),
    "isinf": Function(lambda number: not isinstance(number, int) and math.isinf(number), 1, 1, "bool"),
    "wrap": Function(lambda number, of: as_signed(number, integer_width(of)), 2, 2, "number", "type"),
    "unsigned": Function(lambda number, of: as_unsigned(number, integer_width(of)), 2, 2, "number", "type"),
    "rounded": Function(rounded, 2, 2, "number", "type"),
    "type": Function(type_of, 1, 1, "type", "type", open_type),
    "elem": _of_type("type", lambda type_: type_.elem),
    "shape": Function(shape, 1, 1, "list", "type"),
    "rank": Function(lambda thing: len(shape(thing)), 1, 1, "number", "type"),
    "size": Function(lambda thing: math.prod(shape(thing)), 1, 1, "number", "type"),
    "width": Function(width, 1, 1, "number", "type"),
    "precision": _of_type("number", lambda type_: FLOAT_FORMATS[type_.elem.text].precision),
    "smin": Function(lambda thing: -(1 << (integer_width(thing) - 1)), 1, 1, "number", "type"),
    "smax": Function(lambda thing: (1 << (integer_width(thing) - 1)) - 1, 1, 1, "number", "type"),
    "umax": Function(lambda thing: (1 << integer_width(thing)) - 1, 1, 1, "number", "type"),
    "is_int": _of_type("bool", lambda type_: type_.is_int),
    "is_float": _of_type("bool", lambda type_: type_.is_float),
    "is_unsigned": _of_type("bool", lambda type_: type_.is_unsigned),
    "is_complex": _of_type("bool", lambda type_: type_.elem.kind == "complex"),
    "is_ranked": _of_type("bool", lambda type_: type_.shape is not None),
    "is_static": _of_type("bool", lambda type_: type_.is_static),
    "is_tensor": _of_type("bool", lambda type_: type_.kind == "tensor"),
    "is_memref": _of_type("bool", lambda type_: type_.kind == "memref"),
    "is_scalar": _of_type("bool", lambda type_: types.in_class(type_, "scalar")),
    "members": _of_type("list", lambda type_: type_.elem.members),
    "known": Function(lambda size: not isinstance(size, DynamicSize), 1, 1, "bool", "any"),
    "tensor": Function(_shaped("tensor"), 2, 2, "type", "type"),
    "memref": Function(_shaped("memref"), 2, 2, "type", "type"),
    "tuple_type": Function(lambda members: types.tuple_type(map(type_of, members)), 1, 1, "type"),
    "complex_type": _of_type("type", types.complex_type),
    "with_elem": Function(with_elem, 2, 2, "type", "type"),
    "int_type": Function(int_type, 1, 1, "type"),
    "compatible": Function(compatible, 2, 2, "bool", "any"),
    "any_sizes": Function(lambda thing: OpenType.of(type_of(thing)), 1, 1, "type", "type"),
    "mixed": Function(mixed, 2, 2, "list"),
    "uses": Function(uses, 1, 1, "number", "value"),
    "users": Function(None, 1, 1, "values", "value"),
    "results": Function(lambda value: op_of(value).values, 1, 1, "values", "value"),
    "written": Function(written, 1, 1, "values", "value"),
    "is_splat": Function(is_splat, 1, 1, "bool", "value"),
    "elements": Function(elements, 1, 1, "list", "value"),
    "fold": Function(None, 1, 1, "any", "value"),
    "inferred_types": Function(None, 1, 1, "list", "value"),
    "reify_dim": Function(None, 2, 2, "value"),
    "reify_shape": Function(None, 1, 1, "value", "value"),
}
