"""The commands and examples in the README and the docs run, at small budgets."""

import io
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from werkzeug.serving import BaseWSGIServer

from tests.helpers import EXAMPLES, ROOT, TINY

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
SMALL = {
    "train": [
        *(key for key in TINY if "jobs" not in key),
        *("budget.iterations=1", "gate=off", "probe.every=2", "ppo.steps=1000"),
        *("ppo.evaluation_games=2", "q_learning.games=5", "reinforce.games=5"),
    ],
    "bench": ["seconds=0.01", "selfplay.games=4", "selfplay.moves=1", "workers=1"],
    "arena": ["games=2", "verdict=false", "workers=1", "wandb.mode=disabled"],
    "play": ["port=0"],
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    words = [shlex.split(line, comments=True) for line in lines if line.startswith("azero ")]
    return [[*own[1:], *SMALL.get(own[1], [])] for own in words]


def press_ctrl_c(server):
    raise KeyboardInterrupt


TUTORIALS = [page for page in PAGES if page.name.startswith("own-")]
OTHERS = [p for p in PAGES if p not in TUTORIALS and (commands(p) or blocks(p, "python"))]


@pytest.mark.usefixtures("no_reports")
@pytest.mark.parametrize("page", OTHERS, ids=lambda page: page.name)
def test_a_pages_commands_and_examples_run(azero, page, monkeypatch):
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True)
    monkeypatch.setattr(BaseWSGIServer, "handle_request", press_ctrl_c)
    for command in commands(page):
        monkeypatch.setattr(sys, "stdin", io.StringIO("hint\nquit\n"))
        assert azero(*command, status=130 if "ui=web" in command else 0).out
    for example in blocks(page, "python"):
        exec(example, {})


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
    ("page", "file"), [("own-game", "hex"), ("own-pawns", "pawns"), ("own-network", "transformer")]
)
def test_a_tutorial_shows_the_file_that_the_tests_run(page, file):
    code = (EXAMPLES / f"{file}.py").read_text()
    assert (
        code in blocks(ROOT / f"docs/tutorials/{page}.md", "python")
        and len(code.splitlines()) < 100
    )


def test_the_way_to_a_gradient_step_is_as_short_as_the_docs_say():
    page = ROOT / "docs/reference/architecture.md"
    way = page.read_text().partition("## Packages")[0]
    files = [ROOT / "azero" / name for name in re.findall(r"\| `(\S+\.py)` \|", way)]
    assert len(files) == 15 and sum(len(f.read_text().splitlines()) for f in files) < 1600
    assert all(line in files[0].read_text() for line in blocks(page, "text")[0].splitlines())


def test_the_wheel_is_complete_and_runs_the_tutorials(tmp_path):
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

    shutil.copytree(EXAMPLES, work)
    checks = [b for page in TUTORIALS for b in blocks(page, "python") if "class " not in b]
    code = f"""if True:
        import sys
        sys.path.insert(0, {str(site)!r})
        from azero.cli import main
        assert main.__file__.startswith(sys.path[0])
        for example in {checks!r}:
            exec(example, {{}})
        for command in {[command for page in TUTORIALS for command in commands(page)]!r}:
            assert main.run(command) == 0, command
    """
    run = [sys.executable, "-c", code]
    done = subprocess.run(run, cwd=work, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(list(Path(work).glob("runs/*/best.safetensors"))) >= 2
