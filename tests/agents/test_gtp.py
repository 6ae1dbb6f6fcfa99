"""`gtp:COMMAND`, against scripted engines and against GNU Go."""

import shlex
import shutil
import sys
from pathlib import Path

import pytest
from sgfmill import sgf

from tests.helpers import TINY, json_lines

SCRIPT = """
import sys, time
moves = sys.argv[1:]
for line in sys.stdin:
    with open("heard.txt", "a") as heard:
        heard.write(line)
    word = line.split()[0]
    answer = moves.pop(0) if word == "genmove" else ""
    if answer == "slow":
        time.sleep(0.5)
        answer = "resign"
    if answer == "crash":
        sys.exit("out of luck")
    if word == "known_command":
        answer = str("cleans" in moves)
    if word == "kgs-genmove_cleanup":
        answer = moves.pop(0)
    refuses = line.startswith("boardsize 6") or "pass" in line and "strict" in moves
    print("thinking...\\r\\n" + ("? no" if refuses else f"= {answer}") + "\\r\\n", flush=True)
"""
ARENA = "arena", "workers=1", "opening_plies=0", "out=a"


@pytest.fixture
def scripted(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    return lambda moves: f"gtp:{shlex.quote(sys.executable)} -S script.py {moves}"


def test_an_engine_is_told_the_game_and_may_resign(azero, scripted):
    players = f"players=[{scripted('C3 Resign resign')},rules:ordered]"
    azero(*ARENA, players, "game=go", "game.komi=0.5", "boards=[5x5]", "games=2")
    assert Path("heard.txt").read_text().splitlines() == [
        *("boardsize 5", "clear_board", "komi 0.5", "genmove black", "play white a5"),
        *("genmove black", "clear_board", "play black a5", "genmove white", "quit"),
    ]
    games = [(g["moves"], g["result"], g["resigned"]) for g in json_lines("a/games.jsonl")]
    assert games == [("c3 a5", -1, True), ("a5", 1, True)]
    root = sgf.Sgf_game.from_string(Path("a/games.sgf").read_text().splitlines()[0]).get_root()
    assert (root.get("GM"), root.get("KM"), root.get("RE")) == (1, 0.5, "W+R")


def test_an_engine_that_is_told_no_clock_may_think_beyond_a_turn(azero, scripted):
    limits = "engine.turn_ms=0", "engine.grace_seconds=0.1"
    azero(*ARENA, f"players=[{scripted('slow')},rules]", "game=go", "games=1", *limits)
    assert json_lines("a/games.jsonl")[0]["resigned"]


@pytest.mark.parametrize(
    ("moves", "board", "complaint"),
    [
        ("c3 c3", "5x5", "illegal move 'c3'"),
        ("crash", "5x5", "crashed or quit on genmove black (it last said: out of luck)"),
        ("", "6x6", "refused boardsize 6: no"),
    ],
)
def test_a_faulty_engine_is_named(azero, scripted, moves, board, complaint):
    players = f"players=[{scripted(moves)},rules]"
    assert complaint in azero(*ARENA, players, "game=go", f"boards=[{board}]", status=2).err


def test_a_probes_engine_is_started_only_on_the_users_word(azero, scripted):
    opponents = f"probe.opponents=[{scripted('resign ' * 4)}]"
    go = *TINY, "game=go", "boards=[5x5]", "gate=off", "run_dir=r"
    azero("train", *go, opponents, "budget.iterations=1")
    assert json_lines("r/metrics.jsonl")[0]["probe/score"] == 1
    assert "gtp:" in azero("train", "run_dir=r", "budget.iterations=2", status=2).err


def test_gnu_go_beats_the_rules_of_thumb(azero):
    program = shutil.which("gnugo") or shutil.which("/usr/games/gnugo")
    if not program:
        pytest.skip("GNU Go is not installed")
    gnu = f"gtp:{program} --mode gtp --level 0 --seed 1"
    azero(*ARENA, f"players=[{gnu},rules]", "game=go", "games=2")
    games = json_lines("a/games.jsonl")
    assert [game["result"] for game in games] == [1, -1]
    assert min(abs(game["score"]) for game in games) > 30  # as the board stands


@pytest.mark.parametrize(
    ("moves", "asked"), [("pass " * 5, 0), ("pass a4 pass b3 pass b5 pass c4 pass pass cleans", 5)]
)
def test_play_goes_on_until_an_engine_has_captured_the_dead_stones(azero, scripted, moves, asked):
    walls = "".join(f";B[d{row}];W[e{row}]" for row in "abcdefg")
    Path("start.sgf").write_text(f"(;SZ[7]KM[0.5]{walls};B[];W[bd])")
    Path("passer.py").write_text(
        "import azero\nclass Passer(azero.Agent):\n"
        "    def act(self, game, states, rng, history=None): return [49] * len(states)"
    )
    players = f"players=[{scripted(moves)},passer.Passer]"
    azero("arena", "workers=1", "out=a", players, "openings=start.sgf", "games=1")
    (game,) = json_lines("a/games.jsonl")
    assert (game["result"], game["score"], game["komi"]) == (1, 6.5, 0.5)
    heard = Path("heard.txt").read_text()
    assert "komi 0.5" in heard and heard.count("kgs-genmove_cleanup black") == asked
