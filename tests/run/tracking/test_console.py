"""Signs of life during long work."""

import io
import sys
import threading

import pytest

from azero.run.tracking import console
from tests.helpers import wait_for


@pytest.mark.parametrize(("terminal", "sign"), [(False, "still playing (00:0"), (True, "50%")])
def test_work_that_prints_nothing_still_shows_life(monkeypatch, terminal, sign):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    for name in ("_TICK", "_FIRST_SIGN", "_LATER_SIGNS"):
        monkeypatch.setattr(console, name, 0.01)
    with console.Bar("playing", 2, 1):
        wait_for(lambda: screen.getvalue().count(sign) >= 3, 30)
    assert ("still" in screen.getvalue()) != terminal
    assert not any("show_life" in thread.name for thread in threading.enumerate())
