"""A window of samples, by board: new ones join at its end, and old ones leave at its start."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from azero.games.trajectory import Samples


class Window:
    """`recency` is a sample's iteration plus its place within that."""

    def __init__(self) -> None:
        self.samples: dict[str, Samples] = {}
        self._stores = defaultdict[str, Store](Store)

    def extend(self, iterations: Iterable[Mapping[str, Samples]]) -> None:
        """Add copies of the samples of some iterations."""
        parts = {board: [samples] for board, samples in self.samples.items()}
        for boards in iterations:
            for board, samples in boards.items():
                parts.setdefault(board, []).append(samples)
        self.samples = {board: self._stores[board].join(parts[board]) for board in sorted(parts)}

    def trim(self, oldest: float) -> None:
        """Drop all samples of a lower `recency`."""
        for board, samples in list(self.samples.items()):
            first = int(np.searchsorted(samples["recency"], oldest))
            self.samples[board] = samples.take(slice(first, None))
            if first == samples.size:
                del self.samples[board]
                self._stores.pop(board, None)


_SPARE = 0.25
"""The room after a window that has just been copied, as a share of its size."""


class Store:
    """Columns with spare rows. A window is a stretch of them that moves towards their end."""

    def __init__(self) -> None:
        self._columns = Samples()
        self._used = 0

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
        tail = self._columns.take(slice(self._used - window.size, self._used))
        same = (window[name].__array_interface__ == tail[name].__array_interface__ for name in tail)
        return window.keys() == tail.keys() and all(same)

    def _has_room_for(self, new: Samples) -> bool:
        return self._used + new.size <= self._columns.size and all(
            (new[name].dtype, new[name].shape[1:]) == (column.dtype, column.shape[1:])
            for name, column in self._columns.items()
        )
