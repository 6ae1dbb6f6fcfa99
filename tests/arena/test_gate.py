"""The whole gate, with simulated games."""

import numpy as np
import pytest

from azero.arena.gate import Contrast, GateConfig, decide
from benchmarks.simulated_games import BOARDS, SimulatedTrials, decisions


@pytest.mark.parametrize("name", BOARDS)
def test_error_rates_of_promotion(name):
    worse, equal, better = (
        decisions(count, elo=elo, boards=BOARDS[name])
        for count, elo in ((200, -100), (1000, 0), (200, 100))
    )
    rates = [np.mean([own.promoted for own in found]) for found in (worse, equal, better)]
    vetoed = np.mean(["fell back" in own.reason for own in equal])
    assert rates[0] <= 0.01 and rates[1] <= 0.05 and vetoed <= 0.05
    assert rates[2] >= (0.2 if "97%" in name else 0.8)


def test_better_on_one_board_and_clearly_worse_against_a_baseline_on_another():
    boards = [(draws, 0.5) for draws in (0.6, 0.5, 0.4, 0.2, 0.1)]
    sound, uneven = (
        decisions(200, elo=[0, 0, 400, 0, 0], boards=boards, setback=setback)
        for setback in (0, 400)
    )
    rates = [np.mean([own.promoted for own in found]) for found in (sound, uneven)]
    assert rates[0] > 0.9 and rates[1] <= 0.1
    assert np.mean(["fell back against rules on E" in own.reason for own in uneven]) >= 0.9


def all_drawn(own, other, exhaustive=True, decisive=()):
    """One board, where the candidate errs in the positions `own` and the best in `other`."""
    trials = SimulatedTrials(np.random.default_rng(0), elo=0, boards=[(1, 0.5)])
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
