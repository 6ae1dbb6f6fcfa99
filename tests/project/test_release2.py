"""What release 2 did, stored or documented still holds. Never rewrite these fixtures."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import azero as api
from tests.helpers import ROOT, json_lines, row_count, untimed_rows
from tests.project.test_release1 import assert_same_answers

RELEASE = ROOT / "tests/fixtures/release2"
RUNS = json.loads((RELEASE / "runs.json").read_text())
SWEEP = """net.blocks=1 net.channels=4 search.simulations=4 trainer.batch_size=16 selfplay.jobs=1
    selfplay.games=4 selfplay.moves=4 gate=off probe.every=0 search=gumbel,puct boards=[3x3]
    +search.leaves=1 summary_games=0 workers=1 wandb.mode=disabled budget.iterations=1"""


@pytest.fixture
def manual(azero, monkeypatch):
    """Put the users' classes, as the release's manual taught them, into the working folder."""
    monkeypatch.syspath_prepend(Path.cwd())
    for path in RELEASE.glob("manual/*.txt"):
        shutil.copy(path, f"{path.stem}.py")
        monkeypatch.setitem(sys.modules, path.stem, None)
        del sys.modules[path.stem]


@pytest.mark.parametrize(
    "stored", json_lines(RELEASE / "searches.jsonl"), ids=lambda stored: stored["player"]
)
def test_the_shipped_networks_give_the_same_answers(stored):
    assert_same_answers(stored)


@pytest.mark.parametrize("name", RUNS)
def test_a_run_plays_as_it_did_and_resumes(azero, manual, name):
    shutil.copytree(RELEASE / "runs" / name, "r")
    stored = RUNS[name]
    if "policy" in stored:
        code = dict(word.split("=") for word in stored["code"])
        answer = api.load_player("r:0", net={"_target_": code.get("net._target_")}).evaluate()
        assert answer.value == pytest.approx(stored["value"], abs=1e-4)
        assert answer.policy == pytest.approx(stored["policy"], abs=1e-4)

    before = untimed_rows("r")
    result = azero("train", "run_dir=r", "budget.iterations=3", "workers=1", *stored["code"])
    assert "edited" not in result.err and row_count("r") == 3
    *earlier, last = untimed_rows("r")
    assert earlier == before and last.keys() >= before[-1].keys()
    assert last["replay/window"] > before[-1]["replay/window"]


def test_a_sweep_finds_the_folders_that_the_release_gave_it(azero):
    azero("train", "-m", *SWEEP.split())
    index = Path("runs/sweep-f050829f/jobs.json")
    assert json.loads(index.read_text()) == json.loads((RELEASE / "jobs.json").read_text())
