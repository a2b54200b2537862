"""What is declared about ops: signatures, traits, effects and compiled shape functions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from rewrite_engine.ir.attributes import AttributeSpec
from rewrite_engine.ir.prelude import PRELUDE
from rewrite_engine.ir.types import Type


class Slot(NamedTuple):
    """A declared operand or result: one value, or a group of them."""

    name: str
    count_: str = "one"  # or "optional", or "variadic"
    classes: tuple[str, ...] = ()  # of TYPE_CLASSES; the type is in all of them
    variable: str | None = None  # slots with the same variable have the same type ...
    loose: bool = False  # ... or only compatible ones: `~T`
    exact: Type | None = None
    computed: bool = False  # the type is an expression, among the declaration's `functions`


class Functions(NamedTuple):
    """A declaration's compiled expressions; see `runtime.inference` for how they are called."""

    operands: tuple[Callable[..., Any] | None, ...]  # each gives a tuple of the types allowed
    results: tuple[Callable[..., Any] | None, ...]
    requires: tuple[Callable[..., Any], ...]
    means: Callable[..., Any] | None


class Signature(NamedTuple):
    """An op's declaration, apart from its expressions."""

    name: str
    operands: tuple[Slot, ...]
    attributes: Mapping[str, AttributeSpec]
    results: tuple[Slot, ...]
    # Of: pure, commutative, allocates, terminator, constant, unsigned_booleans, regions, captures,
    # runs_once, function, means.
    traits: frozenset[str]
    # Indices into `operands`.
    reads: tuple[int, ...]
    writes: tuple[int, ...]
    frees: tuple[int, ...]
    views: tuple[int, ...]
    # Each type variable, with the index of the result that it stands for if no operand binds it.
    variables: tuple[tuple[str, int | None], ...]
    requires: tuple[str, ...]  # the text of each condition
    origin: str | None  # the bundled op that this is, or that it shares its declaration with
    text: str  # as written
    doc: str
    location: str

    @property
    def declares_effects(self) -> bool:
        """False if the op has the effects of an undeclared one."""
        return "pure" in self.traits or self.accesses_memory or bool(self.views)

    @property
    def accesses_memory(self) -> bool:
        return bool(self.reads or self.writes or self.frees) or "allocates" in self.traits

    @property
    def has_expressions(self) -> bool:
        """Whether more than the types of a node decides if it fits."""
        return bool(self.requires) or any(slot.computed for slot in (*self.operands, *self.results))

    @property
    def group_count(self) -> int:
        """How many operand slots are optional or variadic. Above one, MLIR wants operandSegmentSizes."""
        return sum(slot.count_ != "one" for slot in self.operands)


def split_evenly(slots: Sequence[Slot], total: int) -> tuple[int, ...] | None:
    """How many of `total` values each slot takes when nothing says otherwise: the first group takes
    all that it can. None if they do not fit."""
    spare = total - sum(slot.count_ == "one" for slot in slots)
    sizes = []
    for slot in slots:
        taken = 0 if slot.count_ == "one" else min(spare, 1) if slot.count_ == "optional" else spare
        sizes.append(1 if slot.count_ == "one" else taken)
        spare -= max(taken, 0)
    return None if spare else tuple(sizes)


def dialect_of(name: str) -> str:
    """The part before the first dot; "" for an op of no dialect."""
    return name.partition(".")[0] if "." in name else ""


class Dialect(NamedTuple):
    """The declarations of one file or run. `functions` compiles or loads an op's on first use."""

    signatures: Mapping[str, Signature]
    constant_ops: Mapping[str, str]  # by dialect name
    functions: Callable[[str], Functions]


class Declarations:
    """All that a run knows about ops: the user's declarations, then the bundled ones, loaded on demand."""

    def __init__(
        self,
        bundled: Callable[[str], Dialect | None],
        bundled_names: Iterable[str],
        user: Dialect | None = None,
    ) -> None:
        self._bundled = bundled
        self.bundled_names = tuple(bundled_names)
        self.user = user

    def with_user(self, user: Dialect) -> "Declarations":
        return Declarations(self._bundled, self.bundled_names, user)

    def without(self, dialect: str) -> "Declarations":
        """The bundled declarations, as the file of one of their dialects sees them."""
        return Declarations(lambda name: None if name == dialect else self._bundled(name), self.bundled_names)

    def _home(self, name: str) -> Dialect | None:
        if self.user is not None and name in self.user.signatures:
            return self.user
        return self._bundled(dialect_of(name))

    def get(self, name: str) -> Signature | None:
        home = self._home(name)
        return None if home is None else home.signatures.get(name)

    def functions(self, name: str) -> Functions:
        home = self._home(name)
        assert home is not None
        return home.functions(name)

    def resolve(self, spelling: str) -> str:
        """The full name of the op that a graph calls `spelling`."""
        if self.user is not None and spelling in self.user.signatures:
            return spelling
        return PRELUDE.get(spelling, spelling)

    def resolve_with(self, spelling: str, uses: Iterable[str]) -> list[str]:
        """The ops that a rule may mean by `spelling`, after `use` of these dialects."""
        if self.user is not None and spelling in self.user.signatures:
            return [spelling]
        return [name for dialect in uses if self.get(name := f"{dialect}.{spelling}")] or [
            self.resolve(spelling)
        ]

    def constant_op(self, dialect: str) -> str | None:
        for home in (self.user, self._bundled(dialect)):
            if home is not None and dialect in home.constant_ops:
                return home.constant_ops[dialect]
        return None

    def of_dialect(self, dialect: str) -> list[Signature]:
        homes = [home for home in (self._bundled(dialect), self.user) if home is not None]
        merged = {name: found for home in homes for name, found in home.signatures.items()}
        return [found for name, found in merged.items() if dialect_of(name) == dialect]

    def all(self) -> dict[str, Signature]:
        """Every declared op. This loads every bundled dialect."""
        homes = [*map(self._bundled, self.bundled_names), self.user]
        return {name: found for home in homes if home is not None for name, found in home.signatures.items()}
