"""2048 on 3x3: slide the tiles, and score each pair of equal ones that merges."""

import numpy as np

from azero import ScoredBatchGame, Survey, Symmetry, kernel

DUE, POINTS = 9, 10  # a state is nine exponents, the new tiles that are due, and the points
SLIDES = ("up", "left", "down", "right")  # the first actions. Then come a 2 and a 4 for each cell
GRID = np.arange(9).reshape(3, 3)
LINES = np.array([GRID.T, GRID, GRID.T[:, ::-1], GRID[:, ::-1]])  # each from the wall that it hits
PAIRS = np.array([line[i : i + 2] for line in [*GRID, *GRID.T] for i in (0, 1)])  # of neighbours
LEVELS = 11


@kernel
def slide(state, lines):
    """Slide in place, and tell whether anything moved."""
    moved = False
    for line in lines:
        wall = 0
        for place in range(1, 3):
            tile = state[line[place]]
            if not tile:
                continue
            state[line[place]] = 0
            if state[line[wall]] == tile:
                state[line[wall]] += 1
                state[POINTS] += 2 << tile
                wall += 1
                moved = True
                continue
            wall += state[line[wall]] > 0
            state[line[wall]] = tile
            moved |= wall != place
    return moved


@kernel
def step_all(states, actions):
    after = states.copy()
    for row in range(len(after)):
        state, action = after[row], actions[row]
        if action < 4:
            slide(state, LINES[action])
            state[DUE] = 1
        else:
            is_four, cell = divmod(action - 4, 9)
            state[cell] = 1 + is_four
            state[DUE] -= 1
    return after


@kernel
def legal_moves(states):
    moves = np.zeros((len(states), 22), np.bool_)
    trial = np.empty(states.shape[1], states.dtype)
    for row in range(len(states)):
        if states[row, DUE]:
            for cell in range(9):
                moves[row, 4 + cell] = moves[row, 13 + cell] = states[row, cell] == 0
            continue
        for action in range(4):
            for index in range(len(trial)):
                trial[index] = states[row, index]
            moves[row, action] = slide(trial, LINES[action])
    return moves


@kernel
def one_hot(states):
    """Mark each cell's tile, how each differs from its neighbours, and whether a tile is due."""
    planes = np.zeros((len(states), 9 * LEVELS + 5 * len(PAIRS) + 1, 1, 1), np.float32)
    for row in range(len(states)):
        state = states[row]
        for cell in range(9):
            planes[row, cell * LEVELS + state[cell], 0, 0] = 1
        for pair in range(len(PAIRS)):
            one, other = state[PAIRS[pair, 0]], state[PAIRS[pair, 1]]
            if one and other:
                difference = max(-2, min(2, one - other))
                planes[row, 9 * LEVELS + 5 * pair + 2 + difference, 0, 0] = 1
        planes[row, -1, 0, 0] = state[DUE]
    return planes


class Tiles(ScoredBatchGame):
    action_planes, extra_actions, seats, has_chance = 0, 22, 1, True
    usual_boards = ("3x3",)

    def start(self):
        return np.array([0] * 9 + [2, 0], np.int16)

    def step_batch(self, states, actions):
        return step_all(states, actions.astype(np.int64))

    def survey(self, states):
        moves = legal_moves(states)
        results = np.where(moves.any(axis=1), np.nan, 0).astype(np.float32)
        return Survey(np.zeros(len(states), np.int8), moves, results)

    def by_chance(self, states):
        return states[:, DUE] > 0

    def odds_batch(self, states):
        empty = states[:, :9] == 0
        shares = empty / empty.sum(axis=1, keepdims=True)
        return np.hstack([np.zeros((len(states), 4)), 0.9 * shares, 0.1 * shares], dtype=np.float32)

    def returns_batch(self, states):
        return states[:, POINTS:].astype(np.float32)

    def encode_batch(self, states, features):
        return one_hot(states)

    def symmetries(self):
        found = []
        for grid in (GRID, GRID.T):
            for turns in range(4):
                cells = np.rot90(grid, turns).ravel()
                walls = [cells[middle] for middle in (1, 3, 7, 5)]
                slides = [(1, 3, 7, 5).index(wall) for wall in walls]
                actions = np.concatenate([slides, 4 + cells, 13 + cells])
                found.append(Symmetry(np.append(cells, [DUE, POINTS]), actions))
        return found

    def move_name(self, action):
        if action < 4:
            return SLIDES[action]
        is_four, cell = divmod(action - 4, 9)
        return f"{2 + 2 * is_four}@{self.board.cell_name(cell)}"

    def stones(self, state):
        return np.zeros((3, 3), np.int8)

    def piece_symbols(self, state):
        return np.array([str(2**tile) if tile else "" for tile in state[:9].tolist()]).reshape(3, 3)
