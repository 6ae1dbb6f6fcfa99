import re
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from azero.games.catalog import GameConfig
from azero.games.positions import random_positions
from azero.inference.onnx.graph import onnxruntime
from azero.net.checkpoint import Checkpoint, Description
from azero.net.networks import load_weights, new_network, weights_of
from azero.net.settings import NetConfig
from tests.helpers import EXAMPLES, ROOT, game_of

OWN = """
import torch
from azero.net.resnet import ResidualNet

class AnySize(ResidualNet): pass

class Branching(ResidualNet):
    def forward(self, planes):
        return super().forward(planes if planes.sum(dim=(2, 3))[0, 1] == 0 else -planes)
"""


def save(game, **net):
    """Store a network in which, unlike in a fresh one, every weight matters."""
    config, rng = NetConfig(blocks=2, channels=8, **net), np.random.default_rng(0)
    network = new_network(config, game, 0)
    weights = {
        name: array + rng.normal(0, 0.05, array.shape).astype(np.float32)
        for name, array in weights_of(network).items()
    }
    about = Description(game=GameConfig(name=game.name), boards=[str(game.board)], network=config)
    Checkpoint(about, weights).save(Path("net.safetensors"))
    return load_weights(network, weights).eval()


def positions(game, count):
    return random_positions(game, 2 + np.arange(count), np.random.default_rng(1)).states


def assert_like_torch(network, game, count, features=True):
    planes = np.ascontiguousarray(game.encode_batch(positions(game, count), features))
    session = onnxruntime.InferenceSession("net.onnx", providers=["CPUExecutionProvider"])
    due = network(torch.from_numpy(planes))
    for name, found in zip(["logits", "value"], session.run(None, {"planes": planes}), strict=True):
        np.testing.assert_allclose(found, due[name].detach(), rtol=0, atol=1e-4, strict=True)


@pytest.mark.parametrize(
    ("name", "boards", "features"),
    [
        ("in_a_row", ["3x3", "15x12k5"], True),
        ("connect4", ["7x6", "5x4"], False),
        ("othello", ["6x6", "8x8"], True),
    ],
)
def test_it_matches_torch_on_any_batch_and_board(azero, name, boards, features):
    network = save(game_of(boards[0], name), features=features, final_count=name == "othello")
    assert "height, width]" in azero("export", "player=net.safetensors").out
    model = onnx.load("net.onnx")
    onnx.checker.check_model(model, full_check=True)
    facts = {entry.key: entry.value for entry in model.metadata_props}
    assert (facts["game"], facts["features"]) == (name, str(features).lower())
    for board, count in zip(boards, [1, 7], strict=True):
        assert_like_torch(network, game_of(board, name), count, features)


def test_the_documented_encoding_is_the_games(azero):
    azero("export", "player=gomoku8", "out=gomoku.onnx")
    page, example = (ROOT / "docs/guides/export.md").read_text("utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], example)
    assert example["grid"][example["row"], example["column"]] == 0
    for game in map(game_of, ["3x3", "9x7k5", "8x8k7"]):
        states = positions(game, 12)
        for state, due in zip(states, game.encode_batch(states, True), strict=True):
            found = example["encode"](game.stones(state), 1 + game.to_move(state), game.k)
            np.testing.assert_array_equal(found, due)


def test_own_networks(azero, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    shutil.copy(EXAMPLES / "transformer.py", "export_transformer.py")
    Path("export_own.py").write_text(OWN)
    game, command = game_of("4x4"), ["export", "player=net.safetensors"]
    for target, board, shape in [
        ("export_transformer.Transformer", "4x4", "[batch, 16, 4, 4]"),
        ("export_own.AnySize", "7x5k4", "[batch, 16, height, width]"),
    ]:
        network = save(game, target=target)
        assert "only code that you name" in azero(*command, status=2).err
        assert shape in azero(*command, f"net={target}").out
        assert_like_torch(network, game_of(board), 5)
    save(game, target="export_own.Branching")
    refusal = azero(*command, "net=export_own.Branching", "out=no.onnx", status=2)
    assert "cannot be exported" in refusal.err and not Path("no.onnx").exists()


def test_it_replaces_only_an_export(azero):
    for _ in range(2):
        azero("export", "player=tictactoe", "out=net.onnx")
    Path("notes.txt").write_text("azero")
    assert "will not replace" in azero("export", "player=tictactoe", "out=notes.txt", status=2).err
    assert Path("notes.txt").read_text() == "azero"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ([], "name the network"),
        (["player=rules"], "no AlphaZero network"),
        ([f"player={ROOT}/tests/fixtures/format1/ppo.safetensors"], "no AlphaZero network"),
        (["player=tictactoe", "out=."], "a checkpoint or no plain file"),
        (["player=tictactoe", "out=best.safetensors"], "a checkpoint or no plain file"),
    ],
)
def test_bad_input(azero, tmp_path, keys, message):
    assert message in azero("export", *keys, status=2).err
    assert not list(tmp_path.iterdir())
