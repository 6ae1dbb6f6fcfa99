"""The replay buffer, its batches and the trainer."""

from unittest import mock

import numpy as np
import pytest
import torch

from azero import PolicyValueLoss, Replay
from azero.games.positions import random_positions
from azero.games.trajectory import Samples, sparse_policy
from azero.inference.load import trains_in_bf16
from azero.inference.settings import ComputeSettings
from azero.learners.alphazero.replay.buffer import ReplayBuffer
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.alphazero.training.batch import Batches
from azero.learners.alphazero.training.optimizer import learning_rate
from azero.learners.alphazero.training.trainer import Trainer, prefetched
from azero.net.networks import new_network, weights_of
from tests.helpers import batch_of, game_of, state_of


def settings(**groups):
    return AlphaZeroSettings.parse({"device": "cpu"} | groups)


def samples_of(states, policy, value, **more):
    columns = {"states": states, "value": np.float32(value), "game": np.zeros(len(states), int)}
    return Samples(**columns, **sparse_policy(np.float32(policy)), **more)


def trainer_on(folder, game, samples, **groups):
    config = settings(**groups)
    buffer = ReplayBuffer(folder, config)
    buffer.add(1, {str(game.board): samples})
    return Trainer(new_network(config.net, game, 0), [game], config), buffer


def random_samples(game):
    """Return 64 positions with any policies and values, and with what the game's heads need."""
    rng = np.random.default_rng(0)
    states = random_positions(game, np.full(64, 6), rng).states
    policy = game.survey(states).moves * rng.random((64, game.actions))
    more = {"others": np.zeros((64, game.other_values), np.float32)} if game.other_values else {}
    if game.has_final_count:
        more = game.final_count(states)._asdict() | {"counted": np.ones(64, bool)}
    return samples_of(states, policy, rng.uniform(-1, 1, 64), **more)


def distance(one, other):
    """Return how far two trainers' players have parted, as a share of how far one has come.

    A softmax ignores the policy's bias. So its gradient is all rounding, which Adam scales up.
    """
    start = new_network(one.config.net, one.games[0], 0)
    first, own, theirs = (
        np.concatenate(
            [w.ravel() for key, w in weights_of(network).items() if key != "policy.bias"]
        )
        for network in (start, one.average, other.average)
    )
    return np.linalg.norm(own - theirs) / np.linalg.norm(own - first)


