"""Arranges the ways to match all rules of one root into one function that shares their tests.

Contract: for any op, the function reaches exactly the leaves whose conditions hold, in the order given. So
it picks what a scan of the rules would pick. Two arrangements keep that order:

- A switch on a key, such as the op that made an operand. At most one case holds, and each case keeps, in
  order, the ways that ask for it and those that do not ask at all.
- A run of neighbours that all have a condition, which is then tested once around them.

Only a way's first remaining condition is ever tested ahead of its turn. All that it relies on holds by then.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from rewrite_engine.compiler.conditions import Condition
from rewrite_engine.compiler.module import indented
from rewrite_engine.compiler.places import Places

# CPython refuses about 100 levels of indentation.
_MAX_NESTING = 40
# A switch copies the ways that ignore its key into every case. This bounds the copies on any path.
_MAX_COPYING_SWITCHES = 2
_MAX_COPIES = 400


class Branch(NamedTuple):
    conditions: tuple[Condition, ...]
    # Given a way to render places, it gives a last condition and the statement to run if all hold.
    leaf: Callable[[Callable[[str], str]], tuple[str, str]]

    def without(self, source: str) -> "Branch":
        return Branch(
            tuple([condition for condition in self.conditions if condition.source != source]), self.leaf
        )

    def on(self, key: str) -> Condition | None:
        return next((condition for condition in self.conditions if condition.key == key), None)


class DecisionTree:
    def __init__(self, places: Places) -> None:
        self.places = places

    def lines(
        self,
        branches: Sequence[Branch],
        defined: set[str],
        depth: int = 0,
        copying: int = _MAX_COPYING_SWITCHES,
    ) -> list[str]:
        """`copying` is 0 if anything follows these lines, as a copying switch ends each case in a return."""
        lines: list[str] = []
        while branches:
            if copying and (key := _key_worth_copying_for(branches)):
                return lines + self._switch(branches, key, defined, depth, copying)
            first = branches[0].conditions[:1]
            if first and first[0].key and depth < _MAX_NESTING:
                run = list(takewhile(lambda branch: branch.on(first[0].key or ""), branches))  # noqa: B023
            elif first and depth < _MAX_NESTING:
                run = list(takewhile(lambda branch: _has(branch, first[0]), branches))  # noqa: B023
            else:
                run = [branches[0]]
            branches = branches[len(run) :]
            if len(run) == 1:
                # What the first test looks up is looked up in any case, so the next chains may share it.
                lines += self.places.assignments(first[0].source, defined) if first else []
                lines += self._chain(run[0], set(defined))
            else:
                lines += self._cases(run, first[0], defined, depth, 0 if branches else copying)
        return lines

    def _chain(self, branch: Branch, defined: set[str]) -> list[str]:
        tests = [self.places.render(condition.source, defined) for condition in branch.conditions]
        last, statement = branch.leaf(lambda source: self.places.render(source, defined))
        return [f"if {' and '.join([*tests, last])}:", f"    {statement}"]

    def _cases(
        self, run: Sequence[Branch], first: Condition, defined: set[str], depth: int, copying: int
    ) -> list[str]:
        cases: dict[str, list[Branch]] = {}
        for branch in run:
            condition = (first.key and branch.on(first.key)) or first
            cases.setdefault(condition.source, []).append(branch.without(condition.source))
        lines = []
        for source, group in cases.items():
            lines += self.places.assignments(source, defined)
            inner = self.lines(group, set(defined), depth + 1, copying)
            lines += [f"if {self.places.render(source, defined)}:", *indented(inner)]
        return lines

    def _switch(
        self, branches: Sequence[Branch], key: str, defined: set[str], depth: int, copying: int
    ) -> list[str]:
        asked = [branch.on(key) for branch in branches]
        lines = []
        for source in dict.fromkeys(condition.source for condition in asked if condition):
            group = [
                branch.without(source)
                for branch, condition in zip(branches, asked, strict=True)
                if condition is None or condition.source == source
            ]
            lines += self.places.assignments(source, defined)
            inner = self.lines(group, set(defined), depth + 1, copying - 1)
            lines += [f"if {self.places.render(source, defined)}:", *indented([*inner, "return None"])]
        rest = [branch for branch, condition in zip(branches, asked, strict=True) if condition is None]
        return lines + self.lines(rest, defined, depth, copying - 1)


def _has(branch: Branch, condition: Condition) -> bool:
    return any(other.source == condition.source for other in branch.conditions)


def _key_worth_copying_for(branches: Sequence[Branch]) -> str | None:
    keys = Counter(
        branch.conditions[0].key for branch in branches if branch.conditions and branch.conditions[0].key
    )
    if not keys:
        return None
    key = keys.most_common(1)[0][0] or ""
    asked = [condition for branch in branches if (condition := branch.on(key))]
    copies = (len(branches) - len(asked)) * len({condition.source for condition in asked})
    return key if len(asked) > 2 and 0 < copies <= _MAX_COPIES else None
