"""What the text of a rule tells about the graphs that are worth drawing for it."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from rewrite_engine.checker.program import (
    Apply,
    Bind,
    Constant,
    Exactly,
    Literal,
    Many,
    OpPattern,
    Pattern,
    Rule,
    Typed,
    Variable,
    Wild,
    descend,
)
from rewrite_engine.ir.data import Data
from rewrite_engine.ir.types import I1, Type

_ASK_FOR_SHAPES = {"reify_dim", "reify_shape", "inferred_types"}
_ASK_FOR_CONSTANTS = {"is_const", "elements", "fold"}


class Demands(NamedTuple):
    """A pattern for one value, with its names and type constraints peeled off."""

    core: Pattern
    names: tuple[str, ...] = ()
    exact: Type | None = None
    classes: frozenset[str] = frozenset()
    variables: tuple[str, ...] = ()

    def joined(self, other: "Demands") -> "Demands":
        return Demands(
            other.core if isinstance(self.core, Wild) else self.core,
            tuple(dict.fromkeys(self.names + other.names)),
            self.exact or other.exact,
            self.classes | other.classes,
            tuple(dict.fromkeys(self.variables + other.variables)),
        )


def peel(pattern: Pattern) -> Demands:
    if isinstance(pattern, Bind):
        return Demands(Wild(), (pattern.name,)).joined(peel(pattern.inner))
    if isinstance(pattern, Typed):
        classes, variables = filter(None, [pattern.type_class]), filter(None, [pattern.variable])
        return Demands(Wild(), (), pattern.exact, frozenset(classes), (*variables,)).joined(
            peel(pattern.inner)
        )
    literal = pattern.number if isinstance(pattern, Constant) else pattern
    is_float = isinstance(literal, Exactly) and isinstance(literal.value, float)
    return Demands(pattern, classes=frozenset(["float"] * is_float))


def names_in(pattern: Any) -> list[str]:
    """Of values, data and types, in the order of the text."""
    found = (
        node.name if isinstance(node, Bind) else node.variable if isinstance(node, Typed) else None
        for node in descend(pattern)
    )
    return list(dict.fromkeys(filter(None, found)))


def _rebuilt(node: Any, change: Any) -> Any:
    if isinstance(node, Exactly) or not (type(node) is tuple or isinstance(node, Pattern)):
        return node
    parts = [_rebuilt(part, change) for part in node]
    return tuple(parts) if type(node) is tuple else change(type(node)(*parts))


class Subject:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.parts = list(descend((rule.pattern, rule.clauses, rule.result)))
        calls = [part for part in self.parts if isinstance(part, Apply)]
        self.called = {call.function for call in calls}
        literals = list(_atoms(part.value for part in self.parts if isinstance(part, Literal | Exactly)))
        self.numbers = [item for item in literals if type(item) in (int, float)]
        self.strings = [item for item in literals if isinstance(item, str)]
        self.types = [item for item in literals if isinstance(item, Type)]
        self.types += [part.exact for part in self.parts if isinstance(part, Typed) and part.exact]
        self.types += [I1] * any(
            isinstance(part, Exactly) and type(part.value) is bool for part in self.parts
        )
        self.ops = [part.name for part in self.parts if isinstance(part, OpPattern)]
        self.named_producers = [
            call.arguments[1].value
            for call in calls
            if call.function == "is" and isinstance(call.arguments[1], Literal)
        ]
        self._by_name: dict[str, Demands] = {}
        for part in descend(rule.pattern):
            if isinstance(part, Bind | Typed):
                demands = peel(part)
                for name in demands.names:
                    self._by_name[name] = self._by_name.get(name, demands).joined(demands)
        self.asks_for_constants = bool(self.called & _ASK_FOR_CONSTANTS)
        self.asks_for_shapes = bool(self.called & _ASK_FOR_SHAPES)
        self.asks_for_any_producer = self.asks_for_shapes or any(
            call.function in ("fold", "results") and self._is_leaf(call.arguments[0]) for call in calls
        )
        outside = _rebuilt(rule.pattern, lambda node: Wild() if isinstance(node, Many) else node)
        self._unlisted = set(names_in(outside))
        # By identity, since patterns of different kinds may be equal as tuples. Each entry holds its pattern.
        self._demands: dict[int, tuple[Pattern, Demands]] = {}
        self._items: dict[tuple[int, int], tuple[Many, Pattern]] = {}

    def _is_leaf(self, node: object) -> bool:
        demands = self._by_name.get(node.name) if isinstance(node, Variable) else None
        return demands is not None and isinstance(demands.core, Wild)

    def demands(self, pattern: Pattern) -> Demands:
        """All that the rule's pattern says of this value, wherever else it names it too."""
        if id(pattern) not in self._demands:
            demands = peel(pattern)
            for name in demands.names:
                demands = demands.joined(self._by_name.get(name, demands))
            self._demands[id(pattern)] = pattern, demands
        return self._demands[id(pattern)][1]

    def listed_names(self, many: Many) -> list[str]:
        return [name for name in names_in(many) if name not in self._unlisted]

    def item(self, many: Many, position: int) -> Pattern:
        """The pattern of one item. Where `many` binds a list `xs`, it binds `item_name("xs", position)`."""

        def renamed(node: Pattern) -> Pattern:
            if isinstance(node, Bind) and node.name not in self._unlisted:
                return node._replace(name=item_name(node.name, position))
            if isinstance(node, Typed) and node.variable and node.variable not in self._unlisted:
                return node._replace(variable=item_name(node.variable, position))
            return node

        if (id(many), position) not in self._items:
            self._items[id(many), position] = many, _rebuilt(many.each, renamed)
        return self._items[id(many), position][1]


def item_name(name: str, position: int) -> str:
    return f"{name}#{position}"


def _atoms(items: Iterable[Data]) -> Iterator[Data]:
    for item in items:
        if isinstance(item, tuple | dict):
            yield from _atoms(item.values() if isinstance(item, dict) else item)
        else:
            yield item
