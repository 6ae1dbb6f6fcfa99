"""Values of any scale, discounts, and games that teach before they end."""

import copy
import shutil

import numpy as np
import onnxruntime
import pytest
import torch

import azero as api
from azero import Board
from azero.games.trajectory import BLUNDER, Samples, Trajectory
from azero.learners.alphazero.replay.files import read_replay_file
from azero.learners.alphazero.training.value_scale import ValueScale
from azero.net.growth import Growth
from azero.net.heads.value import coming_returns
from azero.net.networks import new_network, weights_of
from azero.net.settings import NetConfig
from azero.reports.selfplay_games import replay_files
from azero.search.game_model import model_of
from azero.search.search import Search
from azero.search.settings import SearchConfig
from tests.games.test_general_games import blank_search
from tests.helpers import ROOT, TINY, json_lines
from tests.toys import Salesman, Treadmill, Wager

FLAT = Board(1, 1)
BRIEF = *TINY, "gate=off", "probe.every=0"
TREADMILL = "game=tests.toys.Treadmill"


def trajectory_of(game, actions, values, **facts):
    states = [game.start()]
    for action in actions:
        states.append(game.step(states[-1], action))
    states = np.stack(states)
    movers = game.survey(states[:-1]).player
    samples = Samples(states=states[:-1], mover=movers, search_value=np.float32(values))
    return Trajectory(game, samples, states[-1], game.returns_batch(states)[-1], 1, **facts)


def test_targets_are_discounted_and_lean_on_the_last_search_where_a_game_is_cut_off():
    game = Treadmill(FLAT, pay=4)
    ended = trajectory_of(game, [0, 1, 0], [10, 20, 30])
    assert coming_returns(ended, 1.0)[:, 0].tolist() == [6, 4, 4]
    assert coming_returns(ended, 0.5)[:, 0].tolist() == [10.8125, 15.25, 17]
    cut = trajectory_of(game, [0, 1, 0], [10, 20, 30], cut_off=True)
    assert coming_returns(cut, 1.0)[:, 0].tolist() == [12.5, 17, 30]


def test_targets_stop_at_a_detour():
    played = trajectory_of(Treadmill(FLAT, pay=4), [0, 1, 0], [10, 20, 30])
    played.samples[BLUNDER] = np.array([False, True, False])
    assert coming_returns(played, 1.0)[:, 0].tolist() == [14, 20, 4]


def test_a_roll_takes_no_time_in_targets_and_in_search():
    game = Wager(FLAT, 2)
    game.discount_factor = 0.5
    played = trajectory_of(game, [1, 2, 1, 2], [0] * 4)
    assert coming_returns(played, 1.0).tolist() == [[1, 0.5], [1, 0.5], [1, 0], [1, 0]]
    root = blank_search(game, 2000).run(game.start_batch(1)).roots[0]
    assert root.values == pytest.approx([0.75, 0.375], abs=0.04)


@pytest.mark.parametrize("game", [Wager(FLAT, 3), Salesman(FLAT, 4)])
def test_a_new_scale_keeps_what_a_network_foresees(game):
    network = new_network(NetConfig(learn_scale=True), game, 0)
    planes = torch.from_numpy(game.encode_batch(game.start_batch(1), True))
    before = copy.deepcopy(network)(planes)
    ValueScale([network]).follow([Samples(value=np.array([-500.0]))])
    after = network(planes)
    assert network.value_scale.item() == 1000
    assert (1000 * after["raw_value"]).item() == pytest.approx(before["raw_value"].item(), 1e-3)
    assert torch.equal(after["logits"], before["logits"])


