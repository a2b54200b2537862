"""A progress bar on standard error, for a long run in a terminal."""

import sys
from time import monotonic
from typing import TYPE_CHECKING

from rewrite_engine.cli.terminal import has_colour, is_terminal
from rewrite_engine.ir.diagnostics import printable

if TYPE_CHECKING:
    from rich.progress import Progress

# A shorter run shows no bar, and does not pay for importing one.
DELAY_SECONDS = 0.5
REFRESH_SECONDS = 0.1
# Beside the bar, this fits 80 columns.
MAX_DETAIL_WIDTH = 36


class ProgressBar:
    """It is drawn only from `update`: a thread of its own would compete with the work for the interpreter."""

    def __init__(self, description: str, wanted: bool = True) -> None:
        self.description = description
        self.is_wanted = wanted and is_terminal(sys.stderr)
        self._due = monotonic() + DELAY_SECONDS
        self._bar: Progress | None = None

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def update(self, done: int, total: int, detail: str = "") -> None:
        if self.is_wanted and monotonic() >= self._due:
            bar = self._bar or self._start()
            detail = printable(detail)[:MAX_DETAIL_WIDTH]
            bar.update(bar.task_ids[0], completed=min(done, total), total=total, detail=detail, refresh=True)
            self._due = monotonic() + REFRESH_SECONDS

    def _start(self) -> "Progress":
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

        self._bar = Progress(
            TextColumn(self.description),
            BarColumn(bar_width=24),
            TaskProgressColumn(),
            TextColumn("{task.fields[detail]}", markup=False),
            console=Console(stderr=True, color_system="auto" if has_colour(sys.stderr) else None),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._bar.add_task("", detail="")
        self._bar.start()
        return self._bar
