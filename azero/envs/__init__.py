"""Gymnasium and PettingZoo environments for every game. They need the `rl` extra.

Importing this package registers `azero/Game-v0` with Gymnasium.
"""

import gymnasium

from azero.envs.making import gymnasium_env, pettingzoo_env

__all__ = ["gymnasium_env", "pettingzoo_env"]

gymnasium.register("azero/Game-v0", "azero.envs:gymnasium_env")
