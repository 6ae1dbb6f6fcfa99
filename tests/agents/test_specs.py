import pytest

import azero as api
from azero.agents.factory import AgentFactory
from azero.agents.settings import PlayerSettings
from azero.agents.spec import read_spec
from azero.base.errors import InputError
from azero.learners.alphazero.settings import AlphaZeroSettings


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
    ("spec", "position", "c_puct", "fpu_reduction"),
    [
        ("othello8:64", "f5 d6 c3 d3 c4 f4", 0.5, 0.1),
        ("othello8:64:c_puct=3", "f5 d6 c3 d3 c4 f4", 3, 0.1),
        ("go9:64", "e5 c4", 0.5, 0.1),
        ("othello8:64:recipe=alphazero", "f5 d6 c3 d3 c4 f4", 1.5, 0.2),
        ("gomoku8:64", "d4 e5", 1.5, 0.2),
    ],
)
def test_only_a_network_with_a_final_count_explores_less(spec, position, c_puct, fpu_reduction):
    def policy(options=""):
        return api.load_player(spec + options, device="cpu").evaluate(position).policy

    by_default = policy()
    assert by_default == policy(f":c_puct={c_puct}:fpu_reduction={fpu_reduction}")
    assert by_default != policy(f":c_puct={c_puct / 5}")


def test_the_gate_explores_alike_with_and_without_a_final_count():
    search = AlphaZeroSettings().judging_search().config_for(16, learned_count=True)
    assert (search.c_puct, search.fpu_reduction) == (1.5, 0.2)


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
