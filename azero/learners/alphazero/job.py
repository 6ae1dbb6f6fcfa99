"""One job of self-play, as a worker runs it."""

import copy
import time
from collections import Counter
from dataclasses import dataclass

import numpy as np

from azero.base.seeds import Rng, stream
from azero.games.game import Game
from azero.games.playouts import random_positions
from azero.learners.alphazero.actor import Actor, OpenGames
from azero.learners.alphazero.selfplay import SelfPlay
from azero.learners.alphazero.trajectory import Trajectory
from azero.learners.alphazero.typical import typical_states
from azero.learners.learner import Iteration
from azero.net.checkpoint import Checkpoint
from azero.net.runtimes.evaluator import load_evaluator
from azero.search.general_model import model_of
from azero.search.rules.rule import Rule
from azero.search.search import Search


@dataclass
class Job:
    """What a job starts from. It returns another Job, as things stand after it."""

    game: Game
    selfplay: SelfPlay
    rule: Rule
    games: OpenGames | None


def play_job(job: Job, now: Iteration, rng: Rng) -> tuple[Job, list[Trajectory], Counter[str]]:
    """Advance the job's games. Also return those that ended, and the counts of its work."""
    began, game, config = time.perf_counter_ns(), job.game, job.selfplay.config
    selfplay, rule, games = copy.deepcopy((job.selfplay, job.rule, job.games))
    actor = Actor(game, selfplay, games, rng)
    runtime, typical = config.selfplay.evaluator or "onnx", None
    if runtime == "int8":
        typical = typical_states(game, actor.games, config.search.forced_moves, rng)
    evaluator = load_evaluator(now.network, game, config.device, runtime, typical)
    search = Search(model_of(game, evaluator, config.search), config.search, rule)

    trajectories = actor.play(search, now.number, now.progress)

    actor.counts.update(
        simulations=search.simulations,
        searched=search.searched,
        evaluations=evaluator.evaluations,
        fp32=0 if evaluator.runtime in ("int8", "mixed") else evaluator.evaluations,
        network_ns=evaluator.nanoseconds,
        search_ns=search.nanoseconds,
        job_ns=time.perf_counter_ns() - began,
    )
    return Job(game, selfplay, rule, actor.games), trajectories, actor.counts


def warm_up(job: Job, network: Checkpoint) -> None:
    """Import, load and compile what the job needs, with a tiny search that changes nothing."""
    game, config, rng = job.game, job.selfplay.config, stream("warm-up")
    evaluator = load_evaluator(network, game, config.device, config.selfplay.evaluator or "onnx")
    model = model_of(game, evaluator, config.search)
    states = random_positions(game, np.arange(2), rng).states
    Search(model, config.search, copy.deepcopy(job.rule)).run(states, 4, rng)
