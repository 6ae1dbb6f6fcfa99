"""Outside chess programs as players."""

import sys

import pytest

from tests.helpers import json_lines, outside_engine, results

ENGINE = """
import sys, chess
for line in sys.stdin:
    print(line, end="", file=open("heard", "a"))
    words = line.split()
    if words[0] == "uci":
        print("option name Skill Level type spin default 20 min 0 max 20")
        print("option name UCI_Elo type spin default 1350 min 1350 max 2850")
        print("option name UCI_LimitStrength type check default false")
        print("option name Style type combo default Solid var Solid var Risky")
        print("option name Book File type string default none\\nuciok")
    elif words[0] == "isready":
        print("readyok")
    elif words[0] == "position":
        board = chess.Board(" ".join(words[2:8]))
        for move in words[9:]:
            board.push_uci(move)
    elif words[0] == "go":
        print("info depth 1\\nbestmove", sys.argv[1:] or min(map(str, board.legal_moves)))
    sys.stdout.flush()
"""


@pytest.fixture
def match(azero, tmp_path):
    (tmp_path / "engine.py").write_text(ENGINE)

    def call(rest, *settings, status=0):
        players = f"players=[uci:{sys.executable} engine.py{rest},rules]"
        return azero("arena", players, "games=2", "workers=1", "out=o", *settings, status=status)

    return call


def test_it_is_told_its_options_its_limits_and_each_new_game(match, tmp_path):
    match(
        ":skill_level=3:Style=risky:Book File=C:/my books/a.bin:UCI_Elo=1400:depth=2",
        "engine.nodes=9",
    )
    heard = (tmp_path / "heard").read_text().splitlines()
    assert heard[1:5] == [
        "setoption name UCI_LimitStrength value true",
        "setoption name Skill Level value 3",
        "setoption name Style value Risky",
        "setoption name Book File value C:/my books/a.bin",
    ]
    assert {line for line in heard if line.startswith("go")} == {"go depth 2 nodes 9"}
    assert heard.count("ucinewgame") == 2
    assert [game["game"] for game in json_lines("o/games.jsonl")] == ["chess"] * 2


@pytest.mark.parametrize(
    ("rest", "setting", "message"),
    [
        (":Skil_Level=3", "seed=0", "Did you mean Skill_Level"),
        (":Skill_Level=21", "seed=0", "from 0 to 20"),
        (":depth=deep", "seed=0", "whole number"),
        (" cheat", "seed=0", "illegal move"),
        ("", "boards=[5x5]", "cannot play chess on 5x5"),
        ("", "game=othello", "only chess"),
    ],
)
def test_what_goes_wrong_is_explained(match, rest, setting, message):
    assert message in match(rest, setting, status=2).err


@pytest.mark.parametrize(("name", "board"), [("stockfish", "8x8"), ("fairy-stockfish", "5x5")])
def test_a_real_engine_beats_random_play(azero, name, board):
    players = f"players=[uci:{outside_engine(name)}:depth=5,random]"
    azero("arena", players, f"boards=[{board}]", "games=2", "workers=1", "out=o")
    assert results("o")["matches"][0]["wins"] == 2
