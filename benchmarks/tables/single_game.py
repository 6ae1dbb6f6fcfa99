"""What makes the search of a single game quick, and what that does to its strength."""

import time
from typing import Any

import numpy as np

import azero
from azero.games.positions import random_positions
from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.markdown import score, table, tally
from benchmarks.programs.single_games import PLAYER
from benchmarks.workbench import Workbench

POSITIONS = 30
SEARCHES: dict[str, dict[str, Any]] = {
    "one leaf at a time, in fp32": {"leaves": 1, "quantise": False},
    "several leaves, in fp32": {"quantise": False},
    "the default": {},
    "the default, on two cores": {"threads": 2},
}
MATCHES = {
    "leaves": "the default against one leaf at a time, in fp32",
    "cores": "two cores against one",
}


def move_seconds(bench: Workbench) -> dict[str, float]:
    players = {label: azero.load_player(PLAYER, search=keys) for label, keys in SEARCHES.items()}
    seconds = dict.fromkeys(SEARCHES, 0.0)
    for number, position in enumerate(["", *_positions()]):
        for label, player in players.items():
            began = time.perf_counter()
            player.move(position)
            if number:  # the first move loads the network
                seconds[label] += (time.perf_counter() - began) / POSITIONS
    return seconds


def _positions() -> list[str]:
    """Return positions of 10 to 39 moves, which the network has played from random openings."""
    player = azero.load_player("go9:0")
    openings = random_positions(player.game, np.full(POSITIONS, 4), np.random.default_rng(0))
    positions = []
    for number in range(POSITIONS):
        moves = [player.game.move_name(action) for action in openings.moves(number)]
        while len(moves) < 10 + number:
            moves.append(player.move(" ".join(moves)))
        positions.append(" ".join(moves))
    return positions


def several_leaves(bench: Workbench) -> dict[str, Any]:
    plain = f"{PLAYER}:leaves=1:quantise=false"
    player = "benchmarks.programs.single_games.OneAtATime"
    return bench.match(player, plain, "openings=balanced games=100")


def two_cores(bench: Workbench) -> dict[str, Any]:
    clock = "engine.turn_ms=200 engine.grace_seconds=60"
    settings = f"'boards=[15x15k5]' openings=balanced {clock} games=60 workers=1"
    return bench.match("engine:azero engine search.threads=2", "engine:azero engine", settings)


def texts(figures: Figures) -> dict[str, str]:
    slowest, *_ = figures["times"].values()
    times = [
        [label, f"{1000 * seconds:.0f}", f"{slowest / seconds:.1f}"]
        for label, seconds in figures["times"].items()
    ]
    matches = [[label, tally(figures[row]), score(figures[row])] for row, label in MATCHES.items()]
    return {
        "times": table(["search", "ms a move", "speed-up"], times),
        "table": table(["match", "won/drawn/lost", "score"], matches),
    }


SINGLE_GAME = Benchmark(
    "single_game",
    "the speed of one search, and the strength of its leaves and of a second core",
    [Row("times", move_seconds), Row("leaves", several_leaves), Row("cores", two_cores)],
    texts,
)
