"""The forms in which the field writes positions and games."""

import csv
import json
import re

import numpy as np
import pytest

from azero.base.errors import InputError
from azero.games.catalog import GameConfig, boards_in, named_by
from azero.games.notation import Notation
from azero.games.positions import random_positions
from azero.games.records import reader
from azero.games.records.cells import write_board
from azero.games.records.reader import left_out, read_games, read_position
from azero.games.records.sgf import game_tree
from tests.helpers import game_of, state_of, yardstick

SMALL, GOMOKU, FOUR = game_of("3x3"), game_of("15x15k5"), game_of("7x6", "connect4")
OTHELLO, TINY_OTHELLO = game_of("8x8", "othello"), game_of("4x4", "othello")
PSQ = "Piskvorky 15x15, 11:11, 0\n8,8,120\n7,8,0\n15,1,33\n"
PGN = """[Event "Club (2026)"]
[Black "Ann"]
[White "Bo"]
[Result "20-44"]

1. F5 D6 {a note; with 1. A1} 2.C3 (2. C5 F4) D3! 20-44

[Event "Club"]
1. f5 f6 *
"""


@pytest.fixture
def read(tmp_path):
    def records(game, text):
        (tmp_path / "file").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_games(tmp_path / "file", game)

    return records


@pytest.mark.parametrize(
    ("game", "text", "positions"),
    [
        (GOMOKU, "h8g8H10a15\nh1h12 h2", ["h8 g8 h10 a15", "h1 h12 h2"]),
        (GOMOKU, "0,0, -1,0, 2,-4\n7,7, 6,7", ["h8 g8 j12", "o1 n1"]),
        (GOMOKU, "sep=;\n0;0;1;1\n(0, 0) (-1, 1)  # note", ["h8 i7", "h8 g7"]),
        (game_of("20x20k5"), "-10,-10, 9,9", ["a20 t1"]),
        (GOMOKU, PSQ + "pbrain-a.exe\npbrain-b.exe\n-1\n0,0\n" + PSQ, ["h8 g8 o15"] * 2),
        (GOMOKU, PSQ.encode("utf-16"), ["h8 g8 o15"]),
        (GOMOKU, "(;GM[4]SZ[15]C[;B[aa\\]];B[hh](;W[ab];B[oa])(;W[cc]))(;)", ["h8 a14 o15", "-"]),
        (OTHELLO, "F5D6c3", ["f5 d6 c3"]),
        (OTHELLO, PGN, ["f5 d6 c3 d3", "f5 f6"]),
        (OTHELLO, "(;GM[2]SZ[8]AB[ed][de]AW[dd][ee];B[fe];W[df])", ["f5 d6"]),
        (TINY_OTHELLO, "a2a3c4a1c1\na2a3c4a1PAc1\na2 a3 c4 a1 -- c1", ["a2 a3 c4 a1 pass c1"] * 3),
        (TINY_OTHELLO, "(;GM[2]SZ[4];B[ab];W[ac];B[cd];W[aa];W[ca])", ["a2 a3 c4 a1 pass c1"]),
        (FOUR, "4453 4\n44 -2\n4 1\n445\n445,+12", ["4 4 5 3", "4 4", "4", "4 4 5", "4 4 5"]),
        (FOUR, "4 4\n44 53\n4 4 5", ["4 4", "4 4 5 3", "4 4 5"]),
        (FOUR, "moves,score\n4453,4", ["4 4 5 3"]),
        (SMALL, "set,position\n# fork,a1\n#2,a2\n1,b2", ["b2"]),
        (SMALL, "id,position\n#1,a1\n# note,a2\n#2,b2", ["a1", "b2"]),
        (SMALL, '{"moves": ["b2", "a1"]}\n\n{"position": "-"}', ["b2 a1", "-"]),
    ],
)
def test_moves_in_each_form(read, game, text, positions):
    assert [Notation(game).write(record.actions) for record in read(game, text)] == positions


