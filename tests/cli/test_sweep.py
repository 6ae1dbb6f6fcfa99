import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml

from azero.cli.sweep import job_name
from tests.helpers import AZERO, ROOT, TINY, json_lines, row_count

pytestmark = pytest.mark.usefixtures("no_reports")

SMALL = [*TINY, "gate=off", "probe.every=0"]


def jobs(parent):
    return sorted(path.parent for path in Path(parent).glob("*/metrics.jsonl"))


def test_a_folder_per_job_and_repeating_resumes(azero):
    command = ["train", "-m", *SMALL, "search=gumbel,puct"]
    azero(*command, "budget.iterations=1")
    (parent,) = Path("runs").iterdir()
    configs = [yaml.safe_load((job / "config.yaml").read_text()) for job in jobs(parent)]
    assert sorted(config["search"]["name"] for config in configs) == ["gumbel", "puct"]
    assert {config["wandb"]["group"] for config in configs} == {parent.name}
    assert all(
        f"search={c['search']['name']}" in j.name
        for c, j in zip(configs, jobs(parent), strict=True)
    )
    assert azero(*command, "budget.iterations=1").out.count("is finished") == 2
    assert azero(*command, "budget.iterations=2").out.count("Resuming after iteration 1") == 2
    assert [row_count(job) for job in jobs(parent)] == [2, 2]
    narrower = [*command[:-1], "search=puct", "budget.iterations=2", f"run_dir={parent}"]
    assert "is finished" in azero(*narrower).out
    assert "holds a sweep" in azero("train", f"run_dir={parent}", status=2).err


def test_job_names_are_safe_and_distinct():
    assert job_name(["seed=0", "boards=['3x3','4x4']"]) == "boards=3x3+4x4_seed=0"
    names = {job_name([f"init_from='{path}'"]) for path in ("../a/b", "../a-b", "x" * 300)}
    assert len(names) == 3 and all("/" not in name and len(name) < 200 for name in names)


def test_parallel_jobs_share_the_cores(tmp_path):
    small = [key for key in SMALL if key != "workers=1"]
    command = [*AZERO, "train", "-m", "hydra/launcher=joblib", *small, "budget.iterations=1"]
    environment = os.environ | {"AZERO_CORES": "2"}
    done = subprocess.run(
        [*command, "seed=0,1", "run_dir=s"], cwd=tmp_path, env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    cores = [
        json_lines(job / "provenance.jsonl")[0]["hardware"]["cores"] for job in jobs(tmp_path / "s")
    ]
    assert cores == [1, 1]


def test_the_slurm_config_runs_in_submitits_local_mode(tmp_path):
    code = """if True:
        import sys, submitit
        from azero.cli.main import run
        real = submitit.AutoExecutor
        submitit.AutoExecutor = lambda cluster, **options: real(cluster="local", **options)
        sys.exit(run(sys.argv[1:]))
    """
    command = ["train", "-m", "hydra/launcher=slurm", *SMALL, "budget.iterations=1", "run_dir=s"]
    done = subprocess.run([AZERO[0], "-c", code, *command], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    launcher = yaml.safe_load((tmp_path / "s/multirun.yaml").read_text())["hydra"]["launcher"]
    assert launcher["max_num_timeout"] == 10 and row_count(jobs(tmp_path / "s")[0]) == 1


def test_the_wandb_sweep_file_names_real_keys_and_a_real_metric(azero, trained):
    sweep = yaml.safe_load((ROOT / "scripts/wandb_sweep.yaml").read_text())
    fixed = [word for word in sweep["command"] if "=" in word]
    tried = [f"{k}={v.get('values', [v.get('min')])[0]}" for k, v in sweep["parameters"].items()]
    assert "experiment: gomoku6" in azero("train", *fixed, *tried, "--cfg", "job").out
    assert sweep["metric"]["name"] in json_lines(trained / "metrics.jsonl")[-1]


def test_an_arena_sweep(azero):
    azero(
        "arena", "-m", "players=[rules,random]", "seed=0,1", "verdict=false", "workers=1", "out=o"
    )
    stored = [json.loads(path.read_text()) for path in sorted(Path("o").glob("*/results.json"))]
    assert [result["settings"]["seed"] for result in stored] == [0, 1]
