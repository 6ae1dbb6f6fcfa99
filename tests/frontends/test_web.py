"""The server, without a browser."""

import http.client
import itertools
import json
import re
import signal
import socket
import subprocess
import sys
import threading

import numba
import pytest

from azero.agents.baselines import MctsAgent
from azero.base.cancel import Cancelled
from azero.frontends.web.app import short_labels
from azero.frontends.web.server import listen
from tests.frontends import brittle
from tests.helpers import ROOT, fresh_checkpoint, game_of, start

START = {"game": "in_a_row", "board": "3x3"}


@pytest.fixture
def client(app_for):
    return app_for().test_client()


def post(client, route, status=200, **question):
    response = client.post(f"/api/{route}", json=START | question)
    assert response.status_code == status, response.text
    return response.json


def test_the_command_serves_the_page_until_ctrl_c():
    with start("play", "ui=web", "port=0", "player=random", stdout=subprocess.PIPE) as process:
        try:
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stdout.readline())[1])
            connection = http.client.HTTPConnection("127.0.0.1", port)
            connection.request("GET", "/")
            assert b"<title>Play" in connection.getresponse().read()
            connection.close()
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130 and not process.stderr.read()


def test_it_listens_on_loopback_only(app_for):
    with listen(app_for(), 0) as server:
        assert server.socket.getsockname()[0] == "127.0.0.1"


def test_a_busy_port_gets_a_short_error(azero):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        error = azero("play", "ui=web", "player=random", f"port={port}", status=2).err
    assert error == f"azero: port {port} is in use. Give another, or port=0 for a free one.\n"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:9000", "Origin": "http://127.0.0.1:9000"}, 200),
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:81"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(client, headers, status):
    responses = [client.get(path, headers=headers) for path in ("/", "/static/main.js")]
    responses.append(client.post("/api/position", json=START, headers=headers))
    for response in responses:
        assert response.status_code == status
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("body", "kind", "status"),
    [
        (json.dumps(START), "text/plain", 415),
        ("[" * 50_000, "application/json", 400),
        (json.dumps(START | {"board": 3}), "application/json", 400),
        (json.dumps(START | {"board": "99x99"}), "application/json", 400),
        (json.dumps(START | {"position": "b2 b2"}), "application/json", 400),
        (json.dumps(START | {"position": " " * 200_000}), "application/json", 413),
    ],
    ids=["a form", "nested", "a number", "too wide", "illegal", "too long"],
)
def test_a_bad_request_is_refused_in_words(client, body, kind, status):
    response = client.post("/api/position", data=body, content_type=kind)
    assert response.status_code == status and response.json["error"]


def test_a_request_cannot_name_a_path_a_command_a_class_or_a_budget(app_for, tmp_path):
    own, trace = tmp_path / "own.safetensors", tmp_path / "ran"
    fresh_checkpoint(game_of("3x3")).save(own)
    client = app_for(f"{own}:2").test_client()
    assert post(client, "move", player="player")["move"]
    engine = f"engine:{sys.executable} -c \"open('{trace}', 'w')\""
    for player in (str(own), f"{own}:2", engine, "mcts:100000", "tictactoe:100000", "against"):
        for route in ("move", "analysis"):
            post(client, route, 400, player=player)
    assert "not on offer" in post(client, "table", 400, game="tests.toys.Pile")["error"]
    assert not trace.exists()


def test_each_table_offers_the_players_that_fit(app_for):
    client = app_for(str(ROOT / "tests/fixtures/format1/q_learning.safetensors")).test_client()
    tables = [{}, {"board": "8x8k5"}, {"game": "othello", "board": "8x8"}]
    views = [post(client, "table", **table) for table in tables]
    small, large, othello = ({player["id"] for player in view["players"]} for view in views)
    assert [view["favourite"] for view in views] == ["player", "gomoku8", "othello8"]
    assert {"player", "minimax", "tictactoe"} <= small and "othello6" not in small
    assert "gomoku8:0" in large and not {"player", "minimax"} & large
    assert {"othello6", "random"} <= othello and "gomoku8" not in othello


