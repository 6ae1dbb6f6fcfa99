import numpy as np
import torch

import azero as api
from tests.helpers import TINY, assert_same_run, json_lines, stopped_after

RUN = ["train", *TINY, "gate=off", "probe.every=0", "budget.iterations=3"]


class Watcher(api.Callback):
    calls = 0

    def after_iteration(self, run):
        self.calls += 1
        run.log("calls", self.calls)
        run.log({"window": len(run.replay["3x3k3"]["value"]), "draw": run.rng.random()})
        with torch.no_grad():
            run.log("norm", run.network.stem.weight.norm())
            run.network.stem.weight.mul_(0.9)
        run.log("score", api.play_match(run.player(), "random", games=2).score)


class Greedy(api.Callback):
    def after_iteration(self, run):
        run.log("loss/total", 0)


def test_a_callback_logs_keeps_its_state_and_resumes_exactly(azero):
    command = [*RUN, "callbacks=[tests.plugins.test_callbacks.Watcher]"]
    azero(*command, "run_dir=calm")
    rows = json_lines("calm/metrics.jsonl")
    assert [row["calls"] for row in rows] == [1, 2, 3]
    assert all(row["window"] == row["replay/window"] and row["norm"] > 0 for row in rows)
    with stopped_after(1):
        azero(*command, "run_dir=stopped", status=130)
    azero(*command, "run_dir=stopped")
    assert_same_run("calm", "stopped")


def test_a_callback_cannot_replace_a_metric(azero):
    error = azero(*RUN, "callbacks=[tests.plugins.test_callbacks.Greedy]", status=2).err
    assert "loss/total" in error


class Favourite(api.Agent):
    def __init__(self, weights):
        self.odds = weights["odds"]

    def act(self, game, states, rng, history=None):
        return np.where(game.survey(states).moves, self.odds, -np.inf).argmax(axis=1)


class Bandit(api.Learner):
    player = Favourite

    def __init__(self, setup):
        super().__init__(setup)
        self.odds = np.zeros(setup.games[0].actions, np.float32)

    def learn(self, iteration):
        self.odds[4] += 1
        return {"centre": self.odds[4]}

    def weights(self):
        return {"odds": self.odds.copy()}


def test_a_learner_with_its_own_player_is_judged_and_plays(azero):
    own = "learner=tests.plugins.test_callbacks.Bandit"
    azero("train", *TINY, own, "budget.iterations=2", "summary_games=2", "run_dir=r")
    assert [row["centre"] for row in json_lines("r/metrics.jsonl")] == [1, 2]
    assert "learner=" in azero("analyze", "player=r/latest.safetensors", status=2).err
    azero("analyze", "player=r/latest.safetensors", own, "out=a.jsonl")
    assert json_lines("a.jsonl")[0]["move"] == "b2"
    assert "no evaluations" in azero("train", *TINY, own, "budget.evaluations=9", status=2).err
