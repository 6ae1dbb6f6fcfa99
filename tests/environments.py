"""Small Gymnasium environments whose values are known. Importing this registers them."""

import threading

import gymnasium
import numpy as np
from gymnasium import spaces


class Coin(gymnasium.Env):
    """Guess a fair coin that falls after the guess, for 1, or take `sure`. Actions start at 1."""

    observation_space, action_space = spaces.Discrete(2), spaces.Discrete(3, start=1)

    def __init__(self, sure=0.6):
        self.sure = sure

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        reward = self.sure if action == 3 else float(action == self.np_random.integers(1, 3))
        return 1, reward, True, False, {}


class Signal(gymnasium.Env):
    """Each step shows a number. Naming its sign gives `prize`. The third action is masked."""

    observation_space, action_space = spaces.Box(-1, 1, (1,)), spaces.Discrete(3)

    def __init__(self, prize=1.0, seeded=True, locked=False):
        self.prize, self.seeded = prize, seeded
        self.lock = threading.Lock() if locked else None

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed if self.seeded else None)
        return self._show()

    def step(self, action):
        assert action != 2
        reward = self.prize * (action == (self.shown[0] > 0))
        shown, info = self._show()
        return shown, reward, False, False, info

    def _show(self):
        self.shown = self.np_random.choice([-1, 1], 1).astype(np.float32)
        return self.shown, {"action_mask": np.array([1, 1, 0], np.int8)}


class Dials(gymnasium.Env):
    """Set two dials once. The reward spells their positions."""

    observation_space = spaces.Dict(door=spaces.Discrete(2), wind=spaces.Box(0, 10, (2, 2)))
    action_space = spaces.MultiDiscrete([2, 3])

    def reset(self, *, seed=None, options=None):
        return {"door": 1, "wind": np.full((2, 2), 10, np.float32)}, {}

    def action_masks(self):
        return [True, True, True, False, True]

    def step(self, action):
        return self.reset()[0], 10 * action[0] + action[1], True, False, {}


class Gauge(gymnasium.Env):
    """Shows `reading` for one step."""

    observation_space, action_space = spaces.Box(-np.inf, np.inf, (2,)), spaces.Discrete(2)

    def __init__(self, reading, answers=5):
        self.answers = answers
        self.reading = np.array(reading, np.float32)

    def reset(self, *, seed=None, options=None):
        return self.reading, {}

    def step(self, action):
        return (self.reading, 0.0, True, False, {})[: self.answers]


for kind in (Coin, Signal, Dials, Gauge):
    gymnasium.register(f"{kind.__name__}-v0", kind, max_episode_steps=10)
