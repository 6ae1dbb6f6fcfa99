"""Train every learner, judge them in the arena, print the tables and draw the chart.

Usage: python scripts/compare_learners.py [FOLDER]. It needs the rl extra. Runs that FOLDER
already holds are not trained again.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from commands import DOCS, azero, table
from matplotlib.figure import Figure

from azero.base.machine import core_count, cpu_name
from azero.run.tracking.metrics import read_rows

LEARNERS = ["q_learning", "reinforce", "ppo", "alphazero"]
BASELINES = ["random", "rules", "mcts:100", "minimax:2", "minimax"]
LARGER, SECONDS = ["4x4", "5x5k4", "9x9"], 20


def arena(folder: Path, out: str, players: Sequence[str], *settings: str) -> Any:
    """Play a tournament, and return its results."""
    azero(folder, "arena", f"players=[{','.join(players)}]", f"out={out}", *settings)
    return json.loads((folder / out / "results.json").read_text())


def on_tic_tac_toe(folder: Path) -> str:
    """Train each learner's default run. Draw the chart, and return the table."""
    recipes = {name: f"learner={name}" for name in LEARNERS}
    recipes["reinforce_classic"] = "experiment=reinforce_classic"
    for name, recipe in recipes.items():
        azero(folder, "train", recipe, f"run_dir={name}")
    players = [*BASELINES, *recipes, "alphazero:0"]
    league = arena(folder, "league", players, "games=144")
    start = ["against=[random]", "games=2000", "opening_plies=0", "verdict=false"]
    scores = {
        m["players"][0]: m["score"] for m in arena(folder, "start", players, *start)["matches"]
    }
    verdicts = {verdict["player"]: verdict for verdict in league["verdicts"]}
    ratings, rows = league["ratings"][::-1], []
    floor = next(rating["elo"] for rating in ratings if rating["player"] == "random")
    for rating in ratings:
        name, verdict = rating["player"], verdicts[rating["player"]]
        metrics = read_rows(folder / name.removesuffix(":0"))
        seats = [verdict[seat]["beatable"] for seat in ("as_first", "as_second")]
        rating["elo"] -= floor
        rows.append(
            [
                f"`{name}`",
                f"{metrics[-1]['time/seconds']:.0f} s" if metrics else "",
                f"{rating['elo']:.0f} ± {rating['error']:.0f}",
                f"{verdict['mistake_rate']:.2%}",
                " / ".join({True: "yes", False: "no", None: "not found"}[seat] for seat in seats),
                f"{scores[name]:.3f}",
            ]
        )
    draw_chart(ratings, verdicts)
    header = [
        "player",
        "training",
        "Elo",
        "mistakes",
        "beatable as first / second",
        "against `random`",
    ]
    return table(header, rows)


def draw_chart(ratings: Sequence[Any], verdicts: dict[str, Any]) -> None:
    """Draw Elo and mistakes side by side."""
    figure = Figure((9, 4), layout="constrained")
    elo, mistakes = figure.subplots(1, 2, sharey=True)
    names = [rating["player"] for rating in ratings]
    colours = ["#9aa4ad" if name in BASELINES else "#0072b2" for name in names]
    elo.barh(names, [r["elo"] for r in ratings], xerr=[r["error"] for r in ratings], color=colours)
    rates = [100 * verdicts[name]["mistake_rate"] for name in names]
    mistakes.bar_label(mistakes.barh(names, rates, color=colours), fmt="%.1f", padding=3)
    elo.set_xlabel("Elo above random (grey: baselines)")
    mistakes.set_xlabel("mistakes in all 4,520 positions (%)")
    for axes in (elo, mistakes):
        axes.spines[["top", "right"]].set_visible(False)
    (DOCS / "images").mkdir(exist_ok=True)
    figure.savefig(DOCS / "images" / "comparison.png", dpi=100)


def on_larger_boards(folder: Path) -> str:
    """Give each learner the same time on each board, and return the table."""
    bare = ["gate=off", "probe.every=0", "summary_games=0", "ppo.opponent=rules"]
    players, rows = [*LEARNERS, "alphazero:0", "untrained:64"], []
    for board in LARGER:
        for name in LEARNERS:
            budget = [f"boards=[{board}]", f"budget.minutes={SECONDS / 60}"]
            azero(folder / board, "train", f"learner={name}", *budget, *bare, f"run_dir={name}")
        settings = ["against=[random,rules]", "games=200", "verdict=false"]
        matches = arena(folder / board, "gauntlet", players, *settings)["matches"]
        for name in players:
            last = (read_rows(folder / board / name.removesuffix(":0")) or [{}])[-1]
            own = [match for match in matches if match["players"][0] == name]
            unseen = last.get("table/unseen_share")
            rows.append(
                [
                    board,
                    f"`{name}`",
                    f"{last['time/seconds']:.0f} s" if last else "",
                    *("{score:.3f} ({wins}/{draws}/{losses})".format(**match) for match in own),
                    f"{last['table/states']:,} states, {unseen:.0%} unseen" if unseen else "",
                ]
            )
    return table(
        ["board", "player", "training", "against `random`", "against `rules`", "table"], rows
    )


if __name__ == "__main__":
    runs = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/comparison")
    tables = on_tic_tac_toe(runs / "3x3"), on_larger_boards(runs)
    print(f"On {core_count()} cores of {cpu_name()}:", *tables, sep="\n\n")
