"""Small plain-Python games whose values are known."""

import runpy

import numpy as np

from azero import Game, ScoredGame
from tests.helpers import EXAMPLES


class Pawns(runpy.run_path(EXAMPLES / "pawns.py")["Pawns"]):
    """The tutorial's, under a name that a command can import."""


class DiceRace(runpy.run_path(EXAMPLES / "dice_race.py")["DiceRace"]):
    """The same."""


class Shuttle(Game):
    """Each player walks its own row, and wins at the far end. It may walk back, or stay."""

    drawn_after = 60

    def start(self):
        state = np.zeros(13, np.int8)
        state[0], state[6] = 1, 2
        return state

    def to_move(self, state):
        return int(state[12])

    def legal(self, state):
        cells, here = np.arange(12), np.argmax(state[:12] == 1 + state[12])
        return (abs(cells - here) <= 1) & (cells // 6 == here // 6)

    def step(self, state, action):
        after = np.where(state == 1 + state[12], 0, state).astype(np.int8)
        after[action], after[12] = 1 + state[12], 1 - state[12]
        return after

    def result(self, state):
        return 1 if state[5] else -1 if state[11] else None

    def encode(self, state):
        return np.stack([self.stones(state) == 1 + state[12], self.stones(state) == 2 - state[12]])


class Wager(ScoredGame):
    """Each seat in turn takes 2 points, or bets: 3 times in 4 that gives 4, and else nothing."""

    action_planes, extra_actions, has_chance, return_scale = 0, 4, True, 4
    usual_boards = ("1x1",)

    def __init__(self, board, seats=1):
        super().__init__(board)
        self.seats = seats

    def start(self):
        return np.zeros(2 + self.seats, np.int8)  # the turns made, a bet, and the points

    def to_move(self, state):
        return int(state[0]) % self.seats

    def legal(self, state):
        return np.arange(4) // 2 == state[1]

    def odds(self, state):
        return np.array([0, 0, 0.75, 0.25]) if state[1] else None

    def step(self, state, action):
        after = state.copy()
        after[0], after[1] = state[0] + (action != 1), action == 1
        after[2 + self.to_move(state)] += (2, 0, 4, 0)[action]
        return after

    def over(self, state):
        return state[0] == self.seats

    def returns(self, state):
        return state[2:]

    def encode(self, state):
        return np.append(np.arange(self.seats) == state[0], state[1])

    def move_name(self, action):
        return ("take", "bet", "won", "lost")[action]


class Hexapawn(Game):
    """Gardner's game of from-to moves. On 3x3 the second player wins.

    An action is a plane (capture left, advance, capture right) and the cell moved from.
    """

    action_planes = 3

    def start(self):
        return np.array([2, 2, 2, 0, 0, 0, 1, 1, 1, 0], np.int16)

    def to_move(self, state):
        return int(state[9])

    def _target(self, state, action):
        plane, cell = divmod(action, 9)
        row, column = cell // 3 + (1 if state[9] else -1), cell % 3 + plane - 1
        if state[cell] == 1 + state[9] and 0 <= row < 3 and 0 <= column < 3:
            wanted = 0 if plane == 1 else 2 - state[9]
            return 3 * row + column if state[3 * row + column] == wanted else None
        return None

    def legal(self, state):
        return np.array([self._target(state, action) is not None for action in range(27)])

    def step(self, state, action):
        after = state.copy()
        after[self._target(state, action)], after[action % 9] = state[action % 9], 0
        after[9] = 1 - state[9]
        return after

    def result(self, state):
        if 1 in state[:3] or 2 in state[6:9] or not self.legal(state).any():
            return 1 if state[9] else -1
        return None

    def encode(self, state):
        cells = self.stones(state)
        return np.stack([cells == 1, cells == 2, np.full((3, 3), state[9])])


class Pile(Game):
    """Take 1 to 3 of 9 stones, and win by taking the last. Leaving 6 or 2 earns another turn."""

    def start(self):
        return np.array([9, 0], np.int32)

    def to_move(self, state):
        return int(state[1])

    def legal(self, state):
        return np.arange(9) < min(3, state[0])

    def step(self, state, action):
        left = state[0] - action - 1
        return np.array([left, state[1] if left in (6, 2) else 1 - state[1]], np.int32)

    def result(self, state):
        return None if state[0] else 1 if state[1] else -1

    def encode(self, state):
        return np.stack([np.arange(9) == state[0] - 1, np.arange(9) == 0]).reshape(2, 3, 3)


def true_score(game, state, depth=-1, leaf=None, memo=None):
    """Score a state for its mover by plain minimax, without pruning."""
    memo = {} if memo is None else memo
    key = state.tobytes(), max(depth, -1)
    if key not in memo:
        result = game.result(state)
        if result is not None:
            memo[key] = (100_000_000 * result) * (1 - 2 * game.to_move(state))
        elif depth == 0:
            memo[key] = leaf(state)
        else:
            memo[key] = max(move_scores(game, state, depth, leaf, memo).values())
    return memo[key]


def move_scores(game, state, depth=-1, leaf=None, memo=None):
    """Score each legal move for the mover. A win in n plies scores 100,000,000 - n."""
    scores = {}
    for action in np.flatnonzero(game.legal(state)).tolist():
        child = game.step(state, action)
        score = true_score(game, child, depth - 1, leaf, memo)
        score *= 1 if game.to_move(child) == game.to_move(state) else -1
        scores[action] = score - int(np.sign(score)) * (abs(score) > 50_000_000)
    return scores


class Salesman(runpy.run_path(EXAMPLES / "salesman.py")["Salesman"]):
    """The tutorial's, under a name that a command can import."""


class Tiles(runpy.run_path(EXAMPLES / "tiles.py")["Tiles"]):
    """The same."""


class Treadmill(ScoredGame):
    """Each step gives `pay`, or half of it, for ever. A state is the points, as a float."""

    action_planes, extra_actions, seats, drawn_after = 0, 2, 1, 12
    usual_boards = ("1x1",)

    def __init__(self, board, pay=1.0, discount_factor=0.5, shape=(2,)):
        super().__init__(board)
        self.pay, self.discount_factor, self.shape = pay, discount_factor, tuple(shape)

    def start(self):
        return np.zeros(1)

    def to_move(self, state):
        return 0

    def legal(self, state):
        return np.ones(2, bool)

    def step(self, state, action):
        return state + self.pay / (1 + action)

    def over(self, state):
        return False

    def returns(self, state):
        return state

    def encode(self, state):
        return np.ones(self.shape)
