"""Build environments from the names that the command line uses too."""

from azero.agents.specs import PlayerSettings, Roster, Spec, read_spec
from azero.envs.gym_env import OpponentEnv
from azero.envs.rewards import Rewards
from azero.envs.zoo_env import TwoPlayerEnv
from azero.games.catalog import BUILT_IN, GameConfig
from azero.games.game import Game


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
    roster = _roster(game, board, [spec])
    rules = roster.games[0]
    agent = roster.agent(spec, rules)
    return OpponentEnv(rules, agent, Rewards(*rewards), seat, render_mode)


gymnasium_env.metadata = OpponentEnv.metadata  # type: ignore[attr-defined]  # Gymnasium reads it


def pettingzoo_env(
    game: str | Game = "in_a_row",
    board: str | None = None,
    rewards: tuple[float, float, float] = (1.0, 0.0, -1.0),
    render_mode: str | None = None,
) -> TwoPlayerEnv:
    """Return a PettingZoo AEC environment in which two learners meet."""
    return TwoPlayerEnv(_roster(game, board, []).games[0], Rewards(*rewards), render_mode)


def _roster(game: str | Game, board: str | None, specs: list[Spec]) -> Roster:
    if isinstance(game, str):
        return Roster(specs, PlayerSettings(game=GameConfig(name=game)), [board] if board else [])
    own = GameConfig(_target_=f"{type(game).__module__}.{type(game).__qualname__}")
    config = GameConfig(name=game.name) if game.name in BUILT_IN else own
    return Roster(specs, PlayerSettings(game=config), [game])
