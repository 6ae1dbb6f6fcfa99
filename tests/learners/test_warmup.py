"""The supervised start from game records, and what is refused before a run starts."""

from pathlib import Path

import pytest

import azero as api
from azero.net.checkpoint import Checkpoint
from tests.helpers import TINY, json_lines

pytestmark = pytest.mark.usefixtures("no_reports")
RUN = ["train", *TINY, "gate=off", "probe.every=0"]


def test_a_warm_up_learns_the_records_and_every_later_checkpoint_says_so(azero):
    players = ["players=[minimax]", "against=[minimax]", "verdict=false", "opening_plies=1"]
    azero("arena", *players, "games=60", "workers=1", "wandb.mode=disabled", "out=o")
    records = ["warmup.records=[o/games.jsonl]", "warmup.epochs=15"]
    azero(*RUN, *records, "budget.iterations=1", "run_dir=r")
    (row,) = json_lines("r/metrics.jsonl")
    assert (row["warmup/games"], row["warmup/positions"]) == (60, 60 * 8)
    assert api.load_player("r:0").move("a1") == "b2"  # the only answer that does not lose
    azero(*RUN, "budget.iterations=2", "run_dir=r")
    assert json_lines("r/metrics.jsonl")[1]["selfplay/games"]
    azero(*RUN, "init_from=r", "budget.iterations=1", "run_dir=next")
    assert Checkpoint.load(Path("next")).about.records == ["games.jsonl"]


def test_records_without_results_are_refused(azero):
    Path("open.txt").write_text("a1 b2\n")
    assert "a result" in azero(*RUN, "warmup.records=[open.txt]", "run_dir=r", status=2).err
    assert not Path("r").exists()


@pytest.mark.parametrize(
    ("sizes", "key"),
    [
        ("boards=[26x26k5] selfplay.jobs=4096 selfplay.games=16384", "selfplay.jobs"),
        ("net.blocks=40 net.channels=512", "net.blocks"),
        ("boards=[26x26k5] net.channels=256 trainer.batch_size=65536", "trainer.batch_size"),
    ],
)
def test_what_cannot_fit_is_refused_before_any_work(azero, monkeypatch, sizes, key):
    monkeypatch.setattr("azero.learners.alphazero.memory.memory_bytes", lambda: 16 * 2**30)
    for command in (RUN, ["bench"]):
        error = azero(*command, *sizes.split(), status=2).err
        assert "GB of memory" in error and key in error
