"""Set this code beside an earlier release: `compare_release.py CHECKOUT start|othello|connect4`.

`start` times `azero train` on three seeds, with nothing compiled and then again. The others play
400 games with 32 simulations for each of three seeds: a short run of this code meets a longer one
of the release. This code plays both networks.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

from commands import azero, table

from azero.base.machine import core_count, cpu_name

SEEDS = 0, 1, 2
OWN_MINUTES = 2
DUELS = {
    "othello": (["game=othello", "boards=[8x8]"], 6),
    "connect4": (["experiment=connect4"], 4),
}
"""The settings of both runs, and the release's minutes."""
OPENING_PLIES = 6


def start_seconds(folder: Path, source: Path | None, seed: int) -> list[float]:
    """Time the default run twice, from an empty cache of kernels."""
    os.environ["NUMBA_CACHE_DIR"], seconds = str(folder / "kernels"), []
    for name in "cold", "warm":
        began = time.perf_counter()
        azero(folder, "train", f"seed={seed}", f"run_dir={name}", source=source)
        seconds.append(time.perf_counter() - began)
    return seconds


def start_row(folder: Path, release: Path, seed: int) -> list[str]:
    """Return the seconds of both, cold and warm."""
    theirs = start_seconds(folder / "old", release, seed)
    own = start_seconds(folder / "new", None, seed)
    return [
        f"{new:.0f} s / {old:.0f} s = {new / old:.2f}" for new, old in zip(own, theirs, strict=True)
    ]


def duel_row(folder: Path, release: Path, seed: int, duel: str) -> list[str]:
    """Return the new run's score against the release's."""
    keys, minutes = DUELS[duel]
    common = "train", *keys, f"seed={seed}"
    azero(folder, *common, f"budget.minutes={minutes}", "run_dir=old", source=release)
    azero(folder, *common, f"budget.minutes={OWN_MINUTES}", "run_dir=new")
    games = "games=400", f"opening_plies={OPENING_PLIES}", f"seed={seed}"
    azero(folder, "arena", "players=[new:32,old:32]", *games, "out=match")
    match = json.loads((folder / "match" / "results.json").read_text())["matches"][0]
    return [f"{match['score']:.3f}", "{:.3f} to {:.3f}".format(*match["score_interval"])]


def main(checkout: str, task: str) -> None:
    """Print a Markdown table."""
    release, rows = Path(checkout).resolve(), []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as name:
            setup = Path(name), release, seed
            rows.append(
                [str(seed), *(duel_row(*setup, task) if task in DUELS else start_row(*setup))]
            )
    columns = ["score", "95% interval"] if task in DUELS else ["cold", "warm"]
    print(table([f"seed, on {core_count()} cores of {cpu_name()}", *columns], rows))


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[2] not in ("start", *DUELS):
        sys.exit(__doc__)
    main(*sys.argv[1:])
