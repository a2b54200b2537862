"""Puts a miss into words, with the actual values."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rewrite_engine.analysis.attempts import Miss, unaccounted
from rewrite_engine.checker.program import Bind, Exactly, Fields, Items, Many, OpPattern, Rule, Typed, descend
from rewrite_engine.compiler.conditions import Condition
from rewrite_engine.compiler.explainers import attribute_holding
from rewrite_engine.formats.listing import describe_value
from rewrite_engine.formats.notation import Notation, data_text, id_text, name_text
from rewrite_engine.ir.data import DynamicSize
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.diagnostics import NoValue
from rewrite_engine.ir.graph import Op, Region, Result, Value, producer
from rewrite_engine.ir.phrases import counted, shortened
from rewrite_engine.runtime.binding import REGIONS
from rewrite_engine.runtime.staged import Deferred, Literal

# A miss is read in a few lines, however large the terms and the data are.
_MAX_TEXT, _MAX_ITEMS = 100, 12

# Where Python finds that there is no value: the class of its error, some of its words, and ours.
_PYTHON_ERRORS: tuple[tuple[type[Exception], str, str], ...] = (
    (ZeroDivisionError, "", "it divides by zero"),
    (OverflowError, "infinity", "an infinity has no integer value"),
    (OverflowError, "", "a number is too large"),
    (IndexError, "", "an index is out of range"),
    (ValueError, "negative shift", "it shifts by a negative amount"),
    (ValueError, "not in tuple", "`index` does not find the item in the list"),
    (ValueError, "empty", "an empty list has no least or greatest item"),
    (ValueError, "NaN to integer", "a NaN has no integer value"),
    (ValueError, "must not be zero", "a step is zero"),
    (ValueError, "cannot be zero", "a step is zero"),
    (ValueError, "to unpack", "an item does not have one part for each name of its loop"),
    (ValueError, "invalid literal", "a string does not spell a number"),
    (ValueError, "could not convert", "a string does not spell a number"),
    (TypeError, "indices", "an index is not an integer"),
    (TypeError, "'float'", "a float stands where an integer or a list is needed"),
    (TypeError, "", "an operator or a function is given data of a kind that it does not take"),
)


class Words(NamedTuple):
    reason: str
    help: str | None = None


def mention(rule: Rule) -> str:
    """A rule with no name is called by its location already."""
    return f"`{rule.title}`" + ("" if rule.name == rule.location else f" ({rule.location})")


class Wording:
    """Ops go by the names that they have after `use` of the dialects `uses`."""

    def __init__(self, declarations: Declarations, uses: Sequence[str]) -> None:
        self.declarations = declarations
        self.uses = uses
        self.notation = Notation(declarations, uses)

    def term(self, value: Value, depth: int = 1) -> str:
        text = describe_value(value, self.declarations, depth, self.uses)
        return self.term(value, 1) if depth > 1 and len(text) > _MAX_TEXT else shortened(text, _MAX_TEXT)

    def node(self, value: Value, depth: int = 1) -> str:
        """With what tells it from the others: its id, else its location."""
        op = producer(value)
        if op is None:
            return f"the input `{self.term(value)}`"
        name = id_text(op) if op is value else None
        text = f"`{name} = {self.term(value, depth)}`" if name else f"`{self.term(value, depth)}`"
        is_located = op.id is None and op.location not in (None, "loc(unknown)")
        return f"{text} at {shortened(op.location or '', _MAX_TEXT)}" if is_located else text

    def data(self, data: Any) -> str:
        if isinstance(data, Value):
            return self.term(data, 0 if id_text(data) else 1)
        if isinstance(data, tuple):
            items = [*map(self.data, data[:_MAX_ITEMS]), *["..."] * (len(data) > _MAX_ITEMS)]
            return shortened(f"[{', '.join(items)}]", _MAX_TEXT)
        if isinstance(data, DynamicSize):
            return "?"
        if isinstance(data, Literal):
            return self.data(data.data)
        if isinstance(data, Deferred):
            return f"{self.notation.op_name(data.request.name)}(...)"
        if data is None or isinstance(data, Region):
            return "no type" if data is None else "a region"
        return shortened(data_text(data), _MAX_TEXT)

    def words(self, miss: Miss) -> Words:
        found: Words = getattr(self, f"_{miss.cause.name.lower()}")(miss)
        return found

    # The pattern

    def _op(self, miss: Miss) -> Words:
        pattern = _condition(miss).pattern
        wanted = (
            f"`{self.notation.op_name(pattern.name)}`" if isinstance(pattern, OpPattern) else "a constant"
        )
        return Words(f"the pattern needs {wanted} where the graph has {self.node(miss.subject)}")

    def _constant(self, miss: Miss) -> Words:
        value, pattern = miss.subject, _condition(miss).pattern
        if not value.form.is_constant:
            return self._op(miss)
        if value.form.number is None:
            return Words(
                f"the pattern needs a scalar or splat constant where the graph has {self.node(value)}",
                "`c @ const(...)` matches any constant, and `elements(c)` lists it",
            )
        wanted = next(node.value for node in descend(pattern) if isinstance(node, Exactly))
        return Words(
            f"the pattern needs the constant {self.data(wanted)} where the graph has {self.term(value)}"
        )

    def _operands(self, miss: Miss) -> Words:
        condition = _condition(miss)
        assert isinstance(condition.pattern, OpPattern)
        name = self.notation.op_name(condition.pattern.name)
        if isinstance(miss.subject, Op):
            return Words(
                f"the operands of {self.node(miss.subject)} lie in several groups",
                "match each group as a list, as in `[xs...]`",
            )
        group = "a group of " * condition.pattern.grouped
        wanted = "more" if condition.case is None else condition.case
        found = counted(len(miss.subject), "operand")
        return Words(f"`{name}` has {group}{found}, and the pattern needs {wanted}")

    def _unaccounted(self, miss: Miss) -> Words:
        op, condition = miss.subject, _condition(miss)
        names = [name for name in unaccounted(op, condition) if name != REGIONS]
        if not names:
            return Words(f"{self.node(op)} has regions", "add `regions=r` to the pattern")
        listed = ", ".join([f"`{name_text(name)}={self.data(op.form.data.get(name))}`" for name in names])
        advice = f"if it is safe to drop, pass `--hint {names[0]}`"
        if isinstance(condition.pattern, OpPattern):
            advice = f"match it with `{name_text(names[0])}=...` or `**rest`; or, {advice}"
        owner = self.notation.op_name(op.form.name)
        return Words(f"the pattern does not account for {listed} of `{owner}`", advice)

    def _attribute(self, miss: Miss) -> Words:
        pattern = _condition(miss).pattern
        if isinstance(pattern, Bind):
            return Words(f"{self.node(miss.subject)} has no attribute `{pattern.name}`")
        if isinstance(pattern, Items):
            count = sum(not isinstance(item, Many) for item in pattern.items)
            wanted = f"a list of {'at least ' * (count < len(pattern.items))}{counted(count, 'item')}"
        elif isinstance(pattern, Fields):
            wanted = f"a dictionary with the keys {self.data(tuple([key for key, _ in pattern.fields]))}"
        else:
            assert isinstance(pattern, Exactly)
            wanted = self.data(pattern.value)
        name = attribute_holding(miss.rule, pattern)
        return Words(f"the attribute `{name}` has {self.data(miss.subject)} where the pattern needs {wanted}")

    def _result(self, miss: Miss) -> Words:
        pattern = _condition(miss).pattern
        if isinstance(miss.subject, Result):
            return Words(
                f"{self.node(miss.subject)} is one of several results",
                f"pick it in the pattern, as in `op(...)[{miss.subject.index}]`",
            )
        wanted = self.data(pattern.value) if isinstance(pattern, Exactly) else "another"
        return Words(f"the graph uses result {miss.subject} of an op where the pattern needs result {wanted}")

    def _type(self, miss: Miss) -> Words:
        pattern, type_ = _condition(miss).pattern, miss.subject.type
        assert isinstance(pattern, Typed)
        found = "has no type" if type_ is None else f"is of type {type_}"
        return Words(
            f"{self.node(miss.subject)} {found}, and the pattern needs {pattern.exact or pattern.type_class}"
        )

    def _repeated_name(self, miss: Miss) -> Words:
        pattern = _condition(miss).pattern
        name = pattern.name if isinstance(pattern, Bind) else getattr(pattern, "variable", None)
        what = f"`{name}`" if name else "a name inside a `...`"
        if miss.subject == (None, None):
            return Words(f"{what} stands for a type twice, and the graph gives neither")
        first, second = map(self.data, miss.subject)
        if first == second and isinstance(miss.subject[0], Value):
            return Words(
                f"{what} is repeated, but stands for two separate ops that are both `{first}`",
                "equal ops are merged only if they are declared `pure`",
            )
        return Words(f"{what} is repeated, but stands for both `{first}` and `{second}`")

    def _misfit(self, miss: Miss) -> Words:
        form = miss.subject.form
        return Words(
            f"{self.node(miss.subject)} does not fit its declaration: {form.problem}",
            f"`rewrite-engine ops {form.name}` shows the declaration",
        )

    # The clauses and the result

    def _with_values(self, miss: Miss, reason: str) -> str:
        values = [f"{name} = {text}" for name, data in miss.values if (text := self.data(data)) != name]
        return f"{reason}, with {', '.join(values[:_MAX_ITEMS])}" if values else reason

    def _guard(self, miss: Miss) -> Words:
        return Words(self._with_values(miss, f"{_clause_text(miss)} is false"))

    def _no_value(self, miss: Miss) -> Words:
        return Words(self._with_values(miss, f"{_clause_text(miss)} has no value: {self._why(miss.subject)}"))

    def _why(self, error: Exception) -> str:
        if isinstance(error, KeyError):
            return f"there is no entry for {self.data(error.args[0])}"
        known = (
            ours for kind, words, ours in _PYTHON_ERRORS if isinstance(error, kind) and words in str(error)
        )
        return str(error) if isinstance(error, NoValue) else next(known, str(error))

    def _refused(self, miss: Miss) -> Words:
        if isinstance(miss.subject, NoValue):
            return Words(f"{_clause_text(miss)} is refused: {miss.subject}")
        return Words(f"{_clause_text(miss)} is refused: a new op would break its declaration: {miss.subject}")

    def _unchanged(self, miss: Miss) -> Words:
        return Words("the rule would rebuild the very op that is there")

    def _memory(self, miss: Miss) -> Words:
        between, inner = miss.subject.between, miss.subject.inner
        signature = between.form.signature
        is_declared = signature is not None and signature.declares_effects
        return Words(
            f"{self.node(between)} may touch the same buffer between {self.node(inner)} and this op",
            None if is_declared else f"`{between.form.name}` may have any effect, unless it is declared",
        )

    # The run

    def _outranked(self, miss: Miss) -> Words:
        winner = miss.subject
        why = "has a higher priority" if winner.priority > miss.rule.priority else "was loaded first"
        return Words(
            f"the rule {mention(winner)} won, as it {why}",
            f"`priority {winner.priority + 1}` on this rule puts it first",
        )

    def _operand_rewritten(self, miss: Miss) -> Words:
        inner, rule = miss.subject
        return Words(
            f"the pattern was gone by its turn: the rule {mention(rule)} had rewritten {self.node(inner)}",
            "operands are rewritten first, whatever the priorities; match what that rule leaves",
        )

    def _dead(self, miss: Miss) -> Words:
        return Words("nothing uses the op, so it was removed before its turn", "`--no-dce` keeps unused ops")

    def _merged(self, miss: Miss) -> Words:
        return Words(f"the op was merged before its turn with the equal {self.node(miss.subject)}")

    def _unreachable(self, miss: Miss) -> Words:
        return Words("the op is in an unreachable block or on a cycle, where nothing is rewritten")


def _condition(miss: Miss) -> Condition:
    assert miss.condition is not None
    return miss.condition


def _clause_text(miss: Miss) -> str:
    if miss.clause is None:
        return "the result"
    text = shortened(" ".join(miss.clause.span.text.split()), _MAX_TEXT)
    return f"the guard `{text}`" if miss.clause.name is None else f"`{text}`"
