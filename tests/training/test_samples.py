"""Self-play, the replay buffer and the trainer's batches."""

import numpy as np
import pytest

from azero.net.model import new_network
from azero.search.config import SearchConfig
from azero.training.config import CheckpointsConfig, ReplayConfig, SelfPlayConfig, TrainConfig
from azero.training.folder import kept_iterations
from azero.training.replay import Replay
from azero.training.samples import Samples
from azero.training.selfplay import blend, new_table, self_play
from azero.training.trainer import Trainer, rate_factor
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
