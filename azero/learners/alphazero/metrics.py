"""The figures of an iteration of self-play."""

import time
from collections.abc import Sequence

import numpy as np

from azero.learners.alphazero.actors import Actors
from azero.learners.alphazero.buffer import ReplayBuffer
from azero.learners.alphazero.trajectory import Trajectory
from azero.learners.learner import Metrics, game_metrics


def selfplay_metrics(games: Sequence[Trajectory], actors: Actors, buffer: ReplayBuffer) -> Metrics:
    """Sum up the games that ended, the work that they took, and the replay buffer."""
    counts, seconds = actors.counts, time.perf_counter() - actors.began
    metrics = game_metrics([float(game.returns[0]) for game in games], counts["plies"])
    if games[0].game.has_returns:
        means = np.mean([game.returns for game in games], axis=0).tolist()
        metrics = {key: metrics[key] for key in ("selfplay/games", "selfplay/game_length")}
        metrics |= {f"selfplay/return/seat{seat}": mean for seat, mean in enumerate(means, 1)}
    metrics |= {"replay/window": len(buffer), "replay/samples": buffer.total}
    for key in ("moves", "simulations", "evaluations"):
        metrics[f"time/{key}_per_second"] = counts[key] / seconds
    metrics["selfplay/fp32_share"] = counts["fp32"] / max(1, counts["evaluations"])
    checked = counts["true_resignations"] + counts["false_resignations"]
    if checked or counts["resigned"]:
        metrics["selfplay/resigned"] = counts["resigned"] / len(games)
    if checked:
        metrics["selfplay/false_resignations"] = counts["false_resignations"] / checked
    return metrics | {"evaluations": counts["evaluations"]}
