import json
import re
from pathlib import Path

import pytest

from azero.games.line_solver import LineSolver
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
