"""Groups, and tables of logged metrics, on invented runs."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from azero.base.settings import as_yaml
from azero.cli.train import COMMAND
from azero.config.resolve import resolve
from azero.reports.comparison.comparison import ComparisonSettings, compare
from azero.reports.comparison.groups import group_runs
from azero.run.tracking.metrics import RunData, find_runs
from tests.helpers import ROOT, TINY, json_lines, stopped_after
from tests.reports.invented import csv_rows, invent

MARKUP = "<img src=x onerror=alert(1)> $x_$"


def invent_group(name, ends, settings=()):
    for seed, end in enumerate(ends):
        invent(f"runs/{name}{seed}", [0, 0, end], {"seed": seed, **dict(settings)})


def comparison(*metrics):
    settings = ComparisonSettings(metrics=[*metrics] or ["probe/score"])
    return compare([RunData.read(run) for run in find_runs(Path("runs"))], settings)


def table(*metrics):
    return {row["group"]: row for row in comparison(*metrics).tables["-table"]}


def test_a_comparison_has_bands_numbers_and_users_text_as_text(azero, open_page):
    invent("runs/s/a", [0.0, 0.4, 0.8], {"init_from": MARKUP})
    invent("runs/s/b", [0.2, 0.8, 0.8], {"init_from": "fast"})
    invent("runs/s/c", [0.4, 1.0, 1.0], {"init_from": "fast", "seed": 1})
    invent("runs/s/d", [0.0], {"init_from": "fast", "seed": 2})
    out, err = azero("report", "out=o", "metrics=probe/score")
    assert "2 + 1 unfinished  0.900 (0.800 to 1.000)  0.750 (0.650 to 0.850)" in out
    assert "unfinished" in err and str(Path("runs/s/d")) in err
    curves = csv_rows("o/report.csv")
    assert list(curves[0])[:7] == ["group", "metric", "axis", "x", "mean", "low", "high"]
    first = next(row for row in curves if row["group"] == "init_from=fast")
    assert [float(first[k]) for k in ("x", "mean", "low", "high")] == pytest.approx(
        [0, 0.3, 0.2, 0.4]
    )
    assert len(csv_rows("o/report-runs.csv")) == 10
    assert [float(row["at_the_end"]) for row in csv_rows("o/report-table.csv")] == [0.9, 0.8]
    page = open_page("o/report.html")
    assert (
        f"init_from={MARKUP}" in page.inner_text("#standings") and not page.locator("img").count()
    )
    assert page.locator("figure svg").count() == 3 and "1, unfinished" in page.inner_text("#runs")


COLD_SWEEP = """
import sys, time
from numba.core.dispatcher import Dispatcher
from azero.cli.main import run

compiled, compile_now, clock = [], Dispatcher.compile, time.perf_counter
Dispatcher.compile = lambda *given: compiled.append(given) or compile_now(*given)
time.perf_counter = lambda: clock() + 10_000 * len(compiled)
assert run(sys.argv[1:]) == 0 and compiled
"""


def test_identical_learning_ties_from_a_cold_cache_until_a_group_has_one_seed():
    """Each kernel's first use puts the clock on by hours, as compiling does by seconds."""
    sweep = ["-m", "gate.max_pairs=4,6", "seed=0,1", "budget.iterations=3", "run_dir=runs"]
    tiny = [key for key in TINY if "max_pairs" not in key]
    command = [sys.executable, "-c", COLD_SWEEP, "train", *tiny, "probe.every=1", *sweep]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    runs = find_runs(Path("runs"))
    assert max(json_lines(run / "metrics.jsonl")[-1]["time/seconds"] for run in runs) < 10_000
    first, second = table().values()
    for column in ("at_the_end", "mean_over_evaluations"):
        assert first[column] == second[column]

    assert (second["standing"], second["behind_by"]) == ("tie", 0)

    (runs[-1] / "summary.json").unlink()
    (runs[-1] / "metrics.jsonl").write_text(json.dumps(json_lines(runs[-1] / "metrics.jsonl")[0]))
    rows = table()
    assert [row["standing"] for row in rows.values()] == ["first", "too few seeds"]
    assert sorted(row["finished"] for row in rows.values()) == [1, 2]
    assert "No winner is named yet, as 1 run is unfinished." in comparison().text


