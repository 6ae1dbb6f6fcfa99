"""Callbacks: the user's own code, called after each iteration with a view of the run."""

import math
import numbers
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from azero.agents.agent import Agent
from azero.base.arrays import Array, nest, stream, unnest
from azero.base.attributes import restore_attributes, store_attributes
from azero.base.errors import InputError
from azero.base.parts import Part, make_part, require
from azero.learners.learner import Learner
from azero.run.growing import grow
from azero.run.state import State

if TYPE_CHECKING:
    from torch import nn

_TRAINABLE = "trainable"
"""In the stored state: for each weight, whether the callbacks have left it unfrozen."""
_KEEP_LAYERS = (
    "not add, remove or replace a layer or a weight of run.network, as the run could not be "
    "resumed. Change weights in place, as layer.reset_parameters() does, or call run.grow"
)


class LiveRun:
    """A run whose latest iteration is learned and judged, and about to be stored."""

    def __init__(self, state: State, learner: Learner) -> None:
        self._state, self._learner = state, learner
        self.folder: Path = learner.setup.folder
        self.games = learner.setup.games
        """The game on each of the run's boards."""
        self.iteration = state.progress.iteration
        self.progress = min(1.0, state.progress.spent(state.config))
        """The share of the budget that is spent. It is 1 after the last iteration."""
        self.rng = stream(state.config.seed, "callbacks", self.iteration)
        self._net = state.net

    @property
    def metrics(self) -> dict[str, Any]:
        """This iteration's metrics so far."""
        return dict(self._state.progress.row)

    @property
    def network(self) -> "nn.Module":
        """The torch module that plays. A weight that is changed in place trains on from there."""
        return self._learner.network

    @property
    def trained_network(self) -> "nn.Module":
        """The torch module that gets the gradients. `network` is a running average of it."""
        return self._trainer("trained_network").network

    @property
    def optimizer(self) -> Any:
        """The optimizer of `trained_network`. Its `state` is by weight, as in torch."""
        return self._trainer("optimizer").optimizer

    def grow(self, blocks: int | None = None, channels: int | None = None) -> None:
        """Make the network larger once this callback returns. It will play as before."""
        size = {"blocks": blocks, "channels": channels}
        given = {key: number for key, number in size.items() if number is not None}
        self._net = type(self._net).parse(self._net.model_dump() | given, "run.grow: ")

    def _trainer(self, member: str) -> Any:
        if self._learner.built_in_trainer is None:
            learner = self._state.config.learner
            raise InputError(f"learner={learner} has no run.{member}. Use run.network.")
        return self._learner.built_in_trainer

    @property
    def replay(self) -> dict[str, Mapping[str, Array]]:
        """The samples in the window, by board, as columns that can only be read."""
        return self._learner.window()

    def player(self, simulations: int = 0) -> Agent:
        """Return the latest player, for `play_match` and `load_player`."""
        return self._learner.setup.factory.playing(self._state.latest, simulations)

    def log(self, metrics: Mapping[str, Any] | str, value: Any = None) -> None:
        """Add numbers to this iteration's metrics: `log("name", 1.5)`, or a dict of several."""
        row = self._state.progress.row
        for name, number in ({metrics: value} if isinstance(metrics, str) else metrics).items():
            if name in row:
                raise InputError(f"a callback logs {name}, which is logged already. Rename it.")
            number = number.item() if getattr(number, "ndim", None) == 0 else number
            if not (isinstance(number, numbers.Real) and math.isfinite(number)):
                raise InputError(f"a callback logs {name}={number!r:.40}. Log finite numbers.")
            row[str(name)] = number


class Callback(Part):
    """Looks at a run as it goes. Its attributes are stored with the run."""

    def after_iteration(self, run: LiveRun) -> None:
        """Measure, log or save something."""


class Callbacks:
    """All of a run's callbacks."""

    def __init__(self, state: State, learner: Learner) -> None:
        config = state.config
        self.callbacks = [make_part(entry, Callback, config) for entry in config.callbacks]
        for index, callback in enumerate(self.callbacks):
            overridden = type(callback).after_iteration is not Callback.after_iteration
            require(overridden, callback, "after_iteration", "be overridden")
            restore_attributes(callback, unnest(str(index), state.callback_state))
        if _TRAINABLE in state.callback_state:
            flags = state.callback_state[_TRAINABLE].tolist()
            for weight, trainable in zip(learner.network.parameters(), flags, strict=True):
                weight.requires_grad_(trainable)
            learner.adopt_edits(state.latest_weights)

    def call(self, state: State, learner: Learner) -> None:
        """Call each in turn, and put all that they may have changed into `state`."""
        run = LiveRun(state, learner)
        state.callback_state = {}
        for index, callback in enumerate(self.callbacks):
            layers = _layers_of(learner)
            trainable = _trainable_in_training(learner)
            callback.after_iteration(run)
            same_layers = _layers_of(learner) == layers
            require(same_layers, callback, "after_iteration", _KEEP_LAYERS)
            _freeze_as_in_training(learner, trainable)
            learner.adopt_edits(state.latest_weights)
            state.latest_weights = learner.weights()
            finite = all(np.isfinite(array).all() for array in state.latest_weights.values())
            require(finite, callback, "after_iteration", "leave the weights finite")
            if run._net != state.net:
                grow(state, learner, run._net)
            state.callback_state |= nest(str(index), store_attributes(callback))
        if self.callbacks:
            state.learner_state = learner.state()
        if self.callbacks and hasattr(learner, "network"):
            flags = [weight.requires_grad for weight in learner.network.parameters()]
            state.callback_state[_TRAINABLE] = np.array(flags)


def _layers_of(learner: Learner) -> list[object]:
    """List the very layers and weights that the optimizer and the checkpoints count on."""
    if not hasattr(learner, "network"):
        return []
    layers: list[object] = []
    for network in [
        learner.network,
        *([learner.built_in_trainer.network] if learner.built_in_trainer else []),
    ]:
        layers += network.named_modules()
        layers += [(id(weight), weight.shape) for weight in network.parameters()]
    return layers


def _trainable_in_training(learner: Learner) -> list[bool]:
    weights = learner.built_in_trainer.network.parameters() if learner.built_in_trainer else []
    return [weight.requires_grad for weight in weights]


def _freeze_as_in_training(learner: Learner, before: list[bool]) -> None:
    """The network that plays holds the flags, so pass on those that changed in the trained one."""
    if learner.built_in_trainer:
        flags = zip(before, _trainable_in_training(learner), strict=True)
        for weight, (old, new) in zip(learner.network.parameters(), flags, strict=True):
            if new != old:
                weight.requires_grad_(new)
