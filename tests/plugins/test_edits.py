"""What the user changes between two starts of a run is never undone in silence."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from azero.net.checkpoint import Checkpoint
from tests.helpers import EXAMPLES, TINY, json_lines, row_count

RUN = ["train", *TINY, "gate=off", "probe.every=0", "run_dir=r"]
STEPS = """
import numpy as np
import azero
from my_marks import MARKS

class Steps(azero.Callback):
    def __init__(self, config):
        super().__init__(config)
        self.marks, self.calls = MARKS, START
        self.secret = np.random.default_rng().random(1)

    def after_iteration(self, run):
        self.calls += 1
        run.log("mark", self.marks[run.iteration - 1])
        run.log({"calls": self.calls, "secret": self.secret[0]})
"""


@pytest.fixture
def save(monkeypatch):
    """Write a module, as if this process had never imported it."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def save_(name, text):
        Path(f"{name}.py").write_text(text)
        for module in [module for module in sys.modules if module.startswith("my_")]:
            del sys.modules[module]

    return save_


def test_a_mended_constructor_holds_and_what_the_run_changed_stays(azero, save):
    command = [*RUN, "budget.iterations=3", "callbacks=[my_steps.Steps]"]
    save("my_steps", STEPS.replace("START", "0"))
    save("my_marks", "MARKS = [1, 2]")
    assert "IndexError" in azero(*command, status=2).err
    save("my_marks", "MARKS = [1, 2, 7]")
    save("my_steps", STEPS.replace("START", "100"))
    assert "my_marks.py, my_steps.py changed after iteration 2" in azero(*command).err
    rows = json_lines("r/metrics.jsonl")
    assert [(row["mark"], row["calls"]) for row in rows] == [(1, 1), (2, 2), (7, 3)]
    assert len({row["secret"] for row in rows}) == 1
    assert "changed" not in azero(*command).err


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("== 0\n", "== 0 if state.any() else np.arange(16) % 15 == 0\n", "illegal now"),
        ("cells + 2, np.int8", "cells + 2, np.int16", "another length or type"),
    ],
)
def test_an_edited_game_stops_a_run_whose_samples_no_longer_fit(azero, save, old, new, complaint):
    source = (EXAMPLES / "hex.py").read_text()
    command = [*RUN, "game=my_hex.Hex", "boards=[4x4]", "selfplay.opening_plies=0"]
    save("my_hex", source)
    azero(*command, "budget.iterations=1")
    save("my_hex", source.replace(old, new))
    error = azero(*command, "budget.iterations=2", status=2).err
    assert "my_hex.py changed" in error and complaint in error and row_count("r") == 1
    save("my_hex", source)
    assert "changed" not in azero(*command, "budget.iterations=2").err


def callback(body):
    head = "import azero, torch\nclass Edit(azero.Callback):\n    def after_iteration(self, run):\n"
    return f"{head}        if run.iteration == 2:\n            {body}"


@pytest.mark.parametrize("average", [0, 32])
def test_a_reset_reaches_the_network_that_is_trained(azero, save, average):
    save("my_edit", callback("run.network.stem.weight.data.fill_(5)"))
    azero(*RUN, "callbacks=[my_edit.Edit]", f"trainer.average={average}", "budget.iterations=4")
    weights = Checkpoint.load(Path("r/latest.safetensors")).weights["stem.weight"]
    assert np.allclose(weights, 5, atol=0.1) and weights.std() > 0


@pytest.mark.parametrize(
    "edit",
    [
        "run.network.tower.append(torch.nn.Conv2d(8, 8, 1))",
        "run.network.stem.bias = torch.nn.Parameter(torch.zeros(8))",
        "run.network.stem.bias.data.fill_(float('nan'))",
    ],
)
def test_an_edit_that_no_run_could_resume_from_is_named(azero, save, edit):
    save("my_edit", callback(edit))
    command = [*RUN, "callbacks=[my_edit.Edit]", "budget.iterations=2"]
    assert "Edit.after_iteration (my_edit.py, line 3)" in azero(*command, status=2).err
    save("my_edit", callback("pass"))
    azero(*command)
    assert row_count("r") == 2


def test_edited_files_of_a_run_are_set_aside(azero, trained):
    shutil.copytree(trained, "r")
    settings = Path("r/config.yaml").read_text().replace("iterations: 4", "iterations: 9")
    Path("r/config.yaml").write_text(settings)
    shutil.copy("r/checkpoints/000001.safetensors", "r/best.safetensors")
    edited = Checkpoint.load(Path("r/latest.safetensors"))
    edited.weights["stem.bias"] = edited.weights["stem.bias"] + 1
    edited.save(Path("r/latest.safetensors"))
    assert "command line: budget.iterations=9" in azero("train", "run_dir=r", "workers=1").err
    assert Path("r/config-edited1.yaml").read_text() == settings
    assert Checkpoint.load(Path("r/latest-edited1.safetensors")).digest() == edited.digest()
    assert not azero("train", "run_dir=r", "workers=1").err


FREEZE = """
import azero

class Freeze(azero.Callback):
    def after_iteration(self, run):
        if run.iteration == 1:
            run.network.stem.requires_grad_(False)
"""


def test_a_frozen_layer_stays_frozen_when_the_run_resumes(azero, save):
    save("my_freeze", FREEZE)
    weights = []
    for iterations in (1, 3):
        azero(*RUN, "callbacks=[my_freeze.Freeze]", f"budget.iterations={iterations}")
        weights.append(Checkpoint.load(Path("r/latest.safetensors")).weights)
    moved = {name: abs(weights[1][name] - weights[0][name]).max() for name in weights[0]}
    assert moved["stem.weight"] < 1e-6 < moved["summary.weight"]
