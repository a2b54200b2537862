"""Pictures of graphs: DOT text, and images made from it by Graphviz."""

from collections.abc import Callable, Collection, Iterable, Iterator
from html import escape

from rewrite_engine.formats.neighbourhood import Links
from rewrite_engine.formats.notation import Notation, id_text
from rewrite_engine.ir.copying import copy_graph
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.diagnostics import input_error, printable
from rewrite_engine.ir.graph import OUTPUTS, Block, Graph, Op, Region, Result, Value
from rewrite_engine.ir.phrases import counted, shortened

# Graphviz takes minutes to lay out more nodes than this, and nobody can read the picture.
MAX_RENDERED_NODES = 3000
# What fits in a box that can be taken in at a glance.
MAX_TEXT, MAX_ATTRIBUTES, MAX_PORTS = 48, 6, 12

Colours = tuple[str, str]  # the fill and the outline
_OP, _CONSTANT, _END = ("#ffffff", "#57606a"), ("#f6f8fa", "#afb8c1"), ("#ddf4ff", "#54aeff")
_REMOVED, _NEW = ("#ffebe9", "#cf222e"), ("#dafbe1", "#1a7f37")
_INK, _FAINT, _TYPE = "#24292f", "#6e7781", "#0550ae"
_TABLE_STYLE = 'STYLE="ROUNDED" CELLBORDER="0" CELLSPACING="0" CELLPADDING="4"'
_ORDER_STYLE = 'style=dotted arrowhead=vee color="#bc4c00" fontcolor="#bc4c00" label=" then"'
_HEADER = f"""digraph {{
graph [fontname=Helvetica fontsize=11 labeljust=l compound=true newrank=true]
graph [nodesep=0.25 ranksep=0.35 pad=0.15]
node [fontname=Helvetica fontsize=12 shape=plain]
edge [fontname=Helvetica fontsize=9 color="#57606a" fontcolor="{_FAINT}" arrowsize=0.6]
"""


def draw(graph: Graph, declarations: Declarations, around: str | None = None, radius: int = 2) -> str:
    """DOT text. With `around`, it shows only what is within `radius` edges of the values of that id."""
    links = Links(graph)
    shown = links.values if around is None else links.near(links.named(around), radius)
    return f"{_HEADER}{_Panel('n', links, Notation(declarations), shown).dot()}}}\n"


def draw_change(
    graph: Graph,
    rewrite: Callable[[Graph], object],
    declarations: Declarations,
    around: str | None = None,
    radius: int = 2,
) -> str:
    """DOT text of `graph` beside what `rewrite` makes of a copy, in place. What changed is coloured."""
    before, copy = Links(graph), copy_graph(graph)
    shown_before = before.values if around is None else before.near(before.named(around), radius)
    twins = dict(zip(before.values, Links(copy).values, strict=True))
    rewrite(copy)
    after = Links(copy)
    removed = {old for old, twin in twins.items() if twin not in after.values}
    new = after.values.keys() - twins.values()
    shown_after: Collection[Value] = after.values
    if around is not None:
        kept = [twins[old] for old in shown_before if old not in removed]
        ids = {old.id for old in shown_before if old in removed} - {None}
        shown_after = after.near([*kept, *(value for value in new if value.id in ids)], radius, among=new)
    notation = Notation(declarations)
    panels = (
        ("Before", "removed", _Panel("a", before, notation, shown_before, removed, _REMOVED)),
        ("After", "new", _Panel("b", after, notation, shown_after, new, _NEW)),
    )
    text = _HEADER
    for title, word, panel in panels:
        marked = sum(isinstance(value, Op) and value in panel.marked for value in panel.shown)
        label = f"<B>{title}</B>   {_font(f'{marked} {word}', panel.colours[1], 12)}"
        text += f"subgraph cluster_{title} {{\n"
        text += f'graph [label=<{label}> fontsize=14 style=rounded color="#d0d7de"]\n'
        text += f"{panel.dot()}}}\n"
    return f"{text}}}\n"


