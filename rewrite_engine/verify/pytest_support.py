"""Makes each rule and each `expect` line a pytest test: `test_rules = rule_tests("my.rules")`."""

from collections.abc import Callable

import pytest

from rewrite_engine.loader.programs import LoadedProgram
from rewrite_engine.loader.sources import RuleSource
from rewrite_engine.verify.results import PASSED, REFUTED, RuleResult, SetResult
from rewrite_engine.verify.verifier import Verifier


def rule_tests(*sources: RuleSource, seed: int = 0, cases: int | None = None) -> Callable[..., None]:
    """A parametrised test function. A rule's test fails unless it passes, by itself and within the set."""
    verifier = Verifier(LoadedProgram(sources), seed, cases)
    rules, expectations = verifier.loaded.rules, verifier.loaded.program.expectations
    subjects = [pytest.param(_test_rule, index, id=rule.title) for index, rule in enumerate(rules)]
    subjects += [
        pytest.param(_test_expectation, index, id=f"expect {line.span.location}")
        for index, line in enumerate(expectations)
    ]

    @pytest.mark.parametrize(("check", "index"), subjects)
    def test(check: Callable[[Verifier, int], None], index: int) -> None:
        check(verifier, index)

    return test


def _test_rule(verifier: Verifier, index: int) -> None:
    result, samples = verifier.rule(index)
    if result.verdict != PASSED:
        _fail(f"{result.location}: {result.title}", result)
    together = verifier.part_of_set(index, samples)
    if together.verdict == REFUTED:
        _fail(f"the set as a whole, on a graph for {result.title},", together)


def _fail(subject: str, result: RuleResult | SetResult) -> None:
    evidence = result.counterexample.text if result.counterexample else result.reason
    pytest.fail(f"{subject} is {result.verdict}\n{evidence}", pytrace=False)


def _test_expectation(verifier: Verifier, index: int) -> None:
    result = verifier.expectation(index)
    if result.verdict != PASSED:
        pytest.fail(f"{result.location}: {result.text}\n{result.reason}", pytrace=False)
