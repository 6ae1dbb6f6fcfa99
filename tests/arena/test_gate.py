"""The whole gate, on five boards, with simulated games. `pytest -s` prints the rates."""

import numpy as np
import pytest

from azero.arena.gate import GateConfig, decide

DRAW_RATES = {
    "no draws": [0, 0, 0, 0, 0],
    "mixed": [0.6, 0.5, 0.4, 0.2, 0.1],
    "three boards always drawn": [1, 1, 1, 0.2, 0.3],
}


class Simulated:
    """The candidate is `elo[board]` better than the best, on boards that allow a result."""

    def __init__(self, rng, elo, draws, setback=0.0, flaws=(0.1, 0.1)):
        self.rng, self.setback = rng, setback
        self.flaws = dict(zip(("candidate", "best"), flaws, strict=True))
        self.boards = list("ABCDE")
        self.elo = dict(zip(self.boards, np.broadcast_to(elo, 5), strict=True))
        self.draws = dict(zip(self.boards, draws, strict=True))

    def games(self, board, elo, count):
        if self.draws[board] == 1:
            return np.full(count, 0.5)
        score = 1 / (1 + 10 ** (-elo / 400))
        draw = min(self.draws[board], 2 * min(score, 1 - score))
        return self.rng.choice(
            [1, 0.5, 0], count, p=np.abs([score - draw / 2, draw, 1 - score - draw / 2])
        )

    def baselines(self, side):
        count, scores = 2 * GateConfig().baseline_pairs, {}
        for board in self.boards:
            for name, lead in (("rules", 300), ("minimax", 50)):
                own = self.elo[board] - self.setback * ((board, name) == ("E", "rules"))
                scores[f"{board}/{name}"] = self.games(
                    board, lead + own * (side == "candidate"), count
                )
        return scores

    def duel(self, boards, pairs):
        return {
            b: self.games(b, self.elo[b], 2 * pairs).reshape(-1, 2).mean(axis=1) for b in boards
        }

    def tiebreak(self, side):
        return "mistakes", self.flaws[side]


def verdicts(count, **candidate):
    rng = np.random.default_rng(0)
    return [decide(GateConfig(), Simulated(rng, **candidate)) for _ in range(count)]


@pytest.mark.parametrize("boards", DRAW_RATES)
def test_error_rates(boards):
    equal = verdicts(1000, elo=0, draws=DRAW_RATES[boards])
    better = verdicts(1000, elo=100, draws=DRAW_RATES[boards])
    passed, promoted = (
        np.mean([v.passed_test for v in equal]),
        np.mean([v.promoted for v in better]),
    )
    vetoed = np.mean(["fell back" in v.reason for v in equal])
    print(f"{boards}: equal passes {passed:.1%}, is vetoed {vetoed:.1%}; +100 wins {promoted:.1%}")
    assert passed <= 0.05 and vetoed <= 0.05 and promoted >= 0.9


def test_better_on_one_board_and_clearly_worse_against_a_baseline_on_another():
    found = verdicts(1000, elo=[400, 0, 0, 0, 0], draws=DRAW_RATES["mixed"], setback=400)
    vetoed = np.mean(["fell back against rules on E" in v.reason for v in found])
    print(f"promoted {np.mean([v.promoted for v in found]):.1%}")
    assert np.mean([v.passed_test for v in found]) > 0.5  # so it is the veto that refuses
    assert vetoed >= 0.95 and np.mean([v.promoted for v in found]) <= 0.05


@pytest.mark.parametrize(("flaws", "promoted"), [((0.01, 0.02), True), ((0.02, 0.02), False)])
def test_when_every_game_is_drawn_fewer_mistakes_decide(flaws, promoted):
    (verdict,) = verdicts(1, elo=0, draws=[1] * 5, flaws=flaws)
    assert verdict.promoted == promoted and "level with the best" in verdict.reason


@pytest.mark.parametrize(
    ("decisive", "promoted"), [([1, 1, 0], True), ([1, 0], False), ([0], False)]
)
def test_between_two_flawless_networks_the_few_decisive_pairs_decide(decisive, promoted):
    trials = Simulated(np.random.default_rng(0), elo=0, draws=[1] * 5, flaws=(0, 0))
    trials.boards = ["A"]
    trials.duel = lambda boards, pairs: {"A": np.array(decisive + [0.5] * (pairs - len(decisive)))}
    verdict = decide(GateConfig(), trials)
    assert verdict.promoted == promoted and not verdict.passed_test
