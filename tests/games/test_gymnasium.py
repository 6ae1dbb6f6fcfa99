"""Gymnasium's environments as games."""

import gymnasium
import numpy as np
import pytest

import azero as api
from azero import InputError
from azero.games.gymnasium.episodes import Episodes
from azero.games.gymnasium.rules import Gymnasium, _episodes_of
from azero.games.notation import Notation
from azero.games.positions import random_actions
from tests.helpers import TINY, assert_same_run, json_lines, results, settled, stopped_after

SIGNAL = "game=gymnasium:tests.environments:Signal-v0"
GAUGE = "game=gymnasium:tests.environments:Gauge-v0"
BRIEF = *TINY, "gate=off", "probe.every=0"


def own(name, **parameters):
    return Gymnasium(f"tests.environments:{name}-v0", **parameters)


@pytest.mark.parametrize("name", ["CartPole-v1", "FrozenLake-v1", "Blackjack-v1", "Taxi-v4"])
def test_episodes_are_those_of_the_environment(name):
    game, env, rng = Gymnasium(name), gymnasium.make(name), np.random.default_rng(0)
    elsewhere = Episodes(name, {})
    for seed in range(3):
        state, total, over = game.start_of([seed]), 0, False
        seen, info = env.reset(seed=seed)
        while not over:
            flat = gymnasium.spaces.flatten(env.observation_space, seen)
            assert np.array_equal(state[game._episodes.seen], flat)
            assert np.array_equal(game.legal(state), info.get("action_mask", [1] * game.actions))
            action = int(random_actions(game, state[None], game.legal(state)[None], rng)[0])
            rebuilt = elsewhere.step(state, action) if rng.random() < 0.3 else None
            state = game.step(state, action)
            assert rebuilt is None or np.array_equal(rebuilt, state)
            seen, reward, terminated, truncated, info = env.step(action)
            total, over = total + reward, terminated or truncated
            assert (game.returns(state)[0], game.over(state)) == (total, terminated)


def test_several_choices_are_one_action_and_any_space_is_flattened():
    game = own("Dials")
    state = game.start()
    moves = Notation(game).legal_moves(state)
    rewards = {name: game.returns(game.step(state, action))[0] for name, action in moves.items()}
    assert rewards == {"0/0": 0, "0/2": 2, "1/0": 10, "1/2": 12}
    assert game.encode(state).ravel() == pytest.approx([*np.arcsinh([0, 1, *[10] * 4]), *[1] * 4])


def test_looking_ahead_does_not_show_the_real_dice():
    game = own("Coin")
    for player in ("rules", "mcts:6", "untrained:6"):
        got = api.play_match(player, "random", game=game, games=120).returns[0]
        assert got.mean < 0.75, player  # a seer would get 1


@pytest.mark.parametrize("player", ["mcts:64", "untrained:64"])
def test_search_goes_by_the_mean_outcome_and_not_by_a_lucky_one(player):
    got = api.play_match(player, "random", game=own("Coin", sure=0.9), games=40).returns[0]
    assert got.mean == pytest.approx(0.9)  # a guess is worth 0.5, though half of its draws give 1


@pytest.mark.parametrize(
    ("name", "is_random"),
    [
        ("CartPole-v1", False),  # only its start is
        ("Taxi-v4", False),  # it draws numbers that decide nothing
        ("Taxi-v4 +game.is_rainy=true", True),
        ("FrozenLake-v1", True),
        ("FrozenLake-v1 +game.is_slippery=false", False),
        ("Blackjack-v1", True),
    ],
)
def test_muzero_looks_only_one_step_ahead_where_steps_are_random(name, is_random):
    config = settled(f"learner=muzero game=gymnasium:{name}")
    assert config.net.horizon == config.muzero.unroll == (1 if is_random else 2)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("FrozenLake-v1", 0.7),
        ("FrozenLake-v1 +game.is_slippery=false", 0.9),
        ("Taxi-v4 +game.is_rainy=true", 0.9),
    ],
)
def test_lambda_is_lower_only_in_short_episodes_with_random_steps(name, expected):
    assert settled(f"learner=muzero game=gymnasium:{name}").selfplay.td_lambda == expected


