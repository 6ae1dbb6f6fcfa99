"""A script without a main guard, whose own classes run in the workers."""

import subprocess
import sys

from tests.helpers import json_lines

SCRIPT = """
import os, pathlib, torch, azero
print("the script starts")

class Net(torch.nn.Module):
    def __init__(self, planes, game):
        super().__init__()
        self.layer = torch.nn.Linear(planes * 9, 10)
    def forward(self, planes):
        pathlib.Path(f"net-{os.getpid()}").touch()
        out = self.layer(planes.flatten(1))
        return {"logits": out[:, :9], "value": out[:, 9].tanh()}

class Broken(azero.Agent):
    def act(self, game, states, rng, history=None):
        return 1 // 0

azero.train(azero.TrainConfig(
    net=Net, workers=2, device="cpu", run_dir="r", gate="off", summary_games=0, probe={"every": 0},
    budget={"iterations": 2}, search={"simulations": 4}, wandb={"mode": "disabled"},
    selfplay={"jobs": 2, "games": 8, "moves": 4, "evaluator": "torch"}, trainer={"batch_size": 32},
))
try:
    azero.play_match(Broken(), "random", games=2, workers=2)
except azero.InputError as error:
    print(error, error.__cause__)
"""


def test_a_scripts_classes_run_in_the_workers(tmp_path):
    (tmp_path / "study.py").write_text(SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([sys.executable, "study.py"], cwd=tmp_path, **pipes) as script:
        printed = script.communicate()[0]
    assert script.returncode == 0 and printed.count("the script starts") == 1, printed
    assert len(json_lines(tmp_path / "r" / "metrics.jsonl")) == 2
    assert len({path.name for path in tmp_path.glob("net-*")} - {f"net-{script.pid}"}) == 2
    assert "Broken.act failed: ZeroDivisionError" in printed and "(study.py, line 16)" in printed
    assert "Traceback" in printed  # as text, so it came from a worker
