"""The Model of a game with dice, or for points. A duel does not pay for any of this."""

import numpy as np

from azero.base.arrays import Array
from azero.base.seeds import Rng
from azero.games.game import Game
from azero.games.playouts import roll
from azero.games.rules import Survey
from azero.net.runtimes.evaluator import Evaluator
from azero.search.config import SearchRules
from azero.search.game_model import GameModel
from azero.search.model import CHANCE, Expansion
from azero.search.moves import list_moves


def model_of(game: Game, evaluator: Evaluator, config: SearchRules) -> GameModel:
    """Return the Model that suits a game."""
    return (GameModel if game.is_duel else GeneralModel)(game, evaluator, config)


class GeneralModel(GameModel):
    """Chance is a mover whose priors are its odds. The network values those positions too.

    In a game for points, a value is what is still to come, as a share of `return_scale`.
    """

    provable = False

    def __init__(self, game: Game, evaluator: Evaluator, config: SearchRules) -> None:
        super().__init__(game, evaluator, config)
        self.stretched, self.node_bytes = game.seats == 1, game.start().nbytes

    def step(self, states: Array, actions: Array) -> Expansion:
        found, game = super().step(states, actions), self.game
        if not game.has_returns:
            return found
        gains = game.returns_batch(found.states) - game.returns_batch(states)
        return found._replace(rewards=gains / np.float32(game.return_scale))

    def roll(self, roots: Expansion, rng: Rng) -> Expansion:
        """The roll becomes the only move of the seat whose turn it is."""
        rows = np.flatnonzero(roots.mover == CHANCE)
        if not len(rows):
            return roots
        mover, actions, states = roots.mover.copy(), roots.actions.copy(), roots.states[rows]
        mover[rows], actions[rows] = self.game.survey(states).player, -1
        actions[rows, 0] = roll(self.game, states, rng.random(len(rows)))
        return roots._replace(mover=mover, actions=actions)

    def _describe(self, states: Array, survey: Survey) -> Expansion:
        game = self.game
        if game.has_returns:
            found = self._with_returns(states, survey)
        else:
            found = super()._describe(states, survey)
        rows = np.flatnonzero(game.by_chance(states))
        odds = np.take_along_axis(game.odds_batch(states[rows]), found.actions[rows], axis=1)
        found.logits[rows], found.mover[rows] = np.log(odds + 1e-30), CHANCE
        return found

    def _with_returns(self, states: Array, survey: Survey) -> Expansion:
        actions, known = list_moves(survey.moves), ~survey.open
        logits, from_mover = self._evaluate(states, actions, known)
        values, rewards = np.zeros((2, len(states), self.game.seats), np.float32)
        np.put_along_axis(values, self.game.seats_from(survey.player), from_mover, axis=1)
        return Expansion(states, survey.player, actions, logits, values, rewards, known)
