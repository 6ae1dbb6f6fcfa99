"""Pawns race to the far row. They step ahead, and capture diagonally."""

import numpy as np

from azero import Game

PLAYER = -1  # a state is the cells, and then who moves


class Pawns(Game):
    action_planes = 3  # capture to the left, step ahead, capture to the right
    usual_boards = ("5x5",)

    def start(self):
        state = np.zeros(self.board.cells + 1, np.int8)
        grid = state[:PLAYER].reshape(self.board.height, self.board.width)
        grid[0], grid[-1] = 2, 1
        return state

    def to_move(self, state):
        return int(state[PLAYER])

    def view(self, state):
        """Return the cells' numbers as the mover sees them: with its own home at the bottom."""
        cells = np.arange(self.board.cells).reshape(self.board.height, self.board.width)
        return cells[::-1] if self.to_move(state) else cells

    def encode(self, state):
        seen, own = state[self.view(state)], 1 + self.to_move(state)
        return np.stack([seen == own, seen == 3 - own, np.ones_like(seen)])

    def legal(self, state):
        seen = state[self.view(state)]  # the actions use the same view as the planes
        own, other = seen == 1 + self.to_move(state), seen == 2 - self.to_move(state)
        moves = np.zeros((3, *own.shape), bool)
        moves[0, 1:, 1:] = own[1:, 1:] & other[:-1, :-1]
        moves[1, 1:] = own[1:] & ~own[:-1] & ~other[:-1]
        moves[2, 1:, :-1] = own[1:, :-1] & other[:-1, 1:]
        return moves.ravel()

    def move_cells(self, state, action):
        """Turn an action back from the mover's view into two cells of the real board."""
        way, row, column = np.unravel_index(action, (3, self.board.height, self.board.width))
        cells = self.view(state)
        return int(cells[row, column]), int(cells[row - 1, column + way - 1])

    def step(self, state, action):
        source, target = self.move_cells(state, action)
        after = state.copy()
        after[source], after[target], after[PLAYER] = 0, state[source], 1 - state[PLAYER]
        return after

    def result(self, state):
        grid = self.stones(state)
        if 1 in grid[0] or 2 in grid[-1] or not self.legal(state).any():
            return 1 if self.to_move(state) else -1  # whoever moved last has won
        return None

    def move_name_in(self, state, action):
        return "".join(map(self.board.cell_name, self.move_cells(state, action)))

    def piece_symbols(self, state):
        return np.array(["", "P", "p"])[self.stones(state)]
