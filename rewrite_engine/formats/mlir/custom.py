"""MLIR in either form. The custom one needs its dialects' own parsers, so it goes through the user's tool."""

import re

from rewrite_engine.formats.mlir.reader import CustomFormError, MlirFile, read_mlir
from rewrite_engine.formats.mlir.strings import STRING, quote
from rewrite_engine.formats.mlir.writer import write_mlir
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.ir.diagnostics import Diagnostic, InputError, Source, Span, input_error
from rewrite_engine.ir.graph import Graph

# A tool that crashes prints pages; its first lines hold the cause.
MAX_QUOTED_LINES = 6
MAX_QUOTED_WIDTH = 400

_HLO = r"(?:stablehlo|chlo|mhlo|vhlo|sdy)\.\w"


def is_bytecode(data: bytes) -> bool:
    return data.startswith(b"ML\xefR")


def read_any_mlir(source: Source, declarations: Declarations, opt_tool: str | None = None) -> Graph:
    """Reads either form. `opt_tool` is a command that takes mlir-opt's options; it is run without a shell."""
    try:
        return read_mlir(source, declarations)
    except CustomFormError as error:
        custom_op = error.diagnostics[0]
    from rewrite_engine.formats.mlir.tools import ToolFailure, convert, tool_name

    locations, failures = _occurs(r"\bloc\s*\(", source.text), []
    for tool in _tools(source.text, opt_tool, custom_op):
        try:
            text = convert(tool, source.text, generic=True, locations=locations)
        except ToolFailure as failure:
            failures.append(_refusal(f"{tool_name(tool)} could not read {source.name}", str(failure), source))
            continue
        if locations:  # the tool gives an op with no location its place in the input, which it cannot name
            text = re.sub(r'loc\("(?:<stdin>|-)":', lambda _: f"loc({quote(source.name)}:", text)
        try:
            graph = read_mlir(Source(f"{source.name} (as {tool_name(tool)} printed it)", text), declarations)
        except CustomFormError as error:
            message = f"the opt tool {tool_name(tool)} did not print the generic form"
            help = "it must take mlir-opt's --mlir-print-op-generic"
            raise input_error(message, error.diagnostics[0].span, help) from None
        graph.source = MlirFile(tool, locations)
        return graph
    if _has_custom_hlo(source.text):
        raise InputError(failures[:1])
    # The tool that read furthest knows the most of the file's dialects.
    raise InputError([max(failures, key=lambda failure: failure.span.start if failure.span else -1)])


def write_any_mlir(
    graph: Graph, declarations: Declarations, opt_tool: str | None = None, generic: bool = False
) -> list[str]:
    """Writes the form that the graph was read in, through the tool that read it unless another is given."""
    pieces, file = write_mlir(graph, declarations), graph.source
    if generic or not isinstance(file, MlirFile) or file.tool is None:
        return pieces
    from rewrite_engine.formats.mlir.tools import ToolFailure, convert, given_tool, tool_name

    tool, text = file.tool if opt_tool is None else given_tool(opt_tool), "".join(pieces)
    try:
        return [convert(tool, text, generic=False, locations=file.has_locations).rstrip("\n"), "\n"]
    except ToolFailure as failure:
        message = f"{tool_name(tool)} refused the rewritten program"
        raise InputError([_refusal(message, str(failure), Source("the result", text))]) from None


def _occurs(pattern: str, text: str) -> bool:
    """Whether `pattern` matches outside strings and comments."""
    return any(found[1] for found in re.finditer(rf"{STRING}|//.*|({pattern})", text))


def _has_custom_hlo(text: str) -> bool:
    """mlir-opt can carry StableHLO's generic ops and its attributes, but cannot parse its custom ops."""
    return _occurs(rf"(?<![#!\w.]){_HLO}\w*+(?!\s*[=,}}.])", text)


def _tools(text: str, opt_tool: str | None, custom_op: Diagnostic) -> list[tuple[str, ...]]:
    """The tools that may know the text's dialects, likeliest first."""
    from rewrite_engine.formats.mlir.tools import find_jaxlib, find_mlir_opt, given_tool

    if opt_tool is not None:
        return [given_tool(opt_tool)]
    jaxlib, mlir_opt = find_jaxlib() if re.search(_HLO, text) else None, find_mlir_opt()
    if jaxlib is None and _has_custom_hlo(text):
        help = "install it with `pip install 'rewrite-engine[stablehlo]'`, or name a tool with --opt-tool"
        raise input_error(
            "StableHLO's custom form needs jaxlib, which is not installed", custom_op.span, help
        )
    if jaxlib is None and mlir_opt is None:
        help = "install MLIR (Debian: `apt install mlir-22-tools`), or name your own tool with --opt-tool"
        raise input_error("MLIR's custom form needs `mlir-opt`, which is not on PATH", custom_op.span, help)
    return [tool for tool in (jaxlib, mlir_opt) if tool is not None]


def _refusal(message: str, words: str, source: Source) -> Diagnostic:
    """The tool's own words, at the place in `source` that they name."""
    found = re.search(
        r'(?:within split at <stdin>:(?P<split>\d+) offset |<stdin>|"-"):(?P<line>\d+):(?P<column>\d+): '
        r"(?:error: )?(?P<reason>.*)",
        words,
    )
    if found is None:
        quoted = "\n".join([line[:MAX_QUOTED_WIDTH] for line in words.splitlines()[:MAX_QUOTED_LINES]])
        return Diagnostic(message, help=f"it says: {quoted}")
    lines = source.text.split("\n")[: int(found["line"]) + int(found["split"] or 1) - 1] or [""]
    before = lines[-1].encode()[: max(0, int(found["column"]) - 1)].decode(errors="ignore")
    start = sum(map(len, lines[:-1])) + len(lines) - 1 + len(before)
    help = "if the dialect is your own, name its tool with --opt-tool" if "custom op" in words else None
    return Diagnostic(
        f"{message}: {found['reason'][:MAX_QUOTED_WIDTH].strip()}", Span(source, start, start + 1), help
    )
