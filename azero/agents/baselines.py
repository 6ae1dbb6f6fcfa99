"""The baselines that play a game unasked: those that it can afford."""

from azero.games.cost import cost_of
from azero.games.game import Game

_SECONDS_PER_GAME = 0.3
"""A probe or a gate plays about fifty games against each."""


def baselines_for(game: Game) -> list[str]:
    """Return `rules` and minimax, which is exact if that is quick, and else two plies deep.

    One that would take too long is left out. If none is left, `random` stands in.
    """
    if game.solvable:
        return ["rules", "minimax"]
    searchable = game.is_duel and not game.steps_slowly
    wanted = ["rules", "minimax:2"] if searchable else ["rules"]
    affordable = [spec for spec in wanted if cost_of(game).baseline(spec) <= _SECONDS_PER_GAME]
    return affordable or ["random"]


def random_and_baselines(game: Game) -> list[str]:
    """Return the opponents of a table that shows how strong one player is."""
    return list(dict.fromkeys(["random", *baselines_for(game)]))
