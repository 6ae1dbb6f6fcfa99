"""Gymnasium and PettingZoo environments for every game. They need the `rl` extra.

Importing this package registers `azero/Game-v0` with Gymnasium.
"""

import gymnasium

from azero.agents.factory import AgentFactory
from azero.agents.settings import PlayerSettings
from azero.agents.spec import Spec, read_spec
from azero.base.plugins import target_of
from azero.envs.environments import OpponentEnv, Rewards, TwoPlayerEnv
from azero.games.catalog import BUILT_IN, GameConfig
from azero.games.game import Game

__all__ = ["gymnasium_env", "pettingzoo_env"]


def gymnasium_env(
    game: str | Game = "in_a_row",
    board: str | None = None,
    opponent: str = "random",
    seat: int | None = None,
    rewards: tuple[float, float, float] = (1.0, 0.0, -1.0),
    render_mode: str | None = None,
) -> OpponentEnv:
    """Return a Gymnasium environment in which the learner meets `opponent`, a player spec.

    `game` is a built-in name, or your own Game. `seat` is 0 to move first, 1 to move second, or
    None to draw it for each episode. `rewards` are for a win, a draw and a loss.
    """
    spec = read_spec(opponent)
    factory = _factory(game, board, [spec])
    rules = factory.games[0]
    agent = factory.agent(spec, rules)
    return OpponentEnv(rules, agent, Rewards(*rewards), seat, render_mode)


gymnasium_env.metadata = OpponentEnv.metadata  # type: ignore[attr-defined]  # Gymnasium reads it


def pettingzoo_env(
    game: str | Game = "in_a_row",
    board: str | None = None,
    rewards: tuple[float, float, float] = (1.0, 0.0, -1.0),
    render_mode: str | None = None,
) -> TwoPlayerEnv:
    """Return a PettingZoo AEC environment in which two learners meet."""
    return TwoPlayerEnv(_factory(game, board, []).games[0], Rewards(*rewards), render_mode)


def _factory(game: str | Game, board: str | None, specs: list[Spec]) -> AgentFactory:
    if isinstance(game, str):
        settings = PlayerSettings(game=GameConfig(name=game))
        return AgentFactory(specs, settings, [board] if board else [])
    custom = GameConfig(_target_=target_of(type(game)))
    config = GameConfig(name=game.name) if game.name in BUILT_IN else custom
    return AgentFactory(specs, PlayerSettings(game=config), [game])


gymnasium.register("azero/Game-v0", "azero.envs:gymnasium_env")
