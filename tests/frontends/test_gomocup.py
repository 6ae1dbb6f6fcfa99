"""The engine's protocol, driven as a client would."""

import math
import os
import shlex
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pytest

import azero as api
from azero.frontends.gomocup.client import Clock, Grid
from azero.frontends.gomocup.player import EnginePlayer, EngineSettings
from azero.frontends.gomocup.protocol import Engine, PlayerProcess
from azero.games.positions import random_positions
from tests.helpers import AZERO, fresh_checkpoint, game_of, results

FOUR = [f"{x},3,1" for x in range(4)]
"""The engine wins at 4,3."""
THREAT = [f"6,{y},2" for y in range(4)]
"""The opponent would win at 6,4."""


class Here:
    """In place of the player's process. Only its first `answers` jobs ever finish."""

    def __init__(self, answers):
        self.answers = answers

    def submit(self, job):
        future, self.answers = Future(), self.answers - 1
        if self.answers >= 0:
            try:
                future.set_result(job())
            except api.InputError as error:
                future.set_exception(error)
        return future


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    path = tmp_path_factory.mktemp("engine") / "six.safetensors"
    fresh_checkpoint(game_of("6x6k4")).save(path)
    return path


@pytest.fixture
def client(network, monkeypatch):
    """Return a function that starts an engine, and gives a function from commands to answers."""
    monkeypatch.setattr(EnginePlayer, "installed", None)

    def connect(player=f"{network}:8", timed=False, answers=math.inf, **keys):
        settings, heard = EngineSettings(player=player, **keys), []
        process = PlayerProcess(Here(answers), lambda: EnginePlayer.install(settings), timed)
        engine = Engine(process, heard.append)

        def send(*lines):
            heard.clear()
            for line in lines:
                engine.hear(line)
            return heard.copy()

        return send

    return connect


def test_a_whole_game_has_the_moves_of_the_spec(client, network):
    send, own = client(), api.load_player(f"{network}:8", board="7x5k5", device="cpu")
    rival, moves = api.load_player("rules:ordered", board="7x5k5"), []
    assert send("RECTSTART 7,5") == ["OK"]
    while own.result(moves) is None:
        moves.append(rival.move(moves))
        answer = send(f"turn {'abcdefg'.index(moves[-1][0])}, {5 - int(moves[-1][1])}")
        if own.result(moves) is not None:
            assert "game is over" in answer[0]
            break
        x, y = map(int, answer[0].split(","))
        assert f"{'abcdefg'[x]}{5 - y}" == own.move(moves)
        moves.append(own.move(moves))
    assert len(moves) >= 9


@pytest.mark.parametrize("answers", [0, 2, math.inf], ids=["loading", "thinking", "ready"])
def test_it_wins_and_blocks_whether_or_not_the_player_is_ready(client, network, answers):
    send = client(str(network), timed=True, answers=answers)
    assert send("START 9", "INFO timeout_turn 20") == ["OK"]
    *remarks, move = send("BOARD", *THREAT, *FOUR, "DONE")
    assert move == "4,3" and len(remarks) == (answers < math.inf)
    assert all(remark.startswith("MESSAGE") for remark in remarks)
    assert send("BOARD", *THREAT, "0,0,1", "DONE")[-1] == "6,4"


@pytest.mark.usefixtures("client")
def test_start_waits_for_the_player_where_the_client_allows_it(network, monkeypatch):
    monkeypatch.setenv("AZERO_START_SECONDS", "180")
    settings, loaded = EngineSettings(player=str(network)), []
    with ThreadPoolExecutor(1) as pool:
        process = PlayerProcess(pool, lambda: EnginePlayer.install(settings), timed=True)
        Engine(process, lambda _: loaded.append(EnginePlayer.installed._seat)).hear("START 6")
    assert str(loaded[0][0].board) == "6x6k4"


def test_k_is_the_checkpoints_for_its_size_and_else_five(client):
    three = ["BOARD", "0,3,1", "1,3,1", "2,3,1", "0,0,2", "5,5,2", "5,0,2", "DONE"]
    four = ["BOARD", *FOUR, "DONE"]
    send = client()
    assert send("START 6", *three) == ["OK", "3,3"]
    assert "game is over" in send(*four)[0]
    assert send("START 7", *four) == ["OK", "4,3"]
    assert "line of 5 does not fit" in send("START 4")[0]
    assert client("minimax", k=3)("START 3", "BOARD", "0,0,2", "DONE") == ["OK", "1,1"]


