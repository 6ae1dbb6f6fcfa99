"""Print the files of azero that iterations of a small run on Connect Four pass through."""

import json
import sys
from pathlib import Path

import azero

PACKAGE = Path(azero.__file__).parent
files = set()


def note(frame, event, argument):
    path = Path(frame.f_code.co_filename)
    if event == "call" and path.is_relative_to(PACKAGE):
        files.add(path.relative_to(PACKAGE).as_posix())


class Watch(azero.Callback):
    """Listens through the third iteration, and through the fourth, which has a probe and a gate."""

    def after_iteration(self, run):
        sys.setprofile(note if run.iteration in (2, 3) else None)


if __name__ == "__main__":
    config = azero.TrainConfig(
        game="connect4",
        callbacks=[Watch],
        selfplay={"jobs": 1, "games": 16, "moves": 8, "evaluator": "int8"},
        trainer={"winograd": True, "batch_size": 16, "reuse": 0.2},
        search={"simulations": 4},
        gate={"share": 1e-6, "baseline_pairs": 1, "max_pairs": 1, "simulations": 2},
        probe={"games": 2, "simulations": 2},
        budget={"iterations": 4},
        summary_games=0,
        workers=1,
        device="cpu",
        wandb={"mode": "disabled"},
    )
    azero.train(config)
    print(json.dumps(sorted(files)))
