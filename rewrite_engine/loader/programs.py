"""The checked program behind some rule files, for the commands that look at rules rather than apply them."""

from collections.abc import Iterable, Sequence

from rewrite_engine.checker.program import Rule
from rewrite_engine.loader import building
from rewrite_engine.loader.loading import bundled_declarations
from rewrite_engine.loader.sources import RuleSource, find_files
from rewrite_engine.runtime.rule_set import RuleSet


class LoadedProgram:
    """`rules` are those that `only` and `skip` select; `program` has them all. Raises InputError."""

    def __init__(
        self, sources: Iterable[RuleSource], only: Sequence[str] = (), skip: Sequence[str] = ()
    ) -> None:
        self._bundled = bundled_declarations()
        self.program, _ = building.check_files(find_files(sources), self._bundled)
        self.rules = building.select(self.program.rules, only, skip)
        self._user = building.compile_dialect(self.program, self._bundled)
        self.declarations = self._bundled.with_user(self._user.load(self._bundled))

    def compile(self, rules: Sequence[Rule]) -> RuleSet:
        """Any rules over these declarations, compiled just as `apply` would have them."""
        summary = building.summarise(self.program, rules, self._user)
        return summary.load(self._bundled, lambda root, known: building.compile_root(root, rules, known))