@pytest.mark.parametrize("rule", [1, 2, 4, 8, 9])
def test_another_rule_gets_an_error_in_place_of_a_move(client, rule):
    send = client()
    assert send(f"INFO rule {rule}", "START 9") == ["OK"]
    for request in (["BEGIN"], ["TURN 1,1"], ["BOARD", "1,1,2", "DONE"]):
        assert send(*request) == [f"ERROR azero plays freestyle (INFO rule 0), not rule {rule}."]
    assert send("INFO rule 0", "BOARD", *FOUR, "DONE") == ["4,3"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["TURN 6,0"], "6,0 is taken"),
        (["TURN 6,4"], "6,4 is taken"),
        (["TURN 9,0"], "off the board"),
        (["TURN -1,0"], "off the board"),
        (["TURN a1"], "Write TURN X,Y"),
        (["BEGIN"], "empty board"),
        (["TAKEBACK 8,8"], "nothing to take back"),
        (["BOARD", "1,1,1", "1,1,2", "DONE"], "1,1 is taken"),
        (["BOARD", "1,1,3", "DONE"], "not 3"),
        (["BOARD", "1,1", "2,2,1", "DONE"], "Write X,Y,OWNER"),
        (["START 27"], "a side is at most 26"),
        (["START"], "Write START SIZE"),
    ],
)
def test_a_bad_command_gets_one_error_and_changes_nothing(client, lines, message):
    send = client()
    assert send("START 9", "BOARD", *THREAT, "DONE") == ["OK", "6,4"]
    (answer,) = send(*lines)
    assert answer.startswith("ERROR") and message in answer
    assert send("TAKEBACK 6,4", "TURN 0,8") == ["OK", "6,4"]


def test_restart_and_commands_out_of_place(client):
    send = client()
    for lines in (["BEGIN"], ["RESTART"], ["BOARD", "1,1,1", "DONE"]):
        assert send(*lines) == ["ERROR there is no board yet. Send START first."]
    assert send("YXSTOP", "INFO folder C:\\a b", "INFO", "INFO rule x") == [
        "UNKNOWN command YXSTOP"
    ]
    first = send("START 9", "BEGIN")
    assert send("RESTART", "BEGIN") == first


def test_the_quick_move_wins_or_else_hands_over_no_win():
    game, rng = game_of("7x5k4"), np.random.default_rng(0)
    states = random_positions(game, rng.integers(6, 30, 60), rng).states
    for state, moves in zip(states, api.Game.rule_moves(game, states), strict=True):
        mine = 1 + game.to_move(state)
        stones = {c: 1 + (stone != mine) for c, stone in enumerate(state[:35].tolist()) if stone}
        grid = Grid(game.board, stones)
        assert not grid.is_won(4) and moves[grid.quick_move(4)]


def plan_under(**limits):
    clock = Clock()
    for key, milliseconds in limits.items():
        clock.note(key, milliseconds)
    return clock.plan(0)


def test_a_plan_keeps_every_limit():
    for turn in (1, 30, 1000, 30_000):
        stop, answer = plan_under(timeout_turn=turn, timeout_match=0, time_left=0)
        assert turn / 5000 < stop < answer < turn / 1000
    assert plan_under(timeout_turn=0).stop == 0
    assert plan_under() == plan_under(timeout_match=0, time_left=2**31 - 1) == (1, math.inf)
    assert plan_under(timeout_turn=5000, timeout_match=90_000, time_left=100).answer < 0.05
    assert plan_under(timeout_turn=5000, time_left=-3) == (0, 0)


def test_the_longest_game_fits_a_match_clock_that_is_never_reported():
    clock, spent = Clock(), 0
    clock.note("timeout_match", 10_000)
    first = clock.plan(0)
    for _ in range(113):
        spent += (seconds := clock.plan(0).answer)
        clock.spend(seconds)
    assert 5 < spent < 10
    clock.restart()
    assert clock.plan(0) == first


def test_pbrain_speaks_only_the_protocol_and_its_own_process_stays_light():
    code = """if True:
        import atexit, sys
        from azero.cli.main import pbrain as main
        atexit.register(lambda: print({"numpy", "hydra"} & set(sys.modules), file=sys.stderr))
        main()
    """
    lines = ["\ufeffABOUT", "", "x" * 9000, "START 15", "BOARD", *FOUR, "DONE", "END", "BEGIN"]
    sent = "\r\n".join(lines).encode()
    done = subprocess.run([sys.executable, "-c", code], input=sent, capture_output=True)
    about, unknown, *rest = done.stdout.decode().splitlines()
    assert about.startswith('name="azero", version="') and unknown.startswith("UNKNOWN")
    assert (rest, done.returncode, done.stderr.strip()) == (["OK", "4,3"], 0, b"set()")


def test_a_bad_key_ends_it_while_the_client_is_silent():
    reader, writer = os.pipe()
    with os.fdopen(reader) as stdin, os.fdopen(writer, "w"):
        command = [*AZERO, "engine", "playr=rules"]
        done = subprocess.run(command, stdin=stdin, capture_output=True, text=True, timeout=180)
    assert done.returncode == 2 and done.stdout.startswith("ERROR")
    assert "Did you mean player?" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("player", "message"),
    [("othello6", "for in_a_row, not othello"), ("engine:x", "already"), ("gone", "unknown")],
)
def test_a_player_that_cannot_be_an_engine(player, message):
    with pytest.raises(api.InputError, match=message):
        EnginePlayer(EngineSettings(player=player))


def test_it_plays_in_the_arena(azero, network):
    spec = "engine:" + shlex.join([*AZERO, "engine", f"player={network}"])
    limits = ["engine.turn_ms=30", "engine.grace_seconds=180", "workers=1", "games=2"]
    azero("arena", f"players=[{spec},random]", "boards=[6x6k4]", "out=o", *limits)
    assert results("o")["matches"][0]["games"] == 2
