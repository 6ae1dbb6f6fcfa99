"""Openings of random moves."""

import math
from dataclasses import dataclass

import numpy as np

from azero.base.errors import InputError
from azero.base.seeds import Rng
from azero.games.game import Game
from azero.games.playouts import random_positions
from azero.games.positions import Positions

_BATCH = 4096
_MAX_EXTRA_PLIES = 6


@dataclass(frozen=True)
class Openings:
    """Different unfinished positions, and how they were chosen."""

    positions: Positions
    description: str
    """As results record it. It starts with "random", "balanced" or "file"."""


def random_openings(game: Game, plies: int, count: int, rng: Rng) -> Openings:
    """Return `count` openings of `plies` random moves, or all that were found.

    A game that is no duel may be as short as one bet, so there the openings shrink to fit.
    """
    found = random_distinct(game, plies, count, rng)
    while not (len(found) or game.is_duel):
        plies -= 1
        found = random_distinct(game, plies, count, rng)
    if not len(found):
        raise InputError(
            f"random games on {game.board} end within {plies} moves. Lower opening_plies."
        )
    return Openings(found, f"random, {length_of(found)}")


def varied_openings(game: Game, plies: int, count: int, rng: Rng) -> Openings:
    """Like `random_openings`, but a few moves longer where there would be fewer than `count`."""
    found = random_openings(game, plies, count, rng).positions
    for longer in range(plies + 1, plies + _MAX_EXTRA_PLIES + 1):
        if len(found) >= count:
            break
        found = max(found, random_distinct(game, longer, count, rng), key=len)
    return Openings(found, f"random, {length_of(found)}")


def random_distinct(game: Game, plies: int, count: int, rng: Rng) -> Positions:
    """Return up to `count` different unfinished positions after `plies` random moves.

    In a game of chance they may repeat, as the dice will make their games differ.
    """
    found, seen = [], set[bytes]()
    size = min(max(512, 2 * count), _BATCH)
    for _ in range(8 * math.ceil(2 * count / size)):
        drawn = random_positions(game, np.full(size, plies), rng)
        drawn = drawn[drawn.plies == plies]
        found.append(drawn if game.has_chance else drawn.unseen(seen))
        if sum(map(len, found)) >= count or (seen and not len(found[-1])):
            break
    return Positions.join(found)[:count]


def length_of(positions: Positions) -> str:
    """Word the length of openings that all have the same."""
    plies = int(positions.plies[0])
    return "1 move" if plies == 1 else f"{plies} moves"
