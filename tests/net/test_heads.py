"""Heads attach to every trunk, learn their targets, and are never dropped in silence."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import azero as api
from azero.learners.alphazero.replay.files import read_replay_file
from azero.net.checkpoint import Checkpoint
from tests.helpers import EXAMPLES, TINY, assert_same_run, json_lines, stopped_after

SHORT = [*TINY, "budget.iterations=2", "gate=off", "probe.every=0"]
OTHELLO = ["game=othello", "boards=[6x6]"]
NETWORKS = "tests.net.networks"
ECHO = f"{NETWORKS}.Echo"
AS_VALUE = "+net.extra_heads.output=value"


def losses(folder):
    row = json_lines(f"{folder}/metrics.jsonl")[-1]
    return {key.removeprefix("loss/") for key in row if key.startswith("loss/")} - {"total"}


@pytest.mark.parametrize(
    "subject",
    ["boards=[4x4]", "game=othello boards=[6x6]", "game=go boards=[5x5]"],
)
def test_the_built_in_class_by_name_trains_to_the_defaults_weights(azero, subject):
    azero("train", *SHORT, *subject.split(), "run_dir=default")
    azero("train", *SHORT, *subject.split(), "net._target_=azero.ResidualNet", "run_dir=named")
    default, named = (Checkpoint.load(Path(name)).weights for name in ("default", "named"))
    assert default.keys() == named.keys()
    assert all(np.array_equal(default[name], named[name]) for name in default)


def test_a_users_trunk_gets_every_head(azero):
    trunk = f"net={NETWORKS}.Trunk"
    azero("train", *SHORT, *OTHELLO, trunk, "net.extra_heads=[wdl]", "run_dir=r")
    assert losses("r") == {"policy", "value", "ownership", "score", "wdl"}
    assert "move" in azero("analyze", "player=r:4", trunk).out


def test_a_network_that_cannot_take_a_head_says_so(azero):
    command = ["train", *SHORT, *OTHELLO]
    whole = f"net={NETWORKS}.Whole"
    assert "gives no ownership and score" in azero(*command, whole, "run_dir=a").err
    assert not Checkpoint.load(Path("a")).about.learned_count
    assert "cannot attach" in azero(*command, whole, "net.extra_heads=[wdl]", status=2).err
    forgetful = f"net={NETWORKS}.Forgetful"
    assert "drops the output" in azero(*command, forgetful, "net.extra_heads=[wdl]", status=2).err


def test_win_draw_loss_learns_the_outcomes_and_enters_the_value(azero):
    head = "net.extra_heads=[wdl]", "+net.extra_heads.value_share=1"
    azero("train", *SHORT, "boards=[3x3]", *head, "run_dir=r")
    samples = read_replay_file(Path("r/replay/000001.npz"))["3x3k3"]
    assert np.array_equal(np.array([1, 0, -1])[samples["wdl"]], samples["outcome"])

    player = api.load_player("r:0")
    planes = torch.from_numpy(player.position("b2").planes[None])
    win, _, loss = api.load_network(player)(planes)["wdl"].softmax(dim=1)[0].tolist()
    assert player.evaluate("b2").value == pytest.approx(win - loss, abs=1e-4)


def test_a_run_with_a_head_repeats_across_a_stop_and_workers(azero):
    command = ["train", *SHORT, "boards=[4x4]", "net.extra_heads=[wdl]", "budget.iterations=3"]
    command.append("+net.extra_heads.weight=0.5")
    azero(*command, "run_dir=calm")
    with stopped_after(1):
        azero(*command, "run_dir=stopped", status=130)
    assert (
        "contradicts"
        in azero(*command, "+net.extra_heads.weight=1", "run_dir=stopped", status=2).err
    )
    azero("train", "run_dir=stopped", "net.extra_heads=[wdl]", "workers=2")
    assert_same_run("calm", "stopped")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("net.extra_heads=[wld]", "each should be wdl"),
        ("net.extra_heads=[wdl] +net.extra_heads.wieght=1", "unknown key"),
        ("net.extra_heads=[wdl,wdl]", "Add a head once"),
        ("net.extra_heads=[wdl] game=tests.toys.Wager boards=[1x1]", "played for points"),
        (f"net.extra_heads=[{NETWORKS}.Hoarding]", "Hoarding holds layers"),
        (f"net.extra_heads=[wdl,{ECHO}] +net.extra_heads.Echo.output=wdl", "a second output"),
        (f"net.extra_heads=[{ECHO}] {AS_VALUE} +net.extra_heads.offset=5", "Echo gives a value"),
        (f"net={NETWORKS}.Unpadded", "turns [3, 3] into [2, 3]"),
        ("net.extra_heads=[wdl] init_from=tictactoe net.blocks=2 net.channels=32", "init_from out"),
        ("net.extra_heads=[azero.Puct]", "azero.Puct"),
    ],
)
def test_a_bad_head_is_refused(azero, overrides, message):
    assert message in azero("train", *SHORT, *overrides.split(), status=2).err


def test_a_users_head_trains_and_is_imported_only_when_named(azero, monkeypatch):
    shutil.copy(EXAMPLES / "sharpness.py", ".")
    monkeypatch.syspath_prepend(Path.cwd())
    head = "net.extra_heads=[sharpness.Sharpness]"
    azero("train", *SHORT, "boards=[4x4]", head, "run_dir=r")
    assert losses("r") == {"policy", "value", "sharpness"}
    del sys.modules["sharpness"]
    assert head in azero("analyze", "player=r:0", status=2).err
    assert head in azero("train", "run_dir=r", status=2).err
    assert "sharpness" not in sys.modules
    assert "move" in azero("analyze", "player=r:0", head).out
    del sys.modules["sharpness"]
