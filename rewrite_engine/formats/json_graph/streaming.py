"""A file's top-level object, with each node built as soon as it is decoded.

Long runs of plain nodes skip the decoder. A regular expression cuts each into its id, its operands and the
text around them. Nodes that agree in that text and in their operands' types share a form, so only the
first of each kind takes the general path, which makes every check and confirms that the cut was right.
"""

import re
from collections.abc import Hashable
from functools import cache
from itertools import islice

from rewrite_engine.formats.json_graph.building import Scope
from rewrite_engine.formats.json_graph.model import NODE_KEYS, Fields
from rewrite_engine.formats.json_graph.nodes import keep_unknown
from rewrite_engine.formats.json_graph.text import Cursor, decode_whole
from rewrite_engine.ir.data import MAX_DATA_NESTING
from rewrite_engine.ir.graph import Form, Op, Value

# In a shorter file, compiling the expression costs more than it saves.
MIN_TEXT_FOR_RUNS = 20_000
# This many characters are cut up at once: few enough for the pieces to stay in the processor's cache.
WINDOW = 1 << 14
# After a node that starts no run, this many are decoded before the next try.
NODES_BETWEEN_TRIES = 64

# `_` is a space where `json.dumps` puts one, and `~` is nothing; elsewhere both are any white space.
# `'` is the quote around an id, if ids are strings, and `@` the id.
_PLAIN_NODE = (
    r""""id":_'(@)(',_(?:"op":_"[^"]*+"(?:,_"inputs":_\[~|)|"inputs":_\[~))"""
    r"(?:'(@)'(?:,_'(@)'(?:(,_'[^\]]*+)|)|)|)"
    r"([^}]*+\}(?:|[^}]*+\})),[ \n\r\t]*+(?=\{)|(?s:(.+))"
)
# Sorted keys put this before the id.
_FRONT = r'("attrs":_\{[^{}]*+\},_|)'
_MORE_OPERANDS = "(?:,_'@'_)++"
_NODE_START = r'(?s)\{\s*+(?:"attrs".*?)?"id":\s*+(")?[^,]*+,\s*+("inputs")?'

# The text between a node's id and its operands; with sorted keys, after what precedes the id.
_Head = str | tuple[str, str]


@cache
def _pattern(template: str, quote: str, as_dumped: bool = False) -> re.Pattern[str]:
    spaced = template.replace("~", "").replace("_", " ") if as_dumped else template.replace("~", "_")
    id_ = r'[^"\0-\37]++' if quote else "(?:0|[1-9][0-9]{0,17}+)(?![0-9])"
    return re.compile(spaced.replace("_", r"[ \n\r\t]*+").replace("'", quote).replace("@", id_))


def stream_object(cursor: Cursor, scope: Scope) -> Fields:
    """Read from after the opening brace. Returns all that was not handed to `scope`."""
    fields: Fields = {}
    more = not cursor.take("}")
    while more:
        key = cursor.key()
        if key in fields:
            raise ValueError("a key is repeated")
        if key == "nodes" and cursor.take("["):
            scope.add_inputs(fields)
            fields |= {"inputs": [], "nodes": []} if "inputs" in fields else {"nodes": []}
            _stream_nodes(cursor, scope)
        else:
            fields[key] = cursor.value()
        more = cursor.has_more("}")
    return fields


def _stream_nodes(cursor: Cursor, scope: Scope) -> None:
    runs = _RunReader(scope)
    more = not cursor.take("]")
    while more:
        in_run = len(cursor.text) >= MIN_TEXT_FOR_RUNS and runs.read(cursor)
        more = cursor.each_item(scope.add_node, 1 if in_run else NODES_BETWEEN_TRIES)


