"""The three ways in which a run gives no result."""

from rewrite_engine.ir.diagnostics import RewriteEngineError


class Undefined(RewriteEngineError):
    """The program has undefined behaviour on these inputs. The message gives the reason."""

    op_name: str | None = None  # the innermost op that was running


class NoSemantics(RewriteEngineError):
    """The interpreter does not know what an op means, at all or at these types."""

    def __init__(self, op_name: str, detail: str = "") -> None:
        super().__init__(op_name, detail)
        self.op_name = op_name
        self.detail = detail

    def __str__(self) -> str:
        return f"`{self.op_name}` has no semantics {self.detail}".rstrip()


class OverLimit(RewriteEngineError):
    """The run needs more steps, elements or nesting than it may use."""
