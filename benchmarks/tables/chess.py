"""Chess: its rules, the run that made the shipped network, and that network against Stockfish."""

import json
import shlex
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import azero
from azero.reports import plots
from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.judges import FAIRY_STOCKFISH, PYTHON_CHESS, STOCKFISH
from benchmarks.markdown import score, table, tally
from benchmarks.tables.curves import Stage, train_in_stages
from benchmarks.workbench import Workbench

LEVELS = {0: 1320, 1: 1468, 2: 1608, 3: 1742, 4: 1923, 5: 2204}
"""Stockfish's Elo by its skill level, from its pull request 4341."""
OPENINGS = "openings=balanced opening_plies=4"
PLAYER = "chess:800"
SHARES = (0.1, 0.25, 0.5)
CURVE_SIMULATIONS = 100
CURVE_LEVEL, CURVE_GAMES = 1, 40
FEWER_SIMULATIONS = (0, 16)
DEFENDER = "uci:stockfish:movetime=50"
PIECES = {"queen": "q", "rook": "r"}
POSITIONS = 100
RANDOM_GAMES = 1000


def against_stockfish(player: str, level: int, games: int, bench: Workbench) -> dict[str, Any]:
    """A skill level picks its move at a depth of its number plus 1, so 10 takes nothing away."""
    opponent = f"uci:stockfish:Skill_Level={level}:depth=10"
    return {"level": level} | bench.match(player, opponent, f"{OPENINGS} games={games}")


def _stages(bench: Workbench) -> list[Stage]:
    return train_in_stages(bench, "run", "experiment=chess", SHARES)


def _core_hours(bench: Workbench, stage: Stage) -> float:
    return float(
        azero.load_run(bench.folder / "run").settings["selfplay.jobs"] * stage.minutes / 60
    )


def by_hours(bench: Workbench) -> list[dict[str, Any]]:
    return [
        {"core_hours": _core_hours(bench, stage)}
        | against_stockfish(f"{stage.player}:{CURVE_SIMULATIONS}", CURVE_LEVEL, CURVE_GAMES, bench)
        for stage in _stages(bench)
    ]


def by_simulations(bench: Workbench) -> list[dict[str, Any]]:
    return [
        {"simulations": count} | against_stockfish(f"chess:{count}", 0, CURVE_GAMES, bench)
        for count in FEWER_SIMULATIONS
    ]


def mates(bench: Workbench) -> dict[str, list[int]]:
    command = f"python -m benchmarks.programs.chess_mates {PLAYER} {DEFENDER}"
    return {
        name: json.loads(bench.run(f"{command} {letter} {POSITIONS}"))
        for name, letter in PIECES.items()
    }


def gardner(bench: Workbench) -> dict[str, Any]:
    settings = shlex.join(["experiment=chess", "boards=[5x5]", "budget.minutes=15"])
    bench.run(f"azero train {settings} summary_games=0 run_dir=gardner")
    peak = {"peak_gigabytes": bench.peak_bytes / 1e9}
    opponent = "uci:fairy-stockfish:Skill_Level=0:depth=10"
    return peak | bench.match("gardner:400", opponent, f"{OPENINGS} games=100")


def _program(name: str, arguments: str, bench: Workbench) -> Any:
    return json.loads(bench.run(f"python -m benchmarks.programs.{name} {arguments}"))


def elo(match: Mapping[str, Any]) -> tuple[float, float, float]:
    """Return the Elo that a score stands for, and those of the ends of its interval."""
    margin = 0.5 / match["games"]  # a clean sweep has no finite Elo
    shares = np.clip([match["score"], *match["score_interval"]], margin, 1 - margin)
    middle, low, high = LEVELS[match["level"]] + 400 * np.log10(shares / (1 - shares))
    return middle, low, high


def texts(figures: Figures) -> dict[str, str]:
    rows = []
    for name in ("level_1", "level_3"):
        match = figures[name]
        opponent = f"Stockfish, skill level {match['level']}"
        rating = "{:,.0f} ({:,.0f}-{:,.0f})".format(*np.round(elo(match), -1))
        rows.append([f"`{PLAYER}`", opponent, tally(match), score(match), rating])
    small = figures["gardner"]
    player = "15 minutes on 5x5, with 400 simulations"
    rows.append([player, "Fairy-Stockfish, skill level 0", tally(small), score(small), ""])
    rules, engine = figures["rules"], figures["engine"]
    differing = sum(count for ending, count in rules["endings"].items() if "differs" in ending)
    return {
        "table": table(["network", "opponent", "won/drawn/lost", "score", "Elo"], rows),
        "hours": f"{figures['hours'][-1]['core_hours']:.1f}",
        "score": f"{figures['level_1']['score']:.2f}",
        "differences": str(differing + len(rules["gardner"]) + len(rules["losalamos"])),
        "faults": str(len(engine["faults"])),
        **{name: f"{len(moves)} of {POSITIONS}" for name, moves in figures["mates"].items()},
    }


def draw(figures: Figures) -> Figure:
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    longer = [{"simulations": CURVE_SIMULATIONS} | figures["hours"][-1]]
    longer.append({"simulations": 800} | figures["level_3"])
    curves = (
        (left, "core_hours", figures["hours"]),
        (right, "simulations", figures["simulations"] + longer),
    )
    for axes, key, points in curves:
        ratings = np.array([elo(point) for point in points])
        reach = abs(ratings[:, 1:].T - ratings[:, 0])
        axes.errorbar([point[key] for point in points], ratings[:, 0], reach, **plots.style(0))
        axes.grid(color="#eeeeee")
    left.set(xlabel=f"Core-hours of training, with {CURVE_SIMULATIONS} simulations", ylabel="Elo")
    left.set_xlim(left=0)
    counts = [point["simulations"] for point in curves[1][2]]
    right.set_xscale("symlog", linthresh=8)
    right.set_xticks(counts, list(map(str, counts)))
    right.minorticks_off()
    right.set(xlabel="Simulations of the shipped network", xlim=(-1, 1100))
    return figure


CHESS = Benchmark(
    "chess",
    "chess against Stockfish",
    [
        Row(
            "rules",
            partial(_program, "chess_rules", f"{RANDOM_GAMES} 4"),
            [PYTHON_CHESS, FAIRY_STOCKFISH],
        ),
        Row("level_1", partial(against_stockfish, PLAYER, 1, 100), [STOCKFISH]),
        Row("level_3", partial(against_stockfish, PLAYER, 3, 50), [STOCKFISH]),
        Row("mates", mates, [STOCKFISH]),
        Row("hours", by_hours, [STOCKFISH]),
        Row("simulations", by_simulations, [STOCKFISH]),
        Row("engine", partial(_program, "chess_client", "20 3 0.03"), [PYTHON_CHESS, STOCKFISH]),
        Row("gardner", gardner, [FAIRY_STOCKFISH]),
    ],
    texts,
    {"chess": draw},
)
