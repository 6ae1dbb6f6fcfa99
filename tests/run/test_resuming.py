"""A stored run is no dead end, and takes no setting silently."""

import shutil
from pathlib import Path

import pytest
import yaml

from azero.base.errors import AzeroError, InputError
from azero.config.given import Given
from azero.config.resolve import resolve
from azero.run.state import State
from tests.helpers import TINY, row_count

SMALL = ["train", *TINY, "gate=off", "probe.every=0", "budget.iterations=1", "run_dir=r"]


def stored():
    return yaml.safe_load(Path("r/config.yaml").read_text())


def test_a_files_value_counts_even_if_it_is_the_default(azero):
    Path("experiment").mkdir()
    Path("experiment/mine.yaml").write_text("seed: 5")
    azero(*SMALL, "experiment=mine")
    Path("experiment/mine.yaml").write_text("seed: 0")
    assert "seed=0 contradicts" in azero(*SMALL, "experiment=mine", status=2).err


def test_a_run_without_an_iteration_takes_new_settings(azero, monkeypatch):
    def fail(*arguments):
        raise AzeroError("out of memory")

    with monkeypatch.context() as patch:
        patch.setattr("azero.run.train.run_iterations", fail)
        azero(*SMALL, "game=connect4", "seed=7", status=1)
        assert "only the settings given now" in azero(*SMALL, "game=in_a_row", status=1).err
        azero(*SMALL, "seed=3", status=1)
    azero("train", "run_dir=r", "trainer.batch_size=8", "net.channels=4", "workers=1")
    settings = stored()
    assert (settings["trainer"]["batch_size"], settings["net"]["channels"]) == (8, 4)
    assert (settings["seed"], settings["boards"], row_count("r")) == (3, ["3x3k3"], 1)
    assert "contradicts" in azero("train", "run_dir=r", "net.channels=8", status=2).err


def test_a_run_goes_on_after_its_opponent_moved(azero, trained):
    shutil.copy(trained / "best.safetensors", "old.safetensors")
    azero(*SMALL, "probe.opponents=[old.safetensors:0]")
    again = ["train", "run_dir=r", "budget.iterations=2", "workers=1"]
    assert "contradicts" in azero(*again, "probe.opponents=[rules]", status=2).err
    Path("old.safetensors").rename("new.safetensors")
    assert "give its new place" in azero(*again, status=2).err
    assert "is gone" in azero(*again, "probe.opponents=[new.safetensors:0]").err
    assert (stored()["probe"]["opponents"], row_count("r")) == (["new.safetensors:0"], 2)


def test_a_truncated_checkpoint_is_named_and_spoils_no_ladder(azero, trained):
    shutil.copytree(trained, "r")
    cut = Path("r/checkpoints/000002.safetensors")
    cut.write_bytes(cut.read_bytes()[:-50])
    assert f"{cut} is damaged" in azero("train", "run_dir=r", "workers=1").err
    ladder = ["players=[r:0]", "ladder=true", "against=[random]", "boards=[3x3]", "games=2"]
    out = azero("arena", *ladder, "verdict=false", "workers=1").out
    assert "r@3" in out and "r@2" not in out


def test_a_run_that_starts_anew_is_measured_against_its_new_start(azero, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("azero.run.evaluation.judge.probe", interrupt)
        azero(*SMALL, "probe.every=1", "game=connect4", status=130)
    azero(*SMALL, "game=hex", "seed=1")
    azero(*SMALL, "game=hex", "seed=1", "run_dir=fresh")
    assert (
        Path("r/initial.safetensors").read_bytes() == Path("fresh/initial.safetensors").read_bytes()
    )


def test_the_evaluator_may_change(azero):
    azero(*SMALL)
    azero(*SMALL, "budget.iterations=2", "selfplay.evaluator=torch")
    azero(*SMALL, "budget.iterations=3")
    assert stored()["selfplay"]["evaluator"] == "torch"


@pytest.fixture
def restart(trained, monkeypatch):
    """Resolve start after start of a run that began on CUDA. Give each one's device and runtime."""
    state = State.load(trained)[0]
    selfplay = state.config.selfplay.changed(evaluator="mixed").model_dump()
    state.config = state.config.changed(device="cuda", selfplay=selfplay)

    def restart_(best, **typed):
        def resolve_device(name):
            if name == "cuda" != best:
                raise InputError("there is no GPU.")
            return best if name == "auto" else name

        monkeypatch.setattr("azero.config.resolve.resolve_device", resolve_device)
        state.settings = resolve(Given.of(typed), state.settings)
        return state.config.device, state.config.selfplay.evaluator

    return restart_


def test_a_run_goes_back_to_its_gpu_unless_the_user_moved_it(restart):
    assert restart("cpu") == restart("cpu") == restart("cpu", device="auto") == ("cpu", "int8")
    assert restart("cuda") == ("cuda", "mixed")
    assert restart("cuda", device="cpu") == restart("cuda") == ("cpu", "int8")


def test_an_evaluator_that_was_set_stays_on_any_device(restart):
    typed = {"selfplay.evaluator": "onnx"}
    assert restart("cuda", **typed) == ("cuda", "onnx")
    assert restart("cpu") == restart("cpu", **typed) == ("cpu", "onnx")
    assert restart("cuda") == ("cuda", "onnx")
