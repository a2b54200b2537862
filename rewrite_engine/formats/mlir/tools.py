"""The programs that convert between MLIR's custom and generic forms."""

import os
import re
import shlex
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

from rewrite_engine.formats.mlir.reader import SEPARATOR, SEPARATOR_LINE
from rewrite_engine.ir.diagnostics import input_error

# A command, or JAXLIB for the library in this process.
Tool = tuple[str, ...]
JAXLIB: Tool = ()


class ToolFailure(Exception):
    """A tool ran, and refused the text. Holds its words, in which the text is called `<stdin>`."""


def tool_name(tool: Tool) -> str:
    return f"`{Path(tool[0]).name}`" if tool else "jaxlib"


def given_tool(command: str) -> Tool:
    """A program's path, or a program and its arguments, split as a shell would but run without one."""
    try:
        words = [command] if shutil.which(command) else shlex.split(command)
    except ValueError as error:
        raise input_error(f"the opt tool `{command}` is not a command: {str(error).lower()}") from None
    if not words or not shutil.which(words[0]):
        help = "give the path of a program that takes mlir-opt's options, or a name on PATH"
        raise input_error(f"the opt tool `{command}` was not found, or is not executable", help=help)
    return tuple(words)


def find_mlir_opt() -> Tool | None:
    """`mlir-opt`, else the newest of Debian's `mlir-opt-NN`."""
    versions = {
        int(version)
        for folder in os.get_exec_path()
        for path in Path(folder).glob("mlir-opt-*")
        if (version := path.name.removeprefix("mlir-opt-")).isdecimal()
    }
    names = ["mlir-opt", *[f"mlir-opt-{version}" for version in sorted(versions, reverse=True)]]
    return next(((path,) for name in names if (path := shutil.which(name))), None)


def find_jaxlib() -> Tool | None:
    return JAXLIB if find_spec("jaxlib") else None


def convert(tool: Tool, text: str, generic: bool, locations: bool) -> str:
    """`text` in the generic or the custom form. Raises ToolFailure, or InputError if the tool cannot run."""
    modules = re.split(SEPARATOR_LINE, text) if SEPARATOR in text else [text]
    if tool == JAXLIB:
        return _convert_in_jaxlib(modules, generic, locations)
    options = ["--allow-unregistered-dialect"]
    options += ["--mlir-print-op-generic"] * generic + ["--mlir-print-debuginfo"] * locations
    if len(modules) > 1:
        options.append("--split-input-file")
        # The tool would also split at a comment that rules a line.
        text = SEPARATOR.join([re.sub(r"(?m)^([ \t]*)// ---", r"\1//----", module) for module in modules])
    try:
        done = subprocess.run([*tool, *options], input=text.encode(), capture_output=True, check=False)
    except OSError as error:
        raise input_error(f"the opt tool {tool_name(tool)} could not be run: {error.strerror}") from None
    if done.returncode or not done.stdout.strip():
        silence = (
            f"it ended with status {done.returncode} and gave no {'reason' if done.returncode else 'text'}"
        )
        raise ToolFailure(done.stderr.decode(errors="replace").strip() or silence)
    try:
        return done.stdout.decode()
    except UnicodeDecodeError:
        raise ToolFailure("what it printed is not text") from None


def _convert_in_jaxlib(modules: list[str], generic: bool, locations: bool) -> str:
    try:
        # Not through jax, which takes ten times as long to import.
        from jaxlib.mlir import ir
        from jaxlib.mlir._mlir_libs import _chlo, _jax_mlir_ext, _mlirHlo, _sdy, _sdyMpmd, _stablehlo
    except ImportError as error:
        raise ToolFailure(f"it could not be loaded: {error}") from None
    printed, lines_above, upstream = [], 0, ir.DialectRegistry()
    _jax_mlir_ext.register_dialects(upstream)
    with ir.Context() as context:
        context.append_dialect_registry(upstream)
        context.load_all_available_dialects()
        _mlirHlo.register_mhlo_dialect(context)
        for dialect in (_stablehlo, _chlo, _sdy, _sdyMpmd):
            dialect.register_dialect(context)
        context.allow_unregistered_dialects = True
        for text in modules:
            try:
                module = ir.Module.parse("\n" * lines_above + text)
            except ir.MLIRError as error:
                raise ToolFailure(str(error)) from None
            printed.append(
                module.operation.get_asm(print_generic_op_form=generic, enable_debug_info=locations)
            )
            lines_above += text.count("\n")
    return f"\n{SEPARATOR}\n\n".join([text.rstrip("\n") + "\n" for text in printed])
