"""Builds ops that match a pattern, from the root down, passing each operand what its user needs of it."""

from collections.abc import Sequence
from typing import Any

from rewrite_engine.checker.program import Constant, Exactly, Many, OpPattern, Pattern, Wild
from rewrite_engine.ir.data import Data, data_key
from rewrite_engine.ir.graph import Op, Value
from rewrite_engine.ir.types import Type, in_class
from rewrite_engine.runtime.context import Context
from rewrite_engine.runtime.functions import reading_of_true
from rewrite_engine.verify.attributes import AttributeDrawer
from rewrite_engine.verify.dice import Dice, Stuck
from rewrite_engine.verify.draft import Draft, NumberSite
from rewrite_engine.verify.operations import OpDrawer
from rewrite_engine.verify.producers import Producers
from rewrite_engine.verify.subject import Demands, Subject, item_name
from rewrite_engine.verify.types import TypeDrawer, Want

# How deep the patterns of other rules may nest below a rule's own.
_MAX_NESTING = 2


class Instances:
    """With `others`, a value that the pattern leaves open is often an instance of one of those patterns."""

    def __init__(self, subject: Subject, context: Context, others: Sequence[Subject] = ()) -> None:
        self.subject = subject
        self.draft = Draft(subject, context)
        self.types = TypeDrawer(subject, context.declarations)
        self.attributes = AttributeDrawer(subject, self.types, self.draft.number)
        self._producers = Producers(subject, context.declarations)
        self._others = others
        self._nesting = 0
        self.dice = self.draft.dice

    def build(self, dice: Dice) -> Op:
        """The root. Raises Stuck."""
        dice.trail = []
        self.dice = self.types.dice = self.attributes.dice = dice
        self.attributes.lists, self.types.lengths = [], {}
        self.subject, self._nesting = self.draft.subject, 0
        self.draft.begin(dice)
        self.value(self.subject.rule.pattern, Want(), "r", None)
        return self.draft.ops[-1]

    def known(self, demands: Demands) -> Any:
        """The value or data that one of its names is bound to already, if any."""
        return next((self.draft.bound[name] for name in demands.names if name in self.draft.bound), None)

    def fixed_type(self, demands: Demands) -> Type | None:
        if isinstance(known := self.known(demands), Value):
            return known.type
        bound = self.draft.bound
        return demands.exact or next((bound[name] for name in demands.variables if name in bound), None)

    def value(self, pattern: Pattern, want: Want, key: str, user: str | None) -> Value:
        draft, demands, mark = self.draft, self.subject.demands(pattern), len(self.dice.trail)
        want = want._replace(
            type=self.fixed_type(demands) or want.type, classes=want.classes | demands.classes
        )
        value = self.known(demands) or self._new_value(demands, want, key, user)
        # A type that a neighbour dictates is not this value's doing, so then the neighbours are to blame too.
        causes = draft.causes.setdefault(value, self.dice.trail[mark:])
        type_ = value.type
        if type_ is not None and not all(in_class(type_, name) for name in want.classes):
            raise Stuck(
                f"a value of type {type_} is not {' and '.join(sorted(want.classes))}", [causes[:2], causes]
            )
        if demands.exact not in (None, type_):
            raise Stuck(f"a value of type {demands.exact} does not fit", [causes])
        for name in demands.names:
            self.bind(name, value, causes)
        for name in demands.variables:
            self.bind(name, type_, causes)
        return value

    def bind(self, name: str, meaning: Any, causes: Sequence[str]) -> None:
        bound = self.draft.bound
        if name not in bound:
            bound[name], self.draft.causes[name] = meaning, causes
        elif data_key(bound[name]) != data_key(meaning):
            raise Stuck(f"`{name}` cannot be the same in both places", [causes, self.draft.causes[name]])

    def gather(self, many: Many, count: int) -> None:
        """Bind the names of `many` to the lists of what its items bound."""
        for name in self.subject.listed_names(many):
            items = [item_name(name, position) for position in range(count)]
            causes = [gene for item in items for gene in self.draft.causes.get(item, ())]
            self.bind(name, tuple([self.draft.bound.get(item) for item in items]), causes)

    def _new_value(self, demands: Demands, want: Want, key: str, user: str | None) -> Value:
        core = demands.core
        if isinstance(core, OpPattern):
            return OpDrawer(self, core, want, key).draw(is_root=user is None)
        assert user is not None
        if isinstance(core, Wild):
            return self._leaf(demands, want, key, user)
        assert isinstance(core, Constant | Exactly)
        return self._constant(core, want, key, user)

    def _constant(self, pattern: Constant | Exactly, want: Want, key: str, user: str) -> Op:
        type_ = self.types.draw(key, want)
        if want.type is None and not type_.is_static:
            type_ = self.types.with_dynamic_sizes(key, type_, 0)
        mark = len(self.dice.trail)
        op = self.draft.add(self.draft.constant(self.constant_data(pattern, type_, key), type_, user))
        self.bind_number(pattern, op, key, mark)
        return op

    def constant_data(self, pattern: Constant | Exactly, type_: Type, key: str) -> Data:
        number = pattern if isinstance(pattern, Exactly) else pattern.number
        if number is None:
            return self.draft.elements(key, type_)
        demands = self.subject.demands(number)
        if isinstance(demands.core, Exactly):
            return demands.core.value
        known = self.known(demands)
        return self.draft.number(key, type_.elem) if known is None else known

    def bind_number(self, pattern: Constant | Exactly, op: Op, key: str, mark: int) -> None:
        if isinstance(pattern, Exactly) or pattern.number is None or op.type is None:
            return
        trail, elem = self.dice.trail, op.type.elem
        for name in self.subject.demands(pattern.number).names:
            if name not in self.draft.bound:
                site = NumberSite(f"{key}#{elem.kind}", elem, reading_of_true(op.form))
                self.draft.number_sites[name] = site
            self.bind(name, op.form.number, trail[mark:])

    def _leaf(self, demands: Demands, want: Want, key: str, user: str) -> Value:
        dice, draft = self.dice, self.draft
        if (
            self._others
            and self._nesting < _MAX_NESTING
            and dice.chance(f"{key}/n", 0.3 / (1 + 2 * self._nesting))
        ):
            return self._nested(self._others[dice.below(f"{key}/N", len(self._others))], want, key, user)
        if not self._nesting and (producer := self._producers.draw(dice, key, want, bool(demands.names))):
            self._nesting += 1
            value = OpDrawer(self, producer, want, f"{key}/{producer.name}").draw(is_root=False)
            self._nesting -= 1
            return value
        if draft.arguments and dice.chance(f"{key}/s", 0.1):
            earlier = [*draft.arguments, *(value for op in draft.ops for value in op.values)]
            if suitable := [value for value in earlier if _suits(value.type, want)]:
                return dice.pick(f"{key}/S", suitable)
        type_ = self.types.draw(key, want)
        may_be_constant = type_.is_static and type_.kind in ("int", "float", "tensor") and type_.width
        if may_be_constant and dice.chance(f"{key}/c", 0.7 if self.subject.asks_for_constants else 0.06):
            return draft.add(draft.constant(draft.elements(key, type_), type_, user))
        return draft.argument(type_, *demands.names[:1])

    def _nested(self, other: Subject, want: Want, key: str, user: str) -> Value:
        draft = self.draft
        outer = self.subject, draft.bound, draft.number_sites, draft.attribute_sites
        self.subject, draft.bound, draft.number_sites, draft.attribute_sites = other, {}, {}, {}
        self._nesting += 1
        try:
            return self.value(other.rule.pattern, want, f"{key}/{other.rule.title}", user)
        except Stuck as stuck:
            raise Stuck(stuck.reason, [[f"{key}/n"], [f"{key}/N"], *stuck.suspects[:1]]) from None
        finally:
            self._nesting -= 1
            self.subject, draft.bound, draft.number_sites, draft.attribute_sites = outer


def _suits(type_: Type | None, want: Want) -> bool:
    if want.type is not None or type_ is None:
        return type_ is want.type
    is_wanted_kind = type_.kind != "memref" or "memref" in want.classes
    return is_wanted_kind and all(in_class(type_, name) for name in want.classes)
