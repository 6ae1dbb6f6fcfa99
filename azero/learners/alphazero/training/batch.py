"""From drawn samples to a Batch, in three steps.

`draw` makes all random choices, so that a batch is the same however many processes share it.
`encode` does the CPU's work, and may run ahead. `on_device` takes only tensors of fixed shapes, so
that a GPU can record it. Moves and policies stay lists until then.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from azero.base.arrays import Array, Rng, nest, unnest
from azero.games.game import Game
from azero.games.listing import are_listed
from azero.games.trajectory import Samples
from azero.learners.alphazero.checks import changed_rules
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.net.heads.head import Batch

_NOT_FURTHER_TARGETS = ("value", "weight", "recency", "rarity")
_LEAST_WIDTH = 64

Arrays = dict[str, Array]
Tensors = dict[str, Tensor]


class Drawn(NamedTuple):
    """B samples, and the choices that were made for each."""

    samples: list[Samples]
    """The samples themselves, and for MuZero those that follow them."""
    weights: Array
    symmetries: Array

    def take(self, rows: slice) -> "Drawn":
        samples = [part.take(rows) for part in self.samples]
        return Drawn(samples, self.weights[rows], self.symmetries[rows])


class Batches:
    """Makes the batches of one board."""

    def __init__(self, game: Game, config: AlphaZeroSettings) -> None:
        self.game = game
        self.config = config
        symmetries = game.symmetries()
        self._turns = config.trainer.symmetries and len(symmetries) > 1
        self._state_orders = np.array([symmetry.state for symmetry in symmetries])
        self._action_orders = np.array([symmetry.action for symmetry in symmetries])
        turned_actions = np.argsort(self._action_orders, axis=1)
        self._turned_actions = np.pad(turned_actions, ((0, 0), (0, 1)), constant_values=-1)
        """Where each symmetry takes each action. The last column keeps the padding."""
        moves = game.listing(game.start_batch(2)).actions
        are_listed(moves, moves, game.actions)  # it compiles now, before a run's clock starts

    def draw(self, window: Samples, rows: Array, weights: Array, rng: Rng) -> Drawn:
        symmetries = np.zeros(len(rows), np.int64)
        if self._turns:
            symmetries = rng.integers(len(self._state_orders), size=len(rows))
        return Drawn([window.take(rows)], weights, symmetries)

    def encode(self, drawn: Drawn) -> Arrays:
        return self._encode(drawn.samples[0], drawn)

    def on_device(self, tensors: Tensors) -> Batch:
        """Spread the lists over all actions, as the network's logits are."""
        moves, weights = tensors["moves"].long(), tensors["policy_weights"].float()
        blank = weights.new_zeros(len(moves), self.game.actions)
        policy = blank.scatter_add(1, tensors["policy_actions"].long().clamp(min=0), weights)
        legal = blank.bool().scatter_(1, torch.where(moves >= 0, moves, moves[:, :1]), True)
        return self._batch(tensors, legal, policy)

    def listed_on_device(self, tensors: Tensors) -> Batch:
        """Keep the lists, for a network that scores only the moves on offer."""
        moves = tensors["moves"].long()
        in_order, columns = moves.sort(dim=1)
        ranks = torch.searchsorted(in_order, tensors["policy_actions"].long())
        weights = tensors["policy_weights"].float()
        policy = weights.new_zeros(moves.shape).scatter_add(1, columns.gather(1, ranks), weights)
        return replace(self._batch(tensors, moves >= 0, policy), actions=moves)

    def _batch(self, tensors: Tensors, legal: Tensor, policy: Tensor) -> Batch:
        if self.game.has_chance:  # with no choice left, the policy learns nothing there
            legal = torch.where(tensors["by_chance"][:, None], policy > 0, legal)
        return Batch(
            game=self.game,
            states=tensors["states"],
            planes=tensors["planes"],
            legal=legal,
            policy=policy / policy.sum(dim=1, keepdim=True),
            value=tensors["value"],
            weights=tensors["weights"],
            targets=unnest("targets", tensors),
        )

    def _encode(self, samples: Samples, drawn: Drawn) -> Arrays:
        """Turn and flip each sample, and ask the game for its moves and its planes."""
        game, picks = self.game, drawn.symmetries
        states, policy_actions = samples["states"], samples["policy_actions"]
        further = [name for name in samples.extras if name not in _NOT_FURTHER_TARGETS]
        targets = {name: samples[name] for name in further}
        if self._turns:
            states = np.take_along_axis(states, self._state_orders[picks, : states.shape[1]], 1)
            policy_actions = self.turned_actions(policy_actions, picks)
            targets |= {n: self._turned(t, picks) for n, t in targets.items() if n != "others"}
        moves = game.listing(states).actions
        if not are_listed(policy_actions.astype(np.int32), moves, game.actions):
            raise changed_rules(game, "hold moves that are illegal now")
        moves = self._widened(moves, -1)
        arrays = nest("targets", targets)
        if game.move_kinds:
            arrays["move_ends"] = np.stack([part[moves] for part in game.move_ends], axis=1)
        return arrays | {
            "states": states,
            "planes": game.encode_batch(states, self.config.net.features),
            "moves": moves,
            "policy_actions": self._widened(policy_actions, -1),
            "policy_weights": self._widened(samples["policy_weights"], 0),
            "by_chance": game.by_chance(states),
            "value": samples["value"],
            "weights": drawn.weights,
        }

    def turned_actions(self, actions: Array, picks: Array) -> Array:
        """Return listed actions, [B, W], as they are called in the turned positions."""
        return self._turned_actions[picks[:, None], actions] if self._turns else actions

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

    def _widened(self, lists: Array, padding: int) -> Array:
        """Pad to one of a few widths, as a GPU records a step for each shape."""
        width = _LEAST_WIDTH
        while width < lists.shape[1]:
            width *= 2
        wide = np.full((len(lists), min(width, self.game.actions)), padding, lists.dtype)
        wide[:, : lists.shape[1]] = lists[:, : wide.shape[1]]
        return wide
