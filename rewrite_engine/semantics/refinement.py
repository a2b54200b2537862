"""Whether a new program refines an old one, on given inputs.

It does if, under each implementation, EVERY way in which the new one can make its free choices is matched by
SOME way of the old one. "differs" is certain: it is said only after all of the old program's ways were tried.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from rewrite_engine.semantics.interpreter import Choices, Outcome, Program
from rewrite_engine.semantics.values import POISON, Buffer, Element, RunValue, Storage, Tensor, leaves

# Free choices multiply. A wrong rule shows with one or two, so it is no loss to give up on many.
MAX_OLD_RUNS = 128
MAX_NEW_RUNS = 16


class Tolerance(NamedTuple):
    """A new float may be `absolute + relative * abs(old)` from the old, or anything if that is not finite."""

    relative: float
    absolute: float


class Comparison(NamedTuple):
    """| `verdict`   | Meaning
    | refines     | The old program is defined, and the new one agrees with it
    | undefined   | The old program is undefined, so anything goes
    | undecided   | There are too many free choices to tell
    | differs     | `old` and `new` show it, and `reason` says where
    """

    verdict: Literal["refines", "undefined", "undecided", "differs"]
    old: Outcome
    new: Outcome | None = None
    reason: str | None = None


def compare(
    old: Program, new: Program, inputs: Sequence[RunValue], tolerance: Tolerance | None = None
) -> Comparison:
    """Raises `NoSemantics` and `OverLimit`, as running does."""
    before = old.run(inputs)
    if before.undefined:
        return Comparison("undefined", before)
    after = new.run(inputs)
    if not (old.machine.oracle.was_asked or new.machine.oracle.was_asked):
        reason = difference(before, after, tolerance)
        return Comparison("differs" if reason else "refines", before, after, reason)
    usual, asked = _compare_all_ways(old, new, inputs, tolerance, contrary=False)
    if asked and usual.verdict != "differs":
        contrary, _ = _compare_all_ways(old, new, inputs, tolerance, contrary=True)
        if contrary.verdict == "differs":
            return contrary
    return usual


class _Ways:
    """The outcomes of a program, one for each way to make its free choices. Each is run when first needed."""

    def __init__(self, program: Program, inputs: Sequence[RunValue], contrary: bool) -> None:
        self._program, self._inputs, self._contrary = program, inputs, contrary
        self._outcomes: list[Outcome] = []
        self.next_picks: tuple[int, ...] | None = ()
        self.asked_implementation = False

    def __iter__(self) -> Iterator[Outcome]:
        yield from self._outcomes
        oracle = self._program.machine.oracle
        while self.next_picks is not None:
            self._outcomes.append(self._program.run(self._inputs, Choices(self.next_picks, self._contrary)))
            self.next_picks = oracle.next_picks()
            self.asked_implementation |= oracle.asked_implementation
            yield self._outcomes[-1]


def _compare_all_ways(
    old: Program, new: Program, inputs: Sequence[RunValue], tolerance: Tolerance | None, contrary: bool
) -> tuple[Comparison, bool]:
    olds, news = _Ways(old, inputs, contrary), _Ways(new, inputs, contrary)
    first = next(iter(olds))
    found = Comparison("refines", first, next(iter(news)))
    for after in islice(news, MAX_NEW_RUNS):
        match = next(
            (one for one in islice(olds, MAX_OLD_RUNS) if not difference(one, after, tolerance)), None
        )
        if match is None and olds.next_picks is None:
            found = Comparison("differs", first, after, difference(first, after, tolerance))
        elif match is None:
            found = Comparison("undecided", first, after)
        elif match.undefined:
            found = Comparison("undefined", match)
        if found.verdict != "refines":
            break
    return found, olds.asked_implementation or news.asked_implementation


def difference(old: Outcome, new: Outcome, tolerance: Tolerance | None = None) -> str | None:
    """Why `new` does not refine `old`; None if it does."""
    if old.undefined:
        return None
    if new.undefined:
        return f"the new graph is undefined ({new.undefined})"
    if len(old.outputs) != len(new.outputs):
        return "the number of outputs differs"
    has_buffers = False
    for index, (a, b) in enumerate(zip(old.outputs, new.outputs, strict=True)):
        if fault := _fault(a, b, tolerance):
            return f"output {index} {fault}"
        has_buffers = has_buffers or type(a) in (Buffer, tuple)
    if old.inputs is not new.inputs:
        for index, (a, b) in enumerate(zip(old.inputs, new.inputs, strict=True)):
            if a is not b and (fault := _fault(a, b, tolerance)):
                return f"input {index}, after the run, {fault}"
    if has_buffers and _aliasing(old) != _aliasing(new):
        return "the buffers that it returns alias differently"
    return None


def _fault(old: RunValue, new: RunValue, tolerance: Tolerance | None) -> str | None:
    kind = type(old)
    if kind is tuple:
        if type(new) is not tuple or len(old) != len(new):
            return "has other members"
        return next(filter(None, (_fault(a, b, tolerance) for a, b in zip(old, new, strict=True))), None)
    if kind is not Tensor and kind is not Buffer:
        return None if _allows(old, new, tolerance) else "differs"
    if type(new) is not kind or old.shape != new.shape:
        return "has another shape"
    if kind is Buffer:
        if old.storage.freed:
            return None
        if new.storage.freed:
            return "has been freed"
        if new.storage.read_only and not old.storage.read_only:
            return "is read-only"
    for position, (a, b) in enumerate(zip(old.elements, new.elements, strict=True)):
        if a is not b and not _allows(a, b, tolerance):
            return f"differs at element {position}"
    return None


def _allows(old: Element, new: Element, tolerance: Tolerance | None) -> bool:
    if not isinstance(old, float):
        return old is POISON or (old == new and not isinstance(new, float))
    if tolerance is not None and not math.isfinite(old):
        return True
    if not isinstance(new, float):
        return False
    if tolerance is not None:
        return abs(new - old) <= tolerance.absolute + tolerance.relative * abs(old)
    if old != old:
        return new != new
    return old == new and (old != 0 or math.copysign(1, old) == math.copysign(1, new))


def _aliasing(outcome: Outcome) -> list[int]:
    """For each element of each buffer that the caller can reach, which of the distinct cells it is."""
    numbers: dict[tuple[Storage, int], int] = {}
    return [
        numbers.setdefault((value.storage, cell), len(numbers))
        for value in leaves([*outcome.inputs, *outcome.outputs])
        if type(value) is Buffer
        for cell in value.cells
    ]
