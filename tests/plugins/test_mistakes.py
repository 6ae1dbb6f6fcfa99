"""A mistake in a plug-in names the class and the user's line, and loses nothing."""

import re
import shutil
from pathlib import Path

import pytest

from tests.helpers import TINY, row_count

SOURCE = Path(__file__).with_name("mistakes.py")


@pytest.mark.parametrize(
    ("override", "workers", "line", "words"),
    [
        ("selfplay._target_=mistakes.IllegalMove", 1, "def move", "is illegal"),
        ("targets._target_=mistakes.WrongShape", 1, "def __call__", "not shape"),
        ("selfplay._target_=mistakes.Crash", 2, '{}["missing"]', "KeyError"),
        ("selfplay._target_=mistakes.Forgetful", 1, None, "Define gather"),
        ("replay._target_=mistakes.OutOfRange", 1, "def draw", "rows of the samples"),
        ("replay._target_=mistakes.BadRewrite", 1, "def rewrite", "a row for each"),
        ("callbacks=[mistakes.Meddler]", 1, "[0] = 0", "read-only"),
    ],
)
def test_it_is_named_and_the_finished_iterations_stay(azero, override, workers, line, words):
    shutil.copy(SOURCE, ".")
    command = ["train", *TINY, "gate=off", "probe.every=0", "budget.iterations=3", "run_dir=r"]
    error = azero(*command, override, f"workers={workers}", status=2).err
    assert re.search(r"mistakes\.(\w+)", override)[1] in error and words in error
    assert len(error.splitlines()) < 6 and row_count("r") == 1
    if line:
        number = int(re.search(r"mistakes.py, line (\d+)", error)[1])
        assert line in SOURCE.read_text().splitlines()[number - 1]


def test_a_misspelt_method_cannot_repeat_the_baseline_in_silence(azero):
    shutil.copy(SOURCE, ".")
    error = azero("train", *TINY, "selfplay._target_=mistakes.Misspelt", status=2).err
    assert "Misspelt.simulation (mistakes.py" in error and "Did you mean simulations?" in error


def test_a_column_that_appears_later_is_not_dropped(azero):
    shutil.copy(SOURCE, ".")
    command = ["train", *TINY, "budget.iterations=3", "selfplay._target_=mistakes.Fickle"]
    assert "column later is new" in azero(*command, status=2).err


@pytest.mark.parametrize(
    ("override", "method"),
    [
        ("search=mistakes.Backup", "Backup.back_up"),
        ("callbacks=[mistakes.EarlyBird]", "before_run"),
    ],
)
def test_a_method_that_nothing_calls_is_refused(azero, override, method):
    shutil.copy(SOURCE, ".")
    error = azero("train", *TINY, override, status=2).err
    assert "azero never calls" in error and method in error


def test_a_return_far_beyond_the_scale_stops_the_run(azero):
    shutil.copy(SOURCE, ".")
    quiet = "gate=off", "probe.every=0", "budget.iterations=30", "selfplay.opening_plies=0"
    error = azero(
        "train", *TINY, "game=mistakes.Jackpot", "net.learn_scale=false", *quiet, status=2
    ).err
    assert "a return of 500.6" in error and "return_scale" in error
