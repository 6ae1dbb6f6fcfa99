"""MuZero."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import azero as api
from azero import Board
from azero.games.positions import random_positions
from azero.games.trajectory import Samples, Trajectory, policy_columns
from azero.inference.onnx.tracing import perturbed_weights
from azero.learners.alphazero.replay.targets import Targets, make_samples
from azero.learners.muzero.evaluator import MuZeroEvaluator
from azero.learners.muzero.model import LearnedModel
from azero.learners.muzero.network import new_network
from azero.learners.muzero.settings import MuZeroSettings
from azero.learners.muzero.trainer import ModelTargets, UnrolledBatches
from azero.net.checkpoint import Checkpoint
from azero.net.settings import NetConfig
from azero.search.model import CHANCE
from azero.search.search import Search
from azero.search.settings import SearchConfig
from tests.frontends.conftest import app_for  # noqa: F401
from tests.helpers import (
    EXAMPLES,
    TINY,
    assert_same_run,
    batch_of,
    fresh_checkpoint,
    game_of,
    json_lines,
    results,
    row_count,
    start,
    wait_for,
)
from tests.toys import Pile, Treadmill, Wager

MUZERO = "train", "learner=muzero", *TINY


def evaluator_for(game, runtime="torch", horizon=None):
    net = NetConfig(blocks=1, channels=24, horizon=horizon)
    about = fresh_checkpoint(game).about.model_copy(update={"network": net})
    checkpoint = Checkpoint(about, perturbed_weights(new_network(net, game, 0)))
    return MuZeroEvaluator(checkpoint, game, "cpu", runtime)


def unrolled(game, actions, unroll, afterstates=False, cut_off=False):
    """Return a batch of 16 draws of one game's first position."""
    states = [game.start()]
    for action in actions:
        states.append(game.step(states[-1], action))
    states, made = np.stack(states), np.array(actions)
    movers, returns = game.survey(states[:-1]).player, game.returns_batch(states)[-1]
    columns = {"states": states[:-1], "mover": movers, "action": made, "outcome": returns[movers]}
    columns |= policy_columns(made[:, None], np.ones((len(made), 1)))
    samples = Samples(columns, search_value=np.zeros(len(made), np.float32))
    given = {"device": "cpu", "muzero": {"unroll": unroll}, "selfplay": {"td_lambda": 1.0}}
    config = MuZeroSettings.parse(given | {"net": {"afterstates": afterstates}})
    played = [Trajectory(game, samples, states[-1], returns, 1, cut_off=cut_off)]
    window = make_samples(ModelTargets(Targets(config)), [], played)[str(game.board)]
    return batch_of(UnrolledBatches(game, config), window, np.zeros(16, int))


def test_a_search_calls_the_game_only_at_its_root(monkeypatch):
    game, calls = game_of("3x3"), []
    model = LearnedModel(evaluator_for(game))
    states = game.step_batch(game.start_batch(2), np.array([0, 4]))
    for name in [name for name in dir(game) if name[0] != "_" and callable(getattr(game, name))]:

        def noted(*arguments, name=name, method=getattr(game, name)):  # noqa: B008
            calls.append((name, model.evaluator.evaluations))
            return method(*arguments)

        monkeypatch.setattr(game, name, noted)
    found = Search(model, SearchConfig(name="puct", simulations=50)).run(states)
    assert model.evaluator.evaluations == 2 * 51
    assert max(evaluations for _, evaluations in calls) <= 2 and "step_batch" not in dict(calls)
    root = found.roots[0]
    assert len(root.moves) == 8 and len(root.child(int(found.actions[0])).moves) == 9


@pytest.mark.parametrize(("horizon", "nodes"), [(1, 1 + 2), (2, 1 + 2 + 4)])
def test_a_search_stops_at_the_horizon_and_proves_nothing_there(horizon, nodes):
    game = Treadmill(Board(1, 1))
    model = LearnedModel(evaluator_for(game, horizon=horizon))
    config = SearchConfig(name="puct", c_puct=100.0, simulations=50, solver=False)
    (root,) = Search(model, config).run(game.start_batch(1)).roots
    assert model.evaluator.evaluations == nodes and root.visits == 51
    assert not root.child(0).proven


@pytest.mark.parametrize("runtime", ["onnx", "winograd"])
def test_the_runtimes_agree_with_torch(runtime):
    game = game_of("4x4", "othello")
    answers = []
    for evaluator in (evaluator_for(game), evaluator_for(game, runtime)):
        hidden = evaluator.represent(game.start_batch(3))["hidden"]
        answers.append(evaluator.imagine(hidden, np.array([1, 7, 16])))
    for name, due in answers[0].items():
        assert np.allclose(answers[1][name], due, atol=1e-3), name


def test_an_unrolled_game_turns_as_one_and_keeps_its_result_past_the_end():
    batch = unrolled(game_of("3x3"), [0, 3, 1, 4, 2], unroll=7)
    assert [step.after.value[0].item() for step in batch.steps] == [-1, 1, -1, 1, -1, 1, -1]
    assert [bool(step.going[0]) for step in batch.steps] == [True] * 4 + [False] * 3
    before = batch.states
    for step in batch.steps[:4]:
        assert torch.equal(step.move.flatten(1) > 0, step.after.states[:, :9] != before[:, :9])
        before = step.after.states
    assert len(before.unique(dim=0)) > 3 and not batch.steps[-1].after.policy.any()


def test_extra_turns_and_rewards_are_targets_and_dice_are_skipped():
    batch = unrolled(Pile(Board(3, 3)), [2, 1, 0, 2], unroll=3)
    assert [step.again[0].item() for step in batch.steps] == [1, 0, 0]
    bet = unrolled(Wager(Board(1, 1)), [1, 2], unroll=2)
    assert [step.rewards[0].item() for step in bet.steps] == [1, 0] and bet.value[0] == 1
    assert not bet.steps[0].after.value.any()


