"""A bounded table of evaluations."""

from collections.abc import Callable

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import kernel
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
        slots, source = _look_up(self._keys, self._owner, keys)
        logits, values = self._logits[slots, :width], self._values[slots]
        asked = np.flatnonzero(source == np.arange(len(states)))
        if len(asked):
            try:
                logits[asked], values[asked] = self._evaluate(states[asked], actions[asked])
            except BaseException:
                self._owner[slots[asked]] = _EMPTY  # no answer will come for the claimed slots
                raise
            missed = np.flatnonzero(source >= 0)
            logits[missed], values[missed] = logits[source[missed]], values[source[missed]]
            kept = asked[self._owner[slots[asked]] == asked]
            self._logits[slots[kept], :width] = logits[kept]
            self._values[slots[kept]] = values[kept]
            self._owner[slots[kept]] = _STORED
        return logits, values

    def _start_afresh(self, width: int) -> None:
        """Make an empty table for positions with up to `width` moves."""
        key_bytes = self._game.start()[: self._game.stored_length].nbytes
        slots = max(1, min(_MAX_SLOTS, self._max_bytes // (key_bytes + 4 * width + 8)))
        self._keys = np.zeros((slots, key_bytes), np.uint8)
        self._owner = np.full(slots, _EMPTY, np.int32)
        self._logits = np.zeros((slots, width), np.float32)
        seats = (self._game.seats,) if self._game.rival_returns else ()
        self._values = np.zeros((slots, *seats), np.float32)


_EMPTY, _STORED = -2, -1


@kernel
def _look_up(table: Array, owner: Array, keys: Array) -> tuple[Array, Array]:
    """Return each key's slot, and the row that will supply its answer (_STORED: the table).

    A miss claims its slot at once, with its row as the `owner`, so a twin later in the batch
    shares its evaluation.
    """
    slots, source = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    for row in range(len(keys)):
        code = np.uint64(0xCBF29CE484222325)  # FNV-1a
        for i in range(keys.shape[1]):
            code = (code ^ np.uint64(keys[row, i])) * np.uint64(0x100000001B3)
        slot = np.int64(code >> np.uint64(24)) % len(table)
        hit = owner[slot] != _EMPTY
        for i in range(keys.shape[1]):
            hit &= table[slot, i] == keys[row, i]
            table[slot, i] = keys[row, i]
        if not hit:
            owner[slot] = row
        slots[row], source[row] = slot, owner[slot]
    return slots, source
