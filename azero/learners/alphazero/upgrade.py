"""Read what version 1 of the replay files and of the run's state held. It kept no whole games."""

from collections.abc import Mapping

import numpy as np

from azero.base.arrays import Array
from azero.games.game import Game
from azero.learners.alphazero.actor import NOBODY, OpenGames
from azero.learners.alphazero.samples import Samples, sparse_policy
from azero.learners.alphazero.settings import AlphaZeroSettings

UNKNOWN = -1
"""In a column of integers. One of floats has NaN."""


def samples_of_version_1(arrays: Mapping[str, Array]) -> Samples:
    """Return a board's samples, with the columns that version 1 lacks marked as unknown."""
    count = len(arrays["states"])
    return Samples(
        game=np.full(count, UNKNOWN, np.int64),
        ply=np.full(count, UNKNOWN, np.int16),
        opening=np.empty((count, 0), np.int16),
        states=arrays["states"],
        mover=np.full(count, UNKNOWN, np.int8),
        action=np.full(count, UNKNOWN, np.int16),
        search_value=np.full(count, np.nan, np.float32),
        outcome=np.full(count, np.nan, np.float32),
        value=arrays["value"],
        **sparse_policy(arrays["policy"]),
    )


def open_games_of_version_1(
    game: Game, arrays: Mapping[str, Array], config: AlphaZeroSettings
) -> OpenGames:
    """Return a job's games in progress. Only their openings and their actions so far are lost."""
    states, plies, rows = arrays["states"], arrays["plies"], arrays["trail_game"]
    later = np.array([np.count_nonzero(rows[i:] == row) for i, row in enumerate(rows)], np.int64)
    openings = np.full((len(states), config.selfplay.opening_plies), -1, np.int16)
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
    return OpenGames(states, plies, openings, np.full(len(states), NOBODY, np.int8), played)
