"""What the reader and the writer agree on: keys, limits, and the records that a graph keeps of its file."""

from typing import Any, NamedTuple

from rewrite_engine.ir.declarations import Signature

VERSION = 1
# A region costs four to six levels of JSON, and parsers, Python's among them, give up near a thousand.
MAX_REGION_NESTING = 100

# What only MLIR needs starts with `$`, so that it cannot meet a key of the user's.
MLIR, PROPERTIES, RESOURCES = "$mlir", "$properties", "$resources"
BLOCKS, SUCCESSORS, MODULES = "$blocks", "$successors", "$modules"
NODE_KEYS = frozenset({"id", "op", "inputs", "attrs", "type", "types", "regions", SUCCESSORS, PROPERTIES})
INPUT_KEYS = frozenset({"id", "type"})
REGION_KEYS = frozenset({"inputs", "nodes", "outputs", BLOCKS})
FILE_KEYS = REGION_KEYS | {"version", MODULES}

SCALARS = frozenset({str, int, float, bool, type(None)})

Id = str | int
Fields = dict[str, Any]
Path = tuple[str | int, ...]  # the keys and indices that lead to a part of the file


class Spelling(NamedTuple):
    """`Form.source`: a node's keys in order, with the values of those that all its ops share."""

    fields: Fields
    properties: tuple[str, ...] | None  # the names that MLIR puts in `<{}>`, if the node says


class JsonFile(NamedTuple):
    """`Graph.source`."""

    uses_prelude: bool
    largest_id: int  # fresh integer ids start above it, so that none is mistaken for a node that went


class Mistake(Exception):
    """Something is wrong at `path`. With `at_key`, it is the last key itself rather than its value."""

    def __init__(self, message: str, path: Path, help: str | None = None, at_key: bool = False) -> None:
        super().__init__(message)
        self.message, self.path, self.help, self.at_key = message, path, help, at_key


def default_result_count(signature: Signature | None) -> int:
    """How many results a node has that gives neither `type` nor `types`."""
    if signature is None:
        return 1
    return sum(slot.count_ == "one" for slot in signature.results) or min(len(signature.results), 1)


def shown(data: Any) -> str:
    """What kind of JSON value `data` is, for a message."""
    if isinstance(data, list | dict):
        return "a list" if isinstance(data, list) else "an object"
    if data is None or isinstance(data, bool):
        return "null" if data is None else str(data).lower()
    return f"the string {data!r:.60}" if isinstance(data, str) else f"the number {data!r:.60}"


def listed(fields: Fields, key: str, path: Path) -> list[Any]:
    """The list under `key`; an empty one if that is absent or null."""
    found = fields.get(key)
    if found is not None and type(found) is not list:
        raise Mistake(f"`{key}` must be a list, not {shown(found)}", (*path, key))
    return found or []


def checked_id(id_: Any, path: Path) -> Id:
    if type(id_) is str or type(id_) is int:
        return id_
    advice = 'list each node in `nodes`, and refer to it by its id: "a", or "a#1" for its second result'
    raise Mistake(
        f"an id is a string or an integer, not {shown(id_)}",
        path,
        advice if isinstance(id_, list | dict) else None,
    )
