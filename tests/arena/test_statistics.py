from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import azero
from azero.agents.baselines import RandomAgent, RulesAgent
from azero.agents.spec import Entrant
from azero.arena.match import Match, play_matches
from azero.arena.openings import random_openings
from azero.arena.ratings import rate
from azero.arena.results import MatchResult, Scoreboard, Tally
from azero.arena.statistics import score_interval, sign_test
from azero.workers.workers import InProcess
from tests.helpers import game_of


@pytest.mark.parametrize(("wins", "pairs"), [(0, 10), (3, 10), (50, 50), (61, 100), (1, 1)])
def test_without_draws_the_interval_is_wilsons(wins, pairs):
    expected = stats.binomtest(wins, pairs).proportion_ci(method="wilson")
    scores = (np.arange(pairs) < wins).astype(float)
    assert score_interval(scores) == pytest.approx(tuple(expected), abs=1e-5)


def test_all_draws_leave_room_for_doubt():
    assert score_interval(np.full(100, 0.5)) == pytest.approx((0.4815, 0.5185), abs=1e-3)


@pytest.mark.parametrize(("better", "worse"), [(3, 11), (0, 5), (5, 0), (2000, 2100)])
def test_the_sign_test_is_the_binomial_test(better, worse):
    expected = stats.binomtest(worse, better + worse, alternative="greater").pvalue
    assert sign_test(better, worse) == pytest.approx(expected)


def result_of(game, agents, games, plies, seed):
    starts = random_openings(game, plies, games // 2, np.random.default_rng(seed))
    match = Match(game, agents, starts, seed, games)
    (played,) = play_matches([match], InProcess())
    return Scoreboard(match, (Entrant("a"), Entrant("b"))).add(played).result()


@pytest.mark.parametrize(
    ("board", "agent", "plies"),
    [("3x3", RandomAgent(), 0), ("4x4", RandomAgent(), 2), ("6x6k4", RulesAgent(), 2)],
)
def test_between_equal_players_the_interval_covers_a_half_about_95_percent(board, agent, plies):
    game = game_of(board)
    intervals = [result_of(game, (agent, agent), 100, plies, s).score_interval for s in range(400)]
    coverage = np.mean([low <= 0.5 <= high for low, high in intervals])
    assert 0.925 <= coverage <= 0.98


def test_repeats_by_necessity_never_narrow_the_interval():
    game, fixed = game_of("3x3"), (RulesAgent(ordered=True), RulesAgent(ordered=True))
    once, often = (result_of(game, fixed, games, 0, 0) for games in (2, 1000))
    assert (often.draws, often.distinct_games) == (1000, 1)
    assert often.score_interval == once.score_interval
    assert result_of(game, fixed, 100, 2, 0).distinct_games == 50
    assert result_of(game, fixed, 2000, 2, 0).independent_pairs == 72
    assert result_of(game, (RandomAgent(), RandomAgent()), 2000, 0, 0).independent_pairs == 1000


def invented(first, second, scores):
    pairs, tally = scores.reshape(-1, 2).mean(axis=1), Tally.of(scores)
    return MatchResult(
        *("3x3k3", (first, second), len(scores), tally.wins, tally.draws, tally.losses),
        *(scores.mean(), score_interval(pairs), tally, tally, {}, len(scores), len(pairs), 0, None),
    )


@pytest.mark.parametrize("anchor", [None, "c"])
def test_elo_recovers_true_strengths_and_its_errors_are_honest(anchor):
    rng, truth, misses = np.random.default_rng(0), {"a": 150, "b": 0, "c": -150}, []
    for _ in range(100):
        matches = [
            invented(x, y, 1.0 * (rng.random(200) < 1 / (1 + 10 ** ((truth[y] - truth[x]) / 400))))
            for x, y in ("ab", "ac", "bc")
        ]
        for rating in azero.rate(matches, anchor):
            if rating.player == anchor:
                assert (rating.elo, rating.error) == (0, 0)
            else:
                due = truth[rating.player] - truth.get(anchor, 0)
                misses.append((rating.elo - due) / rating.error)
    assert np.std(misses) == pytest.approx(1, abs=0.15) and abs(np.mean(misses)) < 0.3


def test_elo_is_finite_after_a_clean_sweep():
    best, worst = rate([invented("a", "b", np.ones(100))])
    assert best.player == "a" and best.elo - worst.elo == pytest.approx(921, abs=1)
    assert 0 < best.error < 1000


@pytest.mark.parametrize(
    ("pairs", "anchor", "message"),
    [
        (["ab", "cd"], None, "links c to a"),
        (["ab", "cd"], "d", "links a to d"),
        (["ab"], "z", "Choose from a, b"),
        (["aa"], None, "at least one match"),
    ],
)
def test_ratings_that_would_mean_nothing_are_refused(pairs, anchor, message):
    with pytest.raises(azero.InputError, match=message):
        azero.rate([invented(*pair, np.ones(10)) for pair in pairs], anchor)


def test_one_spec_with_two_searches_is_two_players():
    match = replace(invented("a", "a", np.ones(10)), searches=("aids", "no aids"))
    assert [rating.player for rating in azero.rate([match])] == ["a (aids)", "a (no aids)"]
