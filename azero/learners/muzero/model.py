"""The learned model that MuZero's search walks, and the player that searches in it."""

import math

import numpy as np

from azero.agents.network import NetworkAgent
from azero.agents.settings import describe_search
from azero.base.arrays import Array, Rng, softmax
from azero.base.errors import InputError
from azero.games.game import Game
from azero.games.positions import pick
from azero.inference.calibration import own_positions
from azero.inference.evaluator import NetworkEvaluator, Outputs
from azero.inference.load import require_cpu
from azero.learners.muzero.evaluator import MuZeroEvaluator
from azero.learners.muzero.network import new_network
from azero.learners.muzero.settings import require_playable
from azero.net.checkpoint import REWARD_SCALE
from azero.search.model import CHANCE, Expansion, Model
from azero.search.search import Search, make_rule
from azero.search.settings import SearchConfig, SearchRules

_DEPTH, _SEAT = -2, -1


class LearnedModel(Model):
    """A state is a hidden one, flattened, and then its depth below the root and its seat.

    Below a root, any move is on offer. No game ever ends there: after the end, a duel's value
    stays, and rewards stop. Where the model expects dice, its policy gives their odds.
    """

    is_sure = False
    least_spread = 0.02
    """Smaller differences may be the model's own errors, and the policy would chase those."""

    def __init__(self, evaluator: MuZeroEvaluator) -> None:
        self.evaluator, self.game = evaluator, evaluator.game
        self.actions, self.seats = self.game.actions, self.game.seats
        self.rewarding = self.game.has_returns
        self.normalised = self.seats == 1
        self.discount = self.game.discount_factor
        self.value_scale = evaluator.value_scale
        self._reward_share = evaluator.checkpoint.scale(REWARD_SCALE) / self.value_scale
        self._horizon = evaluator.config.horizon or math.inf
        self.outputs = tuple(evaluator.further_shapes)
        self.node_bytes = 2 * math.prod(evaluator.shape)

    def root(self, states: Array) -> Expansion:
        movers, actions, _ = self.game.listing(states)
        roots = self._describe(self.evaluator.represent(states), movers, np.zeros(len(states)))
        dice = self.game.by_chance(states)
        if dice.any():
            roots.logits[dice] = np.log(self.game.odds_batch(states[dice]) + 1e-30)
            roots.mover[dice] = CHANCE
        logits = np.take_along_axis(roots.logits, actions, axis=1)
        return roots._replace(actions=actions, logits=logits, exact=dice)

    def step(self, states: Array, actions: Array) -> Expansion:
        hidden = states[:, :_DEPTH].reshape(len(states), *self.evaluator.shape)
        outputs = self.evaluator.imagine(hidden, actions)
        movers = states[:, _SEAT].astype(np.int8)
        next_movers = (movers + (outputs["again"] < 0)) % self.seats
        expansion = self._describe(outputs, next_movers, states[:, _DEPTH] + 1)
        if "dice_due" in outputs:
            expansion.mover[outputs["dice_due"] > 0] = CHANCE
        if not self.rewarding:
            return expansion
        rewards = outputs["rewards"] * self._reward_share
        return expansion._replace(rewards=self._by_seat(rewards, movers))

    def roll(self, roots: Expansion, rng: Rng) -> Expansion:
        """The real dice fall, and such a root is not searched."""
        dice = roots.mover == CHANCE
        if not dice.any():
            return roots
        actions = roots.actions.copy()
        columns = pick(softmax(roots.logits[dice], actions[dice] >= 0), rng)
        actions[dice] = -1
        actions[dice, 0] = roots.actions[dice][np.arange(len(columns)), columns]
        return roots._replace(mover=roots.states[:, _SEAT].astype(np.int8), actions=actions)

    def _describe(self, outputs: Outputs, movers: Array, depths: Array) -> Expansion:
        count = len(movers)
        value = outputs["value"][:, None]
        from_mover = np.hstack([value, outputs.get("others", -value)])[:, : self.seats]
        hidden = outputs["hidden"].reshape(count, -1)
        return Expansion(
            states=np.hstack([hidden, depths[:, None], movers[:, None]], dtype=np.float16),
            mover=movers.astype(np.int8),
            actions=np.tile(np.arange(self.actions, dtype=np.int32), (count, 1)),
            logits=np.ascontiguousarray(outputs["logits"]),
            values=self._by_seat(from_mover, movers),
            rewards=np.zeros((count, self.seats), np.float32),
            exact=depths >= self._horizon,
            outputs={name: outputs[name] for name in self.outputs},
        )

    @staticmethod
    def _by_seat(from_mover: Array, movers: Array) -> Array:
        return np.where(movers[:, None] == 0, from_mover, from_mover[:, ::-1])


_WITHOUT_RULES = {"solver": False, "forced_moves": False, "score_weight": 0.0}


class MuZeroAgent(NetworkAgent):
    """Searches in its learned model, whatever aids the settings ask for."""

    new_network = staticmethod(new_network)

    @staticmethod
    def describe(rules: SearchRules, simulations: int, game: Game) -> str:
        words = describe_search(rules.changed(**_WITHOUT_RULES), simulations, game)
        return f"{words}, in a learned model" if simulations else words

    def make_search(
        self, game: Game, config: SearchConfig, quantise: bool
    ) -> tuple[Search, NetworkEvaluator]:
        require_playable(game)
        if self.rules.threads > 1:
            raise InputError(
                "a MuZero player cannot use search.threads. Leave it out, or give it to the other "
                "players alone, as in go9:800:threads=2"
            )
        require_cpu(self.device, quantise, threads=1)
        config = config.changed(**_WITHOUT_RULES)
        rule = make_rule(config)
        further = rule.network_outputs
        evaluator = MuZeroEvaluator(self.checkpoint, game, self.device, further=further)
        if quantise:
            evaluator.quantise(own_positions(evaluator, game, forced_moves=False))
        return Search(LearnedModel(evaluator), config, rule), evaluator
