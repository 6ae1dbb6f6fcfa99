"""What release 1 did, stored or documented still holds. Never rewrite these fixtures."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import azero as api
from azero.base.settings import flatten
from azero.cli.train import COMMAND
from tests.helpers import ROOT, json_lines, row_count, untimed_rows

RELEASE = ROOT / "tests/fixtures/release1"
SETTINGS = yaml.safe_load((RELEASE / "settings.yaml").read_text())
RETUNED = {
    *("search.simulations", "search.candidates", "search.c_scale", "optimizer.weight_decay"),
    *("selfplay.opening_plies", "optimizer.lr", "gate.share"),
    *("replay.start", "replay.growth", "trainer.reuse"),
}
"""The defaults of training that CHANGELOG.md lists as changed."""
RETUNED_IN_PLAY = {"search.leaves", "search.c_puct", "search.fpu_reduction"}
RETUNED_IN_CONNECT4 = {"net.channels", "selfplay.games", "trainer.bf16", "probe.every"}


def assert_kept(now, then, retuned):
    if (
        "experiment" in now and "seconds" not in now
    ):  # a run holds its own learner's keys, and takes those of the others
        assert then.keys() <= COMMAND.settings().flat().keys()
        then = {key: value for key, value in then.items() if key in now}
        assert len(then) > 35
    assert then.keys() <= now.keys()
    assert {key for key in then if now[key] != then[key]} <= retuned
    assert all(type(now[key]) is type(then[key]) for key in retuned & RETUNED & then.keys())


def shown(azero, *command):
    """Return a command's settings as they were asked for, before any follows from the game."""
    if command[0] == "train":
        return COMMAND.check(COMMAND.read(command[1:])).flat()
    return flatten(yaml.safe_load(azero(*command, "--cfg", "job").out))


SEARCHES = [row for row in json_lines(RELEASE / "searches.jsonl") if "leaves" not in row["search"]]
"""Several leaves at once depend on the virtual loss, which a release may tune."""


@pytest.mark.parametrize("stored", SEARCHES, ids=lambda stored: stored["player"])
def test_the_shipped_networks_give_the_same_answers(stored):
    assert_same_answers(stored)


def assert_same_answers(stored):
    """Give it the changelog's keys for the earlier search."""
    given = stored["search"] if isinstance(stored["search"], dict) else {"name": stored["search"]}
    search = {"leaves": 1, "quantise": False, "lcb": 0}
    search |= {"c_puct": 1.5, "fpu_reduction": 0.2} | given
    player = api.load_player(stored["player"], search=search, device="cpu")
    for then in stored["answers"]:
        now = player.evaluate(then["position"])
        assert (now.move, " ".join(now.line)) == (then["move"], then["line"])
        assert now.value == pytest.approx(then["value"], abs=1e-3)
        weights = {move: now.policy[move] for move in then["policy"]}
        assert weights == pytest.approx(then["policy"], abs=1e-3)


@pytest.mark.parametrize("command", SETTINGS["defaults"])
def test_every_key_keeps_its_name_and_its_default(azero, command):
    then = SETTINGS["defaults"][command]
    now = shown(azero, command, *(["seed=0"] if command == "play" else []))
    assert_kept(now, then, RETUNED if command == "train" else RETUNED_IN_PLAY)


@pytest.mark.parametrize("overrides", SETTINGS["train"])
def test_every_choice_sets_what_it_did(azero, overrides):
    then = SETTINGS["defaults"]["train"] | SETTINGS["train"][overrides]
    now = shown(azero, "train", *overrides.split())
    retuned = RETUNED | RETUNED_IN_CONNECT4 if "connect4" in overrides else RETUNED
    if overrides.startswith(("game=", "boards=")):  # tic-tac-toe's budget is its own
        retuned = retuned | {"budget.iterations"}
    assert_kept(now, then, retuned)


@pytest.mark.parametrize("name", ["two_boards", "q_learning", "reinforce", "ppo"])
def test_a_run_folder_resumes_and_keeps_its_metrics(azero, name):
    shutil.copytree(RELEASE / "runs" / name, "r")
    before = untimed_rows("r")
    result = azero("train", "run_dir=r", f"budget.iterations={len(before) + 1}")
    assert not result.err and row_count("r") == len(before) + 1
    if name == "two_boards":
        assert yaml.safe_load(Path("r/config.yaml").read_text())["optimizer"]["name"] == "adamw"
    *earlier, last = untimed_rows("r")
    assert earlier == before and before[-1].keys() - last.keys() <= {
        key for key in before[-1] if key.startswith("gate/")
    }


def test_a_script_from_the_manual_runs(tmp_path):
    for name in ("hex", "transformer"):
        shutil.copy(RELEASE / f"manual/{name}.txt", tmp_path / f"{name}.py")
    pages = [(RELEASE / f"manual/{page}.txt").read_text() for page in ("api", "learners")]
    own_parts = """
import hex, transformer
azero.check_game(hex.Hex(azero.Board(4, 4)))
own = dict(game=hex.Hex, net=transformer.Transformer)
config = config.changed(loss=transformer.SharpnessLoss, summary_games=0, probe={"every": 0}, **own)
config = config.changed(selfplay={"games": 8}, gate={"enabled": False}, run_dir="own")
print("own move:", azero.load_player(azero.train(config), **own).move())
"""
    Path(tmp_path, "script.py").write_text("\n".join([*pages, own_parts]))
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("a3\n") and "own move: " in done.stdout
