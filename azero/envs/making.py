"""Build environments from the names that the command line uses too."""

from azero.agents.specs import PlayerSettings, Roster, read_spec
from azero.envs.gym_env import OpponentEnv
from azero.envs.rewards import Rewards
from azero.envs.zoo_env import TwoPlayerEnv
from azero.games.catalog import GameConfig, make_games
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
    if isinstance(game, Game):
        config = GameConfig(_target_=f"{type(game).__module__}.{type(game).__qualname__}")
    else:
        config = GameConfig(name=game)
    rules, spec = _rules(game, board), read_spec(opponent)
    agent = Roster([spec], PlayerSettings(game=config), [rules]).agent(spec, rules)
    return OpponentEnv(rules, agent, Rewards(*rewards), seat, render_mode)


gymnasium_env.metadata = OpponentEnv.metadata  # type: ignore[attr-defined]  # Gymnasium reads it


def pettingzoo_env(
    game: str | Game = "in_a_row",
    board: str | None = None,
    rewards: tuple[float, float, float] = (1.0, 0.0, -1.0),
    render_mode: str | None = None,
) -> TwoPlayerEnv:
    """Return a PettingZoo AEC environment in which two learners meet."""
    return TwoPlayerEnv(_rules(game, board), Rewards(*rewards), render_mode)


def _rules(game: str | Game, board: str | None) -> Game:
    if isinstance(game, Game):
        return game
    return make_games(GameConfig(name=game), [board] if board else [])[0]
