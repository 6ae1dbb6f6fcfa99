"""A game with a final count: its targets, its outputs, and the score in search."""

import numpy as np
import onnx
import pytest
import yaml

import azero as api
from azero.games.go.rules import Go
from azero.inference.load import load_evaluator
from azero.inference.onnx.live_traces import some_states
from azero.net.checkpoint import Checkpoint
from azero.search.game_model import GameModel
from azero.search.search import Search
from azero.search.settings import SearchConfig
from tests.games.test_go import after, position
from tests.helpers import TINY, game_of, json_lines, results, state_of

GO = [*TINY, "game=go", "boards=[5x5]", "game.komi=2", "gate=off", "probe.every=0"]


def test_a_run_learns_the_count_and_keeps_its_komi(azero, tmp_path):
    azero("train", *GO, "budget.iterations=2", "run_dir=r")
    azero("train", "run_dir=r", "budget.iterations=3")
    assert {"loss/ownership", "loss/score"} <= json_lines("r/metrics.jsonl")[-1].keys()
    checkpoint, game = Checkpoint.load(tmp_path / "r"), Go(api.Board(7, 6), komi=2)
    assert checkpoint.about.game.komi == 2

    states = some_states(game, 128)
    exact = load_evaluator(checkpoint, game, "cpu", "torch").foreseen_count(states)
    for runtime, tolerance in ("onnx", 1e-3), ("winograd", 1e-3), ("int8", 0.05):
        evaluator = load_evaluator(checkpoint, game, "cpu", runtime, states.copy)
        count = evaluator.foreseen_count(states)
        assert evaluator.runtime == runtime and count.ownership.shape == (128, 6, 7)
        assert count.ownership == pytest.approx(exact.ownership, abs=tolerance)
        assert count.score == pytest.approx(exact.score, abs=42 * tolerance)

    azero("export", "player=r", "out=go.onnx")
    ports = [port.name for port in onnx.load("go.onnx").graph.output]
    assert ports == ["logits", "value", "score", "ownership"]
    said = azero("arena", "players=[r:2,rules]", "games=2", "workers=1", "out=a").out
    assert "score weight 0.2" in said and json_lines("a/games.jsonl")[0]["komi"] == 2


def test_the_targets_are_the_movers_share_of_the_final_board(azero):
    azero("train", *GO, "budget.iterations=1", "run_dir=r")
    with np.load("r/replay/000001.npz") as stored:
        columns = {key.rpartition("/")[2]: stored[key] for key in stored}
    signs = 1 - 2 * columns["mover"]
    leads = columns["ownership"].sum((1, 2)) - 2 * signs
    assert columns["counted"].all()
    assert 25 * columns["score"] == pytest.approx(leads, abs=1e-4)
    assert np.array_equal(np.sign(leads), columns["outcome"])


def test_the_plain_recipe_uses_no_count(azero, tmp_path):
    azero("train", *GO, "recipe=alphazero", "budget.iterations=1", "run_dir=r")
    assert "loss/ownership" not in json_lines("r/metrics.jsonl")[-1]
    assert yaml.safe_load((tmp_path / "r/config.yaml").read_text())["search"]["score_weight"] == 0


def test_search_values_a_finished_game_by_its_margin():
    game, state = position(".XO.. .XO.. .XO.. .XO.. .XO..", to_move=0, komi=0.5)

    def level(states):
        return np.zeros((len(states), game.actions), np.float32), np.zeros(len(states), np.float32)

    for weight, due in (0.0, 1), (0.5, 0.5 + 0.5 * np.tanh(5.5 / 25 / 0.3)):
        config = SearchConfig(name="puct", simulations=64, score_weight=weight)
        found = Search(GameModel(game, level, config), config).run(after(game, state, "pass")[None])
        assert found.actions[0] == game.pass_action
        assert found.roots[0].child(game.pass_action).values[1] == pytest.approx(due)


def test_other_games_have_no_komi_and_no_count(azero):
    assert "no komi" in azero("arena", "players=[rules]", "game.komi=1", status=2).err
    for keys in ["game=connect4"], ["game=othello", "net.final_count=false"]:
        said = azero("train", *keys, "loss.score_weight=1", "--cfg").err
        assert "no effect where no final count is learned" in said
    assert not azero("train", "game=othello", "loss.score_weight=1", "--cfg").err


def test_othello_learns_its_count_by_default_and_meets_networks_that_did_not(azero):
    command = ["train", *TINY, "game=othello", "boards=[6x6]", "budget.iterations=2"]
    azero(*command, "run_dir=counting")
    azero(*command, "net.final_count=false", "run_dir=plain")
    counting, plain = (json_lines(f"{run}/metrics.jsonl")[-1] for run in ("counting", "plain"))
    assert counting.keys() - plain.keys() == {"loss/ownership", "loss/score"}
    azero("arena", "players=[counting:4,othello6:4]", "games=2", "workers=1", "out=o")
    assert "score weight" not in results("o")["matches"][0]["searches"][0]

    game = game_of("4x4", "othello")
    ownership, score = game.final_count(state_of(game, "b1"))
    assert ownership[0, :3, 1].tolist() == [1, 1, 1] and score.tolist() == [3]
    refused = azero("train", *TINY, "net.final_count=true", status=2)
    assert "in_a_row has no final count" in refused.err
