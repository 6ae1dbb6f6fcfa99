"""The user's own game, network, loss, optimizer and experiment."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.helpers import EXAMPLES, TINY, assert_same_run, json_lines, results

HEX = ["game._target_=hex.Hex", "boards=[4x4]", "budget.iterations=2"]
OWN = ["net=transformer.Transformer", "loss=transformer.SharpnessLoss", "+net.heads=4"]


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in ("hex", "transformer", "mine"):
        sys.modules.pop(name, None)


def test_a_file_never_causes_an_import(azero):
    azero("train", *TINY, *HEX, *OWN, "run_dir=r")
    for name in ("hex", "transformer"):
        del sys.modules[name]
    assert "add game._target_=hex.Hex" in azero("arena", "players=[r]", status=2).err
    assert "add game._target_=hex.Hex" in azero("train", "run_dir=r", status=2).err
    assert "hex" not in sys.modules
    refused = azero("analyze", "player=r", "game=hex.Hex", status=2)
    assert "add net._target_=transformer.Transformer" in refused.err
    assert "transformer" not in sys.modules
    azero("arena", "players=[r:2]", "game=hex.Hex", OWN[0], "games=2", "workers=1", "out=o")
    assert len(results("o")["matches"]) == 4


def test_each_loss_term_is_logged_and_any_optimizer_resumes(azero):
    sgd = ["optimizer=torch.optim.SGD", "+optimizer.momentum=0.9", "trainer.decay_from=1"]
    command = ["train", *TINY, *OWN, *sgd, "gate=off", "probe.every=0"]
    azero(*command, "budget.iterations=3", "run_dir=whole")
    azero(*command, "budget.iterations=2", "run_dir=parts")
    azero(*command, "budget.iterations=3", "run_dir=parts")
    assert_same_run("whole", "parts")
    row = json_lines("whole/metrics.jsonl")[-1]
    terms = [row[f"loss/{name}"] for name in ("policy", "value", "sharpness")]
    assert min(terms) > 0 and row["loss/total"] == pytest.approx(sum(terms), rel=1e-5)


@pytest.mark.parametrize(
    ("folder", "header", "encoding"),
    [("experiment", "# @package _global_\n", "utf-8-sig"), ("conf/experiment", "", "utf-16")],
)
def test_an_experiment_in_the_working_folder(azero, folder, header, encoding):
    Path(folder).mkdir(parents=True)
    text = header + "boards: [4x4]\ngame: {_target_: hex.Hex}\nbudget: {iterations: 1}\n"
    Path(folder, "mine.yaml").write_text(text, encoding, newline="\r\n")
    out = azero("train", *TINY, "experiment=mine").out
    assert "hex.Hex 4x4" in out and "Budget: 1 iteration\n" in out and "runs/mine-" in out


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("game=mine.Stuck", "no legal move"),
        ("game=mine.Flat", "cannot be built"),
        ("net=mine.Flat", "its logits is missing"),
        ("loss=mine.Nameless", "dict of scalar tensors"),
    ],
)
def test_mistakes_in_own_code_are_explained(azero, override, message):
    Path("mine.py").write_text(
        "import torch\nfrom hex import Hex\n"
        "class Stuck(Hex):\n    def result(self, state): return None\n"
        "class Flat(torch.nn.Flatten):\n    def __init__(self, planes, game): super().__init__()\n"
        "class Nameless:\n    def __call__(self, outputs, batch): return outputs['value'].sum()\n"
    )
    assert message in azero("train", *TINY, "boards=[3x3]", override, status=2).err


@pytest.mark.parametrize(("toy", "value"), [("Hexapawn", -1), ("Pile", 1)])
def test_toy_games_train_to_their_known_values(azero, toy, value):
    game = f"game=tests.toys.{toy}"
    size = ["net.channels=24", "search.simulations=16", "selfplay.games=24", "probe.every=0"]
    size += ["trainer.reuse=5", "selfplay.opening_plies=3"]
    azero(
        "train", *TINY, *size, game, "boards=[3x3]", "budget.iterations=14", "gate=off", "run_dir=r"
    )
    azero("analyze", "player=r:0", game, "out=a.jsonl")
    assert json_lines("a.jsonl")[0]["value"] == pytest.approx(value, abs=0.25)
    azero("arena", "players=[r:0]", "against=[minimax]", game, "games=2", "workers=1", "out=o")
    verdict = results("o")["verdicts"][0]
    assert verdict["as_first" if value > 0 else "as_second"]["beatable"] is False


SURVEYS = """
import types, numpy as np, azero
from hex import Hex

class Good(Hex):
    def survey(self, states):
        plain = azero.Game.survey(self, states)
        return azero.Survey(plain.player, plain.moves, plain.result)

class Lookalike(Hex):
    def survey(self, states):
        return types.SimpleNamespace(**azero.Game.survey(self, states)._asdict())

class Listed(Hex):
    def tactics(self, states):
        return azero.Survey(*(part.tolist() for part in self.survey(states)))

class Misspelt(Hex):
    def heuristics(self, state):
        return 0
"""


def test_a_survey_of_ones_own_has_a_public_class(azero):
    Path("mine.py").write_text(SURVEYS)
    ask = "analyze", "player=mcts:4", "board=3x3"
    assert "best line" in azero(*ask, "game=mine.Good").out
    for name in ("Lookalike", "Listed"):
        assert "must return azero.Survey(" in azero(*ask, f"game=mine.{name}", status=2).err
    train = "train", *TINY, "boards=[3x3]", "budget.iterations=1", "gate=off", "probe.every=0"
    assert "Did you mean heuristic?" in azero(*train, "game=mine.Misspelt").err


AGENT = """
import numpy as np, azero

class Nth(azero.Agent):
    def __init__(self, index=0):
        self.index = index

    def act(self, game, states, rng, history=None):
        return [np.flatnonzero(game.legal(state))[self.index] for state in states]
"""


def test_an_agent_of_ones_own_is_a_player_and_no_file_imports_it(azero):
    Path("mine.py").write_text(AGENT)
    players = "players=[mine.Nth,mine.Nth:index=-1]", "opening_plies=0", "verdict=false"
    azero("arena", *players, "games=2", "workers=1", "out=o")
    moves = [game["moves"] for game in json_lines("o/games.jsonl")]
    assert moves == ["a3 c1 b3 b1 c3", "c1 a3 b1 b3 a1"]
    command = ["train", *TINY, "gate=off", "budget.iterations=1", "run_dir=r"]
    azero(*command, "probe.opponents=[mine.Nth]")
    assert "probe/3x3k3/mine.Nth" in json_lines("r/metrics.jsonl")[0]
    del sys.modules["mine"]
    assert "probe.opponents=[mine.Nth]" in azero(*command, status=2).err
    assert "mine" not in sys.modules
    assert "Derive it from azero.Agent" in azero("analyze", "player=hex.Hex", status=2).err
    assert "is unknown" in azero("analyze", "player=runs.old", status=2).err


def test_an_unknown_game_lists_every_way_to_name_one(azero):
    error = azero("train", "game=shogi", status=2).err
    assert "openspiel:NAME" in error and "module.Class" in error
