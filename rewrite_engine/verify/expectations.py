"""Runs an `expect` line."""

from collections.abc import Hashable

from rewrite_engine.checker.program import Apply, Expectation, Expression, Literal, Term
from rewrite_engine.engine.scheduler import apply_rules
from rewrite_engine.ir.copying import copy_graph
from rewrite_engine.ir.data import data_key
from rewrite_engine.ir.diagnostics import InputError, NoFixpointError
from rewrite_engine.ir.graph import PURE, REMOVABLE, Block, Graph, Op, Value
from rewrite_engine.loader.terms import term_graph
from rewrite_engine.runtime.rule_set import RuleSet
from rewrite_engine.verify.counterexamples import spell, table
from rewrite_engine.verify.results import PASSED, REFUTED, ExpectationResult


def check_expectation(expectation: Expectation, rules: RuleSet, no_rules: RuleSet) -> ExpectationResult:
    """Raises InputError if one of its terms cannot be built."""
    reason = _failure(expectation, rules, no_rules)
    text = " ".join(expectation.span.text.split())
    return ExpectationResult(text, repr(expectation.span), PASSED if reason is None else REFUTED, reason)


def _failure(expectation: Expectation, rules: RuleSet, no_rules: RuleSet) -> str | None:
    got = term_graph(expectation.before, rules.declarations)
    wanted = copy_graph(got) if expectation.after is None else _expected(expectation.after, got, rules)
    try:
        report = apply_rules(got, rules)
    except NoFixpointError as error:
        return f"{error.diagnostic.message}: {', '.join(error.rules)}"
    apply_rules(wanted, no_rules)
    numbering = _Numbering()
    if numbering.block(got.entry) == numbering.block(wanted.entry):
        return None
    fired = ", ".join(name for name, count in report.rules.items() if count) or "none"
    texts = [spell(graph, rules.declarations, rules.dialects) for graph in (wanted, got)]
    return table([("expected", texts[0]), ("got", texts[1]), ("rules", fired)])


def _expected(term: Term, before: Graph, rules: RuleSet) -> Graph:
    """Where the term leaves the type of an output open, as a number does, it has that of the old output."""
    arguments, types = before.entry.arguments, [value.type for value in before.entry.outputs or ()]
    is_list = isinstance(term.value, Apply) and term.value.function == "list"
    items = term.value.arguments if isinstance(term.value, Apply) and is_list else (term.value,)
    typed: list[Expression] = []
    for item in items:
        alone = Term(term.span, term.inputs, term.lets, item)
        try:
            outputs = term_graph(alone, rules.declarations, arguments).entry.outputs or ()
            count, is_open = len(outputs), [value.type for value in outputs] == [None]
        except InputError:
            count, is_open = 1, True
        type_, types = next(iter(types), None), types[count:]
        typed.append(Apply("annotate", (item, Literal(type_))) if is_open and type_ else item)
    return term_graph(term._replace(value=Apply("list", tuple(typed))), rules.declarations, arguments)


class _Numbering:
    """Gives values of any graphs the same number if they are computed alike."""

    def __init__(self) -> None:
        self._by_key: dict[Hashable, int] = {}
        self._numbers: dict[Value, int] = {}

    def _number(self, key: Hashable) -> int:
        return self._by_key.setdefault(key, len(self._by_key))

    def block(self, block: Block) -> Hashable:
        for position, argument in enumerate(block.arguments):
            self._numbers[argument] = self._number(position)
        writes = allocations = 0
        ops = set()
        for op in block.ops:
            signature = op.form.signature
            # An undeclared op is a plain term. A read may be anywhere between the writes around it.
            if signature is None or op.form.effect == PURE:
                place: Hashable = None
            elif "allocates" in signature.traits:
                place = ("allocation", allocations := allocations + 1)
            else:
                place = writes = writes + (op.form.effect != REMOVABLE)
            ops.add(number := self._number((_meaning(op), place, *[self._numbers[v] for v in op.operands])))
            for position, value in enumerate(op.values):
                self._numbers[value] = self._number((number, position))
        return frozenset(ops)


def _meaning(op: Op) -> Hashable:
    form = op.form
    # A number does not say which dialect's op makes it.
    if form.is_constant:
        return data_key(form.data["value"]), form.result_types
    data = {name: attribute.decode(None) for name, attribute in form.attributes.items()} | form.data
    return form.name, data_key(data), form.segments, form.result_types
