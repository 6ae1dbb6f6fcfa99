"""The aids to learning, and their switches."""

from pathlib import Path

import pytest
import yaml

import azero as api
from azero.agents.settings import describe_search
from azero.games.catalog import make_games
from azero.learners.alphazero.replay.files import read_replay_file
from tests.helpers import ROOT, TINY, assert_same_run, json_lines, settled, stopped_after


def test_a_curriculum_goes_from_small_to_large_and_resumes(azero):
    command = ["train", *TINY, "boards=[5x5k4,3x3,4x4]", "gate=off"]
    command += ["selfplay.curriculum=0.5", "trainer.decay_from=1"]
    azero(*command, "budget.iterations=6", "run_dir=r")
    azero(*command, "budget.iterations=40", "run_dir=r", "selfplay.curriculum=0.4", status=2)
    azero(*command, "budget.iterations=7", "run_dir=r")
    played = [
        board for path in sorted(Path("r/replay").iterdir()) for board in read_replay_file(path)
    ]
    assert played == ["3x3k3"] * 2 + ["4x4k4"] + ["5x5k4"] * 4
    assert {key for key in json_lines("r/metrics.jsonl")[0] if "elo/" in key} == {"elo/5x5k4"}


def test_int8_self_play_is_the_same_with_one_worker_and_two(azero):
    command = ["train", *TINY, "boards=[5x5k4]", "selfplay.games=32", "budget.iterations=3"]
    for workers in (1, 2):
        azero(*command, "gate=off", f"workers={workers}", f"run_dir=r{workers}")
    assert_same_run("r1", "r2")
    assert json_lines("r1/metrics.jsonl")[-1]["selfplay/fp32_share"] == 0


def test_a_run_with_winograd_repeats_across_a_restart_and_workers(azero):
    own = "selfplay.evaluator=winograd", "trainer.winograd=true"
    command = ["train", *TINY, *own, "boards=[5x5k4]", "budget.iterations=3", "gate=off"]
    azero(*command, "run_dir=calm")
    with stopped_after(1):
        azero(*command, "run_dir=stopped", status=130)
    azero(*command, "run_dir=stopped", "workers=2")
    assert_same_run("calm", "stopped")


def test_the_papers_recipe_has_no_aid_and_learns_from_outcomes(azero):
    command = ["train", *TINY, "experiment=connect4", "budget.iterations=1", "run_dir=r"]
    azero(*command, "recipe=alphazero")
    stored = yaml.safe_load(Path("r/config.yaml").read_text())
    assert stored["search"]["name"] == "puct"
    aids = stored["search"]["solver"], stored["search"]["forced_moves"], stored["net"]["features"]
    assert not any(aids) and not stored["gate"]["enabled"]
    assert set(read_replay_file(Path("r/replay/000001.npz"))["7x6k4"]["value"]) <= {-1, 0, 1}
    assert "which has recipe=alphazero" in azero(*command, "recipe=default", status=2).err


def test_the_command_line_beats_the_recipe(azero):
    shown = azero("train", "search=gumbel", "recipe=alphazero", "net.features=true", "--cfg").out
    settings = yaml.safe_load(shown)
    assert settings["search"]["name"] == "gumbel" and settings["net"]["features"]
    assert not settings["search"]["solver"]


def test_a_recipe_holds_in_python_and_in_the_users_own_file(azero):
    keys = api.TrainConfig(recipe="alphazero", net={"features": True}).to_dict()
    assert (keys["search"]["name"], keys["net"]["features"]) == ("puct", True)
    Path("recipe").mkdir()
    Path("recipe/mine.yaml").write_text("trainer: {average: 7}")
    own = yaml.safe_load(azero("train", "recipe=mine", "--cfg").out)
    assert (own["recipe"], own["trainer"]["average"]) == ("mine", 7)
    whole = azero("train", "recipe=alphazero", "trainer={average:5}", "--cfg").out
    assert yaml.safe_load(whole)["trainer"]["average"] == 5


@pytest.mark.parametrize(
    "name", sorted(p.stem for p in ROOT.glob("conf/experiment/*.yaml") if "classic" not in p.stem)
)
def test_the_plain_recipe_leaves_no_aid_in_any_shipped_experiment(name):
    config = settled(f"experiment={name} recipe=alphazero")
    game, search = make_games(config.game, config.boards)[0], config.search
    assert describe_search(search, 2, game) == "2 simulations of puct with no aids"
    selfplay, trainer, loss = config.selfplay, config.trainer, config.loss
    aids = [
        *(config.net.features, config.net.final_count, loss.ownership_weight, loss.score_weight),
        *(
            selfplay.opening_plies,
            selfplay.curriculum,
            selfplay.resign_below,
            1 - selfplay.td_lambda,
        ),
        *(trainer.symmetries, trainer.average, trainer.bf16, config.replay.by_position),
        *(selfplay.blunder_games, config.replay.forced_weight - 1),
        *(config.gate.enabled, selfplay.evaluator != "onnx"),
    ]
    assert not any(aids)


@pytest.mark.parametrize(
    "overrides",
    [
        "experiment=go9 loss.ownership_weight=0 loss.score_weight=0",
        "experiment=othello8 net.final_count=false",
    ],
)
def test_no_search_heeds_a_score_that_is_not_learned(overrides):
    config = settled(overrides)
    assert "search.score_weight" in config.without_effect(config)


def test_a_plain_network_of_go_plays_without_its_untrained_score(azero, caplog):
    plain = "game=go", "boards=[5x5]", "recipe=alphazero", "probe.every=0", "budget.iterations=1"
    azero("train", *TINY, *plain, "run_dir=r")
    assert "score weight" not in azero("analyze", "player=r:4").out
    asked = azero("analyze", "player=r:4:score_weight=0.3")
    assert "score weight" not in asked.out and "has not learned the score" in caplog.text
