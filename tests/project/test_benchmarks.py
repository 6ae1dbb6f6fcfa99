"""The docs show the stored results and no others, and the command that measures them resumes."""

import json
import re
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from azero.base.machine import cpu_name
from benchmarks import __main__ as command
from benchmarks import pages, store
from benchmarks.benchmark import Benchmark, Row
from benchmarks.catalogue import BENCHMARKS
from benchmarks.judges import Data, Program
from benchmarks.tables import aids, tutorials
from tests.helpers import ROOT
from tests.project.manual import PAGES, blocks

EACH = pytest.mark.parametrize("benchmark", BENCHMARKS.values(), ids=BENCHMARKS)


def prose(page):
    """Return what was typed by hand: no stored text, code or address."""
    text = pages.PLACE.sub("", page.read_text("utf-8"))
    return re.sub(r"(?s)```.*?```|`.*?`|\]\(.*?\)", "", text)


def test_the_pages_show_exactly_the_stored_texts():
    stored = {}
    for benchmark in BENCHMARKS.values():
        assert not pages.unmeasured(benchmark)
        stored |= pages.texts_of(benchmark)
    shown = set()
    for page in PAGES:
        text = page.read_text("utf-8")
        assert pages.filled(text, stored) == text, f"{page.name}: run python -m benchmarks --pages"
        shown |= {key for key, _ in pages.PLACE.findall(text)}
        # At the start of a line, Markdown would read the rest of that line as HTML.
        assert not re.search(r"(?m)^<!--\w+\.\w+-->.", text), page.name
    assert {key for key in stored if key.endswith(".table")} <= shown <= stored.keys()


SCREENSHOTS = ("play", "salesman", "tiles")


def test_every_plot_was_drawn_from_the_stored_figures():
    marks = {name: pages.digest(one) for one in BENCHMARKS.values() for name in one.plots}
    for path in pages.IMAGES.iterdir():
        with Image.open(path) as image:
            assert image.info.get("Source") == marks.pop(path.stem, None), path.name
            assert "Source" in image.info or path.stem in SCREENSHOTS
    assert not marks


@EACH
def test_a_stored_row_names_its_commit_and_cpu_and_no_path_of_a_machine(benchmark):
    for row in store.load(benchmark.name).values():
        assert re.fullmatch("[0-9a-f]{7}", row["commit"]) and row["cpu"]
        assert not re.search(r"""[\s"'=:]/\w""", json.dumps(row))


@pytest.mark.parametrize("name", ["README.md", "docs/results.md"])
def test_no_score_or_rate_is_typed_by_hand(name):
    typed = re.findall(r"\d+\.\d+|\d+%|[\d.,]+ times", prose(ROOT / name))
    assert set(typed) <= {"95%", "0.5", "3.11", "3.13", "1,000 times"}


def test_no_page_types_the_figures_of_a_cpu_except_the_shipped_networks_costs():
    named = [page for page in PAGES if re.search("Zen|Xeon|EPYC|Skylake", prose(page))]
    assert named == [ROOT / "checkpoints/README.md"]


def test_only_the_changelog_looks_back():
    files = [*PAGES, *ROOT.glob("conf/**/*.yaml"), *ROOT.glob("docs/examples/**/*.py")]
    past = r"(?i)release \d|(earlier|previous|last) (release|azero)|used to be|formerly|as before"
    found = [path.name for path in files if re.search(past, path.read_text("utf-8"))]
    assert found == ["CHANGELOG.md"]


@pytest.mark.parametrize(
    ("page", "commands"),
    [
        ("first-experiment", tutorials.FIRST_EXPERIMENT_COMMANDS),
        ("scaling", tutorials.SCALING_COMMANDS),
    ],
)
def test_a_tutorials_results_come_from_its_own_commands(page, commands):
    shown = "".join(blocks(ROOT / f"docs/tutorials/{page}.md", "sh"))
    assert set(commands) <= set(re.sub(r"\\\n +", "", shown).splitlines())


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """A benchmark of three rows, with its own page and results."""
    state = SimpleNamespace(calls=[], third="python -c print(3)", page=tmp_path / "page.md")

    def first(bench):
        state.calls.append("first")
        return len(state.calls)

    rows = [
        Row("first", first),
        Row("second", lambda bench: bench.read("truth.json"), [Data("truth.json")]),
        Row("third", lambda bench: int(bench.run(state.third)), [Program("git")]),
    ]
    benchmark = Benchmark("toy", "", rows, lambda figures: {"all": str([*figures.values()])})
    state.page.write_text("Is <!--toy.all-->typed<!--/-->.")
    (tmp_path / "judges").mkdir()
    (tmp_path / "judges/truth.json").write_text("2")
    state.judges = f"--judges={tmp_path / 'judges'}"
    monkeypatch.setattr(command, "BENCHMARKS", {"toy": benchmark})
    monkeypatch.setattr(command, "WORK", tmp_path / "work")
    monkeypatch.setattr(store, "RESULTS", tmp_path)
    monkeypatch.setattr(pages, "pages", lambda: [state.page])
    return state


def test_rows_are_stored_with_their_conditions_and_written_into_the_page(toy):
    assert command.main([toy.judges]) == 0
    assert toy.page.read_text() == "Is <!--toy.all-->[1, 2, 3]<!--/-->."
    row = store.load("toy")["third"]
    head = subprocess.run(["git", "rev-parse", "HEAD"], cwd=ROOT, capture_output=True, text=True)
    assert row["commit"].startswith(head.stdout[:7])
    assert (row["cpu"], row["commands"]) == (cpu_name(), [toy.third])


def test_it_goes_on_after_a_failure_and_starts_afresh_on_other_code(toy, monkeypatch):
    working, toy.third = toy.third, "python -c exit(4)"
    assert command.main([toy.judges]) == 1
    assert "typed" in toy.page.read_text()
    toy.third = working
    assert command.main([toy.judges]) == 0
    assert toy.calls == ["first"]
    command.main([toy.judges, "--again"])
    monkeypatch.setattr(store, "fingerprint", lambda: "other")
    command.main([toy.judges])
    assert "[3, 2, 3]" in toy.page.read_text()


def test_an_absent_judge_skips_its_row_with_the_reason_and_keeps_its_result(toy, capsys):
    command.main([toy.judges])
    assert command.main(["toy", "--again"]) == 0
    assert "second: skipped, as no folder of --judges holds truth.json" in capsys.readouterr().out
    assert "[2, 2, 3]" in toy.page.read_text()


def test_a_misspelt_name_is_refused(capsys):
    with pytest.raises(SystemExit):
        command.main(["conect4"])
    assert "connect4?" in capsys.readouterr().err


@pytest.mark.parametrize("transposed", [False, True])
def test_the_interval_of_an_aid_counts_the_seeds_of_either_side(transposed):
    scores = np.repeat([[0.3], [0.4], [0.5]], 3, axis=1)
    reach = 2.776 * 0.1 / 3**0.5  # Student's t at 4 degrees of freedom, from a printed table
    interval = aids.interval(scores.T if transposed else scores)
    assert interval == pytest.approx((0.4 - reach, 0.4 + reach), abs=1e-4)
