"""A network with tied weights answers a turned board with turned answers, and keeps doing so."""

import numpy as np
import pytest
import torch

from azero import Board
from azero.games.in_a_row.rules import InARow
from azero.games.positions import random_positions
from azero.learners.alphazero.training.trainer import Trainer
from azero.net.checkpoint import Checkpoint
from azero.net.growth import Growth
from azero.net.networks import load_weights, new_network, weights_of
from azero.net.settings import NetConfig
from azero.net.ties import Ties, make_symmetric, shared_turns
from tests.helpers import TINY, game_of
from tests.learners.test_trainer import random_samples, trainer_on


@torch.no_grad()
def asymmetry(network, game):
    """Return how far the answers for turned states are from the turned answers."""
    states = random_positions(game, np.arange(12), np.random.default_rng(1)).states
    plain = network(torch.from_numpy(game.encode_batch(states, True)))
    errors = []
    for symmetry in game.symmetries():
        planes = game.encode_batch(states.take(symmetry.state, axis=1), True)
        turned = network(torch.from_numpy(planes))
        errors.append((turned["logits"] - plain["logits"][:, symmetry.action]).abs().max())
        errors.append((turned["value"] - plain["value"]).abs().max())
    return float(max(errors))


def trained(folder, game, symmetric=True, **groups):
    first, buffer = trainer_on(folder, game, random_samples(game), **groups)
    network = new_network(first.config.net, game, 0)
    if symmetric:
        make_symmetric(network)
    trainer = Trainer(network, [game], first.config)
    trainer.fit(buffer, 64 * 8, 0.0, np.random.default_rng(0), 64)
    return trainer


@pytest.mark.parametrize(
    ("board", "name", "turns"),
    [
        ("9x9", "go", 8),
        ("6x6", "othello", 8),
        ("6x5k4", "in_a_row", 4),
        ("7x6k4", "connect4", 2),
        ("5x5", "hex", 2),
    ],
)
def test_training_keeps_every_symmetry_of_a_game(tmp_path, board, name, turns):
    game = game_of(board, name)
    trainer = trained(tmp_path, game, net={"blocks": 1, "channels": 24})
    assert len(Ties(trainer.average, shared_turns([game], True)).turns) == turns
    assert asymmetry(trainer.average, game) < 1e-4
    assert trainer.average.tower[0].second.weight.abs().max() > 1e-3


def test_a_gradient_is_that_of_all_turned_copies():
    game = game_of("5x5k4")
    network = new_network(NetConfig(blocks=1, channels=20), game, 0)
    torch.nn.init.normal_(network.tower[0].second.weight, std=0.1)
    make_symmetric(network)
    states = random_positions(game, np.full(3, 5), np.random.default_rng(2)).states
    wishes = np.random.default_rng(3).random((3, game.actions), np.float32)

    def gradients(symmetries):
        network.zero_grad()
        for symmetry in symmetries:
            planes = game.encode_batch(states.take(symmetry.state, axis=1), True)
            outputs = network(torch.from_numpy(planes))
            liked = outputs["logits"] * torch.from_numpy(wishes[:, symmetry.action])
            ((liked.sum() + outputs["value"].sum()) / len(symmetries)).backward()
        return [weight.grad for weight in network.parameters()]

    of_all = gradients(game.symmetries())
    of_one = gradients(game.symmetries()[:1])
    Ties(network, shared_turns([game], True)).share_gradients()
    torch.testing.assert_close(of_one, of_all)


def test_tied_weights_still_tell_a_line_from_a_bend():
    game = game_of("9x9k5")
    network = new_network(NetConfig(blocks=1, features=False), game, 0)
    torch.nn.init.normal_(network.tower[0].second.weight, std=0.1)
    make_symmetric(network)
    planes = torch.zeros(2, network.stem.in_channels, 9, 9)
    planes[:, 0, 4, 3] = planes[0, 0, 4, 5] = planes[1, 0, 3, 4] = 1
    line, bend = network.stem(planes).relu().sum(dim=1)[:, 4, 4].tolist()
    assert abs(line - bend) > 0.01


@pytest.mark.parametrize(
    ("symmetric", "trainer"),
    [(False, {}), (True, {"tie_weights": False}), (True, {"symmetries": False})],
    ids=["older weights", "no ties", "no symmetries"],
)
def test_other_networks_train_freely(tmp_path, symmetric, trainer):
    game = game_of("5x5k4")
    assert asymmetry(trained(tmp_path, game, symmetric, trainer=trainer).average, game) > 1e-3


def test_an_edit_that_breaks_the_symmetry_is_kept(tmp_path):
    game = game_of("5x5k4")
    trainer, buffer = trainer_on(tmp_path, game, random_samples(game))
    make_symmetric(trainer.average)
    trainer.restore(before := weights_of(trainer.average), {})
    with torch.no_grad():
        trainer.average.stem.weight[9, 0, 2, 2] = 50
    trainer.adopt_edits(before)
    trainer.fit(buffer, 64, 0.0, np.random.default_rng(0), 64)
    assert trainer.average.stem.weight[9, 0, 2, 2].item() == pytest.approx(50, abs=0.1)


class RowNumbers(InARow):
    """Its last plane numbers the rows, so only a flip from left to right moves it as a picture."""

    def encode_batch(self, states, features):
        planes = super().encode_batch(states, features).copy()
        planes[:, -1] = np.arange(self.board.height)[:, None]
        return planes


def test_only_turns_that_suit_all_planes_and_boards_count():
    assert shared_turns([RowNumbers(Board(4, 4))], True) == {
        (0, 1, 2, 3, 4, 5, 6, 7, 8),
        (2, 1, 0, 5, 4, 3, 8, 7, 6),
    }
    assert len(shared_turns([game_of("4x4"), game_of("5x4k4")], True)) == 4


def test_a_grown_network_is_still_tied(tmp_path):
    game = game_of("5x5", "go")
    small = NetConfig(blocks=1, channels=16)
    large = small.changed(blocks=2, channels=48)
    weights = weights_of(trained(tmp_path, game, net={"blocks": 1, "channels": 16}).average)
    grown = load_weights(new_network(large, game, 1), Growth(small, large, game, 2)(weights))
    assert len(Ties(grown, shared_turns([game], True)).turns) == 8


def test_a_run_and_its_continuation_are_tied(azero, tmp_path):
    azero("train", *TINY, "budget.iterations=1", "probe.every=0", "run_dir=r")
    azero("train", "run_dir=r", "budget.iterations=2")
    checkpoint = Checkpoint.load(tmp_path / "r" / "latest.safetensors")
    game = game_of("3x3")
    network = load_weights(new_network(checkpoint.network, game, 0), checkpoint.weights)
    assert asymmetry(network, game) < 1e-5
