import re
import shlex
import sys
import threading

import numpy as np
import pytest

from azero.agents import program
from azero.agents.gomocup import EngineAgent
from azero.agents.program import EngineConfig
from azero.base import cancel
from tests.helpers import game_of, json_lines, results, yardstick

ENGINE = """
import sys, time
fault, after, log = sys.argv[1], int(sys.argv[2]), open(sys.argv[3], "a", buffering=1)
end = "\\r" if fault == "cr" else "\\r\\n"
def say(text): sys.stdout.buffer.write((text + end).encode()); sys.stdout.flush()
print("Error loading the book, going on", file=sys.stderr, flush=True)
taken, moves = set(), 0
for line in sys.stdin:
    log.write(line)
    word, _, rest = line.strip().partition(" ")
    if word in ("START", "RECTSTART"):
        size = [int(n) for n in rest.split(",")]
        say("MESSAGE hello"); say("ERROR too small" if fault == "refuse" else "OK")
    elif word == "RESTART":
        taken.clear(); say("UNKNOWN" if fault == "forgetful" else "OK")
    elif word == "PLAY":
        taken.add(rest); say(rest)
    elif word == "END":
        break
    elif word == "TURN" or "," in word:
        taken.add(",".join((rest or word).split(",")[:2]))
    if word in ("TURN", "DONE", "BEGIN"):
        moves += 1
        if moves > after:
            if fault == "crash": sys.exit("out of cheese")
            if fault == "hang": time.sleep(600)
            if fault == "illegal": say("9,9"); continue
        cells = (f"{x},{y}" for y in range(size[-1]) for x in range(size[0]))
        move = next(cell for cell in cells if cell not in taken)
        if fault == "suggest": say("SUGGEST " + move); continue
        taken.add(move); say("DEBUG 1,1"); say(move)
"""


@pytest.fixture
def engine(tmp_path):
    (tmp_path / "my engine.py").write_text(ENGINE)
    command = shlex.join([sys.executable, "my engine.py"])
    return lambda fault, after=0: f"engine:{command} {fault} {after} log"


@pytest.mark.parametrize("kind", ["sound", "forgetful", "cr", "suggest"])
def test_an_engine_plays_within_its_limits(azero, engine, tmp_path, kind):
    limits = ["engine.turn_ms=70", "engine.nodes=500", "workers=1", "opening_plies=3"]
    azero("arena", f"players=[{engine(kind)},random]", "boards=[4x3]", "games=4", "out=o", *limits)
    log = (tmp_path / "log").read_text().splitlines()
    assert log[0] == "RECTSTART 4,3" and log[-1] == "END"
    assert {"INFO timeout_turn 70", "INFO max_node 500"} <= set(log)
    assert results("o")["matches"][0]["games"] == 4
    # It has the first seat in game one, so it gets four stones, in the order played.
    moves = json_lines("o/games.jsonl")[0]["moves"].split()[:4]
    cells = [f"{'abcd'.index(move[0])},{3 - int(move[1])}" for move in moves]
    board = log.index("BOARD")
    assert log[board + 1 : board + 6] == [*map("{},{}".format, cells, [1, 2, 1, 2]), "DONE"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [("crash", "crashed.*out of cheese"), ("hang", "hung"), ("illegal", "illegal move 9,9")],
)
def test_a_fault_is_named_and_the_games_so_far_are_kept(azero, engine, fault, message):
    spec, limits = engine(fault, after=9), ["engine.turn_ms=0", "engine.grace_seconds=3"]
    result = azero("arena", f"players=[{spec},random]", "workers=1", "out=o", *limits, status=2)
    assert spec in result.err and re.search(message, result.err)
    stored = results("o")
    assert 2 <= stored["matches"][0]["games"] == len(json_lines("o/games.jsonl"))
    assert spec in stored["error"]


def test_a_refusal_and_a_missing_program(azero, engine):
    assert "too small" in azero("arena", f"players=[{engine('refuse')},random]", status=2).err
    assert "nowhere does not exist" in azero("arena", "players=[engine:nowhere]", status=2).err
    other = azero("arena", f"players=[{engine('sound')}]", "game=connect4", status=2)
    assert "cannot play connect4" in other.err


def test_an_abandoned_engine_is_ended_and_starts_afresh(engine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    agent = EngineAgent(engine("hang", after=1).removeprefix("engine:"), EngineConfig())
    game, stop = game_of("3x3"), threading.Event()
    question = game, game.start_batch(1), np.random.default_rng(0), np.empty((1, 0), int)
    assert agent.act(*question) == [0]
    stop.set()
    with cancel.when(stop), pytest.raises(cancel.Cancelled):
        agent.act(*question)
    assert agent.act(*question) == [0]
    agent.close()
    assert (tmp_path / "log").read_text().count("START 3") == 2


def test_an_engine_is_told_a_board_that_was_set_up(engine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    agent, game = (
        EngineAgent(engine("sound").removeprefix("engine:"), EngineConfig()),
        game_of("3x3"),
    )
    state = game.step(game.set_up(np.array([[2, 0, 0], [0, 0, 0], [0, 1, 0]]), 0), 4)
    assert agent.act(game, state[None], np.random.default_rng(0), np.array([[4]])) == [1]
    agent.close()
    assert "BOARD\n0,0,1\n1,2,2\n1,1,2\nDONE" in (tmp_path / "log").read_text()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r'"C:\Program Files\pbrain.exe" -t 1', [r"C:\Program Files\pbrain.exe", "-t", "1"]),
        (r"'C:\My Engines\a.exe' b", [r"C:\My Engines\a.exe", "b"]),
        ('C:\\O\'Neil\\a.exe --book="my book"', [r"C:\O'Neil\a.exe", "--book=my book"]),
    ],
)
def test_on_windows_a_command_loses_its_quotes_and_keeps_its_backslashes(
    monkeypatch, command, words
):
    monkeypatch.setattr(program, "_WINDOWS", True)
    monkeypatch.setattr("shutil.which", lambda name: name)
    assert program.split_command(command) == words


def test_a_checkpoint_meets_alphazero_gomoku(azero, trained):
    command = shlex.join([sys.executable, str(yardstick("alphazero-gomoku/engine.py")), "20"])
    players = f"players=[{trained}:4,engine:{command}]"
    azero("arena", players, "boards=[6x6k4]", "games=2", "workers=1", "out=o")
    assert results("o")["matches"][0]["games"] == 2
