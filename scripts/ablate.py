"""Measure what settings gain, in equal CPU time on one core, over three seeds.

    python scripts/ablate.py SECONDS POSITIONS.csv 'experiment=connect4' '' 'trainer.average=0'

The first overrides hold for all runs, and each further argument is a variant. A run has no gate and
no probe. Its last network is judged on the positions, which need a best_moves column.
"""

import multiprocessing
import shlex
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from azero.agents.specs import PlayerSettings, Roster
from azero.arena.panel import Panel
from azero.arena.position_file import read_positions
from azero.base.machine import core_count, cpu_name
from azero.base.seeds import stream
from azero.cli.train import COMMAND
from azero.games.notation import Notation
from azero.games.positions import Positions
from azero.net.checkpoint import Checkpoint, Description
from azero.search.config import PlayRules
from azero.training.alphazero import AlphaZero
from azero.training.resolve import for_new_run
from azero.workers.workers import InProcess

SEEDS, SIMULATIONS, SEARCH = (0, 1, 2), 16, PlayRules(softening=1.0)


def trained(overrides: str, seconds: float) -> tuple[Checkpoint, Roster]:
    """Learn until this process has used `seconds` of CPU time."""
    words = [*shlex.split(overrides), "device=cpu", "trainer.threads=1"]
    config, origin = for_new_run(COMMAND.check(COMMAND.compose(words), words))
    roster = Roster(
        [], PlayerSettings(game=config.game, search=SEARCH, device="cpu"), config.boards
    )
    about = Description(game=config.game, boards=config.boards, network=config.net)
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "replay").mkdir()
        learner = AlphaZero(config.changed(run_dir=folder), Panel(roster, InProcess()))
        if origin:
            learner.restore(origin.weights, {})
        first, began, iteration = Checkpoint(about, learner.weights()), time.process_time(), 0
        while (spent := (time.process_time() - began) / seconds) < 1:
            iteration += 1
            learner.learn(iteration, spent, first)
    return replace(first, weights=learner.weights()), roster


def mistakes(seconds: float, file: Path, overrides: str) -> float:
    """Return one run's mistakes in percent, always with the same search."""
    trained(overrides, 0.01)  # loads the kernels
    checkpoint, roster = trained(overrides, seconds)
    entries = read_positions(file, Notation(roster.games[0]))
    states = Positions.join([entry.position for entry in entries]).states
    moves = roster.playing(checkpoint, SIMULATIONS).act(roster.games[0], states, stream(0))
    wrong = [move not in (own.best_moves or ()) for move, own in zip(moves, entries, strict=True)]
    return 100 * float(np.mean(wrong))


def main(seconds: str, file: str, shared: str, *variants: str) -> None:
    """Print one row of a Markdown table per variant."""
    runs = [f"{shared} {variant} seed={seed}" for variant in variants for seed in SEEDS]
    print(f"| on {cpu_name()} | mean mistakes | by seed |\n|---|---|---|")
    with multiprocessing.get_context("spawn").Pool(core_count()) as pool:
        found = pool.imap(partial(mistakes, float(seconds), Path(file)), runs)
        for variant in variants:
            rates = [next(found) for _ in SEEDS]
            each = ", ".join(f"{rate:.2f}" for rate in rates)
            print(f"| {variant} | {np.mean(rates):.2f}% | {each} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