def test_a_copy_that_was_forgotten_is_rebuilt():
    episodes = Episodes("FrozenLake-v1", {"map_name": "8x8"})
    imagined = episodes.imagine(episodes.step(episodes.start(3), 1), 2, draw=5)
    assert np.array_equal(
        Episodes("FrozenLake-v1", {"map_name": "8x8"}).imagine(imagined, 1),
        episodes.imagine(imagined, 1),
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("game=gymnasium:Pendulum-v1", "actions of gymnasium:Pendulum-v1 are continuous"),
        ("game=gymnasium:Pendulum-v1 learner=muzero", "Pendulum-v1 are continuous"),
        (f"{SIGNAL} +game.locked=true", "Signal-v0 cannot be copied"),
        (f"{SIGNAL} +game.seeded=false learner=muzero workers=2", "does not repeat for a seed"),
        ("game=gymnasium:CartPol-v1", "Did you mean: `CartPole`"),
        ("game=gymnasium:CartPole-v1 +game.gravity=3", "unexpected keyword argument 'gravity'"),
        ("game=gymnasium:CartPole-v1 +game.discount_factor=2", "at most 1"),
        ("game=gymnasium:CartPole-v1 +game.max_episode_steps=9999", "the limit is 5,000"),
        (f"{GAUGE} +game.reading=[0,nan]", "NaN or an infinity at step 0 of the episode with"),
        (f"{GAUGE} +game.reading=[-inf,0] learner=muzero", "NaN or an infinity"),
        (f"{GAUGE} +game.reading=[1]", "has the length 1, but its observation_space has 2"),
        (f"{GAUGE} +game.reading=[1,1] +game.answers=4", "step should return five values"),
    ],
)
def test_what_cannot_work_is_refused_by_name(azero, words, message):
    assert message in azero("train", *words.split(), status=2).err


def test_muzero_learns_where_nothing_can_be_copied_or_repeated(azero):
    hard = SIGNAL, "+game.locked=true", "+game.seeded=false", "+game.prize=1000"
    sizes = "selfplay.games=16", "selfplay.moves=10", "muzero.unroll=1", "budget.iterations=8"
    more = "+game.discount_factor=0.5", "learner=muzero", "run_dir=run"
    judged = "probe.every=8", "probe.opponents=[untrained:2]"
    assert "does not repeat" in azero("train", *hard, *TINY, *judged, *sizes, *more).err
    assert "does not repeat" in azero("analyze", SIGNAL, "player=run:2", "position=[1] 0").err
    azero("arena", SIGNAL, "players=[run:0,random]", "games=20", "workers=1", "out=out")
    learned, random = results("out")["matches"][0]["returns"]
    assert learned["mean"] == 10_000 and random["mean"] < 7000
    assert "If you trust it" in azero("arena", "players=[run]", status=2).err
    assert "If you trust it" in azero("analyze", "player=random", "positions=out", status=2).err
    assert "trust=[tests.environments]" in "".join(azero("report", "run"))
    assert "If you trust it" in azero("train", "run_dir=run", status=2).err


@pytest.mark.parametrize("learner", ["alphazero", "muzero"])
def test_a_run_resumes_exactly_in_the_middle_of_episodes(azero, learner):
    command = "train", "game=gymnasium:CartPole-v1", f"learner={learner}", *BRIEF
    command += "selfplay.segment=6", "budget.iterations=3"
    azero(*command, "run_dir=whole")
    with stopped_after(1):
        azero(*command, "run_dir=parts", status=130)
    _episodes_of.cache_clear()
    azero(*command, "run_dir=parts")
    assert_same_run("whole", "parts")
    first = json_lines("whole/metrics.jsonl")[0]
    assert first["selfplay/games"] == 0 < first["replay/samples"]


def test_an_instance_is_a_seed():
    position = api.Position("[7] 1 0", game="gymnasium:CartPole-v1")
    env = gymnasium.make("CartPole-v1")
    env.reset(seed=7)
    env.step(1)
    assert position.planes.ravel()[:4] == pytest.approx(np.arcsinh(env.step(0)[0]))
    assert "[8620860]" in repr(api.Position("8620860", game="gymnasium:CartPole-v1"))
    with pytest.raises(InputError, match="whole number"):
        api.Position("0.5", game="gymnasium:CartPole-v1")
