"""Plot gomoku8's strength against time: `python scripts/strength_curve.py ENGINE [FOLDER]`.

ENGINE is the command of a Gomocup engine that plays AlphaZero_Gomoku's 8x8 network. Each point is a
run from nothing with that budget. Runs and matches that FOLDER already holds are not repeated.
"""

import json
import sys
from pathlib import Path
from typing import Any

from commands import DOCS, azero, table
from matplotlib.figure import Figure

RUNS = [(15, 0), (30, 0), (120, 0), (120, 1), (120, 2)]
"""Each run's seconds and seed."""
SIMULATIONS, GAMES = 400, 100


def meet(folder: Path, engine: str, seconds: int, seed: int) -> Any:
    """Train for `seconds`, and return the match against the engine. 0 is the untrained control."""
    player = f"{seconds}s-seed{seed}" if seconds else "untrained"
    results = folder / f"{player}-match" / "results.json"
    if not results.exists() or json.loads(results.read_text())["error"]:
        if seconds:
            run = [f"budget.minutes={seconds / 60}", f"seed={seed}", f"run_dir={player}"]
            azero(folder, "train", "experiment=gomoku8", "summary_games=0", *run)
        players = f"players=[{player}:{SIMULATIONS},{json.dumps(f'engine:{engine}')}]"
        match = ["boards=[8x8k5]", f"games={GAMES}", f"seed={seed}", f"out={results.parent.name}"]
        azero(folder, "arena", players, *match)
    return json.loads(results.read_text())["matches"][0] | {"budget": seconds, "run_seed": seed}


def draw(matches: list[Any]) -> None:
    """Draw each match with its interval, and a line through the means."""
    figure = Figure((8, 3.6), layout="constrained")
    axes = figure.subplots()
    budgets = sorted({match["budget"] for match in matches})
    scores = [[m["score"] for m in matches if m["budget"] == budget] for budget in budgets]
    axes.plot(budgets, [sum(own) / len(own) for own in scores], color="#0072b2")
    for match in matches:
        (low, high), score = match["score_interval"], match["score"]
        beside = match["budget"] + 1.5 * (0, -1, 1)[match["run_seed"]]
        spread = [[score - low], [high - score]]
        axes.errorbar(beside, score, spread, fmt="o", color="#0072b2", linewidth=1, clip_on=False)
    axes.axhline(0.5, color="#777777", linestyle="--", linewidth=1)
    axes.text(budgets[-1], 0.48, "level with it", color="#555555", ha="right", va="top")
    axes.set_title("Five in a row on 8x8, against a network that trained for two days", loc="left")
    axes.set_xlabel("seconds of training on two CPU cores")
    axes.set(xticks=budgets, ylim=(0, 1), ylabel=f"score in {GAMES} games, 95% interval")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "images" / "strength.png", dpi=100)


def main(engine: str, folder: str = "runs/strength") -> None:
    """Print the matches as a table, and draw the plot."""
    matches = [meet(Path(folder), engine, *run) for run in [(0, 0), *RUNS]]
    cells = "{budget} s|{run_seed}|{wins} / {draws} / {losses}|{score:.3f}"
    rows = [cells.format(**match).split("|") for match in matches]
    print(table(["training", "seed", "won / drawn / lost", "score"], rows))
    draw(matches)


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
