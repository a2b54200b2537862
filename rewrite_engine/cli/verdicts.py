"""What `verify` found, as text and as its report. What needs attention comes last, to stay in sight."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from rewrite_engine.cli.replays import Replay
from rewrite_engine.cli.terminal import table
from rewrite_engine.ir.phrases import counted
from rewrite_engine.verify.results import (
    INCONCLUSIVE,
    PASSED,
    REFUTED,
    Counterexample,
    RuleResult,
    SetResult,
    Verification,
)

WHOLE_SET = "the set as a whole"
COLOURS = {PASSED: "green", INCONCLUSIVE: "yellow", REFUTED: "red", "failed": "red", "note": "cyan"}
_SEVERITY = (PASSED, INCONCLUSIVE, REFUTED)
# Of a rule's other copies that failed too, this many are named.
MAX_NAMED_COPIES = 6


class _Rule(NamedTuple):
    """All the copies that one `for` makes."""

    name: str
    copies: list[RuleResult]

    @property
    def verdict(self) -> str:
        return max([copy.verdict for copy in self.copies], key=_SEVERITY.index)

    @property
    def cases(self) -> int:
        return sum(copy.cases for copy in self.copies)

    def having(self, verdict: str) -> list[RuleResult]:
        return [copy for copy in self.copies if copy.verdict == verdict]


class Verdicts:
    def __init__(self, found: Verification, save: Callable[[str, Counterexample], Replay]) -> None:
        self.found = found
        by_name: dict[str, _Rule] = {}
        for copy in found.rules:
            by_name.setdefault(copy.name, _Rule(copy.name, [])).copies.append(copy)
        self.rules = list(by_name.values())
        titled: list[tuple[str, RuleResult | SetResult | None]] = [(copy.title, copy) for copy in found.rules]
        self._replays = {
            title: save(title, result.counterexample)
            for title, result in [*titled, (WHOLE_SET, found.whole_set)]
            if result is not None and result.counterexample is not None
        }

    def lines(self) -> list[str]:
        sections = [self._table(), *self._refusals(), *self._problems()]
        return [line for section in sections for line in ("", *section)][1:]

    def _table(self) -> list[str]:
        rows = [("verdict", "cases", "rule")]
        for rule in sorted(self.rules, key=lambda rule: _SEVERITY.index(rule.verdict)):
            share = "" if rule.verdict == PASSED else f"{len(rule.having(rule.verdict))} of "
            name = f"{rule.name} ({share}{len(rule.copies)} copies)" if len(rule.copies) > 1 else rule.name
            rows.append((rule.verdict, f"{rule.cases:,}", name))
        if expectations := self.found.expectations:
            held = sum(line.verdict == PASSED for line in expectations)
            share = "" if held == len(expectations) else f"{len(expectations) - held} of "
            rows.append(
                ("failed" if share else PASSED, "", share + counted(len(expectations), "expect line"))
            )
        if whole := self.found.whole_set:
            rows.append((whole.verdict, f"{whole.cases:,}", WHOLE_SET))
        return table(rows, right=[1])

    def _refusals(self) -> Iterator[list[str]]:
        for rule in self.rules:
            if refusing := [copy for copy in rule.copies if copy.refused]:
                count = sum(copy.refused for copy in refusing)
                heading = f"note: {rule.name} matched but could not apply {counted(count, 'time')}, as in"
                yield [heading, *_indented(refusing[0].refused_example)]

    def _problems(self) -> Iterator[list[str]]:
        for verdict in (INCONCLUSIVE, REFUTED):
            for first, *others in filter(None, [rule.having(verdict) for rule in self.rules]):
                place = "" if first.location.startswith(f"{first.name}:") else f", at {first.location}"
                yield [
                    f"{verdict}: {first.title}{place}",
                    *self._details(first.title, first),
                    *_likewise(others),
                ]
        for line in self.found.expectations:
            if line.verdict != PASSED:
                yield [f"failed: {line.text}", *_indented(f"at {line.location}"), *_indented(line.reason)]
        if (whole := self.found.whole_set) and whole.verdict != PASSED:
            yield [f"{whole.verdict}: {WHOLE_SET}", *self._details(WHOLE_SET, whole)]

    def _details(self, title: str, result: RuleResult | SetResult) -> list[str]:
        if result.counterexample is None:
            return _indented(result.reason)
        commands = [f"    {command}" for command in self._replays[title].commands]
        return [*_indented(result.counterexample.text), "  to replay:", *commands]

    def summary(self) -> str:
        counts = Counter(rule.verdict for rule in self.rules)
        parts = [f"{counts[verdict]:,} {verdict}" for verdict in _SEVERITY if counts[verdict]]
        text = f"{counted(len(self.rules), 'rule')}: {', '.join(parts)}" if parts else "no rules"
        if failed := sum(line.verdict != PASSED for line in self.found.expectations):
            text += f"; {counted(failed, 'expect line')} failed"
        if (whole := self.found.whole_set) and whole.verdict != PASSED:
            text += f"; {WHOLE_SET} is {whole.verdict}"
        return text

    def report(self) -> dict[str, Any]:
        whole = self.found.whole_set
        return {
            "rules": [
                {
                    "name": rule.name,
                    "verdict": rule.verdict,
                    "cases": rule.cases,
                    "location": rule.copies[0].location,
                    "copies": [self._fields(copy.title, copy) for copy in rule.copies],
                }
                for rule in self.rules
            ],
            "expectations": [line._asdict() for line in self.found.expectations],
            "whole_set": whole and self._fields(WHOLE_SET, whole),
        }

    def _fields(self, title: str, result: RuleResult | SetResult) -> dict[str, Any]:
        fields = {key: value for key, value in result._asdict().items() if key not in ("name", "location")}
        if result.counterexample is not None:
            folder, commands = self._replays[title]
            fields["counterexample"] = {
                "text": result.counterexample.text,
                "folder": str(folder),
                "replay": commands,
            }
        return fields


def _indented(text: str | None) -> list[str]:
    return [f"  {line}" for line in text.split("\n")] if text else []


def _likewise(others: Sequence[RuleResult]) -> list[str]:
    titles = [copy.title for copy in others[:MAX_NAMED_COPIES]]
    if hidden := len(others) - len(titles):
        titles.append(f"and {hidden} more")
    return [f"  likewise: {', '.join(titles)}"] if others else []