class _RunReader:
    """A node's text is its id, `head`, its operands (`a`, `b` and `others`) and `tail`."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.forms: dict[Hashable, Form] = {}
        self.quote = '"'  # none, if ids are integers
        self.is_sorted = False
        # Unknown keys mostly differ from node to node, so the tail is cut again, at the first of them.
        self.marker = ""
        self.forms_before_marker: dict[Hashable, tuple[Form, tuple[str, ...]]] = {}

    def _choose_pattern(self, text: str, start: int) -> re.Pattern[str]:
        """The one that suits the node at `start`."""
        found = re.compile(_NODE_START).match(text, start, start + WINDOW)
        self.quote = '"' if found is None or found[1] else ""
        self.is_sorted |= found is not None and (bool(found[2]) or '"attrs"' in found[0])
        as_dumped = text.startswith(('{"id": ', '{"attrs": '), start)
        return _pattern(r"\{~" + _FRONT * self.is_sorted + _PLAIN_NODE, self.quote, as_dumped)

    def read(self, cursor: Cursor) -> bool:
        """Read the plain nodes that come next, each with its comma. Returns whether there were any."""
        text, start, scope, forms = cursor.text, cursor.position, self.scope, self.forms
        block, values = scope.block, scope.values
        append, claim, first = block.ops.append, values.setdefault, len(block.ops)
        pattern = self._choose_pattern(text, start)
        # Without escapes, an id's text is the id.
        escape = text.find("\\", start, start + WINDOW)
        end = min(start + WINDOW, len(text)) if escape < 0 else escape
        nodes = pattern.findall(text, start, end)
        if self.is_sorted:
            nodes = [
                (id_, (front, head), a, b, c, tail, rest) for front, id_, head, a, b, c, tail, rest in nodes
            ]
        for id_, head, a, b, others, tail, rest in nodes:
            try:
                if b and not others:
                    x, y = values[a], values[b]
                    op = Op(forms[head, tail, x.type, y.type], (x, y), block, id_)
                    x.uses += 1
                    y.uses += 1
                elif not a:
                    op = Op(forms[head, tail], (), block, id_)
                else:
                    operands = self._operands(a, b, others)
                    op = Op(forms[(head, tail, *[x.type for x in operands])], operands, block, id_)
                    for x in operands:
                        x.uses += 1
            except KeyError:
                if rest:
                    end -= len(rest)
                elif not (
                    (self.marker and self._read_with_unknown_keys(id_, head, a, b, others, tail))
                    or self._read_new_kind(id_, head, a, b, others, tail)
                ):
                    cuts = pattern.finditer(text, start, end)
                    end = next(islice(cuts, len(block.ops) - first, None)).start()
                    break
                continue
            append(op)
            if op.results is not None or claim(id_, op) is not op:
                scope.name_last_node(id_)
        if not self.quote:
            self._number(block.ops[first:])
        cursor.move(end)
        return end > start

    def _number(self, ops: list[Op]) -> None:
        """Turn ids that were cut out as text into integers."""
        builder, ids = self.scope.builder, [int(op.id or 0) for op in ops]
        builder.largest_id = max([builder.largest_id, *ids])
        for op, id_ in zip(ops, ids, strict=True):
            op.id = id_

    def _operands(self, a: str, b: str, others: str) -> tuple[Value, ...]:
        """Raises KeyError unless all are ids that are defined above."""
        values = self.scope.values
        if not others:
            return (values[a], values[b]) if b else (values[a],) if a else ()
        if not _pattern(_MORE_OPERANDS, self.quote).fullmatch(others):
            raise KeyError(others)
        names = others.split('"')[1::2] if self.quote else others.replace(",", " ").split()
        return tuple([values[name] for name in (a, b, *names)])

    def _read_with_unknown_keys(self, id_: str, head: _Head, a: str, b: str, others: str, tail: str) -> bool:
        known, marker, rest = tail.partition(self.marker)
        try:
            operands = self._operands(a, b, others)
            form, keys = self.forms_before_marker[(head, known, *[operand.type for operand in operands])]
        except KeyError:
            return False
        extra = decode_whole(f"{{{marker}{rest}")
        if extra is None or tuple(extra) != keys or rest.count("[") + rest.count("{") > MAX_DATA_NESTING:
            return False
        op = self.scope.block.append(Op(form, operands, id_=id_))
        keep_unknown(op, dict(zip(keys, extra.values(), strict=True)))  # with one copy of each key for all
        if op.results is not None or self.scope.values.setdefault(id_, op) is not op:
            self.scope.name_last_node(id_)
        return True

    def _read_new_kind(self, id_: str, head: _Head, a: str, b: str, others: str, tail: str) -> bool:
        """Take the general path, and note the form if it may be shared. False if the cut was wrong."""
        scope, quote = self.scope, self.quote
        front, middle = ("", head) if isinstance(head, str) else head
        operands = ",".join([quote + name + quote for name in (a, b) if name]) + others
        node = decode_whole(f'{{{front}"id":{quote}{id_}{middle}{operands}{tail}')
        if node is None:
            return False
        mistakes = scope.builder.mistake_count
        op = scope.add_node(node)
        cut_out = operands.count('"') / 2 if quote else operands.count(",") + bool(a)
        all_cut_out = cut_out == len(op.operands)
        if not all_cut_out or op.regions or op in scope.unsettled or mistakes != scope.builder.mistake_count:
            return True
        types = op.form.operand_types
        if op.extra is None:
            self.forms[(head, tail, *types)] = op.form
            return True
        keys = tuple([key for key in node if key not in NODE_KEYS])
        self.marker = f'"{keys[0]}":'
        known, marker, rest = tail.partition(self.marker)
        if tuple(decode_whole(f"{{{marker}{rest}") or ()) == keys:
            self.forms_before_marker[(head, known, *types)] = op.form, keys
        return True
