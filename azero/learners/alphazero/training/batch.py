"""From drawn samples to tensors: turn and flip each at random, and encode it."""

import numpy as np
import torch
from torch import Tensor

from azero.base.arrays import Array, Rng
from azero.games.game import Game
from azero.games.trajectory import Samples
from azero.learners.alphazero.checks import changed_rules
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.net.heads.head import Batch

_NOT_FURTHER_TARGETS = ("value", "weight", "recency", "rarity")


class Batches:
    """Makes the batches of one board."""

    def __init__(self, game: Game, config: AlphaZeroSettings) -> None:
        self.game, self.config = game, config
        self._state_orders = np.array([symmetry.state for symmetry in game.symmetries()])
        self._action_orders = np.array([symmetry.action for symmetry in game.symmetries()])

    def make(self, window: Samples, rows: Array, weights: Array, rng: Rng) -> Batch:
        samples = window.take(rows)
        game = self.game
        states = samples["states"]
        policy = samples.policy(self.game.actions)
        further = [name for name in samples.extras if name not in _NOT_FURTHER_TARGETS]
        targets = {name: samples[name] for name in further}
        if self.config.trainer.symmetries and len(self._state_orders) > 1:
            picks = rng.integers(len(self._state_orders), size=len(states))
            states = np.take_along_axis(states, self._state_orders[picks, : states.shape[1]], 1)
            policy = np.take_along_axis(policy, self._action_orders[picks], axis=1)
            targets |= {n: self._turned(t, picks) for n, t in targets.items() if n != "others"}
        legal = game.survey(states).moves
        dice = game.by_chance(states)
        if policy[~legal].any():
            raise changed_rules(game, "hold moves that are illegal now")
        legal[dice] = policy[dice] > 0  # with no choice left, the policy learns nothing there
        return Batch(
            game=game,
            states=self._tensor(states),
            planes=self._tensor(game.encode_batch(states, self.config.net.features)),
            legal=self._tensor(legal),
            policy=self._tensor(policy / policy.sum(axis=1, keepdims=True)),
            value=self._tensor(samples["value"]),
            weights=self._tensor(weights),
            targets={name: self._tensor(target) for name, target in targets.items()},
        )

    def _turned(self, target: Array, picks: Array) -> Array:
        """Turn a target with its position if it is [B, ..., height, width] or [B, actions]."""
        board = self.game.board
        if target.ndim >= 3 and target.shape[-2:] == (board.height, board.width):
            orders = self._action_orders if self.game.action_planes else self._state_orders
            cells = orders[picks, None, : board.cells] % board.cells
            flat = target.reshape(len(target), -1, board.cells)
            return np.take_along_axis(flat, cells, axis=2).reshape(target.shape)
        if target.shape[1:] == (self.game.actions,):
            return np.take_along_axis(target, self._action_orders[picks], axis=1)
        return target

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.config.device)
