"""All that `verify` asks of Hypothesis: the themes of its graphs, and shrinking.

Hypothesis seeds its integers with the constants of whatever modules are loaded, which it caches on disk. So
themes are drawn as booleans: a seed then gives the same graphs in every process, and no file is written.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from random import Random
from typing import Any

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
from hypothesis import strategies as st
from hypothesis.database import InMemoryExampleDatabase, choices_to_bytes
from hypothesis.errors import Flaky

from rewrite_engine.verify.dice import Genes
from rewrite_engine.verify.types import THEME

# Shrinking ends at whichever comes first. The count is the usual end, and does not depend on the machine.
MAX_SHRINK_CALLS = 500
MAX_SHRINK_SECONDS = 4.0
_SMALL_NUMBERS = 5


@st.composite
def themes(draw: st.DrawFn) -> Genes:
    """What the types of a graph have in common: element type, rank, sizes, and whether those are dynamic."""
    bit = st.booleans()
    return {name: sum(draw(bit) << place for place in range(bits)) for name, bits in THEME.items()}


class _Found(Exception):
    """Ends a run of Hypothesis, or tells it that an example still fails."""


def _run(strategy: st.SearchStrategy[Any], stops: Callable[[Any], bool], number: int, **options: Any) -> None:
    # Nothing is left to the profile of a host's test suite.
    @settings(
        backend="hypothesis",
        deadline=None,
        derandomize=False,
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
        **options,
    )
    @seed(number)
    @given(strategy)
    def run(example: Any) -> None:
        if stops(example):
            raise _Found

    with suppress(_Found, Flaky):
        run()


def draw_themes(random: Random, count: int) -> list[Genes]:
    drawn: list[Genes] = []

    def keep(theme: Genes) -> bool:
        drawn.append(theme)
        return False

    _run(themes(), keep, random.getrandbits(64), database=None, max_examples=count, phases=[Phase.generate])
    return drawn


class _KnownFailure(InMemoryExampleDatabase):
    """Hands Hypothesis the example to start from."""

    def __init__(self, choices: Sequence[int]) -> None:
        super().__init__()
        # With a choice to spare, it is not taken for one that has been shrunk already.
        self._entry = choices_to_bytes([*choices, 0])

    def fetch(self, key: bytes) -> Iterable[bytes]:
        return [self._entry]


def shrink(start: Sequence[int], fails: Callable[[Sequence[int]], bool]) -> Sequence[int]:
    """Natural numbers, each at most that of `start`, that still fail. `fails(start)` is taken for granted."""
    known, best = {tuple(start): True}, tuple(start)
    deadline = time.monotonic() + MAX_SHRINK_SECONDS

    def still_fails(numbers: tuple[int, ...]) -> bool:
        nonlocal best
        if numbers not in known and len(known) < MAX_SHRINK_CALLS and time.monotonic() < deadline:
            known[numbers] = fails(numbers)
            best = min(best, numbers) if known[numbers] else best
        return known.get(numbers, False)

    # Hypothesis bisects, and so passes over the few small numbers that a guard such as `is_pow2` allows.
    for place in range(len(best)):
        smaller = ((*best[:place], n, *best[place + 1 :]) for n in range(min(best[place], _SMALL_NUMBERS)))
        any(map(still_fails, smaller))
    strategy = st.tuples(*[st.integers(0, number) for number in best])
    if any(best):
        _run(strategy, still_fails, 0, database=_KnownFailure(best), phases=[Phase.reuse, Phase.shrink])
    return best
