import os

from azero.base.text import MAX_LINE, read_lines


def test_a_line_comes_as_soon_as_it_ends_whatever_ends_it():
    ours, theirs = os.pipe()
    lines = read_lines(ours)
    for data, line in [(b"\xef\xbb\xbfOK\r", "OK"), (b"\n 1,2 \r\n", "1,2"), (b"\n\n3,4\n", "3,4")]:
        os.write(theirs, data)
        assert next(lines) == line
    os.write(theirs, b"x" * 3 * MAX_LINE + b"\rlast")
    os.close(theirs)
    assert list(lines) == ["x" * MAX_LINE, "last"]
    os.close(ours)
