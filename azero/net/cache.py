"""A bounded table of evaluations."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import kernel
from azero.games.game import Game
from azero.net.evaluator import Evaluator

MAX_BYTES = 2**25


class CachedEvaluator:
    """Asks `inner` only about states that it has not answered lately.

    Each state hashes to one slot, and a newer state takes the slot over. Whole states are compared,
    so a hit is never wrong. New weights get a new evaluator, and with it an empty table.
    """

    def __init__(self, inner: Evaluator, game: Game, max_bytes: int = MAX_BYTES) -> None:
        self.inner = inner
        width = game.start().nbytes
        slots = max(1, min(2**16, max_bytes // (width + 4 * game.actions + 8)))
        self._keys = np.zeros((slots, width), np.uint8)
        self._owner = np.full(slots, _EMPTY, np.int32)
        self._logits = np.empty((slots, game.actions), np.float32)
        self._values = np.empty(slots, np.float32)

    def __call__(self, states: Array) -> tuple[Array, Array]:
        keys = np.ascontiguousarray(states).view(np.uint8)
        slots, source = _look_up(self._keys, self._owner, keys)
        logits, values = self._logits[slots], self._values[slots]
        asked = np.flatnonzero(source == np.arange(len(states)))
        if len(asked):
            logits[asked], values[asked] = self.inner(states[asked])
            missed = np.flatnonzero(source >= 0)
            logits[missed], values[missed] = logits[source[missed]], values[source[missed]]
            kept = asked[self._owner[slots[asked]] == asked]
            self._logits[slots[kept]], self._values[slots[kept]] = logits[kept], values[kept]
            self._owner[slots[kept]] = _STORED
        return logits, values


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