def render(dot: str, image_format: str) -> bytes:
    """The picture as "svg", "png" or "pdf". Raises InputError if Graphviz is missing or fails."""
    import graphviz

    if (nodes := dot.count("<TABLE")) > MAX_RENDERED_NODES:
        message = f"the picture has {nodes:,} nodes, and an image may have at most {MAX_RENDERED_NODES:,}"
        raise input_error(message, help="draw only the neighbourhood of one node, or write DOT")
    try:
        return bytes(graphviz.pipe("dot", image_format, dot.encode(), quiet=True))
    except graphviz.ExecutableNotFound:
        advice = "install Graphviz (`apt install graphviz`, `brew install graphviz`), or write DOT"
        raise input_error("an image needs Graphviz's `dot`, which is not on PATH", help=advice) from None
    except graphviz.CalledProcessError as error:
        raise input_error(f"Graphviz failed: {error.stderr.decode(errors='replace').strip()}") from None
    except (OSError, ValueError) as error:
        raise input_error(f"Graphviz cannot make the image: {error}") from None


def _text(text: str) -> str:
    """Graphviz expands backslashes even after it has parsed a label's markup."""
    plain = shortened(printable(text), MAX_TEXT).replace("\\", "\\\\")
    return escape(plain).replace("]", "&#93;") or " "


def _font(text: str, colour: str, size: int = 10) -> str:
    return f'<FONT FACE="Helvetica" COLOR="{colour}" POINT-SIZE="{size}">{_text(text)}</FONT>'


def _types(values: Iterable[Value]) -> list[str]:
    types = [value.type for value in values]
    return [_font(", ".join([str(type_ or "?") for type_ in types]), _TYPE)] if any(types) else []


