"""Inputs for a test graph: all of them where there are few, else a biased sample."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from random import Random

from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.graph import Graph, walk
from rewrite_engine.ir.numbers import FLOAT_FORMATS, at_type
from rewrite_engine.ir.types import INDEX, Type
from rewrite_engine.semantics.catalogue import takes_poison
from rewrite_engine.semantics.errors import NoSemantics, OverLimit
from rewrite_engine.semantics.interpreter import TEST_STEPS
from rewrite_engine.semantics.values import (
    POISON,
    Buffer,
    Element,
    RunValue,
    Storage,
    Tensor,
    fits,
    has_values,
)
from rewrite_engine.verify.draft import element_count
from rewrite_engine.verify.numbers import Numbers

# Every input is tried if there are no more than this: one i8, two i4 or three i2, with poison.
MAX_EXHAUSTIVE = 300
_SMALL = (0, 0, 0, 1, 1, 1, 2, 2, 3, 4)
_DYNAMIC_SIZES = (1, 2, 2, 3, 3, 4, 1, 2, 3, 0)


class Inputs:
    def __init__(self, graphs: Sequence[Graph], declarations: Declarations, numbers: Numbers) -> None:
        """`graphs` are the old one, then the new. Raises NoSemantics and OverLimit."""
        self.numbers = numbers
        self.types = [argument.type for argument in graphs[0].entry.arguments if argument.type is not None]
        for type_ in self.types:
            if not has_values(type_):
                raise NoSemantics(str(type_))
            if element_count(type_) > TEST_STEPS:
                raise OverLimit(f"an input of type {type_} is too large to test")
        forms = [op.form for graph in graphs for op in walk(graph.regions)]
        in_play = dict.fromkeys([*self.types, *(t for form in forms for t in form.result_types if t)])
        self.width = max(map(element_count, in_play), default=1)
        self.constants = [form.number for form in forms if form.number is not None]
        self.formats = [FLOAT_FORMATS[t.elem.text] for t in in_play if t.elem.text in FLOAT_FORMATS]
        self.static_sizes = [size for t in in_play for size in t.shape or () if size is not None]
        self.shaped = [type_ for type_ in in_play if type_.is_shaped and type_.shape is not None]
        self.has_shapes = any(type_.is_shaped for type_ in in_play)
        self.has_narrow_floats = any(type_.is_float and type_.width <= 19 for type_ in in_play)
        self.poison = all(takes_poison(op.form.name, declarations) for op in graphs[0].entry.ops)

    def every(self, runs: int) -> Iterator[Sequence[RunValue]] | None:
        """All the inputs, if they are few enough to take the place of that many runs."""
        if not all(t.is_int and t.is_static and t.kind != "memref" and t.width <= 8 for t in self.types):
            return None
        counts = [element_count(type_) for type_ in self.types]
        if sum(counts) > 8:
            return None
        elements = [
            [at_type(bits, type_) for bits in range(1 << type_.width)] + [POISON] * self.poison
            for type_ in self.types
        ]
        if prod(len(options) ** count for options, count in zip(elements, counts, strict=True)) > min(
            runs * runs * 2, MAX_EXHAUSTIVE
        ):
            return None
        return product(*map(_all_values, self.types, elements))

    def sample(self, random: Random, counting: bool = False) -> list[RunValue]:
        """With `counting`, the elements of tensors are 1, 2, 3 and so on, which shows where each one goes."""
        draw = _Draw(self, random, counting)
        return [draw.value(type_) for type_ in self.types]


def _all_values(type_: Type, elements: list[Element]) -> list[RunValue]:
    if not type_.is_shaped:
        return elements
    shape = tuple([size or 0 for size in type_.shape or ()])
    return [Tensor(shape, row) for row in product(elements, repeat=prod(shape))]


class _Draw:
    """One set of inputs. What makes a graph defined, such as equal sizes or small indices, holds for all."""

    def __init__(self, inputs: Inputs, random: Random, counting: bool) -> None:
        self.inputs = inputs
        self.random = random
        self.counting = counting
        self.count = 0
        self.near = list(inputs.constants)
        self.poison = 0.3 if inputs.poison and not counting and random.random() < 0.15 else 0.0
        self.small = random.choice((0.0, 0.0, 0.5, 1.0) if inputs.has_shapes else (0.0, 0.0, 0.0, 0.5))
        self.buffers: list[tuple[Type, Buffer]] = []
        self.shapes: list[tuple[int, ...]] = []
        self.sizes: dict[object, int] = {}
        self.sizes_by = (
            random.choice(("axis", "axis", "nothing", "type", "value")) if inputs.has_shapes else ""
        )

    def value(self, type_: Type) -> RunValue:
        random = self.random
        if type_.kind == "tuple":
            return tuple(map(self.value, type_.members))
        if not type_.is_shaped:
            return self._elements(type_, 1)[0]
        aliases = [buffer for elem, buffer in self.buffers if elem is type_.elem and fits(buffer, type_)]
        if type_.kind == "memref" and aliases and random.random() < 0.35:
            return random.choice(aliases)
        shape = self._shape(type_)
        self.shapes.append(shape)
        elements = self._as_shape(type_, shape) or self._elements(type_.elem, prod(shape))
        if type_.kind != "memref":
            return Tensor(shape, elements)
        self.buffers.append((type_.elem, Buffer(shape, Storage(elements))))
        return self.buffers[-1][1]

    def _as_shape(self, type_: Type, shape: tuple[int, ...]) -> list[Element]:
        """A short list of integers is often the shape of another value, or has as many elements."""
        if not (self.small and type_.is_int and len(shape) == 1 and self.random.random() < 0.7):
            return []
        count = prod(self.shapes[0])
        root = round(count ** (1 / max(shape[0], 1)))
        options = [self._shape(other) for other in self.inputs.shaped if len(other.shape or ()) == shape[0]]
        options += [other for other in self.shapes[:-1] if len(other) == shape[0]] + [(root,) * shape[0]]
        return [at_type(size, type_) for size in self.random.choice(options)]

    def _shape(self, type_: Type) -> tuple[int, ...]:
        random, sizes = self.random, []
        shape = type_.shape
        if shape is None:
            shape = (None,) * self.sizes.setdefault("rank", random.randrange(4))
        for axis, size in enumerate(shape):
            if size is None:
                key = {"axis": axis, "nothing": None, "type": (type_, axis), "value": object()}[self.sizes_by]
                static = self.inputs.static_sizes
                size = self.sizes.setdefault(
                    key, random.choice(static if static and random.random() < 0.4 else _DYNAMIC_SIZES)
                )
            sizes.append(size)
        if prod(sizes) > TEST_STEPS:
            raise OverLimit(f"an input of type {type_} is too large to test")
        return tuple(sizes)

    def _elements(self, elem: Type, count: int) -> list[Element]:
        random, inputs = self.random, self.inputs
        if self.counting and count > 1 and elem.width > 1 and not (elem.is_float and inputs.numbers.moderate):
            self.count += count
            return [at_type(self.count - count + 1 + place, elem) for place in range(count)]
        small = max(self.small, 0.85) if elem is INDEX and inputs.has_shapes else self.small
        if small and elem.is_int and random.random() < small:
            options = _SMALL + tuple(self.sizes.values())
            return [at_type(random.choice(options), elem) for _ in range(count)]
        sample, poison = inputs.numbers.sample, self.poison
        elements = [
            POISON if poison and random.random() < poison else sample(random, elem, self.near, inputs.formats)
            for _ in range(count)
        ]
        self.near += [element for element in elements[:2] if element is not POISON]
        return elements
