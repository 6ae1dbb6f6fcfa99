"""Where actions take effect, and the policy that starts from that."""

import re

import numpy as np
import pytest

from azero.games.footprints import footprints
from azero.games.openspiel.rules import OpenSpiel
from azero.net.checkpoint import Checkpoint
from tests.helpers import TINY, game_of, settled


def cells_of(footprint):
    return set(np.flatnonzero(np.linalg.norm(footprint, axis=0) > 0.3).tolist())


def test_a_stone_leaves_its_print_on_its_own_cell():
    prints = footprints(game_of("5x4k4"), features=False, depth=8)
    assert [cells_of(footprint) for footprint in prints] == [{cell} for cell in range(20)]
    own_cells = prints[np.arange(20), :, np.arange(20)]
    assert abs(own_cells - own_cells[0]).max() < 0.1


def test_a_move_leaves_its_print_on_the_cells_that_its_name_gives():
    game = OpenSpiel("clobber")
    prints = footprints(game, features=True, depth=8)
    state = game.start()
    for action in np.flatnonzero(game.legal(state)).tolist():
        squares = re.findall(r"([a-f])(\d)", game.move_name_in(state, action))
        named = {(5 - int(row)) * 6 + "abcdef".index(column) for column, row in squares}
        assert len(named) == 2 and cells_of(prints[action]) == named
    assert not prints[0].any()  # it would leave the board


def test_only_a_grid_whose_actions_are_no_cells_gets_them():
    games = {"openspiel:clobber": True, "openspiel:mancala": False, "othello": False}
    assert {name: settled(f"game={name}").net.footprints for name in games} == games


@pytest.mark.parametrize("wanted", [True, False])
def test_a_run_starts_from_them_and_its_network_opens_again(azero, tmp_path, wanted):
    keys = "game=openspiel:clobber", f"net.footprints={wanted}", "gate=off", "probe.every=0"
    azero("train", *TINY, *keys, "budget.iterations=1", "run_dir=run")
    weights = Checkpoint.load(tmp_path / "run").weights
    assert ("dense_policy.rows" in weights) == wanted
    if wanted:
        prints = footprints(OpenSpiel("clobber"), features=True, depth=8)
        assert np.corrcoef(weights["dense_policy.rows"], prints.ravel())[0, 1] > 0.99
    assert "random" in azero("arena", "players=[run:2,random]", "games=2", "workers=1").out
