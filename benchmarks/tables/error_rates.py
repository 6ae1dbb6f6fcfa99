"""How often the gate, a report and a match's interval are wrong, where the truth is known."""

import numpy as np

import azero
from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.markdown import span, table
from benchmarks.simulated_games import BOARDS, decisions, reports
from benchmarks.workbench import Workbench

TRIALS = 1000
LEADS = (-100, 0, 100)
SEEDS = (2, 3, 5)
SPREAD = 30
CLEAR_LEAD = 150
MATCHES = 400
EQUAL_PLAYERS = (("3x3", "random", 0), ("4x4", "random", 2), ("6x6k4", "rules", 2))


def promotions(bench: Workbench) -> dict[str, list[float]]:
    """Return how often the gate promotes a candidate with each lead, for each kind of board."""
    rates: dict[str, list[float]] = {name: [] for name in BOARDS}
    for name, boards in BOARDS.items():
        for lead in LEADS:
            made = decisions(TRIALS, elo=lead, boards=boards)
            rates[name].append(float(np.mean([decision.promoted for decision in made])))
    return rates


def _wins(groups: int, seeds: int, lead: int) -> float:
    """Return how often a report names a winner. If the first group leads, only it counts."""
    named = []
    for order, behind in reports(groups, seeds, SPREAD, lead, TRIALS):
        named.append(all(behind) and (lead == 0 or order[0] == 0))
    return float(np.mean(named))


def _any_behind(groups: int, seeds: int) -> float:
    return float(np.mean([any(behind) for _, behind in reports(groups, seeds, SPREAD, 0, TRIALS)]))


def verdicts(bench: Workbench) -> dict[str, list[float]]:
    """Return how often a report gives each verdict, for each number of seeds."""
    return {
        "one of 2 equal groups wins": [_wins(2, seeds, 0) for seeds in SEEDS],
        "any of 10 equal groups is behind": [_any_behind(10, seeds) for seeds in SEEDS],
        f"a lead of {CLEAR_LEAD} Elo wins among 2": [_wins(2, n, CLEAR_LEAD) for n in SEEDS],
        "it wins among 10": [_wins(10, seeds, CLEAR_LEAD) for seeds in SEEDS],
    }


def coverage(bench: Workbench) -> dict[str, float]:
    """Return how often the interval of a match between equal players holds 0.5."""
    shares = {}
    for board, player, plies in EQUAL_PLAYERS:
        covered = 0
        for seed in range(MATCHES):
            match = azero.play_match(player, player, board=board, opening_plies=plies, seed=seed)
            low, high = match.score_interval
            covered += low <= 0.5 <= high
        shares[f"{player} on {board}"] = covered / MATCHES
    return shares


def _percentages(rates: dict[str, list[float]]) -> list[list[str]]:
    return [[name, *(f"{rate:.1%}" for rate in row)] for name, row in rates.items()]


def texts(figures: Figures) -> dict[str, str]:
    gate_header = ["promoted", "100 Elo worse", "equal", "100 Elo better"]
    report_header = ["a report says that", *(f"{seeds} seeds" for seeds in SEEDS)]
    return {
        "gate": table(gate_header, _percentages(figures["gate"])),
        "table": table(report_header, _percentages(figures["report"])),
        "coverage": span(list(figures["interval"].values()), ".1%"),
    }


ERROR_RATES = Benchmark(
    "error_rates",
    "how often the gate, a report and an interval are wrong",
    [Row("gate", promotions), Row("report", verdicts), Row("interval", coverage)],
    texts,
)
