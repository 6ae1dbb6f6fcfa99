"""Positions in Python: their states, their input planes and their pictures."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from azero.agents.counting import agreed_result
from azero.api.heatmap import Heatmap
from azero.api.keywords import GameLike, boards_of, player_settings
from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.base.files import user_path
from azero.games.abilities import variant
from azero.games.catalog import make_games, named_by
from azero.games.game import Game
from azero.games.notation import START, Notation
from azero.games.records.reader import left_out, read_games, read_position
from azero.games.records.record import Record


class Position:
    """One position of a game, as in `Position("b2 a1", board="3x3")`.

    The moves may be written in any form that a line of a file takes. `features` says whether
    `planes` has the game's hints, as `net.features` does.
    """

    def __init__(
        self,
        moves: str | Sequence[str] = START,
        *,
        game: GameLike | None = None,
        board: str | None = None,
        features: bool = True,
    ) -> None:
        rules = make_games(player_settings(game, {}).game, boards_of(game, board))[0]
        self._notation = Notation(rules)
        self._features = features
        self._record = record_of(moves, self._notation)

    @classmethod
    def _of(cls, record: Record, notation: Notation, features: bool) -> "Position":
        position = cls.__new__(cls)
        position._record = record
        position._notation = notation
        position._features = features
        return position

    @property
    def game(self) -> Game:
        """The rules, with their `board`."""
        return self._record.game

    @property
    def state(self) -> Array:
        """The integer array that the game's methods take."""
        return self._record.state.copy()

    @property
    def planes(self) -> Array:
        """float32[planes, height, width]: what a network sees."""
        planes = self.game.encode_batch(self.state[None], self._features)[0]
        return np.ascontiguousarray(planes, np.float32)

    @property
    def moves(self) -> list[str] | None:
        """The moves from the start, or None for a board that was set up."""
        actions = self._record.actions
        return None if actions is None else self._notation.names_of(actions)

    @property
    def to_move(self) -> int:
        """Whose turn it is: 0 for the first player, 1 for the second, and so on."""
        return int(self.game.to_move(self.state))

    @property
    def legal(self) -> dict[str, int]:
        """The legal moves by name, each with its action: its place among a network's logits."""
        return self._notation.legal_moves(self.state)

    @property
    def odds(self) -> dict[str, float] | None:
        """Where the dice decide, the probability of each of the `legal` moves."""
        return self._notation.odds(self.state) if self._record.by_chance else None

    @property
    def returns(self) -> list[float]:
        """What each seat has got so far. A win is 1, and a loss -1."""
        return (self.game.returns_batch(self.state[None])[0] + 0.0).tolist()

    @property
    def result(self) -> int | None:
        """1 if the first player has won, -1 if the second has, 0 for a draw, else None."""
        return self._record.result if self._record.over else None

    @property
    def outcome(self) -> int | None:
        """How the game that it comes from ended, where its file or the rules say so."""
        return self._record.result

    @property
    def best_moves(self) -> list[str] | None:
        """The moves that its file lists as best."""
        best, state = self._record.best_moves, self.state
        return None if best is None else [self._notation.name(state, a) for a in sorted(best)]

    def after(self, move: str) -> "Position":
        """Return the position after a move."""
        try:
            action = self._notation.read_move(self.state, str(move))
        except InputError as error:
            raise InputError(f"move '{clip(str(move), 20)}': {error}.") from None
        state = self.game.step(self.state, action)
        played = (*self._record.played, action)
        result = self.game.result(state)
        record = replace(self._record, state=state, played=played, best_moves=None)
        record = replace(record, over=result is not None, result=result)
        return Position._of(record, self._notation, self._features)

    def heatmap(self, values: Any, title: str = "") -> Heatmap:
        """Draw numbers on the board: a dict by move name, or an array by action or by cell."""
        return Heatmap(self._notation, self.state, values, title)

    def _repr_svg_(self) -> str:
        return self.heatmap({}).svg

    def __str__(self) -> str:
        return repr(self.heatmap({}))

    def __repr__(self) -> str:
        written = self._record.write(self._notation)
        return f"<Position {written} of {self.game.name} {self.game.board}>"


PositionLike = Position | str | Sequence[str]


def read_positions(
    path: str | os.PathLike[str],
    *,
    game: GameLike | None = None,
    board: str | None = None,
    every_move: bool = False,
    features: bool = True,
) -> list[Position]:
    """Read any file that `azero analyze` reads. Each game gives its last position, or all.

    `game` and `board` default to those that the file names.
    """
    file = user_path(os.fspath(path))
    given = player_settings(game, {}).game
    config, named = named_by(file, given)
    games = make_games(config, boards_of(game, board) or named)
    records = read_games(file, *games, fixed=given.arguments)
    records = [replace(record, result=agreed_result(record)) for record in records]
    for note in left_out(file, records):
        warnings.warn(note, stacklevel=2)
    if every_move:
        records = [position for record in records for position in record.every_position()]
    notations = {rules.board: Notation(rules) for rules in games}
    return [Position._of(record, notations[record.game.board], features) for record in records]


def record_of(position: PositionLike, notation: Notation) -> Record:
    """Read moves or cells, or see that a Position belongs to `notation`'s game."""
    if not isinstance(position, Position):
        text = position if isinstance(position, str) else " ".join(map(str, position))
        return read_position(text, notation)
    its_game, game = position.game, notation.game
    if (its_game.name, its_game.board) != (game.name, game.board):
        raise InputError(
            f"the position is one of {its_game.name} on {its_game.board}, not of {game.name} on "
            f"{game.board}. Give both the same game and board."
        )
    return replace(position._record, game=variant(game, its_game.rule_settings()))
