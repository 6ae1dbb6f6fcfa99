"""Seeded openings."""

import numpy as np

from azero.base.errors import InputError
from azero.base.seeds import Rng
from azero.games.game import Game
from azero.games.playouts import random_positions
from azero.games.positions import Positions


def distinct_openings(game: Game, plies: int, count: int, rng: Rng) -> Positions:
    """Return `count` different unfinished positions after `plies` random moves, or all found."""
    found, seen = [], set[bytes]()
    for _ in range(8):
        drawn = random_positions(game, np.full(max(512, 2 * count), plies), rng)
        found.append(drawn[drawn.plies == plies].unseen(seen))
        if len(seen) >= count or (seen and not len(found[-1])):
            break
    if not seen:
        raise InputError(
            f"random games on {game.board} end within {plies} moves. Lower opening_plies."
        )
    return Positions.join(found)[:count]


def openings(game: Game, plies: int, count: int, rng: Rng) -> Positions:
    """Return `count` openings. None comes twice before all have come once."""
    distinct = distinct_openings(game, plies, count, rng)
    return distinct[np.arange(count) % len(distinct)]
