"""A job's games in progress, and how a run stores them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from azero.base.arrays import Array, nest
from azero.games.game import Game
from azero.games.trajectory import LEARNER, UNKNOWN, Samples, sparse_policy

NOBODY, FORBIDDEN = -1, -2
_ROWS = ("states", "plies", "openings", "resigners", "ids", "seats")
"""The fields of OpenGames that have a row for each game."""


def first_id(iteration: int, job: int) -> int:
    """Return the identity of the first game that a job starts in an iteration. Others count on."""
    return iteration << 40 | job << 26


@dataclass
class OpenGames:
    """G games in progress. They carry over, as dropping them would favour short games."""

    states: Array
    plies: Array
    openings: Array
    """int16[G, P]: the random moves that each began with, padded with -1."""
    resigners: Array
    """int8[G]: the seat that would have resigned, had this game not been picked as a check.
    In a game that is there to be finished, resigning is FORBIDDEN."""
    ids: Array
    seats: Array
    """int64[G, seats]: LEARNER, or an opponent's number."""
    calibration: Array
    """Some recent states, on which the next weights are tried in fewer bits. It may be empty."""

    def beside(self, new: "OpenGames") -> "OpenGames":
        """Return these games, and after them some new ones."""
        arrays = {name: np.concatenate([getattr(self, name), getattr(new, name)]) for name in _ROWS}
        return OpenGames(**arrays, calibration=self.calibration)

    def replace(self, rows: Array, new: "OpenGames") -> None:
        """Put new games in the place of some. The old arrays stay as they are."""
        for name in _ROWS:
            column = getattr(self, name).copy()
            column[rows] = getattr(new, name)
            setattr(self, name, column)

    def stored(self) -> dict[str, Array]:
        return dict(vars(self))

    @classmethod
    def restored(cls, game: Game, job: int, arrays: Mapping[str, Array]) -> "OpenGames":
        """Undo `stored`. In version 2, games had neither an identity nor an opponent."""
        count = len(arrays["states"])
        missing = {
            "ids": first_id(0, job) + np.arange(count),
            "seats": np.full((count, game.seats), LEARNER),
            "calibration": arrays["states"][:0, : game.stored_length],
        }
        known = {**missing, **arrays}
        return cls(**{name: known[name] for name in (*_ROWS, "calibration")})


def upgrade_version_1(
    game: Game, arrays: Mapping[str, Array], opening_plies: int
) -> dict[str, Array]:
    """Return a job's games as version 2 stored them. Only openings and actions so far are lost."""
    states = arrays["states"]
    plies = arrays["plies"]
    rows = arrays["trail_game"]
    later = np.array([np.count_nonzero(rows[i:] == row) for i, row in enumerate(rows)], np.int64)
    openings = np.full((len(states), opening_plies), -1, np.int16)
    played = Samples(
        game=rows,
        ply=(plies[rows] - later).astype(np.int16),
        opening=openings[rows],
        states=arrays["trail_states"],
        mover=game.survey(arrays["trail_states"]).player,
        action=np.full(len(rows), UNKNOWN, np.int16),
        search_value=arrays["trail_value"],
        **sparse_policy(arrays["trail_policy"]),
    )
    resigners = np.full(len(states), NOBODY, np.int8)
    games = {"states": states, "plies": plies, "openings": openings, "resigners": resigners}
    return games | nest("played", played)
