"""OpenSpiel's games, played through azero."""

import io
import pickle

import numpy as np
import pyspiel
import pytest

import azero as api
from azero import InputError, check_game
from azero.games.openspiel import bridge
from azero.games.openspiel.rules import OpenSpiel, _bridge_to, check_observation
from tests.helpers import TINY, json_lines, results

SAMPLE = [
    ("breakthrough", {"rows": 5, "columns": 4}),
    ("pig", {"players": 3, "winscore": 15}),
    ("pig", {"winscore": 15}),
    ("catch", {}),
    ("mancala", {}),
]


@pytest.mark.parametrize(("name", "parameters"), SAMPLE)
def test_a_game_keeps_the_contract_and_follows_its_original(name, parameters, monkeypatch):
    monkeypatch.setattr(bridge, "_KEPT", 3)  # so that objects have to be rebuilt
    game, rng = OpenSpiel(name, **parameters), np.random.default_rng(0)
    check_game(game, games=2)
    state, other = game.start(), pyspiel.load_game(name, parameters).new_initial_state()
    while not other.is_terminal():
        legal = np.flatnonzero(game.legal(state))
        assert len(legal) == len(other.legal_actions())
        if other.is_chance_node():
            assert game.odds(state)[legal].tolist() == [p for _, p in other.chance_outcomes()]
        else:
            assert game.to_move(state) == other.current_player() and game.odds(state) is None
        choice = rng.integers(len(legal))
        state = game.step(state, legal[choice])
        other.apply_action(other.legal_actions()[choice])
    assert game.returns_batch(state[None])[0].tolist() == other.returns()
    _bridge_to.cache_clear()  # as in another process
    assert pickle.loads(pickle.dumps(game)).as_text(state) == str(other).strip("\n")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["game=openspiel:kuhn_poker"], "openspiel:kuhn_poker, as it has hidden information"),
        (["game=openspiel:goofspiel"], "goofspiel, as its players move simultaneously"),
        (["game=openspiel:efg_game"], "efg_game, as it"),
        (["game=openspiel:ches"], "Did you mean chess"),
        (["game=openspiel:pig", "+game.sides=4"], "no parameter sides"),
        (["game=openspiel:pig", "+game.players=many"], "like its default, 2"),
        (["game=openspiel:pig", "+game.players=5"], "The limit is 4"),
        (["game=openspiel:chess", "boards=[5x5]"], "Name no board"),
        (["game=openspiel:pig", "against=[minimax:2]"], "pig has chance"),
    ],
)
def test_what_cannot_be_played_is_refused_by_name(azero, overrides, message):
    assert message in azero("arena", "players=[random]", *overrides, status=2).err


def test_chess_takes_both_notations_and_minds_capitals_only_where_it_must():
    position = api.Position("e2e4 d5 nc3 d5d4", game="openspiel:chess")
    assert position.moves == ["e4", "d5", "Nc3", "d4"]
    both = api.Position("b3 c5 e3 c4", game="openspiel:chess")
    assert [both.after(move).moves[-1] for move in ("Bxc4", "bxc4")] == ["Bxc4", "bxc4"]
    assert api.Position("f3 e5 g4 Qh4", game="openspiel:chess").result == -1
    with pytest.raises(InputError, match="'e2e5': it is not legal there"):
        api.Position("e2e5", game="openspiel:chess")


def test_a_person_plays_chess_in_the_terminal(azero, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("e4\nundo\ne2e4\nKe3\nquit\n"))
    said = azero("play", "game=openspiel:chess", "player=random", "seed=0").out
    assert "Took back e4 " in said and "Moves: e4 " in said and "Cannot play 'Ke3'" in said
    assert "8 | r | n | b | q | k | b | n | r |" in said


def test_a_run_remembers_its_parameters(azero):
    game = "game=openspiel:breakthrough", "+game.rows=4", "+game.columns=3"
    azero("train", *game, *TINY, "budget.iterations=2", "run_dir=run")
    azero("arena", "players=[run:4]", "against=[rules]", "games=4", "workers=1", "out=out")
    assert results("out")["matches"][0]["board"] == "3x4"
    played = json_lines("out/games.jsonl")[0]
    assert played["settings"] == {"rows": 4, "columns": 3}
    assert api.read_positions("out")[0].result == played["result"]
    own = api.load_run("run").games[0]
    assert api.Position(own.moves, game=OpenSpiel("breakthrough", rows=4, columns=3)).result
    assert own.moves[own.opening_plies] in own.policies[0]


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("hex", {"board_size": 0}),
        ("connect_four", {"rows": 0}),
        ("clobber", {"rows": 1}),
        ("pig", {"winscore": -1}),
        ("pig", {"winscore": 0}),
        ("catch", {"columns": 0}),
    ],
)
def test_parameters_that_make_no_game_are_refused(azero, name, parameters):
    keys = [f"+game.{key}={value}" for key, value in parameters.items()]
    assert (
        "game." in azero("analyze", "player=random", f"game=openspiel:{name}", *keys, status=2).err
    )


def test_a_game_whose_observation_hides_moves_is_not_trained(azero):
    for name in ("quoridor", "yacht"):
        assert "does not show" in azero("train", f"game=openspiel:{name}", status=2).err
    assert not check_observation(OpenSpiel("quoridor", wall_count=0))
    assert not check_observation(OpenSpiel("breakthrough"))
    assert "of the rolls" in check_observation(OpenSpiel("einstein_wurfelt_nicht"))[0]
