"""The torch module is the only definition of a network: every runtime follows from it."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest
import torch

from azero.games.positions import random_positions
from azero.inference.load import check_runtime, fastest_runtime, load_evaluator
from azero.inference.onnx import live_traces, stored_traces
from azero.inference.onnx.evaluator import fp32_session
from azero.inference.onnx.graph import Session, with_weights
from azero.inference.onnx.int8 import to_int8
from azero.net import resnet
from azero.net.networks import load_weights, new_network
from tests.helpers import ROOT, fresh_checkpoint, game_of
from tests.net import networks
from tests.net.networks import checkpoint_of

GAME = game_of("5x4k4")
STYLES = ["plain", "batch_norm", "pre_activation", "weight_norm", "tied", "scaled", "separable"]
OTHER_STYLES = ["gelu", "squeeze", "group_norm", "circular"]


def states(count, seed=0):
    rng = np.random.default_rng(seed)
    return random_positions(GAME, rng.integers(0, 8, count), rng).states


def module_answers(checkpoint, positions):
    network = new_network(checkpoint.about.network, GAME, 0)
    load_weights(network, checkpoint.weights).eval()
    outputs = network(torch.from_numpy(GAME.encode_batch(positions, True).copy()))
    return [outputs[name].detach().numpy() for name in ("logits", "value")]


def assert_like_module(checkpoint, runtime, really, error, count=100):
    evaluator = load_evaluator(checkpoint, GAME, "cpu", runtime, states(128, seed=1).copy)
    assert evaluator.runtime == really
    positions = states(count)
    for own, true in zip(evaluator(positions), module_answers(checkpoint, positions), strict=True):
        np.testing.assert_allclose(own, true, rtol=0, atol=error)


@pytest.mark.parametrize("style", STYLES + OTHER_STYLES)
def test_a_users_tower_runs_in_every_runtime_of_a_cpu(style, monkeypatch):
    first, second = (checkpoint_of("Tower", GAME, seed, style=style) for seed in range(2))
    assert fastest_runtime(first.about.network, "cpu", [game_of("6x6k4")]) in ("int8", "winograd")
    assert_like_module(first, "onnx", "onnx", 1e-5, count=1)
    monkeypatch.delattr(live_traces, "trace")  # other weights need no new trace
    assert_like_module(second, "onnx", "onnx", 1e-5)
    assert_like_module(second, "int8", "int8", 0.06)
    has_plain_layers = style not in ("separable", "circular")
    assert_like_module(second, "winograd", "winograd" if has_plain_layers else "onnx", 1e-4)


@pytest.mark.parametrize("style", [None, *STYLES])
def test_a_relu_tower_stays_in_8_bits_from_its_input_to_its_heads(style):
    checkpoint = checkpoint_of("Tower", GAME, style=style) if style else checkpoint_of(None, GAME)
    model = to_int8(fp32_session(checkpoint, GAME).model, GAME.encode_batch(states(64), True))[
        0
    ].model(["logits", "value"])
    operations = [node.op_type for node in model.graph.node]
    assert operations.count("QuantizeLinear") == operations.count("DequantizeLinear") == 1
    assert operations.count("QLinearAdd") == 2 and "Conv" not in operations


def test_an_auxiliary_head_is_left_out_of_play():
    checkpoint = checkpoint_of("Ownership", GAME)
    assert_like_module(checkpoint, "int8", "int8", 0.1)
    stored = {own.name for own in fp32_session(checkpoint, GAME).model.graph.initializer}
    assert stored == {f"network.{name}" for name in checkpoint_of(None, GAME).weights}


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("rare_branch", "reads a tensor's values"),
        ("large_batch", "other batches"),
        ("single", "other batches"),
        ("frozen_weight", "or weights"),
        ("operation", "erfinv"),
    ],
)
def test_what_no_trace_can_follow_runs_in_torch_with_a_warning(fault, reason, capfd):
    checkpoint = checkpoint_of("Untraceable", GAME, fault=fault)
    (warning,) = check_runtime(checkpoint, GAME, "cpu", "int8")
    assert "Untraceable runs in torch" in warning and reason in warning
    assert_like_module(checkpoint, "int8", "torch", 1e-5)
    assert not check_runtime(checkpoint, GAME, "cpu", "torch")
    assert tuple(capfd.readouterr()) == ("", "")


@pytest.mark.parametrize("runtime", ["int8", "winograd", "onnx", "mixed", "torch"])
def test_a_sound_network_gets_no_warning(runtime):
    for checkpoint in fresh_checkpoint(GAME), checkpoint_of("Tower", GAME, style="batch_norm"):
        assert not check_runtime(checkpoint, GAME, "cpu", runtime)


@pytest.mark.parametrize(("runtime", "said"), [("int8", "stayed in fp32"), ("winograd", "alone")])
def test_a_network_without_convolutions_stays_in_fp32_with_a_warning(runtime, said):
    checkpoint = checkpoint_of("Perceptron", GAME)
    (warning,) = check_runtime(checkpoint, GAME, "cpu", runtime)
    assert said in warning and "convolution" in warning
    assert_like_module(checkpoint, runtime, "onnx", 1e-5)


def test_code_that_changes_within_a_process_is_traced_again(monkeypatch):
    checkpoint = checkpoint_of("Tower", GAME, style="plain")
    before = load_evaluator(checkpoint, GAME, "cpu", "onnx")(states(9))[1]
    monkeypatch.setattr(networks.Block, "forward", lambda self, x: self.first(x).tanh())
    assert abs(load_evaluator(checkpoint, GAME, "cpu", "onnx")(states(9))[1] - before).max() > 0.01
    assert_like_module(checkpoint, "onnx", "onnx", 1e-5)


def test_a_run_tries_again_to_trace_code_that_has_been_mended(monkeypatch):
    checkpoint = checkpoint_of("Untraceable", GAME, fault="rare_branch")
    assert check_runtime(checkpoint, GAME, "cpu", "onnx")
    monkeypatch.delattr(networks.Untraceable, "trunk")
    assert not check_runtime(checkpoint, GAME, "cpu", "onnx")


PLAY = """
import json, sys
from pathlib import Path
from azero.net.checkpoint import Checkpoint
from azero.inference.load import load_evaluator
import numpy as np

