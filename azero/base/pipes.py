"""Read the lines of a text protocol from a pipe, each as soon as it ends."""

import os
import re
from collections.abc import Iterator

MAX_LINE = 4096
"""Bytes. The rest of a longer line is dropped."""


def read_lines(descriptor: int) -> Iterator[str]:
    """Yield the lines that are not blank, stripped. They may end in LF, CRLF or CR.

    Python's text files hold a CR back until they see whether an LF follows it.
    """
    begun = b""
    while chunk := os.read(descriptor, MAX_LINE):
        *ended, begun = (line[:MAX_LINE] for line in re.split(rb"[\r\n]", begun + chunk))
        yield from filter(None, map(_decode, ended))
    if last := _decode(begun):
        yield last


def _decode(line: bytes) -> str:
    return line.decode("utf-8-sig", errors="replace").strip()
