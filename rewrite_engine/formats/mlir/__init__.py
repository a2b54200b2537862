"""MLIR text: the generic form natively, and the custom form through the user's tool."""

from rewrite_engine.formats.mlir.custom import is_bytecode, read_any_mlir, write_any_mlir
from rewrite_engine.formats.mlir.reader import read_mlir
from rewrite_engine.formats.mlir.writer import write_mlir

__all__ = ["is_bytecode", "read_any_mlir", "read_mlir", "write_any_mlir", "write_mlir"]
