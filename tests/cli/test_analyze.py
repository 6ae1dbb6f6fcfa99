import json
import re
from pathlib import Path

import pytest

from azero.games.in_a_row.solver import LineSolver
from tests.helpers import json_lines


def test_one_position_shows_the_board_the_policy_the_value_and_the_line(azero):
    out = azero("analyze", "player=minimax", "position=a1 B1 a2").out
    assert re.search(r" 3 +100% +\. +\.\n 2 +X +\. +\.\n 1 +X +O +\.\n +a +b +c", out)
    assert "value      -1.00 for O" in out and "best line  a3 " in out


def test_a_file_gives_one_answer_per_position_and_the_mistakes_per_set(azero):
    Path("p.csv").write_text("position,best_moves,set\na1,b2,easy\nb2,a1 a3 c1 c3,easy\n-,a1,odd\n")
    out = azero("analyze", "player=rules", "positions=p.csv", "out=new/a.jsonl").out
    answers = json_lines("new/a.jsonl")
    assert [answer["position"] for answer in answers] == ["a1", "b2", "-"]
    assert (answers[0]["move"], answers[0]["value"], answers[1]["policy"]["a1"]) == (
        "b2",
        None,
        0.25,
    )
    assert re.search(r"easy +2 +0 +0.00%\nodd +1 +1 +100.00%\nall +3 +1 +33.33%", out)
    assert (
        "is an input"
        in azero("analyze", "player=rules", "positions=p.csv", "out=p.csv", status=2).err
    )


def test_without_search_the_move_is_the_networks_likeliest(azero, trained):
    Path("p.txt").write_text("a1 b1 a2\n" * 300)
    lines = azero("analyze", f"player={trained}:0", "positions=p.txt", "workers=1").out.splitlines()
    answer = json.loads(lines[-1])
    assert len(lines) == 300 and sum(answer["policy"].values()) == pytest.approx(1, abs=1e-5)
    assert answer["move"] == max(answer["policy"], key=answer["policy"].get)
    assert len(answer["policy"]) == 6 and min(answer["policy"].values()) > 0  # no forced moves


def test_connect_four_reads_digits(azero):
    azero("analyze", "player=minimax:2", "game=connect4", "position=44553", "out=a.jsonl")
    assert json_lines("a.jsonl")[0]["position"] == "4 4 5 5 3"


def test_a_position_out_of_reach_is_named_by_its_line(azero, monkeypatch):
    monkeypatch.setattr(LineSolver, "LIMIT", 10**6)
    Path("p.txt").write_text("a1 b1 a2 b2 a3 b3 a4 b4\n\nd4\n")
    error = azero("analyze", "player=minimax", "board=8x8k5", "positions=p.txt", status=2).err
    assert "p.txt, line 3: minimax cannot solve" in error and "minimax:D" in error


def test_a_record_names_its_board_and_gives_its_last_position_or_all(azero):
    Path("g.sgf").write_text("(;GM[4]SZ[7];B[aa];W[ba];B[ab];W[bb];B[ac];W[bc];B[ad];W[bd])")
    last = json.loads(azero("analyze", "player=rules", "positions=g.sgf").out)
    assert (last["board"], last["move"], last["place"]) == ("7x7k5", "a3", "game 1")
    lines = azero("analyze", "player=rules", "positions=g.sgf", "every_move=true").out.splitlines()
    positions = [json.loads(line)["position"] for line in lines]
    assert (len(positions), positions[:2], positions[-1]) == (9, ["-", "a7"], last["position"])


def test_an_arenas_games_get_one_answer_each_on_their_own_boards(azero):
    arena = "players=[rules,random]", "games=2", "workers=1", "verdict=false", "out=o"
    azero("arena", "boards=[3x3,4x3k3]", *arena)
    said = azero("analyze", "player=rules", "positions=o", "out=a.jsonl").err
    assert "The game is over in 4 of 4 positions" in said
    for answer, game in zip(json_lines("a.jsonl"), json_lines("o/games.jsonl"), strict=True):
        assert (answer["position"], answer["board"]) == (game["moves"], game["board"])
        assert (answer["move"], answer["result"]) == (None, game["result"])
        assert answer["value"] == -abs(game["result"])  # the last to move has won
    one = azero("analyze", "player=rules", "positions=o", "board=3x3", "every_move=true")
    assert "2 games of o are on other boards" in one.err
    assert {json.loads(line)["board"] for line in one.out.splitlines()} == {"3x3k3"}


def test_a_board_is_answered_in_a_form_that_reads_back(azero):
    azero("analyze", "player=minimax", "position='x,x,b,o,o,b,b,b,b'", "out=a.jsonl")
    again = json.loads(azero("analyze", "player=minimax", "positions=a.jsonl").out)
    assert (again["position"], again["move"]) == ("XX-OO---- X", "c3")


def test_out_replaces_earlier_answers_and_nothing_else(azero):
    Path("metrics.jsonl").write_text('{"iteration": 1}\n')
    azero("analyze", "player=rules", "out=metrics.jsonl", status=2)
    assert json_lines("metrics.jsonl") == [{"iteration": 1}]
    Path("a.jsonl").write_text('{"position": "-", "move": "b2", "policy": {}, "value": null}\n')
    for position in ("a1", "c3"):
        azero("analyze", "player=rules", f"position={position}", "out=a.jsonl")
        assert [answer["position"] for answer in json_lines("a.jsonl")] == [position]


def test_answers_name_their_search_and_the_plain_recipe_has_no_aids(azero):
    command = "analyze", "player=untrained:1", "position=a1 b1 a2 b2", "out=a.jsonl"
    assert "1 simulation of puct with the solver, forced moves" in azero(*command).out
    assert json_lines("a.jsonl")[0]["value"] == 1
    azero(*command, "recipe=alphazero")
    (plain,) = json_lines("a.jsonl")
    assert plain["search"] == "1 simulation of puct with no aids" and plain["value"] < 1
