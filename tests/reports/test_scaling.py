"""Sweeps and patterns as players, rounds, and what `ratings.csv` says about each player."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

from azero.agents.spec import Spec
from azero.arena.ratings import rate
from azero.arena.results import MatchResult, Tally
from azero.arena.schedule import Schedule
from azero.arena.statistics import score_interval
from azero.net.networks import network_cost
from azero.net.settings import NetConfig
from tests.helpers import EXAMPLES, game_of, json_lines, results

QUICK = ["boards=[3x3]", "games=2", "verdict=false", "workers=1", "out=o"]


@pytest.fixture
def sweep(azero, trained):
    for width in (8, 16):
        shutil.copytree(trained, f"runs/s/width={width}")
    Path("runs/s/multirun.yaml").touch()
    return azero


def ratings():
    return list(csv.DictReader(Path("o/ratings.csv").read_text().splitlines()))


def test_a_sweep_is_rated_in_rounds_with_its_sizes_and_compute(sweep, trained):
    study = ["players=[runs/s]", "ladder=true", "simulations=[0,2]", "anchor=random"]
    out = sweep("arena", *study, *QUICK).out
    rows = {row["label"]: row for row in ratings()}
    labels = {f"width={w}@{i}:{n}" for w in (8, 16) for i in (1, 2, 3, 4) for n in (0, 2)}
    assert rows.keys() == labels | {"random"} and "runs/s" not in out
    assert 16 * 2 <= len(results("o")["matches"]) <= 16 * 3
    anchor, row = rows["random"], rows["width=16@3:2"]
    assert (anchor["elo"], anchor["run"], anchor["training_flops"]) == ("0.0", "", "")
    assert (row["run"], row["iteration"], row["simulations"]) == ("runs/s/width=16", "3", "2")
    assert row["search"] in out and row["search"].startswith("2 simulations of puct with the")
    net, third = NetConfig(blocks=1, channels=8), json_lines(trained / "metrics.jsonl")[2]
    costs = [network_cost(net, game_of(board)) for board in ("3x3", "4x3k3")]
    passes = third["evaluations"] + 3 * 32 * third["train/steps"]
    assert int(row["training_flops"]) == passes * (costs[0].flops + costs[1].flops) / 2
    assert int(row["parameters"]) == costs[0].parameters


def test_flops_are_those_counted_by_hand():
    game, cells, width = game_of("5x5"), 25, 8
    planes = game.encode_batch(game.start_batch(1), features=True).shape[1]
    convolutions = cells * (9 * planes * width + 2 * 9 * width * width + width)
    heads = 16 * 16 + 16
    cost = network_cost(NetConfig(blocks=1, channels=width), game)
    assert cost.flops == 2 * (convolutions + heads)


def test_the_attention_of_a_users_network_is_counted(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    net = NetConfig.parse({"_target_": "transformer.Transformer"})
    small, large = (network_cost(net, game_of(board)).flops for board in ("4x4k3", "8x8k3"))
    assert (
        large > 4.05 * small > 0
    )  # all else grows with the cells, but attention with their square


def test_patterns_take_simulations_and_search_keys_of_their_own(sweep):
    players = "players=[runs/s/*=1?:2:recipe=alphazero,runs/s/*8/checkpoints/*[12].safetensors]"
    sweep("arena", players, "simulations=1", "anchor=width=8@1:1", *QUICK)
    aided = "1 simulation of puct with the solver, forced moves and softening 2"
    assert [row["error"] for row in ratings() if row["label"] == "width=8@1:1"] == ["0.0"]
    assert {row["label"]: row["search"] for row in ratings()} == {
        "width=16@best:2:recipe=alphazero": "2 simulations of puct with no aids",
        "width=8@1:1": aided,
        "width=8@2:1": aided,
    }
    assert len(results("o")["matches"]) == 3


def test_an_anchor_that_is_not_listed_meets_everybody(azero):
    azero("arena", "players=[rules,minimax:1]", "anchor=random", *QUICK)
    assert [match["players"][1] for match in results("o")["matches"]][1:] == ["random"] * 2


def test_a_truncated_checkpoint_is_named_and_left_out(sweep):
    damaged = Path("runs/s/width=8/checkpoints/000002.safetensors")
    damaged.write_bytes(damaged.read_bytes()[:100])
    err = sweep("arena", "players=[runs/s/width=8:0]", "ladder=true", "against=[rules]", *QUICK).err
    assert str(damaged) in err and {row["iteration"] for row in ratings()} == {"1", "3", "4", ""}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["players=[runs/t*]"], "matches no run"),
        (["players=[rules,runs/s:4]", "simulations=[8]"], "there is none"),
        (["players=[runs/s]", "anchor=radom"], "anchor: the player 'radom' is unknown"),
        (["players=[rules]", "ladder=true"], "needs run folders"),
        (["players=[runs/s]", "ladder=true", f"simulations={[*range(64)]}"], "over 500 players"),
    ],
)
def test_a_study_that_cannot_be_is_refused(sweep, given, message):
    assert message in sweep("arena", *given, *QUICK, status=2).err


def test_three_rounds_rate_sixty_players_nearly_as_they_are():
    rng, game = np.random.default_rng(0), game_of("3x3")
    truth = {f"p{i}": elo for i, elo in enumerate(rng.uniform(0, 1000, 60))}
    schedule = Schedule([Spec(name, "own") for name in truth], [], rounds=3)

    def play(first, second):
        chance = 1 / (1 + 10 ** ((truth[second.text] - truth[first.text]) / 400))
        scores = 1.0 * (rng.random(100) < chance)
        tally, interval = Tally.of(scores), score_interval(scores.reshape(-1, 2).mean(axis=1))
        counts = 100, tally.wins, 0, tally.losses, scores.mean(), interval, tally, tally
        return MatchResult("3x3k3", (first.text, second.text), *counts, {}, 100, 50, 0, None)

    played = [play(*pairing) for pairing in schedule.first_round(game)]
    for _ in range(2):
        played += [play(*pairing) for pairing in schedule.next_round(game, played)]
    assert len({frozenset(own.players) for own in played}) == len(played)
    assert len(played) <= schedule.most_matches(game) == 177
    found = np.array([(rating.elo, truth[rating.player]) for rating in rate(played)])
    assert len(found) == 60 and np.std(found[:, 0] - found[:, 1]) < 45
