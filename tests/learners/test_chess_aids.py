"""The from-to head, material as a target, and games that start from an endgame."""

import numpy as np
import pytest
import torch

import azero as api
from azero.base.arrays import stream
from azero.games.notation import Notation
from azero.games.positions import random_positions
from azero.games.records.reader import read_position
from azero.games.trajectory import Samples, Trajectory, policy_columns
from azero.inference.load import load_evaluator
from azero.learners.alphazero.replay.files import read_replay_file
from azero.learners.alphazero.training.batch import Batches
from azero.net.checkpoint import Checkpoint, shipped
from azero.net.heads.from_to import listed_logits
from azero.net.heads.material import Material
from azero.net.heads.value import blended_outcome
from azero.net.networks import load_weights, new_network
from tests.helpers import TINY, AlphaZeroRun, game_of, json_lines

GAME = game_of("8x8", "chess")


@pytest.mark.parametrize("board", ["8x8", "5x5"])
def test_training_and_search_score_each_move_by_its_own_cells(board):
    game = game_of(board, "chess")
    checkpoint = Checkpoint.load(shipped()["chess"])
    network = load_weights(new_network(checkpoint.network, game, 0), checkpoint.weights)
    states = random_positions(game, np.arange(0, 160, 4), stream(0)).states
    actions = game.listing(states).actions
    with torch.no_grad():
        ends = network(torch.from_numpy(game.encode_batch(states, True)))["ends"]
    in_training = listed_logits(ends, *torch.tensor(np.array(game.move_ends))[:, actions])
    in_search, _ = load_evaluator(checkpoint, game, "cpu").answer(states, actions=actions)
    for row, column in np.argwhere(actions >= 0):
        state, action = states[row], actions[row, column]
        cells = ends[row].numpy()[:: -1 if game.to_move(state) else 1].reshape(game.board.cells, -1)
        source, target = cells[list(game.move_cells(state, action))]
        kind = "qnbr".index(game.move_name_in(state, action)[4:])
        due = source[:16] @ target[16:32] / 4 + target[32] + source[33 + kind]
        assert [in_training[row, column], in_search[row, column]] == pytest.approx(
            [due] * 2, abs=0.01
        )


def test_the_head_also_runs_in_8_bits():
    states = random_positions(GAME, np.arange(128) % 30, stream(0)).states
    evaluator = load_evaluator(Checkpoint.load(shipped()["chess"]), GAME, "cpu", "onnx")
    assert evaluator.quantise(states) is None and evaluator.runtime == "int8"


def test_a_listed_batch_has_the_policy_of_a_dense_one_also_in_a_mirror():
    rng = stream(0)
    states = random_positions(GAME, np.arange(32), rng).states
    actions = GAME.listing(states).actions[:, ::-1]
    weights = rng.random(actions.shape) * (actions >= 0)
    samples = Samples(states=states, value=np.zeros(32), **policy_columns(actions, weights))
    batches = Batches(GAME, AlphaZeroRun())
    arrays = batches.encode(batches.draw(samples, np.arange(32), np.ones(32), rng))
    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
    dense, listed = batches.on_device(tensors), batches.listed_on_device(tensors)
    due = dense.policy.gather(1, listed.actions.clamp(min=0)) * listed.legal
    assert listed.policy.shape[1] < 200 and torch.allclose(listed.policy, due)


def trajectory(moves, result, search_value=0.0):
    states = read_position(moves, Notation(GAME)).states()
    samples = Samples(
        states=states[:-1, : GAME.stored_length],
        mover=GAME.listing(states[:-1]).player,
        search_value=np.full(len(states) - 1, search_value, np.float32),
    )
    return Trajectory(GAME, samples, states[-1], np.array([result, -result], np.float32), 1)


def test_material_enters_the_value_and_a_later_mate_is_worth_less():
    mate = trajectory("k7/8/8/1K6/8/8/8/7R w - - 0 1 Kb6 Kb8 Rh8", 1)
    assert blended_outcome(mate, 1.0).tolist() == [1, -1, 1]
    rook = 0.8 * 5 / 8
    due = [rook + (1 - rook) * 0.9**plies for plies in (3, 2, 1)]
    assert blended_outcome(mate, 1.0, 0.1) == pytest.approx([due[0], -due[1], due[2]])


def test_a_resignation_counts_for_what_the_search_saw():
    resigned = trajectory("k7/8/8/1K6/8/8/8/7R b - - 0 1 Kb8", 1, search_value=-0.5)
    assert blended_outcome(resigned, 1.0).tolist() == [-1]
    assert blended_outcome(resigned, 1.0, 0.1) == pytest.approx([-0.5])


def test_the_material_head_learns_what_is_left_after_an_exchange():
    targets = Material().targets(trajectory("e4 d5 exd5 Qxd5", 0))["material"]
    pawn = 0.8 / 4 * 0.25
    assert targets == pytest.approx([0.75**2 * pawn, -0.75 * pawn, pawn, 0])


@pytest.mark.parametrize("recipe", ["default", "alphazero"])
def test_one_network_learns_all_boards_with_the_aids_or_with_none(azero, tmp_path, recipe):
    settings = "experiment=chess", "boards=[5x5,6x6,8x8]", "selfplay.jobs=3", "probe.every=0"
    tiny = [key for key in TINY if not key.startswith(("selfplay.jobs", "probe", "gate"))]
    azero("train", *tiny, *settings, f"recipe={recipe}", "budget.iterations=1", "run_dir=run")
    run = api.load_run("run")
    aided = recipe == "default"
    aids = ["net.features", "net.material", "search.forced_moves", "selfplay.material_share"]
    assert [bool(run.settings[key]) for key in [*aids, "selfplay.endgames"]] == [aided] * 5
    (metrics,) = json_lines("run/metrics.jsonl")
    assert ("loss/material" in metrics) == aided and "loss/wdl" in metrics
    boards = read_replay_file(tmp_path / "run" / "replay" / "000001.npz")
    firsts = [samples["states"][samples["ply"] == 0][:, :25] for samples in boards.values()]
    assert any((np.count_nonzero(cells, axis=1) < 8).any() for cells in firsts) == aided


def test_a_pgn_warms_a_network_up_and_muzero_does_without_the_aids(azero, tmp_path):
    (tmp_path / "fool.pgn").write_text("1. f3 e5 2. g4 Qh4# 0-1")
    settings = *TINY, "game=chess", "budget.iterations=1", "probe.every=0", "gate=off"
    azero("train", *settings, "warmup.records=[fool.pgn]", "run_dir=warm")
    assert json_lines("warm/metrics.jsonl")[0]["warmup/positions"] == 4
    azero("train", *settings, "learner=muzero", "boards=[5x5]", "run_dir=model")
    assert "loss/material" not in json_lines("model/metrics.jsonl")[0]
