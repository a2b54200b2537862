"""Who uses each value. Kept only once a rule has asked."""

from collections import defaultdict
from collections.abc import Iterator

from rewrite_engine.engine.editor import current
from rewrite_engine.ir.graph import Graph, Op, Value, walk


class UserIndex:
    """The lists only grow; an erased op is dropped when a reader meets it."""

    def __init__(self, graph: Graph) -> None:
        self._users: defaultdict[Value, list[Op]] = defaultdict(list)
        # Each answer, with the uses that it accounts for, so that asking again about a hub costs nothing.
        self._listed: dict[Value, tuple[int, tuple[Op, ...]]] = {}
        for op in walk(graph.regions):
            self._add(op)

    def _add(self, op: Op) -> None:
        for value in map(current, op.operands):
            self._users[value].append(op)
            self._listed.pop(value, None)

    def placed(self, op: Op, root: Op) -> None:
        for user in (op, *walk(op.regions)):
            self._add(user)

    def forwarding(self, old: Value, new: Value) -> None:
        # The shorter list joins the longer, or a value replaced again and again would be quadratic.
        shorter, longer = sorted((self._users.pop(old, []), self._users[new]), key=len)
        longer += shorter
        self._users[new] = longer
        self._listed.pop(new, None)

    def listed(self, subject: Value) -> tuple[Op, ...]:
        if isinstance(subject, Op) and subject.results is not None:
            return tuple(self.users(subject))
        known = self._listed.get(subject)
        if known is None or known[0] != subject.uses:
            known = self._listed[subject] = (subject.uses, tuple(self.users(subject)))
        return known[1]

    def users(self, subject: Value) -> Iterator[Op]:
        seen = set()
        for value in subject.values if isinstance(subject, Op) else (subject,):
            users, position = self._users[value], 0
            while position < len(users):
                op = users[position]
                if op.block is None:
                    users[position] = users[-1]
                    users.pop()
                    continue
                position += 1
                if op not in seen:
                    seen.add(op)
                    yield op
