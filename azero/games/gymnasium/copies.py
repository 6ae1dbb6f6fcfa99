"""Copy an environment for a search, or give it other dice."""

import copy
import random
import sys
import tracemalloc
from collections.abc import Iterator
from typing import Any

import numpy as np

_CONSTANT = ("observation_space", "action_space", "spec", "P")
"""All copies share these attributes. `P` is the table of transitions of a tabular environment."""


def copy_of(environment: Any, seed: int | None = None) -> Any:
    """Return a deep copy. With a `seed` it rolls other dice, so it cannot foresee the real ones."""
    memo: dict[int, Any] = {}
    for layer in _layers(environment):
        for name, member in vars(layer).items():
            if name.removeprefix("_cached").removeprefix("_") in _CONSTANT:
                memo[id(member)] = member
            elif seed is not None and (generator := _reseeded(member, seed)):
                memo[id(member)] = generator
    return copy.deepcopy(environment, memo)


def reseed(environment: Any, seed: int) -> None:
    """Let an environment itself roll other dice from now on."""
    for layer in _layers(environment):
        for name, member in vars(layer).items():
            if generator := _reseeded(member, seed):
                setattr(layer, name, generator)


def bytes_of_copy(environment: Any) -> int:
    """Measure the memory that one copy takes."""
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        before = tracemalloc.get_traced_memory()[0]
        twin = copy_of(environment)
        return max(sys.getsizeof(twin), tracemalloc.get_traced_memory()[0] - before)
    finally:
        if not was_tracing:
            tracemalloc.stop()


def _layers(environment: Any) -> Iterator[Any]:
    """Yield its wrappers, and then itself."""
    while environment is not environment.unwrapped:
        yield environment
        environment = environment.env
    yield environment


def _reseeded(member: Any, seed: int) -> Any:
    """Return a new generator of the same kind, or None if `member` is no generator."""
    if isinstance(member, np.random.Generator):
        return np.random.default_rng(seed)
    if isinstance(member, np.random.RandomState | random.Random):
        return type(member)(seed)
    return None
