"""States together with the moves that led to them, and random play on those."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from azero.base.arrays import Array, Rng, join_rows
from azero.base.jit import kernel
from azero.games.game import Game
from azero.games.random_start import new_starts

RESIGN = -2
"""In place of an action: the mover gave up. It is no move, and it ends a history."""


@dataclass(frozen=True)
class Positions:
    """A batch of B positions."""

    states: Array
    """[B, state length]."""
    history: Array
    """int16[B, T]: the actions from the start, in order. Entries of -1 are padding."""

    @classmethod
    def start(cls, game: Game) -> "Positions":
        return cls(game.start_batch(1), np.empty((1, 0), np.int16))

    @classmethod
    def join(cls, parts: Sequence["Positions"]) -> "Positions":
        states = np.concatenate([part.states for part in parts])
        return cls(states, join_rows([part.history for part in parts], -1))

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, rows: Array | slice) -> "Positions":
        return Positions(self.states[rows], self.history[rows])

    @property
    def plies(self) -> Array:
        return (self.history >= 0).sum(axis=1)

    @property
    def resigned(self) -> Array:
        """bool[B]: where the player to move has given up."""
        return (self.history == RESIGN).any(axis=1)

    def moves(self, row: int) -> list[int]:
        return self.history[row, self.history[row] >= 0].tolist()

    def after(self, game: Game, actions: Array) -> "Positions":
        history = np.column_stack([self.history, actions.astype(np.int16)])
        return Positions(game.step_batch(self.states, actions), history)

    def children(self, game: Game, moves: Array) -> "Positions":
        """Return the position after every move in the mask `moves`, bool[B, actions]."""
        rows, actions = np.nonzero(moves)
        return self[rows].after(game, actions)

    def unseen(self, seen: set[bytes]) -> "Positions":
        """Return one position for each state that is not in `seen`, and add those to it."""
        fresh = np.zeros(len(self), np.bool_)
        for row, state in enumerate(self.states):
            fresh[row] = (key := state.tobytes()) not in seen
            seen.add(key)
        return self[fresh]


def pick(weights: Array, rng: Rng) -> Array:
    """Draw one column per row, in proportion to `weights`: a mask or probabilities, [B, A]."""
    return _pick(np.ascontiguousarray(weights, np.float32), rng.random(len(weights)))


def roll(game: Game, states: Array, draws: Array) -> Array:
    """Return what the dice give in states where they decide, for `draws` from 0 to 1."""
    return _pick(game.odds_batch(states), draws)


def random_actions(game: Game, states: Array, moves: Array, rng: Rng) -> Array:
    """Draw one of each state's `moves`: evenly, or by their odds where the dice decide."""
    actions = pick(moves, rng)
    if game.has_chance and (dice := game.by_chance(states)).any():
        actions[dice] = roll(game, states[dice], rng.random(dice.sum()))
    return actions


@kernel
def _pick(weights: Array, draws: Array) -> Array:
    picks = np.zeros(len(weights), np.int64)
    for b in range(len(weights)):
        total = 0.0
        for action in range(weights.shape[1]):
            total += weights[b, action]
        left = draws[b] * total
        for action in range(weights.shape[1]):
            if weights[b, action] > 0:
                picks[b] = action
                left -= weights[b, action]
                if left < 0:
                    break
    return picks


def random_positions(game: Game, plies: Array, rng: Rng) -> Positions:
    """Play `plies[b]` random moves from a new start, but stop short of one that ends the game."""
    states = new_starts(game, len(plies), rng)
    history = np.full((len(plies), plies.max(initial=0)), -1, np.int16)
    rows = np.arange(len(plies))
    for ply in range(history.shape[1]):
        rows = rows[plies[rows] > ply]
        actions = random_actions(game, states[rows], game.survey(states[rows]).moves, rng)
        after = game.step_batch(states[rows], actions)
        going = game.survey(after).open
        rows = rows[going]
        states[rows], history[rows, ply] = after[going], actions[going]
        if not len(rows):
            break
    return Positions(states, history)


def random_ends(game: Game, states: Array, rng: Rng) -> Array:
    """Finish each game at random, or play until its limit. Return the last states."""
    ends = states.copy()
    rows = np.arange(len(states))
    for _ in range(game.drawn_after):
        survey = game.survey(states)
        going = survey.open
        ends[rows[~going]] = states[~going]
        rows, states = rows[going], states[going]
        if not len(rows):
            break
        states = game.step_batch(states, random_actions(game, states, survey.moves[going], rng))
    ends[rows] = states
    return ends


def all_positions(game: Game, limit: int) -> Positions | None:
    """Return every reachable unfinished position once, or None if there are over `limit`."""
    levels = []
    seen = set[bytes]()
    level = Positions.start(game).unseen(seen)
    while len(level):
        if len(seen) > limit:
            return None
        levels.append(level)
        level = level.children(game, game.survey(level.states).moves)
        level = level[game.survey(level.states).open].unseen(seen)
    return Positions.join(levels)
