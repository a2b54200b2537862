"""What generated code calls `run`: the builder, the functions that need a graph, and the last checks."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any

from rewrite_engine.ir.data import Data
from rewrite_engine.ir.diagnostics import NoValue
from rewrite_engine.ir.graph import Form, Op, Result, Types, Value, producer
from rewrite_engine.ir.types import INDEX, Type, tensor_type
from rewrite_engine.runtime.binding import Binder
from rewrite_engine.runtime.builder import Builder, Refused
from rewrite_engine.runtime.functions import is_constant, op_of, uses
from rewrite_engine.runtime.staged import Deferred, Literal, Template, made_ops, rebuilds
from rewrite_engine.runtime.symbolic import LEAVES, OpenType, Size

# The values that replace a root's results: None for an unused one. A root with no results is replaced by
# nothing, or by one op with none.
Replacement = tuple[Value | None, ...]

# The declarations of this dialect say, by `means`, which ops compute a size.
_SIZES = "_sizes"
_form_of = attrgetter("form")


class Unchanged(NoValue):
    """The replacement is exactly the op that is there."""


class Context(Builder):
    """By itself it knows no graph. The scheduler's subclass answers `each_user` and `check_memory`."""

    def __init__(
        self, binder: Binder, fold: Callable[[Op, Binder], tuple[Data, ...] | None] | None = None
    ) -> None:
        super().__init__(binder)
        self._fold = fold
        self._folded: dict[Hashable, tuple[Literal, ...]] = {}
        self._shapes: dict[Form, list[OpenType | None] | None] = {}
        self._dims: dict[Hashable, Template] = {}
        # Ops at which a rule failed on something that a rewrite elsewhere could change.
        self.waiting: list[Op] = []

    def each_user(self, value: Any) -> Iterator[Op]:
        raise NoValue("`users` is known only while rules are applied")

    def check_memory(
        self, root: Op, replacement: Replacement, inner: Sequence[Op], pure: Sequence[Op]
    ) -> None:
        """Raises NoValue if moving the accesses of the matched ops `inner` to the root is not safe.

        `pure` are the matched ops that the rule makes pure by naming them.
        """

    def users(self, value: Any) -> tuple[Op, ...]:
        return tuple(self.each_user(value))

    def fold(self, value: Any) -> Any:
        op = value if type(value) is Op else op_of(value)
        key = (op.form, op.regions, *map(_form_of, op.operands))
        folded = self._folded.get(key)
        if folded is None:
            if self._fold is None or op.form.signature is None or not all(map(is_constant, op.operands)):
                raise NoValue(f"{op.form.name} has no semantics, or an operand that is not a constant")
            data = self._fold(op, self.binder) or ()
            folded = self._folded[key] = tuple(map(Literal, data, op.form.result_types))
        if not folded:
            raise NoValue("it does not fold: the result is poison, undefined or too large")
        return folded[0] if op.results is None else folded if value is op else folded[value.index]

    def _inferred(self, op: Op) -> list[OpenType]:
        form = op.form
        if form not in self._shapes:
            self._shapes[form] = None if form.signature is None else self.binder.inference(form).results()
        inferred = self._shapes[form]
        known = [result for result in inferred or () if result is not None and result.type is not None]
        if inferred is None or len(known) != len(inferred):
            raise NoValue(f"no shape function gives the result types of {form.name}")
        return known

    def inferred_types(self, value: Any) -> tuple[Type | None, ...]:
        return tuple([result.type for result in self._inferred(op_of(value))])

    def _sizes(self, value: Any) -> tuple[Any, ...]:
        op = op_of(value)
        inferred = self._inferred(op)[op.values.index(value)]
        if inferred.shape is None or inferred.type is None or not inferred.type.is_shaped:
            raise NoValue("the value has no rank")
        return inferred.refined(OpenType.of(value.type)).shape or ()

    def reify_dim(self, value: Any, axis: int) -> Any:
        op = value if type(value) is Op else op_of(value)
        key = (op.form, axis, self.home, None if op is value else value.index)
        template = self._dims.get(key)
        if template is None:
            if axis < 0:
                raise NoValue("an axis is not negative")
            stand_ins = [Value(operand.type) for operand in op.operands]
            # A template serves everywhere, so it may not hold on to a constant of the graph.
            builder = Context(self.binder)
            builder.home = self.home
            size = builder._reify(self._sizes(value)[axis], op.form, stand_ins)
            template = self._dims[key] = Template(
                size if isinstance(size, Literal) else builder.at_type(size, INDEX), stand_ins
            )
        return template.made_from(op.operands)

    def reify_shape(self, value: Any) -> Any:
        sizes = tuple([self.reify_dim(value, axis) for axis in range(len(self._sizes(value)))])
        return self._inline("shape", sizes, tensor_type((len(sizes),), INDEX))

    def _reify(self, size: Any, form: Form, operands: Sequence[Value]) -> Any:
        if isinstance(size, int):
            return size if isinstance(size, bool) else Literal(size, INDEX)
        if not isinstance(size, Size) or size.how == "unknown":
            raise NoValue(f"the operands of {form.name} do not tell that size")
        if size.how in LEAVES:
            return self._inline(size.how, operands[size.parts[0]], *size.parts[1:])
        return self._inline(size.how, *[self._reify(part, form, operands) for part in size.parts])

    def _inline(self, how: str, *arguments: Any) -> Any:
        means = self.declarations.functions(f"{_SIZES}.{how}").means
        assert means is not None
        return means(self, *arguments)

    def results_of(self, item: Any, types: Types) -> Replacement:
        """The values that `item` gives for results of these types."""
        if isinstance(item, tuple):
            if len(item) != len(types):
                raise Refused(f"{len(item)} values cannot replace {len(types)} results")
            return tuple(
                [None if part is None else self.at_type(part, types[k]) for k, part in enumerate(item)]
            )
        if len(types) == 1:
            return (self.at_type(item, types[0]),)
        if isinstance(item, Deferred):
            item = self.build(item.request, item.operands, types)
        if not isinstance(item, Op) or item.results is None or len(item.results) != len(types):
            raise Refused(f"the replacement does not have {len(types)} results")
        if item.block is None and item.form.result_types != types:
            item = self.restate(item, types)
        return tuple(map(self.at_type, item.values, types)) or (item,)

    def replacement(self, root: Op, item: Any) -> Replacement:
        """`item` as what replaces `root`."""
        type_ = root.type
        if type_ is not None and isinstance(item, Value) and item.type is type_:
            return (item,)
        if type(item) is Literal and item.type is type_ and root.results is None:
            return (self._constant(item.data, type_, None),)
        if root.results is None and type(item) is not tuple:
            if type_ is None and not isinstance(item, Value) and root.form.operand_types:
                # Where the graph gives the operands' types, a number wraps as the root's result would.
                with suppress(NoValue):
                    type_ = self._inferred(root)[0].type
            return (self.at_type(item, type_),)
        values = self.results_of(item, root.form.result_types)
        if any(new is None and old.uses for old, new in zip(root.values, values, strict=False)):
            raise NoValue("a result that is left out has a use")
        return values

    def erasure(self, root: Op) -> Replacement:
        if uses(root):
            raise NoValue("a result of the op to erase has a use")
        return ()

    def check_changes(self, root: Op, replacement: Replacement) -> None:
        """Raises Unchanged if each result is replaced by that same result of an op just like the root."""
        is_rebuilt = False
        for position, value in enumerate(replacement):
            if value is None:
                continue
            op = value if type(value) is Op else producer(value)
            if op is None or (op.block is not None and op is not root):
                return
            if (isinstance(value, Result) and value.index != position) or not rebuilds(op, root):
                return
            is_rebuilt = True
        if is_rebuilt:
            raise Unchanged("it would rebuild the op that is there")

    def check_terminators(self, root: Op, replacement: Replacement) -> None:
        made = [op for op in made_ops(replacement) if _is_terminator(op)]
        if root.successors or (_is_terminator(root) and not made):
            raise Refused("a block would lose its terminator")
        if made and (made != [_top(replacement)] or not _is_terminator(root)):
            raise Refused("a terminator would stand inside a block")

    def check_sources(self, root: Op, replacement: Replacement) -> None:
        """For a rule that can get hold of its root or of users: only what the root depends on is sure to be
        defined where the root is."""
        used = [*replacement, *[operand for made in made_ops(replacement) for operand in made.operands]]
        ops = [producer(value) for value in used if value is not None]
        # A constant uses nothing, so one that is not the root came from the pattern or from the builder.
        unproven = {op for op in ops if op and op.block and (op is root or not op.form.is_constant)}
        ancestors, seen = [root], set[Op]()
        for ancestor in ancestors:
            if not unproven:
                return
            found = {op for op in map(producer, ancestor.operands) if op is not None} - seen
            seen |= found
            unproven -= found
            ancestors += found
        if unproven:
            raise Refused("the replacement uses a value that is not defined above the root")


def _top(replacement: Replacement) -> Op | None:
    """The one op that gives all of `replacement`, if there is one."""
    first = replacement[0] if replacement else None
    if type(first) is Op:
        return first if len(replacement) == 1 else None
    op = None if first is None else producer(first)
    return op if op is not None and op.results == replacement else None


def _is_terminator(op: Op) -> bool:
    return op.form.signature is not None and "terminator" in op.form.signature.traits
