"""A graph in the rule language's syntax: as a term that parses back, and in two looser forms for people."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count, pairwise

from rewrite_engine.formats.listing import describe_value, write_listing
from rewrite_engine.formats.notation import Notation, data_text, name_text, string_text
from rewrite_engine.ir.declarations import Declarations, dialect_of
from rewrite_engine.ir.diagnostics import InputError, input_error
from rewrite_engine.ir.graph import Form, Graph, Op, Result, Types, Value, producer
from rewrite_engine.ir.types import Type, parse_type
from rewrite_engine.runtime.binding import declared_data, segments_of
from rewrite_engine.runtime.functions import FUNCTIONS
from rewrite_engine.runtime.inference import Inference, by_slot

__all__ = ["describe_value", "write_listing", "write_term"]

# A deeper subterm gets a `let`, so that the parser's limit of 2,000 levels is never reached.
MAX_TERM_DEPTH = 1500

# Called on graph values, these functions mean the op.
_ALSO_OPS = frozenset({"abs", "min", "max", "sum", "not", "and", "or"})
_FORMS = frozenset({"const", "fold", "inferred_types", "reify_dim", "reify_shape"})
_VALUE_WORDS = frozenset({"true", "false", "inf", "nan", "True", "False", "None", "erase", "_"})
_OPERATOR_WORDS = frozenset({"and", "or", "not", "in", "is", "if", "else", "where", "let", "for"})

_Piece = str | Value


def write_term(graph: Graph, declarations: Declarations, uses: Iterable[str] = ()) -> list[str]:
    """The text, in pieces, as it is written after `use` of those dialects. Inputs and pure ops that nothing
    uses are left out. Raises InputError for a graph that no term expresses."""
    return _TermWriter(graph, Notation(declarations, uses)).write()


def _refusal(reason: str) -> InputError:
    return input_error(f"the graph cannot be written as a term: {reason}", help="write it as JSON or MLIR")


class _TermWriter:
    def __init__(self, graph: Graph, notation: Notation) -> None:
        self.notation = notation
        blocks = [block for region in graph.regions for block in region.blocks]
        for op in (op for block in blocks for op in block.ops if op.regions or op.successors):
            raise _refusal(f"its `{op.form.name}` op has {'regions' if op.regions else 'successors'}")
        if len(blocks) != 1:
            raise _refusal("it is not one block")
        outputs = blocks[0].outputs
        self.ops = blocks[0].ops if outputs is None else blocks[0].ops[:-1]
        ends_with_effect = not outputs and self.ops and not self.ops[-1].values
        self.roots: tuple[Value, ...] = (self.ops[-1],) if ends_with_effect else outputs or ()
        self.order = self._evaluation_order()
        self._check_effects()
        self.names: dict[Value, str] = {}
        self._unannotated: set[Value] = set(blocks[0].arguments)
        self._inferred: dict[Form, Types] = {}
        self._name_values(blocks[0].arguments)

    def _evaluation_order(self) -> list[Op]:
        done: dict[Op, None] = {}
        trail: dict[Op | None, Iterator[Value]] = {None: iter(self.roots)}
        while trail:
            operand = next(trail[next(reversed(trail))], None)
            if operand is None:
                if (finished := trail.popitem()[0]) is not None:
                    done[finished] = None
            elif (op := producer(operand)) is not None and op not in done:
                if op in trail:
                    raise _refusal("it has a cycle")
                trail[op] = iter(op.operands)
        return list(done)

    def _check_effects(self) -> None:
        """A term runs its ops in one order only, and none that the result does not need."""
        position = {op: index for index, op in enumerate(self.order)}
        accesses, writes = [], False
        for op in self.ops:
            signature = self.notation.parts(op.form).signature
            changes = signature is not None and bool(signature.writes or signature.frees)
            if op not in position and (changes or signature is None or not signature.declares_effects):
                raise _refusal(f"no output needs its `{op.form.name}` op, which may have effects")
            if op in position and signature is not None and (changes or signature.reads):
                accesses.append(op)
                writes |= changes
        for earlier, later in pairwise(accesses if writes else ()):
            if position[earlier] > position[later]:
                raise _refusal(f"`{later.form.name}` would run before `{earlier.form.name}`")

    def _name_values(self, inputs: list[Value]) -> None:
        # A variable may not have the name of an op with no operands.
        taken = {self.notation.op_name(op.form.name) for op in self.order if not op.operands}
        for value in inputs:
            if isinstance(value.id, str) and value.id not in taken and _is_variable(value.id):
                self.names[value] = value.id
                taken.add(value.id)
        spare_inputs, spare_lets = (_fresh_names(letter, taken) for letter in "xt")
        self.names |= {value: next(spare_inputs) for value in inputs if value not in self.names}
        uses = Counter(producer(value) for op in self.order for value in op.operands)
        uses.update(map(producer, self.roots))
        depths: dict[Op | None, int] = {}
        for op in self.order:
            parts = self.notation.parts(op.form)
            is_trivial = isinstance(parts.constant, int | float)
            brackets = 1 + bool(parts.signature and parts.signature.group_count > 1) + bool(op.results)
            depths[op] = brackets + max([depths.get(producer(value), 0) for value in op.operands], default=0)
            if (uses[op] > 1 and not is_trivial) or depths[op] > MAX_TERM_DEPTH:
                self.names[op], depths[op] = next(spare_lets), 0

    def write(self) -> list[str]:
        pieces: list[_Piece] = list(self.roots) if len(self.roots) == 1 else _bracketed(self.roots)
        named = [op for op in self.order if op in self.names]
        for op in named:
            pieces += [f"\nlet {self.names[op]} = ", *self._call(op)]
        text, pending = [], pieces[::-1]
        while pending:
            piece = pending.pop()
            if isinstance(piece, str):
                text.append(piece)
            else:
                pending += self._use(piece)[::-1]
        return ["".join(text), "\n"]

    def _use(self, value: Value) -> list[_Piece]:
        if isinstance(value, Result):
            inferred = self._inferred_types(value.op.form)
            implied = inferred[value.index] if value.index < len(inferred) else None
            return [value.op, f"[{value.index}]{_annotation(value.type, implied)}"]
        if value in self._unannotated:
            self._unannotated.remove(value)
            return [self.names[value] + _annotation(value.type, None)]
        if value in self.names:
            return [self.names[value]]
        assert isinstance(value, Op)
        return self._call(value)

    def _call(self, op: Op, user: str = "") -> list[_Piece]:
        parts = self.notation.parts(op.form)
        try:
            if self._is_plain_constant(op, user):
                return [
                    f"const({data_text(parts.constant, op.type, exact=True)}){_annotation(op.type, None)}"
                ]
            type_ = None if parts.constant is None else op.type
            attributes = [
                _keyword(key, data_text(data, type_, True)) for key, data in parts.attributes.items()
            ]
        except ValueError as error:
            raise _refusal(f"in an attribute of `{op.form.name}`, {error}") from None
        inferred = self._inferred_types(op.form)
        annotation = _annotation(op.type, inferred[0] if inferred else None)
        return [f"{self._callee(op)}(", *_joined([*self._operands(op), *attributes]), f"){annotation}"]

    def _callee(self, op: Op) -> str:
        name = self.notation.op_name(op.form.name)
        if self.notation.meanings(name) != [op.form.name]:
            raise _refusal(f"it has an op called `{name}`, a name that means another op")
        if op.form.name == "arith.constant":  # `const(...)` is no call of the op
            return op.form.name
        on_values = any(self.notation.parts(value.form).constant is None for value in op.operands)
        if name in _ALSO_OPS and on_values:
            return name
        is_reserved = name in FUNCTIONS or name in _FORMS or name in _VALUE_WORDS or name in _ALSO_OPS
        return string_text(name) if is_reserved else name_text(name)

    def _is_plain_constant(self, op: Op, user: str) -> bool:
        """Whether `const(...)`, as an operand of the op named `user`, gives this op."""
        constant_op = self.notation.declarations.constant_op
        made = constant_op(dialect_of(user)) or constant_op("")
        return self.notation.parts(op.form).constant is not None and op.form.name == made

    def _operands(self, op: Op) -> list[list[_Piece]]:
        signature, segments, _, _ = self.notation.parts(op.form)
        slots = (
            [slot for slot, size in zip(signature.operands, segments, strict=True) for _ in range(size)]
            if signature
            else []
        )
        # The types that operands give to type variables; a constant takes its type, and gives none.
        given: dict[str | None, Type | None] = {}
        for slot, value in zip(slots, op.operands, strict=False):
            if slot.variable and self.notation.parts(value.form).constant is None:
                agrees = given.setdefault(slot.variable, value.type) is value.type
                given[slot.variable] = value.type if agrees else None
        operands: list[list[_Piece]] = []
        for index, value in enumerate(op.operands):
            constant = self.notation.parts(value.form).constant
            if not isinstance(value, Op) or constant is None or value in self.names:
                operands.append([value])
                continue
            implied = (given.get(slots[index].variable) or slots[index].exact) if slots else None
            if (
                isinstance(constant, int | float)
                and value.type is implied
                and self._is_plain_constant(value, op.form.name)
            ):
                operands.append([data_text(constant, value.type)])
            else:
                operands.append(self._call(value, op.form.name))
        if signature is None or signature.group_count < 2:
            return operands
        groups = zip(signature.operands, by_slot(signature.operands, segments, operands), strict=True)
        return [group[0] if slot.count_ == "one" else ["[", *_joined(group), "]"] for slot, group in groups]

    def _inferred_types(self, form: Form) -> Types:
        """The result types that a reader of the term would infer."""
        if form not in self._inferred:
            try:
                self._inferred[form] = _infer(form, self.notation.declarations)
            except ValueError as error:
                raise _refusal(f"its `{form.name}` op does not fit the declaration: {error}") from None
        return self._inferred[form]


def _infer(form: Form, declarations: Declarations) -> Types:
    """Raises ValueError if the form does not fit its declaration."""
    signature = declarations.get(form.name)
    if signature is None:
        return ()
    segments = segments_of(signature, form.attributes, len(form.operand_types))
    data, functions = declared_data(signature, form.attributes), declarations.functions(form.name)
    inference = partial(Inference, signature, functions, form.operand_types, segments, data)
    inference(form.result_types).check()
    return tuple([result.type if result else None for result in inference(None).results() or ()])


def _keyword(name: str, text: str) -> list[_Piece]:
    return [f'**{{"regions": {text}}}' if name == "regions" else f"{name_text(name)}={text}"]


def _annotation(type_: Type | None, implied: Type | None) -> str:
    return "" if type_ is None or type_ is implied else f": {type_}"


def _joined(items: Iterable[list[_Piece]]) -> list[_Piece]:
    return [piece for item in items for piece in (", ", *item)][1:]


def _bracketed(values: Iterable[Value]) -> list[_Piece]:
    return ["[", *_joined([value] for value in values), "]"]


def _fresh_names(letter: str, taken: set[str]) -> Iterator[str]:
    return (name for number in count(1) if (name := f"{letter}{number}") not in taken)


def _is_variable(name: str) -> bool:
    if not name.isidentifier() or name in _VALUE_WORDS or name in _OPERATOR_WORDS:
        return False
    try:
        parse_type(name)
    except ValueError:
        return True
    return False
