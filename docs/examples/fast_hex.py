"""The same Hex, with compiled methods for batches."""

import numpy as np
from hex import NEIGHBOURS, PLAYER, WINNER, Hex

from azero import Survey, kernel


@kernel
def joins_sides(state, first_cell, width, height):
    """Walk the group around a new stone, and tell whether it touches both of its owner's sides."""
    stone = state[first_cell]
    seen = np.zeros(width * height, np.bool_)
    seen[first_cell] = True
    waiting = [first_cell]
    touches_start = touches_end = False
    while waiting:
        row, column = divmod(waiting.pop(), width)
        place, last = (row, height - 1) if stone == 1 else (column, width - 1)
        touches_start |= place == 0
        touches_end |= place == last
        for down, right in NEIGHBOURS:
            y, x = row + down, column + right
            cell = y * width + x
            if 0 <= y < height and 0 <= x < width and state[cell] == stone and not seen[cell]:
                seen[cell] = True
                waiting.append(cell)
    return touches_start and touches_end


@kernel
def step_all(states, actions, width, height):
    after = states.copy()
    for row in range(len(after)):
        state = after[row]
        stone = 1 + state[PLAYER]
        state[actions[row]] = stone
        state[PLAYER] = 2 - stone
        if joins_sides(state, actions[row], width, height):
            state[WINNER] = stone
    return after


class FastHex(Hex):
    def step_batch(self, states, actions):
        return step_all(states, actions.astype(np.int64), self.board.width, self.board.height)

    def survey(self, states):
        winners = states[:, WINNER]
        moves = (states[:, :PLAYER] == 0) & (winners == 0)[:, None]
        results = np.array([np.nan, 1, -1], np.float32)[winners]
        return Survey(states[:, PLAYER].copy(), moves, results)

    def encode_batch(self, states, features):
        cells = states[:, :PLAYER].reshape(len(states), self.board.height, self.board.width)
        players = states[:, PLAYER, None, None]
        planes = np.ones((len(states), 4, *cells.shape[1:]), np.float32)
        planes[:, 0] = cells == 1 + players
        planes[:, 1] = cells == 2 - players
        planes[:, 2] = players
        return planes
