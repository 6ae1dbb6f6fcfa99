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
from azero.learners.alphazero.models import LoadModel
from azero.learners.alphazero.selfplay import SelfPlay
from azero.learners.alphazero.trajectory import Trajectory
from azero.learners.alphazero.typical import typical_states
from azero.learners.learner import Iteration
from azero.net.checkpoint import Checkpoint
from azero.search.rules.rule import Rule
from azero.search.search import Search


@dataclass
class Job:
    """What a job starts from. It returns another Job, as things stand after it."""

    game: Game
    load_model: LoadModel
    selfplay: SelfPlay
    rule: Rule
    games: OpenGames | None


def play_job(job: Job, now: Iteration, rng: Rng) -> tuple[Job, list[Trajectory], Counter[str]]:
    """Advance the job's games. Also return those that ended, and the counts of its work."""
    began, game, config = time.perf_counter_ns(), job.game, job.selfplay.config
    selfplay, rule, games = copy.deepcopy((job.selfplay, job.rule, job.games))
    actor = Actor(game, selfplay, games, rng, now.number)
    typical = None
    if config.selfplay.evaluator == "int8":
        typical = typical_states(game, actor.games, config.search.forced_moves, rng)
    model, evaluator = job.load_model(now.network, game, config, typical)
    search = Search(model, config.search, rule)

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
    return Job(game, job.load_model, selfplay, rule, actor.games), trajectories, actor.counts


def warm_up(job: Job, network: Checkpoint) -> None:
    """Import, load and compile what the job needs, with a tiny search that changes nothing."""
    game, config, rng = job.game, job.selfplay.config, stream("warm-up")
    model, _ = job.load_model(network, game, config, None)
    states = random_positions(game, np.arange(2), rng).states
    Search(model, config.search, copy.deepcopy(job.rule)).run(states, 4, rng)
