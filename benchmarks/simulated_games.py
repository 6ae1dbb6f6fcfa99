"""The gate and a report, on simulated games between players whose strength is known."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from azero.arena.gate import TIEBREAK_PAIRS, Contrast, Decision, GateConfig, decide
from azero.arena.statistics import Meeting, fit_elo
from azero.base.arrays import Array, Rng
from azero.reports.comparison.leads import Leads, Luck
from azero.reports.comparison.tournament import Planner

Boards = Sequence[tuple[float, float]]
"""For each board: the share of games that are drawn, and the first player's share of the others."""

BOARDS: dict[str, Boards] = {
    "the first player wins 50%": [(0, 0.5)],
    "the first player wins 90%": [(0, 0.9)],
    "the first player wins 97%": [(0, 0.97)],
    "always drawn with search": [(1, 0.5)],
    "five boards with mixed draws": [(0.6, 0.5), (0.5, 0.7), (0.4, 0.5), (0.2, 0.9), (0.1, 0.5)],
    "five boards, three always drawn": [(1, 0.5)] * 3 + [(0.2, 0.5), (0.3, 0.5)],
}
DRAWS_WITHOUT_SEARCH = 0.7
"""At most: networks that search to a draw still blunder alone."""
REPORT_GAMES = 320
MATCH_GAMES = 40
"""What a report plays for each of 30 runs of Connect Four, and in each match."""


class SimulatedTrials:
    """The candidate is `elo` better than the best, in games that are not drawn.

    It is `setback` worse against `rules` on the fifth board.
    """

    def __init__(
        self, rng: Rng, elo: float | Sequence[float], boards: Boards, setback: float = 0.0
    ) -> None:
        self.rng = rng
        self.setback = setback
        self.boards = list("ABCDE"[: len(boards)])
        self.elo = dict(zip(self.boards, np.broadcast_to(elo, len(boards)), strict=True))
        self.kinds = dict(zip(self.boards, boards, strict=True))

    def games(self, board: str, elo: float, pairs: int, most_draws: float = 1) -> Array:
        """Return the scores of both seats of each pair, [pairs, 2]."""
        draws, first = self.kinds[board]
        odds = 10 ** (elo / 400) * (first / (1 - first)) ** np.array([1, -1])
        won = self.rng.random((pairs, 2)) < odds / (1 + odds)
        return np.where(self.rng.random((pairs, 2)) < min(draws, most_draws), 0.5, won)

    def baselines(self, side: str) -> dict[str, Array]:
        scores = {}
        for board in self.boards:
            for name, lead in (("rules", 300.0), ("minimax", 50.0)):
                if side == "candidate":
                    lead += self.elo[board]
                    lead -= self.setback if (board, name) == ("E", "rules") else 0
                games = self.games(board, lead, GateConfig().baseline_pairs)
                scores[f"{board}/{name}"] = games.ravel()
        return scores

    def duel(self, boards: Sequence[str], pairs: int) -> dict[str, Array]:
        return {board: self.games(board, self.elo[board], pairs).mean(axis=1) for board in boards}

    def tiebreak(self) -> Contrast:
        games = [
            self.games(board, self.elo[board], TIEBREAK_PAIRS, DRAWS_WITHOUT_SEARCH)
            for board in self.boards
        ]
        pairs = np.concatenate(games).mean(axis=1)
        return Contrast(1 - pairs, pairs)


def decisions(count: int, **candidate: Any) -> list[Decision]:
    """Let the gate meet so many times."""
    rng = np.random.default_rng(0)
    return [decide(GateConfig(), SimulatedTrials(rng, **candidate)) for _ in range(count)]


def reports(
    groups: int, seeds: int, spread: float, lead: int = 0, count: int = 1000
) -> Iterator[tuple[list[int], list[bool]]]:
    """Yield each report's groups in order, and whether each but the first is behind.

    Group 0 is `lead` Elo stronger than the others, and the seeds scatter by `spread`.
    """
    rng = np.random.default_rng([groups, seeds, lead])
    members = [[f"{group}/{seed}" for seed in range(seeds)] for group in range(groups)]
    sides = {name: str(group) for group, names in enumerate(members) for name in names}
    pairings = Planner([], MATCH_GAMES, rng).top_up(sides, REPORT_GAMES, {})
    for _ in range(count):
        elos = rng.normal(0, spread, (groups, seeds))
        elos[0] += lead
        elo = dict(zip(sides, elos.ravel(), strict=True))
        chances = np.array([1 / (1 + 10 ** ((elo[b] - elo[a]) / 400)) for a, b in pairings])
        scores = rng.binomial(2, chances[:, None], (len(pairings), MATCH_GAMES // 2)) / 2
        scale = fit_elo([Meeting.of(*pair, s) for pair, s in zip(pairings, scores, strict=True)])
        samples = [scale.values[[scale.place[name] for name in names]] for names in members]
        order = np.argsort([-sample.mean() for sample in samples]).tolist()
        leads = Leads(samples)
        behind = []
        for other in order[1:]:
            luck = Luck.of(scale.covariance_of(members[order[0]] + members[other]), seeds)
            gap = leads.of(order[0], other, luck)
            behind.append(gap is not None and gap.is_clear)
        yield order, behind
