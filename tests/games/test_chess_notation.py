"""SAN, FEN, EPD and PGN."""

import io
import sys

import chess
import chess.pgn
import numpy as np
import pytest

import azero as api
from azero.base.arrays import stream
from azero.games.notation import Notation
from azero.games.positions import random_positions
from tests.helpers import game_of, json_lines

MATE_IN_ONE = "6k1/5ppp/8/8/8/8/8/R3K3 w Q -"


def position(text, board=None):
    return api.Position(text, game="chess", board=board)


@pytest.fixture
def read(tmp_path):
    def call(text, **keywords):
        (tmp_path / "file").write_text(text, "utf-8")
        return api.read_positions(tmp_path / "file", **keywords)

    return call


def test_every_move_is_read_as_python_chess_writes_it():
    game = game_of("8x8", "chess")
    notation = Notation(game)
    for state in random_positions(game, np.arange(0, 200, 10), stream(1)).states:
        board = chess.Board(game.write_set_up(state))
        for move in board.legal_moves:
            for text in (board.san(move), board.lan(move), move.uci()):
                assert notation.name(state, notation.read_move(state, text)) == move.uci()


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("1. e4 e5 2.nf3 2... Nc6!? 3. ♗c4 Bc5 4. 0-0 *", "e1g1"),
        ("e4 a6 e5 d5 exd6 e.p.", "e5d6"),
        ("E2E4", "e2e4"),
        ("b3 b6 bb2", "c1b2"),
        ("startpos moves d2d4", "d2d4"),
    ],
)
def test_moves_are_read_as_people_type_them(text, last):
    assert position(text).moves[-1] == last


def test_san_is_read_on_the_small_boards():
    assert position("c3 dxc3 Nxc3", "5x5").moves == ["c2c3", "d4c3", "b1c3"]
    promotions = position("k5/5P/6/6/6/K5 w", "6x6").legal
    assert {name for name in promotions if name[0] == "f"} == {"f5f6q", "f5f6r", "f5f6n"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Nf3 a6 d3 a5 Nd2", "it may be f3d2 or b1d2"),
        ("k7/6P1/8/8/8/8/8/K7 w - - 0 1 g8", "it may be g7g8q or"),
        ("e5", "not legal there"),
        ("k7/8/8/8/8/8/8/K7", "who moves"),
        ("k7/8/8/8/8/8/8/R7 w", "one king"),
        ("k7/8/8/8/8/8/8/RK6 w", "does not move is in check"),
        ("k7/8/8/8/8/8/7/KR6 w", "row '7'"),
        ("k7/8/8/8/8/8/8/KX6 w", "row 'KX6'"),
        ("k6P/8/8/8/8/8/8/K7 w", "pawn on the first or the last"),
        ("k7/8/8/8/8/8/8/KR6 w K -", "castling with K"),
        ("k7/8/8/8/8/8/8/KR6 w - e6", "en passant"),
        ("rnbqk/ppppp/5/PPPPP/RNBQK w", "Choose the board 5x5"),
        ("k7/pp6/8/8/8/PPPPPPPP/PPPPPPPP/K7 w", "over 16 pieces"),
    ],
)
def test_a_bad_position_is_explained(text, message):
    with pytest.raises(api.InputError, match=message):
        position(text)


def test_epd_gives_best_moves_and_moves_to_avoid(read):
    lines = [f'{MATE_IN_ONE} bm Ra8#; id "one";', f"{MATE_IN_ONE} am Ra8 O-O-O; hmvc 7; fmvn 30;"]
    best, avoid = read("\n".join(lines), game="chess")
    assert best.best_moves == ["a1a8"]
    assert set(avoid.legal) - set(avoid.best_moves) == {"a1a8", "e1c1"}
    assert f"{MATE_IN_ONE} 7 30" in repr(avoid)


def test_a_table_may_hold_fens(read):
    (only,) = read(f'FEN,Best move\n"{MATE_IN_ONE} 0 1",Ra8\n', game="chess")
    assert only.best_moves == ["a1a8"]


