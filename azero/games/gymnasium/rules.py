"""One of Gymnasium's environments as a Game. An instance of it is the seed of `reset`."""

import copy
import json
from functools import lru_cache
from typing import Any, Self

import numpy as np

from azero.base.arrays import Array, Rng
from azero.base.errors import InputError, clip
from azero.games.abilities import Environment
from azero.games.board import Board
from azero.games.game import ScoredBatchGame
from azero.games.gymnasium.episodes import CUT_OFF, GOING, RETURN, SEEDS, STATUS, STEPS, Episodes
from azero.games.hints import Hints
from azero.games.random_start import RandomStart
from azero.games.rules import Survey

DISCOUNT_FACTOR = 0.99
_SHOWN_NUMBERS = 12


class Gymnasium(RandomStart, ScoredBatchGame, Environment):
    """Its keys go to `gymnasium.make`, but for `discount_factor`."""

    action_planes = 0
    seats = 1
    flat_head = True
    steps_slowly = True
    _imagines = False

    def __init__(self, full_id: str, /, **parameters: Any) -> None:
        super().__init__(Board(1, 1))
        self.parameters = dict(parameters)
        factor = parameters.pop("discount_factor", DISCOUNT_FACTOR)
        if not (type(factor) in (int, float) and 0 < factor <= 1):
            raise InputError(
                f"game.discount_factor={clip(str(factor))}: it should be above 0, and at most 1."
            )
        self.discount_factor = factor
        self._full_id = full_id
        self._written = json.dumps(parameters, sort_keys=True)
        self.extra_actions = self._episodes.actions.count
        self.drawn_after = self._episodes.limit
        self.stored_length = self._episodes.head

    @property
    def _episodes(self) -> Episodes:
        """They belong to the process, so they stay behind when the game travels to a worker."""
        return _episodes_of(self._full_id, self._written)

    @property
    def name(self) -> str:
        return self._episodes.name

    def rule_settings(self) -> dict[str, Any]:
        return dict(self.parameters)

    @property
    def repeats(self) -> bool:
        return self._episodes.repeats

    @property
    def is_random(self) -> bool:
        return self._episodes.is_random

    @property
    def has_random_rewards(self) -> bool:
        return self._episodes.has_random_rewards

    def simulator(self) -> Self:
        if fault := self._episodes.copy_fault:
            raise InputError(
                f"{self.name} cannot be copied, as {fault}. So no player can look ahead in it, "
                "as AlphaZero does. Use learner=muzero, which learns a model of its own."
            )
        simulator = copy.copy(self)
        simulator._imagines = True
        return simulator

    def outcomes(self, states: Array, actions: Array, draw: int) -> Array:
        steps = zip(states, actions.tolist(), strict=True)
        return np.stack([self._episodes.imagine(state, action, draw) for state, action in steps])

    def is_cut_off(self, states: Array) -> Array:
        return states[:, STATUS] == CUT_OFF

    def random_instance(self, rng: Rng) -> Array:
        return rng.integers(SEEDS, size=1)

    def start_of(self, instance: Array) -> Array:
        seed = float(instance[0])
        if not (seed.is_integer() and 0 <= seed < SEEDS):
            raise InputError(f"an environment's seed is a whole number from 0 to {SEEDS - 1}.")
        return self._episodes.start(int(seed))

    def step_batch(self, states: Array, actions: Array) -> Array:
        episodes = self._episodes
        step = episodes.imagine if self._imagines else episodes.step
        after = np.empty_like(states)
        for row, action in enumerate(actions.tolist()):
            after[row] = step(states[row], action)
        return after

    def survey(self, states: Array) -> Survey:
        results = np.where(states[:, STATUS] == GOING, np.nan, 0).astype(np.float32)
        return Survey(np.zeros(len(states), np.int8), states[:, self._episodes.mask] != 0, results)

    def returns_batch(self, states: Array) -> Array:
        return states[:, [RETURN]]

    def encode_batch(self, states: Array, features: bool) -> Array:
        episodes = self._episodes
        return episodes.observations.encoded(states[:, episodes.seen])[:, :, None, None]

    def rule_moves(self, states: Array) -> Array:
        return Hints.rule_moves(self.simulator(), states)

    def move_name(self, action: int) -> str:
        return self._episodes.actions.name(action)

    def as_text(self, state: Array) -> str:
        seen = state[self._episodes.seen]
        if len(seen) > _SHOWN_NUMBERS and seen.any() and np.isin(seen, (0, 1)).all():
            label, numbers = "Ones at", np.flatnonzero(seen)
        else:
            label, numbers = "Observation", seen
        words = [f"{number:z.3g}" for number in numbers[:_SHOWN_NUMBERS]]
        words += ["..."] * (len(numbers) > _SHOWN_NUMBERS)
        return f"Step {state[STEPS]:.0f}\n{label}: {' '.join(words)}"


@lru_cache(4)
def _episodes_of(full_id: str, arguments: str) -> Episodes:
    return Episodes(full_id, json.loads(arguments))
