"""Dice, points, one to four seats and repeats: in search, training, the arena and the terminal."""

import io
import json

import numpy as np
import pytest
import torch
from scipy import stats

import azero as api
from azero import Board, InputError
from azero.agents.baselines import ChoosingAgent
from azero.arena.match import lineups, pair_returns, scores_of
from azero.arena.statistics import mean_interval
from azero.envs import gymnasium_env, pettingzoo_env
from azero.games.positions import random_ends
from azero.search.game_model import model_of
from azero.search.search import Search
from azero.search.settings import SearchConfig
from tests.helpers import TINY, assert_same_run, json_lines, results, stopped_after
from tests.toys import DiceRace, Shuttle, Wager

FLAT = Board(1, 1)
WAGER = "game=tests.toys.Wager"


class Always(ChoosingAgent):
    def __init__(self, action):
        self.action = action

    def equal_moves(self, game, states):
        return np.tile(np.arange(game.actions) == self.action, (len(states), 1))


def blank_search(game, simulations):
    def blank(states):
        shape = (len(states), game.seats) if game.other_values else len(states)
        return np.zeros((len(states), game.actions), np.float32), np.zeros(shape, np.float32)

    config = SearchConfig(name="puct", simulations=simulations)
    return Search(model_of(game, blank, config), config)


@pytest.mark.parametrize("seats", [1, 2, 3])
def test_search_finds_each_seats_expected_return(seats):
    game = Wager(FLAT, seats)
    found = blank_search(game, 3000).run(game.start_batch(1))
    assert found.actions.tolist() == [1]
    assert found.roots[0].values * game.return_scale == pytest.approx([3] * seats, abs=0.25)


def test_self_play_and_random_play_roll_by_the_odds():
    game, rng = Wager(FLAT), np.random.default_rng(0)
    bets = game.step_batch(game.start_batch(2000), np.ones(2000, int))
    assert (blank_search(game, 4).run(bets, rng=rng).actions == 2).mean() == pytest.approx(
        0.75, abs=0.03
    )
    assert game.returns_batch(random_ends(game, bets, rng)).mean() == pytest.approx(3, abs=0.12)


@pytest.mark.parametrize("seats", [1, 3])
def test_a_run_learns_every_seats_value(azero, seats):
    sizes = "selfplay.games=64", "search.simulations=12", "gate=off", "budget.iterations=14"
    azero("train", WAGER, f"+game.seats={seats}", *TINY, *sizes, "run_dir=run")
    game = {"_target_": "tests.toys.Wager"}
    view = api.load_player("run:0", game=game).evaluate()
    assert view.move == "bet" and view.value * 4 == pytest.approx(3, abs=0.5)
    last = json_lines("run/metrics.jsonl")[-1]
    assert last["selfplay/return/seat1"] > 2.3 and ("loss/others" in last) == (seats > 1)
    if seats > 1:
        planes = torch.from_numpy(api.Position("take", game=Wager(FLAT, 3)).planes[None])
        others = api.load_network("run", game=game)(planes)["others"][0] * 4
        assert others.tolist() == pytest.approx([3, 0], abs=0.6)  # the first seat has had its turn


def test_such_a_run_resumes_exactly_and_reports_returns(azero):
    common = "game=tests.toys.DiceRace", "+game.rounds=1", *TINY, "budget.iterations=3"
    said = azero("train", *common, "summary_games=4", "run_dir=whole").out
    assert "mean return" in said and "minimax" not in said
    with stopped_after(1):
        azero("train", *common, "run_dir=parts", status=130)
    azero("train", *common, "run_dir=parts")
    assert_same_run("whole", "parts")


def test_one_player_is_judged_by_its_mean_return_on_shared_seeds():
    game = Wager(FLAT)
    match = api.play_match(Always(1), Always(0), game=game, games=400, opening_plies=0)
    bets, takes = match.returns
    assert bets.low < 3 < bets.high < bets.low + 0.6 and takes.mean == takes.low == 2
    assert match.score == pytest.approx(bets.mean / 4)
    twins = api.play_match(Always(1), Always(1), game=game, games=400, opening_plies=0)
    assert twins.draws == 400 and twins.returns == (bets, bets)
    with pytest.raises(InputError, match="even number"):
        api.play_match("random", "rules", game=game, games=3)


def test_both_games_of_a_pair_get_the_same_rolls(azero):
    race = "game=tests.toys.DiceRace", "players=[random,rules]", "opening_plies=0"
    azero("arena", *race, "games=12", "workers=1", "out=out")
    games = json_lines("out/games.jsonl")
    rolls = [[move for move in game["moves"].split() if move.isdigit()] for game in games]
    assert all(
        a == b
        for pair in zip(rolls[::2], rolls[1::2], strict=True)
        for a, b in zip(*pair, strict=False)
    )
    assert len({tuple(own) for own in rolls[::2]}) > 3
    assert [game["players"].index("random") for game in games[::2]] == [0, 1, 2, 0, 1, 2]
    own = [game["returns"][game["players"].index("random")] for game in games[::2]]
    assert results("out")["matches"][0]["returns"][0]["mean"] == pytest.approx(np.mean(own))


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_equal_players_win_as_many_pairs_as_they_lose(seats):
    game, numbers = DiceRace(FLAT, seats), np.arange(24_000)
    winners = np.random.default_rng(0).choice(
        seats, len(numbers), p=[0.5, *[0.5 / (seats - 1)] * (seats - 1)]
    )
    pairs = scores_of(game, numbers, np.eye(seats)[winners]).reshape(-1, 2).mean(axis=1)
    assert stats.binomtest(int((pairs > 0.5).sum()), int((pairs != 0.5).sum())).pvalue > 0.01
    assert (lineups(game, numbers)[::2] + lineups(game, numbers)[1::2] == 1).all()


