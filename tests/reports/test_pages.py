"""The pages of a run and of a sweep, while they train and afterwards."""

import json
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

from azero.games.notation import Notation
from azero.reports.page import Curve, Line, LineChart, Pace
from azero.reports.selfplay_games import games_on
from tests.helpers import TINY, game_of, start, stopped_after, wait_for


def test_a_runs_page_shows_everything_and_steps_through_a_game(trained, open_page):
    page = open_page(trained / "report.html")
    captions = page.locator("figcaption").all_inner_texts()
    assert {"Losses", "Score on 3x3k3", "Score on 4x3k3", "3x3k3", "4x3k3"} <= set(captions)
    assert page.locator("figure :is(svg, table)").count() == len(captions)
    assert page.locator("#gate tr").count() == 3
    game = json.loads((trained / "summary.json").read_text())["games"][-1]
    page.select_option("#game", index=page.locator("#game option").count() - 1)
    assert page.locator(".cell").all_inner_texts() == [""] * 12
    page.click("#next")
    page.keyboard.press("ArrowRight")
    assert f"move 2 of {len(game['moves'])}: {game['moves'][1]}" in page.inner_text("#status")
    page.click("#end")
    assert "".join(t or "." for t in page.locator(".cell").all_inner_texts()) == game["frames"][-1]


def test_the_pages_of_a_sweep_and_its_run_gain_iterations_by_themselves(tmp_path, open_page):
    sweep = ["-m", "seed=0,1", "budget.minutes=5", "budget.until_perfect=false", "gate.every=5"]
    own = tmp_path / "seed=0/report.html"
    with start("train", *TINY, *sweep, f"run_dir={tmp_path}") as training:
        try:
            wait_for(own.exists)
            for path, counter in ((tmp_path / "report.html", ".iterations"), (own, "#iterations")):
                page = open_page(path)
                count = f"Number(document.querySelector('{counter}')?.textContent || 0)"
                seen = page.wait_for_function(f"() => {count}", timeout=120_000).json_value()
                page.wait_for_function(f"() => {count} > {seen}", timeout=120_000)
                for part in (
                    "#budget progress",
                    "figure .band",
                    "#board .cell",
                    "text=/promoted|refused/",
                ):
                    page.wait_for_selector(part, state="attached", timeout=120_000)
            page.wait_for_selector("#gate")
        finally:
            training.send_signal(signal.SIGINT)
            training.communicate()
    assert training.returncode == 130
    page.wait_for_selector("text=as it was stopped")
    page = open_page(tmp_path / "report.html")
    assert "unfinished" in page.inner_text("#state") and "not begun" in page.inner_text("#jobs")
    page.click("text=seed=0")
    assert page.inner_text("h1") == "seed=0" and not page.locator("#age").count()


def test_an_extended_run_that_is_stopped_shows_no_old_verdict(azero, trained):
    shutil.copytree(trained, "r")
    assert 'id="learned"' in Path("r/report.html").read_text()
    with stopped_after(5):
        azero("train", "run_dir=r", "budget.iterations=10", status=130)
    page = Path("r/report.html").read_text()
    assert 'id="learned"' not in page and "unfinished" in page and "50% of its budget" in page


def test_recent_games_follow_the_rules(trained):
    games = [
        own
        for own in games_on((trained / "report.html").read_text())
        if "self-play" in own["title"]
    ]
    assert {game["title"].partition(":")[0] for game in games} == {"3x3k3", "4x3k3"}
    for game in games:
        notation = Notation(game_of(game["title"].partition(":")[0]))
        for ply, frame in enumerate(game["frames"]):
            assert frame == "".join(
                notation.marks(notation.read(" ".join(game["moves"][:ply])).states[0])
            )


def test_a_sweeps_page_counts_by_the_new_budget_and_keeps_its_earlier_jobs(azero):
    sweep = ["train", "-m", *TINY, "gate=off", "probe.every=0", "run_dir=s"]
    azero(*sweep, "seed=0,1,2", "budget.iterations=1")
    with stopped_after(2):
        err = azero(*sweep, "seed=1,2", "budget.iterations=4", status=130).err
    page = " ".join(Path("s/report.html").read_text().split())
    assert "58% of the budget is spent, and 1 of 3 jobs are finished" in page
    assert "Repeat its command to go on with all jobs" in err


def test_a_sweep_leaves_another_page_alone(azero):
    Path("s").mkdir()
    Path("s/report.html").write_text("mine")
    out = azero("train", "-m", *TINY, "budget.iterations=1", "gate=off", "run_dir=s").out
    assert Path("s/report.html").read_text() == "mine" and str(Path("s/sweep.html")) in out


def test_a_task_waits_until_it_is_within_its_share(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    pace, spent = Pace(0.01, lambda: now[0]), 0.0
    while now[0] < 1000:
        now[0] += 0.3
        if pace.due:
            with pace.charged():
                now[0] += 0.2
            spent += 0.2
    assert spent / now[0] == pytest.approx(0.01, rel=0.05)


def test_ticks_say_the_values_that_they_stand_at():
    rng = np.random.default_rng(0)
    for _ in range(200):
        y = rng.choice([0, 0.656, -900]) + rng.random(rng.integers(1, 4)) * 10.0 ** rng.integers(
            -9, 7
        )
        axis = LineChart("", [Line("", "", Curve(np.arange(len(y)), y))], "iteration", "").y
        places, labels = zip(*axis.ticks(), strict=True)
        values = np.array([float(label.replace(",", "")) for label in labels])
        assert 2 <= len(labels) <= 7 and axis.place(values) == pytest.approx(places, abs=0.1)
