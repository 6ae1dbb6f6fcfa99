"""The ideas in the docs: each changes the run, and repeats across workers and restarts."""

import contextlib
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import azero as api
from azero.cli.main import run
from azero.net.checkpoint import Checkpoint
from tests.helpers import EXAMPLES, TINY, assert_same_run, json_lines, stopped_after

IDEAS = EXAMPLES / "ideas"
NAMES = sorted(path.stem for path in IDEAS.glob("*.py"))
SMALL = [*TINY, "boards=[4x4k3]", "budget.iterations=4", "probe.every=0"]
MORE = {"dqn": ["+learner.games=4", "+learner.steps=2"], "reanalyse": ["+replay.positions=32"]}
IN_WORKERS = {"go_exploit", "curiosity", "uncertainty", "league"}
"""Workers are slow to start, so only the ideas that send them state, a head or a player get two."""
STATELESS = ("contempt", "greedy_backup", "power_mean", "regularised_policy")
"""These rules keep nothing between iterations. That of `uncertainty` is resumed."""


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("baseline") / "run"
    with contextlib.chdir(IDEAS):
        assert run(["train", "experiment=baseline", *SMALL, f"run_dir={folder}"]) == 0
    return Checkpoint.load(folder / "latest.safetensors").weights


@pytest.mark.parametrize("name", NAMES)
def test_an_idea_changes_the_run_and_repeats_exactly(azero, baseline, name):
    shutil.copytree(IDEAS, ".", dirs_exist_ok=True)
    command = ["train", f"experiment={name}", *SMALL, *MORE.get(name, [])]
    azero(*command, "run_dir=calm")
    weights = Checkpoint.load(Path("calm/latest.safetensors")).weights
    assert not np.array_equal(weights["stem.weight"], baseline["stem.weight"])
    if name in STATELESS:
        return
    with stopped_after(2):
        azero(*command, "run_dir=stopped", status=130)
    azero(*command, "run_dir=stopped", f"workers={2 if name in IN_WORKERS else 1}")
    assert_same_run("calm", "stopped")


@pytest.mark.parametrize("name", NAMES)
def test_an_idea_is_short_and_uses_public_names_only(name):
    code = (IDEAS / f"{name}.py").read_text()
    assert len(code.splitlines()) <= (130 if name == "dqn" else 70)
    assert set(re.findall(r"\bazero\.(\w+)", code)) <= set(api.__all__)
    assert "from azero" not in code
    assert not re.findall(r"(?<!self)\._[a-z]\w*", code)


def test_katagos_methods_train_on_go(azero):
    shutil.copy(EXAMPLES / "go/katago.py", ".")
    go = ["train", *TINY, "game=go", "boards=[5x5]", "budget.iterations=2", "gate=off"]
    reply = [f"{part.lower()}._target_=katago.Reply{part}" for part in ("Net", "Targets", "Loss")]
    azero(*go, "probe.every=0", *reply, "run_dir=reply")
    assert json_lines("reply/metrics.jsonl")[-1]["loss/reply"] > 0
    surprise = "selfplay._target_=katago.Surprise", "targets._target_=katago.SurpriseTargets"
    azero(*go, "probe.every=0", *surprise, "net._target_=katago.PoolingNet", "run_dir=pooled")
    assert Checkpoint.load(Path("pooled/latest.safetensors")).weights["whole_board.weight"].any()
    with np.load("pooled/replay/000001.npz") as stored:
        weights = stored["5x5/weight"]
    assert weights.mean() == pytest.approx(1, abs=1e-3) and weights.std() > 0.01
