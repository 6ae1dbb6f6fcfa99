"""What a worker does in one job of self-play. A job carries all it needs, so any can run it."""

import copy
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from azero.agents.agent import Agent
from azero.agents.settings import fitted_rules
from azero.base.arrays import Array, Rng, stream
from azero.games.catalog import make_games
from azero.games.game import Game
from azero.games.positions import random_positions
from azero.games.trajectory import Samples
from azero.inference.calibration import MOST_STATES
from azero.inference.evaluator import NetworkEvaluator
from azero.inference.load import Calibration, is_checked, load_evaluator, prepare_runtime
from azero.learners.alphazero.selfplay.actor import Actor, End
from azero.learners.alphazero.selfplay.choices import SelfPlay
from azero.learners.alphazero.selfplay.open_games import OpenGames
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.learner import Iteration
from azero.net.checkpoint import Checkpoint
from azero.search.game_model import model_of
from azero.search.model import Model
from azero.search.rules.rule import Rule
from azero.search.search import Search
from azero.search.settings import SearchConfig
from azero.workers.pool import Pool

LoadModel = Callable[
    [Checkpoint, Game, AlphaZeroSettings, Calibration | None, Rule], tuple[Model, NetworkEvaluator]
]


def load_model(
    network: Checkpoint,
    game: Game,
    config: AlphaZeroSettings,
    calibration: Calibration | None,
    rule: Rule,
) -> tuple[Model, NetworkEvaluator]:
    """Return the game's rules with the network in a quick runtime, and what counts its work."""
    runtime = config.selfplay.evaluator
    evaluator = load_evaluator(
        network, game, config.device, runtime, calibration, rule.network_outputs
    )
    rules = fitted_rules(config.search, network)
    return model_of(game, evaluator, rules, for_selfplay=True), evaluator


@dataclass(frozen=True)
class Players:
    """Who plays an iteration's games, and how. Each job gets a copy."""

    load_model: LoadModel
    selfplay: SelfPlay
    rule: Rule
    opponents: Mapping[int, Agent] = field(default_factory=dict)


class Played(NamedTuple):
    """What a job brings back."""

    games: OpenGames
    turns: Samples
    """The positions of this iteration alone. Their column `game` has the games' identities."""
    ends: list[End]
    counts: Counter[str]
    selfplay: SelfPlay
    rule: Rule


def play_job(
    players: Players, game: Game, now: Iteration, job: int, games: OpenGames | None
) -> Played:
    """Advance a job's games by one iteration."""
    began = time.perf_counter_ns()
    config = players.selfplay.config
    selfplay, rule, games = copy.deepcopy((players.selfplay, players.rule, games))
    opponents = copy.deepcopy(players.opponents)
    rng = now.rng("play", job)
    actor = Actor(game, selfplay, opponents, games, rng, now.number, job)
    known = actor.games.calibration
    calibration = (lambda: known) if len(known) else None
    model, evaluator = players.load_model(now.network, game, config, calibration, rule)
    search = Search(model, config.search, rule)

    try:
        turns, ends = actor.play(search, now.progress)
    finally:
        for opponent in opponents.values():
            opponent.close()

    if is_checked(config.selfplay.evaluator, config.net):
        newer = calibration_states(game, turns["states"], config.search.forced_moves, rng)
        actor.games.calibration = rng.permutation(np.concatenate([newer, known])[:MOST_STATES])
    opponents_work = sum(opponent.work for opponent in opponents.values()) // game.board.cells
    actor.counts.update(
        search.counts,
        evaluations=evaluator.evaluations,
        opponents_evaluations=opponents_work,
        fp32=evaluator.evaluations if evaluator.exact else 0,
        network_ns=evaluator.nanoseconds,
        job_ns=time.perf_counter_ns() - began,
    )
    return Played(actor.games, turns, ends, actor.counts, selfplay, rule)


def calibration_states(game: Game, played: Array, forced_moves: bool, rng: Rng) -> Array:
    """Return some of the played states that are like those that search asks the network about.

    Forced and decided ones are left out: their activations are several times larger, and would
    take up most of a quantised network's range.
    """
    states = played[rng.permutation(len(played))[: 4 * MOST_STATES]]
    if not forced_moves:
        return states
    tactics = game.listed_tactics(states)
    return states[tactics.open & (tactics.counts > 1)]


def warm_up(players: Players, game: Game, network: Checkpoint) -> None:
    """Import, load and compile what a job needs, with a tiny search that changes nothing."""
    config = players.selfplay.config
    rng = stream("warm-up")
    model, _ = players.load_model(network, game, config, None, players.rule)
    states = random_positions(game, np.arange(2), rng).states
    Search(model, config.search, copy.deepcopy(players.rule)).run(states, 4, rng)


def head_start(config: AlphaZeroSettings, pool: Pool) -> None:
    """Let the workers start and compile the search, while this process compiles all else.

    Nobody waits for these tasks: the warm-up takes what it finds on disk, and names any fault.
    Only azero's own kernels are kept there.
    """
    if config.game.target:
        return
    game = make_games(config.game, config.boards)[0]
    search = SearchConfig(name=config.search.name, simulations=4, forced_moves=False)
    pool.submit(partial(_search_once, game, search))
    pool.submit(partial(prepare_runtime, config.net, game, config.device))


def _search_once(game: Game, config: SearchConfig) -> None:
    def evaluate(states: Array) -> tuple[Array, Array]:
        values = np.zeros((len(states), 1 + game.other_values), np.float32)
        return np.zeros((len(states), game.actions), np.float32), values

    Search(model_of(game, evaluate, config), config).run(game.start_batch(2))
