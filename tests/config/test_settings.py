"""Every setting is honoured, or named in a warning or a refusal."""

import shlex
import sys
from pathlib import Path

import pytest
import yaml

import azero as api
from azero.base import catalog
from azero.base.errors import InputError
from azero.base.settings import flatten
from azero.cli.train import COMMAND
from azero.config.resuming import for_resumed_run, to_repeat
from tests.helpers import AlphaZeroRun

BASELINE = """
boards: [4x4]
budget: {minutes: 3}
gate: {enabled: false}
selfplay: {opening_plies: 4, _target_: my.Play, size: 3}
"""


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    Path(name).write_text(text)


def shown(azero, command, *more):
    return flatten(yaml.safe_load(azero(*shlex.split(command), *more, "--cfg", "job").out))


def asked(overrides):
    return COMMAND.check(COMMAND.read(overrides.split())).flat()


def picked(settings, expected):
    return {key: settings.get(key, "absent") for key in expected}


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("search._target_=a.R +search.c=2", {"search._target_": "a.R", "search.c": 2}),
        ("search=a.R +search.c=2", {"search._target_": "a.R", "search.c": 2}),
        ("selfplay=a:P targets=a.T", {"selfplay._target_": "a.P", "targets._target_": "a.T"}),
        ("replay._target_=a.R +replay.alpha=0.5", {"replay.alpha": 0.5}),
        ("learner=a.L +learner.lr=0.1", {"learner": "a.L", "learner_arguments.lr": 0.1}),
        ("learner._target_=a.L", {"learner": "a.L"}),
        ("callbacks=a.C +callbacks.n=2", {"callbacks": [{"_target_": "a.C", "n": 2}]}),
        (
            "callbacks=[a.C,{_target_:a.D,k:1}] +callbacks.D.n=2 +callbacks.0.n=3",
            {"callbacks": [{"_target_": "a.C", "n": 3}, {"_target_": "a.D", "k": 1, "n": 2}]},
        ),
        ("+experiment=gomoku8 +seed=2", {"boards": ["8x8k5"], "seed": 2}),
        ("experiment=connect4 ~loss.value_weight", {"loss.value_weight": 1, "net.blocks": 3}),
        ("experiment=sizes boards.1=4x3", {"boards": ["3x3", "4x3", "5x5k4", "6x6k4", "8x8k5"]}),
        ("run_dir=${hydra:job.name}-${seed}", {"run_dir": "train-0"}),
        ("run_dir=${hydra:runtime.choices.search} search=puct", {"run_dir": "puct"}),
        ("hydra.run.dir=a=b/${seed}", {"run_dir": "a=b/0"}),
        ("hydra.run.dir=a run_dir=${hydra:runtime.output_dir}/b", {"run_dir": "a/b"}),
        ("hydra.run.dir=. hydra.output_subdir=null", {"run_dir": None}),
    ],
)
def test_overrides(azero, overrides, expected):
    assert picked(shown(azero, f"train {overrides}"), expected) == expected


PLAIN = {"recipe": "alphazero", "search.solver": False, "selfplay.opening_plies": 0}


