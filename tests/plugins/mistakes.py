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
