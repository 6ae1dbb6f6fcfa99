"""One override changes one thing, and a run shows what it really uses."""

import re
from pathlib import Path

import pytest
import yaml

from azero.base.catalog import RULES
from azero.base.settings import flatten
from tests.helpers import TINY, settled

SUBJECTS = ["", "game=connect4", "game=othello", "game=go", "experiment=othello8", "experiment=go9"]
CHOICES = [
    *((f"search={rule}", "search.name") for rule in RULES),
    ("search=azero.Puct", "search._target_"),
    ("optimizer.name=adamw", "optimizer.name"),
    ("optimizer.name=muon", "optimizer.name"),
    ("optimizer=torch.optim.SGD", "optimizer._target_"),
    ("net._target_=azero.ResidualNet", "net._target_"),
    ("net=tests.net.networks.Trunk", "net._target_"),
    ("net.extra_heads=[wdl]", "net.extra_heads"),
]


@pytest.mark.parametrize("subject", SUBJECTS)
def test_a_choice_of_rule_optimizer_or_network_changes_no_other_setting(subject):
    usual = settled(f"{subject} device=cpu").flat()
    for choice, key in CHOICES:
        chosen = settled(f"{subject} device=cpu {choice}").flat()
        changed = {name for name in usual | chosen if usual.get(name) != chosen.get(name)}
        assert changed <= {key}, choice
        assert choice.partition("=")[2].strip("[]") in str(chosen[key])


@pytest.mark.parametrize("subject", ["game=othello boards=[6x6]", "learner=q_learning"])
def test_cfg_shows_the_settings_that_the_run_then_stores(azero, subject):
    command = ["train", *subject.split(), "budget.iterations=1", "run_dir=r", "workers=1"]
    command += ["gate=off", "probe.every=0", "summary_games=0", "wandb.mode=disabled"]
    shown = flatten(yaml.safe_load(azero(*command, "--cfg", "job").out))
    azero(*command)
    stored = flatten(yaml.safe_load(Path("r/config.yaml").read_text()))
    assert {key for key in shown | stored if shown.get(key) != stored.get(key)} <= {"boards"}


def test_a_run_lists_what_followed_and_not_what_was_given(azero):
    out = azero("train", *TINY, "game=othello", "budget.iterations=1", "gate=off", "run_dir=r").out
    from_game = re.search("From the game: (.*)", out)[1]
    assert "net.final_count=true" in from_game and "boards=[8x8]" in from_game
    assert "selfplay.evaluator=" in re.search("From the machine: (.*)", out)[1]
    assert "probe.games" not in from_game and "selfplay.jobs" not in out
    assert "final_count: true  # from the game" in Path("r/config.yaml").read_text()


def test_help_shows_the_values_of_the_chosen_game(azero):
    assert "net.final_count=true  (from the game)" in azero("train", "game=othello", "--help").out
    assert "net.final_count=false" in azero("train", "game=hex", "--help").out


def test_a_file_may_leave_a_key_for_the_command_line(azero):
    Path("experiment").mkdir()
    Path("experiment/mine.yaml").write_text("boards: [3x3]\nseed: ???\n")
    assert "Add seed=VALUE" in azero("train", "experiment=mine", "--cfg", "job", status=2).err
    assert "seed: 4" in azero("train", "experiment=mine", "seed=4", "--cfg", "job").out
