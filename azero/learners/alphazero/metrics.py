"""What an iteration logs about its games, and about the work that they took."""

import time
from collections.abc import Sequence

import numpy as np

from azero.games.trajectory import LEARNER, Trajectory
from azero.learners.alphazero.replay.buffer import ReplayBuffer
from azero.learners.alphazero.selfplay.source import GameSource
from azero.learners.learner import Metrics, game_metrics


class Meter:
    """Self-play goes on between iterations, so its rates are over all time since the last one."""

    def __init__(self, source: GameSource) -> None:
        self._source = source
        self._since: float | None = None
        self._device_seconds = 0.0

    def start(self) -> None:
        """Start the clock, unless it runs already."""
        if self._since is None:
            self._since = time.perf_counter()
            self._device_seconds = self._source.workers.device_seconds() or 0.0

    def read(self, games: Sequence[Trajectory], buffer: ReplayBuffer, reanalysed: int) -> Metrics:
        """Sum up the iteration that was just collected."""
        counts = self._source.counts
        counts["evaluations"] += reanalysed
        games = [game for game in games if not game.goes_on]
        metrics = _results(games, counts["plies"]) if games else {"selfplay/games": 0}
        metrics |= {"replay/window": len(buffer), "replay/samples": buffer.total}
        playing = self._source.open_games.values()
        metrics["selfplay/games_in_progress"] = sum(len(games.ids) for games in playing)
        metrics |= self._times()
        metrics["selfplay/fp32_share"] = counts["fp32"] / max(1, counts["evaluations"])
        checked = counts["true_resignations"] + counts["false_resignations"]
        if checked or counts["resigned"]:
            metrics["selfplay/resigned"] = counts["resigned"] / len(games)
        if checked:
            metrics["selfplay/false_resignations"] = counts["false_resignations"] / checked
        return metrics | {"evaluations": counts["evaluations"] + counts["opponents_evaluations"]}

    def _times(self) -> Metrics:
        source = self._source
        now = time.perf_counter()
        seconds = now - (self._since or 0.0)
        self._since = now
        rates = ("moves", "simulations", "evaluations")
        times = {f"time/{key}_per_second": source.counts[key] / seconds for key in rates}
        times["time/waiting_seconds"] = source.waited
        times["time/job_seconds"] = source.counts["job_ns"] / 1e9
        if (device_seconds := source.workers.device_seconds()) is not None:
            times["time/inference_seconds"] = device_seconds - self._device_seconds
            self._device_seconds = device_seconds
        return times


def _results(games: Sequence[Trajectory], plies: int) -> Metrics:
    metrics = game_metrics([float(game.returns[0]) for game in games], plies)
    if games[0].game.has_returns:
        means = np.mean([game.returns for game in games], axis=0).tolist()
        metrics = {key: metrics[key] for key in ("selfplay/games", "selfplay/game_length")}
        metrics |= {f"selfplay/return/seat{seat}": mean for seat, mean in enumerate(means, 1)}
    if contested := [game for game in games if (game.seats != LEARNER).any()]:
        returns = [game.returns[game.seats == LEARNER].mean() for game in contested]
        metrics["selfplay/return_against_opponents"] = float(np.mean(returns))
    return metrics
