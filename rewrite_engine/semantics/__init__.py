"""The reference semantics. `fold` serves rules; `interpreter.Program` and `refinement` serve `verify`."""

from rewrite_engine.semantics.folding import fold

__all__ = ["fold"]
