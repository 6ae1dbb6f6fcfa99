import pytest

from azero.base.errors import InputError
from azero.games.notation import Notation
from azero.games.records.reader import read_games
from tests.helpers import game_of

NOTATION = Notation(game_of("3x3"))
TABLE = "set,position,best_moves\ncafé,-,b2 a1\ncafé,b2 a1,c3\n"


def read(tmp_path, content):
    path = tmp_path / "mine.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [
        (NOTATION.write(e.actions), e.best_moves and sorted(e.best_moves), e.told.group)
        for e in read_games(path, NOTATION.game)
    ]


@pytest.mark.parametrize(
    "content",
    [
        *(
            TABLE.encode(c)
            for c in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")
        ),
        *(TABLE.replace("\n", ending) for ending in ("\r\n", "\r", "\n\n", "\n,,\n", ",,\n")),
        *(TABLE.replace(",", delimiter) for delimiter in (";", "\t", ", ", "|")),
        *(title + TABLE for title in ("My positions, 2026\n\n", "Positions,,\n", "sep=,\n")),
        TABLE.replace("b2 a1", '"B2, A1"').replace(
            "set,position,best_moves", "SET,Position,Best Moves"
        ),
        TABLE.replace(",", ";").replace("b2 a1", "b2,a1"),
        TABLE.replace(" ", "\xa0").replace("-", "\u2013"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == [("-", [4, 6], "café"), ("b2 a1", [2], "café")]


@pytest.mark.parametrize(
    "content",
    [
        "-\nb2 a1",
        "\n-\r\n\r\nB2,A1,\r\n",
        '-;;\n"b2; a1";;\n',
        "Title\nposition\n-\nb2,a1\n",
        "#\n-\nb2 a1",
        ',position\n0,-\n1,"b2 a1" \n',
        "position,note\n# easy, then hard\n-,\nb2 a1,x\n",
    ],
)
def test_one_position_a_line(tmp_path, content):
    assert read(tmp_path, content) == [("-", None, None), ("b2 a1", None, None)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("b2\n\nb2 b2\n", "line 3: move 2, 'b2': b2 is taken"),
        ("z9\nb2\n", "line 1: move 1, 'z9': 3x3k3 has no such move"),
        ("a1 b1 a2 b2 a3 c3\n", "line 1: move 6, 'c3': the game is already over"),
        ("title\nposition,best_moves\nb2,b2\n", "line 3: best move 'b2'"),
        ("position,best_moves\nb2,a1,c3\n", "line 2: it has more cells than the header"),
        ("position,set\n,easy\n", "line 2: the position is empty"),
        ('position,set\nb2,a\na1,"easy\nc3,a\n', "line 3: .*Check its quotes"),
        ("\n", "has 0 positions"),
        (b"PK\x03\x04", "Save it as CSV"),
        ("-\n" * 100_001, "It needs 1 to 100,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_name_the_line_and_the_move(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)
