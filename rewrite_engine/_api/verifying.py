"""Tests rules."""

from collections.abc import Callable, Collection

from rewrite_engine._api.guards import as_globs, check_callback, check_count, check_type, within_resources
from rewrite_engine._api.rules import Rules, RuleSources, listed_sources
from rewrite_engine.ir.diagnostics import input_error
from rewrite_engine.verify.results import Verification


def verify(
    rules: Rules | RuleSources,
    *,
    only: str | Collection[str] = (),
    skip: str | Collection[str] = (),
    seed: int = 0,
    cases: int | None = None,
    jobs: int | None = None,
    on_progress: Callable[[int, int, str], None] | None = None,
) -> Verification:
    """Test each rule, each `expect` line, and the set as a whole. A refuted rule is a result, not an error.

    `rules` is what `load_rules` takes or gives; files are read again. `cases` is how many graphs each rule
    gets. `on_progress` gets the tests done, the tests in all and the title of the last.
    """
    from rewrite_engine.verify.running import verify_rules

    check_type("seed", seed, int, "a whole number")
    check_count("cases", cases, least=1)
    check_count("jobs", jobs, least=1)
    check_callback("on_progress", on_progress)
    only, skip = as_globs("only", only), as_globs("skip", skip)
    if isinstance(rules, Rules):
        if only and rules.only:
            raise input_error("`only` was given to `load_rules` already", help="give it once")
        sources, only, skip = rules.sources, only or rules.only, (*rules.skip, *skip)
    else:
        sources = listed_sources([rules])
    with within_resources():
        return verify_rules(
            sources, seed=seed, cases=cases, jobs=jobs, only=only, skip=skip, on_progress=on_progress
        )
