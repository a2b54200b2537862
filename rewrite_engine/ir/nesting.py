"""Work on nested regions, with no recursion: a generator yields another, which runs to its end first."""

from collections.abc import Iterator
from typing import Any

Work = Iterator[Any]


def drive(work: Work) -> None:
    stack = [work]
    while stack:
        inner = next(stack[-1], None)
        if inner is None:
            stack.pop()
        else:
            stack.append(inner)
