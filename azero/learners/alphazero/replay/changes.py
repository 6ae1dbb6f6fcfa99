"""What a user's Replay has changed in the window. The rest is in the replay files already."""

from collections.abc import Mapping

import numpy as np

from azero.base.arrays import Array, join_rows, unnest
from azero.games.trajectory import PADDING, Samples

_WHOLE, _ROWS, _VALUES = "rewritten", "changed_rows", "changed_values"


def changes(filed: Mapping[str, Samples], window: Mapping[str, Samples]) -> dict[str, Array]:
    """Return the rows of each column that differ from those filed, or all of a new column."""
    arrays = {}
    for board, samples in window.items():
        for name, column in samples.items():
            key = f"{board}/{name}"
            old = filed.get(board, Samples()).get(name)
            old = None if old is None else _as_wide_as(column, old, name)
            if old is None or (old.shape, old.dtype) != (column.shape, column.dtype):
                arrays[f"{_WHOLE}/{key}"] = column
                continue
            rows = np.flatnonzero((_words(old) != _words(column)).any(axis=1))
            arrays[f"{_ROWS}/{key}"] = rows.astype(np.int32)
            arrays[f"{_VALUES}/{key}"] = column[rows]
    return arrays


def needs_files(state: Mapping[str, Array]) -> bool:
    return bool(unnest(_ROWS, state))


def changed(filed: Mapping[str, Samples], state: Mapping[str, Array]) -> dict[str, Samples]:
    """Undo `changes`. The answer is empty if `state` has none."""
    columns = unnest(_WHOLE, state)
    for key, rows in unnest(_ROWS, state).items():
        board, _, name = key.partition("/")
        values = state[f"{_VALUES}/{key}"]
        columns[key] = _as_wide_as(values, filed[board][name], name).copy()
        columns[key][rows] = values
    boards = sorted({key.partition("/")[0] for key in columns})
    return {board: Samples(unnest(board, columns)) for board in boards}


def _as_wide_as(model: Array, column: Array, name: str) -> Array:
    """A padded column's width depends on the samples that the window has ever held."""
    if name not in PADDING or model.shape[1] == column.shape[1]:
        return column
    return join_rows([column, model[:0]], PADDING[name])[:, : model.shape[1]]


def _words(column: Array) -> Array:
    """View each row as integers, in which NaN equals itself."""
    return column.view(f"u{column.itemsize}").reshape(len(column), -1)
