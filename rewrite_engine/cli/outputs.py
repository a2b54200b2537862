"""The files that a command writes, and standard output when it takes a file's place."""

import json
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rewrite_engine._api.files import STDOUT, Content, Delivery, Destination
from rewrite_engine.cli.terminal import is_terminal
from rewrite_engine.ir.diagnostics import input_error, printable


def destination(option: str, name: str | None, keep: Iterable[str] = ()) -> Destination:
    """Where `option` writes: standard output for None or `-`. It may not be a rule file, or in `keep`."""
    place = Destination(None if name == "-" else name)
    if place.file is None:
        return place
    if place.file.suffix == ".rules" and place.file.exists():
        raise input_error(f"{option} would overwrite the rule file {name}", help="name another file")
    for other in keep:
        with suppress(OSError, ValueError):
            if Path(other).resolve() == place.file:
                message = f"{option} would overwrite {other}, which this command also uses"
                raise input_error(message, help="name another file")
    return place


def json_text(data: object) -> list[str]:
    return [json.dumps(data, indent=2), "\n"]


@contextmanager
def delivering() -> Iterator[Callable[[Destination, Content], None]]:
    """Gives a function that takes results. They are delivered when the block ends well, or not at all."""
    # Unwinding removes the drafts, which the default action would leave behind.
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with Delivery() as delivery:
            yield lambda place, content: delivery.add(place, _for_place(content, place))
            delivery.finish()
    finally:
        signal.signal(signal.SIGTERM, previous)


def _for_place(content: Content, place: Destination) -> Content:
    if place.descriptor != STDOUT or not is_terminal(sys.stdout):
        return content
    if isinstance(content, bytes):
        raise input_error("an image cannot be shown in a terminal", help="name a file with -o")
    return ["\n".join([printable(line.expandtabs()) for line in "".join(content).split("\n")])]
