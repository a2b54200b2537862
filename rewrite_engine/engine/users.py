"""Who uses each value. Kept only once a rule has asked."""

from collections import defaultdict
from collections.abc import Iterator

from rewrite_engine.engine.editor import current
from rewrite_engine.ir.graph import Graph, Op, Value, walk


class UserIndex:
    """The lists only grow; an erased op is dropped when a reader meets it."""

    def __init__(self, graph: Graph) -> None:
        self._users: defaultdict[Value, list[Op]] = defaultdict(list)
        for op in walk(graph.regions):
            self._add(op)

    def _add(self, op: Op) -> None:
        for value in op.operands:
            self._users[current(value)].append(op)

    def placed(self, op: Op, root: Op) -> None:
        for user in (op, *walk(op.regions)):
            self._add(user)

    def forwarding(self, old: Value, new: Value) -> None:
        # The shorter list joins the longer, or a value replaced again and again would be quadratic.
        shorter, longer = sorted((self._users.pop(old, []), self._users[new]), key=len)
        longer += shorter
        self._users[new] = longer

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
