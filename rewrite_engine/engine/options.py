"""What a run is told, and what it tells."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rewrite_engine.ir.diagnostics import Diagnostic
from rewrite_engine.ir.graph import Op
from rewrite_engine.runtime.context import Replacement
from rewrite_engine.runtime.rule_set import RuleInfo


class Step(NamedTuple):
    """A rewrite that is about to be committed. The ops are good only during the call that gets them."""

    number: int  # from 1
    rule: RuleInfo
    root: Op
    replacement: Replacement


class Options(NamedTuple):
    dce: bool = True
    cse: bool = True
    hints: Sequence[str] = ()  # globs of attributes that patterns may ignore
    max_rewrites: int | None = None
    stop_after: int | None = None  # end early, and with success, after this many rewrites
    on_step: Callable[[Step], None] | None = None
    on_progress: Callable[[int, int, int], None] | None = None  # ops visited, ops in all, rewrites
    validate: bool = False  # check the whole graph after every rewrite; slow


class Report(NamedTuple):
    rewrites: int
    rules: dict[str, int]  # every rule's name, with how often it fired
    ops_before: int
    ops_after: int
    stopped_early: bool
    loading_seconds: float  # of the run, spent loading or compiling the rules of each root on first need
    warnings: tuple[Diagnostic, ...]
