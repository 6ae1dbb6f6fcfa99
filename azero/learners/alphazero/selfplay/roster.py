"""The opponents that a SelfPlay can seat: other players, and the run's own earlier networks."""

import numbers
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from azero.agents.agent import Agent, OwnAgent
from azero.agents.factory import AgentFactory, searcher_of
from azero.agents.network import NetworkAgent
from azero.agents.settings import PlayerSettings, fitted_rules
from azero.agents.spec import read_spec
from azero.base.errors import InputError, clip
from azero.base.parts import require
from azero.games.game import Game
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.learner import Iteration
from azero.net.checkpoint import Checkpoint
from azero.search.settings import PlayRules

FOLDER = "opponents"
"""In a run's folder: the earlier networks that were asked for."""


class Roster:
    """What `SelfPlay.opponents` knows as an iteration begins."""

    def __init__(
        self, config: AlphaZeroSettings, now: Iteration, seated: set[int], folder: Path | None
    ) -> None:
        self._config = config
        self._network = now.network
        self._folder = folder
        self.iteration = now.number
        self.progress = now.progress
        self.rng = now.rng("opponents")
        self.seated = seated
        """The opponents that games in progress still need."""

    def network_of(self, iteration: int, simulations: int | None = None) -> Agent:
        """Return the learner as it was when an iteration began. It searches without noise.

        The run keeps a network only if it is asked for in that very iteration.
        """
        checkpoint = self._kept(iteration)
        search = self._config.search
        simulations = search.simulations if simulations is None else simulations
        searcher = searcher_of(checkpoint.about.learner)
        rules = fitted_rules(PlayRules.like(search), checkpoint)
        return searcher(checkpoint, simulations, rules, self._config.device)

    def _kept(self, iteration: int) -> Checkpoint:
        if self._folder is None:  # a benchmark's network never changes
            return self._network
        path = self._folder / FOLDER / f"{iteration:06d}.safetensors"
        if iteration == self.iteration:
            path.parent.mkdir(exist_ok=True)
            self._network.save(path)
        if iteration > self.iteration or not path.exists():
            raise InputError(
                f"the run has not kept the network of iteration {iteration}. Call "
                f"roster.network_of({iteration}) first when roster.iteration is {iteration}."
            )
        checkpoint = Checkpoint.load(path)
        checkpoint.require(str(path), self._config.game, self._config.net)
        return checkpoint


def seat_opponents(selfplay: Any, roster: Roster, games: Sequence[Game]) -> dict[int, Agent]:
    """Ask a SelfPlay for its opponents, and check its answer."""
    answer = selfplay.opponents(roster)
    numbered = isinstance(answer, Mapping) and all(
        isinstance(number, numbers.Integral) and int(number) >= 1 for number in answer
    )
    require(numbered, selfplay, "opponents", "return a dict whose keys are whole numbers from 1")
    for number in sorted(roster.seated - answer.keys()):
        promise = f"still give opponent {number}, as a game in progress has it. See roster.seated"
        require(False, selfplay, "opponents", promise)
    return {int(number): _agent(player, selfplay, games) for number, player in answer.items()}


def _agent(player: object, selfplay: Any, games: Sequence[Game]) -> Agent:
    if isinstance(player, NetworkAgent):
        return player
    if isinstance(player, Agent):
        return OwnAgent(player)
    promise = f"give each a player spec or an Agent object, and not {clip(repr(player))}"
    require(isinstance(player, str), selfplay, "opponents", promise)
    spec = read_spec(str(player))
    if spec.kind in ("engine", "own"):  # the text may come from a stored run
        raise InputError(
            f"the opponent '{clip(spec.text, 200)}' would run code that a text names. "
            "Return an azero.Agent in its place."
        )
    config = selfplay.config
    settings = PlayerSettings(game=config.game, net=config.net, device=config.device)
    if spec.checkpoint:
        spec.checkpoint.require(spec.text, config.game, config.net)
        for game in games:
            spec.checkpoint.require_board(spec.text, game)
    return AgentFactory([], settings, games).agent(spec, games[0])
