import csv
import json
from pathlib import Path

import pytest
import yaml

MARKUP = "<img src=x onerror=alert(1)> $x_$"


@pytest.fixture
def open_page(browser):
    """Open a file in a real browser. The page may load nothing else and raise no error."""
    with browser.new_context(offline=True) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda note: note.type == "error" and faults.append(note.text))
        page.on("request", lambda asked: asked.url.endswith(".html") or faults.append(asked.url))
        yield lambda path: page.goto(Path(path).absolute().as_uri()) and page
    assert not faults


def test_a_runs_page_shows_everything_and_steps_through_a_game(trained, open_page):
    page = open_page(trained / "report.html")
    captions = page.locator("figcaption").all_inner_texts()
    assert {"Losses", "Score on 3x3k3", "Score on 4x3k3", "3x3k3", "4x3k3"} <= set(captions)
    assert page.locator("figure svg").count() == len(captions)
    assert page.locator("#gate tr").count() == 3
    game = json.loads((trained / "summary.json").read_text())["games"][-1]
    page.select_option("#game", index=page.locator("#game option").count() - 1)
    assert page.locator(".cell").all_inner_texts() == [""] * 12
    page.click("#next")
    page.keyboard.press("ArrowRight")
    assert f"move 2 of {len(game['moves'])}: {game['moves'][1]}" in page.inner_text("#status")
    page.click("#end")
    assert "".join(t or "." for t in page.locator(".cell").all_inner_texts()) == game["frames"][-1]


def invent(folder, search, seed, scores):
    Path(folder).mkdir(parents=True)
    settings = {"seed": seed, "run_dir": folder, "search": {"name": search}}
    Path(folder, "config.yaml").write_text(yaml.safe_dump(settings))
    rows = [
        {"iteration": i + 1, "time/seconds": 10 * i, "evaluations": 100 * i, "probe/score": score}
        for i, score in enumerate(scores)
    ]
    Path(folder, "metrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture
def compared(azero):
    invent("runs/s/a", "fast", 0, [0.2, 0.8, 0.8])
    invent("runs/s/b", "fast", 1, [0.4, 1.0, 1.0])
    invent("runs/s/c", MARKUP, 0, [0.0, 0.4, 0.8])
    return azero("report", "out=o").out


def test_runs_are_grouped_with_bands_over_seeds(compared):
    assert "0.900 (0.800 to 1.000)  0.749 (0.649 to 0.849)" in compared
    rows = list(csv.DictReader(Path("o/report.csv").read_text().splitlines()))
    assert {row["axis"] for row in rows} == {"time/seconds", "evaluations"}
    start = [float(rows[0][key]) for key in ("x", "mean", "low", "high")]
    assert rows[0]["group"] == "search=fast" and start == pytest.approx([0, 0.3, 0.2, 0.4])
    assert len(Path("o/report-runs.csv").read_text().splitlines()) == 1 + 9


def test_the_comparison_shows_users_text_as_text(compared, open_page):
    page = open_page("o/report.html")
    assert f"search={MARKUP}" in page.inner_text("#standings") and not page.locator("img").count()
    assert page.locator("figure svg").count() == 2
