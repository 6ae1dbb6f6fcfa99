import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from azero.base.machine import collect_rarely
from azero.cli.main import run
from azero.inference.device import resolve_device
from tests.helpers import TINY, Result

SLOW = (
    *("agents/test_engine", "api/test_notebook", "api/test_script"),
    *("cli/test_arena", "cli/test_input", "cli/test_machines", "cli/test_own_code"),
    *("cli/test_sweep", "config/test_defaults", "config/test_recipe", "frontends/test_page"),
    *("games/test_general_games", "games/test_openspiel", "inference/test_traces"),
    *("games/test_gymnasium", "games/test_instances", "learners/test_values"),
    *("learners/test_lag", "learners/test_team"),
    *("learners/test_learners", "learners/test_muzero", "net/test_heads", "net/test_shipped"),
    *("plugins/test_edits", "plugins/test_ideas", "project/test_catalogue"),
    *("project/test_documented", "project/test_manual", "project/test_release", "reports"),
    *("run/test_closing", "run/test_effort", "run/test_runs", "run/test_survival", "run/tracking"),
    *("search/test_against_mctx", "workers/test_inference_server", "workers/test_ray"),
)
"""The files that train at length, or start a browser or many processes. `--quick` skips them."""

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for tests that load ONNX Runtime themselves
# A test run in the background ignores Ctrl-C, and its commands would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
collect_rarely()  # as the command does


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """No test sees the user's W&B login, so none can reach a server."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("WANDB_", "RAY_"))]:
            patch.delenv(name)
        home = tmp_path_factory.mktemp("home")
        patch.setenv("NETRC", str(home / "netrc"))
        for name in ("WANDB_CONFIG_DIR", "WANDB_CACHE_DIR"):
            patch.setenv(name, str(home))
        patch.setenv("WANDB_ERROR_REPORTING", "false")
        yield


@pytest.fixture
def azero(tmp_path, monkeypatch, capfd):
    """Run a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))  # loading a user's class adds the folder

    def call(*arguments, status=0):
        capfd.readouterr()
        code = run([str(argument) for argument in arguments])
        result = Result(*capfd.readouterr())
        assert code == status, result.out + result.err
        assert "Traceback" not in result.err
        return result

    yield call
    for name, module in list(sys.modules.items()):  # the next test has a `mine.py` of its own
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if not program:
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=program, args=["--disable-quic"])
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A small finished run on two boards. Tests must not change it."""
    folder = tmp_path_factory.mktemp("trained") / "run"
    more = ["boards=[3x3,4x3k3]", "budget.iterations=4", "gate.every=2", "probe.every=2"]
    assert run(["train", *TINY, *more, "summary_games=4", f"run_dir={folder}"]) == 0
    return folder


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


def pytest_addoption(parser):
    parser.addoption(
        "--start-every-command",
        action="store_true",
        help="run each of the manual's commands with the installed azero",
    )


def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(SLOW):
            item.add_marker("slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and resolve_device("auto") == "cpu":
        pytest.skip("no GPU")
