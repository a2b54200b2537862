"""The graph: ordered ops in SSA form, in blocks, in regions.

Whoever builds or changes a graph keeps `Value.uses` and `Op.block` right; `Block.append` does both.
Nothing here recurses, so a graph may be of any depth.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from sys import intern
from typing import Any

from rewrite_engine.ir.attributes import Attribute
from rewrite_engine.ir.data import Data
from rewrite_engine.ir.declarations import Signature
from rewrite_engine.ir.types import Type

# The name of the op that ends a block of a JSON graph or a term, and uses its outputs. It is not counted.
OUTPUTS = "<outputs>"

# What an op does besides computing its results; each level includes those below it.
PURE, REMOVABLE, EFFECTFUL = range(3)

Types = tuple[Type | None, ...]


class Form:
    """All of an op but its operands, its regions and its name in the file. Ops that are alike share one.

    A program has few forms and many ops, so everything that follows from a declaration is worked out once
    per form. A form belongs to one graph, and its first six fields never change.
    """

    __slots__ = (
        "attributes",
        "binder",
        "data",
        "effect",
        "integers",
        "is_constant",
        "kind",
        "match",
        "meaning",
        "name",
        "number",
        "operand_types",
        "problem",
        "region_count",
        "result_types",
        "seen",
        "segments",
        "signature",
        "source",
        "tag",
        "unaccounted",
        "worth_matching",
    )

    # Set by `runtime.binding.Binder.bind`.
    signature: Signature | None  # None if the op is undeclared, or does not fit its declaration
    problem: str | None  # why it does not fit
    data: dict[str, Data]  # the attributes as plain data, defaults included
    segments: tuple[int, ...]  # how many operands each declared slot takes
    unaccounted: frozenset[str]  # what a pattern has to name
    effect: int
    meaning: Hashable  # equal for forms that differ only in spelling
    # Set by the scheduler.
    match: Callable[..., Any] | None
    # For an op with two operands: by their tags, whether `match` could succeed if they are different values.
    worth_matching: Sequence[Sequence[bool]] | None
    seen: dict[Any, "Op"] | None  # the merge table, by operands

    def __init__(
        self,
        name: str,
        attributes: Mapping[str, Attribute],
        operand_types: Types,
        result_types: Types,
        region_count: int = 0,
        source: Any = None,
    ) -> None:
        self.name = intern(name)  # in full: never a prelude name
        self.attributes = attributes
        self.operand_types = operand_types
        self.result_types = result_types
        self.region_count = region_count
        self.source = source  # the format's own record of the spelling; None for an op that a rule made
        self.binder: object = None
        self.signature = None
        self.effect = EFFECTFUL
        self.tag = 0
        self.worth_matching = None
        self.kind: str | None = None  # the name, once bound, if patterns may match it
        self.is_constant = False
        self.number: int | float | None = None  # of a scalar or splat constant, as `const(c)` binds it
        self.integers: tuple[int, ...] = ()  # the integer literals that match it

    def unbound(self, operand_types: Types | None = None) -> "Form":
        """A copy that is free to be bound afresh."""
        types = self.operand_types if operand_types is None else operand_types
        return Form(self.name, self.attributes, types, self.result_types, self.region_count, self.source)

    def __repr__(self) -> str:
        return f"<form of {self.name}>"


# The form of every value that is not itself an op, so that matchers need not ask which it is.
NO_FORM = Form("", {}, (), ())


class Value:
    """A block argument, or the base of `Result` and `Op`."""

    __slots__ = ("extra", "form", "forward", "id", "location", "type", "uses")

    def __init__(self, type_: Type | None, id_: str | int | None = None) -> None:
        self.form = NO_FORM
        self.type = type_
        self.uses = 0
        self.forward: Value | None = None  # its replacement, while a run brings its users up to date
        self.id = id_  # its name in the file, if the format keeps names
        self.location: str | None = None  # MLIR's `loc(...)`; each op that a rule makes inherits the root's
        self.extra: Any = None  # the format's own; with `id`, it passes to the op that replaces this one


class Result(Value):
    """One result of an op that has several."""

    __slots__ = ("index", "op")

    def __init__(self, op: "Op", index: int, type_: Type | None) -> None:
        super().__init__(type_)
        self.op = op
        self.index = index


class Op(Value):
    """An op. If it has exactly one result, it is that value itself and `results` is None."""

    __slots__ = ("block", "operands", "regions", "results", "successors")

    def __init__(
        self,
        form: Form,
        operands: tuple[Value, ...],
        block: "Block | None" = None,
        id_: str | int | None = None,
    ) -> None:
        # Not through Value.__init__: readers make a million of these.
        self.form = form
        self.operands = operands
        self.block = block  # None before it is placed, and once it is erased
        self.id = id_
        self.uses = 0
        self.forward = self.location = self.extra = None
        self.regions: tuple[Region, ...] = ()
        self.successors: tuple[Block, ...] = ()
        types = form.result_types
        self.results: tuple[Result, ...] | None
        if len(types) == 1:
            self.type = types[0]
            self.results = None
        else:
            self.type = None
            self.results = tuple([Result(self, index, type_) for index, type_ in enumerate(types)])

    @property
    def values(self) -> tuple[Value, ...]:
        """Its results, however many."""
        return (self,) if self.results is None else self.results

    def __repr__(self) -> str:
        return f"<{self.form.name} {self.id}>" if self.id is not None else f"<{self.form.name}>"


class Block:
    __slots__ = ("arguments", "id", "ops", "scope")

    def __init__(self, arguments: Iterable[Value] = (), id_: str | None = None) -> None:
        self.arguments = list(arguments)
        self.ops: list[Op] = []
        self.id = id_
        self.scope: object = None  # the scheduler's

    def append(self, op: Op) -> Op:
        op.block = self
        for operand in op.operands:
            operand.uses += 1
        self.ops.append(op)
        return op

    def count_ops(self) -> int:
        return len(self.ops) - (self.outputs is not None)

    def add_outputs(self, values: Iterable[Value]) -> None:
        outputs = tuple(values)
        self.append(Op(Form(OUTPUTS, {}, tuple([value.type for value in outputs]), ()), outputs))

    @property
    def outputs(self) -> tuple[Value, ...] | None:
        """What `add_outputs` was given, if this block ends that way."""
        return self.ops[-1].operands if self.ops and self.ops[-1].form.name == OUTPUTS else None


class Region:
    __slots__ = ("blocks", "effect", "extra", "unordered")

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self.blocks = list(blocks)  # the first is the entry
        # A reader sets this if some value defined here is used above its definition, at any depth.
        self.unordered = False
        self.extra: Any = None  # the format's own
        self.effect = EFFECTFUL  # the scheduler's: the most that any op inside does


class Graph:
    """A file's program: one region, or one for each module of a file that `// -----` splits."""

    __slots__ = ("format", "regions", "source")

    def __init__(self, regions: Iterable[Region], format_: str, source: Any = None) -> None:
        self.regions = tuple(regions)
        self.format = format_  # "json", "mlir" or "term"
        self.source = source  # the format's own record of the file; never changed, so copies share it

    @property
    def entry(self) -> Block:
        return self.regions[0].blocks[0]

    def count_ops(self) -> int:
        """All ops at every depth."""
        return sum(map(Block.count_ops, walk_blocks(self.regions)))


def producer(value: Value) -> Op | None:
    """The op that made `value`; None for a block argument."""
    return value if isinstance(value, Op) else value.op if isinstance(value, Result) else None


def walk_blocks(regions: Iterable[Region]) -> Iterator[Block]:
    """Every block at every depth, each before those nested in it."""
    pending = [block for region in regions for block in region.blocks][::-1]
    while pending:
        block = pending.pop()
        yield block
        holders = [op for op in block.ops if op.regions]
        pending += [inner for op in holders for region in op.regions for inner in region.blocks][::-1]


def walk(regions: Iterable[Region]) -> Iterator[Op]:
    """Every op at every depth, in the order of the text."""
    stack = [_ops_of(regions)]
    while stack:
        for op in stack[-1]:
            yield op
            if op.regions:
                stack.append(_ops_of(op.regions))
                break
        else:
            stack.pop()


def _ops_of(regions: Iterable[Region]) -> Iterator[Op]:
    return (op for region in regions for block in region.blocks for op in block.ops)
