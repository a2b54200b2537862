"""Draws data that the pattern of an attribute matches, and binds that pattern's names."""

from typing import TYPE_CHECKING

from rewrite_engine.checker.program import Exactly, Fields, Items, Many, Pattern
from rewrite_engine.ir.attributes import AttributeKind
from rewrite_engine.ir.data import Data, Record
from rewrite_engine.verify.attributes import ANY, Setting
from rewrite_engine.verify.dice import Stuck

if TYPE_CHECKING:
    from rewrite_engine.verify.instances import Instances


class DataMatcher:
    """For one op, whose genes begin at `start` in the trail."""

    def __init__(self, instances: "Instances", start: int) -> None:
        self.instances, self.dice, self.draft, self.start = instances, instances.dice, instances.draft, start

    def matching(
        self, pattern: Pattern, kind: AttributeKind, key: str, setting: Setting, drawn: Data
    ) -> Data:
        """Data that `pattern` matches, and that is otherwise `drawn`, if that is given."""
        instances, demands, mark = (
            self.instances,
            self.instances.subject.demands(pattern),
            len(self.dice.trail),
        )
        core, data = demands.core, instances.known(demands)
        if isinstance(core, Exactly):
            data = core.value
        elif data is None and (data := drawn) is None:
            data = instances.attributes.draw(key, kind, setting)
            self.draft.attribute_sites |= dict.fromkeys(demands.names, key)
        if isinstance(core, Items):
            data = self._items(core, kind.item or ANY, key, setting, data if type(data) is tuple else ())
        elif isinstance(core, Fields):
            kinds, given = (
                {field.name: field.kind for field in kind.fields},
                data if type(data) is Record else {},
            )
            data = Record(
                (name, self.matching(field, kinds.get(name, ANY), f"{key}.{name}", setting, given.get(name)))
                for name, field in core.fields
            )
        try:
            data = kind.normalise(data)
        except ValueError as error:
            raise Stuck(str(error), [self.dice.trail[self.start :]]) from None
        for name in demands.names:
            instances.bind(name, data, self.dice.trail[mark:] or self.dice.trail[self.start :])
        return data

    def _items(self, pattern: Items, kind: AttributeKind, key: str, setting: Setting, drawn: Data) -> Data:
        spare, items = max(len(drawn) - len(pattern.items) + 1, 0), list[Pattern]()
        for item in pattern.items:
            if isinstance(item, Many):
                items += [self.instances.subject.item(item, position) for position in range(spare)]
            else:
                items.append(item)
        given = [*drawn, *[None] * len(items)]
        data = tuple(
            [self.matching(item, kind, f"{key}.{n}", setting, given[n]) for n, item in enumerate(items)]
        )
        for item in pattern.items:
            if isinstance(item, Many):
                self.instances.gather(item, spare)
        return data