def test_nothing_is_drawn_or_averaged_before_a_runs_first_measurement():
    invent("runs/a", [0.5, 0.5, 0.5], start=0)
    invent("runs/b", [0.9, 0.9, 0.9], {"seed": 1}, start=50)
    invent("runs/c", [0.0, 1.0, 1.0], {"net.blocks": 3}, start=0)
    points = [row for row in comparison().tables[""] if row["axis"] == "time/seconds"]
    assert {row["x"] for row in points if row["group"] == "net.blocks=2"} == {50}
    assert table()["net.blocks=3"]["mean_over_time"] is None
    shutil.rmtree("runs/b")
    invent("runs/b", [0.9, 0.9, 0.9], {"seed": 1}, start=10)
    assert table()["net.blocks=3"]["mean_over_time"] == 1


@pytest.mark.parametrize(
    ("budget", "summary", "finished"),
    [
        ({"budget.iterations": 4}, None, False),
        ({"budget.iterations": 4}, 3, False),  # it is being extended
        ({"budget.iterations": 4, "budget.until_perfect": True}, 3, True),
        ({"budget.iterations": 4, "budget.until_perfect": True}, 2, False),
        ({"budget.iterations": None, "budget.minutes": 0.3}, None, True),
        ({"budget.iterations": None, "budget.minutes": 0.4}, None, False),
        ({"budget.iterations": 9, "budget.evaluations": 200}, None, True),
    ],
)
def test_only_a_run_whose_budget_is_spent_counts_at_the_end(budget, summary, finished):
    invent("runs/a", [0.1, 0.2, 0.3], budget)
    if summary:
        Path("runs/a/summary.json").write_text(json.dumps({"iteration": summary}))
    row = table()["all"]
    assert row["at_the_end"] == (0.3 if finished else None)
    assert row["mean_over_evaluations"] == pytest.approx(0.2)


def test_settings_that_change_no_result_split_no_group():
    idle = {"workers": 3, "cluster": "ray", "ray_address": "auto", "wandb.name": "x", "seed": 7}
    idle |= {"checkpoints.keep": 1, "summary_games": 2, "trainer.threads": 5, "probe.every": 0}
    idle |= {"q_learning.games": 3, "search.c_puct": 9.0, "device": "cuda:1", "net.blocks": 2}
    invent("runs/a", [0, 0, 0], {"device": "cuda:0", "experiment": "one", "search.c_visit": 50})
    invent("runs/b", [0, 0, 0], idle | {"experiment": "two"})
    assert list(table()) == ["experiment=one,two"]


def test_a_group_is_named_by_its_experiment_and_by_what_else_varies_in_that():
    invent("runs/a", [0, 0, 4], {"experiment": "baseline"})
    invent("runs/b", [0, 0, 3], {"experiment": "dqn", "learner": "no.Such", "net.blocks": 1})
    own = {"experiment": "idea", "loss._target_": "no.Loss"}
    invent("runs/c", [0, 0, 2], own | {"loss.k": 1})
    invent("runs/d", [0, 0, 1], own)
    names = ["baseline", "idea loss.k=1", "idea", "dqn"]
    assert list(table()) == [f"experiment={name}" for name in names]


def test_groups_are_the_distinct_settings_and_no_two_share_a_name():
    rng = np.random.default_rng(0)
    options = {"experiment": ["a", "b"], "recipe": ["r", "s"], "net.blocks": [1, 2]}
    options |= {"search.simulations": [4, 8], "workers": [1, 2]}
    for _ in range(100):
        drawn = [{k: v[rng.integers(2)] for k, v in options.items()} for _ in range(4)]
        runs = [RunData(Path(), own, [{"iteration": 1}]) for own in drawn]
        names = {group.name for group in group_runs(runs)}
        assert len(names) == len({(own["net.blocks"], own["search.simulations"]) for own in drawn})


