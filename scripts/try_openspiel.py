"""Check each of OpenSpiel's games that qualifies, and train it briefly. Names narrow the list."""

import sys
import tempfile
import time
from typing import Any

import pyspiel

import azero
from azero.games.openspiel.rules import OpenSpiel

BRIEF: dict[str, Any] = {
    "net": {"blocks": 1, "channels": 8},
    "search": {"simulations": 2},
    "selfplay": {"jobs": 1, "games": 2, "moves": 4},
    "budget": {"iterations": 2},
    "gate": {"enabled": False},
    "probe": {"every": 0},
    "wandb": {"mode": "disabled"},
    "summary_games": 0,
    "workers": 1,
}


def verdict(name: str) -> str:
    """Return "ok", or why not."""
    try:
        game = OpenSpiel(name)
        azero.check_game(game, games=2)
        with tempfile.TemporaryDirectory() as folder:
            azero.train(azero.TrainConfig(game=game.name, run_dir=folder, **BRIEF))
    except azero.AzeroError as error:
        return str(error)
    return "ok"


def main() -> None:
    """Print a line for each game to stderr, as training prints to stdout."""
    qualifying = [
        kind.short_name
        for kind in pyspiel.registered_games()
        if (kind.dynamics.name, kind.information.name) == ("SEQUENTIAL", "PERFECT_INFORMATION")
    ]
    for name in sys.argv[1:] or sorted(qualifying):
        began = time.perf_counter()
        print(f"{name}: {verdict(name)} ({time.perf_counter() - began:.0f} s)", file=sys.stderr)


if __name__ == "__main__":
    main()
