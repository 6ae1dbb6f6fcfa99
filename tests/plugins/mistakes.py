"""Plug-ins that work until a third of the budget is spent, and then go wrong."""

import numpy as np

import azero


class IllegalMove(azero.SelfPlay):
    def move(self, turn, found):
        occupied = turn.states[:, :9].argmax(axis=1)
        return occupied if turn.progress > 0.3 else super().move(turn, found)


class WrongShape(azero.Targets):
    def __call__(self, trajectory):
        return {"value": np.zeros(len(trajectory) + (trajectory.iteration > 1))}


class Crash(azero.SelfPlay):
    def resign(self, turn, found):
        if turn.progress > 0.3:
            return {}["missing"]
        return super().resign(turn, found)


class Forgetful(azero.SelfPlay):
    def record(self, turn, found):
        if turn.progress > 0.3:
            self.seen = len(turn.states)
        return {}


class Fickle(azero.SelfPlay):
    def record(self, turn, found):
        return {"later": turn.plies} if turn.progress > 0.3 else {}


class OutOfRange(azero.Replay):
    def rewrite(self, samples, game, search, rng):
        self.broken = True

    def draw(self, samples, count, rng):
        rows, weights = super().draw(samples, count, rng)
        return rows + samples.size * hasattr(self, "broken"), weights


class BadRewrite(azero.Replay):
    def rewrite(self, samples, game, search, rng):
        if samples["recency"].max() >= 2:
            samples["value"] = np.zeros(3)


class Meddler(azero.Callback):
    def after_iteration(self, run):
        if run.iteration > 1:
            run.replay["3x3k3"]["value"][0] = 0


class Misspelt(azero.SelfPlay):
    def simulation(self, turn):
        return 1


class Backup(azero.Puct):
    def back_up(self, node, value):
        return self.blend(value)

    def blend(self, value):
        return value


class EarlyBird(azero.Callback):
    def before_run(self, run):
        pass

    def after_iteration(self, run):
        pass


class Jackpot(azero.ScoredGame):
    """Twelve digits. Each right one pays a little, and all of them a prize."""

    action_planes, extra_actions, seats = 0, 2, 1
    usual_boards = ("1x1",)

    def start(self):
        return np.zeros(2, np.int16)  # the digits so far, and the right ones

    def to_move(self, state):
        return 0

    def legal(self, state):
        return np.ones(2, bool)

    def step(self, state, action):
        return state + np.array([1, action], np.int16)

    def over(self, state):
        return state[0] == 12

    def returns(self, state):
        return [0.05 * state[1] + 500 * (state[1] == 12)]

    def encode(self, state):
        return state / 12
