"""Gives each form of a run its matcher and its merge table."""

from collections import defaultdict
from collections.abc import Hashable
from time import perf_counter

from rewrite_engine.engine.options import Options
from rewrite_engine.ir.attributes import SEGMENT_SIZES
from rewrite_engine.ir.diagnostics import Diagnostic
from rewrite_engine.ir.graph import PURE, Form, Op
from rewrite_engine.runtime.binding import Binder
from rewrite_engine.runtime.rule_set import CONSTANT_TAG, RuleSet


class RunBinder(Binder):
    def __init__(self, rules: RuleSet, options: Options) -> None:
        super().__init__(rules.declarations, options.hints, rules.named)
        self.rules = rules
        self.merges = options.cse
        # Forms that differ only in spelling share a table.
        self.tables: defaultdict[Hashable, dict[Hashable, Op]] = defaultdict(dict)
        self._table_of: dict[Form, dict[Hashable, Op]] = {}
        self.loading_seconds = 0.0
        self.matched: list[Form] = []
        self.misfits: dict[str, Diagnostic] = {}

    def bind(self, form: Form) -> None:
        super().bind(form)
        form.tag = CONSTANT_TAG if form.is_constant else self.rules.tags.get(form.kind or "", 0)
        if form.kind in self.rules.roots:
            start = perf_counter()
            form.match, form.worth_matching = self.rules.matcher(form.name)
            self.loading_seconds += perf_counter() - start
            self.matched.append(form)
        if self.merges and form.effect == PURE and not form.region_count:
            form.seen = self.tables[identity(form)]

    def table(self, form: Form) -> dict[Hashable, Op]:
        """The merge table of any form, one with regions too."""
        if form not in self._table_of:
            self._table_of[form] = self.tables[identity(form)]
        return self._table_of[form]

    def adopt(self, op: Op) -> None:
        """Bind the form of an op that came with the graph."""
        form = op.form
        self.bind(form)
        if form.problem is not None and form.name not in self.misfits:
            which = "" if op.id is None else f" `{op.id}`"
            self.misfits[form.name] = Diagnostic(
                f"the {form.name}{which} does not fit its declaration: {form.problem}",
                help=f"such ops are left as they are; `rewrite-engine ops {form.name}` shows the declaration",
                severity="warning",
            )

    def set_matching(self, on: bool) -> None:
        for form in self.matched:
            form.match = self.rules.matcher(form.name).match if on else None


def identity(form: Form) -> Hashable:
    """Equal for two forms if ops that have them, on the same operands, may stand for each other."""
    if any(name not in form.data for name in form.attributes if name != SEGMENT_SIZES):
        return form  # its attributes have not been decoded
    specs = form.signature.attributes if form.signature else {}
    encodings = [
        (name, attribute.encoding())
        for name, attribute in form.attributes.items()
        if name in form.data and (name not in specs or specs[name].kind.name == "any")
    ]
    return form.meaning, form.result_types, frozenset(encodings) if encodings else None
