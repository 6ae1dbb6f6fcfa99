"""From the player specs that users type to Agents."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import Field

from azero.agents.agent import Agent
from azero.agents.engine import EngineAgent, EngineConfig
from azero.agents.mcts import MctsAgent
from azero.agents.minimax import MinimaxAgent
from azero.agents.network import NetworkAgent
from azero.agents.perceptron import PerceptronAgent
from azero.agents.q_table import QTableAgent
from azero.agents.simple import RandomAgent, RulesAgent
from azero.base.errors import InputError, clip, suggest
from azero.base.seeds import derive_seed
from azero.base.settings import Settings
from azero.games.catalog import GameConfig, make_games
from azero.games.game import Game
from azero.games.solver import EXACT
from azero.net.checkpoint import Checkpoint, Description
from azero.net.config import Device, NetConfig
from azero.net.device import resolve_device
from azero.net.shipped import find_checkpoint, shipped
from azero.search.config import MAX_SIMULATIONS, PlayRules

DEFAULT_SIMULATIONS = 64
MAX_DEPTH = 676
_FORMS = "random, rules, rules:ordered, minimax, minimax:D, mcts:N, untrained:N, engine:COMMAND"
_KINDS = ("random", "rules", "minimax", "mcts", "untrained", "engine")


class PlayerSettings(Settings):
    """What every command that takes player specs needs to know."""

    game: GameConfig = GameConfig()
    net: NetConfig = NetConfig()
    search: PlayRules = PlayRules()
    engine: EngineConfig = EngineConfig()
    device: Device = "auto"
    """Where networks run: auto, cpu, mps, cuda or cuda:N."""
    seed: int = Field(default=0, ge=0)
    """The same seed gives the same result."""

    @classmethod
    def unknown_key(cls, key: str) -> str:
        if key.endswith("simulations"):
            return f"unknown key {key}. Simulations belong to the player, as in runs/NAME:200"
        return super().unknown_key(key)


@dataclass(frozen=True)
class Spec:
    """A player spec that has been read and checked, with its checkpoint if it names one."""

    text: str
    kind: str
    """One of `_KINDS`, "checkpoint", or "own" for the user's Agent."""
    number: int = 0
    """Simulations, rollouts or depth."""
    checkpoint: Checkpoint | None = None
    path: Path | None = None
    agent: Agent | None = None
    """The player itself, where the Python interface has it already."""

    @property
    def uses_network(self) -> bool:
        """Whether it needs a device."""
        return self.kind == "untrained" or bool(self.checkpoint and self.checkpoint.about.network)


def read_spec(text: str) -> Spec:
    """Parse a spec, and load the checkpoint that it names."""
    text = text.strip()
    kind, colon, argument = text.partition(":")
    if kind == "engine" or text in ("random", "rules", "rules:ordered"):
        return Spec(text, kind)
    if kind == "minimax":
        return Spec(text, kind, _number(text, argument, 1, MAX_DEPTH) if colon else EXACT)
    if kind == "mcts":
        return Spec(text, kind, _number(text, argument, 1, MAX_SIMULATIONS))
    if kind == "untrained":
        simulations = _number(text, argument, 0, MAX_SIMULATIONS) if colon else DEFAULT_SIMULATIONS
        return Spec(text, kind, simulations)
    name, simulations = text, DEFAULT_SIMULATIONS
    if not find_checkpoint(name) and (found := re.fullmatch(r"(.+):([^/\\:]*)", text)):
        name = found[1]
        if find_checkpoint(name):
            simulations = _number(text, found[2], 0, MAX_SIMULATIONS)
    if not (path := find_checkpoint(name)):
        raise InputError(
            f"the player '{clip(text, 200)}' is unknown, and no checkpoint or run folder exists at "
            f"that path.{suggest(kind, [*_KINDS, *shipped()])} Players: {_FORMS}, PATH, PATH:N, "
            f"and the shipped {', '.join(shipped())}."
        )
    return Spec(text, "checkpoint", simulations, Checkpoint.load(path), path)


def _number(spec: str, text: str, low: int, high: int) -> int:
    if not re.fullmatch(r"\d{1,9}", text) or not low <= int(text) <= high:
        raise InputError(
            f"the player '{clip(spec, 200)}' needs a whole number from {low} to {high} "
            "after its colon."
        )
    return int(text)


class Roster:
    """The players of one command, and the game and boards that they meet on."""

    def __init__(
        self, specs: Sequence[Spec], settings: PlayerSettings, boards: Sequence[str | Game]
    ):
        """Take the game and the boards from the checkpoints, unless the user gave them."""
        self.settings, self.game = settings, settings.game
        stored = [(s.text, s.checkpoint) for s in specs if s.checkpoint and not s.agent]
        if stored:
            self.game = stored[0][1].game_for(stored[0][0], settings.game)
        for source, checkpoint in stored:
            checkpoint.require(source, self.game, settings.net)
        own_boards = dict.fromkeys(board for _, c in stored for board in c.about.boards)
        self.games = make_games(self.game, boards or list(own_boards))

    @cached_property
    def device(self) -> str:
        """Where networks run. Finding out imports torch, so it waits for the first network."""
        return resolve_device(self.settings.device)

    def agent(self, spec: Spec, game: Game, opponent: Spec | None = None) -> Agent:
        """Return the Agent for `spec`. `untrained` takes the architecture of its `opponent`."""
        if spec.agent:
            return spec.agent
        match spec.kind:
            case "random":
                return RandomAgent()
            case "rules":
                return RulesAgent(ordered=spec.text.endswith(":ordered"))
            case "minimax":
                return MinimaxAgent(spec.number)
            case "mcts":
                return MctsAgent(spec.number)
            case "engine":
                if not game.speaks_gomocup:
                    raise InputError(f"{spec.text} cannot play {game.name}, only in_a_row.")
                return EngineAgent(spec.text.partition(":")[2].strip(), self.settings.engine)
        if spec.checkpoint:
            spec.checkpoint.require_board(spec.text, game)
        return self.playing(spec.checkpoint or self._untrained(game, opponent), spec.number)

    def playing(self, checkpoint: Checkpoint, simulations: int) -> Agent:
        """Return the Agent that plays a checkpoint. The classic learners never search."""
        if checkpoint.about.learner == "q_learning":
            return QTableAgent(checkpoint.weights)
        if checkpoint.about.network is None:
            return PerceptronAgent(checkpoint)
        return NetworkAgent(checkpoint, simulations, self.settings.search, self.device)

    def _untrained(self, game: Game, opponent: Spec | None) -> Checkpoint:
        from azero.net.model import new_network, weights_of

        trained = opponent.checkpoint if opponent else None
        net = (trained and trained.about.network) or self.settings.net
        network = new_network(net, game, derive_seed(self.settings.seed, "untrained"))
        about = Description(game=self.game, boards=[str(game.board)], network=net)
        return Checkpoint(about, weights_of(network))


def minimax_for(game: Game) -> str:
    """Return the minimax baseline of a board: exact where that is quick, else two plies deep."""
    return "minimax" if game.solvable else "minimax:2"
