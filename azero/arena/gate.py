"""The gate: decide whether a candidate replaces the best network, and play the games for that.

The decision sees only `Trials`, so that tests can simulate the games.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, Protocol

import numpy as np
from pydantic import Field

from azero.agents.agent import Agent
from azero.agents.baselines import baselines_for
from azero.arena.gauntlet import Gauntlet, Opponents
from azero.arena.match import Match, pair_scores
from azero.arena.openings import varied_openings
from azero.arena.statistics import evidence, sign_test
from azero.base.arrays import Array, derive_seed, stream
from azero.base.settings import Auto, NoEffect, Settings
from azero.games.game import Game
from azero.net.checkpoint import Checkpoint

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
    """The gate tests each new network before it becomes the best. With `gate=off`, the latest
    network is always the best."""
    strict: bool = False
    """Self-play uses the best network, as in AlphaGo Zero, and not the latest."""
    share: Annotated[float, NoEffect("beside gate.every", lambda run: run.gate.every)] = Field(
        default=0.02, gt=0, le=10
    )
    """The gate runs as often as it can while costing at most this share of what learning costs."""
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


def decide(config: GateConfig, trials: Trials) -> Decision:
    """Judge a candidate: it must beat the best, and not fall back against any baseline."""
    baselines = trials.baselines("candidate")
    veto = _veto(baselines, trials.baselines("best"))
    duels, passed = _sequential_test(config, trials)
    pairs = np.concatenate(list(duels.values()))
    won, lost = int((pairs > 0.5).sum()), int((pairs < 0.5).sum())
    promoted = passed
    record = f"won {won} and lost {lost} of {len(pairs)} pairs"
    reason = f"{record} against the best"
    if veto:
        promoted, reason = False, veto
    elif not passed and sign_test(won, lost) > _BEHIND:
        promoted, finding = _tiebreak(trials.tiebreak())
        reason = f"level with the best, as it {record}; {finding}"
    everything = baselines | {f"{board}/best": scores for board, scores in duels.items()}
    return Decision(promoted, reason, {k: float(s.mean()) for k, s in everything.items()})


def _veto(candidate: dict[str, Array], best: dict[str, Array]) -> str | None:
    """Name a significant step back against a baseline. The games are compared one by one."""
    for key, scores in candidate.items():
        better, worse = int((scores > best[key]).sum()), int((scores < best[key]).sum())
        if sign_test(better, worse) <= ERROR_RATE / len(candidate):
            board, baseline = key.split("/", 1)
            return (
                f"fell back against {baseline} on {board}: "
                f"{scores.mean():.2f} to the best's {best[key].mean():.2f}"
            )
    return None


def _tiebreak(flaws: Contrast) -> tuple[bool, str]:
    """Promote for a significant lead, or for perfection where the best has none."""
    better = int((flaws.candidate < flaws.best).sum())
    worse = int((flaws.candidate > flaws.best).sum())
    only_one_is_perfect = flaws.exhaustive and flaws.best.any() and not flaws.candidate.any()
    promoted = bool(only_one_is_perfect) or sign_test(worse, better) <= _TIEBREAK_RATE
    tests = "positions" if flaws.exhaustive else "trials"
    return promoted, f"without search, better in {better} {tests} and worse in {worse}"


def _sequential_test(config: GateConfig, trials: Trials) -> tuple[dict[str, Array], bool]:
    """Run Wald's test on the decisive pairs. Level pairs favour nobody, so they dilute nothing.

    Under "equal" the likelihood ratio is a martingale, so it ever reaches 1 / _TEST_RATE with at
    most that probability, however boards are picked and whenever the test stops.

    Return the pair scores by board, and whether the candidate passed.
    """
    duels = {board: np.empty(0) for board in trials.boards}
    active = list(trials.boards)
    ratio = 0.0
    total = 0
    while active and _GIVE_UP < ratio < -math.log(_TEST_RATE) and total < config.max_pairs:
        size = min(max(16, 48 // len(active)), config.max_pairs - total)
        for board, scores in trials.duel(list(active), size).items():
            duels[board] = np.append(duels[board], scores)
            ratio += evidence(int((scores > 0.5).sum()), int((scores < 0.5).sum()), EDGE)
            total += len(scores)
            if len(scores) < size or np.mean(duels[board] == 0.5) >= _LEVEL:
                active.remove(board)
    return duels, ratio >= -math.log(_TEST_RATE)


TIEBREAK_PAIRS = 200
"""On each board that is too large for an exam on all its positions."""


class NetworkTrials:
    """Plays what the gate asks for, between a candidate and the best network."""

    def __init__(
        self,
        config: GateConfig,
        gauntlet: Gauntlet,
        networks: dict[Side, Checkpoint],
        best_baselines: dict[str, Array],
        seed: int,
        tiebreak_pairs: int = TIEBREAK_PAIRS,
    ) -> None:
        """`best_baselines` are the best's scores from its own day as candidate, if it had one."""
        self.config = config
        self.gauntlet = gauntlet
        self.networks = networks
        self.seed = seed
        self.boards = [str(game.board) for game in gauntlet.games]
        self.simulations = config.simulations if networks["candidate"].about.network else 0
        self.tiebreak_pairs = tiebreak_pairs
        self.evaluations = 0
        """An estimate of what its games have cost."""
        due = {f"{game.board}/{spec}" for game in gauntlet.games for spec in baselines_for(game)}
        known = best_baselines if due <= best_baselines.keys() else {}
        self._baselines: dict[Side, dict[str, Array]] = {"best": known, "candidate": {}}
        self._duel_seed = derive_seed(seed, "duel", networks["candidate"].about.iteration)
        self._games = dict(zip(self.boards, gauntlet.games, strict=True))
        plies = config.opening_plies
        self._unplayed = gauntlet.random_openings(config.max_pairs, plies, self._duel_seed)

    def baselines(self, side: Side) -> dict[str, Array]:
        if not self._baselines[side]:
            self._baselines[side] = self._meet(side, self.simulations, baselines_for, self._games)
        return self._baselines[side]

    def duel(self, boards: list[str], pairs: int) -> dict[str, Array]:
        players = self._rivals(self.simulations)
        matches = {}
        for board in boards:
            game = self._games[board]
            left = self._unplayed[game]
            if len(left.positions):
                seed = derive_seed(self._duel_seed, board, len(left.positions))
                now = replace(left, positions=left.positions[:pairs])
                matches[board] = Match(game, players, now, seed)
                self._unplayed[game] = replace(left, positions=left.positions[pairs:])
        scores = self._play(matches, self.simulations)
        return {board: pair_scores(scores.get(board, np.empty(0))) for board in boards}

    def tiebreak(self) -> Contrast:
        """Compare the two without search, which would hide the difference again."""
        exams = self.gauntlet.exams
        flaws = list[Array]()
        other = list[Array]()
        candidate, best = self._rivals(0)
        for exam in exams.values():
            flaws.append(exam.errors(candidate, stream("exam")))
            other.append(exam.errors(best, stream("exam")))
        large = {board: game for board, game in self._games.items() if game not in exams}
        if large:
            for scores in self._play(self._duels_alone(large), 0).values():
                flaws.append(1 - pair_scores(scores))
                other.append(pair_scores(scores))
            to_random = self._meet("candidate", 0, lambda _: ["random"], large)
            flaws += [1 - scores for scores in to_random.values()]
            other += [1 - s for s in self._meet("best", 0, lambda _: ["random"], large).values()]
        return Contrast(np.concatenate(flaws), np.concatenate(other), exhaustive=not large)

    def _duels_alone(self, games: Mapping[str, Game]) -> dict[str, Match]:
        matches = {}
        plies = self.config.opening_plies
        for board, game in games.items():
            seed = derive_seed(self._duel_seed, "tiebreak", board)
            openings = varied_openings(game, plies, self.tiebreak_pairs, stream(seed))
            matches[board] = Match(game, self._rivals(0), openings, seed)
        return matches

    def _rivals(self, simulations: int) -> tuple[Agent, Agent]:
        return self._agent("candidate", simulations), self._agent("best", simulations)

    def _agent(self, side: Side, simulations: int) -> Agent:
        return self.gauntlet.factory.playing(self.networks[side], simulations)

    def _meet(
        self, side: Side, simulations: int, opponents: Opponents, games: Mapping[str, Game]
    ) -> dict[str, Array]:
        config = self.config
        seed = derive_seed(self.seed, "baselines")
        drawn = self.gauntlet.random_openings(config.baseline_pairs, config.opening_plies, seed)
        openings = {game: drawn[game] for game in games.values()}
        matches = self.gauntlet.matches(self._agent(side, simulations), opponents, openings, seed)
        step = 2 if self.gauntlet.games[0].seats == 1 else 1  # there, a pair has a single score
        return {key: scores[::step] for key, scores in self._play(matches, simulations).items()}

    def _play(self, matches: Mapping[str, Match], simulations: int) -> dict[str, Array]:
        played = self.gauntlet.play(matches)
        moves = sum(int(games.ends.plies.sum()) for games in played.values())
        self.evaluations += evaluations_for(moves, simulations)
        return {key: games.scores for key, games in played.items()}


def evaluations_for(moves: int, simulations: int) -> int:
    """Estimate what moves cost. As in self-play, about half the simulations need the network."""
    return moves * (1 + simulations // 2)
