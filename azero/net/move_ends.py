"""From a network's outputs to the logits of moves, without torch.

The from-to head gives `ends`. For each cell, those are its vector as a source, its vector as a
target, one more number as a target, and a number for each kind of move that starts there.
"""

from collections.abc import Mapping

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import kernel
from azero.games.game import Game
from azero.games.listing import of_moves

ENDS = "ends"
WIDTH = 16
"""Of each of the two vectors."""
SOURCE_KINDS = 2 * WIDTH + 1
"""Where the numbers for the kinds begin."""


def policy_output(names: Mapping[str, object]) -> str:
    """Name the one of a network's outputs that holds its policy."""
    return ENDS if ENDS in names and "logits" not in names else "logits"


def move_logits(outputs: Mapping[str, Array], game: Game, actions: Array | None = None) -> Array:
    """Return the logits of listed `actions`, or else of all. Padding gets that of the first."""
    name = policy_output(outputs)
    numbers = np.ascontiguousarray(outputs[name], np.float32)
    if name != ENDS:
        return numbers if actions is None else of_moves(numbers, actions)
    if actions is None:
        actions = np.tile(np.arange(game.actions, dtype=np.int32), (len(numbers), 1))
    cells = numbers.reshape(len(numbers), game.board.cells, -1)
    return _score(cells, np.ascontiguousarray(actions, np.int32), *game.move_ends)


@kernel
def _score(cells: Array, actions: Array, sources: Array, targets: Array, kinds: Array) -> Array:
    logits = np.empty(actions.shape, np.float32)
    for row in range(len(actions)):
        for i in range(actions.shape[1]):
            if i and actions[row, i] < 0:
                logits[row, i] = logits[row, 0]
                continue
            action = max(0, actions[row, i])
            source, target = sources[action], targets[action]
            product = np.float32(0)
            for j in range(WIDTH):
                product += cells[row, source, j] * cells[row, target, WIDTH + j]
            terms = cells[row, target, 2 * WIDTH] + cells[row, source, SOURCE_KINDS + kinds[action]]
            logits[row, i] = product / WIDTH**0.5 + terms
    return logits
