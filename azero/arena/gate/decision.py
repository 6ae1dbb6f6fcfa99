"""The gate: decide whether a candidate replaces the best network.

This file holds the decision alone. `Trials` supplies the games, so that tests can simulate them.
"""

import math
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np
from pydantic import Field

from azero.arena.statistics.intervals import evidence, sign_test
from azero.base.arrays import Array
from azero.base.settings import Auto, Settings

Side = Literal["candidate", "best"]

ERROR_RATE = 0.05
"""An equal candidate is promoted at most so often. It is also vetoed at most so often."""
_TEST_RATE = _TIEBREAK_RATE = ERROR_RATE / 2
"""The two ways to promotion share the error rate."""
_BEHIND = 0.1
"""A candidate whose losses to the best are less likely than this by chance gets no tie-break."""
EDGE = 0.68
"""The share of decisive pairs that the sequential test expects a better network to win."""
_GIVE_UP = math.log(0.02)
_LEVEL = 0.9
"""A board where at least this share of pairs is level tells the networks apart too slowly."""


class GateConfig(Settings):
    """How a candidate becomes the best network."""

    enabled: bool = True
    """false (`gate=off`): every iteration's network becomes the best, unchecked."""
    strict: bool = False
    """Self-play uses the best network, as in AlphaGo Zero, and not the latest."""
    share: float = Field(default=0.1, gt=0, le=10)
    """The gate meets when its cost stays within this share of the learning done."""
    every: Auto[int] = Field(default=None, ge=1)
    """Meet every so many iterations, whatever it costs. auto: go by gate.share."""
    simulations: int = Field(default=16, ge=0, le=100_000)
    """Simulations per move in the gate's games."""
    baseline_pairs: int = Field(default=24, ge=1, le=5000)
    """Pairs of games against each baseline on each board."""
    max_pairs: int = Field(default=200, ge=1, le=100_000)
    """The sequential test ends after about this many pairs against the best."""
    opening_plies: int = Field(default=4, ge=0, le=100)
    """Random moves that start the gate's games."""


@dataclass(frozen=True)
class Contrast:
    """The flaws of both networks on the same tests, which are positions or games."""

    candidate: Array
    best: Array
    exhaustive: bool = False
    """Whether the tests are all positions that there are."""


class Trials(Protocol):
    """The games and exams that one decision may ask for."""

    boards: list[str]

    def baselines(self, side: Side) -> dict[str, Array]:
        """Return game scores by "board/baseline". Both sides play the same openings."""

    def duel(self, boards: list[str], pairs: int) -> dict[str, Array]:
        """Play new pairs against the best. Return the candidate's pair scores by board.

        A board gives fewer, or none, once its openings run out.
        """

    def tiebreak(self) -> Contrast:
        """Put both sides to the same tests, without search."""


@dataclass(frozen=True)
class Decision:
    """A decision, with its reason and the scores behind it."""

    promoted: bool
    reason: str
    scores: dict[str, float] = field(default_factory=dict)
    """The candidate's, by "board/opponent"."""
    passed_test: bool = False
    """Whether it passed the sequential test, whatever the vetoes said."""


def decide(config: GateConfig, trials: Trials) -> Decision:
    """Judge a candidate: it must beat the best, and not fall back against any baseline."""
    baselines = trials.baselines("candidate")
    veto = _veto(baselines, trials.baselines("best"))
    duels, passed = _sequential_test(config, trials)
    pairs = np.concatenate(list(duels.values()))
    won, lost = int((pairs > 0.5).sum()), int((pairs < 0.5).sum())
    promoted, reason = passed, f"won {won} and lost {lost} of {len(pairs)} pairs against the best"
    if veto:
        promoted, reason = False, veto
    elif not passed and sign_test(won, lost) > _BEHIND:
        promoted, finding = _tiebreak(trials.tiebreak())
        reason = f"level with the best, {won} pairs to {lost}; {finding}"
    everything = baselines | {f"{board}/best": scores for board, scores in duels.items()}
    return Decision(promoted, reason, {k: float(s.mean()) for k, s in everything.items()}, passed)


def _veto(candidate: dict[str, Array], best: dict[str, Array]) -> str | None:
    """Name a significant step back against a baseline. The games are compared one by one."""
    for key, own in candidate.items():
        better, worse = int((own > best[key]).sum()), int((own < best[key]).sum())
        if sign_test(better, worse) <= ERROR_RATE / len(candidate):
            board, baseline = key.split("/", 1)
            return (
                f"fell back against {baseline} on {board}: "
                f"{own.mean():.2f} to the best's {best[key].mean():.2f}"
            )
    return None


def _tiebreak(flaws: Contrast) -> tuple[bool, str]:
    """Promote for a significant lead, or for perfection where the best has none."""
    better = int((flaws.candidate < flaws.best).sum())
    worse = int((flaws.candidate > flaws.best).sum())
    only_one_is_perfect = flaws.exhaustive and flaws.best.any() and not flaws.candidate.any()
    promoted = bool(only_one_is_perfect) or sign_test(worse, better) <= _TIEBREAK_RATE
    tests = "positions" if flaws.exhaustive else "tests"
    return promoted, f"without search, better in {better} {tests} and worse in {worse}"


def _sequential_test(config: GateConfig, trials: Trials) -> tuple[dict[str, Array], bool]:
    """Run Wald's test on the decisive pairs. Level pairs favour nobody, so they dilute nothing.

    Under "equal" the likelihood ratio is a martingale, so it ever reaches 1 / _TEST_RATE with at
    most that probability, however boards are picked and whenever the test stops.

    Return the pair scores by board, and whether the candidate passed.
    """
    duels = {board: np.empty(0) for board in trials.boards}
    active, ratio, total = list(trials.boards), 0.0, 0
    while active and _GIVE_UP < ratio < -math.log(_TEST_RATE) and total < config.max_pairs:
        size = min(max(16, 48 // len(active)), config.max_pairs - total)
        for board, scores in trials.duel(list(active), size).items():
            duels[board] = np.append(duels[board], scores)
            ratio += evidence(int((scores > 0.5).sum()), int((scores < 0.5).sum()), EDGE)
            total += len(scores)
            if len(scores) < size or np.mean(duels[board] == 0.5) >= _LEVEL:
                active.remove(board)
    return duels, ratio >= -math.log(_TEST_RATE)
