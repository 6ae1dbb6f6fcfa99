"""An environment's episodes as rows of float32, and the live objects behind them.

A row has the seed, all that a player is told, and then the actions so far. So any process can
rebuild the object, if the environment repeats for a seed. Objects that are in play are kept.
"""

import math
import random
import threading
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from azero.base.arrays import Array, stream
from azero.base.catalog import GYMNASIUM
from azero.base.errors import InputError, clip
from azero.base.user_code import culprit, describe
from azero.games.gymnasium.copies import bytes_of_copy, copy_of, reseed
from azero.games.gymnasium.spaces import Actions, Observations, make_environment
from azero.games.rules import MAX_PLIES

SEED, STEPS, RETURN, STATUS = range(4)
GOING, TERMINATED, CUT_OFF = range(3)
SEEDS = 2**24
"""A float32 holds every smaller whole number."""
_USUAL_LIMIT = 1000
"""The steps of an episode, if the environment sets no limit."""
_BEYOND = 64
"""Search may look so many steps past the limit."""
_MOST_SEEDS_IN_PLAY = 2048
_MOST_COPIES, _COPIES_BYTES = 8192, 2**27
"""Between one and two times so much is kept for search."""
_TRIALS, _TRIAL_STEPS = 4, 40
_TRIALS_FOR_CHANCE = 16
"""In a short episode, other dice often give the same result."""
_JITTER = 0.2
"""Chance does not count if it moves a number by less than this share of its usual spread."""


@dataclass
class _Live:
    environment: Any
    row: Array


