"""Loaded rules."""

import os
from collections.abc import Collection, Iterable, Sequence

from rewrite_engine._api.guards import as_globs, check_type, within_resources
from rewrite_engine.ir.diagnostics import Diagnostic, Source, input_error
from rewrite_engine.loader import loading
from rewrite_engine.loader.sources import RuleSource
from rewrite_engine.runtime.rule_set import RuleSet

RuleSources = RuleSource | Iterable[RuleSource]


class Rules:
    """Compiled rules, with the ops that their files declare. They never change, so threads may share them."""

    def __init__(
        self, compiled: RuleSet, sources: Sequence[RuleSource], only: tuple[str, ...], skip: tuple[str, ...]
    ) -> None:
        self.compiled = compiled
        self.sources, self.only, self.skip = list(sources), only, skip

    @property
    def names(self) -> tuple[str, ...]:
        """In the order of loading. A rule with no name goes by its `file:line`."""
        return tuple(dict.fromkeys([rule.name for rule in self.compiled.rules]))

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return self.compiled.warnings

    def __repr__(self) -> str:
        return f"<{len(self.names)} rules>"


def load_rules(
    *sources: RuleSources, only: str | Collection[str] = (), skip: str | Collection[str] = ()
) -> Rules:
    """Each source is a file, a folder, a glob, `@NAME`, a `Source(name, text)`, or a list of those.

    `only` and `skip` are globs of rule names. Raises InputError, with every mistake.
    """
    listed, only, skip = listed_sources(sources), as_globs("only", only), as_globs("skip", skip)
    with within_resources():
        return Rules(loading.load_rules(listed, only, skip), listed, only, skip)


def parse_rules(text: str, name: str = "<rules>") -> Rules:
    """Rules from their text. Messages call it `name`; its imports are relative to the current folder."""
    check_type("text", text, str, "a string")
    return load_rules(Source(name, text.removeprefix("\ufeff")))


def listed_sources(sources: Iterable[RuleSources]) -> list[RuleSource]:
    listed: list[RuleSource] = []
    for given in sources:
        is_one = isinstance(given, str | bytes | Source) or not isinstance(given, Iterable)
        listed += [given] if is_one else given  # type: ignore[list-item, arg-type]
    for source in listed:
        check_type("rules", source, (str, os.PathLike, Source), "a path, `@NAME` or a Source")
        if isinstance(source, str) and "=>" in source and not os.path.lexists(source):
            raise input_error(
                "this is a rule, not the name of a file",
                help="save it in a .rules file; in Python, `parse_rules` takes the text",
            )
    return listed
