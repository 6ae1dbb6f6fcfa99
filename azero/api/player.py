"""Load a player, and ask it about positions."""

import os
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from azero.agents.agent import Agent, OwnAgent
from azero.agents.factory import AgentFactory
from azero.agents.network import NetworkAgent
from azero.agents.spec import Spec, read_spec
from azero.api.keywords import GameLike, boards_of, player_settings
from azero.api.positions import Position, PositionLike, record_of
from azero.api.search_tree import SearchTree
from azero.base.arrays import stream
from azero.base.errors import InputError, clip
from azero.base.plugins import naming_own_code
from azero.games.game import Game
from azero.games.notation import START, Notation
from azero.games.records.reader import require_open

if TYPE_CHECKING:
    from torch import nn

PlayerLike = str | os.PathLike[str] | Agent


@dataclass(frozen=True)
class Evaluation:
    """A player's view of one position."""

    move: str
    """The move that it plays."""
    value: float | None
    """For the player to move, from -1 to 1. None if the player has no such notion."""
    policy: dict[str, float]
    """The weight of every legal move, highest first. They sum to 1."""
    line: list[str]
    """The play that it expects, starting with `move`."""


class Player(AbstractContextManager["Player"]):
    """A player on one board, as `load_player` returns it.

    A position is the moves from the start, as `"b2 a1"` or `["b2", "a1"]`, or a Position.
    """

    def __init__(self, spec: Spec, factory: AgentFactory) -> None:
        self._game = factory.games[0]
        self._agent = factory.agent(spec, self._game)
        self._spec = replace(spec, agent=self._agent)
        self._notation = Notation(self._game)
        self._rng = stream(factory.settings.seed, "player")

    @property
    def game(self) -> Game:
        """The rules that it plays by, with their `board`."""
        return self._game

    def position(self, position: PositionLike = START) -> Position:
        """Return a Position on its board, with the `planes` that its network takes."""
        agent = self._agent
        network = agent.checkpoint.about.network if isinstance(agent, NetworkAgent) else None
        features = network.features if network else True
        return Position._of(record_of(position, self._notation), self._notation, features)

    @naming_own_code()
    def move(self, position: PositionLike = START, *, seconds: float | None = None) -> str:
        """Return its move. With `seconds`, a network searches that long, in place of its count."""
        now = time.monotonic()
        at = require_open(record_of(position, self._notation))
        question = self._game, at.state[None].copy(), self._rng, at.history
        if seconds is None:
            actions = self._agent.act(*question)
        elif isinstance(seconds, int | float) and 0 <= seconds <= 86_400:
            actions = self._agent.act_by(now + seconds, *question)
        else:
            raise InputError(f"seconds={clip(repr(seconds))}: it should be from 0 to 86400.")
        return self._notation.name(at.state, actions[0])

    @naming_own_code()
    def evaluate(self, position: PositionLike = START) -> Evaluation:
        """Return its move, with the reasons that it can give."""
        at = require_open(record_of(position, self._notation))
        notation = self._notation
        analysis = self._agent.analyze(self._game, at.state[None].copy(), self._rng, at.history)
        weights = analysis.policy[0].tolist()
        move = notation.name(at.state, analysis.actions[0])
        legal = sorted(notation.legal_moves(at.state).items(), key=lambda entry: -weights[entry[1]])
        return Evaluation(
            move=move,
            value=None if analysis.values is None else float(analysis.values[0]) + 0.0,
            policy={name: weights[action] for name, action in legal},
            line=notation.names_of(analysis.line, at.state) or [move],
        )

    @naming_own_code()
    def search(self, position: PositionLike = START) -> SearchTree:
        """Search as `evaluate` does, and return the tree."""
        if not isinstance(self._agent, NetworkAgent) or not self._agent.simulations:
            raise InputError(
                f"{self._spec.text} has no search tree to show. "
                "Load a network with simulations, as in 'tictactoe:64' or 'untrained:64'."
            )
        at = self.position(position)
        require_open(record_of(at, self._notation))
        return SearchTree(self._agent.tree(self._game, at.state), at)

    def result(self, position: PositionLike) -> int | None:
        """Return 1 if the first player has won, -1 if the second has, 0 for a draw, else None."""
        return self.position(position).result

    def close(self) -> None:
        """Free its memory, and stop its program if it is an engine. It may be used again."""
        self._agent.close()

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Player {self._spec.text} for {self._game.name} {self._game.board}>"


def load_player(
    player: PlayerLike, *, game: GameLike | None = None, board: str | None = None, **settings: Any
) -> Player:
    """Return the Player for a spec such as `"gomoku8:400"`, a path, or an Agent of your own.

    `game` and `board` default to the checkpoint's. `settings` are `seed`, `search`, `device`, `net`
    and `engine`, as on the command line.
    """
    spec = spec_of(player)
    factory = AgentFactory([spec], player_settings(game, settings), boards_of(game, board))
    return Player(spec, factory)


def load_network(
    player: PlayerLike | Player,
    *,
    game: GameLike | None = None,
    board: str | None = None,
    **settings: Any,
) -> "nn.Module":
    """Return a copy of a player's network as a torch module, on the CPU and in eval mode.

    It takes what `load_player` takes, or a Player.
    """
    if not isinstance(player, Player):
        player = load_player(player, game=game, board=board, **settings)
    if not isinstance(player._agent, NetworkAgent):
        raise InputError(
            f"{player._spec.text} has no policy-value network. "
            "Name a checkpoint or a run of the alphazero learner."
        )
    return player._agent.module(player.game)


def spec_of(player: PlayerLike | Player) -> Spec:
    """Return the Spec of anything that can play."""
    if isinstance(player, Player):
        return player._spec
    if isinstance(player, Agent):
        return Spec(type(player).__name__, "own", agent=OwnAgent(player))
    if not isinstance(player, str | os.PathLike):
        raise InputError(f"{clip(repr(player))} is no player. Give a spec, a path or an Agent.")
    return read_spec(os.fspath(player))
