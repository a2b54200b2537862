"""From ops to closures: all that does not depend on the inputs is done once, here."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from rewrite_engine.ir.diagnostics import NoValue
from rewrite_engine.ir.graph import OUTPUTS, Block, Op, Value
from rewrite_engine.ir.types import Type, compatible
from rewrite_engine.runtime.binding import Binder
from rewrite_engine.runtime.means import expand
from rewrite_engine.semantics import control
from rewrite_engine.semantics.catalogue import SEMANTICS, origin_of
from rewrite_engine.semantics.errors import NoSemantics, OverLimit, Undefined
from rewrite_engine.semantics.machine import Body, Builder, Compute, Frame, Machine, Site
from rewrite_engine.semantics.tensors import constant_value
from rewrite_engine.semantics.values import RunValue, fits, has_values, runtime_type

# Of regions, calls and meanings. Each level takes up to ten frames of Python's stack, which has 1,000.
MAX_DEPTH = 64

Step = Callable[[Frame], None]


class _Code(NamedTuple):
    """A prepared block."""

    arguments: Sequence[Value]
    steps: list[tuple[str, Step]]
    exit_operands: Sequence[Value]
    branch: Callable[[list[RunValue]], tuple[Block, list[RunValue]]] | None


class Preparer:
    """Prepares the regions of one program. `functions` gives its `func.func` ops by name."""

    def __init__(
        self, binder: Binder, machine: Machine, functions: Callable[[], Mapping[str, Op]] = dict
    ) -> None:
        self.binder = binder
        self.machine = machine
        self._functions = functions
        self._depth = 0

    def origin(self, op: Op) -> str:
        form = op.form
        if form.binder is None:
            self.binder.bind(form)
        if form.signature is None:
            raise NoSemantics(form.name, f"here: {form.problem}" if form.problem else "")
        return origin_of(form.signature)

    def compute(self, op: Op) -> Compute:
        """The op as a function of all its operands' values."""
        site = Site(op, self.origin(op), self)
        signature = op.form.signature
        assert signature is not None
        semantics = SEMANTICS.get(site.origin)
        if semantics is None and "means" in signature.traits:
            _check_types(site, site.operand_types)
            return _checking_results(self._meaning(site), site.result_types)
        if semantics is None and "constant" not in signature.traits:
            raise site.unsupported("")
        _check_types(site, (*site.operand_types, *site.result_types))
        if semantics is None:
            type_ = site.result_types[0]
            value = constant_value(op.form.name, site.data["value"], type_.shape if type_.is_shaped else None)
            return lambda: value
        compute = semantics.build(site) if isinstance(semantics, Builder) else partial(semantics, site)
        if signature.group_count > 1:
            compute = _grouping(
                compute, [slot.count_ == "one" for slot in signature.operands], op.form.segments
            )
        return _checking_results(compute, site.result_types)

    def body(self, owner: str, blocks: Sequence[Block], gives: Sequence[Type] | None) -> Body:
        if self._depth + self.machine.depth >= MAX_DEPTH:
            raise OverLimit(f"calls and regions may nest at most {MAX_DEPTH} deep")
        self._depth += 1
        try:
            codes = {block: self._block(owner, block, gives) for block in blocks}
        finally:
            self._depth -= 1
        return partial(_run, self.machine, codes, codes[blocks[0]])

    def region(self, op: Op, index: int, takes: Sequence[Type], gives: Sequence[Type] | None) -> Body:
        name = op.form.name
        if index >= len(op.regions):
            raise NoSemantics(name, f"with {len(op.regions)} regions")
        blocks = op.regions[index].blocks or [Block()]
        _check_passed(name, takes, [argument.type for argument in blocks[0].arguments])
        return self.body(name, blocks, gives)

    def callee(self, op: Op, name: str, takes: Sequence[Type], gives: Sequence[Type]) -> Body:
        function = self._functions().get(name)
        if function is None:
            raise NoSemantics(op.form.name, f"here: no function `{name}` has a body")
        machine = self.machine
        body: Body | None = None

        def call(*arguments: RunValue) -> list[RunValue]:
            nonlocal body
            if body is None:  # not before, as a function may call itself
                body = self.region(function, 0, takes, gives)
            caller = machine.frame, machine.stack
            machine.frame, machine.stack = Frame(), []
            results = body(*arguments)
            for storage in machine.stack:
                storage.freed = True
            machine.frame, machine.stack = caller
            return results

        return call

    def _meaning(self, site: Site) -> Compute:
        bodies: dict[tuple[Type, ...], Body] = {}

        def compute(*operands: RunValue) -> RunValue:
            types = tuple(map(runtime_type, operands, site.operand_types))
            if types not in bodies:
                try:
                    arguments, ops = expand(site.op, types, self.binder)
                except NoValue as error:
                    raise site.unsupported(f"at ({', '.join(map(str, types))}): {error}") from None
                block = Block(arguments)
                block.ops = list(ops)
                bodies[types] = self.body(site.op.form.name, [block], site.result_types)
            return control.as_results(bodies[types](*operands))

        return compute

    def _block(self, owner: str, block: Block, gives: Sequence[Type] | None) -> _Code:
        ops, branch = block.ops, None
        exit_operands: Sequence[Value] = ()
        origin = "" if not ops else OUTPUTS if ops[-1].form.name == OUTPUTS else self.origin(ops[-1])
        if origin == OUTPUTS or origin in control.YIELDS or origin in control.BRANCHES:
            ops, exit_operands = ops[:-1], ops[-1].operands
        steps = [(op.form.name, _step(op, self.compute(op))) for op in ops]
        if origin in control.BRANCHES:
            branch = _branch(block.ops[-1], origin)
        elif gives is not None:
            _check_passed(owner, [value.type for value in exit_operands], gives)
        return _Code(block.arguments, steps, exit_operands, branch)


