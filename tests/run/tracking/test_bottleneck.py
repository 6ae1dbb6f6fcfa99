import pytest

from azero.run.tracking.bottleneck import Bottleneck

SETTINGS = {"workers": None, "device": "cpu", "selfplay.first_jobs": 2}
SETTINGS |= {"selfplay.jobs": 8, "selfplay.games": 100, "gate.every": None}


def notices(count, games=800, **seconds):
    """Return them by iteration, for a run whose iterations take ten seconds."""
    bottleneck = Bottleneck(SETTINGS)
    row = {f"time/{part}_seconds": value for part, value in ({"waiting": 0} | seconds).items()}
    row["selfplay/games_in_progress"] = games
    rows = {n: row | {"time/seconds": 10.0 * n} for n in range(1, count + 1)}
    said = {n: bottleneck.after(row, last=n == count) for n, row in rows.items()}
    return {n: notice for n, notice in said.items() if notice}


@pytest.mark.parametrize(
    ("seconds", "advice"),
    [
        ({"train": 9}, "trained for 90% of the time, waited for games for 0%"),
        ({"train": 9}, "raise trainer.processes"),
        ({"train": 6, "waiting": 3}, "more cores"),
        ({"train": 6, "waiting": 3, "games": 200}, "200 of its 800 games"),
        ({"train": 2, "waiting": 7, "inference": 9}, "The GPU limits it"),
        ({"train": 3, "judging": 6}, "gate.share"),
        ({"train": 3}, "Storing"),
    ],
)
def test_it_names_the_part_that_limits(seconds, advice):
    assert advice in notices(4, **seconds)[4]


def test_it_speaks_ever_more_rarely_and_at_the_end():
    assert list(notices(110, train=9)) == [7, 25, 97, 110] and not notices(1, train=9)
