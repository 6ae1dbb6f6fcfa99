"""Judge a board as two people do after passing: which stones are dead, and whose the rest is.

Only the stones enter, so the verdict is the same whoever is to move.
"""

from collections.abc import Callable

import numpy as np

from azero.base.arrays import Array, stream
from azero.games.abilities import TerritoryGame
from azero.games.go.chains import EMPTY, area, other
from azero.games.go.playouts import mean_owners

_PLAYOUTS = (48, 192)
"""The larger number is for a board on which more than a few stones are in doubt."""
_FEW_STONES, _SURE_LIFE = 2, 0.55
_MOVES_PER_POINT = 2
_NETWORK_SHARE = 0.25
_LEAST_LIFE = (-0.25, 0.25)
"""A chain's life runs from -1 to 1. Those that clearly fall go first, as that may save others.
The rest must live in most playouts, since random play lets many a dead group off."""
_SURE_OWNER = 0.5
_SIGNS = np.array([0, 1, -1])


class PlayoutReferee:
    """Blends playouts with what a network foresees. Its methods take a board's points."""

    def __init__(
        self, game: TerritoryGame, around: Array, foresee: Callable[[Array], Array]
    ) -> None:
        """`foresee` gives a network's ownership for a batch of states."""
        self.game, self._foresee = game, foresee
        self._around = around
        self._last: tuple[bytes, Array] = b"", np.empty(0)

    def dead(self, stones: Array) -> Array:
        """Return bool[points]."""
        living = stones.copy()
        for least in _LEAST_LIFE:
            life = self._owners(living) * _SIGNS[living]
            fallen = np.zeros_like(living)
            for chain in sorted(self.game.chains(living), key=lambda cells: life[cells].mean()):
                own_life = life[chain].mean()
                colour = living[chain[0]]
                has_captured = self.game.beside(fallen == other(colour))[chain].any()
                if own_life < (_LEAST_LIFE[0] if has_captured else least):
                    fallen[chain], living[chain] = colour, EMPTY
        return living != stones

    def territory(self, living: Array) -> Array:
        """Return each point's owner. Where a border has a gap, that is its likely owner."""
        owners = area(living, self._around)
        likely = self._owners(living)
        open_to_both = (owners == 0) & (abs(likely) > _SURE_OWNER)
        return np.where(open_to_both, np.sign(likely), owners).astype(np.float32)

    def _owners(self, stones: Array) -> Array:
        key, owners = self._last
        if key != stones.tobytes():
            foreseen = self._foreseen(stones)
            for playouts in _PLAYOUTS:
                draws = stream("dead stones").random((playouts, _MOVES_PER_POINT * len(stones)))
                played = mean_owners(stones, self._around, draws)
                owners = (1 - _NETWORK_SHARE) * played + _NETWORK_SHARE * foreseen
                if self._stones_in_doubt(stones, owners) <= _FEW_STONES:
                    break
            self._last = stones.tobytes(), owners
        return owners

    def _stones_in_doubt(self, stones: Array, owners: Array) -> int:
        chains = self.game.chains(stones)
        return sum(len(chain) for chain in chains if abs(owners[chain].mean()) < _SURE_LIFE)

    def _foreseen(self, stones: Array) -> Array:
        """Ask about the board and its mirror images, with each side to move."""
        orders = [symmetry.state[: len(stones)] for symmetry in self.game.symmetries()[:4]] * 2
        movers = [0] * 4 + [1] * 4
        states = [self.game.set_up(stones[o], seat) for o, seat in zip(orders, movers, strict=True)]
        owners = self._foresee(np.stack(states)).reshape(len(states), -1)
        return np.take_along_axis(owners, np.argsort(orders), axis=1).mean(axis=0)
