"""The verdict's error rates, on simulated games."""

import numpy as np
import pytest
from scipy import stats

from azero.arena.statistics import Meeting, fit_elo
from azero.reports.comparison.leads import Leads, Luck, sooner
from azero.reports.comparison.tournament import Planner
from benchmarks.simulated_games import reports

NO_LUCK = Luck(0, 0)


@pytest.mark.parametrize("seeds", [2, 3, 5])
@pytest.mark.parametrize("groups", [2, 10])
def test_equal_groups_are_seldom_told_apart(groups, seeds):
    behind = np.array([own for _, own in reports(groups, seeds, spread=30)])
    assert behind.any(axis=1).mean() <= 0.05


def test_three_seeds_find_a_lead_of_150_nine_times_in_ten():
    found = [order[0] == 0 and all(behind) for order, behind in reports(2, 3, 30, lead=150)]
    assert np.mean(found) >= 0.9


def test_the_errors_of_a_fit_are_those_of_its_repetitions():
    rng, truth, gaps = np.random.default_rng(0), {"a": 0, "b": 100, "c": 150, "d": 300}, []
    for _ in range(400):
        meetings = []
        for one, other in ("ab", "bc", "cd", "ac"):
            chance = 1 / (1 + 10 ** ((truth[other] - truth[one]) / 400))
            meetings.append(Meeting.of(one, other, rng.binomial(2, chance, 100) / 2))
        gaps.append(fit_elo(meetings).gap("d", "a"))
    sizes, variances = np.array(gaps).T
    assert sizes.mean() == pytest.approx(300, abs=6)
    assert variances.mean() == pytest.approx(sizes.var(), rel=0.2)


def test_two_groups_get_welchs_interval():
    ours, theirs = np.array([10.0, 14, 19]), np.array([1.0, 2, 2.5, 4])
    lead = Leads([ours, theirs]).of(0, 1, NO_LUCK)
    expected = stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval()
    assert (lead.size - lead.margin, lead.size + lead.margin) == pytest.approx(expected)


def test_seeds_that_agree_by_chance_still_have_the_luck_of_their_games():
    leads = Leads([np.array([20.0, 20, 20]), np.zeros(3)])
    assert leads.of(0, 1, Luck(1, 0)).is_clear and not leads.of(0, 1, Luck(100, 0)).is_clear


def test_a_wild_group_blurs_no_other_and_keeps_its_own_spread():
    calm = np.array([-10.0, 0, 10])
    leads = Leads([calm + 100, calm, calm, 40 * calm - 100])
    assert leads.of(0, 1, NO_LUCK).is_clear and not leads.of(0, 3, NO_LUCK).is_clear


def test_the_seeds_that_should_settle_a_tie_do_so_four_times_in_five():
    rng, spread = np.random.default_rng(0), np.array([-30.0, 0, 30])
    seeds = Leads([spread + 30, spread]).of(0, 1, NO_LUCK).seeds_to_settle
    repeats = rng.normal([[30], [0]], 30, (1000, 2, seeds))
    assert np.mean([Leads(own).of(0, 1, NO_LUCK).is_clear for own in repeats]) == pytest.approx(
        0.8, 0.06
    )


def test_everybody_gets_their_games_against_other_sides_and_no_game_twice():
    rng = np.random.default_rng(0)
    for _ in range(20):
        sides = {f"p{i}": str(rng.integers(3) if i > 1 else i) for i in range(rng.integers(2, 20))}
        pairings = Planner([], 10, rng).top_up(sides, 60, {name: rng.normal() for name in sides})
        assert all(sides[one] != sides[other] for one, other in pairings)
        assert all(sum(name in own for own in pairings) >= 6 for name in sides)
        assert not Planner([(own, 10) for own in pairings], 10, rng).top_up(sides, 60, {})


def test_sooner_counts_from_when_the_baseline_first_has_its_final_strength():
    x = np.array([0.0, 10, 20, 40])
    baseline = [(x, np.array([0.0, 50, 100, 100]))]
    assert sooner(baseline, baseline).group == 1
    assert str(sooner([(x, np.array([0.0, 200, 300, 310]))], baseline)) == "4.0x"
    assert str(sooner([(x, np.array([0.0, 50, 80, 90]))], baseline)) == "never"
    assert sooner([(x, np.array([100.0, 200, 300, 310]))], baseline) is None


def test_luck_that_a_groups_runs_share_is_added_to_their_spread():
    own, common = 30 * np.eye(6), 50 * np.kron(np.eye(2), np.ones((3, 3)))
    assert Luck.of(own, 3) == pytest.approx((20, 0))
    assert Luck.of(own + common, 3) == pytest.approx((120, 100))