def _check_types(site: Site, types: Sequence[Type | None]) -> None:
    for type_ in types:
        if not has_values(type_):
            raise site.unsupported("where a type is missing" if type_ is None else f"at the type {type_}")


def _check_passed(owner: str, given: Sequence[Type | None], wanted: Sequence[Type | None]) -> None:
    if len(given) != len(wanted) or not all(
        a is None or b is None or compatible(a, b) for a, b in zip(given, wanted, strict=True)
    ):
        spelled = [", ".join(str(type_ or "?") for type_ in types) for types in (given, wanted)]
        raise NoSemantics(owner, "here: ({}) is passed where ({}) is expected".format(*spelled))


def _grouping(compute: Compute, is_single: Sequence[bool], segments: Sequence[int]) -> Compute:
    ends = list(accumulate(segments))
    parts = [
        end - 1 if single else slice(end - size, end)
        for single, size, end in zip(is_single, segments, ends, strict=True)
    ]
    return lambda *operands: compute(*[operands[part] for part in parts])


def _checking_results(compute: Compute, types: Sequence[Type | None]) -> Compute:
    sized = [(index, t) for index, t in enumerate(types) if t is not None and t.kind not in ("int", "float")]
    if not sized:
        return compute
    is_single = len(types) == 1

    def checked(*operands: RunValue) -> RunValue:
        results = compute(*operands)
        for index, type_ in sized:
            value = results if is_single else results[index]
            if not fits(value, type_):
                raise Undefined(
                    f"the result has the sizes {getattr(value, 'shape', '')}, so it is no {type_}"
                )
        return results

    return checked


def _step(op: Op, compute: Compute) -> Step:
    operands, results = op.operands, op.results
    if results is not None:
        return lambda frame: frame.update(zip(results, compute(*[frame[v] for v in operands]), strict=True))
    if len(operands) == 2:
        a, b = operands

        def step(frame: Frame) -> None:
            frame[op] = compute(frame[a], frame[b])
    elif not operands:

        def step(frame: Frame) -> None:
            frame[op] = compute()
    else:

        def step(frame: Frame) -> None:
            frame[op] = compute(*map(frame.__getitem__, operands))

    return step


def _branch(op: Op, origin: str) -> Callable[[list[RunValue]], tuple[Block, list[RunValue]]]:
    parts = control.branch_operands(op, origin)
    for part, successor in zip(parts, op.successors, strict=True):
        _check_passed(
            op.form.name, [v.type for v in op.operands[part]], [v.type for v in successor.arguments]
        )

    def branch(operands: list[RunValue]) -> tuple[Block, list[RunValue]]:
        taken = control.taken_branch(op, origin, operands)
        return op.successors[taken], operands[parts[taken]]

    return branch


def _run(machine: Machine, codes: Mapping[Block, _Code], code: _Code, *passed: RunValue) -> list[RunValue]:
    machine.depth += 1
    if machine.depth > MAX_DEPTH:
        raise OverLimit(f"calls and regions may nest at most {MAX_DEPTH} deep")
    frame = machine.frame
    values: Sequence[RunValue] = passed
    while True:
        arguments, steps, exit_operands, branch = code
        machine.spend(len(steps) + 1)
        frame.update(zip(arguments, values, strict=True))
        for name, step in steps:
            try:
                step(frame)
            except Undefined as error:
                error.op_name = error.op_name or name
                raise
        given = [frame[value] for value in exit_operands]
        if branch is None:
            machine.depth -= 1
            return given
        block, values = branch(given)
        code = codes[block]
