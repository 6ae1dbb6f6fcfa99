"""Self-play, the replay buffer and the trainer's batches."""

import numpy as np
import pytest

from azero.games.playouts import random_positions
from azero.net.evaluator import load_evaluator
from azero.net.model import new_network
from azero.search.config import SearchConfig
from azero.training import selfplay
from azero.training.config import (
    CheckpointsConfig,
    ReplayConfig,
    SelfPlayConfig,
    TrainConfig,
    TrainerConfig,
)
from azero.training.folder import kept_iterations
from azero.training.replay import Replay
from azero.training.samples import Samples
from azero.training.selfplay import blend, new_table, self_play
from azero.training.trainer import Trainer, has_bf16, rate_factor
from tests.helpers import fresh_checkpoint, game_of, state_of


@pytest.mark.parametrize("name", ["gumbel", "puct"])
def test_no_move_is_dropped_and_each_sample_has_its_games_outcome(name):
    game, rng = game_of("4x4k3"), np.random.default_rng(0)
    search = SearchConfig(name=name, simulations=4, forced_moves=False)
    config, table = (
        SelfPlayConfig(moves=3, td_lambda=1.0, opening_plies=0),
        new_table(game, 1, 0, rng),
    )
    moves = samples = 0
    for _ in range(12):  # with a single game at the table, its samples stand in order
        harvest = self_play(game, fresh_checkpoint(game), "cpu", search, config, table, rng)
        table, (states, policy, value) = harvest.table, harvest.samples
        moves, samples = moves + harvest.counts["moves"], samples + len(states)
        survey, starts = game.survey(states), ~states[:, :16].any(axis=1)
        assert np.array_equal(value * survey.sign, np.array(harvest.results)[starts.cumsum() - 1])
        assert not policy[~survey.moves].any() and np.allclose(policy.sum(axis=1), 1, atol=0.01)
    assert moves == samples + len(table.trail_states)


def test_unfinished_games_keep_their_own_trail():
    game, rng = game_of("5x5k4"), np.random.default_rng(0)
    table, inputs = new_table(game, 16, 0, rng), (SearchConfig(simulations=2), SelfPlayConfig())
    for _ in range(3):
        table = self_play(game, fresh_checkpoint(game), "cpu", *inputs, table, rng).table
    past, now = table.trail_states[:, :25], table.states[table.trail_game, :25]
    assert len(past) > 16 and ((past == now) | (past == 0)).all()


@pytest.mark.parametrize("forced_moves", [True, False])
def test_int8_is_fitted_to_the_states_that_search_asks_about(monkeypatch, forced_moves):
    game, rng, offered = game_of("5x5k4"), np.random.default_rng(0), []

    def noting(*arguments):
        offered.append(arguments[-1])
        return load_evaluator(*arguments)

    monkeypatch.setattr(selfplay, "load_evaluator", noting)
    inputs = SearchConfig(simulations=2, forced_moves=forced_moves), SelfPlayConfig()
    table = new_table(game, 32, 6, rng)
    for _ in range(2):
        table = self_play(game, fresh_checkpoint(game), "cpu", *inputs, table, rng).table
    tactics = game.tactics(offered[1])
    assert offered[0] is None and len(offered[1]) >= 64
    assert (tactics.open & (tactics.moves.sum(axis=1) > 1)).all() == forced_moves


def test_td_lambda_by_hand():
    values, owner = np.float32([0.2, 0.9, 0.6]), np.array([0, 1, 0])
    targets = blend(values, owner, np.float32([1, -1]), 0.5)
    assert targets == pytest.approx([0.5, -0.05, 0.8])


def numbered(first, count):
    return Samples(np.zeros((count, 1)), np.ones((count, 1)), np.arange(first, first + count))


def test_the_window_grows_is_bounded_and_is_drawn_evenly(tmp_path):
    replay = Replay(tmp_path, "toy", ReplayConfig(start=100, growth=0.25, capacity=250))
    sizes = []
    for iteration in range(1, 21):
        replay.add(iteration, {"board": numbered(100 * (iteration - 1), 100)})
        replay.prune()
        sizes.append(len(replay))
    assert sizes[:7] == [100, 150, 175, 200, 225, 250, 250] and sizes[-1] == 250
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["000018", "000019", "000020"]
    drawn = np.concatenate([s.value for _, s in replay.batches(100, 250, np.random.default_rng(0))])
    counts = np.bincount(drawn)
    assert (drawn.min(), drawn.max()) == (1750, 1999) and 60 < counts[
        1750:
    ].min() < counts.max() < 140


@pytest.mark.parametrize(("board", "count"), [("4x4", 8), ("4x3k4", 4)])
def test_a_symmetry_moves_the_policy_with_the_state(board, count):
    game, config = game_of(board), TrainConfig()
    trainer = Trainer(new_network(config.net, game, 0), [game], config, "cpu")
    states = np.repeat(state_of(game, "a1 b2 b1 c2 c1"), 200, axis=0)
    samples = Samples(states, game.tactics(states).moves.astype(np.float16), np.zeros(200))
    batch = trainer.batch(str(game.board), samples, np.random.default_rng(0))
    assert len(np.unique(batch.states, axis=0)) == count
    assert np.array_equal(batch.policy, game.tactics(batch.states.numpy()).moves)


@pytest.mark.skipif(not has_bf16("cpu"), reason="this CPU has no bf16")
def test_bf16_learns_nearly_what_fp32_learns(tmp_path):
    game, losses = game_of("5x5k4"), []
    states = random_positions(game, np.full(64, 6), np.random.default_rng(0)).states
    policy, value = game.tactics(states).moves.astype(np.float16), np.full(64, 0.5, np.float32)
    replay = Replay(tmp_path, game.name, ReplayConfig())
    replay.add(1, {str(game.board): Samples(states, policy, value)})
    for bf16 in (None, False, True):
        config = TrainConfig(trainer=TrainerConfig(bf16=bf16, batch_size=32))
        trainer = Trainer(new_network(config.net, game, 0), [game], config, "cpu")
        losses.append(trainer.fit(replay, 320, 0.0, np.random.default_rng(0))["loss/total"])
    assert losses[0] == losses[1] != losses[2] == pytest.approx(losses[1], rel=0.01)


def test_the_learning_rate_follows_the_budget():
    assert [rate_factor(p, 0.5) for p in (0, 0.5, 0.75, 1, 2)] == pytest.approx(
        [1, 1, 0.525, 0.05, 0.05]
    )


@pytest.mark.parametrize("keep", [1, 2, 5, 10])
def test_kept_checkpoints_are_bounded_spread_and_never_needed_after_deletion(keep):
    before = set()
    for iteration in range(1, 300):
        kept = kept_iterations(iteration, CheckpointsConfig(keep=keep))
        assert iteration in kept and kept <= before | {iteration}
        assert min(iteration, keep) / 2 <= len(kept) <= keep
        assert np.diff([0, *sorted(kept)]).max() <= max(1, 2 * iteration / keep)
        before = kept
    assert kept_iterations(50, CheckpointsConfig(keep="all")) == set(range(1, 51))
