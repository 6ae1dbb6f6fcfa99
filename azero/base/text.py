"""Text as people save it in files, and as programs send it through pipes."""

import os
import re
from collections.abc import Iterator

import charset_normalizer

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_INVISIBLE = re.compile("[\ufeff\u200b\0-\x08\x0e-\x1f]")
"""Byte-order marks, zero-width spaces, and control characters such as zero bytes."""


def decode(data: bytes) -> str:
    """Return a file's text without its invisible characters, each line ending in \\n."""
    # Moves and keys are no language, so their look must not decide: the sample is one byte.
    readings = charset_normalizer.from_bytes(
        data,
        chunk_size=1,
        steps=1,
        threshold=100,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    )
    return re.sub("\r*\n|\r", "\n", _INVISIBLE.sub("", str(readings.best())))


MAX_LINE = 4096
"""Bytes. The rest of a longer line is dropped."""


def read_lines(descriptor: int, longest: int = MAX_LINE) -> Iterator[str]:
    """Yield the lines that are not blank, stripped. They may end in LF, CRLF or CR.

    Python's text files hold a CR back until they see whether an LF follows it.
    """
    begun = b""
    while chunk := os.read(descriptor, MAX_LINE):
        *ended, begun = (line[:longest] for line in re.split(rb"[\r\n]", begun + chunk))
        yield from filter(None, map(_decode, ended))
    if last := _decode(begun):
        yield last


def _decode(line: bytes) -> str:
    return line.decode("utf-8-sig", errors="replace").strip()
