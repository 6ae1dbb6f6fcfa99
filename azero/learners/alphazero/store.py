"""Add to a window of samples without copying all of it each time."""

from collections.abc import Sequence

from azero.learners.alphazero.samples import Samples

_SPARE = 0.25
"""The room after a window that has just been copied, as a share of its size."""


class Store:
    """Columns with spare rows. A window is a stretch of them that moves towards their end."""

    def __init__(self) -> None:
        self._columns, self._used = Samples(), 0

    def join(self, parts: Sequence[Samples]) -> Samples:
        """Do as `Samples.join`. It is quick if the first part is the tail of its last answer."""
        window = parts[0]
        if self._holds(window):
            new = Samples.join([window.take(slice(0)), *parts[1:]])
            if self._has_room_for(new):
                for name, column in new.items():
                    self._columns[name][self._used : self._used + new.size] = column
                self._used += new.size
                return self._columns.take(slice(self._used - new.size - window.size, self._used))
        self._columns = Samples.join([*parts, window.take(slice(int(_SPARE * window.size)))])
        self._used = sum(part.size for part in parts)
        return self._columns.take(slice(self._used))

    def _holds(self, window: Samples) -> bool:
        """A user's Replay may have added or replaced a column."""
        columns = self._columns
        return window.keys() == columns.keys() and all(
            window[name].__array_interface__
            == columns[name][self._used - window.size : self._used].__array_interface__
            for name in columns
        )

    def _has_room_for(self, new: Samples) -> bool:
        return self._used + new.size <= self._columns.size and all(
            (new[name].dtype, new[name].shape[1:]) == (column.dtype, column.shape[1:])
            for name, column in self._columns.items()
        )
