"""How deep and how long a rule's parts may be."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rewrite_engine.ir.diagnostics import InputError, Span, input_error
from rewrite_engine.syntax import tree

# Twice the deepest terms that people try (Peano numbers). Later stages recurse over the tree.
MAX_NESTING = 2000
# Even in hexadecimal, such a number is within the 4,300 digits that Python will print.
MAX_NUMBER_LENGTH = 2000
# Far above real use. Each level of a nested type reads its text again.
MAX_TYPE_LENGTH = 20_000
# An upper bound on the Python calls that the grammar makes from one bracket to the next.
_FRAMES_PER_LEVEL = 50

# These wrap a node without being a level that a user would count.
_WRAPPERS = (tuple, tree.Annotated, tree.Keyword, tree.Spread, tree.Term)


def too_deep(span: Span) -> InputError:
    return input_error(
        f"this is nested more than {MAX_NESTING} levels deep",
        span,
        "each bracket, and each operator of a chain, is a level; name some parts with `let`",
    )


def check_nesting(root: tree.Statement | tree.Term) -> None:
    """Refuse a tree whose brackets and chains, each within the limit, pass it together."""
    if root.span.end - root.span.start <= MAX_NESTING:
        return
    pending: list[tuple[object, int]] = [(part, 0) for part in root]
    while pending:
        node, depth = pending.pop()
        if not isinstance(node, tuple) or isinstance(node, Span | tree.Name | tree.Literal):
            continue
        depth += type(node) not in _WRAPPERS
        if depth > MAX_NESTING:
            raise too_deep(node[0])
        pending += [(part, depth) for part in node]


class _RecursionLimit:
    """Python has one limit for all threads, so the first parse raises it and the last puts it back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._parses = 0
        self._before = self._raised = 0

    @contextmanager
    def raised(self) -> Iterator[None]:
        with self._lock:
            if not self._parses:
                self._before = sys.getrecursionlimit()
                self._raised = self._before + MAX_NESTING * _FRAMES_PER_LEVEL
                sys.setrecursionlimit(self._raised)
            self._parses += 1
        try:
            yield
        finally:
            with self._lock:
                self._parses -= 1
                if not self._parses and sys.getrecursionlimit() == self._raised:
                    sys.setrecursionlimit(self._before)


room_to_recurse = _RecursionLimit().raised
