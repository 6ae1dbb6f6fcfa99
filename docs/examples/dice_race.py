"""A race for one to four. Roll on, or bank the turn's points: a 1 loses them."""

import numpy as np

from azero import ScoredGame

ROLL, BANK, FIRST_FACE = 0, 1, 2  # the actions: two choices, and then the die's six faces
TURNS, AT_STAKE, ROLLING = -3, -2, -1  # a state is each seat's points, and then these


class DiceRace(ScoredGame):
    action_planes, extra_actions = 0, 8
    usual_boards = ("1x1",)
    has_chance = True

    def __init__(self, board, players=3, rounds=3):
        super().__init__(board)
        self.seats, self.rounds, self.return_scale = players, rounds, 50 * rounds

    def start(self):
        return np.zeros(self.seats + 3, np.int16)

    def to_move(self, state):
        return int(state[TURNS]) % self.seats

    def legal(self, state):
        if state[ROLLING]:
            return np.arange(8) >= FIRST_FACE
        return np.isin(np.arange(8), [ROLL, BANK] if state[AT_STAKE] < 44 else [BANK])

    def odds(self, state):
        return self.legal(state) / 6 if state[ROLLING] else None

    def step(self, state, action):
        after, face = state.copy(), action - FIRST_FACE + 1
        after[ROLLING] = action == ROLL
        if action == BANK:
            after[self.to_move(state)] += state[AT_STAKE]
        if action == BANK or face == 1:
            after[TURNS], after[AT_STAKE] = state[TURNS] + 1, 0
        elif face > 1:
            after[AT_STAKE] += face
        return after

    def over(self, state):
        return state[TURNS] == self.rounds * self.seats

    def returns(self, state):
        return state[: self.seats]

    def encode(self, state):
        turns_left = self.rounds - state[TURNS] / self.seats
        return np.array([state[AT_STAKE] / 20, turns_left / self.rounds, state[ROLLING]])

    def move_name(self, action):
        return ["roll", "bank", *"123456"][action]

    def as_text(self, state):
        return f"At stake: {state[AT_STAKE]}"