def test_pgn_names_its_game_and_keeps_to_the_main_line(read):
    text = (
        '[White "Ann"]\n[Result "0-1"]\n\n1. f3 {bad} e5 (1... d5) 2. g4?? $4 Qh4# 0-1\n\n'
        f'[FEN "{MATE_IN_ONE} 0 1"]\n\n1. O-O-O h6 1/2-1/2\n'
    )
    fool, set_up = read(text)
    assert (fool.moves, fool.result) == (["f2f3", "e7e5", "g2g4", "d8h4"], -1)
    assert "6k1/5pp1/7p/8/8/8/8/2KR4 w - - 0 2" in repr(set_up) and set_up.outcome == 0


@pytest.mark.parametrize(
    "text",
    [
        '[Event "a"]\n1. e4 e5 2. Nf3 1-0\n[Event "b"]\n1. d4 d5 0-1',
        '[Event "a"]\n\n1. e4 e5 (1... Ke2)\n\n2. \u2658f3 1-0\n\n[Event "b"]\n\n1 d4 1 ... d5 0-1',
        "1. e4 e5\n2. nf3 1-0\n\n1. d4\nd5 0-1",
    ],
)
def test_pgn_is_read_however_it_is_laid_out(read, text):
    games = [(" ".join(game.moves), game.outcome) for game in read(text)]
    assert games == [("e2e4 e7e5 g1f3", 1), ("d2d4 d7d5", -1)]


def test_pgn_may_name_a_small_board_and_castle_with_zeros(read):
    (small,) = read('[Variant "Gardner"]\n\n1. c3 dxc3 2. Nxc3 *')
    assert (str(small.game.board), small.moves[-1]) == ("5x5", "b1c3")
    (castled,) = read("1. e4 e5 2. Nf3 Nf6 3. Be2 Be7 4. 0-0 0-0 1/2-1/2")
    assert (castled.moves[-2:], castled.outcome) == (["e1g1", "e8g8"], 0)


def test_people_may_play_on_past_a_draw_that_nobody_claimed(read):
    text = '[Event "?"]\n\n1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1 Ng8 5. e4 1-0'
    positions = read(text, every_move=True)
    assert len(positions) == 10 and all(one.result is None for one in positions)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[Event "?"]\n\n1. e4 e5 2. Ke3 *', "game 1: move 3, 'Ke3'"),
        ('[Event "?"]\n\n1. e4 e5 2. Sf3 Sc6 *', "game 1: move 3, 'Sf3'"),
        ('[Event "?"]\n\n1. e4 e5 2. Nf3 Nc9 *', "game 1: move 4, 'Nc9'"),
        ('[Variant "Atomic"]\n\n1. e4 *', "does not play Atomic"),
    ],
)
def test_a_bad_pgn_is_explained(read, text, message):
    with pytest.raises(api.InputError, match=message):
        read(text)


def test_the_arena_writes_games_that_python_chess_and_azero_read(azero, tmp_path):
    (tmp_path / "starts.epd").write_text(f"{MATE_IN_ONE}\ne4 e5\n")
    settings = "game=chess", "games=4", "openings=starts.epd", "workers=1", "out=o"
    azero("arena", "players=[rules,random]", *settings)
    file = io.StringIO((tmp_path / "o" / "games.pgn").read_text())
    saved = api.read_positions("o"), api.read_positions("o/games.pgn")
    for line, ours, again in zip(json_lines("o/games.jsonl"), *saved, strict=True):
        game = chess.pgn.read_game(file)
        assert [move.uci() for move in game.mainline_moves()] == line["moves"].split()
        assert game.headers["Result"] == ("1/2-1/2", "1-0", "0-1")[line["result"]]
        assert game.headers["White"] == line["first"] and not game.errors
        assert ours.game.write_set_up(ours.state) == game.end().board().fen()
        assert np.array_equal(ours.state, again.state)


def test_without_the_extra_only_the_writing_of_pgn_is_missed(azero, read, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "chess.pgn", None)
    said = azero("arena", "players=[rules,random]", "game=chess", "games=2", "workers=1", "out=o")
    assert "azero[chess]" in said.err and len(json_lines("o/games.jsonl")) == 2
    assert not (tmp_path / "o" / "games.pgn").exists()
    assert len(read("1. e4 e5 2. Nf3 *")[0].moves) == 3
