"""Self-play and its targets."""

import numpy as np
import pytest

from azero.games.trajectory import Samples, Trajectory
from azero.learners.alphazero.metrics import Meter
from azero.learners.alphazero.selfplay import jobs
from azero.learners.alphazero.selfplay.source import GameSource
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.learner import Iteration
from azero.net.heads.value import blended_outcome
from azero.workers.workers import InProcess
from tests.helpers import fresh_checkpoint, game_of, settled


def play(game, rounds, progress=0.0, **settings):
    """Return the source, the games that ended, and the moves that were made."""
    source = GameSource(AlphaZeroSettings.parse({"device": "cpu"} | settings), [game], InProcess())
    network, games, moves = fresh_checkpoint(game), [], 0
    for number in range(1, rounds + 1):
        iteration = Iteration(number, progress, network, 0)
        source.publish(iteration)
        games += source.collect(iteration)
        moves += source.counts["moves"]
    return source, games, moves


def open_positions(source):
    going = np.concatenate([games.ids for games in source.open_games.values()])
    parts = [part for boards in source.positions.kept.values() for part in boards.values()]
    return sum(np.isin(part["game"], going).sum() for part in parts)


@pytest.mark.parametrize("name", ["gumbel", "puct"])
def test_each_trajectory_is_a_whole_game_and_no_move_is_dropped(name):
    game, search = game_of("4x4k3"), {"name": name, "simulations": 4, "forced_moves": False}
    jobs, games, moves = play(game, 6, search=search, selfplay={"games": 5, "moves": 3})
    assert len(games) > 10 and moves == sum(map(len, games)) + open_positions(jobs)
    for played in games:
        state, opening = game.start(), [action for action in played["opening"][0] if action >= 0]
        for action in opening:
            state = game.step(state, action)
        assert played["ply"].tolist() == list(range(len(opening), len(opening) + len(played)))
        for stored, action, policy in zip(
            played["states"], played["action"], played.policy, strict=True
        ):
            assert np.array_equal(stored, state) and game.legal(state)[action]
            assert policy[game.legal(state)].sum() == pytest.approx(1, abs=0.01)
            state = game.step(state, action)
        signs = game.survey(played["states"]).sign
        assert np.array_equal(state, played.final_state)
        assert np.array_equal(played["outcome"], signs * game.result(state))


def test_a_schedule_sets_the_simulations():
    search = {"forced_moves": False, "solver": False}
    settings = {"search": search, "schedule": {"simulations": [2, 10, 4]}}
    for progress, simulations in [(0, 2), (0.25, 6), (1, 4)]:
        counts = play(game_of("3x3"), 1, progress, **settings)[0].counts
        assert counts["simulations"] == simulations * counts["moves"]


@pytest.mark.parametrize(("temperature", "several"), [(0.0, False), (1.0, True)])
def test_the_temperature_varies_the_moves(temperature, several):
    search = {"name": "puct", "noise_fraction": 0.0}
    selfplay = {"games": 12, "opening_plies": 0, "temperature": temperature}
    games = play(game_of("3x3"), 1, search=search, selfplay=selfplay)[1]
    assert (len({played["action"][0] for played in games}) > 1) == several


def test_a_resigned_game_is_lost_and_checks_count_false_resignations():
    game, settings = game_of("4x4k3"), {"search": {"forced_moves": False, "simulations": 4}}
    selfplay = {"games": 64, "resign_below": 0.0, "resign_check": 0.0}
    games = play(game, 1, selfplay=selfplay, **settings)[1]
    resigned = [played for played in games if game.result(played.final_state) is None]
    assert resigned
    for played in resigned:
        assert played["search_value"][-1] < 0 and played["outcome"][-1] == -1

    jobs, games, _ = play(game, 1, selfplay=selfplay | {"resign_check": 1.0}, **settings)
    doubts = [played["outcome"][:-1][played["search_value"][:-1] < 0] for played in games]
    false = np.mean([outcomes[0] != -1 for outcomes in doubts if len(outcomes)])
    metrics = Meter(jobs).read(games, type("Empty", (list,), {"total": 0})(), 0)
    assert 0 < false < 1 and metrics["selfplay/false_resignations"] == pytest.approx(false)
    assert metrics["selfplay/resigned"] == 0


@pytest.mark.parametrize("forced_moves", [True, False])
def test_int8_is_fitted_to_the_states_that_search_asks_about(monkeypatch, forced_moves):
    game, load, offered = game_of("5x5k4"), jobs.load_evaluator, []

    def noting(*arguments):
        offered.append(arguments[-2] and arguments[-2]())
        return load(*arguments[:-2], lambda: offered[-1])

    monkeypatch.setattr(jobs, "load_evaluator", noting)
    search = {"simulations": 2, "forced_moves": forced_moves}
    play(game, 2, search=search, selfplay={"games": 32, "evaluator": "int8"})
    tactics = game.tactics(offered[1])
    assert offered[0] is None and len(offered[1]) >= 64
    assert (tactics.open & (tactics.moves.sum(axis=1) > 1)).all() == forced_moves


def test_td_lambda_by_hand():
    samples = Samples(mover=np.array([0, 1]), search_value=np.float32([0.2, -0.6]))
    trajectory = Trajectory(game_of("3x3"), samples, None, np.float32([1, -1]), 1)
    assert blended_outcome(trajectory, 0.5) == pytest.approx([0.5, -0.8])
    assert blended_outcome(trajectory, 1.0).tolist() == [1, -1]


def test_jobs_and_then_games_are_added_up_to_their_number_and_no_move_is_dropped():
    game = game_of("4x4k3")
    selfplay = {"first_jobs": 1, "jobs": 2, "first_games": 4, "games": 7, "moves": 2, "growth": 0.5}
    for rounds, due in (2, [4]), (3, [4, 4]), (4, [6, 6]), (6, [7, 7]):
        source, games, moves = play(game, rounds, search={"simulations": 2}, selfplay=selfplay)
        assert [len(going.states) for going in source.open_games.values()] == due
        assert moves == sum(map(len, games)) + open_positions(source)
        assert all((np.diff(played["ply"]) == 1).all() for played in games)


def test_the_default_window_of_large_states_is_shorter_but_a_given_one_holds():
    def capacity(board, more=""):
        return settled(f"game=go boards=[{board}] {more}").replay.capacity

    assert capacity("9x9") == capacity("19x19", "replay.capacity=200000") == 200_000
    assert 300e6 < capacity("19x19") * game_of("19x19", "go").start().nbytes <= 320e6
