"""Self-play runs ahead of training, and no result or plug-in can tell."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import azero as api
from azero.learners.alphazero.replay.files import read_replay_file
from azero.learners.alphazero.selfplay.jobs import load_model
from azero.learners.alphazero.selfplay.source import GameSource
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.learner import Iteration
from azero.run.state import State
from azero.workers.pool import Pool
from azero.workers.workers import InProcess
from tests.helpers import TINY, assert_same_run, fresh_checkpoint, game_of, row_count, stopped_after

RUN = ["train", *TINY, "boards=[5x5k4]", "gate=off", "probe.every=0", "selfplay.lag=3"]


def note(event):
    with Path("events").open("a") as file:
        file.write(f"{event}\n")


class Counting(api.SelfPlay):
    turns = 0

    def opponents(self, roster):
        note(f"opponents {roster.iteration} {row_count('r')}")
        return {}

    def seats(self, game, count, rng):
        return super().seats(game, count, rng)

    def record(self, turn, found):
        self.turns += 1
        return {}

    def gather(self, copies):
        note(f"gather {all(copy.turns > self.turns for copy in copies)}")
        self.turns = 1000 + max(copy.turns for copy in copies)


class Noting(api.Callback):
    def after_iteration(self, run):
        note(f"callback {run.iteration} {'gate/verdict' in run.metrics}")


class Watching(api.SelfPlay):
    def record(self, turn, found):
        value = turn.search.model.evaluator(turn.states)[1]
        return {"network_value": value, "progress": np.full(len(value), turn.progress)}


class Optimist(api.Callback):
    def after_iteration(self, run):
        if run.iteration == 2:
            with torch.no_grad():
                run.network.value_and_extras.bias += 50


@pytest.mark.parametrize("lag", [1, 3])
def test_the_games_of_an_iteration_use_the_weights_of_so_many_before(lag):
    def loading(network, *others):
        used.append(int(network.weights["stem.bias"][0]))
        return load_model(network, *others)

    game, used = game_of("3x3"), []
    keys = {"device": "cpu", "selfplay": {"lag": lag, "games": 2}, "search": {"simulations": 1}}
    source = GameSource(AlphaZeroSettings.parse(keys), [game], InProcess(), load=loading)
    start = fresh_checkpoint(game)
    for number in range(1, 7):
        trained = start.weights | {"stem.bias": np.full(8, number - 1, np.float32)}
        iteration = Iteration(number, 0.0, replace(start, weights=trained), 0)
        source.publish(iteration)
        source.collect(iteration)
    assert used == [max(0, number - lag) for number in range(1, 7)]


def test_workers_play_on_while_nobody_collects_but_not_beyond_the_lag_or_the_budget():
    game = game_of("3x3")
    selfplay = {"lag": 3, "jobs": 2, "games": 2, "evaluator": "onnx"}
    config = AlphaZeroSettings.parse({"device": "cpu", "selfplay": selfplay})
    with Pool(1) as pool:
        for pace, due in (0.1, [1, 2, 3]), (0.5, [1, 2]):
            source = GameSource(config, [game], pool)
            source.publish(Iteration(1, 0.0, fresh_checkpoint(game), 0, pace))
            started = {n: its.playing for n, its in source._rounds.items() if its.playing}
            assert list(started) == due
            assert all(job.result(timeout=120).ends for job in started[due[-1]].values())


def test_a_plug_in_that_gathers_sees_the_manuals_order(azero):
    parts = f"selfplay={__name__}.Counting", f"callbacks=[{__name__}.Noting]"
    azero(*RUN, *parts, "workers=2", "budget.iterations=3", "run_dir=r")
    due = [(f"opponents {n} {n - 1}", "gather True", f"callback {n} True") for n in (1, 2, 3)]
    assert Path("events").read_text().splitlines() == [event for events in due for event in events]


def test_a_callbacks_edit_reaches_the_very_next_games_which_know_their_progress(azero):
    parts = f"selfplay={__name__}.Watching", f"callbacks=[{__name__}.Optimist]"
    command = [*RUN, *parts, "budget.iterations=5", "selfplay.evaluator=onnx"]
    azero(*command, "workers=2", "run_dir=ahead")
    files = sorted(Path("ahead/replay").iterdir())
    samples = api.Samples.join([read_replay_file(path)["5x5k4"] for path in files])
    assert np.unique(samples["progress"]) == pytest.approx([0, 0.2, 0.4, 0.6, 0.8])
    assert np.array_equal(samples["network_value"] > 0.999, samples["progress"] > 0.3)
    for iteration in 2, 3:
        with stopped_after(iteration):
            azero(*command, "run_dir=in_turn", status=130)
    azero(*command, "run_dir=in_turn")
    assert_same_run("ahead", "in_turn")


def test_open_positions_are_stored_once_and_their_loss_costs_only_those_games(azero):
    azero(*RUN, "budget.iterations=8", "selfplay.moves=1", "run_dir=r")
    state = State.load(Path("r"))[0].learner_state
    files = sorted(Path("r/resume/positions").iterdir())
    assert [int(path.stem) for path in files] == state["open_positions"].tolist()
    assert not [name for name in state if "policy_actions" in name]
    shutil.copytree("r", "whole")
    files[-1].write_bytes(b"")
    assert "begins new games" in azero("train", "run_dir=r", "budget.iterations=10").err
    assert not azero("train", "run_dir=whole", "budget.iterations=10").err
    for folder in "r", "whole":
        samples = read_replay_file(Path(folder, "replay/000010.npz"))["5x5k4"]
        first = np.diff(samples["game"], prepend=-1) != 0
        assert (np.diff(samples["ply"])[~first[1:]] == 1).all()
        assert np.array_equal(samples["ply"][first], (samples["opening"][first] >= 0).sum(axis=1))
