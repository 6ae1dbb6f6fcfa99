"""The real games behind one decision of the gate."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from azero.agents.agent import Agent
from azero.agents.baselines import baselines_for
from azero.arena.gate.decision import Contrast, GateConfig, Side
from azero.arena.gate.gauntlet import Gauntlet, Opponents
from azero.arena.matches.match import Match, pair_scores
from azero.arena.openings.random_moves import varied_openings
from azero.base.arrays import Array
from azero.base.seeds import derive_seed, stream
from azero.games.game import Game
from azero.net.checkpoint import Checkpoint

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
        self.config, self.gauntlet, self.networks, self.seed = config, gauntlet, networks, seed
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
        self._unplayed = gauntlet.random_openings(
            config.max_pairs, config.opening_plies, self._duel_seed
        )

    def baselines(self, side: Side) -> dict[str, Array]:
        if not self._baselines[side]:
            self._baselines[side] = self._meet(side, self.simulations, baselines_for, self._games)
        return self._baselines[side]

    def duel(self, boards: list[str], pairs: int) -> dict[str, Array]:
        players, matches = self._rivals(self.simulations), {}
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
        exams, own, other = self.gauntlet.exams, list[Array](), list[Array]()
        candidate, best = self._rivals(0)
        for exam in exams.values():
            own.append(exam.errors(candidate, stream("exam")))
            other.append(exam.errors(best, stream("exam")))
        large = {board: game for board, game in self._games.items() if game not in exams}
        if large:
            for scores in self._play(self._duels_alone(large), 0).values():
                own.append(1 - pair_scores(scores))
                other.append(pair_scores(scores))
            own += [1 - s for s in self._meet("candidate", 0, _random, large).values()]
            other += [1 - s for s in self._meet("best", 0, _random, large).values()]
        return Contrast(np.concatenate(own), np.concatenate(other), exhaustive=not large)

    def _duels_alone(self, games: Mapping[str, Game]) -> dict[str, Match]:
        matches, plies = {}, self.config.opening_plies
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
        config, seed = self.config, derive_seed(self.seed, "baselines")
        drawn = self.gauntlet.random_openings(config.baseline_pairs, config.opening_plies, seed)
        openings = {game: drawn[game] for game in games.values()}
        matches = self.gauntlet.matches(self._agent(side, simulations), opponents, openings, seed)
        step = 2 if self.gauntlet.games[0].seats == 1 else 1  # there, a pair has a single score
        return {key: own[::step] for key, own in self._play(matches, simulations).items()}

    def _play(self, matches: Mapping[str, Match], simulations: int) -> dict[str, Array]:
        played = self.gauntlet.play(matches)
        moves = sum(int(games.ends.plies.sum()) for games in played.values())
        self.evaluations += evaluations_for(moves, simulations)
        return {key: games.scores for key, games in played.items()}


def evaluations_for(moves: int, simulations: int) -> int:
    """Estimate what moves cost. As in self-play, about half the simulations need the network."""
    return moves * (1 + simulations // 2)


def _random(game: Game) -> list[str]:
    return ["random"]
