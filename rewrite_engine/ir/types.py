"""Types, in MLIR's spelling. They are interned, so `is` compares them."""

import re
from collections.abc import Iterable
from typing import Any

# Far above real use, and far below the depth at which Python's stack ends.
MAX_TYPE_NESTING = 100
# MLIR's own limit on the width of an integer type.
MAX_INTEGER_WIDTH = 2**24 - 1

Shape = tuple[int | None, ...]  # None is a dynamic size

_INTEGER = re.compile(r"([su]?)i([0-9]{1,9})")
_FLOAT = re.compile(r"(?:b|t)?f(?:16|32)|f(?:64|80|128)|f[468]E[0-9]M[0-9][A-Z0-9]*")
_SHAPED = re.compile(
    r"(tensor|memref|vector)\s*<\s*((?:(?:[0-9]{1,19}|\?|\*|\[\s*[0-9]+\s*\])\s*x\s*)*)(.*)>", re.S
)
_WRAPPER = re.compile(r"(tuple|complex)\s*<(.*)>", re.S)
_OPAQUE = re.compile(r"none|![\w.$-]+(?:\s*<.*>)?|\(.*\)\s*->.+", re.S)
_PUNCTUATION = re.compile(r'"(?:[^"\\]|\\.)*"|->|>=|[<>()\[\]{},]')


class Type:
    """`kind` is int, float, complex, tensor, memref, vector, tuple or opaque. `index` is an int.

    `elem` is the element type of a shaped type, and any other type itself. `width`, `is_int`,
    `is_float` and `is_unsigned` describe `elem`. `shape` is None if unranked, and empty for a scalar.
    """

    __slots__ = (
        "elem",
        "is_float",
        "is_int",
        "is_unsigned",
        "kind",
        "members",
        "shape",
        "suffix",
        "text",
        "width",
    )

    def __init__(self, text: str, kind: str, elem: "Type | None" = None, width: int = 0) -> None:
        self.text = text
        self.kind = kind
        self.elem: Type = elem or self
        self.width: int = elem.width if elem else width
        self.is_int: bool = self.elem.kind == "int"
        self.is_float: bool = self.elem.kind == "float"
        self.is_unsigned: bool = self.is_int and self.elem.text.startswith("u")
        self.shape: Shape | None = ()
        self.members: tuple[Type, ...] = ()  # of a tuple, or the part type of a complex
        self.suffix = ""  # an encoding, a layout or a memory space, with its comma

    @property
    def is_shaped(self) -> bool:
        return self.elem is not self

    @property
    def is_static(self) -> bool:
        return self.shape is not None and None not in self.shape

    def __repr__(self) -> str:
        return self.text

    def __reduce__(self) -> tuple[Any, ...]:
        return parse_type, (self.text,)


_by_text: dict[str, Type] = {}
_by_parts: dict[tuple[str, Shape | None, Type, str], Type] = {}


def parse_type(text: str, depth: int = 0) -> Type:
    """The type that `text` spells, with aliases already expanded. Raises ValueError."""
    known = _by_text.get(text)
    if known is None:
        if depth > MAX_TYPE_NESTING:
            raise ValueError(f"a type may nest at most {MAX_TYPE_NESTING} deep")
        known = _by_text.setdefault(text, _parse(text.strip(), depth + 1))
    return known


def _parse(text: str, depth: int) -> Type:
    if text == "index":
        return _intern(Type(text, "int", width=64))
    if found := _INTEGER.fullmatch(text):
        if int(found[2]) > MAX_INTEGER_WIDTH:
            raise ValueError(f"an integer type has at most {MAX_INTEGER_WIDTH} bits")
        return _intern(Type(f"{found[1]}i{int(found[2])}", "int", width=int(found[2])))
    if _FLOAT.fullmatch(text) and text not in ("bf32", "tf16"):
        width = 19 if text == "tf32" else int(text.lstrip("bf").partition("E")[0])
        return _intern(Type(text, "float", width=width))
    if found := _SHAPED.fullmatch(text):
        return _parse_shaped(found[1], "".join(found[2].split()), found[3], depth)
    if found := _WRAPPER.fullmatch(text):
        members = [parse_type(part, depth) for part in _split(found[2])] if found[2].strip() else []
        if found[1] == "tuple" or len(members) == 1:
            return _wrapper_type(found[1], members)
    if _OPAQUE.fullmatch(text) and len(_split(text)) == 1:
        return _intern(Type(text, "opaque"))
    raise ValueError(f"`{text[:80]}` is not a type")


