"""Named choices, from which a test graph follows.

A graph is a function of its genes: one natural number for each choice, with 0 the simplest. Choices are
relative ("a permutation of the operand's axes"), so a graph mostly stays well typed when a few of them
change. Repairing a graph, varying it and shrinking it are all just that.
"""

from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")

Genes = dict[str, int]

# A gene that was rejected is drawn up to this often, in search of another value.
_REDRAWS = 4


class Stuck(Exception):
    """These genes give no graph. Each of `suspects` lists the genes of one part that may be to blame."""

    def __init__(self, reason: str, suspects: Iterable[Sequence[str]] = ()) -> None:
        self.reason = reason
        self.suspects = [genes for genes in suspects if genes]


class Dice:
    """Draws the genes that are missing. Without `random`, they are 0."""

    def __init__(self, genes: Genes, random: Random | None = None) -> None:
        self.genes = genes
        self.random = random
        self.trail: list[str] = []  # the genes that have been read, in order
        self._rejected: Genes = {}

    def roll(self, key: str, sample: Callable[[Random], int]) -> int:
        self.trail.append(key)
        gene = self.genes.get(key)
        return self._draw(key, sample) if gene is None else gene

    def _draw(self, key: str, sample: Callable[[Random], int]) -> int:
        gene, rejected = 0, self._rejected.pop(key, None)
        for _ in range(_REDRAWS if self.random else 0):
            assert self.random is not None
            if (gene := sample(self.random)) != rejected:
                break
        self.genes[key] = gene
        return gene

    def pick(self, key: str, options: Sequence[T]) -> T:
        """List the simplest option first, and a likelier one more than once."""
        self.trail.append(key)
        gene = self.genes.get(key)
        if gene is None:
            gene = self._draw(key, lambda random: options.index(random.choice(options)))
        return options[gene % len(options)]

    def below(self, key: str, limit: int) -> int:
        return self.pick(key, range(max(limit, 1)))

    def chance(self, key: str, probability: float) -> bool:
        return bool(self.roll(key, lambda random: int(random.random() < probability)))

    def shuffled(self, key: str, items: Iterable[T]) -> list[T]:
        left = list(items)
        return [left.pop(self.below(f"{key}{place}", len(left))) for place in range(len(left))]

    def reject(self, key: str) -> None:
        """Draw this gene again when it is next read, preferring another value."""
        if key in self.genes:
            self._rejected[key] = self.genes.pop(key)

    def used(self) -> Genes:
        return {key: self.genes[key] for key in self.trail if key in self.genes}


def fold_sign(number: int) -> int:
    """An integer as a gene: 0, 1, -1, 2, -2, ..."""
    return 2 * number - 1 if number > 0 else -2 * number


def unfold_sign(gene: int) -> int:
    return (gene + 1) // 2 if gene % 2 else -(gene // 2)
