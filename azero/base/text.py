"""Text files as people save them."""

import codecs
import re


def decode(data: bytes) -> str:
    """Read UTF-8, UTF-16, UTF-32 or cp1252. Drop byte-order marks, and end every line with \\n."""
    encodings = ["utf-8", "cp1252"]
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encodings.insert(0, "utf-32")
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings.insert(0, "utf-16")
    elif data.count(0) > len(data) // 4:  # UTF-16 without its mark
        big_endian = data[::2].count(0) > data[1::2].count(0)
        encodings.insert(0, "utf-16-be" if big_endian else "utf-16-le")
    for encoding in encodings:
        try:
            text = data.decode(encoding)
            break
        except UnicodeError:
            continue
    else:
        text = data.decode("latin-1")
    return re.sub("\r*\n|\r", "\n", re.sub("[\ufeff\u200b\x1a]", "", text))
