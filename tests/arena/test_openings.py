from pathlib import Path

import numpy as np
import pytest

import azero as api
from azero.games.notation import Notation
from tests.helpers import fresh_checkpoint, game_of, json_lines, results

QUICK = ["verdict=false", "workers=1", "out=o"]


def openings_played(folder):
    games = json_lines(f"{folder}/games.jsonl")
    return [" ".join(game["moves"].split()[: game["opening_plies"]]) for game in games[::2]]


def test_from_balanced_openings_perfect_play_never_loses():
    random, balanced = (
        api.play_match("minimax", "random", games=400, openings=kind)
        for kind in ("random", "balanced")
    )
    assert random.losses > 0 and random.openings == "random, 2 moves"
    assert balanced.losses == 0 and "drawn under perfect play" in balanced.openings
    assert api.play_match("minimax", "minimax", games=48, openings="balanced").draws == 48


def test_the_drawn_openings_of_tic_tac_toe_are_those_of_the_books(azero):
    azero("arena", "players=[rules,random]", "openings=balanced", *QUICK)
    played = set(openings_played("o"))
    # The centre is answered in a corner, a corner in the centre, and a side in one of four cells.
    assert len(played) == 4 + 4 * 1 + 4 * 4
    assert {"b2 a1", "a1 b2", "b1 b3"} <= played and not {"b2 b1", "a1 c3"} & played


def test_a_judge_picks_openings_that_it_finds_nearer_level_than_random_ones(azero):
    leads, player = {}, api.load_player("connect4:200")
    for kind, plies in (("balanced", 2), ("random", 3)):
        given = [f"openings={kind}", f"opening_plies={plies}", "games=16"]
        out = azero("arena", "players=[rules,random]", "game=connect4", *given, *QUICK).out
        assert results("o")["matches"][0]["openings"] in out
        leads[kind] = np.mean([abs(player.evaluate(own).value) for own in openings_played("o")])
        assert ("by connect4:64" in out) == (kind == "balanced")
    assert leads["balanced"] < leads["random"] / 2


@pytest.mark.parametrize(
    ("player", "board", "judge"),
    [
        ("m.safetensors:0", "6x6k4", "m.safetensors:64"),
        ("rules", "6x6k5", "gomoku15:64"),
        ("rules", "6x6k4", "mcts:100"),
    ],
)
def test_the_judge_is_the_one_that_should_know_the_board_best(azero, player, board, judge):
    fresh_checkpoint(game_of("6x6k4")).save(Path("m.safetensors"))
    result = api.play_match(player, "random", board=board, games=2, openings="balanced")
    assert result.openings.endswith(f"of level by {judge}")


def test_a_files_openings_are_played_from_both_seats_whatever_their_length(azero):
    Path("o.txt").write_bytes("# mine\r\nb2\r\nA1 b2 c3\r\nb2\r\n-\r\n".encode("utf-16"))
    azero("arena", "players=[rules,random]", "openings=o.txt", "games=12", *QUICK)
    assert openings_played("o") == ["b2", "a1 b2 c3", ""] * 2
    assert results("o")["matches"][0]["openings"] == "file o.txt, 3 of its 3 different positions"
    game = game_of("3x3")
    for entry in json_lines("o/games.jsonl"):
        assert game.result(Notation(game).read(entry["moves"]).states[0]) == entry["result"]
    assert api.play_match("rules", "random", openings=Path("o.txt")).openings.startswith("file")


def test_finished_games_give_their_first_moves_and_their_board(azero):
    azero("arena", "players=[rules,random]", "game=connect4", "games=10", *QUICK, "out=a")
    azero("arena", "players=[rules,random]", "openings=a", "games=10", *QUICK)
    assert openings_played("o") == openings_played("a")
    assert "would replace" in azero("arena", "players=[rules]", "openings=o", *QUICK, status=2).err


def test_a_game_from_a_set_up_board_records_that_board(azero):
    Path("board.csv").write_text("x,o,b,b,x,b,b,b,b\n")
    azero("arena", "players=[rules,rules]", "openings=board.csv", "games=2", *QUICK)
    entry = json_lines("o/games.jsonl")[0]
    assert entry["opening_plies"] == 0 and entry["moves"].startswith("c1")  # O must block
    assert entry["set_up"].lower().startswith("xo--x----")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["openings=balance"], "Did you mean balanced?"),
        (["openings_judge=mcts:5"], "Add openings=balanced"),
        (["openings=balanced", "openings_judge=rules"], "gives positions no value"),
        (["openings=over.txt", "opening_plies=5"], "line 1: that game is over within 5 moves"),
    ],
)
def test_openings_that_cannot_be_had_are_refused(azero, given, message):
    Path("over.txt").write_text("a1 b1 a2 b2 a3\n")
    assert message in azero("arena", "players=[rules,random]", *given, *QUICK, status=2).err
    assert not Path("o").exists()
