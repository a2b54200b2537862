"""What the specifications leave open. There are two kinds, and a rule must be right under both.

A free choice is made afresh each time an op runs: the sign of a zero under `nsz`, the bits of a computed
NaN. A rewrite may remove options, but not add any.

An implementation-defined result is fixed by whoever runs the program, and a rewrite may not change it.
The interpreter knows two implementations: XLA's, and a contrary one that differs from it everywhere.
"""

from collections.abc import Sequence
from typing import TypeVar

Option = TypeVar("Option")


class Oracle:
    """Settles the open results of one run, and records that it was asked."""

    __slots__ = ("asked_implementation", "contrary", "folding", "option_counts", "picks")

    def __init__(self, folding: bool = False) -> None:
        # A fold takes IEEE 754's result where `nsz` or a NaN's bits leave a choice.
        # Unlike a run, it takes no order of a reduction for granted.
        self.folding = folding
        self.start((), contrary=False)

    def start(self, picks: tuple[int, ...], contrary: bool) -> None:
        """Begin a run. Past the end of `picks`, each choice is the first option."""
        self.picks = picks
        self.contrary = contrary
        self.option_counts: list[int] = []
        self.asked_implementation = False

    def choose(self, options: Sequence[Option]) -> Option:
        if len(options) == 1:
            return options[0]
        position = len(self.option_counts)
        self.option_counts.append(len(options))
        return options[self.picks[position] % len(options) if position < len(self.picks) else 0]

    def implementation_defined(self, xla: Option, contrary: Option) -> Option:
        self.asked_implementation = True
        return contrary if self.contrary else xla

    @property
    def was_asked(self) -> bool:
        return self.asked_implementation or bool(self.option_counts)

    def next_picks(self) -> tuple[int, ...] | None:
        """The picks that lead to the next run, depth first; None after the last."""
        counts = self.option_counts
        made = self.picks + (0,) * (len(counts) - len(self.picks))
        for position in reversed(range(len(counts))):
            if made[position] + 1 < counts[position]:
                return (*made[:position], made[position] + 1)
        return None
