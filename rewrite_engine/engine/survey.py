"""The first look at a graph: it binds every form, plans each region's order, and removes dead ops."""

from typing import NamedTuple

from rewrite_engine.engine.editor import Editor, is_removable, update_effects
from rewrite_engine.engine.forms import RunBinder
from rewrite_engine.engine.order import Visit, operands_first, reachable_blocks
from rewrite_engine.ir.graph import EFFECTFUL, Block, Form, Graph, Op, Region, Types, walk_blocks


class Plan(NamedTuple):
    blocks: list[Visit]
    is_graph: bool  # one block, in which a value may be used above its definition
    held: list[Op]  # unreachable or on a cycle, and so left as they are


class Survey:
    def __init__(self, graph: Graph, binder: RunBinder, editor: Editor) -> None:
        self.binder = binder
        self.editor = editor
        self.op_count = 0
        self._plans: dict[Region, Plan] = {}
        self._held_forms: dict[Op, Form] = {}
        self._retyped: dict[tuple[Form, Types], Form] = {}
        self._graph = graph

    def start(self) -> None:
        binder = self.binder
        regions = list(self._graph.regions)
        unused: list[Op] = []
        holders: list[Op] = []
        for region in regions:
            blocks = region.blocks
            self.op_count += sum(map(Block.count_ops, blocks))
            if (plan := self.plan(region)) is not None:
                blocks = [block for block, _ in plan.blocks]
                nested = walk_blocks([inner for op in plan.held for inner in op.regions])
                self.op_count += sum(map(Block.count_ops, nested))
            for block in blocks:
                for op in block.ops:
                    if op.form.binder is not binder:
                        binder.adopt(op)
                    if not op.uses:
                        unused.append(op)
                    if op.regions and op not in self._held_forms:
                        regions += op.regions
                        holders.append(op)
        for op in reversed(holders):
            update_effects(op)
        erases = False
        for op in reversed(unused) if self.editor.removes_dead_ops else ():
            if op.form.effect != EFFECTFUL and op.block is not None and is_removable(op):
                self.editor.erase(op)
                erases = True
        for block in [block for region in regions for block in region.blocks] if erases else ():
            block.ops = [op for op in block.ops if op.block is not None]

    def finish(self) -> None:
        for op, form in self._held_forms.items():
            types = op.form.operand_types
            op.form = form if types == form.operand_types else form.unbound(types)

    def plan(self, region: Region) -> Plan | None:
        """None for the usual region: one block, in order. A region that a rule has copied is planned late."""
        if len(region.blocks) == 1 and not region.unordered:
            return None
        if region not in self._plans:
            self._plans[region] = self._new_plan(region)
        return self._plans[region]

    def _new_plan(self, region: Region) -> Plan:
        visits = reachable_blocks(region)
        reached = {block for block, _ in visits}
        is_graph = len(region.blocks) == 1
        held = [op for block in region.blocks if block not in reached for op in block.ops]
        held += operands_first(region.blocks[0])[1] if is_graph else []
        for op in held:
            self._held_forms[op] = op.form
            op.form = self._inert(op.form.unbound())
        return Plan(visits, is_graph, held)

    def operands_first(self, block: Block) -> list[Op]:
        return [op for op in operands_first(block)[0] if op not in self._held_forms]

    def retyped(self, op: Op) -> Form:
        """The op's form, for operands that have gained or lost a type."""
        types = tuple([value.type for value in op.operands])
        key = (op.form, types)
        if types == op.form.operand_types:
            return op.form
        if op in self._held_forms:
            return self._inert(op.form.unbound(types))
        if key not in self._retyped:
            self._retyped[key] = op.form.unbound(types)
            self.binder.bind(self._retyped[key])
        return self._retyped[key]

    def _inert(self, form: Form) -> Form:
        """Bind `form` so that nothing matches, merges or removes its op."""
        form.binder, form.effect = self.binder, EFFECTFUL
        form.match = form.seen = None
        form.data, form.meaning = {}, form
        return form
