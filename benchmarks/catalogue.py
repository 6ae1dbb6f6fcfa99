"""All benchmarks, in the order of the results page."""

from benchmarks.tables import (
    aids,
    connect4,
    dead_stones,
    error_rates,
    exploiter,
    how_it_works,
    learners,
    matches,
    openspiel,
    runtimes,
    shipped,
    single_game,
    speed,
    tictactoe,
    tutorials,
)

_LISTED = (
    connect4.CONNECT4,
    matches.GO,
    matches.GOMOKU,
    tictactoe.TICTACTOE,
    shipped.SHIPPED,
    exploiter.EXPLOITER,
    aids.AIDS,
    learners.LEARNERS,
    learners.BASELINES,
    speed.SELFPLAY,
    speed.PLUGINS,
    single_game.SINGLE_GAME,
    runtimes.RUNTIMES,
    runtimes.SIMULATED_GPU,
    error_rates.ERROR_RATES,
    dead_stones.DEAD_STONES,
    openspiel.GAMES,
    tutorials.FIRST_EXPERIMENT,
    tutorials.SCALING,
    how_it_works.HOW_IT_WORKS,
)
BENCHMARKS = {benchmark.name: benchmark for benchmark in _LISTED}
