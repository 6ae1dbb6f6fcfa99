"""The whole gate, with simulated games. `pytest -s` prints the rates."""

import numpy as np
import pytest

from azero.arena.gate import TIEBREAK_PAIRS, Contrast, GateConfig, decide

# For each board: the share of games that are drawn, and the first player's share of the others.
BOARDS = {
    "the first player wins 50%": [(0, 0.5)],
    "the first player wins 90%": [(0, 0.9)],
    "the first player wins 97%": [(0, 0.97)],
    "always drawn with search": [(1, 0.5)],
    "five boards with mixed draws": [(0.6, 0.5), (0.5, 0.7), (0.4, 0.5), (0.2, 0.9), (0.1, 0.5)],
    "five boards, three always drawn": [(1, 0.5)] * 3 + [(0.2, 0.5), (0.3, 0.5)],
}
DRAWS_WITHOUT_SEARCH = 0.7
"""At most: networks that search to a draw still blunder alone."""


class Simulated:
    """The candidate is `elo[board]` better than the best, in games that are not drawn."""

    def __init__(self, rng, elo, boards, setback=0.0):
        self.rng, self.setback = rng, setback
        self.boards = list("ABCDE"[: len(boards)])
        self.elo = dict(zip(self.boards, np.broadcast_to(elo, len(boards)), strict=True))
        self.kinds = dict(zip(self.boards, boards, strict=True))

    def games(self, board, elo, pairs, most_draws=1):
        """Return the scores of both seats of each pair, [pairs, 2]."""
        draws, first = self.kinds[board]
        odds = 10 ** (elo / 400) * (first / (1 - first)) ** np.array([1, -1])
        won = self.rng.random((pairs, 2)) < odds / (1 + odds)
        return np.where(self.rng.random((pairs, 2)) < min(draws, most_draws), 0.5, won)

    def baselines(self, side):
        scores = {}
        for board in self.boards:
            for name, lead in (("rules", 300), ("minimax", 50)):
                if side == "candidate":
                    lead += self.elo[board]
                    lead -= self.setback if (board, name) == ("E", "rules") else 0
                games = self.games(board, lead, GateConfig().baseline_pairs)
                scores[f"{board}/{name}"] = games.ravel()
        return scores

    def duel(self, boards, pairs):
        return {b: self.games(b, self.elo[b], pairs).mean(axis=1) for b in boards}

    def tiebreak(self):
        games = [
            self.games(b, self.elo[b], TIEBREAK_PAIRS, DRAWS_WITHOUT_SEARCH) for b in self.boards
        ]
        pairs = np.concatenate(games).mean(axis=1)
        return Contrast(1 - pairs, pairs)


def decisions(count, **candidate):
    rng = np.random.default_rng(0)
    return [decide(GateConfig(), Simulated(rng, **candidate)) for _ in range(count)]


@pytest.mark.parametrize("name", BOARDS)
def test_error_rates_of_promotion(name):
    worse, equal, better = (
        decisions(count, elo=elo, boards=BOARDS[name])
        for count, elo in ((200, -100), (1000, 0), (200, 100))
    )
    rates = [np.mean([own.promoted for own in found]) for found in (worse, equal, better)]
    vetoed = np.mean(["fell back" in own.reason for own in equal])
    print("\n{}: -100 {:.1%}, equal {:.1%}, +100 {:.1%}".format(name, *rates), f"veto {vetoed:.1%}")
    assert rates[0] <= 0.01 and rates[1] <= 0.05 and vetoed <= 0.05
    assert rates[2] >= (0.2 if "97%" in name else 0.8)


def test_better_on_one_board_and_clearly_worse_against_a_baseline_on_another():
    boards = [(draws, 0.5) for draws in (0.6, 0.5, 0.4, 0.2, 0.1)]
    sound, uneven = (
        decisions(200, elo=[0, 0, 400, 0, 0], boards=boards, setback=setback)
        for setback in (0, 400)
    )
    rates = [np.mean([own.promoted for own in found]) for found in (sound, uneven)]
    print("\npromoted {:.1%}, and with the setback {:.1%}".format(*rates))
    assert rates[0] > 0.9 and rates[1] <= 0.1
    assert np.mean(["fell back against rules on E" in own.reason for own in uneven]) >= 0.9


def all_drawn(own, other, exhaustive=True, decisive=()):
    """One board, where the candidate errs in the positions `own` and the best in `other`."""
    trials = Simulated(np.random.default_rng(0), elo=0, boards=[(1, 0.5)])
    flaws = [np.isin(np.arange(4520), list(rows)).astype(float) for rows in (own, other)]
    trials.tiebreak = lambda: Contrast(*flaws, exhaustive)
    trials.duel = lambda _, pairs: {"A": np.array([*decisive] + [0.5] * (pairs - len(decisive)))}
    return decide(GateConfig(), trials)


@pytest.mark.parametrize(
    ("own", "other", "exhaustive", "promoted"),
    [
        (range(45), range(20, 110), True, True),
        (range(45), range(20, 66), True, False),
        ([], [7], True, True),
        ([], [7], False, False),
        ([], [], True, False),
    ],
)
def test_when_every_game_is_drawn_clearly_fewer_mistakes_or_none_decide(
    own, other, exhaustive, promoted
):
    decision = all_drawn(own, other, exhaustive)
    assert decision.promoted == promoted and "level with the best" in decision.reason


@pytest.mark.parametrize(("decisive", "promoted"), [([1, 0, 0], True), ([0] * 4, False)])
def test_a_candidate_that_is_clearly_behind_with_search_gets_no_tiebreak(decisive, promoted):
    assert all_drawn([], range(100), decisive=decisive).promoted == promoted
