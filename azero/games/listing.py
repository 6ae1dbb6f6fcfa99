"""Moves as lists. A game with thousands of actions then pays only for those that are on offer."""

from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import inner_kernel, kernel


class Listing(NamedTuple):
    """What a Survey says about B states, with their moves as lists."""

    player: Array
    actions: Array
    """int32[B, W]: the moves on offer, padded with -1. W is at least 1."""
    result: Array

    @property
    def open(self) -> Array:
        """bool[B]: where the result is not known."""
        return np.isnan(self.result)

    @property
    def counts(self) -> Array:
        """The number of moves of each state."""
        return np.asarray(np.count_nonzero(self.actions >= 0, axis=1))


@kernel
def list_moves(moves: Array) -> Array:
    """Turn a mask, bool[B, actions], into int32[B, W]: each row's actions, padded with -1."""
    width = 1
    for row in range(len(moves)):
        width = max(width, count_moves(moves, row))
    actions = np.full((len(moves), width), -1, np.int32)
    listed = np.empty(width + 1, np.int32)
    for row in range(len(moves)):
        count = np.uint32(0)
        for action in range(moves.shape[1]):  # a branch here would mostly be guessed wrong
            listed[count] = action
            count += np.uint32(moves[row, action])
        for i in range(count):
            actions[row, i] = listed[i]
    return actions


def list_bits(packed: Array) -> Array:
    """Do the same for a mask that `np.packbits` has packed. It unpacks only bytes that are set."""
    rows, places = np.nonzero(packed)
    entries, bits = np.nonzero(np.unpackbits(packed[rows, places, None], axis=1))
    counts = np.bincount(rows[entries], minlength=len(packed))
    actions = np.full((len(packed), counts.max(initial=1)), -1, np.int32)
    actions[np.arange(actions.shape[1]) < counts[:, None]] = 8 * places[entries] + bits
    return actions


@inner_kernel
def count_moves(moves: Array, row: int) -> int:
    """Count a row's moves. This loop is vectorised, and `np.count_nonzero` here is not."""
    count = np.int32(0)
    for i in range(moves.shape[1]):
        count = np.int32(count + np.int32(moves[row, i]))
    return int(count)


@kernel
def of_moves(by_action: Array, actions: Array) -> Array:
    """Take the entries of listed moves from a table [B, actions]. The padding gets the first's."""
    picked = np.empty(actions.shape, by_action.dtype)
    for row in range(len(actions)):
        first = max(0, actions[row, 0])
        for i in range(actions.shape[1]):
            action = actions[row, i]
            picked[row, i] = by_action[row, np.uint32(action if action >= 0 else first)]
    return picked


@kernel
def are_listed(some: Array, actions: Array, action_count: int) -> bool:
    """Tell whether each row of `actions` has all that its row of `some` has."""
    last_row = np.full(action_count + 1, -1, np.int32)  # the padding lands in its last place
    for row in range(len(actions)):
        last_row[-1] = row
        for i in range(actions.shape[1]):
            last_row[actions[row, i]] = row
        for i in range(some.shape[1]):
            if last_row[some[row, i]] != row:
                return False
    return True
