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
        self.plans: dict[Region, Plan] = {}  # for all but the usual region: one block, in order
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
            if len(blocks) != 1 or region.unordered:
                blocks = self._plan(region)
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

    def _plan(self, region: Region) -> list[Block]:
        """Returns the blocks to visit."""
        visits = reachable_blocks(region)
        reached = {block: None for block, _ in visits}
        is_graph = len(region.blocks) == 1
        held = [op for block in region.blocks if block not in reached for op in block.ops]
        held += operands_first(region.blocks[0])[1] if is_graph else []
        for op in held:
            self._held_forms[op] = op.form
            op.form = self._inert(op.form.unbound())
            self.op_count += sum(map(Block.count_ops, walk_blocks(op.regions)))
        self.plans[region] = Plan(visits, is_graph, held)
        return list(reached)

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
