"""The classic learners on tic-tac-toe, and the baselines against each other."""

from typing import Any

import azero
from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.judges import STABLE_BASELINES
from benchmarks.markdown import table, tally
from benchmarks.workbench import Workbench

RUNS = {
    "reinforce_classic": "experiment=reinforce_classic",
    "reinforce": "learner=reinforce",
    "ppo": "learner=ppo",
    "q_learning": "learner=q_learning",
    "alphazero": "learner=alphazero",
}
PLAYERS = ["random", "rules", "mcts:100", "minimax", *list(RUNS)[:-1], "alphazero:0"]
BOARDS = ("3x3", "5x5", "9x9", "10x10")
PAIRINGS = (["random", "random"], ["rules", "random"], ["rules", "rules"])


def league(bench: Workbench) -> list[dict[str, Any]]:
    """Train each learner with its defaults. Return every player's rating and verdict."""
    seconds = {}
    for name, settings in RUNS.items():
        bench.run(f"azero train {settings} summary_games=0 run_dir={name}")
        seconds[name] = float(azero.load_run(bench.folder / name).metrics["time/seconds"][-1])
    results = bench.arena(PLAYERS, "games=144 anchor=random")
    verdicts = {verdict["player"]: verdict for verdict in results["verdicts"]}
    return [
        {
            "player": rating["player"],
            "seconds": seconds.get(rating["player"].removesuffix(":0")),
            "elo": rating["elo"],
            "error": rating["error"],
            "mistakes": verdicts[rating["player"]]["mistake_rate"],
        }
        for rating in results["ratings"]
    ]


def league_texts(figures: Figures) -> dict[str, str]:
    rows = []
    for entry in figures["league"]:
        training = f"{entry['seconds']:.0f}" if entry["seconds"] else ""
        elo = f"{entry['elo']:.0f}±{entry['error']:.0f}"
        rows.append([f"`{entry['player']}`", training, elo, f"{entry['mistakes']:.1%}"])
    return {"table": table(["player", "seconds of training", "Elo", "mistakes"], rows)}


def baseline_matches(bench: Workbench) -> list[dict[str, Any]]:
    settings = f"'boards=[{','.join(BOARDS)}]' games=10000 opening_plies=0 verdict=false"
    matches = bench.arena(["rules", "rules", "random", "random"], settings)["matches"]
    keys = ("board", "players", "wins", "draws", "losses", "seconds")
    return [{key: match[key] for key in keys} for match in matches]


def baseline_texts(figures: Figures) -> dict[str, str]:
    rows = []
    for pairing in PAIRINGS:
        matches = [match for match in figures["matches"] if match["players"] == pairing]
        by_board = {match["board"].partition("k")[0]: tally(match) for match in matches}
        rows.append(["`{}`, `{}`".format(*pairing), *(by_board[board] for board in BOARDS)])
    return {"table": table(["won/drawn/lost", *BOARDS], rows)}


LEARNERS = Benchmark(
    "learners",
    "Q-learning, REINFORCE, PPO and AlphaZero on tic-tac-toe",
    [Row("league", league, [STABLE_BASELINES])],
    league_texts,
)
BASELINES = Benchmark(
    "baselines",
    "random and rule players on four boards",
    [Row("matches", baseline_matches)],
    baseline_texts,
)
