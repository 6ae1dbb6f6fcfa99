"""Find out where on the board each action takes effect, by trying it.

An action's *footprint* is what it changes in the network's input. Most actions are the same move in
another place, so their footprints are shifted copies of each other.
"""

from collections import Counter

import numpy as np

from azero.base.arrays import Array, Rng, stream
from azero.games.cost import cost_of
from azero.games.game import Game
from azero.games.positions import random_positions

_POSITIONS = 300
_LATEST_PLY = 80
_ACTIONS_PER_POSITION = 24


def footprints(game: Game, features: bool, depth: int) -> Array:
    """Return float32[actions, depth, cells]. Each has the length 1, or 0 if it was never tried.

    The input's planes are merged into the `depth` mixtures that change the most.
    """
    changes = _mean_changes(game, features)
    prints = np.zeros((game.actions, depth, game.board.cells), np.float32)
    if not changes:
        return prints
    for change in changes.values():
        change -= change.mean(axis=1, keepdims=True)  # a whole plane's change names no place
    _, mixtures = np.linalg.eigh(sum(change @ change.T for change in changes.values()))
    strongest = mixtures.T[::-1][:depth]
    for action, change in changes.items():
        merged = strongest @ change
        merged *= abs(merged)  # what it always does should outweigh what it happened to do
        prints[action, : len(merged)] = merged / (np.linalg.norm(merged) + 1e-3)
    return prints


def _mean_changes(game: Game, features: bool) -> dict[int, Array]:
    """Try actions in seeded random positions. Return [planes, cells] for each that was tried."""
    rng = stream("footprints")
    latest = min(_LATEST_PLY, int(cost_of(game).plies))
    states = random_positions(game, rng.integers(latest + 1, size=_POSITIONS), rng).states
    states = states[~game.by_chance(states)]
    totals: dict[int, Array] = {}
    tries = Counter[int]()
    for state, legal in zip(states, game.survey(states).moves, strict=True):
        actions = _least_tried(legal, tries, rng)
        for action, change in _changes(game, features, state, actions).items():
            totals[action] = totals.get(action, 0) + change
            tries[action] += 1
    return {action: total / tries[action] for action, total in totals.items()}


def _least_tried(legal: Array, tries: Counter[int], rng: Rng) -> Array:
    actions = rng.permutation(np.flatnonzero(legal)).tolist()
    return np.array(sorted(actions, key=tries.__getitem__)[:_ACTIONS_PER_POSITION])


def _changes(game: Game, features: bool, state: Array, actions: Array) -> dict[int, Array]:
    """Compare the actions' results with each other. The state itself has another player's view."""
    children = game.step_batch(np.tile(state, (len(actions), 1)), actions)
    going = game.survey(children).open
    if going.sum() < 2:
        return {}
    planes = game.encode_batch(children[going], features)
    planes = planes.reshape(*planes.shape[:2], -1)
    return dict(zip(actions[going].tolist(), planes - np.median(planes, axis=0), strict=True))
