import random

import pytest

from azero.base.text import decode

WESTERN = ["", "-", "44", "a1 b2\n", "é", "# “Größe” \u2013 3\xd73…\nseed: 1\n", "€5\n"]
OTHER = ["五子棋\nb2\n", "→ тест\n", "🙂", "# coding: latin-1 é\n"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_reads_exactly(encoding):
    for text in WESTERN + OTHER:
        assert decode(text.replace("\n", "\r\n").encode(encoding)) == text


def test_short_western_files_read_exactly_in_any_usual_encoding():
    rng = random.Random(0)
    for _ in range(200):
        text = "".join(rng.choices(["a1", " ", "\n", "4", "é ", "ß ", "# "], k=rng.randint(1, 8)))
        for encoding in ("utf-8", "cp1252", "utf-16-le", "utf-16-be"):
            assert decode(text.encode(encoding)) == text, encoding
    for text in WESTERN:
        assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [("Привет", "cp1251"), ("zażółć", "cp1250"), ("五子棋", "gbk"), ("“五”", "utf-16-le")],
)
def test_a_comment_in_another_code_page_spoils_no_other_line(comment, encoding):
    assert decode(f"# {comment}\r\nb2 a1\r\n".encode(encoding)).split("\n")[1:] == ["b2 a1", ""]