@pytest.mark.parametrize(
    ("position", "win", "value"), [("a1 a2 b1 b2", "c1", 1), ("a1 a2 b1 b2 a3", "c2", -1)]
)
def test_an_analysis_is_told_from_the_first_players_side(client, position, win, value):
    legal = [move["name"] for move in post(client, "position", position=position)["legal"]]
    seen = post(client, "analysis", position=position, player="tictactoe")
    assert seen["visits"]["value"] == value and [move["name"] for move in seen["line"]] == [win]
    assert seen["visits"]["policy"][legal.index(win)] == 1
    assert (
        seen["prior"] == post(client, "analysis", position=position, player="tictactoe:0")["prior"]
    )
    assert sum(seen["prior"]["policy"]) == pytest.approx(1, abs=1e-3)


def test_a_player_shows_only_what_it_has(client):
    assert post(client, "analysis", player="tictactoe:0")["visits"] is None
    assert post(client, "analysis", player="mcts:400")["prior"] is None
    over = post(client, "move", 400, player="random", position="a1 a2 b1 b2 c1")
    assert "already over" in over["error"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [({}, "the solver, forced moves and softening 2"), ({"recipe": "alphazero"}, "no aids")],
)
def test_a_player_searches_as_the_page_says(app_for, settings, words):
    client = app_for("tictactoe:8", **settings).test_client()
    players = {player["id"]: player for player in post(client, "table")["players"]}
    assert players["player"]["search"] == f"8 simulations of puct with {words}"
    assert players["tictactoe"]["search"] == f"64 simulations of puct with {words}"
    seen = post(client, "analysis", position="a1 b2 c3 a3", player="player")  # c1 blocks and forks
    assert (seen["visits"]["value"] == 1) == (not settings)  # only a proof gives exactly 1


@pytest.mark.parametrize("exits", [False, True])
def test_a_fault_in_the_users_game_names_its_line(app_for, monkeypatch, exits):
    client = app_for(**brittle.GAME).test_client()
    monkeypatch.setattr(brittle.Brittle, "fails_at", 8)
    monkeypatch.setattr(brittle.Brittle, "exits", exits)
    game = {"game": brittle.GAME["game"]["_target_"], "player": "mcts:400"}
    line = "brittle.py, line 18" if exits else "KeyError: 'no such stone' (brittle.py, line 19)"
    for route, position in [("position", "a3 a3"), ("move", "a3"), ("analysis", "a3")]:
        error = post(client, route, 400, position=position, **game)["error"]
        assert error.startswith("Brittle.step") and line in error
    assert post(client, "position", position="a3", **game)["mover"] == 1


def test_a_search_holds_up_nobody_and_ends_when_its_asker_leaves(app_for, monkeypatch):
    started, abandoned, act = threading.Event(), threading.Event(), MctsAgent.act

    def watched(*arguments):
        started.set()
        try:
            return act(*arguments)
        except Cancelled:
            abandoned.set()
            raise

    monkeypatch.setattr(MctsAgent, "act", watched)
    app, question = app_for("mcts:100000", board="26x26k5"), START | {"board": "26x26k5"}
    with listen(app, 0) as server:
        threading.Thread(target=server.handle_request).start()
        slow = http.client.HTTPConnection("127.0.0.1", server.port)
        body = json.dumps(question | {"player": "player"})
        slow.request("POST", "/api/move", body, {"Content-Type": "application/json"})
        assert started.wait(180)
        assert post(app.test_client(), "move", player="random", **question)["move"]
        assert not abandoned.is_set()
        slow.close()
        assert abandoned.wait(180)


def test_the_page_can_learn_that_kernels_are_compiling(client):
    heard = []

    class Asker(numba.core.event.Listener):
        def on_start(self, event):
            heard.append(client.get("/api/delay").json["delay"])

        def on_end(self, event):
            pass

    with numba.core.event.install_listener("numba:compile", Asker()):
        numba.njit(lambda: 1)()
    assert "Compiling" in heard[0]


def test_long_names_keep_what_tells_them_apart():
    grid = itertools.product(
        ["sweep-20260101-120000", "sweep-20260101-120001"], [0.01, 0.001], [1, 10]
    )
    names = [f"runs/{at}/trainer.learning_rate={rate},seed={seed}:64" for at, rate, seed in grid]
    assert len(set(short_labels(names).values())) == 8
    assert [*short_labels([*names[:2], "rules"]).values()] == ["…seed=1:64", "…seed=10:64", "rules"]
    assert short_labels(names[::2][:2])[names[0]] == "…rate=0.01…"