def test_with_afterstates_a_roll_is_a_step_and_nothing_is_learned_past_a_cut():
    first, second, third = unrolled(Wager(Board(1, 1)), [1, 2], 3, afterstates=True).steps
    assert [step.rewards[0].item() for step in (first, second, third)] == [0, 1, 0]
    assert first.dice_due.all() and not second.dice_due.any() and third.after.weights.all()
    cut = unrolled(Treadmill(Board(1, 1)), [0, 0], 3, cut_off=True)
    assert [step.after.weights[0].item() for step in cut.steps] == [1, 0, 0]


def test_it_learns_the_afterstates_and_odds_of_two_players_with_dice(azero):
    sizes = "selfplay.games=64", "budget.iterations=12", "gate=off", "probe.every=0"
    game = "game=tests.toys.Wager", "+game.seats=2", "selfplay.opening_plies=1"
    azero(*MUZERO, *game, *sizes, "run_dir=run")
    tree = api.load_player("run:100", game=Wager).search()
    assert next(iter(tree.visits)) == "bet" and tree.values["bet"] == pytest.approx(0.75, abs=0.15)
    afterstate = tree["bet"]
    assert afterstate._node.mover == CHANCE
    assert afterstate.priors == pytest.approx({"won": 0.75, "lost": 0.25}, abs=0.1)
    assert [afterstate[roll]._node.mover for roll in ("won", "lost")] == [1, 1]
    assert afterstate["won"]._node.rewards == pytest.approx([1, 0], abs=0.2)


@pytest.mark.parametrize(
    ("words", "weight", "loss"),
    [
        ("net._target_=trunk.Plain net.extra_heads=[wdl]", "dynamics.trunk.", "loss/wdl"),
        ("net._target_=transformer.Transformer", "prediction.encoder.", "loss/value"),
    ],
)
def test_it_takes_a_users_network_and_further_heads(azero, words, weight, loss):
    for name in ("trunk.py", "transformer.py"):
        shutil.copy(EXAMPLES / name, ".")
    brief = "budget.iterations=1", "gate=off", "probe.every=0", "boards=[3x3]"
    assert "torch" not in azero(*MUZERO, *words.split(), *brief, "run_dir=run").err
    assert json_lines("run/metrics.jsonl")[0][loss] > 0
    assert any(name.startswith(weight) for name in Checkpoint.load(Path("run")).weights)
    assert "best line" in azero("analyze", "player=run:8", words.split()[0]).out


def test_in_int8_it_imagines_nearly_the_same():
    game = game_of("6x6k4")
    states = random_positions(game, np.arange(128) % 12, np.random.default_rng(0)).states
    exact, rough = evaluator_for(game), evaluator_for(game, "int8")
    rough.quantise(states)
    hidden, actions = exact.represent(states[:8])["hidden"], np.arange(8)
    due, answer = exact.imagine(hidden, actions), rough.imagine(hidden, actions)
    assert rough.runtime == "int8" and 0 < abs(answer["hidden"] - due["hidden"]).mean() < 0.05


def test_its_checkpoints_play_everywhere_and_it_resumes_after_a_kill(azero, app_for, tmp_path):  # noqa: F811
    command = *MUZERO, "budget.iterations=8", "gate.every=4"
    azero(*command, "run_dir=whole")
    with start(*command, "run_dir=killed", cwd=tmp_path) as process:
        wait_for(lambda: row_count("killed") >= 2)
        process.kill()
    azero(*command, "run_dir=killed")
    assert_same_run("whole", "killed")
    rows = json_lines("whole/metrics.jsonl")
    assert 0 < rows[-1]["metric/illegal_mass/0"] < rows[-1]["metric/illegal_mass/3"] < 1
    assert rows[-1]["metric/value_error/0"] > 0 < rows[-1]["loss/consistency"]
    azero("arena", "players=[whole:8,random]", "games=4", "verdict=false", "workers=1", "out=o")
    search = "8 simulations of puct with softening 2, in a learned model"
    assert results("o")["matches"][0]["searches"][0] == search
    assert "best line" in azero("analyze", "player=whole", "board=4x4k3").out
    assert api.load_player("whole").search("b2").outline()
    assert "cannot use" in azero("analyze", "player=whole", "search.threads=2", status=2).err
    assert "no AlphaZero network" in azero("export", "player=whole", status=2).err
    question = {"game": "in_a_row", "board": "3x3", "player": "player"}
    client = app_for(player="whole").test_client()
    assert client.post("/api/analysis", json=question).json["line"]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("net.afterstates=true", "lists no dice"),
        ("game=tests.toys.DiceRace", "DiceRace has 3 players"),
        ("search.solver=true", "cannot use search.solver=true"),
        ("search.keep_tree=true", "cannot use search.keep_tree=true"),
        ("trainer.tie_weights=true", "cannot use trainer.tie_weights=true"),
    ],
)
def test_anything_else_is_refused_by_name(azero, override, message):
    assert message in azero(*MUZERO, override, status=2).err


def test_on_go_it_learns_the_final_count_unless_that_is_switched_off(azero):
    go = [*TINY, "learner=muzero", "game=go", "boards=[5x5]", "gate=off", "probe.every=0"]
    off = ["loss.ownership_weight=0", "loss.score_weight=0"]
    for folder, more in (("on", []), ("off", off)):
        azero("train", *go, *more, "budget.iterations=1", f"run_dir={folder}")
        row = json_lines(f"{folder}/metrics.jsonl")[0]
        assert ("loss/ownership" in row) == ("loss/score" in row) == (folder == "on")
