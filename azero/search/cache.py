"""Ask an evaluator about the listed moves of positions, and remember its answers in a table."""

import numpy as np

from azero.base.arrays import Array, stream
from azero.base.jit import bare_kernel, inner_kernel
from azero.games.game import Game
from azero.games.listing import of_moves
from azero.inference.evaluator import Evaluator, ForSearch, value_columns


def evaluate_moves(
    evaluate: Evaluator, game: Game, states: Array, actions: Array, skip: Array
) -> tuple[Array, Array]:
    """Return the logits of listed moves, and [B, values] from the mover on. 0 in rows to `skip`."""
    logits = np.zeros(actions.shape, np.float32)
    values = np.zeros((len(states), value_columns(evaluate, game)), np.float32)
    _ask(evaluate, states, actions, np.flatnonzero(~skip), logits, values)
    return logits, values


def _ask(
    evaluate: Evaluator, states: Array, actions: Array, rows: Array, logits: Array, values: Array
) -> None:
    """Put an evaluator's answers into some `rows` of `logits` and `values`."""
    states, actions = states.take(rows, 0), actions.take(rows, 0)
    if isinstance(evaluate, ForSearch):
        logits[rows], values[rows] = evaluate.of_moves(states, actions)
        return
    all_logits, new_values = evaluate(states)
    logits[rows] = of_moves(np.ascontiguousarray(all_logits, np.float32), actions)
    values[rows] = new_values.reshape(len(rows), values.shape[1])


@bare_kernel
def fill_seats(players: Array, results: Array, for_mover: Array, values: Array) -> None:
    """Fill in [B, 2] for a duel: the sure result, or else the value for the mover."""
    for row in range(len(values)):
        guess = for_mover[row, 0] * (1 - 2 * players[row])
        values[row, 0] = guess if np.isnan(results[row]) else results[row]
        values[row, 1] = -values[row, 0]


MAX_BYTES = 2**25
_MAX_SLOTS = 2**16
_EMPTY, _STORED = -2, -1
_Table = tuple[Array, Array]
"""For each slot: its owner, and its answer, which is the values and then the moves' logits."""


class EvaluationCache:
    """Asks `evaluate` only about states that it has not answered lately.

    Each state hashes to one slot, and a newer state takes the slot over. Whole states are compared,
    so a hit is never wrong. New weights get a new, empty cache.
    """

    def __init__(self, evaluate: Evaluator, game: Game, max_bytes: int = MAX_BYTES) -> None:
        self._evaluate = evaluate
        self._game = game
        self._max_bytes = max_bytes
        self._width = 0
        self._columns = value_columns(evaluate, game)

    def __call__(self, states: Array, actions: Array, skip: Array) -> tuple[Array, Array]:
        """Answer as `evaluate_moves` does."""
        if actions.shape[1] > self._width:
            self._start_afresh(min(2 * actions.shape[1], self._game.actions))
        keys = np.ascontiguousarray(states[:, : self._game.stored_length]).view(np.uint8)
        table = self._owner, self._answers
        logits = np.zeros(actions.shape, np.float32)
        values = np.zeros((len(states), self._columns), np.float32)
        slots, source, asked = np.empty((3, len(states)), np.int64)
        _hash(keys, self._factors, len(self._keys), slots)
        misses = _look_up(self._keys, keys, skip, table, slots, source, asked, logits, values)
        asked = asked[:misses]
        if len(asked):
            try:
                _ask(self._evaluate, states, actions, asked, logits, values)
            except BaseException:
                self._owner[slots[asked]] = _EMPTY  # no answer will come for the claimed slots
                raise
            _store(table, slots, source, logits, values)
        return logits, values

    def _start_afresh(self, width: int) -> None:
        """Make an empty table for positions with up to `width` moves."""
        key_bytes = self._game.start()[: self._game.stored_length].nbytes
        slots = max(1, min(_MAX_SLOTS, self._max_bytes // (key_bytes + 4 * width + 8)))
        self._width = width
        self._keys = np.zeros((slots, key_bytes), np.uint8)
        self._owner = np.full(slots, _EMPTY, np.int32)
        self._answers = np.zeros((slots, self._columns + width), np.float32)
        self._factors = stream("cache").integers(2**32, size=key_bytes, dtype=np.uint32)


@bare_kernel
def _hash(keys: Array, factors: Array, size: int, slots: Array) -> None:
    """Give each key a slot, by the sum of its bytes times random factors."""
    for row in range(len(keys)):
        code = np.uint32(0)
        for i in range(keys.shape[1]):
            code = np.uint32(code + keys[row, i] * factors[i])
        slots[row] = np.int64(code) * size >> 32


@bare_kernel
def _look_up(
    known: Array,
    keys: Array,
    skip: Array,
    table: _Table,
    slots: Array,
    source: Array,
    asked: Array,
    logits: Array,
    values: Array,
) -> int:
    """Fill in the hits, the row that answers for each key, and the rows to ask. Count the last.

    A miss claims its slot at once, with its row as the owner, so a twin later in the batch
    shares its evaluation. A hit's source is _STORED.
    """
    owner, answers = table
    count = 0
    columns = values.shape[1]
    # These sums are not used. Reading the slots in so short a loop fetches many of them at once.
    for row in range(len(keys)):
        source[row] = owner[slots[row]] + known[slots[row], 0] + known[slots[row], -1]
    for row in range(len(keys)):
        slot = slots[row]
        if skip[row]:
            source[row] = _EMPTY
            continue
        if not _claim(known, slot, keys, row) or owner[slot] == _EMPTY:
            owner[slot], asked[count] = row, row
            count += 1
        source[row] = owner[slot]
        if owner[slot] == _STORED:
            _copy(answers[slot], values[row], columns)
            _copy(answers[slot, columns:], logits[row], logits.shape[1])
    return count


@bare_kernel
def _store(table: _Table, slots: Array, source: Array, logits: Array, values: Array) -> None:
    """Give each twin its answer, and each slot that of its owner."""
    owner, answers = table
    columns = values.shape[1]
    width = logits.shape[1]
    for row in range(len(slots)):
        if 0 <= source[row] < row:
            _copy(logits[source[row]], logits[row], width)
            _copy(values[source[row]], values[row], columns)
        elif owner[slots[row]] == row:
            _copy(values[row], answers[slots[row]], columns)
            _copy(logits[row], answers[slots[row], columns:], width)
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
def _copy(source: Array, target: Array, count: int) -> None:
    for i in range(count):
        target[i] = source[i]
