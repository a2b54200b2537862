"""What surrounds a call of the API: the garbage collector's pause, and the errors that may come out."""

import gc
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from threading import Lock

from rewrite_engine.ir.diagnostics import InputError, input_error


class _Pause:
    """A graph is millions of objects and no garbage, so collecting while it grows doubles the time.

    The collector belongs to the process: the first thread in pauses it, and the last one out restores it.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._holders = 0
        self._was_enabled = False

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._was_enabled = gc.isenabled()
                gc.disable()
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders and self._was_enabled:
                gc.enable()


collector_paused = _Pause()


def exhausted(error: MemoryError | RecursionError) -> InputError:
    if isinstance(error, MemoryError):
        return input_error("out of memory", help="split the input, or allow the process more memory")
    return input_error("the input is nested too deeply", help="flatten its deepest term, type or attribute")


@contextmanager
def within_resources() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RecursionError) as error:
        raise exhausted(error) from None


def check_type(name: str, value: object, kinds: type | tuple[type, ...], wanted: str) -> None:
    if not isinstance(value, kinds):
        raise input_error(f"`{name}` must be {wanted}, not {type(value).__name__}")


def check_count(name: str, value: object, least: int = 0) -> None:
    if value is not None and not (isinstance(value, int) and value >= least):
        raise input_error(f"`{name}` must be a whole number of at least {least}, not {value!r}")


def check_callback(name: str, value: object) -> None:
    if value is not None and not callable(value):
        raise input_error(f"`{name}` must be a function, not {type(value).__name__}")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value is not None and value not in choices:
        raise input_error(f"`{name}` must be one of {', '.join(choices)}, not {value!r}")


def as_globs(name: str, globs: str | Collection[str]) -> tuple[str, ...]:
    """One glob alone is not a sequence of letters."""
    check_type(name, globs, Collection, "a glob or a list of globs")
    given = (globs,) if isinstance(globs, str) else tuple(globs)
    for glob in given:
        check_type(name, glob, str, "a glob or a list of globs")
    return given
