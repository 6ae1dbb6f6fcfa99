import pytest

import azero as api
from azero.agents.factory import AgentFactory
from azero.agents.settings import PlayerSettings
from azero.agents.spec import read_spec
from azero.base.errors import InputError


def rules_of(text, **settings):
    spec = read_spec(text)
    factory = AgentFactory([spec], PlayerSettings.parse(settings), [])
    return factory.agent(spec, factory.games[0]).rules, factory.describe(spec)


def test_the_plain_recipe_drops_every_aid_but_those_given():
    assert rules_of("gomoku8:8")[1] == (
        "8 simulations of puct with the solver, forced moves and softening 2"
    )
    assert rules_of("gomoku8:8", recipe="alphazero")[1] == "8 simulations of puct with no aids"
    kept = rules_of("gomoku8:8", recipe="alphazero", search={"solver": True})
    assert kept[1] == "8 simulations of puct with the solver"


def test_without_aids_an_untrained_network_misses_wins_in_one():
    positions = ["a1 h8 a2 h6 a3 f8 a4 d8", "h1 a8 g1 a6 f1 c8 e1 e8", "a8 h1 b8 h3 c8 f1 d8 d1"]

    def wins(**settings):
        player = api.load_player("untrained:2", board="8x8k5", device="cpu", **settings)
        return sum(player.result(f"{at} {player.move(at)}") == 1 for at in positions)

    assert wins() == 3 and wins(recipe="alphazero") == 0


def test_a_player_has_search_settings_of_its_own():
    rules, _ = rules_of("gomoku8:8:search=gumbel:search.candidates=4:c_scale=1e-1")
    assert (rules.name, rules.candidates, rules.c_scale, rules.solver) == ("gumbel", 4, 0.1, True)
    assert rules_of("gomoku8:solver=true:recipe=alphazero")[1] == (
        "64 simulations of puct with the solver"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gomoku8:8:solvr=false", "Did you mean solver?"),
        ("gomoku8:8:c_puct=-1", "c_puct=-1"),
        ("gomoku8:8:recipe=plain", "default or alphazero"),
        ("gomoku8:8:_target_=my.Rule", "add trust=my.Rule"),
        ("gomoku8:many", "a whole number"),
        ("untrained:x", "a whole number"),
        ("rules:solver=false", "is unknown"),
    ],
)
def test_a_bad_spec_is_named(text, message):
    with pytest.raises(InputError, match=message):
        rules_of(text)
