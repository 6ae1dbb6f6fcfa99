import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from azero.base.errors import AzeroError, InputError
from azero.games.positions import random_positions
from azero.inference import device
from azero.inference.load import load_evaluator
from tests.helpers import TINY, fresh_checkpoint, game_of, json_lines
from tests.net.networks import OnlyExtras, checkpoint_of


def some_states(game, count, seed=0):
    rng = np.random.default_rng(seed)
    return random_positions(game, rng.integers(0, 5, count), rng).states


@pytest.mark.parametrize("board", ["3x3", "3x7", "26x26k5"])
def test_one_network_evaluates_every_size(board):
    game = game_of(board)
    evaluator = load_evaluator(fresh_checkpoint(game_of("4x4")), game, "cpu", "onnx")
    states = some_states(game, 50)
    logits, values = evaluator(states)
    assert logits.shape == (50, game.actions) and (abs(values) <= 1).all()
    assert np.allclose(evaluator(states[-1:])[0], logits[-1:], atol=1e-5)


def lively(game):
    """A network whose blocks are not the identity, as those of a fresh one are."""
    checkpoint, rng = fresh_checkpoint(game), np.random.default_rng(0)
    weights = {k: w + rng.normal(0, 0.1, w.shape) for k, w in checkpoint.weights.items()}
    return replace(checkpoint, weights={k: w.astype(np.float32) for k, w in weights.items()})


GAMES = [game_of("7x4k4"), game_of("7x6", "connect4"), game_of("6x6", "othello")]


@pytest.mark.parametrize("game", GAMES, ids=lambda game: game.name)
@pytest.mark.parametrize(
    ("runtime", "error"), [("onnx", 1e-5), ("winograd", 1e-4), ("int8", 0.15), ("mixed", 0.05)]
)
def test_every_runtime_agrees_with_torch(game, runtime, error):
    checkpoint, states = lively(game), some_states(game, 500)
    exact = load_evaluator(checkpoint, game, "cpu", "torch")(states)
    evaluator = load_evaluator(
        checkpoint, game, "cpu", runtime, some_states(game, 128, seed=1).copy
    )
    assert evaluator.runtime == runtime and exact[0].std() > 0.1
    for own, true in zip(evaluator(states), exact, strict=True):
        assert abs(own - true).max() < error and abs(own - true).mean() < error / 8


def test_int8_gives_way_to_fp32_where_it_would_be_far_off():
    game = game_of("7x4k4")
    checkpoint, states = lively(game), some_states(game, 64)
    assert load_evaluator(checkpoint, game, "cpu", "int8", states[:8].copy).runtime == "onnx"
    checkpoint.weights["stem.bias"][0] = 300  # one huge channel leaves no levels for the others
    for name in ("tower.0.first", "policy"):
        checkpoint.weights[f"{name}.weight"][:, 0] = 0
    checkpoint.weights["policy.weight"] *= 10
    assert load_evaluator(checkpoint, game, "cpu", "int8", states.copy).runtime == "onnx"


def test_int8_spends_no_levels_on_what_a_relu_hides():
    game = game_of("7x4k4")
    checkpoint, states = lively(game), some_states(game, 128)
    checkpoint.weights["tower.0.second.bias"][0] = -300
    evaluator = load_evaluator(checkpoint, game, "cpu", "int8", states.copy)
    exact = load_evaluator(checkpoint, game, "cpu", "torch")(states)[0]
    assert evaluator.runtime == "int8" and abs(evaluator(states)[0] - exact).mean() < 0.02


@pytest.mark.parametrize("runtime", ["onnx", "torch"])
def test_weights_of_another_shape_are_refused(runtime):
    game = game_of("3x3")
    checkpoint = fresh_checkpoint(game)
    checkpoint.weights["policy.bias"] = np.zeros(2, np.float32)
    with pytest.raises(InputError, match=r"policy\.bias has shape"):
        load_evaluator(checkpoint, game, "cpu", runtime)


@pytest.mark.parametrize("runtime", ["onnx", "int8", "winograd", "torch"])
@pytest.mark.parametrize("output", ["logits", "value"])
def test_a_network_that_gives_nan_does_not_play(runtime, output):
    game = game_of("4x4")
    checkpoint, states = checkpoint_of("NanLater", game, output=output), some_states(game, 64)
    evaluator = load_evaluator(checkpoint, game, "cpu", runtime, states.copy)
    assert np.isfinite(evaluator(game.start_batch(1))[0]).all()
    with pytest.raises(AzeroError, match="NanLater gives NaN or infinite outputs on 4x4"):
        evaluator(states)


def test_a_network_may_mask_illegal_moves():
    game = game_of("4x4")
    states = some_states(game, 64)
    evaluator = load_evaluator(checkpoint_of("Masking", game), game, "cpu", "int8", states.copy)
    logits = evaluator(states)[0]
    assert evaluator.runtime == "int8" and np.isfinite(logits).all()
    assert np.array_equal(logits > -1e9, game.survey(states).moves)


@pytest.mark.parametrize("runtime", ["onnx", "int8", "winograd"])
def test_a_game_may_have_only_extra_actions(runtime):
    game = OnlyExtras(game_of("3x3").board)
    checkpoint, states = checkpoint_of(None, game), some_states(game, 64)
    evaluator = load_evaluator(checkpoint, game, "cpu", runtime, states.copy)
    logits = evaluator(states)[0]
    assert evaluator.runtime == runtime and logits.shape == (64, 2)
    assert np.allclose(
        logits, load_evaluator(checkpoint, game, "cpu", "torch")(states)[0], atol=0.05
    )


def test_onnx_runtime_loads_with_its_telemetry_off(tmp_path):
    env = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    (tmp_path / "onnxruntime.py").write_text(  # a stand-in, so that a failure reports nothing
        "import os, sys\nsys.exit(42 * (os.environ.get('ORT_DISABLE_TELEMETRY') == '1'))"
    )
    command = [sys.executable, "-c", "import azero.inference.onnx.evaluator"]
    assert subprocess.run(command, cwd=tmp_path, env=env).returncode == 42


@pytest.mark.cuda
@pytest.mark.parametrize("runtime", ["torch", "mixed"])
def test_a_gpu_agrees_with_the_cpu(runtime):
    game = game_of("8x8k5")
    checkpoint, states = lively(game), some_states(game, 64)
    on_cpu = load_evaluator(checkpoint, game, "cpu", "onnx")(states)
    on_gpu = load_evaluator(checkpoint, game, device.resolve_device("auto"), runtime)(states)
    error = 2e-2 if runtime == "mixed" else 1e-4
    assert all(np.allclose(a, b, atol=error) for a, b in zip(on_cpu, on_gpu, strict=True))


@pytest.mark.cuda
def test_a_gpu_trains_and_resumes(azero):
    for iterations in (3, 12):
        azero("train", *TINY, "device=auto", "run_dir=r", f"budget.iterations={iterations}")
    rows = json_lines("r/metrics.jsonl")
    assert len(rows) == 12 and rows[-1]["loss/total"] < rows[0]["loss/total"]