@pytest.mark.parametrize(
    ("text", "overrides", "expected"),
    [
        ("net.blocks: 3\nnet: {channels: 8}", "", {"net.blocks": 3, "net.channels": 8}),
        ("gate: off\nsearch: puct", "", {"gate.enabled": False, "search.name": "puct"}),
        ("search: puct\nsearch.c_puct: 3", "", {"search.name": "puct", "search.c_puct": 3}),
        ("search: puct", "search=gumbel", {"search.name": "gumbel"}),
        ("game: othello\nlearner: ppo", "", {"game.name": "othello", "checkpoints.every": 5}),
        ("recipe: alphazero", "", PLAIN),
        ("defaults:\n- override /recipe: alphazero", "", PLAIN),
        ("defaults:\n- /recipe: alphazero\n- _self_", "", PLAIN),
        ("recipe: alphazero\nnet: {features: true}", "", PLAIN | {"net.features": True}),
        ("recipe: alphazero", "recipe=default", {"recipe": "default", "search.solver": True}),
        ("defaults: [baseline]\nseed: 1", "", {"experiment": "mine", "boards": ["4x4"], "seed": 1}),
        ("defaults: [/experiment/baseline, _self_]\nboards: [5x5]", "", {"boards": ["5x5"]}),
        ("defaults:\n- /experiment: baseline", "", {"boards": ["4x4"]}),
        ("defaults: [connect4]\ngame: othello", "", {"game.name": "othello", "net.blocks": 3}),
        ("defaults: [baseline]\nrecipe: alphazero", "", PLAIN),
        ("defaults: [baseline]\ngate: strict", "", {"gate.enabled": True}),
        ("defaults: [baseline]", "+selfplay.size=4", {"selfplay.size": 4}),
        ("defaults: [baseline]", "selfplay._target_=null", {"selfplay.size": "absent"}),
        ("search: {_target_: a.R, c: 1}", "search=puct", {"search._target_": None}),
        ("learner: {_target_: a.L, n: 1}", "learner.n=2", {"learner_arguments.n": 2}),
        ("learner: a.L\nlearner.n: 1", "learner=ppo", {"learner_arguments.n": "absent"}),
        ("callbacks: [a.C]", "+callbacks.n=1", {"callbacks": [{"_target_": "a.C", "n": 1}]}),
        ("replay: a.R\nrun_dir: r${seed}", "seed=4", {"replay._target_": "a.R", "run_dir": "r4"}),
    ],
)
def test_experiment_files(azero, text, overrides, expected):
    write("experiment/baseline.yaml", BASELINE)
    write("experiment/mine.yaml", text)
    settings = shown(azero, f"train experiment=mine {overrides}")
    assert picked(settings, expected) == expected
    if not overrides:
        assert flatten(api.load_experiment("mine").to_dict()) == asked("experiment=mine")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("net.blocks: 3\nnet: {blocks: 4}", "sets net.blocks twice"),
        ("net: {blocs: 4}", "Did you mean net.blocks?"),
        ("recipe: alphazer", "Did you mean alphazero?"),
        ("defaults: [basline]", "unknown experiment basline"),
        ("defaults: [mine]", "inherits from itself"),
        ("seed: ${sed}", "sed"),
        ("seed: ???", "seed"),
        ("callbacks: [{n: 1}]", "its _target_"),
        ("learner.lr: 1", "your own learner"),
        ("callbacks: [a.B, a.C]\ncallbacks.n: 1", "which of 2 callbacks"),
    ],
)
def test_a_bad_experiment_file(azero, text, message):
    write("experiment/mine.yaml", text)
    assert message in azero("train", "experiment=mine", status=2).err
    with pytest.raises(InputError):
        api.load_experiment("mine")


@pytest.mark.parametrize("place", ["experiment", "conf/experiment"])
def test_the_users_file_beats_the_shipped_one_of_its_name(azero, place):
    write(f"{place}/gomoku8.yaml", "boards: [9x9k5]")
    settings = shown(azero, "train experiment=gomoku8")
    assert (settings["boards"], settings["budget.minutes"]) == (["9x9k5"], 10)


@pytest.mark.parametrize(
    ("command", "key"),
    [
        ("train", "search.c_puct=1.5"),
        ("train search=puct", "search.candidates=4"),
        ("train", "search.sample_plies=3"),
        ("train learner=reinforce", "net._target_=a.Net"),
        ("train learner=q_learning", "selfplay.games=4"),
        ("train", "ppo.lr=0.1"),
        ("train schedule.lr=[0.1,0]", "optimizer.lr=0.1"),
        ("train schedule.simulations=[2,4]", "search.simulations=8"),
        ("train", "selfplay.resign_check=0.5"),
        ("train", "warmup.epochs=2"),
        ("train boards=[9x9k5]", "budget.until_perfect=true"),
        ("arena players=[rules] openings=book.txt", "opening_plies=4"),
        ("train gate=off", "gate.max_pairs=4"),
        ("train probe.every=0", "probe.games=4"),
        ("train net=torch.nn.Identity", "net.blocks=3"),
        ("train", "hydra.job.chdir=true"),
        ("train", "hydra.sweep.dir=a"),
        ("train", "hydra/launcher=joblib"),
        ("train run_dir=a", "hydra.run.dir=b"),
        ("bench", "optimizer.lr=0.1"),
        ("arena players=[gomoku8]", "search.c_scale=1"),
        ("arena players=[gomoku8]", "net.blocks=3"),
        ("arena players=[rules,mcts:9]", "search.solver=false"),
        ("arena players=[rules,random]", "wandb.project=a"),
        ("analyze player=gomoku8", "engine.turn_ms=5"),
        ("play", "port=1"),
    ],
)
def test_a_key_without_effect_is_named(azero, command, key):
    warned = azero(*command.split(), key, "--cfg").err
    assert key.partition("=")[0].replace("/", ".") in warned and "has no effect" in warned


