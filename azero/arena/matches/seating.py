"""Who sits where in a match, and whom a game counts for.

Games 2i and 2i + 1 are a pair, with the same opening and the same dice. In each, one player has a
single seat, and the other player has all the rest. The first-named is that *lone* player in the
first game, and its opponent in the second. So equal players score 0.5, however many seats there
are. With two seats the lone one is the first. With more, it moves on from pair to pair.
"""

import numpy as np

from azero.base.arrays import Array
from azero.games.game import Game


def lone_seats(game: Game, numbers: Array) -> Array:
    """Return the lone player's seat in each of these games."""
    return numbers // 2 % game.seats if game.seats > 2 else np.zeros_like(numbers)


def lineups(game: Game, numbers: Array) -> Array:
    """Return [G, seats]: 0 where the first-named player sits, and 1 where its opponent does."""
    lone = np.arange(game.seats) == lone_seats(game, numbers)[:, None]
    return np.where(lone, numbers[:, None] % 2, 1 - numbers[:, None] % 2)


def _lone_returns(game: Game, numbers: Array, returns: Array) -> Array:
    """Pick the lone player's return out of each game's, [G, seats]."""
    return returns[np.arange(len(numbers)), lone_seats(game, numbers)]


def pair_returns(game: Game, numbers: Array, returns: Array) -> Array:
    """Return [pairs, 2]: what each player got as the lone one. Of two seats, both count."""
    whole = len(numbers) // 2 * 2
    numbers, returns = numbers[:whole], returns[:whole].astype(float)
    alone = _lone_returns(game, numbers, returns).reshape(-1, 2)
    return (alone + returns[:, 1].reshape(-1, 2)[:, ::-1]) / 2 if game.seats == 2 else alone


def scores_of(game: Game, numbers: Array, returns: Array) -> Array:
    """Return 1, 0.5 or 0 for the first-named player.

    The lone player wins if it gets more than the other seats do on average. In a game for one,
    it wins if it gets more than its opponent did with the same dice.
    """
    returns = returns.astype(float)
    own = _lone_returns(game, numbers, returns)
    if game.seats == 1:
        leads = own - own[np.arange(len(own)) ^ 1]
    else:
        leads = (own[:, None] - returns).sum(axis=1)
    return (1 + np.sign(leads) * (1 - 2 * (numbers % 2))) / 2