@pytest.mark.parametrize(
    ("game", "text", "moves"),
    [
        (SMALL, "x,x,b,o,o,b,b,b,b", "a3 a2 b3 b2"),
        (SMALL, "TL,TM,TR,ML,MM,MR,BL,BM,BR,class\nx,x,x,o,o,b,b,b,b,positive", "a3 a2 b3 b2 c3"),
        (SMALL, "XX./O../... O", "a3 a2 b3"),
        (SMALL, "x;x;b;o;b;b;b;b;b;o", "a3 a2 b3"),
        (TINY_OTHELLO, "% a title\n----XXX--XO----- O; A1:+2; A3:-4;", "a2"),
        (FOUR, "-" * 28 + "O------XX----- O", "1 1 2"),
        (FOUR, "x,o,b,b,b,b,x," + "b," * 35 + "win", "1 1 2"),
        (SMALL, '{"set_up": "X-------- O", "moves": "b2"}', "a3 b2"),
        (GOMOKU, "(;GM[4]AB[aa:ba]AW[hh];W[ab])", "a15 h8 b15 a14"),
    ],
)
def test_a_board_in_place_of_moves(read, game, text, moves):
    (record,) = read(game, text)
    assert np.array_equal(record.state, state_of(game, moves)[0]) and record.actions is None


@pytest.mark.parametrize("game", [SMALL, FOUR, TINY_OTHELLO, game_of("6x4", "othello"), GOMOKU])
def test_random_games_read_back_joined_without_passes_and_as_cells(read, game):
    rng, notation = np.random.default_rng(0), Notation(game)
    positions = random_positions(game, rng.integers(1, 30, 100), rng)
    lines = [notation.write(positions.moves(row)) for row in range(100)]
    kept = [row for row, line in enumerate(lines) if not line.endswith("pass")]
    joined = "\n".join(re.sub("pass| ", "", lines[row]) for row in kept)
    assert np.array_equal([r.state for r in read(game, joined)], positions.states[kept])
    cells = "\n".join(write_board(game, state) for state in positions.states)
    assert np.array_equal([r.state for r in read(game, cells)], positions.states)


def test_a_record_keeps_its_players_and_its_result(read):
    first, second = read(OTHELLO, PGN)
    assert (first.told.first, first.told.second, first.result) == ("Ann", "Bo", -1)
    assert second.result is None
    (record,) = read(GOMOKU, game_tree(GOMOKU, [112, 14], ["runs\\[é]", "b"], 0))
    assert (record.actions, record.told.first, record.result) == ((112, 14), "runs\\[é]", 0)
    assert read(SMALL, "a1 b1 a2 b2 a3")[0].result == 1


def test_scores_give_the_best_moves_only_if_every_move_has_one(read):
    board = "----XXX--XO----- O; A1:+2; C1:+6"
    assert [r.best_moves for r in read(TINY_OTHELLO, f"{board}; A3:0\n{board}")] == [{0, 2}, None]


@pytest.mark.parametrize("name", ["best moves (any)", "Best-Move(s)", "best", "BestMoves:"])
def test_a_header_that_is_nearly_best_moves_is_read(read, name):
    assert read(SMALL, f"position,{name}\na1,b2")[0].best_moves == {4}


def test_any_other_column_is_named(read, tmp_path):
    records = read(SMALL, "position,bets_moves\na1,b2")
    assert "not read: bets_moves. A mistake rate needs" in left_out(tmp_path / "file", records)[0]


