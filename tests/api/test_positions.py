"""Positions, networks, trees and pictures, as a notebook uses them."""

from xml.etree import ElementTree

import numpy as np
import pytest
import torch

import azero
from azero import Board, InputError, Position
from tests.helpers import EXAMPLES, fresh_checkpoint, game_of
from tests.toys import Hexapawn


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_a_position_knows_its_state_its_moves_and_its_end():
    position = Position("a1b1a2", board="3x3").after("B2")
    assert position.state[:9].tolist() == [0, 0, 0, 1, 2, 0, 1, 2, 0]
    assert (position.moves, position.to_move) == (["a1", "b1", "a2", "b2"], 0)
    assert position.legal == {"a3": 0, "b3": 1, "c3": 2, "c2": 5, "c1": 8}
    assert (position.result, position.after("a3").result, position.after("a3").legal) == (
        None,
        1,
        {},
    )
    with pytest.raises(InputError, match="'a1': a1 is taken"):
        position.after("a1")


def test_a_player_takes_any_form_of_position_on_its_own_board():
    player = azero.load_player("minimax", game="othello", board="4x4")
    assert player.move("a2a3c4a1c1b1d2d3") == "d4"
    assert player.move(Position("a2 a3 c4 a1", game="othello", board="4x4")) == "pass"
    assert azero.load_player("minimax").move("x,x,b,o,o,b,b,b,b") == "c3"
    with pytest.raises(InputError, match="one of in_a_row on 3x3k3, not of othello"):
        player.move(Position())


def test_files_are_read_on_the_boards_that_they_name(tmp_path):
    (tmp_path / "g.pgn").write_text('[Result "40-24"]\n1. F5 D6')
    positions = azero.read_positions(tmp_path / "g.pgn", every_move=True)
    assert [position.moves for position in positions] == [[], ["f5"], ["f5", "d6"]]
    assert (positions[0].game.name, positions[0].result, positions[0].outcome) == (
        "othello",
        None,
        1,
    )
    assert all(position.best_moves for position in azero.read_positions(EXAMPLES / "positions.csv"))


@pytest.mark.parametrize("features", [True, False])
def test_the_module_on_the_planes_gives_what_plays(features):
    player = azero.load_player("untrained:0", board="4x3k3", net={"features": features})
    position, view = player.position("a1 b2"), player.evaluate("a1 b2")
    outputs = azero.load_network(player)(torch.from_numpy(position.planes)[None])
    policy = outputs["logits"][0, list(position.legal.values())].softmax(0).tolist()
    assert dict(zip(position.legal, policy, strict=True)) == pytest.approx(view.policy, abs=1e-5)
    assert outputs["value"].item() == pytest.approx(view.value, abs=1e-5)


def test_a_checkpoints_module_has_its_weights(tmp_path):
    checkpoint = fresh_checkpoint(game_of("3x3"), seed=3)
    checkpoint.save(tmp_path / "a.safetensors")
    weights = azero.load_network(tmp_path / "a.safetensors").state_dict()
    assert all(np.array_equal(weights[name], own) for name, own in checkpoint.weights.items())
    with pytest.raises(InputError, match="rules has no policy-value network"):
        azero.load_network("rules")


def test_a_trees_counts_and_values_add_up():
    player = azero.load_player("tictactoe:50", recipe="alphazero")
    tree = player.search("b2")
    assert sum(tree.visits.values()) == 50 and sum(tree.priors.values()) == pytest.approx(1)
    assert tree.visits[player.move("b2")] == max(tree.visits.values())
    for move in tree:
        assert tree[move].position.moves == ["b2", move]
        assert sum(tree[move].visits.values()) == tree.visits[move] - 1
        assert tree[move].value == pytest.approx(-tree.values[move], abs=1e-6)
    best = next(iter(tree))
    assert repr(tree).splitlines()[2].split()[:2] == [best, str(tree.visits[best])]
    assert tree.outline().startswith(f"O {best}: visits {tree.visits[best]},")


def test_a_tree_spells_out_forced_moves_and_names_untried_ones():
    tree = azero.load_player("untrained:200", board="4x4").search("a1 d2 a2 c4")
    assert tree["a3"].position.moves[4:] == ["a3", "a4"]
    assert "then a4 is forced" in tree.outline(depth=1, width=12)
    tree = azero.load_player("untrained:1").search()
    with pytest.raises(InputError, match="never tried"):
        tree[list(tree.visits)[-1]]
    with pytest.raises(InputError, match="no search tree"):
        azero.load_player("rules").search()


def test_a_heat_map_puts_each_number_on_its_cell():
    four = Position("4", game="connect4").heatmap({"4": 0.75, "1": 0.25})
    assert (four.grid[4, 3], four.grid[5, 0], np.isfinite(four.grid).sum()) == (0.75, 0.25, 2)
    assert {"0.75", "0.25"} <= set(texts(four.svg))
    logits = torch.arange(17.0, requires_grad=True)[None]
    othello = Position(game="othello", board="4x4").heatmap(logits)
    assert othello.grid[1, 2] == 6 and "pass 16" in texts(othello.svg)
    assert (Position(game=Hexapawn(Board(3, 3))).heatmap(np.ones(27)).grid == 3).all()
    with pytest.raises(InputError, match=r"\[3, 3\] by cell, not \[4\]"):
        Position().heatmap([1, 2, 3, 4])


def test_users_text_stays_text_in_pictures():
    class Marked(Hexapawn):
        def move_name(self, action):
            return f"<b>{action}"

    tree = azero.load_player("untrained:4", game=Marked(Board(3, 3))).search()
    assert "<b>" not in tree._repr_html_() and "&lt;b&gt;" in tree._repr_html_()
    assert "<script>&" in texts(tree.position.heatmap({}, title="<script>&").svg)
