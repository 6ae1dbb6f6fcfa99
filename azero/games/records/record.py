"""A game or a position that was read, and found to keep the rules."""

from dataclasses import dataclass, replace

import numpy as np

from azero.base.arrays import Array
from azero.games.formats import Transcript
from azero.games.game import Game
from azero.games.notation import Notation
from azero.games.positions import Positions
from azero.games.records.cells import write_board


@dataclass(frozen=True, slots=True, eq=False)
class Record:
    """The last position of a game, and what is known of the way there."""

    game: Game
    state: Array
    played: tuple[int, ...]
    """The actions since `set_up`, or since the game's start. Omitted passes are among them."""
    set_up: Array | None
    """The state where play began, if that is not the game's start."""
    over: bool
    """Whether the rules have ended the game."""
    result: int | None
    """1, 0 or -1 for the first player: by the rules if it is over, or else as the file says.

    Where a board is counted, the file comes first.
    """
    best_moves: frozenset[int] | None
    told: Transcript
    """What the file says: its `place` there, the players, the `group` and more."""

    @property
    def actions(self) -> tuple[int, ...] | None:
        """The actions from the game's start, or None where the board was set up."""
        return self.played if self.set_up is None else None

    @property
    def history(self) -> Array | None:
        """`actions` as a player takes them, a batch of one."""
        return None if self.actions is None else np.array([self.actions], np.int16)

    @property
    def by_chance(self) -> bool:
        """Whether the dice decide the next step."""
        return bool(self.game.by_chance(self.state[None])[0])

    def states(self) -> Array:
        """Return each state on the way, from the first to the last."""
        states = [self.game.start() if self.set_up is None else self.set_up]
        for action in self.played:
            states.append(self.game.step(states[-1], action))
        return np.stack(states)

    def every_position(self) -> list["Record"]:
        """Return the game cut short before each move, and then the whole of it."""
        earlier = [
            replace(self, state=state, played=self.played[:ply], over=False, best_moves=None)
            for ply, state in enumerate(self.states()[:-1])
        ]
        return [*earlier, self]

    def write(self, notation: Notation) -> str:
        """Spell the last position: by its moves, or by its cells where the board was set up."""
        if self.actions is None:
            return write_board(self.game, self.state)
        return notation.write(self.actions)


def positions_of(records: list[Record]) -> Positions:
    """Return the last positions as one batch. A board that was set up has an empty history."""
    history = np.full((len(records), max(len(r.actions or ()) for r in records)), -1, np.int16)
    for row, record in enumerate(records):
        history[row, : len(record.actions or ())] = record.actions or ()
    return Positions(np.stack([record.state for record in records]), history)