@pytest.mark.parametrize(
    ("game", "text", "message"),
    [
        (GOMOKU, "<game><move/></game>", r"(?s)no form that azero knows.*Gomocup.*psq.*SGF"),
        (GOMOKU, "(;GM[1]SZ[15];B[hh])", r"SGF with GM\[4\]"),
        (GOMOKU, "7,7, 6,7, 8,8", "line 1: these points may count from a corner"),
        (GOMOKU, "0,0, 9,-1", "the offset 9,-1 is not on the board"),
        (GOMOKU, "0,0, 2,(4)", "no form that azero knows"),
        (SMALL, "a1\n#NAME?\nb2", "line 2: '#NAME"),
        (SMALL, "a1,a2,a3,b1,b2,b3,c1,c2,c3\nx,x,b,o,o,b,b,b,b", "row by row from the top left"),
        pytest.param(GOMOKU, "h8" * 50_001, "line 1 has over 100,000 characters", id="long"),
        (OTHELLO, PGN.replace("A1}", "A1"), "game 1: move 3"),
        (GOMOKU, "h8h8", "move 2, 'h8': h8 is taken"),
        (GOMOKU, PSQ.replace("15x15", "20x20"), "holds games of in_a_row on 20x20k5"),
        (GOMOKU, PSQ.replace("7,8,0", "x,8,0"), "line 4: 'x,8,0', before it, is no move"),
        (GOMOKU, PSQ + "7,x,0\n-1", "line 5: '7,x,0' is no move"),
        (GOMOKU, "(;GM[4];B[hh];B[aa])", "game 1: move 2, 'a15': it is the second player's turn"),
        (GOMOKU, "(;GM[4];B[hh];AB[aa])", "AB changes the board after move 1"),
        (GOMOKU, "(;GM[4];B[hh];W[a", "cut short"),
        (FOUR, "4453 4\n4453 67", "line 2: .*67 cannot be the score after 4 moves"),
        (FOUR, "-" * 20 + "X" + "-" * 21, "a stone hangs in the air"),
        (SMALL, "o,o,b,x,b,b,b,b,b", "1 X and 2 O, so the side to move cannot be told"),
        (SMALL, "x-------- X", "so O is to move"),
        (SMALL, "-" * 64 + " X;", "it has 64 cells, but in_a_row on 3x3k3 has 9"),
        (SMALL, '{"moves": "a1"}\n{"moves": "a', "line 2 is not a saved game"),
        (TINY_OTHELLO, "----XXX--XO-----", "the side to move cannot be told"),
        (TINY_OTHELLO, "----XXX--XO----- O; D4:+2", "listed move 'd4': it would turn no disc"),
        (OTHELLO, PGN.replace("f6", "a1"), "game 2: move 2, 'a1': it would turn no disc"),
        (OTHELLO, PGN.replace("F4)", "F4"), "brackets do not pair up"),
    ],
)
def test_what_cannot_be_read_is_explained(read, game, text, message):
    with pytest.raises(InputError, match=message):
        read(game, text)


def test_typed_numbers_stay_moves_wherever_they_can_be():
    notation = Notation(FOUR)
    assert [len(read_position(text, notation).played) for text in ("445 3", "445 -3")] == [4, 3]


def test_saved_games_of_several_boards_and_of_any_size(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MAX_BYTES", 100)
    games = [{"game": "connect4", "board": b, "moves": "1 2"} for b in ("5x4k4", "7x6k4", "5x4k4")]
    (tmp_path / "games.jsonl").write_text("".join(json.dumps(game) + "\n" for game in games))
    assert boards_in(tmp_path) == {("connect4", "5x4k4"): 2, ("connect4", "7x6k4"): 1}
    assert named_by(tmp_path, GameConfig()) == (GameConfig(name="connect4"), ["5x4k4", "7x6k4"])
    records = read_games(tmp_path, FOUR)
    assert [record.told.place for record in records] == ["line 2"]
    assert "2 games" in left_out(tmp_path, records)[0]
    monkeypatch.setattr(reader, "MAX_SAVED_BYTES", 150)
    with pytest.raises(InputError, match="too large"):
        read_games(tmp_path, FOUR)


def test_all_of_pons_lines_give_his_positions(read):
    rows = list(csv.DictReader(yardstick("connect4/pons.csv").read_text().splitlines()))
    rng, lines = np.random.default_rng(0), []
    for row in rows:  # the table has only the sign of each score, so its size is drawn
        size = rng.integers(1, max(1, (43 - len(row["position"])) // 2) + 1)
        lines.append(f"{row['position']} {int(row['value']) * size}")
    notation, records = Notation(FOUR), read(FOUR, "\n".join(lines))
    assert len(records) == 6000
    for record, row in zip(records, rows, strict=True):
        assert notation.write(record.actions).replace(" ", "") == row["position"]


def test_the_solved_othello_positions_load_with_every_listed_move_legal():
    names, count = Notation(OTHELLO).names, 0
    for path in yardstick("othello").glob("*.obf"):
        lines = [line for line in path.read_text().splitlines() if line.strip()]
        for line, record in zip(lines, read_games(path, OTHELLO), strict=True):
            legal = {names[action] for action in np.flatnonzero(OTHELLO.legal(record.state))}
            listed = set(re.findall(r"(\w\d):", line.lower()))
            assert listed and listed <= legal and write_board(OTHELLO, record.state) == line[:66]
            count += 1
    assert count == 79
