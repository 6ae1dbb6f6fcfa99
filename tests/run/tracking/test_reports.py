import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from azero.base.settings import unflatten
from azero.run.comparison.comparison import compare
from azero.run.comparison.scaling import scaling
from azero.run.tracking.run_data import RunData, find_runs
from tests.helpers import ROOT, TINY, json_lines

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


def invent(folder, scores, settings=(), start=0, **more):
    """Write a run with a budget of three iterations, ten seconds and 100 evaluations apart."""
    Path(folder).mkdir(parents=True)
    given = {"seed": 0, "run_dir": folder, "budget.iterations": 3, **dict(settings)}
    Path(folder, "config.yaml").write_text(yaml.safe_dump(unflatten(given)))
    rows = [
        {"iteration": i + 1, "time/seconds": start + 10 * i, "evaluations": 100 * i, **more}
        | {"probe/score": score, "loss/value": score}
        for i, score in enumerate(scores)
    ]
    Path(folder, "metrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def invent_group(name, ends, settings=()):
    for seed, end in enumerate(ends):
        invent(f"runs/{name}{seed}", [0, 0, end], {"seed": seed, **dict(settings)})


def comparison(*metrics):
    return compare([RunData.read(run) for run in find_runs(Path("runs"))], metrics)


def table(*metrics):
    return {row["group"]: row for row in comparison(*metrics).tables["-table"]}


def csv_rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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


def test_identical_learning_ties_from_a_cold_cache_and_with_one_run_unfinished():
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

    (runs[-1] / "summary.json").unlink()
    (runs[-1] / "metrics.jsonl").write_text(json.dumps(json_lines(runs[-1] / "metrics.jsonl")[0]))
    rows = table()
    assert [row["standing"] for row in rows.values()] == ["first", "tie"]
    assert sorted(row["finished"] for row in rows.values()) == [1, 2]
    assert " tie at the end" in comparison().text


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
        names = {row["group"] for row in compare(runs, []).tables["-table"]}
        assert len(names) == len({(own["net.blocks"], own["search.simulations"]) for own in drawn})


def test_the_table_is_sorted_and_says_whether_the_lead_exceeds_the_spread():
    invent_group("a", [0.50, 0.54], {"net.blocks": 1})
    invent_group("b", [0.80, 0.90], {"net.blocks": 2})
    assert "net.blocks=2 leads at the end: its lead of 0.330" in comparison().text
    invent_group("c", [0.70, 0.86], {"net.blocks": 3})
    invent_group("d", [0.10], {"net.blocks": 4})
    standings = [(name[-1], row["standing"]) for name, row in table().items()]
    assert standings == [("2", "first"), ("3", "tie"), ("1", "behind"), ("4", "too few seeds")]
    assert [name[-1] for name in table("loss/value")] == ["4", "1", "3", "2"]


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
    assert str(Path(taken)) in azero("report", *settings, status=2).err
    assert Path(taken).read_bytes() == content and set(Path().rglob("*")) == before


RATINGS = """board,player,elo,error,games,run,iteration,simulations,parameters,training_flops,anchor
3x3k3,random,0,0,40,,,,,,random
3x3k3,s/w=8/1:0,100,9,40,s/w=8,1,0,900,1e9,random
3x3k3,s/w=8/1:4,150,9,40,s/w=8,1,4,900,1e9,random
3x3k3,s/w=8/2:4,250,9,40,s/w=8,2,4,900,2e9,random
3x3k3,s/w=8/2:0,200,9,40,s/w=8,2,0,900,2e9,random
3x3k3,s/w=16/2:4,350,9,40,s/w=16,2,4,3000,8e9,random
3x3k3,s/w=16/2:0,300,9,40,s/w=16,2,0,3000,8e9,random
"""


@pytest.fixture
def ratings():
    Path("arena").mkdir()
    Path("arena/ratings.csv").write_text(RATINGS)
    return Path("arena/ratings.csv")


def test_ratings_are_drawn_against_compute_and_simulations(ratings):
    def drawn(name):
        figure = scaling(ratings).charts[name].draw()
        names = [text.get_text() for text in figure.legends[0].get_texts()]
        assert names == ["w=8 (900 parameters)", "w=16 (3,000 parameters)"]
        assert figure.axes[0].get_ylabel() == "Elo above random"
        return [bars.lines[0].get_xydata().tolist() for bars in figure.axes[0].containers]

    assert drawn("compute") == [[[1e9, 150], [2e9, 250]], [[8e9, 350]]]
    assert drawn("compute-0") == [[[1e9, 100], [2e9, 200]], [[8e9, 300]]]
    assert drawn("simulations") == [[[0, 200], [4, 250]], [[0, 300], [4, 350]]]


def test_figures_are_saved_for_a_paper_and_a_report_replaces_its_own(azero, ratings, open_page):
    azero("report", "arena", "out=o", "save=svg")
    azero("report", "arena", "out=o")
    assert open_page("o/report.html").locator("figure svg").count() == 3
    assert "<svg" in Path("o/report-simulations.svg").read_text()
    for name, start in {"a.pdf": b"%PDF", "a.png": b"\x89PNG"}.items():
        azero("report", ratings, f"out={name}")
        first = Path(name).read_bytes()
        azero("report", "runs=[arena]", f"out={name}", "figure=compute")
        assert (
            first.startswith(start) and b"Type3" not in first and Path(name).read_bytes() == first
        )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("arena out=a.pdf figure=comput", "Did you mean compute?"),
        ("arena figure=compute", "out=figure.pdf"),
        ("arena out=a.pdf save=svg", "Give out a folder"),
        ("arena metrics=[loss/value]", "Leave them out"),
        ("arena runs=[b]", "without it"),
        ("bad.csv", "line 3: the column elo"),
        ("few.csv", "ladder=true"),
    ],
)
def test_what_cannot_be_drawn_is_refused_with_its_fix(azero, ratings, arguments, words):
    Path("bad.csv").write_text(RATINGS.replace(",100,", ",nan,"))
    Path("few.csv").write_text("\n".join(RATINGS.splitlines()[:3]))
    assert words in azero("report", *arguments.split(), status=2).err


@pytest.mark.parametrize(("backend", "kept"), [("no_such_backend", None), ("svg", "svg")])
def test_a_bad_backend_breaks_nothing_and_a_good_one_stays(backend, kept):
    code = f"""if True:
        import os
        from azero.run.tracking import plots
        import matplotlib
        assert "<svg" in plots.svg(plots.curves({{}}, "x", "y"))
        assert matplotlib.get_backend(auto_select=False) == {kept!r}
        assert os.environ["MPLBACKEND"] == {backend!r}
    """
    subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"MPLBACKEND": backend}, check=True
    )
