"""`review=`, without a browser."""

import json
import shutil
from pathlib import Path

import pytest

from azero import load_player, load_run
from azero.frontends.web import review
from tests.frontends.test_web import START, post
from tests.helpers import ROOT, fresh_checkpoint, game_of, results

SAVED = START | {"match": 0, "first": "a", "second": "b", "result": 0, "moves": "b2"}
OTHELLO = {"game": {"name": "othello"}}


def test_a_long_match_lists_its_first_games(app_for, tmp_path, monkeypatch):
    monkeypatch.setattr(review, "MAX_GAMES", 2)
    (tmp_path / "games.jsonl").write_text(f"{json.dumps(SAVED)}\n\n" * 3)
    client = app_for(review=tmp_path).test_client()
    assert client.get("/api/offer").json["matches"][0]["played"] == 3
    assert client.get("/api/saved/0").json == [SAVED] * 2
    assert client.get("/api/saved/1").status_code == 404


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "there is no file"),
        ("", "holds no games"),
        (json.dumps(SAVED) + "\n{", "line 2 is not a saved game"),
        (json.dumps(SAVED | {"moves": "b2 b2"}), "line 1: move 2, 'b2'"),
        ("Dear reader", "azero reads:"),
        (json.dumps(SAVED | {"game": "Hex"}), "game=MODULE.Hex board=3x3"),
    ],
    ids=["missing", "empty", "cut", "illegal", "prose", "custom"],
)
def test_a_bad_file_of_games_gets_a_short_error(azero, content, complaint):
    if content is not None:
        Path("games.jsonl").write_text(content)
    assert complaint in azero("play", "ui=web", "player=random", "review=.", status=2).err


@pytest.mark.parametrize(
    ("text", "settings", "table", "moves"),
    [
        ("Piskvorky 15x15, 11:11, 0\n8,8,0\n9,8,10\n-1\n", {}, "in_a_row 15x15k5", "h8 i8"),
        ("(;FF[4]GM[4]SZ[9];B[ee];W[aa])", {}, "in_a_row 9x9k5", "e5 a9"),
        ("(;FF[4]GM[4]SZ[9];B[ee])", {"board": "9x9k4"}, "in_a_row 9x9k4", "e5"),
        ('[Black "A"]\n[White "B"]\n1. F5 D6 2. C3\n', {}, "othello 8x8", "f5 d6 c3"),
        ("F5D6\r\n", OTHELLO, "othello 8x8", "f5 d6"),
        ("4453 -2\n", {"game": {"name": "connect4"}}, "connect4 7x6k4", "4 4 5 3"),
    ],
    ids=["psq", "sgf", "sgf with k", "pgn", "joined", "scored"],
)
def test_the_fields_files_open(app_for, tmp_path, text, settings, table, moves):
    (tmp_path / "games").write_text(text)
    client = app_for(None, review=tmp_path / "games", **settings).test_client()
    (game,) = client.get("/api/saved/0").json
    assert (f"{game['game']} {game['board']}", game["moves"]) == (table, moves)


def test_an_arena_folder_of_release_1_opens_with_both_its_boards(app_for):
    client = app_for(review=ROOT / "tests/fixtures/release1/arena").test_client()
    assert [match["board"] for match in client.get("/api/offer").json["matches"]] == [
        "3x3k3",
        "5x5k5",
    ]
    assert [game["opening_plies"] for game in client.get("/api/saved/1").json] == [2, 2]


def test_a_board_that_was_set_up_can_be_played_on(app_for, tmp_path):
    (tmp_path / "boards.csv").write_text("x,x,b,o,o,b,b,b,b\n")
    client = app_for(review=tmp_path / "boards.csv").test_client()
    assert client.get("/api/saved/0").json[0]["set_up"]
    assert post(client, "move", start=[0, 0], player="minimax")["move"] == "c3"
    assert post(client, "position", start=[0, 0], position="c3")["result"] == 1
    assert "another board" in post(client, "position", 400, start=[0, 0], board="4x4")["error"]
    assert "no such saved game" in post(client, "position", 400, start=[0, 1])["error"]