def _parse_shaped(kind: str, sizes: str, rest: str, depth: int) -> Type:
    elem_text, *extras = _split(rest)
    elem, suffix = parse_type(elem_text, depth), "".join(f", {extra.strip()}" for extra in extras)
    if sizes == "*x":
        return shaped_type(kind, None, elem, suffix)
    if "*" in sizes:
        raise ValueError(f"`*` stands for the whole shape, as in {kind}<*x{elem}>")
    shape = tuple(int(size) if size.isdigit() else None for size in sizes.split("x")[:-1])
    if "[" in sizes:  # a scalable vector: the size is dynamic, but has a spelling of its own
        return _shaped(f"{kind}<{sizes}{elem}{suffix}>", kind, shape, elem, suffix)
    return shaped_type(kind, shape, elem, suffix)


def _split(text: str) -> list[str]:
    """Split at the commas that are outside all brackets and strings."""
    parts, start, depth = [], 0, 0
    for found in _PUNCTUATION.finditer(text):
        token = found[0]
        if token in ("<", "(", "[", "{"):
            depth += 1
        elif token in (">", ")", "]", "}"):
            depth -= 1
            if depth < 0:
                break
        elif token == "," and not depth:
            parts.append(text[start : found.start()])
            start = found.end()
    if depth:
        raise ValueError(f"the brackets in `{text[:80]}` do not pair up")
    return [*parts, text[start:]]


def _intern(new: Type) -> Type:
    return _by_text.setdefault(new.text, new)


def _shaped(text: str, kind: str, shape: Shape | None, elem: Type, suffix: str) -> Type:
    new = Type(text, kind, elem)
    new.shape, new.suffix = shape, suffix
    return _intern(new)


def _wrapper_type(kind: str, members: Iterable[Type]) -> Type:
    members = tuple(members)
    new = Type(f"{kind}<{', '.join(member.text for member in members)}>", kind)
    new.members = members
    return _intern(new)


def shaped_type(kind: str, shape: Shape | None, elem: Type, suffix: str = "") -> Type:
    key = (kind, shape, elem, suffix)
    known = _by_parts.get(key)
    if known is None:
        sizes = "*x" if shape is None else "".join("?x" if size is None else f"{size}x" for size in shape)
        known = _by_parts[key] = _shaped(f"{kind}<{sizes}{elem.text}{suffix}>", kind, shape, elem, suffix)
    return known


def tensor_type(shape: Shape | None, elem: Type) -> Type:
    return shaped_type("tensor", shape, elem)


def tuple_type(members: Iterable[Type]) -> Type:
    return _wrapper_type("tuple", members)


def complex_type(part: Type) -> Type:
    return _wrapper_type("complex", [part])


def with_element(container: Type, elem: Type) -> Type:
    """`container` with another element type; `elem` itself if `container` is a scalar."""
    if not container.is_shaped:
        return elem
    # By text, which keeps the scalable sizes of a vector.
    tail = len(container.elem.text) + len(container.suffix) + 1
    return parse_type(f"{container.text[:-tail]}{elem.text}{container.suffix}>")


def compatible(a: Type, b: Type) -> bool:
    """Whether the two could describe one value: they differ only in what either leaves open."""
    if a is b:
        return True
    if a.kind != b.kind:
        return False
    if a.kind == "tuple":
        return len(a.members) == len(b.members) and all(map(compatible, a.members, b.members))
    if a.elem is not b.elem:
        return False
    if a.shape is None or b.shape is None:
        return True
    return len(a.shape) == len(b.shape) and all(
        m is None or n is None or m == n for m, n in zip(a.shape, b.shape, strict=True)
    )


def in_class(type_: Type, name: str) -> bool:
    """Whether `type_` is in the class that `x: NAME` asks for; one of TYPE_CLASSES."""
    if name == "int":
        return type_.is_int
    if name == "float":
        return type_.is_float
    if name == "signless":
        return type_.is_int and type_.elem.text.startswith("i")
    if name == "scalar":
        return type_.kind in ("int", "float", "complex")
    if name == "shaped":
        return type_.is_shaped
    return type_.kind == name


TYPE_CLASSES = ("int", "signless", "float", "scalar", "tensor", "memref", "vector", "shaped", "tuple")

I1 = parse_type("i1")
I64 = parse_type("i64")
F64 = parse_type("f64")
INDEX = parse_type("index")
