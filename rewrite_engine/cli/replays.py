"""The files of counterexamples, and the commands that replay them."""

import os
import re
import tempfile
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import NamedTuple

from rewrite_engine._api.files import Destination
from rewrite_engine._api.rules import load_rules
from rewrite_engine.cli import outputs
from rewrite_engine.cli.terminal import command_line, option_words
from rewrite_engine.ir.diagnostics import input_error
from rewrite_engine.verify.results import Counterexample

# A rule's title may be longer than a file system allows a name to be.
MAX_FOLDER_NAME = 60
# Enough steps of a loop to see it come round.
TRACED_STEPS = 20


class Replay(NamedTuple):
    folder: Path
    commands: list[str]


class Replays:
    """Each counterexample gets a folder, inside `chosen` or else inside a temporary one."""

    def __init__(self, sources: Sequence[str], selection: Sequence[str], chosen: str | None) -> None:
        self._selection = selection
        # A pipe has been read, and cannot be named again.
        self._sources = [source for source in sources if not _is_pipe(source)]
        self._root = None if chosen is None else _made(Path(chosen))
        self._names: set[str] = set()

    def save(self, title: str, example: Counterexample) -> Replay:
        self._root = self._root or Path(tempfile.mkdtemp(prefix="rewrite-engine-"))
        stem = re.sub(r"\W+", "_", title, flags=re.ASCII).strip("_")[-MAX_FOLDER_NAME:] or "rule"
        candidates = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        name = next(name for name in candidates if name.lower() not in self._names)
        self._names.add(name.lower())
        folder = _made(self._root / name)
        with outputs.delivering() as deliver:
            for file, text in example.files.items():
                deliver(Destination(folder / file), [text])
        return Replay(folder, self._commands(folder, example))

    def _commands(self, folder: Path, example: Counterexample) -> list[str]:
        if "inputs.json" not in example.files:
            tracing = [*self._selection, "--trace", "--stop-after", str(TRACED_STEPS)]
            return [command_line("apply", *self._sources, str(folder / "before.json"), *tracing)]
        options = ["-i", str(folder / "inputs.json"), *self._declarations]
        return [command_line("run", str(folder / graph), *options) for graph in ("before.json", "after.json")]

    @cached_property
    def _declarations(self) -> list[str]:
        own = load_rules(self._sources).compiled.declarations.user
        return option_words(rules=self._sources) if own and own.signatures else []


def _is_pipe(name: str) -> bool:
    try:
        return Path(name).is_fifo() or Path(name).is_char_device()
    except OSError:
        return False


def _made(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise input_error(f"cannot make the folder {folder}: {error.strerror}") from None
    if not os.access(folder, os.W_OK):
        raise input_error(f"cannot write in the folder {folder}")
    return folder
