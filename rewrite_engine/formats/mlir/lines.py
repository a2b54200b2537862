"""The reader's fast path: ops and aliases that stand on one line each, as MLIR prints them.

It accepts a line only if the full parser would build the same from it, and reports no errors: it stops
at the first line that it is unsure of.
"""

import re

from rewrite_engine.formats.mlir.aliases import ModuleText
from rewrite_engine.formats.mlir.forms import PLAIN_LOCATION
from rewrite_engine.formats.mlir.line_parts import LineParts
from rewrite_engine.formats.mlir.scanner import LOCAL_NAME, Scanner
from rewrite_engine.formats.mlir.scopes import Scopes
from rewrite_engine.ir.graph import Block, Op, Types, Value

# Longer lines hold large constants, which are not worth copying and hashing.
MAX_SHARED_LINE = 4096

# The last, empty alternative makes each match start where the one before ended. The others stand for `?`,
# which is slower after a group.
_LINE = re.compile(
    rf'\s*+(?:%({LOCAL_NAME}) = |)("[^"]*+")\((?:%([^,)]++)(?:, %([^,)]++)(?:, %([^)]++)|)|)|)\)'
    rf"(.{{0,{MAX_SHARED_LINE}}}+)|",
    re.A,
)


def read_lines(block: Block, scopes: Scopes, parts: LineParts) -> re.Match[str]:
    """Appends ops to `block` for as long as it can, and moves the scanner to the line that it returns."""
    scanner, values, early = scopes.scanner, scopes.values, scopes.early
    known_form, append = parts.whole.get, block.ops.append
    operands: tuple[Value, ...]
    types: Types
    for line in _LINE.finditer(scanner.text, scanner.position):
        id_, name, first, second, others, tail = line.groups()
        location = None
        form = known_form((name, tail))
        if form is None:
            if not tail or tail[-1] == "{" or len(tail) == MAX_SHARED_LINE:
                break
            cut = tail.rfind(" loc(")
            spelling = tail[:cut] if cut > 0 else tail
            form = known_form((name, spelling)) or parts.form(name, spelling, line.start(6))
            if form is None:
                break
            if cut > 0 and (location := parts.location(tail, cut, line.start(6))) is None:
                break
        try:
            if first is None:
                operands = types = ()
            elif second is None:
                only = values[first]
                operands, types = (only,), (only.type,)
            elif others is None:
                left, right = operands = values[first], values[second]
                types = (left.type, right.type)
            else:
                operands = (values[first], values[second], *[values[other] for other in others.split(", %")])
                types = tuple([operand.type for operand in operands])
        except KeyError:
            break
        if types != form.operand_types:
            break
        op = Op(form, operands, block, id_)
        if id_ is None:
            if form.result_types:
                break
        elif op.results is not None or (early and id_ in early) or values.setdefault(id_, op) is not op:
            break
        if location is not None:
            op.location = location
        for operand in operands:
            operand.uses += 1
        append(op)
    scanner.position = line.start()
    return line


def read_location_aliases(scanner: Scanner, module: ModuleText) -> None:
    """A file with locations has about as many of these lines as ops."""
    definitions = module.aliases.definitions
    for line in re.compile(rf"\n((#loc[0-9]*+) = ({PLAIN_LOCATION}))|").finditer(
        scanner.text, scanner.position
    ):
        whole, name, location = line.groups()
        if name is None or name in definitions:
            break
        definitions[name] = location
        module.footer.append(whole)
    scanner.position = line.start()