@pytest.mark.parametrize(("learner", "pay"), [("alphazero", 1e-4), ("muzero", 1e6)])
def test_an_endless_game_of_any_scale_gets_its_true_value(azero, learner, pay):
    sizes = "selfplay.games=32", "replay.start=300", "replay.growth=0", "budget.iterations=14"
    sizes += "selfplay.opening_plies=0", "selfplay.segment=5", "trainer.reuse=2"
    more = ["muzero.unroll=1", "search.c_scale=0.3", "optimizer.lr=0.01"] * (learner == "muzero")
    azero(
        "train",
        TREADMILL,
        f"+game.pay={pay}",
        f"learner={learner}",
        *BRIEF,
        *sizes,
        *more,
        "run_dir=r",
    )
    for simulations in (0, 30):
        view = api.load_player(f"r:{simulations}", game=Treadmill).evaluate()
        assert view.move == "pass" and view.value == pytest.approx(2 * pay, rel=0.12)
    assert api.load_player("r:30", game=Treadmill).search().value == pytest.approx(2 * pay, rel=0.2)
    if learner == "alphazero":
        azero("export", "player=r", TREADMILL)
        session = onnxruntime.InferenceSession("r.onnx")
        value = session.run(["value"], {"planes": np.ones((1, 2, 1, 1), np.float32)})[0]
        assert value[0] == pytest.approx(2 * pay, rel=0.12)


def test_a_normalised_value_layer_never_falls_silent_and_can_grow():
    game, net = Treadmill(FLAT), NetConfig(channels=4, value_norm=True)
    network = new_network(net, game, 0)
    with torch.no_grad():
        network.summary.bias -= 100
    values = network(torch.arange(8.0).view(4, 2, 1, 1))["value"]
    assert values.std() > 0.01
    assert Growth(net, net.changed(channels=8), game, 0)(weights_of(network))


def test_segments_hand_each_position_over_once(azero, tmp_path):
    sizes = "selfplay.opening_plies=0", "selfplay.segment=5", "budget.iterations=6"
    azero("train", TREADMILL, *BRIEF, *sizes, "run_dir=r")
    files = [read_replay_file(path)["1x1"] for path in replay_files(tmp_path / "r").values()]
    samples = Samples.join(files)
    assert np.bincount(samples["game"]).max() == 9
    assert np.bincount(samples["ply"]).tolist()[:12] == [32] * 12  # 16 games at once, twice
    assert sum(row["selfplay/games"] for row in json_lines("r/metrics.jsonl")) == 32


def test_a_prize_that_only_learning_finds_gets_its_value(azero):
    path = ROOT.parent / "shared/cases/jackpot.py"
    if not path.exists():
        pytest.skip("the outside case jackpot.py is not beside this checkout")
    shutil.copy(path, ".")
    sizes = "selfplay.games=16", "selfplay.moves=12", "replay.start=500", "budget.iterations=24"
    azero("train", "game=jackpot.Jackpot", *BRIEF, *sizes, "run_dir=r")
    value = api.load_player("r:0", game="jackpot.Jackpot").evaluate().value
    assert value == pytest.approx(500.6, rel=0.1)


@pytest.mark.parametrize(
    ("shape", "planes"), [((), (1, 1, 1)), ((3, 4), (1, 3, 4)), ((2, 2, 3, 30), (4, 3, 30))]
)
def test_an_observation_may_have_any_shape(shape, planes):
    game = Treadmill(FLAT, shape=shape)
    api.check_game(game, games=1)
    assert api.Position(game=game).planes.shape == planes
    assert api.load_player("untrained:4", game=game).move() in ("pass", "extra1")


def test_search_does_not_stretch_noise_into_trying_a_move_that_the_network_rules_out():
    game = Treadmill(FLAT)

    def sure_but_too_hopeful(states):
        logits = np.tile(np.float32([0, -12]), (len(states), 1))
        return logits, np.full(len(states), 2.001, np.float32)

    config = SearchConfig(name="gumbel", simulations=8, c_scale=0.3)
    root = (
        Search(model_of(game, sure_but_too_hopeful, config), config)
        .run(game.start()[None])
        .roots[0]
    )
    assert root.child(0).moves.visits.tolist() == [3, 0]
