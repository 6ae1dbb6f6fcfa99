"""Whatever goes wrong, the arena keeps its games and spares other files."""

import errno
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import azero as api
from azero.base import files
from azero.net.checkpoint import Checkpoint, Description
from azero.net.networks import new_network, weights_of
from azero.net.settings import NetConfig
from tests.helpers import ROOT, fresh_checkpoint, game_of, json_lines, results

QUICK = ["verdict=false", "workers=1", "out=o"]
MATCH = ["arena", "players=[rules,random]", "games=4", *QUICK]
OWN = """
import sys
import azero
from azero.games.in_a_row.rules import InARow
from azero.net.resnet import ResidualNet

class Tiring(InARow):
    name, batches = "Tiring", 0

    def rule_moves(self, states):
        Tiring.batches += len(states) > 20
        if Tiring.batches > 12:
            {failure}
        return super().rule_moves(states)

class One(ResidualNet): ...
class Two(ResidualNet): ...
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize(("name", "failure"), [("raising", "1 / 0"), ("exiting", "sys.exit(3)")])
def test_a_failure_in_the_users_game_keeps_the_games_so_far(azero, name, failure):
    Path(f"{name}_game.py").write_text(OWN.format(failure=failure))
    own = [f"game={name}_game.Tiring", "boards=[3x3]", "games=400"]
    err = azero(*MATCH, *own, status=2).err
    stored = results("o")
    assert f"{name}_game.py, line 13" in err and "line 13" in stored["error"]
    assert 50 <= stored["matches"][0]["games"] == len(json_lines("o/games.jsonl")) < 400


def test_two_custom_networks_meet_once_both_are_trusted(azero):
    Path("two_nets.py").write_text(OWN.format(failure="pass"))
    game = game_of("3x3")
    for name in ("One", "Two"):
        net = NetConfig.parse({"_target_": f"two_nets.{name}", "blocks": 1, "channels": 4})
        about = fresh_checkpoint(game).about.model_copy(update={"network": net})
        Checkpoint(about, weights_of(new_network(net, game, 0))).save(Path(f"{name}.safetensors"))
    command, trust = (
        ["arena", "players=[*.safetensors:0]", *QUICK],
        "trust=[two_nets.One,two_nets.Two]",
    )
    assert trust in azero(*command, status=2).err
    azero(*command, trust)
    assert {rating["label"] for rating in results("o")["ratings"]} == {"One", "Two"}


def test_a_checkpoint_that_learned_from_records_says_so(azero):
    fresh = fresh_checkpoint(game_of("3x3"))
    about = Description.parse(fresh.about.model_dump() | {"records": ["games.jsonl"]})
    replace(fresh, about=about).save(Path("t.safetensors"))
    out = azero("arena", "players=[t.safetensors:0,rules]", "games=2", *QUICK).out
    assert "Learned from game records, not from self-play alone: t.safetensors:0." in out
    assert results("o")["matches"][0]["from_records"] == [True, False]


@pytest.mark.parametrize(
    "name", ["results.json", "results.csv", "ratings.csv", "games.jsonl", "games.sgf"]
)
def test_another_file_of_the_same_name_is_never_replaced(azero, name):
    Path("o").mkdir()
    Path("o", name).write_text("my thesis")
    assert name in azero(*MATCH, status=2).err and contents("o") == {name: b"my thesis"}


@pytest.mark.parametrize("stored", ["release1/arena", "format2/arena"])
def test_a_stored_arena_opens_and_is_replaced_as_a_whole(azero, stored):
    shutil.copytree(ROOT / "tests/fixtures" / stored, "o")
    old = results("o")["matches"][0]
    assert api.play_match("rules", "random", board="3x3", openings="o").games == 100
    azero(*MATCH)
    assert old.keys() <= results("o")["matches"][0].keys() and not Path("o/games.sgf").exists()
    assert len(json_lines("o/games.jsonl")) == 4


def test_a_full_disk_leaves_the_earlier_tournament_whole(azero, monkeypatch):
    azero(*MATCH)
    before, write = contents("o"), files._write

    def fill_up(path, content):
        if "results.json" in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    monkeypatch.setattr(files, "_write", fill_up)
    assert "No space left" in azero(*MATCH, "seed=1", status=1).err
    assert contents("o") == before


def test_networks_that_cannot_fit_are_refused_before_they_are_built(azero, monkeypatch):
    monkeypatch.setattr("azero.arena.tournament.memory_bytes", lambda: 4 * 10**9)
    monkeypatch.setattr("azero.net.networks.new_network", None)
    huge = ["players=[untrained:2,rules]", "net.blocks=40", "net.channels=512", "device=cpu"]
    assert "this machine has 4.0 GB" in azero("arena", *huge, *QUICK, status=2).err


def test_games_that_go_on_for_ever_are_stopped_as_draws(azero, monkeypatch):
    monkeypatch.setattr("azero.games.rules.GameRules.drawn_after", 4)
    assert "stopped as draws" in azero(*MATCH).out
    assert results("o")["matches"][0]["draws"] == 4
    assert {game["result"] for game in json_lines("o/games.jsonl")} == {0}
