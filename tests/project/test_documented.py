"""The manual's links, its listings, and the wheel."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.helpers import EXAMPLES, ROOT
from tests.project.manual import PAGES, blocks


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^)#:]*)#?([\w-]*)\)", page.read_text("utf-8")):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
                assert anchor in [
                    re.sub(r"[^\w-]", "", t.lower().replace(" ", "-")) for t in titles
                ]


@pytest.mark.parametrize(
    ("page", "file"),
    [
        *(("own-game", "hex"), ("fast-game", "fast_hex"), ("own-pawns", "pawns")),
        *(("own-network", file) for file in ("trunk", "sharpness", "transformer")),
    ],
)
def test_a_tutorial_shows_the_file_that_the_tests_run(page, file):
    code = (EXAMPLES / f"{file}.py").read_text()
    assert code in blocks(ROOT / f"docs/tutorials/{page}.md", "python")


def test_the_architecture_page_lists_the_files_of_a_real_iteration(tmp_path):
    script = Path(__file__).with_name("tracing.py")
    printed = subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True)
    traced = set(json.loads(printed.splitlines()[-1]))
    page = ROOT / "docs/reference/architecture.md"
    way = page.read_text().partition("## Packages")[0]

    def files_in(text):
        rows = re.findall(r"(?m)^\| `(\S+/)` \| (.*?) \|", text)
        return {folder + name for folder, files in rows for name in re.findall(r"\w+\.py", files)}

    assert traced <= files_in(way)
    assert files_in(way.partition("The other files")[0]) <= traced
    assert all((ROOT / "azero" / name).exists() for name in files_in(way))
    learner = (ROOT / "azero/learners/alphazero/learner.py").read_text()
    assert all(line in learner for line in blocks(page, "text")[0].splitlines())


def test_the_wheel_is_complete_and_finds_its_experiments_and_networks(tmp_path):
    source, site, work = tmp_path / "source", tmp_path / "site", tmp_path / "work"
    for name in ("azero", "checkpoints", "conf"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    files = [path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()]
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
    subprocess.run(build, cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info" not in name}
        wheel.extractall(site)
    assert packed == {re.sub("^(conf|checkpoints)/", r"azero/_\1/", name) for name in files}
    for kernel in ROOT.glob("azero/**/__pycache__/*.nb?"):  # so as not to compile them all again
        copy = site / kernel.relative_to(ROOT)
        copy.parent.mkdir(exist_ok=True)
        shutil.copy(kernel, copy)
    for file in ROOT.glob("azero/**/*.py"):
        shutil.copystat(file, site / file.relative_to(ROOT))

    work.mkdir()
    code = f"""if True:
        import sys
        sys.path.insert(0, {str(site)!r})
        from azero.cli import main
        assert main.__file__.startswith(sys.path[0])
        assert main.run(["train", "experiment=gomoku6", "--cfg", "job"]) == 0
        assert main.run(["analyze", "player=tictactoe:0", "position=a1 b2 a2"]) == 0
    """
    done = subprocess.run([sys.executable, "-c", code], cwd=work, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "- 6x6k4" in done.stdout and "move       a3" in done.stdout
