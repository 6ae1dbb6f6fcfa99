"""Catch an `encode` that turns the board for the second player, while the actions stay put.

Such a game keeps every other promise, but a convolution cannot learn it: it would have to answer
on one side of the board about what it sees on the other.
"""

import numpy as np

from azero.base.arrays import Array
from azero.games.game import Game

MISMATCH = (
    "encode() and the actions disagree: for the second player, one is turned or flipped and the "
    "other is not. An action's cell must be where encode() shows that cell"
)
_TURNS = (np.flipud, np.fliplr, np.flip, np.transpose, lambda grid: np.flip(grid).T)
_LEAST_POSITIONS = 20


class Views:
    """Looks for a plane that marks where moves start, such as that of the mover's pieces.

    If one does so for the first player, but for the second only once it is turned, they mismatch.
    """

    def __init__(self, game: Game) -> None:
        self._game = game
        self._planes: tuple[list[Array], list[Array]] = [], []
        self._starts: tuple[list[Array], list[Array]] = [], []

    def add(self, state: Array, planes: Array, legal: Array) -> None:
        """Note what the network sees of a position, and the cells that have moves."""
        game, seat = self._game, self._game.to_move(state)
        if game.seats == 2 and game.action_planes and len(self._planes[seat]) < 500:
            on_cells = legal[: game.action_planes * game.board.cells]
            self._planes[seat].append(planes != 0)
            self._starts[seat].append(on_cells.reshape(-1, *planes.shape[1:]).max(axis=0))

    @property
    def mismatch(self) -> bool:
        """Whether the positions so far show the fault."""
        if min(map(len, self._planes)) < _LEAST_POSITIONS:
            return False
        first, second = self._starts
        if not self._marked(0, first) or self._marked(1, second):
            return False
        turned = ([turn(starts) for starts in second] for turn in _TURNS)
        return any(own[0].shape == second[0].shape and self._marked(1, own) for own in turned)

    def _marked(self, seat: int, starts: list[Array]) -> bool:
        """Tell whether a plane that varies, or the lack of them all, is on wherever moves start."""
        planes = np.stack(self._planes[seat])
        uneven = (planes.any(axis=(2, 3)) & ~planes.all(axis=(2, 3))).any(axis=0)
        varying = planes[:, uneven & (planes != planes[0]).any(axis=(0, 2, 3))]
        if not varying.shape[1]:
            return False
        marks = np.concatenate([varying, ~varying.any(axis=1, keepdims=True)], axis=1)
        return bool((marks | ~np.stack(starts)[:, None]).all(axis=(0, 2, 3)).any())
