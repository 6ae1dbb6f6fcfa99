"""The real games behind one decision of the gate."""

import numpy as np

from azero.agents.agent import Agent
from azero.agents.specs import minimax_for
from azero.arena.gate import GateConfig, Side
from azero.arena.match import Match
from azero.arena.openings import distinct_openings
from azero.arena.panel import Opponents, Panel
from azero.base.arrays import Array
from azero.base.seeds import derive_seed, stream
from azero.net.checkpoint import Checkpoint


class NetworkTrials:
    """Plays what the gate asks for, between a candidate and the best network."""

    def __init__(
        self,
        config: GateConfig,
        panel: Panel,
        networks: dict[Side, Checkpoint],
        best_baselines: dict[str, Array],
        seed: int,
    ) -> None:
        """`best_baselines` are the best's scores from its own day as candidate, if it had one."""
        self.config, self.panel, self.networks, self.seed = config, panel, networks, seed
        self.boards = [str(game.board) for game in panel.games]
        self._baselines: dict[Side, dict[str, Array]] = {"best": best_baselines, "candidate": {}}
        self._duel_seed = derive_seed(seed, "duel", networks["candidate"].about.iteration)
        self._games = dict(zip(self.boards, panel.games, strict=True))
        self._unplayed = {
            board: distinct_openings(
                game, config.opening_plies, config.max_pairs, stream(self._duel_seed, board)
            )
            for board, game in self._games.items()
        }

    def baselines(self, side: Side) -> dict[str, Array]:
        if not self._baselines[side]:
            agent = self._agent(side, self.config.simulations)
            self._baselines[side] = self._meet(agent, lambda game: ["rules", minimax_for(game)])
        return self._baselines[side]

    def duel(self, boards: list[str], pairs: int) -> dict[str, Array]:
        simulations = self.config.simulations
        players = self._agent("candidate", simulations), self._agent("best", simulations)
        matches = {}
        for board in boards:
            starts = self._unplayed[board]
            if len(starts):
                seed = derive_seed(self._duel_seed, board, len(starts))
                matches[board] = Match(self._games[board], players, starts[:pairs], seed)
                self._unplayed[board] = starts[pairs:]
        played = dict(zip(matches, self.panel.play(list(matches.values())), strict=True))
        return {b: played[b].pair_scores if b in played else np.empty(0) for b in boards}

    def tiebreak(self, side: Side) -> tuple[str, float]:
        alone = self._agent(side, 0)  # search would hide the difference again
        if self.panel.exams:
            return "mistakes", self.panel.mistake_rate(alone)
        scores = np.concatenate(list(self._meet(alone, lambda _: ["random"]).values()))
        return "points dropped against random", 1 - float(scores.mean())

    def _agent(self, side: Side, simulations: int) -> Agent:
        return self.panel.roster.playing(self.networks[side], simulations)

    def _meet(self, agent: Agent, opponents: Opponents) -> dict[str, Array]:
        config, seed = self.config, derive_seed(self.seed, "baselines")
        met = self.panel.meet(agent, opponents, config.baseline_pairs, config.opening_plies, seed)
        return {key: played.scores for key, (_, played) in met.items()}