def test_a_run_shows_its_newest_games_and_its_own_network(app_for, trained):
    client = app_for(None, review=trained).test_client()
    match, listed = client.get("/api/offer").json["matches"][0], client.get("/api/saved/0").json
    games = load_run(trained).games
    newest = [g for g in games if (g.iteration, g.board) == (games[-1].iteration, match["board"])]
    assert [(g["moves"].split(), g["result"]) for g in listed] == [
        (g.moves, g.result) for g in newest
    ]
    view = post(client, "table", board=match["board"], saved=[0, 0])
    assert view["saved"]["adviser"] == "player" and "latest" in view["players"][0]["name"]


def test_the_view_is_that_of_the_player_under_review(app_for, azero, tmp_path, monkeypatch):
    fresh_checkpoint(game_of("3x3")).save(tmp_path / "own.safetensors")
    match = ["players=[minimax,own.safetensors:8]", "games=2", "verdict=false", "workers=1"]
    azero("arena", *match, "search.solver=false", "search.forced_moves=false", "out=runs/duel")
    own = load_player("own.safetensors:0", device="cpu").evaluate()
    monkeypatch.chdir(tmp_path / "runs")
    client = app_for(None, review=Path("duel")).test_client()
    saved = post(client, "table", saved=[0, 0])["saved"]
    reviewed = saved["players"][1]
    assert (reviewed["name"], reviewed["id"]) == ("own.safetensors:8", saved["adviser"])
    assert reviewed["search"] == "8 simulations of puct with softening 2"
    prior = post(client, "analysis", player=saved["adviser"])["prior"]
    legal = [move["name"] for move in post(client, "position")["legal"]]
    assert prior["policy"] == pytest.approx([own.policy[name] for name in legal], abs=1e-4)


def test_a_file_starts_no_program_and_imports_no_class(app_for, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("trap.py").write_text("open('ran', 'w')")
    names = {"first": "engine:touch ran", "second": "tictactoe:8:search=trap.Rule"}
    Path("games.jsonl").write_text(json.dumps(SAVED | names))
    client = app_for(None, review=tmp_path).test_client()
    saved = post(client, "table", saved=[0, 0])["saved"]
    assert "may not start programs" in saved["players"][0]["absent"]
    assert "trust=trap.Rule" in saved["players"][1]["absent"] and saved["adviser"] == "tictactoe"
    for player in ("saved:0", "saved:1"):
        post(client, "move", 400, player=player)
    assert not Path("ran").exists()


@pytest.mark.parametrize("version", [2, 3])
def test_a_review_shows_the_network_that_played_or_none(azero, app_for, trained, version):
    shutil.copytree(trained, "r")
    shutil.copy("r/checkpoints/000002.safetensors", "r/best.safetensors")
    azero(
        "arena",
        "players=[r:0,rules]",
        "boards=[3x3]",
        "games=2",
        "verdict=false",
        "workers=1",
        "out=o",
    )
    if version == 2:
        stored = results("o")
        del stored["digests"]
        Path("o/results.json").write_text(json.dumps(stored))
    question = {"game": "in_a_row", "board": "3x3k3"}

    def view():
        client = app_for(review=Path("o")).test_client()
        seat = client.post("/api/table", json=question | {"saved": [0, 0]}).json["saved"][
            "players"
        ][0]
        return (
            seat.get("absent")
            or client.post("/api/analysis", json=question | {"player": seat["id"]}).json
        )

    as_played = view()
    shutil.copy("r/latest.safetensors", "r/best.safetensors")
    assert view() == as_played
    Path("r/checkpoints/000002.safetensors").unlink()
    assert "another network now" in view()


def test_a_file_cannot_import_an_agent(app_for, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("trap.py").write_text("raise SystemExit('imported')")
    game = {
        "match": 0,
        "game": "in_a_row",
        "board": "3x3",
        "first": "trap.Agent",
        "second": "rules",
    }
    Path("games.jsonl").write_text(json.dumps(game | {"moves": "b2"}))
    question = {"game": "in_a_row", "board": "3x3k3", "saved": [0, 0]}
    table = app_for(review=tmp_path).test_client().post("/api/table", json=question).json
    assert "add trust=trap.Agent" in table["saved"]["players"][0]["absent"]