@pytest.mark.parametrize("size", [2, 5, 9, 10, 200])
def test_the_interval_of_a_mean_is_students(size):
    samples = np.random.default_rng(size).normal(size=size)
    due = stats.t.interval(0.95, size - 1, samples.mean(), stats.sem(samples))
    assert mean_interval(samples, size) == pytest.approx(due, abs=0.003)


def test_a_game_that_repeats_is_drawn_at_its_limit(azero):
    shuttle = "game=tests.toys.Shuttle", "boards=[6x2]"
    said = azero(
        "arena", *shuttle, "players=[rules:ordered,rules:ordered]", "games=2", "out=out"
    ).out
    assert "games that reached 60 moves were stopped as draws" in said
    assert results("out")["matches"][0]["draws"] == 2
    azero("train", *shuttle, *TINY, "net.channels=24", "budget.iterations=2", "run_dir=run")
    assert api.load_player("run:300", game=Shuttle).move("b2 b1 c2 a1 d2 b1") == "e2"


def test_the_environments_and_classic_learners_stop_at_the_limit_too(azero):
    game = Shuttle(Board(6, 2))
    env, both = gymnasium_env(game, opponent="rules:ordered", seat=0), pettingzoo_env(game)
    env.reset(seed=0)
    assert [env.step(0)[3] for _ in range(30)] == [False] * 29 + [True]
    for ply in range(60):
        assert not any(both.truncations.values())
        both.step(6 * (ply % 2))
    assert all(both.truncations.values())
    for learner in ("reinforce", "q_learning"):
        brief = (
            f"{learner}.games=20",
            "budget.iterations=1",
            "gate=off",
            "probe.every=0",
            "summary_games=0",
        )
        azero(
            "train",
            f"learner={learner}",
            "game=tests.toys.Shuttle",
            "boards=[6x2]",
            *brief,
            "workers=1",
            "wandb.mode=disabled",
            f"run_dir={learner}",
        )
        assert json_lines(f"{learner}/metrics.jsonl")[0]["selfplay/game_length"] <= 60


def test_a_chance_node_weighs_its_outcomes_by_their_odds_and_not_by_its_visits():
    game = Wager(FLAT)
    bet = game.step(game.start(), 1)[None]
    for simulations in (3, 5, 6):
        assert blank_search(game, simulations).run(bet).roots[0].values == pytest.approx([0.75])


def test_with_two_seats_the_mean_return_counts_both():
    returns = np.array([[5, 1], [7, 2], [9, 9]])
    assert pair_returns(Wager(FLAT, 2), np.arange(3), returns).tolist() == [[3.5, 4]]


def test_the_settings_in_a_file_of_games_cannot_choose_code(tmp_path):
    line = {"game": "hex", "board": "5x5", "moves": "-", "settings": {"_target_": "this.s"}}
    (tmp_path / "games.jsonl").write_text(json.dumps(line))
    with pytest.raises(InputError, match="line 1 is not a saved game"):
        api.read_positions(tmp_path)


def test_analyze_gives_odds_where_the_dice_decide(azero, tmp_path):
    (tmp_path / "game.txt").write_text("bet won take\n")
    asked = "analyze", WAGER, "+game.seats=2", "player=mcts:200"
    lines = azero(*asked, "positions=game.txt", "every_move=true").out.splitlines()
    first, dice, _, last = map(json.loads, lines)
    assert first["move"] == "bet" and dice["odds"] == {"won": 0.75, "lost": 0.25}
    assert last["returns"] == [4, 2]
    assert "Add what they give: won lost" in azero(*asked, "position=bet", status=2).err


def test_a_person_takes_one_of_three_seats(azero, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("won\nhint\ntake\n"))
    said = azero("play", WAGER, "+game.seats=3", "side=third", "seed=0").out
    assert "V: you." in said and "Cannot play 'won'" in said and said.count("Chance, for ") == 2
    assert "would play bet, and expects you to gain" in said and "you (V) 2." in said
    assert "for one player" in azero("play", WAGER, "side=second", status=2).err


@pytest.mark.parametrize(
    "command",
    [
        ("train", "learner=q_learning"),
        ("arena", "players=[random,rules]", "openings=balanced"),
        ("arena", "players=[random,rules]", "verdict=true"),
        ("analyze", "player=minimax"),
    ],
)
def test_what_needs_a_duel_says_so(azero, command):
    assert "and Wager has chance" in azero(*command, WAGER, status=2).err


def test_a_flipped_board_keeps_its_real_move_names():
    position = api.Position("a1a2 b5b4 a2a3", game="tests.toys.Pawns")
    assert "b4a3" in position.legal
    assert position.planes[0, 3, 1] == 1 and " 3  P . . . ." in str(position)
    assert position.heatmap({"b4a3": 1}).grid[1, 1] == 1
