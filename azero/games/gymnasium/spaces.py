"""Make an environment, and turn its actions and observations into numbers."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from azero.base.arrays import Array
from azero.base.catalog import GYMNASIUM
from azero.base.errors import InputError, clip
from azero.base.plugins import load_target
from azero.base.user_code import OWN_MODULES, describe
from azero.games.rules import MAX_ACTIONS

MAX_OBSERVATION = 20_000
_MASK = "action_mask"
_WIDEST_BOUNDS = 1000.0
"""Bounds that lie further apart say nothing about a number's usual size."""


def make_environment(full_id: str, arguments: Mapping[str, Any]) -> Any:
    """Call `gymnasium.make`. As there, `MODULE:ID` first imports the module that registers it."""
    try:
        import gymnasium
    except ImportError:
        raise InputError(
            'environments need the rl extra. In a clone of azero: pip install ".[rl]"'
        ) from None
    module, _, registered = full_id.rpartition(":")
    if module := module.removesuffix(".py"):
        load_target(module)
        OWN_MODULES.add(module)
    try:
        with warnings.catch_warnings(action="ignore"):  # each process makes it many times
            return gymnasium.make(registered, **{"disable_env_checker": True, **arguments})
    except Exception as error:  # an environment may fail in any way
        advice = "Check +game.KEY=VALUE."
        if isinstance(error, gymnasium.error.UnregisteredEnv):
            advice = f"If a module registers it, write game={GYMNASIUM}MODULE:ID."
        elif isinstance(error, gymnasium.error.Error | ImportError):
            advice = ""
        reason = clip(" ".join(describe(error).split()), 200).rstrip(".")
        message = f"Gymnasium cannot make {clip(full_id)}: {reason}. {advice}"
        raise InputError(message.strip()) from None


class Actions:
    """Numbers an environment's actions from 0. Several choices at once count as one action."""

    def __init__(self, space: Any, name: str) -> None:
        from gymnasium import spaces

        if isinstance(space, spaces.Discrete):
            self._shape, self._first = np.array(space.n), space.start
        elif isinstance(space, spaces.MultiDiscrete):
            self._shape, self._first = space.nvec, space.start
        elif isinstance(space, spaces.MultiBinary):
            self._shape, self._first = np.full(space.shape, 2), 0
        else:
            kind = "continuous" if isinstance(space, spaces.Box) else "no plain choice"
            raise InputError(
                f"the actions of {name} are {kind}: {clip(str(space), 80)}. "
                "Choose an environment with Discrete, MultiDiscrete or MultiBinary actions."
            )
        self._name = name
        self._dtype = space.dtype
        count = self._shape.prod(dtype=float)
        if count > MAX_ACTIONS:
            raise InputError(f"{name} has {count:,.0f} actions. The limit is {MAX_ACTIONS:,}.")
        self.count = int(count)

    def own(self, action: int) -> Any:
        """Return an action as the environment takes it."""
        if not self._shape.ndim:
            return int(self._first) + action
        choices = np.reshape(np.unravel_index(action, self._shape.ravel()), self._shape.shape)
        return (choices + self._first).astype(self._dtype)

    def name(self, action: int) -> str:
        return "/".join(map(str, np.ravel(self.own(action)).tolist()))

    def allowed(self, environment: Any, observation: Any, info: Mapping[str, Any]) -> Any:
        """Return the mask of the legal actions, from any of the three usual places, or True."""
        if _MASK in info:
            mask = info[_MASK]
        elif isinstance(observation, Mapping) and _MASK in observation:
            mask = observation[_MASK]
        elif environment.has_wrapper_attr("action_masks"):
            mask = environment.get_wrapper_attr("action_masks")()
        else:
            return True
        mask = np.hstack(mask) if isinstance(mask, tuple) else np.ravel(mask)
        if len(mask) != self._shape.sum():
            raise InputError(
                f"the action mask of {self._name} has {len(mask)} entries, and not "
                f"{self._shape.sum()}. Give it one for each choice."
            )
        if not self._shape.ndim:
            return mask != 0
        by_choice = np.split(mask != 0, self._shape.cumsum()[:-1])
        return np.logical_and.reduce(np.meshgrid(*by_choice, indexing="ij")).ravel()


class Observations:
    """Flattens observations as Gymnasium does, and brings them into a network's range."""

    def __init__(self, space: Any, name: str) -> None:
        from gymnasium import spaces

        if not space.is_np_flattenable or "Text(" in str(space):
            raise InputError(
                f"the observations of {name} are not just numbers of a fixed count: "
                f"{clip(str(space), 80)}. Register it with a wrapper that changes them."
            )
        self.length = spaces.flatdim(space)
        if self.length > MAX_OBSERVATION:
            raise InputError(
                f"an observation of {name} has {self.length:,} numbers. The limit is "
                f"{MAX_OBSERVATION:,}, so register it with a wrapper that shrinks them."
            )
        self._name = name
        self._space = space
        self._flatten: Any = spaces.flatten.dispatch(type(space))
        flat: Any = spaces.flatten_space(space)
        low, high = flat.low.astype(float), flat.high.astype(float)
        widths = high - low
        self._bounded = np.flatnonzero((widths > 0) & (widths <= _WIDEST_BOUNDS) & (widths != 1))
        self._middles = (low[self._bounded] + widths[self._bounded] / 2).astype(np.float32)
        self._reaches = (widths[self._bounded] / 2).astype(np.float32)

    def flat(self, observation: Any) -> Array:
        flat: Array = self._flatten(self._space, observation)
        if len(flat) != self.length:
            raise InputError(
                f"an observation of {self._name} has the length {len(flat):,}, but its "
                f"observation_space has {self.length:,}. Make them agree."
            )
        return flat

    def encoded(self, flat: Array) -> Array:
        """Give each number's arcsinh, which tames any size, and its place between its bounds."""
        places = (flat[:, self._bounded] - self._middles) / self._reaches
        return np.hstack([np.arcsinh(flat), places])