def test_prefetching_keeps_the_order_and_passes_errors_on():
    found = []
    with pytest.raises(ZeroDivisionError):
        found.extend(prefetched(6 // n for n in (1, 7, 2, 0)))
    assert found == [6, 0, 3] and list(prefetched(iter([]))) == []


class Editing(Replay):
    def add(self, samples):
        samples["priority"] = np.ones(samples.size)


def test_of_a_users_window_only_the_changes_are_stored(tmp_path):
    config = settings(replay={"_target_": f"{__name__}.Editing", "capacity": 100})
    buffer = ReplayBuffer(tmp_path, config)
    for iteration, width in (1, 9), (2, 2), (3, 3):
        states = np.full((64, 1000), iteration, np.int8)
        policy = np.tile(np.arange(9) < width, (64, 1))
        buffer.add(iteration, {"b": samples_of(states, policy, np.full(64, np.nan))})
        buffer.samples["b"]["states"][-1, 5] = 7
    buffer.samples["b"].set_policy([3], np.eye(9)[[8]])
    state = buffer.state()
    assert (
        sum(array.nbytes for array in state.values())
        < 4000
        < buffer.samples["b"]["states"].nbytes / 20
    )
    with mock.patch("azero.learners.alphazero.replay.files.RECORD", ()):
        resumed = ReplayBuffer(tmp_path, config)
        assert not resumed.restore(state)
        np.testing.assert_equal(dict(resumed.samples["b"]), dict(buffer.samples["b"]))
        (tmp_path / "000002.npz").unlink()
        assert "000002.npz" in (short := ReplayBuffer(tmp_path, config)).restore(state)[0]
    assert short.samples["b"]["priority"].shape == (64,)


def test_the_window_grows_is_bounded_and_is_drawn_evenly(tmp_path):
    config = settings(replay={"start": 100, "growth": 0.25, "capacity": 250})
    buffer, sizes = ReplayBuffer(tmp_path, config), []
    for iteration in range(1, 21):
        numbers = 100 * (iteration - 1) + np.arange(100)
        buffer.add(iteration, {"b": samples_of(np.zeros((100, 1)), np.ones((100, 1)), numbers)})
        buffer.prune()
        sizes.append(len(buffer))
    assert sizes[:7] == [100, 150, 175, 200, 225, 250, 250] and sizes[-1] == 250
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["000018", "000019", "000020"]
    rows = np.concatenate([rows for _, rows, _ in buffer.draw(100, 250, np.random.default_rng(0))])
    drawn, counts = np.unique(buffer.samples["b"]["value"][rows], return_counts=True)
    assert drawn.tolist() == list(range(1750, 2000)) and 60 < counts.min() < counts.max() < 140


def test_a_weight_says_how_often_a_sample_is_drawn(tmp_path):
    buffer = ReplayBuffer(tmp_path, settings())
    weight = np.float32([0, 1, 3])
    buffer.add(1, {"b": samples_of(np.zeros((3, 1)), np.ones((3, 1)), [0] * 3, weight=weight)})
    assert buffer.newest_count == 2
    ((_, rows, _),) = buffer.draw(1, 4000, np.random.default_rng(0))
    assert np.bincount(rows) / 4000 == pytest.approx([0, 0.25, 0.75], abs=0.03)


def test_by_position_a_rare_one_is_drawn_as_often_as_a_common_one(tmp_path):
    buffer = ReplayBuffer(tmp_path, settings(replay={"by_position": True}))
    for iteration, states in enumerate([[0] * 90 + [1], [0] * 8 + [2] * 9], 1):
        count = len(states)
        samples = samples_of(np.int8(states)[:, None], np.ones((count, 1)), np.zeros(count))
        buffer.add(iteration, {"b": samples})
    ((_, rows, _),) = buffer.draw(1, 6000, np.random.default_rng(0))
    drawn = buffer.samples["b"]["states"][rows, 0].astype(int)
    assert np.bincount(drawn) / 6000 == pytest.approx([1 / 3] * 3, abs=0.03)


@pytest.mark.parametrize(("board", "count"), [("4x4", 8), ("4x3k4", 4)])
def test_a_symmetry_moves_the_policy_and_spatial_targets_with_the_state(board, count):
    game = game_of(board)
    states = np.repeat(state_of(game, "a1 b2 b1 c2 c1"), 200, axis=0)
    stones, legal = np.array([game.stones(s) for s in states]), game.survey(states).moves
    targets = {"stones": stones, "planes": np.stack([stones, -stones], 1), "legal": legal}
    samples = samples_of(states, game.tactics(states).moves, np.zeros(200), **targets)
    batch = batch_of(Batches(game, settings()), samples, np.arange(200))
    turned = batch.states.numpy()
    assert len(np.unique(turned, axis=0)) == count
    assert np.array_equal(batch.policy, game.tactics(turned).moves)
    assert np.array_equal(batch.targets["stones"], [game.stones(state) for state in turned])
    assert torch.equal(batch.targets["planes"][:, 1], -batch.targets["stones"])
    assert torch.equal(batch.targets["legal"], batch.legal)


def test_the_player_is_the_moving_average_of_the_trained_weights(tmp_path):
    game = game_of("3x3")
    samples = samples_of(game.start_batch(1), np.eye(9)[:1], [1])
    trainer, buffer = trainer_on(tmp_path, game, samples, trainer={"average": 2, "batch_size": 4})
    trainer.steps, expected = 100, weights_of(trainer.network)
    for _ in range(3):
        trainer.fit(buffer, 4, 0.0, np.random.default_rng(0))
        expected = {k: (w + expected[k]) / 2 for k, w in weights_of(trainer.network).items()}
    for name, weight in weights_of(trainer.average).items():
        assert weight == pytest.approx(expected[name], abs=1e-6)
        assert not np.array_equal(weight, weights_of(trainer.network)[name])


class Scaled(PolicyValueLoss):
    def __init__(self):
        super().__init__()
        self.scale = torch.nn.Parameter(torch.zeros(()))

    def __call__(self, outputs, batch):
        own = {"own": (self.scale - 1) ** 2, "metric/large": torch.tensor(100.0)}
        return super().__call__(outputs, batch) | own


def test_a_loss_trains_its_own_weights_and_a_metric_is_only_logged(tmp_path):
    game, loss = game_of("3x3"), {"_target_": "tests.learners.test_trainer.Scaled"}
    samples = samples_of(game.start_batch(1), np.eye(9)[:1], [1])
    trainer, buffer = trainer_on(tmp_path, game, samples, loss=loss, trainer={"batch_size": 2})
    logged = trainer.fit(buffer, 20, 0.0, np.random.default_rng(0))
    terms = sum(logged[f"loss/{name}"] for name in ("policy", "value", "own"))
    assert logged["metric/large"] == 100 and logged["loss/total"] == pytest.approx(terms)
    resumed = trainer_on(tmp_path, game, samples, loss=loss)[0]
    resumed.restore(weights_of(trainer.average), trainer.state())
    assert resumed.gradients.loss.loss.scale == trainer.gradients.loss.loss.scale > 0


def test_winograd_learns_what_torch_learns(tmp_path):
    game, losses = game_of("5x5k4"), []
    states = random_positions(game, np.full(64, 6), np.random.default_rng(0)).states
    for winograd in (False, True):
        samples = samples_of(states, game.tactics(states).moves, np.full(64, 0.5))
        own = {"winograd": winograd, "batch_size": 32}
        trainer, buffer = trainer_on(tmp_path, game, samples, trainer=own)
        assert ("forward" in vars(trainer.network.stem)) == winograd
        losses.append(trainer.fit(buffer, 320, 0.0, np.random.default_rng(0))["loss/total"])
    assert losses[1] == pytest.approx(losses[0], rel=1e-3)


@pytest.mark.skipif(
    not trains_in_bf16(ComputeSettings(bf16=True), "cpu", None), reason="this CPU has no bf16"
)
def test_bf16_learns_nearly_what_fp32_learns(tmp_path):
    game, losses = game_of("5x5k4"), []
    states = random_positions(game, np.full(64, 6), np.random.default_rng(0)).states
    for bf16 in (None, False, True):
        samples = samples_of(states, game.tactics(states).moves, np.full(64, 0.5))
        own = {"bf16": bf16, "batch_size": 32}
        trainer, buffer = trainer_on(tmp_path, game, samples, trainer=own)
        losses.append(trainer.fit(buffer, 320, 0.0, np.random.default_rng(0))["loss/total"])
    assert losses[0] == losses[1] != losses[2] == pytest.approx(losses[1], rel=0.01)


@pytest.mark.parametrize(
    ("groups", "rates"),
    [
        ({"optimizer": {"lr": 1.0}}, [1, 1, 0.525, 0.05, 0.05]),
        ({"schedule": {"lr": [0.0, 1.0, 0.5]}}, [0, 1, 0.75, 0.5, 0.5]),
    ],
)
def test_the_learning_rate_follows_the_budget(groups, rates):
    found = [learning_rate(settings(**groups), progress) for progress in (0, 0.5, 0.75, 1, 2)]
    assert found == pytest.approx(rates)
