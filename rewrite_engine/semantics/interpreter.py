"""The reference interpreter: prepare a graph once, then run it on many inputs."""

from collections.abc import Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple

from rewrite_engine.ir.diagnostics import input_error
from rewrite_engine.ir.graph import Block, Graph, Op, walk
from rewrite_engine.ir.types import Type
from rewrite_engine.runtime.binding import Binder
from rewrite_engine.semantics.errors import Undefined
from rewrite_engine.semantics.machine import Machine
from rewrite_engine.semantics.preparing import Preparer
from rewrite_engine.semantics.values import Buffer, RunValue, Storage, Tensor, leaves

# Ops run plus elements computed. This many take about a tenth of a second, and suit a test of a rule.
TEST_STEPS = 100_000
# Enough for a small real model, and still only some minutes and a few gigabytes at worst.
PROGRAM_STEPS = 50_000_000


class Choices(NamedTuple):
    """How a run settles what the specifications leave open. The default is what a CPU would do."""

    picks: tuple[int, ...] = ()  # of each free choice in turn
    contrary: bool = False  # whether implementation-defined results differ from XLA's


class Outcome(NamedTuple):
    """What a run did. If `undefined` gives a reason, there are no outputs."""

    outputs: Sequence[RunValue]
    inputs: Sequence[RunValue]  # as the run left them: it works on its own copy of each buffer
    undefined: str | None
    choices: Choices


_USUAL = Choices()


class Program:
    """A graph, ready to run, in one thread at a time. The graph must not change while this is in use.

    What runs is the function called `entry`; without one, the graph itself if it lists outputs, else
    its function `main`, else its only public function.

    Preparing raises `InputError` if there is no such function. Preparing and running raise `NoSemantics`
    and `OverLimit`.
    """

    def __init__(
        self, graph: Graph, binder: Binder, entry: str | None = None, steps: int = TEST_STEPS
    ) -> None:
        self._graph = graph
        self.machine = Machine(steps)
        self._preparer = Preparer(binder, self.machine, lambda: self._functions)
        blocks = self._entry_blocks(entry)
        self.arguments = blocks[0].arguments
        self.input_types: list[Type | None] = [argument.type for argument in self.arguments]
        self._body = self._preparer.body("func.func", blocks, None)
        exits = [block.ops[-1] for block in blocks if block.ops and not block.ops[-1].successors]
        self.output_types: list[Type | None] = [value.type for value in exits[0].operands] if exits else []
        self._copies_inputs = any(t is None or t.kind in ("memref", "tuple") for t in self.input_types)

    @cached_property
    def _functions(self) -> dict[str, Op]:
        functions: dict[str, Op] = {}
        for op in walk(self._graph.regions):
            if (
                op.form.name == "func.func"
                and self._preparer.origin(op)
                and op.regions
                and op.regions[0].blocks
            ):
                functions.setdefault(op.form.data["sym_name"], op)
        return functions

    def _entry_blocks(self, entry: str | None) -> Sequence[Block]:
        top = self._graph.regions[0].blocks if self._graph.regions else []
        if entry is None and top and top[0].outputs is not None and (top[0].outputs or not self._functions):
            return top
        functions = self._functions
        if entry is None:
            public = [
                name for name, op in functions.items() if op.form.data.get("sym_visibility") != "private"
            ]
            entry = public[0] if len(public) == 1 and "main" not in functions else "main"
        if entry not in functions:
            names = ", ".join(list(functions)[:20]) or "none"
            raise input_error(f"there is no function `{entry}` to run", help=f"the functions are: {names}")
        return functions[entry].regions[0].blocks

    def run(self, inputs: Sequence[RunValue], choices: Choices = _USUAL) -> Outcome:
        """`inputs` must suit `input_types`; they are left as they were."""
        machine = self.machine
        machine.reset()
        machine.oracle.start(*choices)
        if self._copies_inputs:
            copies: dict[Storage, Storage] = {}
            inputs = [_copied(value, copies) for value in inputs]
        try:
            outputs = self._body(*inputs)
        except Undefined as error:
            return Outcome((), inputs, f"{error.op_name}: {error}" if error.op_name else str(error), choices)
        for output in outputs:
            if type(output) in (Tensor, tuple):  # a splat costs nothing, until someone reads it out
                machine.spend(
                    sum(prod([n or 1 for n in v.shape]) for v in leaves([output]) if type(v) is Tensor)
                )
        return Outcome(outputs, inputs, None, choices)


def _copied(value: RunValue, copies: dict[Storage, Storage]) -> RunValue:
    if type(value) is tuple:
        return tuple([_copied(member, copies) for member in value])
    if type(value) is not Buffer:
        return value
    storage = value.storage
    if storage not in copies:
        copies[storage] = Storage(storage.elements, storage.read_only)
    return Buffer(value.shape, copies[storage], value.cells)
