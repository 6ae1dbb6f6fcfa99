"""Set this code beside an earlier release: `compare_release.py CHECKOUT start|othello|connect4`.

`start` times `azero train` on three seeds, with nothing compiled and then again. The others play
400 games with 32 simulations for each of three seeds: a short run of this code meets a longer one
of the release. This code plays both networks, with the same search.
"""

import compileall
import json
import shutil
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


def install(checkout: Path, place: Path) -> None:
    """Lay a checkout out as pip does, so that it finds its own configs."""
    shutil.copytree(checkout / "azero", place / "azero")
    shutil.copytree(checkout / "conf", place / "azero" / "_conf")
    compileall.compile_dir(place, quiet=1)


def start_seconds(folder: Path, seed: int, **variables: str) -> list[float]:
    """Time the default run twice, from empty caches. W&B is offline, as for a newcomer."""
    cache, seconds = str(folder / "cache"), []
    variables |= {"NUMBA_CACHE_DIR": cache, "XDG_CACHE_HOME": cache, "WANDB_MODE": "offline"}
    for name in "cold", "warm":
        began = time.perf_counter()
        azero(folder, "train", f"seed={seed}", f"run_dir={name}", **variables)
        seconds.append(time.perf_counter() - began)
    return seconds


def start_row(folder: Path, release: str, seed: int) -> list[str]:
    """Return the seconds of both, cold and warm."""
    theirs = start_seconds(folder / "old", seed, PYTHONPATH=release)
    pairs = zip(start_seconds(folder / "new", seed), theirs, strict=True)
    return [f"{new:.1f} s / {old:.1f} s = {new / old:.2f}" for new, old in pairs]


def duel_row(folder: Path, release: str, seed: int, duel: str) -> list[str]:
    """Return the new run's score against the release's."""
    keys, minutes = DUELS[duel]
    common = "train", *keys, f"seed={seed}", "summary_games=0"
    azero(folder, *common, f"budget.minutes={minutes}", "run_dir=old", PYTHONPATH=release)
    azero(folder, *common, f"budget.minutes={OWN_MINUTES}", "run_dir=new")
    games = "games=400", f"opening_plies={OPENING_PLIES}", f"seed={seed}"
    azero(folder, "arena", "players=[new:32,old:32]", *games, "out=match")
    match = json.loads((folder / "match" / "results.json").read_text())["matches"][0]
    return [f"{match['score']:.3f}", "{:.3f} to {:.3f}".format(*match["score_interval"])]


def main(checkout: str, task: str) -> None:
    """Print a Markdown table."""
    rows = []
    with tempfile.TemporaryDirectory() as name:
        install(Path(checkout), release := Path(name, "release"))
        for seed in SEEDS:
            setup = Path(name, str(seed)), str(release), seed
            row = duel_row(*setup, task) if task in DUELS else start_row(*setup)
            rows.append([str(seed), *row])
            print(*rows[-1], sep="  ", flush=True)
    columns = ["score", "95% interval"] if task in DUELS else ["cold", "warm"]
    print(table([f"seed, on {core_count()} cores of {cpu_name()}", *columns], rows))


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[2] not in ("start", *DUELS):
        sys.exit(__doc__)
    main(*sys.argv[1:])
