"""A run's own strength curve."""

import math
import sys
from pathlib import Path

import pytest

from tests.helpers import TINY, json_lines
from tests.reports.test_strength import KNOWN

RISING = (
    KNOWN
    + """
class Rising(Learner):
    player, skill = Player, 0.0

    def learn(self, iteration):
        self.skill = iteration.number / 20
        return {}

    def weights(self):
        return {"skill": np.array([self.skill])}
"""
)
RUN = ["train", "game=rising.Guess", "learner=rising.Rising", "gate=off", "summary_games=0"]
RUN += ["probe.opponents=[rules]", "workers=1", "wandb.mode=disabled", "run_dir=r"]


@pytest.fixture
def rising(azero, monkeypatch):
    Path("rising.py").write_text(RISING)
    monkeypatch.delitem(sys.modules, "rising", raising=False)
    return azero


def test_the_curve_follows_the_true_gain_where_the_baseline_shows_none(rising):
    out = rising(
        *RUN, "+game.seats=2", "budget.iterations=12", "probe.every=4", "probe.games=400"
    ).out
    rated = [row for row in json_lines("r/metrics.jsonl") if "strength/elo" in row]
    assert [row["iteration"] for row in rated] == [4, 8, 12]
    for row in rated:
        score = 0.5 + row["iteration"] / 40
        low, elo, high = (row[f"strength/elo{end}"] for end in ("_low", "", "_high"))
        assert elo == pytest.approx(400 * math.log10(score / (1 - score)), abs=50)
        assert elo - 75 < low < elo - 10 < elo + 10 < high < elo + 75
        assert f"Elo {elo:+.0f} ({low:+.0f} to {high:+.0f})" in out


def test_in_a_game_for_one_the_curve_is_the_return(rising):
    rising(*RUN, "+game.seats=1", "budget.iterations=10", "probe.games=200")
    row = json_lines("r/metrics.jsonl")[-1]
    assert row["strength/return"] == row["probe/return"]
    assert 1 < row["strength/return_low"] < 4.5 < row["strength/return_high"] < 9


def test_the_probe_gives_the_network_no_aids(azero):
    azero("train", *TINY, "budget.iterations=1", "run_dir=r")
    (row,) = json_lines("r/metrics.jsonl")
    assert row["probe/search"].endswith("with no aids") and "solver" in row["gate/search"]