def test_the_table_is_sorted_and_says_who_is_clearly_behind():
    invent_group("a", [0.20, 0.22, 0.24], {"net.blocks": 1})
    invent_group("b", [0.80, 0.85, 0.90], {"net.blocks": 2})
    text = comparison().text
    assert "net.blocks=2 leads net.blocks=1 by 0.630 (95% interval: " in text
    assert "wins" not in text and "does not show who plays best" in text
    invent_group("c", [0.70, 0.78, 0.80], {"net.blocks": 3})
    invent_group("d", [0.10], {"net.blocks": 4})
    standings = [(name[-1], row["standing"]) for name, row in table().items()]
    assert standings == [("2", "first"), ("3", "tie"), ("1", "behind"), ("4", "too few seeds")]
    assert re.search(r"ties with net.blocks=3.* about \d+ seeds of each would", comparison().text)
    assert [name[-1] for name in table("loss/value")] == ["4", "1", "3", "2"]


def test_settings_that_followed_from_another_name_no_group_but_are_shown():
    invent_group("a", [0.5, 0.6], {"net.channels": 32, "selfplay.evaluator": "winograd"})
    invent_group("b", [0.3, 0.4], {"net.channels": 8, "selfplay.evaluator": "int8"})
    rows = table()
    assert list(rows) == ["net.channels=32", "net.channels=8"]
    assert rows["net.channels=8"]["settings"] == "net.channels=8 selfplay.evaluator=int8"
    assert all(f"selfplay.evaluator={own}" in comparison().text for own in ("winograd", "int8"))


def test_a_given_key_names_its_group_and_the_run_that_left_it_open_is_plainer():
    for name, more in {"given": "search.simulations=8", "open": ""}.items():
        start = resolve(COMMAND.read(f"game=othello budget.minutes=30 {more}".split()))
        invent(name, [0.5] * 3)
        notes = dict.fromkeys(start.followed, "from the budget")
        Path(name, "config.yaml").write_text(as_yaml(start.config.model_dump(), notes))
    given, left_open = group_runs([RunData.read(Path(name)) for name in ("given", "open")])
    assert (given.name, left_open.name) == ("search.simulations=8", "search.simulations=scheduled")
    assert left_open.settings["schedule.simulations"] == "[8,10,14,22,36]"
    assert "search.candidates" in given.settings and left_open.changes < given.changes


def test_a_users_rule_is_named_as_it_was_typed_and_is_not_the_baseline():
    invent("runs/search=my.Rule", [0, 0, 2], {"search._target_": "my.Rule"})
    invent("runs/search=puct", [0, 0, 1], {"search.name": "puct"})
    Path("runs/multirun.yaml").touch()
    groups = group_runs([RunData.read(run) for run in find_runs(Path("runs"))])
    assert [group.name for group in groups] == ["search=my.Rule", "search=puct"]
    assert groups[0].changes > groups[1].changes


def test_learners_are_named_by_the_learner_alone():
    invent("runs/a", [0, 0, 1], {"learner": "alphazero"})
    invent("runs/b", [0, 0, 0], {"learner": "muzero", "trainer.reuse": 7, "net.features": False})
    assert list(table()) == ["learner=alphazero", "learner=muzero"]
    assert "trainer.reuse=7" in comparison().text


def test_a_key_that_was_swept_names_its_groups_even_if_it_changes_no_result():
    for workers, evaluator in ((1, "int8"), (2, "onnx")):
        invent(
            f"runs/workers={workers}",
            [0, 0, 1],
            {"workers": workers, "selfplay.evaluator": evaluator},
        )
    Path("runs/multirun.yaml").touch()
    assert list(table()) == ["workers=1", "workers=2"]


