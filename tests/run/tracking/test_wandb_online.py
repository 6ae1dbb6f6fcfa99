"""W&B's own client against a stand-in for its server: what arrives, at once or by a later sync."""

import subprocess
import sys

import pytest
import wandb

from azero.config.settings import WandbConfig
from azero.run.tracking.wandb_run import WandbRun
from tests.run.tracking.wandb_server import StandIn


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)  # `wandb sync` leaves a log in the working folder
    wandb.teardown()  # W&B reads its variables once
    with StandIn() as server:
        monkeypatch.setenv("WANDB_BASE_URL", server.url)
        monkeypatch.setenv("WANDB_API_KEY", "a" * 40)
        yield server
        wandb.teardown()


def start(folder, mode="auto"):
    return WandbRun(WandbConfig(mode=mode), folder, "train", "id", {})


def log(run, *iterations):
    for iteration in iterations:
        run.log({"iteration": iteration})


def synced(server, monkeypatch, *arguments):
    """Return the history once the server is back and `wandb sync` has run."""
    with StandIn() as back:
        back.history, back.runs = server.history, server.runs
        monkeypatch.setenv("WANDB_BASE_URL", back.url)
        command = [sys.executable, "-m", "wandb", "sync", *arguments]
        subprocess.run(command, check=True, capture_output=True, timeout=200)
        return back.iterations("id")


def test_online_and_offline_starts_of_a_run_add_up(server, tmp_path, monkeypatch):
    for mode, iterations in [("auto", (1, 2)), ("auto", (3,)), ("offline", (4,))]:
        run = start(tmp_path, mode)
        assert run.status.startswith(server.url) == (mode == "auto")
        log(run, *iterations)
        run.finish()
    assert server.iterations("id") == [1, 2, 3]
    assert synced(server, monkeypatch, tmp_path / "wandb") == [1, 2, 3, 4]


@pytest.mark.parametrize("failure", ["refuse", "hang"])
def test_a_failed_start_goes_on_offline(server, tmp_path, monkeypatch, capsys, failure):
    monkeypatch.setenv("WANDB_INIT_TIMEOUT", "1")
    server.fail(failure)
    run = start(tmp_path)
    assert run.status == "offline" and "could not start online" in capsys.readouterr().err
    log(run, 1, 2)
    run.finish()
    assert synced(server, monkeypatch, tmp_path / "wandb") == [1, 2]


@pytest.mark.parametrize("failure", ["refuse", "hang"])
def test_a_server_lost_midway_is_given_up(server, tmp_path, monkeypatch, capsys, failure):
    monkeypatch.setenv("WANDB_FINISH_TIMEOUT", "1")
    run = start(tmp_path)
    server.fail(failure)
    log(run, 1, 2)
    run.finish()
    folder = capsys.readouterr().err.partition("`wandb sync --include-online`: ")[2].strip()
    assert synced(server, monkeypatch, "--include-online", folder) == [1, 2]
