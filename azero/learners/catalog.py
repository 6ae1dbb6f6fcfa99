"""From `learner=NAME` to a Learner."""

import importlib.util
import pkgutil
from pathlib import Path

from azero.arena.panel import Panel
from azero.base.errors import InputError
from azero.training import train as training
from azero.training.config import TrainConfig
from azero.training.learner import Learner

_LEARNERS = {
    "alphazero": "azero.training.alphazero:AlphaZero",
    "q_learning": "azero.learners.q_learning:QLearning",
    "reinforce": "azero.learners.reinforce:Reinforce",
    "ppo": "azero.learners.ppo:Ppo",
}


def train(config: TrainConfig) -> Path:
    """Train with the learner that the settings, or the stored run, name. Return its folder."""
    return training.train(config, _make_learner)


def _make_learner(config: TrainConfig, panel: Panel) -> Learner:
    needs = ["gymnasium", "sb3_contrib"] + ["tensorboard"] * config.ppo.tensorboard
    if config.learner == "ppo" and not all(map(importlib.util.find_spec, needs)):
        raise InputError('learner=ppo needs the rl extra. In a clone of azero: pip install ".[rl]"')
    return pkgutil.resolve_name(_LEARNERS[config.learner])(config, panel)
