"""The cache of parsed and compiled rules. If it is missing, read-only or damaged, that only costs time."""

import marshal
import os
import pickle
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.util import source_hash
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parent.parent
# What is cached is made by, or refers to, the code and data of these.
_MAKERS = ("ir", "runtime", "syntax", "checker", "compiler", "loader", "dialects")
_DIGEST_SIZE = 8
_SUFFIX = ".cache"
# Each edit of a rule file leaves an entry behind.
_MAX_AGE_SECONDS = 30 * 24 * 3600


def digest(content: bytes) -> bytes:
    # The hash that Python checks its own bytecode with. Importing hashlib would slow every start.
    return source_hash(content)


@cache
def _engine_digest() -> bytes:
    paths = sorted(
        entry.path
        for maker in _MAKERS
        for entry in os.scandir(PACKAGE / maker)
        if entry.name.endswith((".py", ".rules"))
    )
    contents = []
    for path in paths:
        with open(path, "rb", buffering=0) as file:
            contents.append(file.readall())
    return digest(b"\0".join([sys.version.encode(), *contents]))


def _folder() -> Path:
    return _folder_for(os.environ.get("REWRITE_ENGINE_CACHE"))


@cache
def _folder_for(chosen: str | None) -> Path:
    if chosen:
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("rewrite-engine", appauthor=False)


class Entry:
    def __init__(self, key: Iterable[str | bytes | int | None]) -> None:
        # Version 2 writes equal values alike, whichever of them are one object.
        self.key = digest(_engine_digest() + marshal.dumps(tuple(key), 2))
        self._path = _folder() / (self.key.hex() + _SUFFIX)

    def read(self) -> Any:
        """What was written, or None."""
        try:
            content = self._path.read_bytes()
        except OSError:
            return None
        check, payload = content[:_DIGEST_SIZE], content[_DIGEST_SIZE:]
        return pickle.loads(payload) if check == digest(self.key + payload) else None

    def write(self, value: object) -> None:
        # A reader that meets half an entry, or two mixed, finds that the digest is wrong.
        with suppress(OSError, RecursionError):
            payload = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.write_bytes(digest(self.key + payload) + payload)
            _remove_old_entries(self._path.parent)


@cache
def _remove_old_entries(folder: Path) -> None:
    for path in folder.glob("?" * 2 * _DIGEST_SIZE + _SUFFIX):
        if time.time() - path.stat().st_mtime > _MAX_AGE_SECONDS:
            path.unlink()
