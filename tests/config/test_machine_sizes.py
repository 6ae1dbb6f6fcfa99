"""The settings that follow the machine."""

import pytest

from azero.games.catalog import make_games
from azero.games.cost import cost_of
from azero.learners.alphazero.memory import overflow
from benchmarks.programs.large_machine import settings_on
from tests.helpers import ROOT

EXPERIMENTS = [
    p.stem for p in sorted(ROOT.glob("conf/experiment/*.yaml")) if "classic" not in p.stem
]


def games_in(config, iteration):
    return config.selfplay.jobs_in(iteration) * config.selfplay.games_in(iteration)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_large_machine_begins_with_few_games_and_keeps_little_under_way(name):
    keys = f"experiment={name} budget.evaluations=1000000000"
    small, large = settings_on(2, "cpu", keys), settings_on(32, "cuda", keys)
    assert games_in(small, 1) / 2 <= games_in(large, 1) <= games_in(small, 10**6)
    assert large.batch_size_in(1) == small.batch_size_in(10**6) == small.trainer.batch_size
    assert games_in(large, 10**6) == 64 * large.selfplay.games or len(large.boards) > 1
    assert not overflow(large)
    plies = max(cost_of(game).plies for game in make_games(large.game, large.boards))
    if name == "chess":  # its self-play lasts a third as long as random play
        plies /= 3
    played = 0
    for iteration in range(1, 2000):
        played += games_in(large, iteration) * large.selfplay.moves
        more_games = games_in(large, iteration) - games_in(small, 10**6)
        assert more_games * plies <= 0.1 * played + 32 * plies


def test_the_batch_grows_with_the_games_unless_its_size_is_given():
    config = settings_on(16, "cuda", "game=connect4 budget.evaluations=2000000")
    sizes = {games_in(config, n): config.batch_size_in(n) for n in range(1, 1000)}
    assert {size for games, size in sizes.items() if games < 512} == {128}
    assert {size for games, size in sizes.items() if games >= 1024} == {512}
    assert settings_on(16, "cuda", "game=connect4 trainer.batch_size=128").batch_size_in(999) == 128


def test_given_games_are_played_from_the_start_and_too_many_get_a_warning():
    keys = "boards=[15x15k5] replay.capacity=100000 selfplay.games=1024 selfplay.moves=8"
    config = settings_on(8, "cuda", keys)
    assert games_in(config, 1) == 16 * 1024 and "131,072 moves" in overflow(config)[0]


@pytest.mark.parametrize(
    ("cores", "keys", "processes", "threads"),
    [
        (2, "experiment=go9", 1, 1),
        (16, "experiment=go9", 5, 1),
        (16, "boards=[3x3]", 1, 5),
        (16, "experiment=go9 net=tests.net.networks.Trunk", 1, 5),
    ],
)
def test_the_trainer_takes_a_third_of_the_cores(cores, keys, processes, threads):
    trainer = settings_on(cores, "cpu", keys).trainer
    assert (trainer.processes, trainer.threads) == (processes, threads)


@pytest.mark.parametrize(
    ("cores", "keys", "lag"),
    [
        (2, "game=go", 4),
        (2, "game=go budget.minutes=0.5", 2),
        (2, "game=go budget.minutes=9 budget.iterations=10", 1),
        (2, "", 1),
        (16, "", 2),
    ],
)
def test_a_short_run_has_a_short_lag(cores, keys, lag):
    assert settings_on(cores, "cpu", keys).selfplay.lag == lag
