"""Bad input exits 2 with a short message. Awkward input that is good just works."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from azero.agents.spec import read_spec
from azero.base import shell
from azero.base.files import user_path
from azero.cli.main import COMMANDS
from azero.run import train
from tests.helpers import ROOT, TINY, AlphaZeroRun, results


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("trian", "Did you mean train?"),
        ("train serach.simulations=3", "Did you mean search.simulations?"),
        ("train simulations=3", "Did you mean search.simulations?"),
        ("train +typo=1", "unknown key typo"),
        ("train +net.blocs=1", "Did you mean net.blocks?"),
        ("train +budget.hours=1", "unknown key budget.hours"),
        ("train experiment=gomoku9", "unknown experiment gomoku9"),
        ("train search=best", "Choose from gumbel, puct"),
        ("train boards=[3x3k5]", "a line of 5 does not fit"),
        ("train boards=[900x900]", "a side is at most 26"),
        ("train boards=[3x3,3x3k3]", "listed twice"),
        ("train boards=[3x3, 4x4]", "closing bracket"),
        ("train game=othello boards=[5x5]", "sides of 4, 6, 8 or 10"),
        ("train search.simulations=-1", "search.simulations=-1: it should be greater"),
        ("train budget.minutes=-5", "budget.minutes=-5"),
        ("train budget.minutes=nan", "budget.minutes=nan"),
        ("train budget=5", "group of settings"),
        ("train workers=0", "workers=0"),
        ("train net.channels=wide", "valid integer"),
        ("train seed=0,1", "add -m"),
        ("train --seed 1", "no flag --seed"),
        ("train gomoku6", "key=value"),
        ("train device=tpu", "auto, cpu, mps"),
        ("train device=cuda:99", "not available"),
        ("train init_from=~typo/x", "~typo/x does not exist"),
        (f"train run_dir={'x' * 300}", "too long"),
        ("train init_from=gone", "gone does not exist"),
        ("train game=no.Such boards=[3x3]", "cannot load _target_=no.Such"),
        ("train net=no.Such", "cannot load _target_=no.Such"),
        ("train probe.opponents=[nobody]", "'nobody' is unknown"),
        ("train learner=q_learning boards=[3x3,4x4]", "one board"),
        ("train -m seed=0,-1", "seed=-1"),
        ("train -m seed=1,1", "would share the folder"),
        ("train -m seed=0,1 hydra.sweep.subdir=${experiment}", "would share the folder"),
        ("train -m seed=range(5000)", "1 to 1000 jobs"),
        ("train -m seed=interval(0,1)", "cannot sweep"),
        ("train learner.lr=1", "starts with a +"),
        ("train hydra.typo=1", "hydra.typo"),
        ("bench -m seed=0,1", "no flag -m"),
        ("train -m boards=[3x3],[3x3k9]", "does not fit"),
        ("arena", "name some players"),
        ("arena experiment=gomoku8", "unknown key experiment"),
        ("arena players=[gone.safetensors,random]", "no checkpoint or run folder exists"),
        ("arena players=[minmax]", "Did you mean minimax?"),
        ("arena players=[mcts:-3]", "whole number from 1"),
        ("arena players=[.]", "has no best.safetensors"),
        ("arena players=[rules] games=-4", "games=-4"),
        ("arena players=[rules] games=999999", "over the limit"),
        ("arena players=[rules] opening_plies=9", "Lower opening_plies"),
        ("arena players=[rules] ladder=true", "needs run folders"),
        ("analyze", "name the player"),
        ("analyze player=rules position=d4", "move 1, 'd4'"),
        ("analyze player=rules positions=gone.txt", "cannot read gone.txt"),
        ("report", "no run under runs/"),
        ("report runs=[gone]", "holds no run"),
    ],
)
def test_bad_input(azero, tmp_path, command, message):
    result = azero(*command.split(), status=2)
    assert message in result.err and len(result.err) < 400
    assert [path.name for path in tmp_path.rglob("*")] in ([], ["runs"])


def test_a_damaged_checkpoint(azero, trained):
    Path("cut.safetensors").write_bytes((trained / "best.safetensors").read_bytes()[:-50])
    for command in ("arena players=[{}]", "analyze player={}:0", "train init_from={}"):
        result = azero(*command.format("cut.safetensors").split(), status=2)
        assert "cut.safetensors is damaged" in result.err


@pytest.mark.parametrize(
    "name", ["lr=0.1 (é) [x]", "7,7", "007", "it's a:b", "back\\slash", "~/run"]
)
def test_awkward_paths_and_the_suggested_commands(azero, monkeypatch, tmp_path, name):
    monkeypatch.setenv("HOME", str(tmp_path))
    out = azero("train", *TINY, "budget.iterations=1", "probe.every=0", f"run_dir={name}").out
    folder = Path(name).expanduser()
    assert (folder / "best.safetensors").exists()
    arena, analyze, play = (
        shlex.split(line)[1:] for line in out.split("Try next:\n")[1].splitlines()
    )
    azero(*arena, "games=2", "against=[random]", "verdict=false", "workers=1", f"out={name}/o")
    assert results(folder / "o")["matches"][0]["players"][0] == str(folder)
    assert "best line" in azero(*analyze).out
    assert play == ["play", *analyze[1:]]


AWKWARD = ["rules", "minimax:2", "gomoku8", "null", "~", "${seed}", "a\\${b}", "'q'", '"q"', "it's"]
AWKWARD += ["a b ", "a,b", "[x]", "???", "end\\", "{x}"]


@pytest.mark.parametrize("name", AWKWARD)
def test_printed_commands_name_any_folder(azero, capfd, trained, name):
    folder, config = Path(name), AlphaZeroRun(boards=["3x3"])
    folder.mkdir()
    shutil.copy(trained / "best.safetensors", folder)
    train.say_what_to_try(folder, config)
    train.say_how_to_go_on(folder, config)
    lines = re.findall(r"azero .*", "".join(capfd.readouterr()))
    arena, analyze, _, again = (shlex.split(line)[1:] for line in lines)
    shown = [yaml.safe_load(azero(*words, "--cfg").out) for words in (arena, analyze, again)]
    for spec in (*shown[0]["players"], shown[1]["player"]):
        assert folder.resolve() in (read_spec(spec).path.resolve() / "x").parents
    assert user_path(shown[2]["run_dir"]).resolve() == folder.resolve()


def test_printed_commands_use_double_quotes_on_windows(monkeypatch):
    monkeypatch.setattr(shell.sys, "platform", "win32")
    words = [shell.override("players", ["C:\\a b", "x,y"]), "player=a b\\", "out=C:\\r"]
    expected = r"""azero arena "players=[C:\a b,'x,y']" "player=a b\\" out=C:\r"""
    assert shell.command("arena", *words) == expected


@pytest.mark.parametrize("command", COMMANDS)
def test_help_lists_keys(azero, command):
    keys = {"train": "budget.minutes", "arena": "opening_plies", "analyze": "positions"}
    keys |= {"engine": "player", "export": "player", "play": "ui", "bench": "seconds"}
    assert f"\n{keys.get(command, 'runs')}=" in azero(command, "--help").out


def test_help_and_baseline_matches_need_no_torch(tmp_path):
    code = """if True:
        import sys
        from azero.cli.main import run
        assert run(["--help"]) == run(["train", "--help"]) == 0
        assert run(["arena", "players=[rules,random]", "workers=1", "verdict=false"]) == 0
        assert "torch" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, capture_output=True)


@pytest.mark.parametrize("experiment", sorted(p.stem for p in ROOT.glob("conf/experiment/*.yaml")))
def test_every_shipped_experiment_runs(azero, experiment):
    small = [key for key in TINY if "jobs" not in key] + ["gate=off", "probe.every=0"]
    out = azero("train", *small, f"experiment={experiment}", "budget.iterations=1").out
    assert "Budget: 1 iteration\n" in out and f"runs/{experiment}-" in out


def test_a_typed_group_beats_the_files(azero):
    assert "enabled: false" in azero("train", "learner=ppo", "--cfg", "job").out
    assert "enabled: true" in azero("train", "learner=ppo", "gate=true", "--cfg", "job").out


def test_a_folder_named_like_a_key_does_not_capture_it(azero):
    for name in ("runs", "boards", "seed", "out"):
        Path(name).mkdir()
    Path("out/config.yaml").write_text("{}")
    assert "- a" in azero("report", "runs=[a]", "out=b", "--cfg").out
    assert "seed: 4" in azero("train", "boards=[4x4]", "seed=4", "--cfg").out
