"""Time Stable-Baselines3's PPO, with its defaults, until an environment counts as solved.

python -m benchmarks.programs.ppo_times ID SEED MINUTES
"""

import json
import sys
import time
from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO

EPISODES = 100
_STEPS_BETWEEN_TESTS = 4096


def mean_return(model: PPO, name: str, seed: int) -> float:
    """Play each of some episodes to its end, with the likeliest actions."""
    environments = gymnasium.make_vec(name, EPISODES, vectorization_mode="sync")
    observations: Any = environments.reset(seed=seed)[0]
    returns = np.zeros(EPISODES)
    going = np.ones(EPISODES, bool)
    while going.any():
        actions, _ = model.predict(observations, deterministic=True)
        observations, rewards, terminated, truncated, _ = environments.step(actions)
        returns += going * rewards
        going &= ~(terminated | truncated)
    return float(returns.mean())


def seconds_to_solve(name: str, seed: int, minutes: float) -> float | None:
    """The tests do not count towards the time."""
    torch.set_num_threads(1)  # its network is too small for more
    model = PPO("MlpPolicy", name, seed=seed, device="cpu")
    threshold = gymnasium.spec(name).reward_threshold
    assert threshold is not None
    seconds = 0.0
    while seconds < 60 * minutes:
        began = time.perf_counter()
        model.learn(_STEPS_BETWEEN_TESTS, reset_num_timesteps=False)
        seconds += time.perf_counter() - began
        if mean_return(model, name, seed=10**6) >= threshold:
            return seconds
    return None


if __name__ == "__main__":
    print(json.dumps(seconds_to_solve(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))))
