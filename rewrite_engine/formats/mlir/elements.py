"""Numbers at a type, and the `dense<...>` constants made of them, as MLIR spells them."""

import math
import re
import struct
from functools import partial

from rewrite_engine.ir.data import (
    MAX_DATA_NESTING,
    MAX_EAGER_ELEMENTS,
    Data,
    LargeElements,
    NarrowFloat,
    Opaque,
    nest,
)
from rewrite_engine.ir.numbers import (
    FLOAT_FORMATS,
    Number,
    at_type,
    float_from_bits,
    float_to_bits,
    has_numbers,
)
from rewrite_engine.ir.types import F64, I1, Type, parse_type

# Python refuses to print longer integers in decimal.
_MAX_DECIMAL_BITS = 2000
# A splat that is read as a list stays opaque past this length, which no list of sizes or indices nears.
MAX_SPELLED_OUT_SPLAT = 1 << 20

_STRUCT_CODES = {"i8": "b", "i16": "h", "i32": "i", "i64": "q", "f16": "e", "f32": "f", "f64": "d"}
_NUMBER = re.compile(r"(-?)\s*(?:0x([0-9a-fA-F]+)|([0-9]+)(\.[0-9]*(?:[eE][-+]?[0-9]+)?)?)")


def read_number(literal: str, type_: Type) -> Number:
    """The value of a literal at a scalar type. Raises ValueError if MLIR would refuse it."""
    if type_.kind == "int" and literal.isdigit() and literal.isascii():
        # Most are this plain: below the sign bit, every reading agrees.
        small = int(literal)
        if small.bit_length() < type_.width and type_.width > 1:
            return small
    if type_ is I1 and literal in ("true", "false"):
        return literal == "true"
    found = _NUMBER.fullmatch(literal)
    if found is None or type_.is_shaped or not has_numbers(type_):
        raise ValueError("not a number")
    sign, hexadecimal, digits, fraction = found.groups()
    if type_.is_float and fraction:
        return at_type(float(sign + digits + fraction), type_)
    magnitude = int(hexadecimal, 16) if hexadecimal else int(digits)
    if fraction or magnitude.bit_length() > type_.width or (type_.is_float and (sign or not hexadecimal)):
        raise ValueError("not a number of this type")
    return _from_bits(-magnitude if sign else magnitude, type_)


def _from_bits(bits: int, type_: Type) -> Number:
    return float_from_bits(bits, FLOAT_FORMATS[type_.text]) if type_.is_float else at_type(bits, type_)


def narrowed(number: Number, type_: Type) -> Number:
    return NarrowFloat.at(number, type_) if type_.is_float and type_ is not F64 else number


def number_text(number: Number, type_: Type) -> str:
    """A literal that MLIR reads back, at that scalar type, with the same bits. Raises ValueError."""
    number = at_type(number, type_)
    if isinstance(number, bool):
        return "true" if number else "false"
    if isinstance(number, int):
        return str(number) if number.bit_length() <= _MAX_DECIMAL_BITS else hex(number)
    if not math.isfinite(number):
        return f"0x{float_to_bits(number, FLOAT_FORMATS[type_.text]):X}"
    # The fewest digits that round to the same value. MLIR insists on the point.
    candidates = (float(f"{number:.{digits}g}") for digits in (6, 7, 8, 9))
    text = repr(next((short for short in candidates if at_type(short, type_) == number), float(number)))
    return text if "." in text else text.replace("e", ".0e")


def dense_text(payload: Data, type_: Type) -> str:
    """A splat, or nested tuples of the type's shape. Raises ValueError."""
    body = "" if 0 in (type_.shape or ()) else _nested_text(payload, type_.elem)
    return f"dense<{body}> : {type_}"


def _nested_text(data: Data, elem: Type) -> str:
    if type(data) is tuple:
        return f"[{', '.join([_nested_text(item, elem) for item in data])}]"
    return number_text(data, elem)


def read_dense(text: str, as_constant: bool) -> tuple[Data, Type]:
    """The data and type of `dense<...> : TYPE`. A constant's splat is one number. Raises ValueError."""
    start, end = text.index("<") + 1, text.index(">")
    type_ = parse_type(text[end + 1 :].strip().removeprefix(":").lstrip())
    if not (type_.is_shaped and type_.is_static and has_numbers(type_) and not type_.elem.is_shaped):
        raise ValueError("not a constant of numbers")
    shape = [size or 0 for size in type_.shape or ()]
    if len(shape) > MAX_DATA_NESTING:
        raise ValueError("too many dimensions")
    load = partial(_load, text, slice(start, end), type_.elem, shape, as_constant)
    # An empty constant of a large shape is still many empty lists.
    if math.prod(size or 1 for size in shape) <= MAX_EAGER_ELEMENTS:
        return load(), type_
    if 0 in shape:
        raise ValueError("too many empty lists")
    # A splat is known by its length alone, so that a large constant is not scanned.
    if as_constant and end - start <= MAX_EAGER_ELEMENTS + type_.width and "[" not in text[start:end]:
        data = load()
        if type(data) is not tuple:
            return data, type_
    return LargeElements(text, load), type_


def _load(text: str, body: slice, elem: Type, shape: list[int], as_constant: bool) -> Data:
    count, literal = math.prod(shape), text[body].strip()
    try:
        if literal.startswith('"0x'):
            elements = _blob_elements(bytes.fromhex(literal[3:-1]), elem, count)
        else:
            words = literal.replace("[", " ").replace("]", " ").strip(", \t\r\n")
            elements = [read_number(word.strip(), elem) for word in words.split(",")] if words else []
    except ValueError:
        return Opaque(text)
    if not as_constant:
        elements = [narrowed(element, elem) for element in elements]
    if len(elements) == 1 and (count == 1 or not literal.startswith("[")):
        if as_constant and count:
            return elements[0]
        return nest(elements * count, shape) if count <= MAX_SPELLED_OUT_SPLAT else Opaque(text)
    return nest(elements, shape) if len(elements) == count else Opaque(text)


def _blob_elements(blob: bytes, elem: Type, count: int) -> list[Number]:
    if elem.width == 1:
        return [at_type(bit, elem) for bit in _blob_bits(blob, count)]
    size = (elem.width + 7) // 8
    if len(blob) not in (size, size * count):
        raise ValueError("the blob has the wrong length")
    if code := _STRUCT_CODES.get(elem.text):
        numbers = list(struct.unpack(f"<{len(blob) // size}{code}", blob))
        if not any(map(math.isnan, numbers)):  # `struct` does not keep a NaN's payload
            return numbers
    return [
        _from_bits(int.from_bytes(blob[at : at + size], "little"), elem) for at in range(0, len(blob), size)
    ]


def _blob_bits(blob: bytes, count: int) -> list[int]:
    """LLVM 22 packs eight booleans into a byte, and jaxlib gives each a byte. The length tells which."""
    if blob in (b"\x00", b"\xff") or (blob == b"\x01" and count > 8):
        return [blob[0] & 1]
    if len(blob) == count and set(blob) <= {0, 1, 0xFF}:
        return [byte & 1 for byte in blob]
    # A lone 0x01 is jaxlib's splat of true, but LLVM's true followed by falses.
    if len(blob) != (count + 7) // 8 or blob == b"\x01":
        raise ValueError("the blob is ambiguous, or has the wrong length")
    return [blob[index // 8] >> index % 8 & 1 for index in range(count)]
