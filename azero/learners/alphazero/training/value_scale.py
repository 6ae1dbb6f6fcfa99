"""Values of any size. A network gives them as shares of a scale that follows its targets.

The scale is one of the network's weights, so every checkpoint has its own. As in PopArt (van
Hasselt et al., 2016), the last layer changes with it, so that what was learned stays.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from azero.base.arrays import Array
from azero.games.cost import cost_of
from azero.games.game import Game
from azero.games.trajectory import Samples
from azero.learners.alphazero.training.batch import Drawn
from azero.net.checkpoint import REWARD_SCALE, VALUE_SCALE

SQUARED_ERROR = "train/value_error"
_LEAST_SHARE, _NEW_SHARE, _MOST_SHARE = 0.25, 0.5, 0.75
"""Of the scale, for the largest target. Nearer to 1, a tanh is too flat to learn well."""
_USUAL_SQUARED_ERROR = 0.5
"""That of a duel, for which the value's loss has a weight of 1."""
_MOST_WEIGHT = 1000.0
_MEMORY = 100
"""The steps over which the squared error is averaged."""


class _Scale(NamedTuple):
    buffer: str
    columns: tuple[str, ...]
    """The targets that are learned as shares of it."""
    rows: str
    """The method by which a module names the rows of its layers that give those."""


_VALUES = _Scale(VALUE_SCALE, ("value", "others"), "value_rows")
_REWARDS = _Scale(REWARD_SCALE, ("rewards",), "reward_rows")
"""Those of a learned model. As shares of the values' scale, they would drown in its noise."""


class ValueScale:
    """Keeps the scales of some networks, and the weight of the values in their loss.

    Errors are mostly tiny beside the scale, and the trunk would then learn for the policy alone.
    So the loss divides them by their recent size, as the likelihood of a Gaussian does.
    """

    def __init__(self, networks: Iterable[nn.Module]) -> None:
        self._networks = list(dict.fromkeys(networks))
        self._scales = [
            own for own in (_VALUES, _REWARDS) if hasattr(self._networks[0], own.buffer)
        ]
        self._squared_error = _USUAL_SQUARED_ERROR

    def begin(self, game: Game) -> None:
        """Let fresh networks expect nothing, or little. Their noise might drown small returns."""
        for scale in self._scales:
            self._change(scale, min(1.0, cost_of(game).largest_return or 1.0), row_factor=0)

    def follow(self, window: Collection[Samples]) -> None:
        """Take a new scale if the window's targets have outgrown this one, or fill little of it."""
        for scale in self._scales:
            columns = [part[name] for part in window for name in scale.columns if name in part]
            share = max(float(abs(column).max()) for column in columns) / self._size(scale)
            if not share or _LEAST_SHARE <= share <= _MOST_SHARE:
                continue
            factor = share / _NEW_SHARE
            self._change(scale, factor * self._size(scale), row_factor=1 / factor)
            if scale is _VALUES:
                self._squared_error = min(_USUAL_SQUARED_ERROR, self._squared_error / factor**2)

    def applied(self, drawn: Drawn) -> Drawn:
        """Return the samples with their targets as shares, and with their values' weight."""
        sizes = {name: self._size(scale) for scale in self._scales for name in scale.columns}
        weight = _USUAL_SQUARED_ERROR / (self._squared_error + _USUAL_SQUARED_ERROR / _MOST_WEIGHT)
        scaled = [Samples(samples) for samples in drawn.samples]
        for samples in scaled:
            for name, column in samples.items():
                if size := sizes.get(name.rpartition("/")[2]):
                    samples[name] = column / size
            weights = np.full(samples.size, weight, np.float32)
            samples["value_mask"] = weights * samples.get("value_mask", 1)
        return drawn._replace(samples=scaled)

    def note(self, squared_error: float, steps: int) -> dict[str, float]:
        """Take the mean squared error of some steps, in shares. Return the metrics."""
        newest = 1 - math.exp(-steps / _MEMORY)
        self._squared_error += newest * (squared_error - self._squared_error)
        size = self._size(_VALUES)
        return {SQUARED_ERROR: math.sqrt(squared_error) * size, "train/value_scale": size}

    def state(self) -> dict[str, Array]:
        return {"value_error": np.array(self._squared_error)}

    def restore(self, state: Mapping[str, Array]) -> None:
        self._squared_error = float(state.get("value_error", _USUAL_SQUARED_ERROR))

    def _size(self, scale: _Scale) -> float:
        return float(self._networks[0].get_buffer(scale.buffer))

    @torch.no_grad()
    def _change(self, scale: _Scale, size: float, row_factor: float) -> None:
        """A user's own last layer is not known, and has to learn the new scale."""
        for network in self._networks:
            network.get_buffer(scale.buffer).fill_(size)
            for module in network.modules():
                for layer, rows in getattr(module, scale.rows, list)():
                    layer.weight[rows] *= row_factor
                    layer.bias[rows] *= row_factor
