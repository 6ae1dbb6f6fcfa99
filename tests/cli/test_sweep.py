import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from azero.base.catalog import RULES
from azero.base.errors import InputError
from azero.cli.sweep import claim_folders, job_name
from tests.helpers import AZERO, ROOT, TINY, json_lines, results, row_count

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
    assert [job.name for job in jobs(parent)] == ["search=gumbel", "search=puct"]
    assert azero(*command, "budget.iterations=1").out.count("is finished") == 2
    assert azero(*command, "budget.iterations=2").out.count("Resuming after iteration 1") == 2
    assert [row_count(job) for job in jobs(parent)] == [2, 2]
    narrower = [*command[:-1], "search=puct", "budget.iterations=2", f"run_dir={parent}"]
    assert "is finished" in azero(*narrower).out
    assert "holds a sweep" in azero("train", f"run_dir={parent}", status=2).err


def swept(azero, *overrides):
    return list(yaml.safe_load_all(azero("train", *overrides, "--cfg", "job").out))


def test_hydras_ways_to_list_values(azero):
    rules = [job["search"]["name"] for job in swept(azero, "-m", "search=glob(*)")]
    assert rules == sorted(RULES)
    boards = [job["boards"] for job in swept(azero, "-m", "boards=choice(3x3,[4x4,5x5])")]
    assert boards == [["3x3"], ["4x4", "5x5"]]
    mixed = swept(azero, "-m", "search=puct,a.Rule", "gate=on,off", "seed=${hydra:job.num}")
    assert [(job["search"]["_target_"], job["gate"]["enabled"], job["seed"]) for job in mixed] == [
        *((None, True, 0), (None, False, 1), ("a.Rule", True, 2), ("a.Rule", False, 3))
    ]


def test_a_file_may_ask_for_the_sweep(azero):
    Path("experiment").mkdir()
    Path("experiment/seeds.yaml").write_text(
        "hydra:\n  mode: MULTIRUN\n  sweeper:\n    params:\n      seed: 1,2\n      net.blocks: 3,4"
    )
    found = [(job["seed"], job["net"]["blocks"]) for job in swept(azero, "experiment=seeds")]
    assert found == [(1, 3), (1, 4), (2, 3), (2, 4)]
    out = azero("train", "experiment=seeds", *SMALL, "budget.iterations=1", "hydra.sweep.dir=s").out
    assert "Job 2 of 2" in out and [job.name for job in jobs("s")] == ["seed=1", "seed=2"]


MATCH = ["arena", "players=[rules,random]", "games=2", "verdict=false", "workers=1"]


def folders(parent):
    return sorted(path.parent.name for path in Path(parent).glob("*/results.json"))


def test_another_sweep_in_the_same_folder_keeps_apart(azero):
    azero(*MATCH, "-m", "seed=0,1", "out=o")
    azero(*MATCH, "-m", "seed=1,2", "out=o")
    assert folders("o") == ["seed=0", "seed=1", "seed=2"]
    azero(*MATCH, "-m", "seed=0,1", "opening_plies=0", "out=o")
    assert len(folders("o")) == 5 and results("o/seed=0")["settings"]["opening_plies"] == 2
    older = "games=2_players=rules+random_seed=0_verdict=False"
    Path("older", older).mkdir(parents=True)
    azero(*MATCH, "-m", "seed=0,1", "out=older")
    assert folders("older") == [older, "seed=1"]


def test_jobs_find_the_folders_of_an_older_sweep(tmp_path):
    (tmp_path / "seed=0_net.blocks=1").mkdir()
    names = [("seed=0_net.blocks=1", "seed=0"), ("seed=1_net.blocks=1", "seed=1")]
    assert [own.name for own in claim_folders(tmp_path, names)] == [names[0][0], "seed=1"]
    (tmp_path / "jobs.json").write_text('{"format_version": 1, "jobs": {"a=1_b=2": "a=1"}}')
    assert claim_folders(tmp_path, [("a=1_b=2", "b=2")]) == [tmp_path / "a=1"]
    (tmp_path / "jobs.json").write_text('{"format_version": 1, "jobs": {"a": "../b"}}')
    with pytest.raises(InputError, match="damaged"):
        claim_folders(tmp_path, names)


def test_hydras_folders_and_callbacks(azero):
    Path("noting.py").write_text(
        "from hydra.experimental.callback import Callback\n"
        "class Note(Callback):\n"
        "    def on_job_end(self, config, **more):\n"
        "        open(config.hydra.runtime.output_dir + '/noted', 'w').close()\n"
    )
    note = "+hydra.callbacks.note._target_=noting.Note"
    azero(*MATCH, note, "hydra.run.dir=one/${seed}")
    azero(*MATCH, note, "-m", "seed=3,4", "hydra.sweep.dir=two", "hydra.sweep.subdir=s${seed}")
    azero(*MATCH, note, "-m", "seed=5,6", "out=three/${seed}")
    azero(*MATCH, "-m", "seed=7,8", "opening_plies=0,1", "out=four/${seed}")
    assert folders("four/8") == ["opening_plies=0_seed=8", "opening_plies=1_seed=8"]
    for folder in ("one/0", "two/s3", "two/s4", "three/5", "three/6"):
        assert results(folder)["settings"]["seed"] == int(folder[-1])
        assert Path(folder, "noted").exists()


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
    done = subprocess.run([sys.executable, "-c", code, *command], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    launcher = yaml.safe_load((tmp_path / "s/multirun.yaml").read_text())["hydra"]["launcher"]
    assert launcher["max_num_timeout"] == 10 and row_count(jobs(tmp_path / "s")[0]) == 1


def test_the_wandb_sweep_file_names_real_keys_and_a_real_metric(azero, trained):
    sweep = yaml.safe_load((ROOT / "docs/examples/wandb_sweep.yaml").read_text())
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
