"""Runs a `Verifier`'s methods on all cores.

Workers are fresh interpreters that talk through pipes. Unlike `multiprocessing`'s, they neither fork a
caller's threads nor import its main module again, so any script on any platform can use them.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from typing import Any, NamedTuple

from rewrite_engine.ir.diagnostics import InputError, RewriteEngineError
from rewrite_engine.loader.programs import LoadedProgram
from rewrite_engine.loader.sources import RuleSource
from rewrite_engine.verify.verifier import Verifier

Task = tuple[str, tuple[Any, ...]]  # the name of a method, and its arguments
# Gives the position and the result of each task, as it finishes.
Runner = Callable[[Sequence[Task]], Iterator[tuple[int, Any]]]


class Setup(NamedTuple):
    sources: Sequence[RuleSource]
    only: Sequence[str]
    skip: Sequence[str]
    seed: int
    graphs: int | None

    def verifier(self) -> Verifier:
        return Verifier(LoadedProgram(self.sources, self.only, self.skip), self.seed, self.graphs)


def in_this_process(verifier: Verifier) -> Runner:
    return lambda tasks: enumerate(getattr(verifier, name)(*arguments) for name, arguments in tasks)


@contextmanager
def in_workers(setup: Setup, count: int) -> Iterator[Runner]:
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()

    def call(task: Task) -> Any:
        worker = idle.get()
        try:
            return _ask(worker, (setup, task))
        finally:
            idle.put(worker)

    def run(tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        positions = {threads.submit(call, task): position for position, task in enumerate(tasks)}
        return ((positions[future], future.result()) for future in as_completed(positions))

    threads = ThreadPoolExecutor(count)
    # In reverse: kill the workers, which frees the threads that wait for them; then close the pipes.
    with ExitStack() as pipes, ExitStack() as running:
        running.callback(threads.shutdown, cancel_futures=True)
        for _ in range(count):
            worker = _start()
            pipes.callback(_close, worker)
            running.callback(worker.kill)
            idle.put(worker)
        yield run


def _start() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,  # Ctrl-C is for the caller, which ends them
    )


def _close(worker: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), worker:
        pass


def _ask(worker: "subprocess.Popen[bytes]", question: tuple[Setup, Task]) -> Any:
    assert worker.stdin is not None and worker.stdout is not None
    try:
        pickle.dump(question, worker.stdin)
        worker.stdin.flush()
        answer = pickle.load(worker.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        raise RewriteEngineError("a worker process ended early; `--jobs 1` does without them") from None
    if isinstance(answer, InputError):
        raise answer
    return answer


def serve() -> None:
    """A worker's whole life. It ends when its caller does."""
    verifier = None
    with suppress(EOFError, BrokenPipeError):
        while True:
            setup, (name, arguments) = pickle.load(sys.stdin.buffer)
            try:
                verifier = verifier or setup.verifier()
                answer = getattr(verifier, name)(*arguments)
            except InputError as error:
                answer = error
            pickle.dump(answer, sys.stdout.buffer)
            sys.stdout.buffer.flush()
