"""The Model that MuZero's search walks. Only its roots meet the game."""

import math

import numpy as np

from azero.base.arrays import Array, softmax
from azero.base.seeds import Rng
from azero.games.playouts import pick
from azero.learners.muzero.runtime import MuZeroEvaluator
from azero.net.runtimes.program import Outputs
from azero.search.model import CHANCE, Expansion, Model
from azero.search.moves import list_moves


class LearnedModel(Model):
    """A state is a hidden one, flattened, and then its mover. Below a root, any move is on offer.

    No game ever ends there: after the end, a duel's value stays, and rewards stop.
    """

    def __init__(self, evaluator: MuZeroEvaluator) -> None:
        self.evaluator, self.game = evaluator, evaluator.game
        self.actions, self.seats = self.game.actions, self.game.seats
        self.rewarding, self.stretched = self.game.has_returns, self.seats == 1
        self.node_bytes = 2 * math.prod(evaluator.shape)

    def root(self, states: Array) -> Expansion:
        game, survey = self.game, self.game.survey(states)
        found = self._describe(self.evaluator.represent(states), survey.player)
        actions, dice = list_moves(survey.moves), game.by_chance(states)
        found.logits[dice], found.mover[dice] = (
            np.log(game.odds_batch(states[dice]) + 1e-30),
            CHANCE,
        )
        logits = np.take_along_axis(found.logits, actions, axis=1)
        return found._replace(actions=actions, logits=logits, exact=dice)

    def step(self, states: Array, actions: Array) -> Expansion:
        hidden = states[:, :-1].astype(np.float32).reshape(len(states), *self.evaluator.shape)
        outputs, movers = self.evaluator.imagine(hidden, actions), states[:, -1].astype(np.int8)
        found = self._describe(outputs, (movers + (outputs["again"] < 0)) % self.seats)
        if not self.rewarding:
            return found
        return found._replace(rewards=self._by_seat(outputs["rewards"], movers))

    def roll(self, roots: Expansion, rng: Rng) -> Expansion:
        """Only games for one have dice. The model skips them, so such a root is not searched."""
        dice, actions = roots.mover == CHANCE, roots.actions.copy()
        columns = pick(softmax(roots.logits[dice], actions[dice] >= 0), rng)
        actions[dice] = -1
        actions[dice, 0] = roots.actions[dice][np.arange(len(columns)), columns]
        return roots._replace(mover=np.maximum(roots.mover, 0), actions=actions)

    def _describe(self, outputs: Outputs, movers: Array) -> Expansion:
        count, value = len(movers), outputs["value"][:, None]
        from_mover = np.hstack([value, outputs.get("others", -value)])[:, : self.seats]
        return Expansion(
            states=np.column_stack([outputs["hidden"].reshape(count, -1), movers]).astype(
                np.float16
            ),
            mover=movers.astype(np.int8),
            actions=np.tile(np.arange(self.actions, dtype=np.int32), (count, 1)),
            logits=outputs["logits"],
            values=self._by_seat(from_mover, movers),
            rewards=np.zeros((count, self.seats), np.float32),
            exact=np.zeros(count, np.bool_),
        )

    @staticmethod
    def _by_seat(from_mover: Array, movers: Array) -> Array:
        return np.where(movers[:, None] == 0, from_mover, from_mover[:, ::-1])
