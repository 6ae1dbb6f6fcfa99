"""Real offline W&B runs, read back."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import wandb

from azero import Callback, PolicyValueLoss
from azero.base.plugins import target_of
from azero.config.settings import WandbConfig
from azero.run.tracking.wandb_run import WandbRun, choose_mode, new_run_id
from tests.helpers import TINY, json_lines, row_count


def offline_runs(folder):
    """Return each offline run's records, by kind."""
    runs = []
    for path in sorted(Path(folder).glob("wandb/offline-run-*/*.wandb")):
        command = [sys.executable, "-m", "wandb", "leet", "inspect", "--json", str(path)]
        lines = subprocess.run(command, capture_output=True, check=True, text=True).stdout
        records = {}
        for record in map(json.loads, lines.splitlines()):
            records.setdefault(record["type"], []).append(record.get(record["type"]))
        runs.append(records)
    return runs


class Counting(Callback):
    def after_iteration(self, run):
        run.log("mine/twice", 2 * run.iteration)


class Watching(PolicyValueLoss):
    def __call__(self, outputs, batch):
        return super().__call__(outputs, batch) | {"metric/value": outputs["value"].mean()}


def test_a_run_and_its_resumption(azero):
    own = [f"callbacks=[{target_of(Counting)}]", f"loss={target_of(Watching)}"]
    labels = [
        "wandb.project=p",
        "wandb.entity=e",
        "wandb.group=g",
        "wandb.name=n",
        "wandb.tags=[t]",
    ]
    command = ["train", *TINY, *own, *labels, "wandb.mode=auto", "summary_games=2", "run_dir=r"]
    assert "W&B: offline" in azero(*command, "budget.iterations=2").out
    azero(*command, "budget.iterations=3", "wandb.upload_checkpoint=true")
    first, second = offline_runs("r")
    assert "model" not in [artifact["type"] for artifact in first["artifact"]]
    run = first["run"][0]
    assert run["run_id"] == second["run"][0]["run_id"]
    names = ("project", "entity", "run_group", "display_name", "tags")
    assert [run[key] for key in names] == ["p", "e", "g", "n", ["t"]]
    config = run["config"]["update"]
    assert config["boards"] == ["3x3k3"] and config["net"]["channels"] == 8
    assert any(metric.get("step_metric") == "iteration" for metric in first["metric"])
    history = [row["item"] for part in (first, second) for row in part["history"]]
    assert [row["_step"] for row in history] == [1, 2, 3]
    for logged, row in zip(history, json_lines("r/metrics.jsonl"), strict=True):
        assert row.items() <= logged.items()
    assert history[-1]["mine/twice"] == 6 and -1 < history[-1]["metric/value"] < 1
    assert {"arena", "opening/3x3k3", "game/3x3k3", "probe/elo", "strength/elo_low"} <= {
        key.split(".")[0] for key in history[-1]
    }
    (model,) = (artifact for artifact in second["artifact"] if artifact["type"] == "model")
    (entry,) = model["manifest"]["contents"]
    assert "best" in model["aliases"]
    assert Path(entry["local_path"]).read_bytes() == Path("r/best.safetensors").read_bytes()


def test_the_arena_logs_its_tables(azero):
    azero(
        "arena",
        "players=[rules,random]",
        "verdict=false",
        "workers=1",
        "wandb.mode=offline",
        "out=o",
    )
    (run,) = offline_runs("o")
    assert {"arena", "ratings"} <= {key.split(".")[0] for key in run["history"][-1]["item"]}
    table = json.loads(next(Path("o").glob("wandb/offline*/files/media/table/arena*")).read_text())
    assert table["data"][0][:4] == ["3x3k3", "rules", "random", 100]


@pytest.mark.parametrize(
    "where", [(wandb, "init"), (wandb.Run, "log"), (wandb.Run, "log_artifact")]
)
def test_a_failure_never_stops_training(azero, monkeypatch, where):
    def fail(*arguments, **keywords):
        raise RuntimeError("the server is on fire")

    monkeypatch.setattr(*where, fail)
    offline = "wandb.mode=offline", "wandb.upload_checkpoint=true"
    result = azero("train", *TINY, *offline, "budget.iterations=2", "run_dir=r")
    assert result.err.count("the server is on fire") == 1 and row_count("r") == 2


def test_auto_is_online_only_with_a_login(monkeypatch, tmp_path):
    """Choosing reads only files and variables. No run starts, so no server is asked."""
    assert choose_mode("auto") == choose_mode("online") == "offline"
    monkeypatch.setenv("WANDB_BASE_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    (tmp_path / "netrc").write_text(f"machine 127.0.0.1:9 login user password {'a' * 40}\n")
    assert choose_mode("auto") == "online"
    monkeypatch.setenv("WANDB_MODE", "offline")
    assert choose_mode("auto") == "offline"


def test_an_inherited_id_names_one_run_only(monkeypatch, capsys):
    monkeypatch.setenv("WANDB_RUN_ID", "inherited")
    ids = [new_run_id() for _ in range(3)]
    assert ids[0] == "inherited" and len(set(ids)) == 3
    assert capsys.readouterr().err.count("WANDB_RUN_ID") == 1


def test_a_second_run_under_wandb_agent_is_not_logged_into_the_first(monkeypatch, tmp_path):
    wandb.teardown()
    monkeypatch.setenv("WANDB_RUN_ID", "trial")
    monkeypatch.setenv("WANDB_SWEEP_ID", "sweep")
    for _ in range(2):
        WandbRun(WandbConfig(mode="offline"), tmp_path, "train", new_run_id(), {}).finish()
    wandb.teardown()
    names = {path.name for path in tmp_path.glob("wandb/offline-run-*/*.wandb")}
    assert len(names) == 2 and "run-trial.wandb" in names
