"""The public Python interface, and its page in the manual."""

import dataclasses
import json
import re
import shutil
import subprocess
import sys

import pytest

import azero as api
from azero.base.settings import unflatten
from tests.helpers import EXAMPLES, ROOT, TINY, results

PAGE = (ROOT / "docs/reference/api.md").read_text("utf-8")


class Answering(api.Agent):
    def __init__(self, answer):
        self.answer = answer

    def act(self, game, states, rng, history=None):
        states[:] = 7  # only its own copy
        return self.answer


def script(code, folder):
    (folder / "script.py").write_text(code)
    done = subprocess.run([sys.executable, "script.py"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_public_names_are_those_of_the_manual():
    cells = re.findall(r"^\| (`.*?) \|", PAGE.split("## All names")[1], re.M)
    assert sorted(re.findall(r"`(\w+)`", " ".join(cells))) == sorted(api.__all__) == dir(api)
    assert [getattr(api, name).__name__ for name in api.__all__] == api.__all__
    assert not hasattr(api, "AgentFactory")


def test_importing_and_help_load_nothing_heavy(tmp_path):
    code = """if True:
        import sys
        import azero
        from azero.cli.main import run
        assert run(["--help"]) == 0
        assert not {"torch", "numba", "numpy"} & set(sys.modules)
    """
    script(code, tmp_path)


@pytest.mark.parametrize("example", re.findall(r"```python\n(.*?)```", PAGE, re.S), ids=range(5))
def test_the_manuals_examples_run(example, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "work"))
    monkeypatch.setattr(sys, "path", [*sys.path])
    exec(example, {})
    assert capfd.readouterr().out


def test_a_players_answers(trained):
    with api.load_player(trained, board="4x3k3") as player:
        assert str(player.game.board) == "4x3k3"
        assert player.move("a1 d3 a2") == player.move(["A1", "d3", "a2"], seconds=0) == "a3"
        view = player.evaluate("a1 d3 a2 d2")
        assert (view.move, view.value, view.line) == ("a3", 1, ["a3"])
        assert next(iter(view.policy)) == "a3" and len(view.policy) == 8
        assert sum(view.policy.values()) == pytest.approx(1)
        assert [player.result(moves) for moves in ([], "a1 d3 a2 d2 a3")] == [None, 1]
    assert api.load_player("random", game="connect4").evaluate("4453").value is None


def test_a_match_is_the_arenas(azero, trained):
    spec, keys = f"{trained}:4", {"games": 10, "seed": 3, "search": "gumbel"}
    typed = [f"{key}={value}" for key, value in keys.items()]
    more = ["boards=[4x3k3]", "workers=1", "verdict=false", "out=o"]
    azero("arena", f"players=[{spec},rules]", *typed, *more)
    loaded = api.load_player(spec, board="4x3k3", search="gumbel")
    loaded.move()
    for result in (
        api.play_match(spec, "rules", board="4x3k3", **keys),
        api.play_match(loaded, "rules", games=10, seed=3, workers=2),
    ):
        found = json.loads(json.dumps(dataclasses.asdict(result)))
        assert found | {"seconds": 0} == results("o")["matches"][0] | {"seconds": 0}


def test_a_config_changes_key_by_key(tmp_path):
    config = api.TrainConfig(game="connect4", boards=("5x4",), net={"blocks": 1}, run_dir=tmp_path)
    values = config.changed(net={"channels": 4}, search="puct").to_dict()
    assert (values["net"]["blocks"], values["net"]["channels"]) == (1, 4)
    assert (values["search"]["name"], values["game"]["name"]) == ("puct", "connect4")
    assert (values["boards"], values["run_dir"]) == (["5x4"], str(tmp_path))
    assert config.to_dict()["net"]["channels"] != 4
    own = config.changed(game="hex.Hex")
    assert own.to_dict()["game"] == {"_target_": "hex.Hex", "name": None}
    assert own.changed(game="othello").to_dict()["game"] == {"_target_": None, "name": "othello"}


def test_a_plain_script_trains_and_plays_its_own_game(tmp_path):
    pairs = (key.split("=") for key in [*TINY, "budget.iterations=1", "probe.every=0"])
    keys = unflatten({k: int(v) if v.isdigit() else v for k, v in pairs})
    code = f"""{(EXAMPLES / "hex.py").read_text()}
import azero, pytest
config = azero.TrainConfig(game=Hex, boards=["4x4"], gate={{"enabled": False}}).changed(**{keys})
folder = azero.train(config)
with pytest.raises(azero.InputError, match="only code that you name"):
    azero.load_player(folder)
player = azero.load_player(f"{{folder}}:2", game=Hex)
assert player.move() in player.evaluate().policy
assert azero.play_match(player, "random", games=2).draws == 0
assert azero.play_match("random", "random", game=Hex(azero.Board(3, 5))).board == "3x5"
"""
    script(code, tmp_path)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.load_player("minmax"), "Did you mean minimax"),
        (lambda: api.load_player(Answering), "is no player"),
        (lambda: api.load_player("rules", serach="puct"), "Did you mean search"),
        (lambda: api.load_player("rules", game="shogi"), "unknown game shogi"),
        (lambda: api.load_player("rules").move("a1 a1"), "move 2, 'a1'"),
        (lambda: api.load_player("rules").move("a1 b1 a2 b2 a3"), "ends the game"),
        (lambda: api.load_player("rules").move(seconds=-1), "from 0"),
        (lambda: api.load_player(Answering([0])).move("a3"), "illegal action 0"),
        (lambda: api.load_player(Answering([-1])).evaluate(), "illegal action -1"),
        (lambda: api.play_match(Answering(None), "rules"), "one integer for each"),
        (lambda: api.play_match("rules", "rules", games=0), "games=0"),
        (lambda: api.play_match(api.load_player("rules"), "rules", board="4x4"), "Load it with"),
        (lambda: api.TrainConfig(budget={"hours": 1}), "unknown key budget.hours"),
        (lambda: api.train({}), "takes a TrainConfig"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(api.InputError, match=message):
        call()
