"""Text files as people save them."""

import re

import charset_normalizer

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_INVISIBLE = re.compile("[\ufeff\u200b\0-\x08\x0e-\x1f]")
"""Byte-order marks, zero-width spaces, and control characters such as zero bytes."""


def decode(data: bytes) -> str:
    """Return a file's text without its invisible characters, each line ending in \\n."""
    # Moves and keys are no language, so their look must not decide: the sample is one byte.
    found = charset_normalizer.from_bytes(
        data,
        chunk_size=1,
        steps=1,
        threshold=100,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    )
    return re.sub("\r*\n|\r", "\n", _INVISIBLE.sub("", str(found.best())))
