"""Scaling figures, and the files that figures are saved in."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest

from azero.reports.scaling import scaling
from tests.reports.invented import invent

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
        ("arena out=fig.JPG", "cannot be saved as .jpg"),
        ("arena games=100", "Leave them out"),
        ("arena runs=[b]", "leave runs= out"),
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
        from azero.reports import plots
        import matplotlib
        assert "<svg" in plots.svg(plots.chart("x", "y")[0])
        assert matplotlib.get_backend(auto_select=False) == {kept!r}
        assert os.environ["MPLBACKEND"] == {backend!r}
    """
    subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"MPLBACKEND": backend}, check=True
    )


def rate(rows):
    lines = [f"3x3k3,{run}/{i},{elo},9,40,{run},{i},4,900,{flops}," for run, i, elo, flops in rows]
    Path("r.csv").write_text("\n".join([RATINGS.splitlines()[0], *lines]))
    return scaling(Path("r.csv")).charts["compute"].draw()


@pytest.mark.parametrize("runs", [["s/seed=0_w=8", "s/seed=1_w=8"], ["one", "other"]])
def test_seeds_share_a_line_by_their_settings_or_else_by_their_names(runs):
    if runs[0] == "one":
        for seed, run in enumerate(runs):
            invent(run, [0], {"seed": seed})
    one, other = runs
    figure = rate([(one, 1, 0, 1e9), (one, 2, 100, 2e9), (other, 1, 20, 1e9), (other, 2, 200, 4e9)])
    (bars,) = figure.axes[0].containers
    assert bars.lines[0].get_xydata().tolist() == [[1e9, 10], [3e9, 150]]
    assert figure.legends[0].get_texts()[0].get_text().endswith("(900 parameters), 2 seeds")


@pytest.mark.parametrize("ratio", [1.05, 3, 9, 12, 90, 1e4])
def test_the_ticks_of_compute_stay_apart(ratio):
    figure = rate([("a", 1, 0, 1.3e11), ("a", 2, 50, 1.3e11 * ratio)])
    figure.draw_without_rendering()
    axes = figure.axes[0]
    low, high = axes.get_xlim()
    labels = [own for own in axes.get_xticklabels(which="both") if own.get_text()]
    shown = [own for own in labels if low <= own.get_position()[0] <= high]
    assert len(shown) >= 2 and len({own.get_text() for own in shown}) == len(shown)
    boxes = [own.get_window_extent() for own in shown]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


def test_saved_figures_never_outlast_their_page(azero, ratings):
    azero("report", "arena", "out=o", "save=pdf")
    azero("report", "arena", "out=o/report-mine.pdf")
    before = Path("o/report-compute.pdf").read_bytes()
    ratings.write_text(
        "\n".join(own for own in RATINGS.splitlines() if ":0," not in own).replace("350", "500")
    )
    azero("report", "arena", "out=o")
    assert sorted(path.name for path in Path("o").glob("*.pdf")) == [
        "report-compute.pdf",
        "report-mine.pdf",
    ]
    assert Path("o/report-compute.pdf").read_bytes() != before
