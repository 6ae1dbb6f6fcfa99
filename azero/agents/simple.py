"""The players that do not search: `random`, `rules` and `rules:ordered`."""

from azero.agents.agent import ChoosingAgent
from azero.base.arrays import Array
from azero.games.game import Game


class RandomAgent(ChoosingAgent):
    """Plays a uniformly random legal move."""

    def equal_moves(self, game: Game, states: Array) -> Array:
        return game.survey(states).moves


class RulesAgent(ChoosingAgent):
    """Follows the game's rules of thumb. If `ordered`, ties go by reading order."""

    def __init__(self, ordered: bool = False) -> None:
        self.ordered = ordered

    def equal_moves(self, game: Game, states: Array) -> Array:
        moves = game.rule_moves(states)
        return moves & (moves.cumsum(axis=1) == 1) if self.ordered else moves
