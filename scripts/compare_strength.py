"""Time to strength beside mctx + pgx: `compare_strength.py POSITIONS [MINUTES [SEED]]`.

It needs the `bench` extra. `mctx_alphazero.py` learns Connect Four for MINUTES, 20 by default.
azero then gets a tenth of that with its aids, and 35% without features and forced moves. All have
every core, and are judged on the solved POSITIONS with 32 simulations.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from commands import azero, table

from azero.base.machine import core_count, cpu_name

RUNS = {
    "azero, aided": (0.1, []),
    "azero, without features and forced moves": (
        0.35,
        ["net.features=false", "search.forced_moves=false"],
    ),
}


def rivals_mistakes(positions: Path, minutes: float, seed: str) -> float:
    """Train the loop on mctx + pgx, and return its share of mistakes."""
    script = Path(__file__).with_name("mctx_alphazero.py")
    command = [sys.executable, str(script), str(minutes), str(positions), f"seed={seed}"]
    return float(subprocess.check_output(command))


def own_mistakes(positions: Path, minutes: float, keys: list[str]) -> float:
    """Do the same for azero, which plays with the aids that it trained with."""
    with tempfile.TemporaryDirectory() as name:
        folder, searching = Path(name), [key for key in keys if key.startswith("search.")]
        budget = f"budget.minutes={minutes}"
        azero(
            folder, "train", "experiment=connect4", *keys, budget, "summary_games=0", "run_dir=run"
        )
        asked = "player=run:32", f"positions={positions}", "out=answers.jsonl"
        _, count, mistakes, _ = (
            azero(folder, "analyze", *asked, *searching).splitlines()[-1].split()
        )
    return int(mistakes) / int(count)


def main(file: str, minutes: str = "20", seed: str = "0") -> None:
    """Print a Markdown table."""
    positions, whole = Path(file).resolve(), float(minutes)
    rows = [["mctx + pgx", minutes, f"{rivals_mistakes(positions, whole, seed):.2%}"]]
    for name, (share, keys) in RUNS.items():
        rate = own_mistakes(positions, share * whole, [*keys, f"seed={seed}"])
        rows.append([name, f"{share * whole:g}", f"{rate:.2%}"])
    print(table([f"on {core_count()} cores of {cpu_name()}", "minutes", "mistakes"], rows))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
