"""MLIR's string literals."""

import re

STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*"'

_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}


def quote(text: str) -> str:
    """`text` as a literal, in printable ASCII."""
    if not (text.isascii() and text.isprintable()) or '"' in text or "\\" in text:
        text = "".join(
            chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}"
            for byte in text.encode(errors="surrogatepass")
        )
    return f'"{text}"'


def unquote(literal: str) -> str:
    """The text of a literal. Raises ValueError for an unknown escape, or bytes that are not UTF-8."""
    if "\\" not in literal:
        return literal[1:-1]
    escaped = literal[1:-1].encode(errors="surrogatepass")
    return re.sub(rb"\\([0-9a-fA-F]{2}|.)", _unescape, escaped).decode(errors="surrogatepass")


def _unescape(found: re.Match[bytes]) -> bytes:
    code = found[1]
    if len(code) == 1 and code not in _ESCAPES:
        raise ValueError('the escapes are \\n, \\t, \\", \\\\ and two hex digits')
    return _ESCAPES.get(code) or bytes.fromhex(code.decode())
