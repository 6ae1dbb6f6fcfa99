"""Values of any size. A network gives them as shares of a scale that follows its targets.

The scale is one of the network's weights, so every checkpoint has its own. As in PopArt (van
Hasselt et al., 2016), the last layer changes with it, so that what was learned stays.
"""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import torch
from torch import nn

from azero.base.arrays import Array
from azero.games.cost import cost_of
from azero.games.game import Game
from azero.games.trajectory import Samples
from azero.learners.alphazero.training.batch import Drawn
from azero.net.checkpoint import VALUE_SCALE

SQUARED_ERROR = "train/value_error"
_LEAST_SHARE, _NEW_SHARE, _MOST_SHARE = 0.25, 0.5, 0.75
"""Of the scale, for the largest target. Nearer to 1, a tanh is too flat to learn well."""
_USUAL_SQUARED_ERROR = 0.5
"""That of a duel, for which the value's loss has a weight of 1."""
_MOST_WEIGHT = 1000.0
_MEMORY = 100
"""The steps over which the squared error is averaged."""


class ValueScale:
    """Keeps the scale of some networks, and the weight of the values in their loss.

    Errors are mostly tiny beside the scale, and the trunk would then learn for the policy alone.
    So the loss divides them by their recent size, as the likelihood of a Gaussian does.
    """

    def __init__(self, networks: Iterable[nn.Module]) -> None:
        self._networks = list(dict.fromkeys(networks))
        self._squared_error = _USUAL_SQUARED_ERROR

    @property
    def scale(self) -> float:
        return float(self._networks[0].get_buffer(VALUE_SCALE))

    @torch.no_grad()
    def begin(self, game: Game) -> None:
        """Let fresh networks expect nothing, or little. Their noise might drown small returns."""
        for network in self._networks:
            network.get_buffer(VALUE_SCALE).fill_(min(1.0, cost_of(game).largest_return or 1.0))
            _multiply_values(network, 0)

    def follow(self, window: Iterable[Samples]) -> None:
        """Take a new scale if the window's targets have outgrown this one, or fill little of it."""
        columns = [part[name] for part in window for name in ("value", "others") if name in part]
        largest = max(float(abs(column).max()) for column in columns)
        if largest and not _LEAST_SHARE <= largest / self.scale <= _MOST_SHARE:
            factor = largest / _NEW_SHARE / self.scale
            self._squared_error = min(_USUAL_SQUARED_ERROR, self._squared_error / factor**2)
            for network in self._networks:
                network.get_buffer(VALUE_SCALE).mul_(factor)
                _multiply_values(network, 1 / factor)

    def applied(self, drawn: Drawn, columns: Sequence[str]) -> Drawn:
        """Return the samples with some `columns` as shares, and with their values' weight."""
        scale = np.float32(self.scale)
        weight = _USUAL_SQUARED_ERROR / (self._squared_error + _USUAL_SQUARED_ERROR / _MOST_WEIGHT)
        scaled = []
        for samples in drawn.samples:
            shares = {name: samples[name] / scale for name in columns if name in samples}
            mask = np.full(samples.size, weight, np.float32) * samples.get("value_mask", 1)
            scaled.append(Samples(samples | shares, value_mask=mask))
        return drawn._replace(samples=scaled)

    def note(self, squared_error: float, steps: int) -> dict[str, float]:
        """Take the mean squared error of some steps, in shares. Return the metrics."""
        newest = 1 - math.exp(-steps / _MEMORY)
        self._squared_error += newest * (squared_error - self._squared_error)
        error = math.sqrt(squared_error) * self.scale
        return {SQUARED_ERROR: error, "train/value_scale": self.scale}

    def state(self) -> dict[str, Array]:
        return {"value_error": np.array(self._squared_error)}

    def restore(self, state: Mapping[str, Array]) -> None:
        self._squared_error = float(state.get("value_error", _USUAL_SQUARED_ERROR))


@torch.no_grad()
def _multiply_values(network: nn.Module, factor: float) -> None:
    """A user's own last layer is not known, and has to learn the new scale."""
    for module in network.modules():
        for layer, rows in getattr(module, "value_rows", list)():
            layer.weight[rows] *= factor
            layer.bias[rows] *= factor
