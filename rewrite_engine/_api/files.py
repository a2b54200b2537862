"""Replaces files so that a failure leaves each as it was."""

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rewrite_engine.ir.diagnostics import input_error

FilePath = str | os.PathLike[str]
Content = Sequence[str] | bytes

STDIN, STDOUT, STDERR = range(3)
# Text is joined and encoded this many pieces at a time, so that the whole never exists twice.
_PIECES_PER_WRITE = 256
# A piece with a large constant is not worth another copy.
_LONG_PIECE = 1 << 16


class Destination:
    """Where a result will go. Making one tries the place out, so that a long run does not end in vain.

    A file is written beside its final place, behind any links, and then renamed. A device, a pipe, or
    whatever standard output already is, cannot be replaced, and is written as a stream.
    """

    def __init__(self, path: FilePath | None) -> None:
        """None is standard output."""
        self.name = "standard output" if path is None else os.fspath(path)
        self.descriptor = STDOUT if path is None else None
        self.file: Path | None = None
        if path is not None:
            with self._failures():
                self._find(self.name)

    def _find(self, name: str) -> None:
        try:
            status = os.stat(name)  # noqa: PTH116 - Path would drop a slash at the end
        except FileNotFoundError:
            if not name or name.endswith(("/", os.sep)):
                raise
        else:
            self.descriptor = next((open_ for open_ in (STDOUT, STDERR) if _is_open_as(status, open_)), None)
            if stat.S_ISDIR(status.st_mode):
                raise OSError(errno.EISDIR, "it is a folder")
            if self.descriptor is None and not os.access(name, os.W_OK):
                raise OSError(errno.EACCES, "it is read-only")
            if self.descriptor is not None or not stat.S_ISREG(status.st_mode):
                return
        self.file = Path(os.path.realpath(name))
        with self.draft(b""):
            pass

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            if self.descriptor is None:
                raise input_error(f"cannot write {self.name}: its reader has gone") from None
            raise
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            if isinstance(error, FileNotFoundError):
                reason = "its folder does not exist" if self.name else "the name is empty"
            raise input_error(f"cannot write {self.name}: {reason}") from None

    @contextmanager
    def draft(self, content: Content) -> Iterator[Path]:
        """A finished file beside the real one. It is gone afterwards, unless it was renamed."""
        assert self.file is not None
        path = self.file.with_name(f".rewrite-engine-{os.urandom(6).hex()}.tmp")
        try:
            with self._failures(), path.open("xb", buffering=0) as opened:
                _copy_permissions(self.file, path)
                _write(opened.fileno(), content)
            yield path
        finally:
            with suppress(OSError):
                path.unlink()

    def commit(self, draft: Path) -> None:
        assert self.file is not None
        with self._failures():
            draft.replace(self.file)

    def stream(self, content: Content) -> None:
        with self._failures():
            if self.descriptor is not None:
                _write(self.descriptor, content)
                return
            with Path(self.name).open("wb", buffering=0) as opened:
                _write(opened.fileno(), content)


class Delivery(ExitStack):
    """Results that stand or fall together: no file changes, and no stream gets anything, until `finish`.
    Standard output is the last of the streams."""

    def __init__(self) -> None:
        super().__init__()
        self._drafts: list[tuple[Destination, Path]] = []
        self._streams: list[tuple[Destination, Content]] = []

    def add(self, place: Destination, content: Content) -> None:
        if place.file is None:
            self._streams.append((place, content))
        else:
            self._drafts.append((place, self.enter_context(place.draft(content))))

    def finish(self) -> None:
        for place, content in sorted(self._streams, key=lambda stream: stream[0].descriptor == STDOUT):
            place.stream(content)
        for place, draft in self._drafts:
            place.commit(draft)


def _is_open_as(status: os.stat_result, descriptor: int) -> bool:
    try:
        return os.path.samestat(status, os.fstat(descriptor))
    except OSError:
        return False


def _copy_permissions(original: Path, draft: Path) -> None:
    # A new file has none to keep, and not every user or file system can set them.
    with suppress(FileNotFoundError, PermissionError):
        status = original.stat()
        draft.chmod(stat.S_IMODE(status.st_mode))
        if hasattr(os, "chown"):
            os.chown(draft, -1, status.st_gid)
            os.chown(draft, status.st_uid, -1)


def _write(descriptor: int, content: Content) -> None:
    with open(descriptor, "wb", closefd=False) as opened:
        if isinstance(content, bytes):
            opened.write(content)
            return
        for start in range(0, len(content), _PIECES_PER_WRITE):
            pieces = content[start : start + _PIECES_PER_WRITE]
            for text in pieces if max(map(len, pieces)) > _LONG_PIECE else ["".join(pieces)]:
                opened.write(text.encode(errors="backslashreplace"))