@pytest.mark.parametrize(
    "folders", ["run_dir=s", "hydra.sweep.dir=s hydra.sweep.subdir=b${net.blocks}_seed${seed}"]
)
def test_a_half_done_sweep_shows_the_jobs_that_have_not_begun(azero, folders):
    tiny = [key for key in TINY if not key.startswith("net.blocks")]
    sweep = ["-m", "net.blocks=1,2", "seed=0,1", "budget.iterations=1", "gate=off"]
    with stopped_after(1):
        azero("train", *tiny, *sweep, *folders.split(), status=130)
    out = azero("report", "s", "metrics=probe/score", "out=o").out
    rows = [
        (row["finished"], row["not_begun"], row["standing"])
        for row in csv_rows("o/report-table.csv")
    ]
    assert rows == [("1", "1", "first"), ("0", "2", "no result yet")]
    assert "3 runs are unfinished" in out and "No setting" not in out
    assert "run_dir" not in folders or re.search(r"net.blocks=1 .*\nnet.blocks=2 ", out)


def test_a_narrow_range_is_labelled_without_an_offset():
    invent_group("a", [0.65601, 0.65604])
    figure = comparison().charts["standings"].draw()
    figure.draw_without_rendering()
    axis = figure.axes[0].xaxis
    assert not axis.get_offset_text().get_text()
    assert all(label.get_text().startswith("0.65") for label in axis.get_ticklabels())


def test_one_seed_run_twice_is_no_spread():
    for name, blocks in zip("abcd", (1, 1, 2, 2), strict=True):
        invent(f"runs/{name}", [0, 0, blocks / 2], {"net.blocks": blocks})
    assert table()["net.blocks=1"]["standing"] == "too few seeds"


@pytest.mark.parametrize(
    ("settings", "more", "words"),
    [
        ({"probe.simulations": 64}, {}, "64 simulations"),
        ({"probe.opponents": ["random"]}, {}, "against random"),
        ({"boards": ["4x4k4"]}, {}, "4x4k4"),
        ({"learner": "q_learning"}, {}, "no search"),
        ({"search.solver": False}, {"probe/search": "8 simulations with no aids"}, "no aids"),
    ],
)
def test_scores_name_their_conditions_and_unequal_ones_are_not_ranked(settings, more, words):
    invent_group("a", [0.8, 0.9])
    invent("runs/b", [0, 0, 0.1], settings, **more)
    report = comparison()
    usual, other = report.tables["-table"]
    assert "8 simulations of puct with the solver and forced moves" in usual["conditions"]
    assert words in other["conditions"] and other["standing"] == "not comparable"
    assert "does not measure the same thing" in report.warnings[0] and "leads" not in report.text
    assert words in " ".join(report.charts["standings"].draw().get_suptitle().split())


def test_ten_groups_differ_in_colour_and_in_marker_and_are_named_in_the_figure():
    for index in range(10):
        invent(f"runs/{index}", [0, 0, 1], {"experiment": f"_idea{index}", "net.blocks": index})
    figure = comparison().charts["probe-score-time"].draw()
    lines = figure.axes[0].lines
    assert len({line.get_color() for line in lines}) == 10
    assert len({line.get_marker() for line in lines}) == 10
    assert [t.get_text() for t in figure.legends[0].get_texts()] == [f"_idea{i}" for i in range(10)]


@pytest.mark.parametrize(
    ("taken", "settings"),
    [
        ("results.csv", ["out=results.html"]),
        ("o/report-runs.csv", ["out=o"]),
        ("o/report-table.csv", ["out=o"]),
        ("index.html", ["out=index.html"]),
        ("paper.pdf", ["out=paper.pdf"]),
        ("o/report-standings.svg", ["out=o", "save=svg"]),
    ],
)
def test_a_file_made_for_another_purpose_is_never_replaced(azero, taken, settings):
    invent("runs/a", [0, 0, 1])
    Path(taken).parent.mkdir(exist_ok=True)
    content = (ROOT / "tests/fixtures/release1/arena/results.csv").read_bytes()
    Path(taken).write_bytes(content)
    before = set(Path().rglob("*"))
    assert str(Path(taken)) in azero("report", "metrics=probe/score", *settings, status=2).err
    assert Path(taken).read_bytes() == content and set(Path().rglob("*")) == before