class _Panel:
    """One graph's nodes, clusters and edges."""

    def __init__(
        self,
        prefix: str,
        links: Links,
        notation: Notation,
        shown: Collection[Value],
        marked: Collection[Value] = (),
        colours: Colours = _OP,
    ) -> None:
        self.links, self.notation, self.marked, self.colours = links, notation, marked, colours
        self.shown = {value for value in shown if not _is_empty_outputs(value)}
        self.names = {value: f"{prefix}{index}" for index, value in enumerate(links.values)}
        self.framed = links.enclosing(self.shown)
        self.edges: list[str] = []

    def dot(self) -> str:
        lines: list[str] = []
        stack = [self._regions(self.links.graph.regions)]
        while stack:
            item = next(stack[-1], None)
            if item is None:
                stack.pop()
            elif isinstance(item, Op):
                stack.append(self._regions(item.regions, item))
            else:
                lines.append(item)
        return "".join([f"{line}\n" for line in (*lines, *self.edges)])

    def _regions(self, regions: tuple[Region, ...], owner: Op | None = None) -> Iterator[str | Op]:
        """Lines, and each op whose regions go in its place."""
        for index, region in enumerate(regions):
            if owner is not None:
                name = f"cluster_{self.names[owner]}_{index}"
                yield self._cluster(name, self._region_title(owner, index), owner)
            for position, block in enumerate(region.blocks):
                if len(region.blocks) > 1:
                    title = _font(f"^{block.id or f'bb{position}'}", _FAINT)
                    yield self._cluster(f"{name if owner else 'cluster'}_{position}", title, None)
                yield from self._block(block)
                yield from ["}"] * (len(region.blocks) > 1)
            if owner is not None:
                yield "}"
                last = self._drawn(op for block in region.blocks[::-1] for op in block.ops[::-1])
                if last and self._has_box(owner):
                    self.edges.append(
                        f"{last} -> {self.names[owner]} [ltail={name} style=dashed arrowhead=empty]"
                    )

    def _cluster(self, name: str, title: str, owner: Op | None) -> str:
        colour = self.colours[1] if owner in self.marked else "#afb8c1"
        return (
            f'subgraph {name} {{\ngraph [label=<{title}> fontsize=11 style="rounded,dashed" color="{colour}"]'
        )

    def _region_title(self, owner: Op, index: int) -> str:
        name = self.notation.op_name(owner.form.name)
        symbol = owner.form.attributes.get("sym_name")
        detail = f"@{symbol.decode(None)}" if symbol else f"region {index}" if len(owner.regions) > 1 else ""
        return f"<B>{_text(name)}</B> {_font(detail, _FAINT, 11)}"

    def _has_box(self, value: Value) -> bool:
        """A module or a function has no edges, so its frame is all that there is to see of it."""
        is_frame = isinstance(value, Op) and value in self.framed and not (value.operands or value.values)
        return value in self.shown and not is_frame

    def _drawn(self, values: Iterable[Value]) -> str | None:
        return next((self.names[value] for value in values if self._has_box(value)), None)

    def _block(self, block: Block) -> Iterator[str | Op]:
        for value in filter(self._has_box, block.arguments):
            yield self._box(value, _END, [_text(id_text(value) or "input"), *_types([value])])
        for op in block.ops:
            if op in self.framed:
                yield op
            if self._has_box(op):
                yield self._op_box(op)
                yield from self._connect(op)
        self._order_accesses([op for op in block.ops if self._has_box(op)])

    def _op_box(self, op: Op) -> str:
        if op.form.name == OUTPUTS:
            return self._box(op, _END, ["output" if len(op.operands) == 1 else "outputs"], len(op.operands))
        if (constant := self.notation.constant_text(op.form)) is not None:
            return self._box(
                op,
                _CONSTANT,
                [" ".join([_font(shortened(constant, MAX_TEXT // 2), _INK, 11), *_types([op])])],
            )
        name = id_text(op)
        title = f"<B>{_text(self.notation.op_name(op.form.name))}</B>"
        attributes = self.notation.attribute_texts(op.form, MAX_TEXT)
        if len(attributes) > MAX_ATTRIBUTES:
            attributes[MAX_ATTRIBUTES - 1 :] = [f"and {len(attributes) - MAX_ATTRIBUTES + 1} more"]
        rows = [f"{_font(f'{name} = ', _FAINT, 12)}{title}" if name else title]
        rows += [*(_font(text, _INK) for text in attributes), *_types(op.values)]
        return self._box(op, _OP, rows, len(op.operands))

    def _box(self, value: Value, colours: Colours, rows: list[str], operand_count: int = 0) -> str:
        fill, outline = self.colours if value in self.marked else colours
        ports = operand_count if 1 < operand_count <= MAX_PORTS else 0
        if hidden := sum(user not in self.shown for user in self.links.users.get(value, ())):
            rows = [*rows, _font(counted(hidden, "more use"), _FAINT, 9)]
        cells = [
            f'<TD PORT="p{k}" BORDER="1" SIDES="B">{_font(str(k), _FAINT, 8)}</TD>' for k in range(ports)
        ]
        table = f"<TR>{''.join(cells)}</TR>" if ports else ""
        table += "".join([f'<TR><TD COLSPAN="{ports or 1}">{row}</TD></TR>' for row in rows])
        start = f'<TABLE {_TABLE_STYLE} BGCOLOR="{fill}" COLOR="{outline}">'
        return f'{self.names[value]} [label=<{start}{table}</TABLE>> tooltip=" "]'

    def _connect(self, op: Op) -> Iterator[str]:
        """Add its edges, and give a stub for each operand that is not shown."""
        user, count = self.names[op], len(op.operands)
        for index, operand in enumerate(op.operands):
            source = operand.op if isinstance(operand, Result) else operand
            notes = [f"#{operand.index}"] if isinstance(operand, Result) else []
            notes += [f"operand {index}"] * (count > MAX_PORTS)
            tail = self.names[source]
            if source not in self.shown:
                tail = f"{user}_{index}"
                stub = _font(id_text(source) or "...", _FAINT)
                yield f"{tail} [label=<{stub}> shape=none margin=0.04 height=0]"
            head = f"{user}:p{index}:n" if 1 < count <= MAX_PORTS else user
            label = f' [label=" {", ".join(notes)}"]' if notes else ""
            self.edges.append(f"{tail} -> {head}{label}")
        for block in op.successors:
            if target := self._drawn((*block.arguments, *block.ops)):
                self.edges.append(f'{user} -> {target} [style=dashed color="#8250df"]')

    def _order_accesses(self, ops: list[Op]) -> None:
        """Operands do not show the order of loads and stores, which decides what a load reads."""
        signatures = [(op, self.notation.parts(op.form).signature) for op in ops]
        accesses = [
            (op, bool(s.writes or s.frees)) for op, s in signatures if s and (s.reads or s.writes or s.frees)
        ]
        last_write: list[Op] = []
        reads: list[Op] = []
        for op, writes in accesses:
            for earlier in (reads or last_write) if writes else last_write:
                if earlier not in op.operands:
                    self.edges.append(f"{self.names[earlier]} -> {self.names[op]} [{_ORDER_STYLE}]")
            if writes:
                last_write, reads = [op], []
            else:
                reads.append(op)


def _is_empty_outputs(value: Value) -> bool:
    return isinstance(value, Op) and value.form.name == OUTPUTS and not value.operands
