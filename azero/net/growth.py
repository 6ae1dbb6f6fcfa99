"""Make a network deeper or wider, so that it still computes the same (Chen et al., 2016)."""

from collections.abc import Mapping

import numpy as np
import torch

from azero.base.arrays import Array, stream
from azero.base.errors import InputError
from azero.games.game import Game
from azero.games.positions import random_positions
from azero.net.move_ends import policy_output
from azero.net.networks import load_weights, new_network, weights_of
from azero.net.resnet import Block, DenseBlock, FlatNet, Network
from azero.net.settings import NetConfig
from azero.net.ties import make_symmetric

_TOLERANCE = 1e-3


class Growth:
    """Carries weights over from one size to a larger one.

    New channels get fresh weights, but the old ones ignore them at first. New blocks start as the
    identity. All weights that one Growth carries get the same new parts.
    """

    def __init__(self, old: NetConfig, new: NetConfig, game: Game, seed: int) -> None:
        if new.blocks < old.blocks or new.channels < old.channels:
            raise InputError(
                f"a network of {old.blocks} blocks and {old.channels} channels cannot shrink to "
                f"{new.blocks} and {new.channels}. Ask for at least its size."
            )
        self.old, self.new, self.game = old, new, game
        network = new_network(new, game, seed)
        for block in network.modules():
            if isinstance(block, Block | DenseBlock) and block.second.bias is not None:
                torch.nn.init.zeros_(block.second.bias)
        make_symmetric(network)
        self._fresh = weights_of(network)
        self._pools_twice = isinstance(network, Network) and not isinstance(network, FlatNet)

    def __call__(self, weights: Mapping[str, Array]) -> dict[str, Array]:
        """Return the weights of the larger network. Refuse one that would answer differently."""
        grown = {name: fresh.copy() for name, fresh in self._fresh.items()}
        for name, old in weights.items():
            new = grown.get(name)
            if new is None or new.ndim != old.ndim or np.less(new.shape, old.shape).any():
                raise self._refusal()
            if name == "summary.weight" and self._pools_twice:  # the means, and then the maxima
                old, new = old.reshape(len(old), 2, -1), new.reshape(len(new), 2, -1)
            corner = tuple(slice(size) for size in old.shape)
            new[corner[:1]] = 0
            new[corner] = old
        before, after = self._answers(self.old, weights), self._answers(self.new, grown)
        if not np.allclose(before, after, rtol=_TOLERANCE, atol=_TOLERANCE):
            raise self._refusal()
        return grown

    @torch.no_grad()
    def _answers(self, config: NetConfig, weights: Mapping[str, Array]) -> Array:
        network = load_weights(new_network(config, self.game, seed=0), weights).eval()
        states = random_positions(self.game, np.arange(8), stream("growth")).states
        outputs = network(torch.from_numpy(self.game.encode_batch(states, config.features)))
        return np.column_stack([outputs[policy_output(outputs)].flatten(1), outputs["value"]])

    def _refusal(self) -> InputError:
        return InputError(
            f"{self.old.label} cannot grow to {self.new.blocks} blocks and {self.new.channels} "
            "channels, as it would then answer differently. Keep its size, or let its new layers "
            "start as the identity."
        )
