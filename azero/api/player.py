"""Load a player, and ask it about positions."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from azero.agents.agent import Agent
from azero.agents.own import OwnAgent
from azero.agents.specs import Roster, Spec, read_spec
from azero.api.keywords import GameLike, boards_of, player_settings
from azero.arena.position_file import read_open_position
from azero.base.errors import InputError, clip
from azero.base.seeds import stream
from azero.games.game import Game
from azero.games.notation import START, Notation

PlayerLike = str | os.PathLike[str] | Agent
Position = str | Sequence[str]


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


class Player:
    """A player on one board, as `load_player` returns it.

    A position is the moves from the start, as `"b2 a1"` or `["b2", "a1"]`.
    """

    def __init__(self, spec: Spec, roster: Roster) -> None:
        self._game = roster.games[0]
        self._agent = roster.agent(spec, self._game)
        self._spec = replace(spec, agent=self._agent)
        self._notation, self._rng = Notation(self._game), stream(roster.settings.seed, "player")

    @property
    def game(self) -> Game:
        """The rules that it plays by, with their `board`."""
        return self._game

    def move(self, position: Position = START, *, seconds: float | None = None) -> str:
        """Return its move. With `seconds`, a network searches that long, in place of its count."""
        now, at = time.monotonic(), read_open_position(self._notation, _text(position))
        if seconds is None:
            actions = self._agent.act(self._game, at.states, self._rng, at.history)
        elif isinstance(seconds, int | float) and 0 <= seconds <= 86_400:
            actions = self._agent.act_by(
                now + seconds, self._game, at.states, self._rng, at.history
            )
        else:
            raise InputError(f"seconds={clip(repr(seconds))}: it should be from 0 to 86400.")
        return self._notation.names[actions[0]]

    def evaluate(self, position: Position = START) -> Evaluation:
        """Return its move, with the reasons that it can give."""
        at, names = read_open_position(self._notation, _text(position)), self._notation.names
        analysis = self._agent.analyze(self._game, at.states, self._rng, at.history)
        weights, move = analysis.policy[0].tolist(), names[analysis.actions[0]]
        legal = sorted(np.flatnonzero(self._game.legal(at.states[0])), key=lambda a: -weights[a])
        return Evaluation(
            move=move,
            value=None if analysis.values is None else float(analysis.values[0]) + 0.0,
            policy={names[action]: weights[action] for action in legal},
            line=[names[action] for action in analysis.line] or [move],
        )

    def result(self, position: Position) -> int | None:
        """Return 1 if the first player has won, -1 if the second has, 0 for a draw, else None."""
        return self._game.result(self._notation.read(_text(position)).states[0])

    def close(self) -> None:
        """Free its memory, and stop its program if it is an engine. It may be used again."""
        self._agent.close()

    def __enter__(self) -> Self:
        return self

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
    return Player(spec, Roster([spec], player_settings(game, settings), boards_of(game, board)))


def spec_of(player: PlayerLike | Player) -> Spec:
    """Return the Spec of anything that can play."""
    if isinstance(player, Player):
        return player._spec
    if isinstance(player, Agent):
        return Spec(type(player).__name__, "own", agent=OwnAgent(player))
    if not isinstance(player, str | os.PathLike):
        raise InputError(
            f"{clip(repr(player))} is no player. Give a spec, a path or an Agent instance."
        )
    return read_spec(os.fspath(player))


def _text(position: Position) -> str:
    return position if isinstance(position, str) else " ".join(map(str, position))