@pytest.mark.parametrize(
    "command",
    [
        "train experiment=connect4 recipe=alphazero search.c_puct=2 search.sample_plies=3",
        "train experiment=gomoku8 learner=ppo",
        "train selfplay.temperature=1 search.sample_plies=3",
        "train search=a.Rule search.c_puct=2",
        "train learner=a.Learner optimizer.lr=0.1",
        "arena players=[untrained:4,gomoku8:4:search=gumbel] net.blocks=3 search.c_scale=1",
    ],
)
def test_keys_with_an_effect_and_shipped_ones_draw_no_warning(azero, command):
    assert not azero(*command.split(), "--cfg").err


def test_more_places_for_files(azero):
    write("more/experiment/far.yaml", "# @package _global_\nseed: 8")
    for place in ("--config-dir=more", "hydra.searchpath=[file://more]"):
        assert shown(azero, "train experiment=far", place)["seed"] == 8


def test_a_files_keys_without_effect_are_named(azero):
    write("experiment/mine.yaml", "search.c_puct: 2\nnet.blocks: 9\ninit_from: gomoku8")
    warned = azero("train", "experiment=mine", "--cfg").err
    assert "search.c_puct=2 has no effect" in warned and "net.blocks=9 has no effect" in warned


@pytest.mark.parametrize("command", ["arena", "analyze", "play"])
def test_players_follow_the_recipe(azero, command):
    settings = shown(azero, f"{command} recipe=alphazero search.solver=true")
    assert (settings["search.forced_moves"], settings["search.solver"]) == (False, True)


def test_a_line_in_the_catalogue_makes_a_choice(azero, monkeypatch):
    monkeypatch.setitem(catalog.RULES, "novel", catalog.RULES["puct"])
    assert shown(azero, "train search=novel")["search.name"] == "novel"
    assert "novel" in azero("train", "--help").out


def test_help_shows_the_chosen_learners_keys(azero, monkeypatch):
    default, ppo = (azero("train", *more, "--help").out for more in ([], ["learner=ppo"]))
    assert "\nsearch.simulations=8" in default and "\nppo." not in default
    assert "\noptimizer.lr=0.005" in default and "\nbudget.iterations=null" in default
    assert "\noptimizer.lr=0.008" in azero("train", "experiment=tictactoe", "--help").out
    assert "\nppo.lr=" in ppo and "\nsearch." not in ppo
    write("helped.py", "class Own:\n    def __init__(self, setup, gamma=0.9): ...")
    monkeypatch.delitem(sys.modules, "helped", raising=False)
    assert "\n+learner.gamma=0.9" in azero("train", "learner=helped.Own", "--help").out


@pytest.mark.parametrize("name", ["connect4", "reinforce_classic", "tictactoe"])
def test_python_loads_what_the_command_line_composes(azero, name):
    config = api.load_experiment(name).changed(recipe="alphazero", budget={"iterations": 2})
    overrides = f"experiment={name} recipe=alphazero budget.iterations=2"
    assert flatten(config.to_dict()) == asked(overrides)


def test_an_experiment_that_only_names_the_run_warns(recwarn):
    assert api.TrainConfig(experiment="my_label").to_dict()["experiment"] == "my_label"
    assert not recwarn
    with pytest.warns(UserWarning, match="load_experiment"):
        assert api.TrainConfig(experiment="connect4").to_dict()["game"]["name"] is None


def test_python_takes_classes():
    config = api.TrainConfig(
        search=Path,
        replay={"_target_": Path, "n": 1},
        learner={"_target_": Path, "n": 2},
        callbacks=[Path, {"_target_": Path, "n": 3}],
        gate="off",
    )
    name, keys = f"{Path.__module__}.Path", flatten(config.to_dict())
    assert keys["search._target_"] == keys["replay._target_"] == keys["learner"] == name
    assert (keys["replay.n"], keys["learner_arguments.n"], keys["gate.enabled"]) == (1, 2, False)
    assert keys["callbacks"] == [{"_target_": name}, {"_target_": name, "n": 3}]
    assert config.changed(search="puct").to_dict()["search"]["_target_"] is None


def test_a_stored_learner_or_callback_needs_the_users_word():
    code = {"learner": "a.Learner", "callbacks": ["a.Callback"]}
    arguments = {"learner_arguments": {"n": 1}, "callbacks": [{"_target_": "a.Callback", "n": 2}]}
    stored = AlphaZeroRun.parse(code | arguments | {"device": "cpu"})
    assert to_repeat(stored) == code
    with pytest.raises(InputError, match=r"add learner=a.Learner 'callbacks=\[a.Callback\]'"):
        for_resumed_run(AlphaZeroRun(), stored)
    assert for_resumed_run(AlphaZeroRun.parse(code), stored) == (stored, [])
