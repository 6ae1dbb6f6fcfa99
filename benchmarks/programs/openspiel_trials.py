"""Check each of OpenSpiel's games that qualifies, and train it briefly.

The last line printed is JSON: azero's reason to refuse each game, or "" for one that trained.
"""

import json
import multiprocessing
import tempfile
from typing import Any

import pyspiel

import azero
from azero.base.machine import core_count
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


def refusal(name: str) -> str:
    try:
        game = OpenSpiel(name)
        azero.check_game(game, games=2)
        with tempfile.TemporaryDirectory() as folder:
            azero.train(azero.TrainConfig(game=game.name, run_dir=folder, **BRIEF))
    except azero.AzeroError as error:
        return str(error)
    return ""


def main() -> None:
    qualifying = [
        kind.short_name
        for kind in pyspiel.registered_games()
        if (kind.dynamics.name, kind.information.name) == ("SEQUENTIAL", "PERFECT_INFORMATION")
    ]
    qualifying.sort()
    with multiprocessing.get_context("spawn").Pool(core_count()) as pool:
        reasons = pool.map(refusal, qualifying, 1)
    print(json.dumps(dict(zip(qualifying, reasons, strict=True))))


if __name__ == "__main__":
    main()
