"""A bounded table of evaluations."""

from collections.abc import Callable

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, inner_kernel, kernel
from azero.games.game import Game

MAX_BYTES = 2**25
_MAX_SLOTS = 2**16
Evaluate = Callable[[Array, Array], tuple[Array, Array]]
"""From states and their moves, [B, W], to those moves' logits and the states' values."""


class EvaluationCache:
    """Asks `evaluate` only about states that it has not answered lately.

    Each state hashes to one slot, and a newer state takes the slot over. Whole states are compared,
    so a hit is never wrong. New weights get a new, empty cache.
    """

    def __init__(self, evaluate: Evaluate, game: Game, max_bytes: int = MAX_BYTES) -> None:
        self._evaluate, self._game, self._max_bytes = evaluate, game, max_bytes
        self._logits = np.empty((0, 0), np.float32)

    def __call__(self, states: Array, actions: Array) -> tuple[Array, Array]:
        width = actions.shape[1]
        if width > self._logits.shape[1]:
            self._start_afresh(min(2 * width, self._game.actions))
        keys = np.ascontiguousarray(states[:, : self._game.stored_length]).view(np.uint8)
        logits = np.empty(actions.shape, np.float32)
        values = np.empty((len(states), self._values.shape[1]), np.float32)
        table = self._owner, self._logits, self._values
        slots, source, asked = _look_up(self._keys, keys, table, logits, values)
        if len(asked):
            try:
                logits[asked], new = self._evaluate(states.take(asked, 0), actions.take(asked, 0))
            except BaseException:
                self._owner[slots[asked]] = _EMPTY  # no answer will come for the claimed slots
                raise
            values[asked] = new.reshape(len(asked), -1)
            _store(table, slots, source, logits, values)
        return logits, values if self._game.rival_returns else values[:, 0]

    def _start_afresh(self, width: int) -> None:
        """Make an empty table for positions with up to `width` moves."""
        key_bytes = self._game.start()[: self._game.stored_length].nbytes
        slots = max(1, min(_MAX_SLOTS, self._max_bytes // (key_bytes + 4 * width + 8)))
        self._keys = np.zeros((slots, key_bytes), np.uint8)
        self._owner = np.full(slots, _EMPTY, np.int32)
        self._logits = np.zeros((slots, width), np.float32)
        self._values = np.zeros((slots, 1 + self._game.rival_returns), np.float32)


_EMPTY, _STORED = -2, -1
_Table = tuple[Array, Array, Array]
"""For each slot: its owner, its logits and its values."""


@kernel
def _look_up(
    known: Array, keys: Array, table: _Table, logits: Array, values: Array
) -> tuple[Array, Array, Array]:
    """Fill in the hits. Return each key's slot, the row that answers for it, and those to ask.

    A miss claims its slot at once, with its row as the owner, so a twin later in the batch
    shares its evaluation. A hit's answer is _STORED.
    """
    owner, stored_logits, stored_values = table
    slots, source = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    codes = np.full(len(keys), 0xCBF29CE484222325, np.uint64)  # FNV-1a, of all keys side by side
    for i in range(keys.shape[1]):
        for row in range(len(keys)):
            codes[row] = (codes[row] ^ np.uint64(keys[row, i])) * np.uint64(0x100000001B3)
    for row in range(len(keys)):
        slot = int(np.int64(codes[row] >> np.uint64(24)) % len(known))
        if not _claim(known, slot, keys, row) or owner[slot] == _EMPTY:
            owner[slot] = row
        slots[row], source[row] = slot, owner[slot]
        if owner[slot] == _STORED:
            _copy_row(stored_logits, slot, logits, row)
            _copy_row(stored_values, slot, values, row)
    return slots, source, np.flatnonzero(source == np.arange(len(keys)))


@bare_kernel
def _store(table: _Table, slots: Array, source: Array, logits: Array, values: Array) -> None:
    """Give each twin its answer, and each slot that of its owner."""
    owner, stored_logits, stored_values = table
    for row in range(len(slots)):
        if 0 <= source[row] < row:
            _copy_row(logits, source[row], logits, row)
            _copy_row(values, source[row], values, row)
        elif owner[slots[row]] == row:
            _copy_row(logits, row, stored_logits, slots[row])
            _copy_row(values, row, stored_values, slots[row])
            owner[slots[row]] = _STORED


@inner_kernel
def _claim(known: Array, slot: int, keys: Array, row: int) -> bool:
    """Put a key into a slot, and tell if it was there already."""
    differences = np.uint8(0)
    for i in range(keys.shape[1]):
        differences |= known[slot, i] ^ keys[row, i]
        known[slot, i] = keys[row, i]
    return differences == 0


@inner_kernel
def _copy_row(source: Array, source_row: int, target: Array, target_row: int) -> None:
    for i in range(min(source.shape[1], target.shape[1])):
        target[target_row, i] = source[source_row, i]