class Episodes:
    """One environment's episodes in this process."""

    def __init__(self, full_id: str, arguments: Mapping[str, Any]) -> None:
        self._full_id = full_id
        self._arguments = arguments
        self.name = GYMNASIUM + full_id
        first = make_environment(full_id, arguments)
        self.actions = Actions(first.action_space, self.name)
        self.observations = Observations(first.observation_space, self.name)
        self.limit = first.spec.max_episode_steps or _USUAL_LIMIT
        if self.limit > MAX_PLIES:
            raise InputError(
                f"an episode of {self.name} may take {self.limit:,} steps, and the limit is "
                f"{MAX_PLIES:,}. Add +game.max_episode_steps={MAX_PLIES}"
            )
        self.seen = slice(STATUS + 1, STATUS + 1 + self.observations.length)
        self.mask = slice(self.seen.stop, self.seen.stop + self.actions.count)
        self.head = self.mask.stop
        """The length of a row without its actions."""
        self._lock = threading.RLock()
        self._idle = [first]
        self._in_play: dict[float, list[_Live]] = {}
        """By seed. The one that was used last comes last."""
        self._copies: dict[bytes, Any] = {}
        self._older_copies: dict[bytes, Any] = {}

    def start(self, seed: int) -> Array:
        with self._lock:
            live = self._reset(seed)
            row = live.row.copy()
            if self.repeats:
                self._idle.append(live.environment)
            else:
                self._keep(live)
            return row

    def step(self, row: Array, action: int) -> Array:
        """Step the episode itself. One whose object is lost is cut off."""
        with self._lock:
            live = self._take(row)
            if live is None:
                return self._lost(row)
            self._advance(live, action)
            self._keep(live)
            return live.row.copy()

    def imagine(self, row: Array, action: int, draw: int = 0) -> Array:
        """Step a copy with its own dice, which are others for each `draw`."""
        with self._lock:
            original = self._copy_source(row)
            if original is None:
                return self._lost(row)
            live = self._stepped_copy(original, row, action, draw)
            if len(self._copies) >= self._most_copies:
                self._copies, self._older_copies = {}, self._copies
            self._copies[self._key(live.row)] = live.environment
            return live.row

    @cached_property
    def repeats(self) -> bool:
        """Whether a seed and some actions gave the same episode in a new and in a used object."""
        used = self._new_environment()
        for seed in range(_TRIALS):
            in_new = self._trial(self._reset(seed, self._new_environment()))
            if not np.array_equal(in_new, self._trial(self._reset(seed, used))):
                return False
        return True

    @cached_property
    def is_random(self) -> bool:
        """Whether other dice made a step end clearly elsewhere, from the same start and actions."""
        return self._dice_move(lambda rows: rows[:, self.seen])

    @cached_property
    def has_random_rewards(self) -> bool:
        return self._dice_move(lambda rows: np.diff(rows[:, [RETURN]], axis=0, prepend=0))

    def _dice_move(self, measure: Callable[[Array], Array]) -> bool:
        """Tell whether other dice clearly change the numbers that `measure` gives for each row."""
        environment = self._new_environment()
        measured, distances = [], []
        for seed in range(_TRIALS_FOR_CHANCE):
            usual = self._trial(self._reset(seed, environment))
            live = self._reset(seed, environment)
            reseed(environment, SEEDS + seed)
            distances.append(_first_distance(usual, self._trial(live), measure))
            measured.append(measure(usual))
        spread = math.sqrt(np.vstack(measured).var(axis=0).sum())
        return max(distances) > _JITTER * spread

    @cached_property
    def copy_fault(self) -> str:
        """Say why search cannot use copies, or nothing if it can."""
        for seed in range(_TRIALS):
            live = self._reset(seed, self._new_environment())
            self._trial(live, steps=seed)
            try:
                twin = _Live(copy_of(live.environment), live.row.copy())
                global_dice = np.random.get_state(), random.getstate()
                imagined = self._trial(twin)
            except Exception as error:  # an object may refuse in any way
                return f"copying it fails with {clip(describe(error), 120)}"
            np.random.set_state(global_dice[0])
            random.setstate(global_dice[1])
            if not np.array_equal(imagined, self._trial(live)):
                return "a copy does not go on as the original does"
        return ""

    def _trial(self, live: _Live, steps: int = _TRIAL_STEPS) -> Array:
        """Play some seeded random actions, and return the rows."""
        rng = stream("trial", int(live.row[SEED]))
        rows = [live.row.copy()]
        while len(rows) <= steps and self._goes_on(live.row):
            self._advance(live, int(rng.choice(np.flatnonzero(live.row[self.mask]))))
            rows.append(live.row.copy())
        return np.stack(rows)

    def _goes_on(self, row: Array) -> bool:
        return bool(row[STATUS] == GOING and row[STEPS] < self.limit)

    def _new_environment(self) -> Any:
        return make_environment(self._full_id, self._arguments)

    def _reset(self, seed: int, environment: Any = None) -> _Live:
        if environment is None:
            environment = self._idle.pop() if self._idle else self._new_environment()
        live = _Live(environment, np.zeros(self.head + self.limit + _BEYOND, np.float32))
        live.row[SEED] = seed
        try:
            observation, info = environment.reset(seed=seed)
        except (TypeError, ValueError) as error:
            self._refuse_misfit(error, "reset should take seed and options, and return two values")
        self._observe(live, observation, info)
        return live

    def _advance(self, live: _Live, action: int) -> None:
        row = live.row
        own = self.actions.own(action)
        try:
            observation, reward, terminated, truncated, info = live.environment.step(own)
        except (TypeError, ValueError) as error:
            self._refuse_misfit(error, "step should return five values")
        steps = int(row[STEPS]) + 1
        row[self.head + steps - 1] = action
        row[STEPS] = steps
        if not math.isfinite(reward):
            raise self._fault(row, f"gave the reward {reward}", "It must be a finite number.")
        row[RETURN] += reward
        if terminated:
            row[STATUS] = TERMINATED
        elif (truncated and steps < self.limit) or self.head + steps == len(row):
            row[STATUS] = CUT_OFF  # at the limit itself the row stays open, as any game's does
        self._observe(live, observation, info)

    def _observe(self, live: _Live, observation: Any, info: Mapping[str, Any]) -> None:
        row = live.row
        row[self.seen] = self.observations.flat(observation)
        if not np.isfinite(row[self.seen]).all():
            raise self._fault(row, "showed NaN or an infinity", "Observations must be finite.")
        if row[STATUS] != GOING:
            row[self.mask] = False
            return
        allowed = row[self.mask] = self.actions.allowed(live.environment, observation, info)
        if allowed is not True and not allowed.any():
            raise self._fault(row, "allowed no action", "End the episode there.")

    def _refuse_misfit(self, error: Exception, rule: str) -> NoReturn:
        """An error outside the user's own lines mostly means that they follow Gym's older API."""
        if culprit(error):
            raise error
        raise InputError(f"{self.name} failed with {describe(error)}. Its {rule}.") from error

    def _fault(self, row: Array, what: str, advice: str) -> InputError:
        where = f"at step {row[STEPS]:.0f} of the episode with the seed {row[SEED]:.0f}"
        return InputError(f"{self.name} {what} {where}. {advice}")

    def _lost(self, row: Array) -> Array:
        after = row.copy()
        after[STATUS] = CUT_OFF
        after[self.mask] = False
        return after

    def _key(self, row: Array) -> bytes:
        return row[: self.head + int(row[STEPS])].tobytes()

    def _way(self, row: Array) -> Array:
        if len(row) == self.head:
            raise InputError(
                "samples of an environment keep no actions, so play cannot go on from them. "
                "Replay a trajectory's actions from the start instead."
            )
        return row[self.head : self.head + int(row[STEPS])]

    def _keep(self, live: _Live) -> None:
        if not self._goes_on(live.row):
            self._idle.append(live.environment)
            return
        seed = float(live.row[SEED])
        self._in_play[seed] = [*self._in_play.pop(seed, []), live]
        if len(self._in_play) > _MOST_SEEDS_IN_PLAY:
            oldest = self._in_play.pop(next(iter(self._in_play)))
            self._idle += [unused.environment for unused in oldest]

    def _take(self, row: Array) -> _Live | None:
        """Take the object of a row out of play, or rebuild it from the nearest earlier one."""
        key = self._key(row)
        lives = self._in_play.get(float(row[SEED]), [])
        for index, live in enumerate(lives):
            if self._key(live.row) == key:
                return lives.pop(index)
        if not self.repeats:
            return None
        way = self._way(row)
        for index, live in enumerate(lives):
            if way.tobytes().startswith(self._way(live.row).tobytes()):
                return self._caught_up(lives.pop(index), row)
        return self._caught_up(self._reset(int(row[SEED])), row)

    def _caught_up(self, live: _Live, row: Array) -> _Live | None:
        for action in self._way(row)[int(live.row[STEPS]) :].astype(int).tolist():
            if live.row[STATUS] == GOING:
                self._advance(live, action)
        return live if self._key(live.row) == self._key(row) else None

    def _copy_source(self, row: Array) -> Any:
        """Return the object of a real or an imagined row, and leave it where it is."""
        key = self._key(row)
        if known := self._copies.get(key) or self._older_copies.get(key):
            return known
        way = self._way(row).astype(int)
        real_steps = np.count_nonzero(way >= 0)
        if real_steps == len(way):
            live = self._take(row)
            if live and self._goes_on(row):
                self._keep(live)
            return live and live.environment
        live = self._reset(int(row[SEED]), self._new_environment())
        for action in way[:real_steps].tolist():
            self._advance(live, action)
        for noted in way[real_steps:].tolist():
            draw, action = divmod(-1 - noted, self.actions.count)
            live = self._stepped_copy(live.environment, live.row, action, draw)
        return live.environment if self._key(live.row) == key else None

    def _stepped_copy(self, original: Any, row: Array, action: int, draw: int) -> _Live:
        """All actions meet the same dice. The row notes the step as a negative number."""
        seed = zlib.crc32(self._key(row), draw)
        live = _Live(copy_of(original, seed), row.copy())
        self._advance(live, action)
        live.row[self.head + int(row[STEPS])] = -1 - (draw * self.actions.count + action)
        return live

    @cached_property
    def _most_copies(self) -> int:
        size = bytes_of_copy(self._reset(0, self._new_environment()).environment)
        return min(_MOST_COPIES, 1 + _COPIES_BYTES // size)


def _first_distance(rows: Array, others: Array, measure: Callable[[Array], Array]) -> float:
    """Return how far two episodes' measures are apart where they first differ."""
    steps = min(len(rows), len(others))
    distances = np.linalg.norm(measure(rows[:steps]) - measure(others[:steps]), axis=1)
    if distances.any():
        return float(distances[distances > 0][0])
    return 0.0 if np.array_equal(rows[:, STATUS], others[:, STATUS]) else math.inf
