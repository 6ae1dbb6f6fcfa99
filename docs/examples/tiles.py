"""2048 on 3x3: slide the tiles, and score each pair of equal ones that merges."""

import numpy as np

from azero import ScoredBatchGame, Survey, kernel

# A state is the nine tiles as exponents of 2, and then these:
PLACES = 9  # from here on, the cell at which a person sees each of the nine
DUE = 18  # the new tiles that are still to appear
POINTS = 19

SLIDES = ("up", "left", "down", "right")  # the first actions. Then come a 2 and a 4 for each cell
WALLS = (1, 3, 7, 5)  # a cell at the wall that each slide goes to
GRID = np.arange(9).reshape(3, 3)
LINES = np.array([GRID.T, GRID, GRID.T[:, ::-1], GRID[:, ::-1]])  # each begins at that wall
TURNS = np.array([np.rot90(grid, turns).ravel() for grid in (GRID, GRID.T) for turns in range(4)])
PULL = np.array([160, 80, 40, 70, 20, 12, 30, 10, 15])  # towards the top left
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
def upright(states):
    """Turn and flip each board, so that its largest tiles lie towards the top left."""
    turned = states.copy()
    for row in range(len(states)):
        best, best_weight = 0, 0
        for turn in range(len(TURNS)):
            weight = 0
            for cell in range(9):
                weight += PULL[cell] << states[row, TURNS[turn, cell]]
            if weight > best_weight:
                best, best_weight = turn, weight
        for cell in range(9):
            turned[row, cell] = states[row, TURNS[best, cell]]
            turned[row, PLACES + cell] = states[row, PLACES + TURNS[best, cell]]
    return turned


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
    return upright(after)


@kernel
def legal_moves(states):
    moves = np.zeros((len(states), 22), np.bool_)
    for row in range(len(states)):
        if states[row, DUE]:
            for cell in range(9):
                moves[row, 4 + cell] = moves[row, 13 + cell] = states[row, cell] == 0
        else:
            for action in range(4):
                moves[row, action] = slide(states[row].copy(), LINES[action])
    return moves


@kernel
def describe(states):
    """Mark each cell's tile, and how neighbours differ. The last number is the tiles due."""
    planes = np.zeros((len(states), 9 * LEVELS + 5 * len(PAIRS) + 1, 1, 1), np.float32)
    for row in range(len(states)):
        for cell in range(9):
            planes[row, cell * LEVELS + states[row, cell], 0, 0] = 1
        for pair in range(len(PAIRS)):
            one, other = states[row, PAIRS[pair, 0]], states[row, PAIRS[pair, 1]]
            if one and other:
                difference = max(-2, min(2, one - other))
                planes[row, 9 * LEVELS + 5 * pair + 2 + difference, 0, 0] = 1
        planes[row, -1, 0, 0] = states[row, DUE]
    return planes


class Tiles(ScoredBatchGame):
    action_planes, extra_actions, seats, has_chance = 0, 22, 1, True
    usual_boards = ("3x3",)

    def start(self):
        return np.array([0] * 9 + [*range(9)] + [2, 0], np.int16)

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
        return describe(states)

    def move_name_in(self, state, action):
        places = state[PLACES:DUE].tolist()
        if action < 4:
            return SLIDES[WALLS.index(places[WALLS[action]])]
        is_four, cell = divmod(action - 4, 9)
        return f"{2 + 2 * is_four}@{self.board.cell_name(places[cell])}"

    def stones(self, state):
        return np.zeros((3, 3), np.int8)

    def piece_symbols(self, state):
        tiles = state[:9][np.argsort(state[PLACES:DUE])].tolist()
        return np.array([str(2**tile) if tile else "" for tile in tiles]).reshape(3, 3)
