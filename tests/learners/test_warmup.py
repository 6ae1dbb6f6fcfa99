"""The supervised start from game records, and what is refused before a run starts."""

from pathlib import Path

import pytest

import azero as api
from azero.games.records.reader import read_games
from azero.learners.alphazero.warmup import _trajectory
from azero.net.checkpoint import Checkpoint
from azero.net.heads.count import FinalCount
from tests.helpers import TINY, game_of, json_lines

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


WALLS = "".join(f";B[e{row}];W[f{row}]" for row in "abcdefghi")


@pytest.mark.parametrize(
    ("properties", "lead"),
    [
        ("KM[6.5]RE[B+2.5]", 2.5),
        ("KM[10.5]RE[W+0.5]", -1.5),  # counted by territory
        ("KM[10.5]", -1.5),
        ("KM[6.5]RE[B+20.5]", None),
        ("KM[6.5]RE[W+R]", None),
    ],
)
def test_a_warm_up_learns_only_a_count_that_agrees_with_its_record(tmp_path, properties, lead):
    path = tmp_path / "game.sgf"
    path.write_text(f"(;GM[1]SZ[9]{properties}{WALLS};B[];W[be];B[];W[])")  # b5 is dead
    (record,) = read_games(path, game_of("9x9", "go"))
    targets = FinalCount().targets(_trajectory(record))
    assert targets["counted"].all() == (lead is not None)
    if lead:
        assert targets["score"][0] * 81 == pytest.approx(lead)
        assert targets["ownership"][0, 4, 1] == 1


def test_a_move_that_only_a_laxer_ko_rule_allows_is_not_learned(azero):
    cycle = ";B[ch];W[ah];B[di];W[bh];B[bi];W[ee];B[ai];W[ci];B[bi];W[ge]"
    Path("game.sgf").write_text(f"(;GM[1]SZ[9]RE[B+R]{cycle})")
    azero(*RUN, "game=go", "warmup.records=[game.sgf]", "budget.iterations=1", "run_dir=r")
    assert json_lines("r/metrics.jsonl")[0]["warmup/positions"] == 9
