"""Hex. The first player joins top and bottom, the second left and right. There is no swap."""

import numpy as np

from azero import Game

NEIGHBOURS = ((-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0))
PLAYER, WINNER = -2, -1  # a state is the cells, then who moves, then the winner's stone or 0


class Hex(Game):
    def start(self):
        return np.zeros(self.board.cells + 2, np.int8)

    def to_move(self, state):
        return int(state[PLAYER])

    def legal(self, state):
        return state[:PLAYER] == 0

    def step(self, state, action):
        after = state.copy()
        stone = after[action] = 1 + self.to_move(state)
        after[PLAYER] = 2 - stone
        if self.joins_sides(after.tolist(), action):
            after[WINNER] = stone
        return after

    def result(self, state):
        return (None, 1, -1)[state[WINNER]]  # for the first player; Hex has no draws

    def encode(self, state):
        cells, player = self.stones(state), self.to_move(state)
        planes = np.ones((4, *cells.shape), np.float32)  # the last plane marks the board's edge
        planes[0], planes[1], planes[2] = cells == 1 + player, cells == 2 - player, player
        return planes

    def symmetries(self):
        return [self.symmetry(lambda grid: grid), self.symmetry(lambda grid: grid[::-1, ::-1])]

    def joins_sides(self, cells, cell):
        """Tell whether the group around `cell` touches both of its owner's sides."""
        width, height, stone = self.board.width, self.board.height, cells[cell]
        group = [divmod(cell, width)]
        for row, column in group:  # the list grows as the loop runs
            for down, right in NEIGHBOURS:
                y, x = row + down, column + right
                inside = 0 <= y < height and 0 <= x < width
                if inside and cells[y * width + x] == stone and (y, x) not in group:
                    group.append((y, x))
        if stone == 1:
            return len({row for row, _ in group}) == height
        return len({column for _, column in group}) == width
