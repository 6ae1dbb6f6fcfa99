"""A network that grows answers as before, and its new parts learn."""

import numpy as np
import pytest
import torch

from azero import Board, InputError
from azero.games.positions import random_positions
from azero.inference.onnx.tracing import perturbed_weights
from azero.net.checkpoint import Checkpoint
from azero.net.growth import Growth
from azero.net.networks import load_weights, new_network
from azero.net.settings import NetConfig
from tests.helpers import TINY, game_of
from tests.toys import Wager


@pytest.mark.parametrize(
    ("game", "heads"),
    [(game_of("4x4"), ["wdl"]), (game_of("5x5", "go"), []), (Wager(Board(3, 3), seats=3), [])],
    ids=["wdl", "go", "flat"],
)
def test_all_outputs_stay_the_same(game, heads):
    small = NetConfig.parse({"blocks": 1, "channels": 6, "extra_heads": heads})
    large = small.changed(blocks=3, channels=10)
    before = new_network(small, game, 0)
    weights = perturbed_weights(before)
    after = load_weights(new_network(large, game, 1), Growth(small, large, game, 2)(weights))
    states = random_positions(game, np.arange(20), np.random.default_rng(5)).states
    planes = torch.from_numpy(game.encode_batch(states, True))
    torch.testing.assert_close(after(planes), before(planes))


class Deepening(torch.nn.Sequential):
    def __init__(self, planes, game, blocks):
        super().__init__(*(torch.nn.Conv2d(planes, planes, 1) for _ in range(blocks)))


def test_it_refuses_to_shrink_or_to_change_the_answers():
    game, net = game_of("3x3"), NetConfig.parse({"_target_": f"{__name__}.Deepening", "blocks": 2})
    weights = perturbed_weights(new_network(net, game, 0))
    with pytest.raises(InputError, match="would then answer differently"):
        Growth(net, net.changed(blocks=3), game, 0)(weights)
    with pytest.raises(InputError, match="cannot shrink"):
        Growth(net, net.changed(blocks=1), game, 0)


def test_init_from_grows_to_a_larger_size_that_is_typed(azero, tmp_path):
    command = ["train", *TINY, "init_from=tictactoe", "net.blocks=3", "net.channels=40"]
    azero(*command, "budget.iterations=1", "probe.every=0", "run_dir=r")
    azero(*command, "budget.iterations=2", "run_dir=r")
    weights = Checkpoint.load(tmp_path / "r/latest.safetensors").weights
    assert weights["tower.2.second.weight"].any() and weights["policy.weight"][:, 32:].any()
    assert "contradicts" in azero("train", *TINY, "init_from=tictactoe", status=2).err
