"""Each idea about the tree, the seats or the network does what its file says."""

import importlib
import shutil

import numpy as np
import pytest

import azero as api
from azero.net.checkpoint import Checkpoint
from azero.reports.compute import NetworkCosts, flops_by_iteration, passes_by_iteration
from azero.run.tracking.metrics import RunData
from azero.search.game_model import GameModel
from azero.search.search import Search
from tests.helpers import game_of, json_lines
from tests.plugins.test_ideas import IDEAS, SMALL
from tests.search.test_hooks import PLAIN, children, grow, nodes_below


@pytest.fixture
def idea(monkeypatch):
    monkeypatch.syspath_prepend(IDEAS)
    return importlib.import_module


@pytest.fixture
def train(azero):
    shutil.copytree(IDEAS, ".", dirs_exist_ok=True)

    def run(name, *more):
        azero("train", f"experiment={name}", *SMALL, *more, "run_dir=r")
        return json_lines("r/metrics.jsonl")

    return run


def test_power_mean_values_each_node_above_the_mean_of_its_moves(idea):
    rule = idea("power_mean").PowerMean
    for node in (n for root in grow(rule) for n in nodes_below(root) if children(n)):
        moves = node.moves[node.moves.visits > 0]
        values = np.repeat([node.estimates[node.mover], *moves.value], [1, *moves.visits])
        due = 2 * np.mean(((1 + values) / 2) ** 2.2) ** (1 / 2.2) - 1
        assert node.values[node.mover] == pytest.approx(due, abs=1e-4) and due > values.mean()


class WithOutput(GameModel):
    """Every value is 0. The network's further output depends on who holds the first cell."""

    outputs = ("wdl", "error")

    def __init__(self, game):
        blank = lambda s: (np.zeros((len(s), 16), np.float32), np.zeros(len(s), np.float32))  # noqa: E731
        super().__init__(game, blank, PLAIN)
        self.outputs = type(self).outputs

    def _describe(self, states, survey):
        marked = states[:, 0] == 1
        outputs = {"wdl": np.outer(np.where(marked, 5, -5), [0, 1, 0]), "error": 0.05 + ~marked}
        return super()._describe(states, survey)._replace(outputs=outputs)


def first_move_by(rule):
    game = game_of("4x4")
    return Search(WithOutput(game), PLAIN, rule).run(game.start_batch(1), 300).roots[0].moves


def test_contempt_turns_away_from_a_drawish_move_of_the_same_value(idea):
    contempt = idea("contempt").Contempt
    neutral, scornful = first_move_by(contempt(PLAIN, 0)), first_move_by(contempt(PLAIN, 0.5))
    assert scornful.draw[0] > 0.9 and not scornful.value.any()
    assert scornful.visits[0] < neutral.visits[0] / 2


def test_uncertainty_counts_a_sure_visit_several_times_a_doubtful_one(idea):
    moves = first_move_by(idea("uncertainty").Uncertainty(PLAIN))
    per_visit = moves.weight / moves.visits
    assert per_visit[0] == pytest.approx(0.4 / 0.15) and per_visit[0] > 2 * per_visit[1:].mean()


def test_the_exploiter_wins_a_game_that_best_play_would_draw(train):
    """A plain mean would drown the few winning lines in losing ones, so it leans to the best."""
    search = "search=power_mean.PowerMean", "+search.power=100", "search.simulations=500"
    exact = "selfplay.opening_plies=0", "selfplay.temperature=0", "budget.iterations=1"
    victim = "selfplay.victim=rules:ordered", "boards=[3x3]"
    (row,) = train("exploiter", *search, "search.forced_moves=false", *exact, *victim)
    assert row["selfplay/return_against_opponents"] > 0.3
    with np.load("r/replay/000001.npz") as stored:
        assert 0.3 < stored["3x3k3/weight"].mean() < 0.7


def test_the_league_seats_the_runs_earlier_networks(train):
    rows = train("league", "+selfplay.size=1", "checkpoints.keep=10")
    assert all("selfplay/return_against_opponents" in row for row in rows[1:])
    kept, then = (
        Checkpoint.load(api.load_run("r").folder / name)
        for name in ("opponents/000003.safetensors", "checkpoints/000002.safetensors")
    )
    assert kept.digest() == then.digest()


class AfterReset(api.Callback):
    def after_iteration(self, run):
        head, stem = run.trained_network.policy.weight, run.trained_network.stem.weight
        momenta = [run.optimizer.state[weight]["exp_avg"].abs().sum() for weight in (head, stem)]
        run.log({"head_momentum": momenta[0], "stem_momentum": momenta[1]})
        run.log("head_gap", (head - run.network.policy.weight).abs().max())


def test_resets_renew_the_heads_and_their_momentum_alone(train):
    callbacks = "callbacks=[resets.Resets,tests.plugins.test_idea_effects.AfterReset]"
    *_, before, reset, after = train("resets", callbacks, "budget.iterations=5")[:4]
    assert (before["resets/done"], reset["resets/done"]) == (0, 1)
    assert reset["head_momentum"] == 0 < min(after["head_momentum"], reset["stem_momentum"])
    assert reset["head_gap"] > 10 * before["head_gap"]


def test_growing_ends_larger_and_its_flops_count_each_size(train):
    rows = train("growing", "gate.enabled=true", "probe.every=1")
    assert [row.get("net/channels") for row in rows] == [32, 48, None, None]
    last = Checkpoint.load(api.load_run("r").folder / "latest.safetensors")
    assert last.weights["tower.2.second.weight"].any() and last.network.channels == 48
    run, costs = RunData.read(api.load_run("r").folder), NetworkCosts(last.about.game)
    flops, passes = flops_by_iteration(run, last.about, costs), passes_by_iteration(run)
    per_pass = [(flops[i + 1] - flops[i]) / (passes[i + 1] - passes[i]) for i in range(4)]
    assert per_pass[0] < per_pass[1] < per_pass[2] == per_pass[3] == costs.of(last.about).flops