class Start:  # the planes of a position, without compiling a game
    board, actions, action_planes, extra_actions = type("Board", (), {"cells": 20}), 20, 1, 0
    has_final_count, flat_head, has_items, other_values, move_kinds = False, False, False, 0, 0
    start_batch = staticmethod(np.zeros)
    encode_batch = staticmethod(lambda states, features: np.load("planes.npy"))

checkpoint = Checkpoint.load(Path("net.safetensors"))
logits, _ = load_evaluator(checkpoint, Start, "cpu", "onnx")(np.zeros(1))
assert "torch" not in sys.modules
print(json.dumps(logits.tolist()))
"""


def test_an_edit_to_the_built_in_module_changes_what_plays(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "azero", tmp_path / "azero", ignore=shutil.ignore_patterns("*.nb?"))
    checkpoint, position = checkpoint_of(None, GAME), states(1)
    checkpoint.save(tmp_path / "net.safetensors")
    np.save(tmp_path / "planes.npy", GAME.encode_batch(position, True))
    env = os.environ | dict.fromkeys(["XDG_CACHE_HOME", "HOME"], str(tmp_path))

    def played():
        return json.loads(
            subprocess.check_output([sys.executable, "-c", PLAY], cwd=tmp_path, env=env)
        )

    before = played()
    assert np.array_equal(before, load_evaluator(checkpoint, GAME, "cpu", "onnx")(position)[0])
    source = tmp_path / "azero/net/resnet.py"
    source.write_text(source.read_text().replace("self.first(x).relu_()", "self.first(x).tanh()"))
    after = played()
    monkeypatch.setattr(
        resnet.Block, "forward", lambda self, x: (self.second(self.first(x).tanh()) + x).relu()
    )
    assert np.allclose(after, module_answers(checkpoint, position)[0], atol=1e-5)
    assert not np.allclose(after, before, atol=1e-3)


@pytest.fixture
def store(tmp_path, monkeypatch):
    """An empty cache, and a stand-in for the process that traces. It lists the calls to that."""
    checkpoint, calls = checkpoint_of(None, GAME), []
    sizes = stored_traces.Sizes.of(checkpoint.about.network, GAME)
    network = new_network(checkpoint.about.network, GAME, 0)
    trace = live_traces.trace(network, GAME.encode_batch(states(5), True), GAME).model
    content = trace.SerializeToString()
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")
    monkeypatch.setattr(
        stored_traces,
        "_trace_in_new_process",
        lambda _: calls.append(1) or hashlib.sha256(content).digest() + content,
    )

    def load(_=None):
        found = stored_traces.stored_trace.__wrapped__(sizes)
        planes = GAME.encode_batch(states(3), True)
        logits = Session(with_weights(found, checkpoint.weights))(planes)["logits"]
        assert np.allclose(logits, due, atol=1e-5)
        return len(calls)

    due = module_answers(checkpoint, states(3))[0]
    return load


def test_writers_at_the_same_time_trace_once(store):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(store, range(4))) == {1}


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-9], lambda b: b.replace(b"Relu", b"Tanh")]
)
def test_a_damaged_trace_is_made_again(store, tmp_path, damage):
    store()
    (path,) = tmp_path.glob("cache/*.trace")
    path.write_bytes(damage(path.read_bytes()))
    assert [store(), store()] == [2, 2]


def test_no_folder_for_traces_is_needed(store, tmp_path, monkeypatch):
    (tmp_path / "cache").write_text("not a folder")
    assert [store(), store()] == [1, 2]
    monkeypatch.setattr("platformdirs.user_cache_path", Mock(side_effect=RuntimeError("no home")))
    assert store() == 3


def test_another_torch_traces_again(store, monkeypatch):
    store()
    monkeypatch.setattr("importlib.metadata.version", lambda name: "99")
    assert store() == 2


def test_a_module_patched_in_this_process_alone_gets_a_warning(store, monkeypatch):
    store()
    checkpoint = checkpoint_of(None, GAME)
    assert not check_runtime(checkpoint, GAME, "cpu", "onnx")
    monkeypatch.setattr(resnet.Block, "forward", lambda self, x: x)
    (warning,) = check_runtime(checkpoint, GAME, "cpu", "onnx")
    assert "differs from its source file" in warning
