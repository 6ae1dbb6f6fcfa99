"""The replay buffer is a window of the newest samples. A Replay chooses which to draw."""

import copy
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from azero.base.arrays import Array, Rng, nest, unnest
from azero.base.attributes import restore_attributes, store_attributes
from azero.base.parts import Part, make_part, require, require_array
from azero.base.tensorfile import DamagedFileError
from azero.games.game import Game
from azero.games.trajectory import Samples
from azero.learners.alphazero.replay.changes import changed, changes, needs_files
from azero.learners.alphazero.replay.files import read_replay_file, write_replay_file
from azero.learners.alphazero.replay.window import Window
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.writer import Writer
from azero.search.result import SearchResult

_Files = Mapping[int, Mapping[str, Samples]]
"""Samples by iteration and board."""


class Replay(Part):
    """Replaceable: chooses what to draw from one board's samples, which it may also change."""

    config: AlphaZeroSettings

    def add(self, samples: Samples) -> None:
        """See new samples before they join the window, and perhaps give them more columns."""

    def draw(self, samples: Samples, count: int, rng: Rng) -> tuple[Array, Array]:
        """Return `count` rows for a batch, and the weight of each in the loss."""
        odds = samples.get("rarity")
        if "weight" in samples and samples["weight"].any():
            odds = samples["weight"].astype(np.float64) * samples.get("rarity", 1)
        if odds is not None:
            rows = rng.choice(samples.size, count, p=odds / odds.sum())
        else:
            rows = rng.integers(samples.size, size=count)
        return rows, np.ones(count, np.float32)

    def update(self, samples: Samples, rows: Array, errors: Array) -> None:
        """Take back each drawn row's error: its policy's KL divergence plus its value's square."""

    def rewrite(
        self, samples: Samples, game: Game, search: Callable[[Array], SearchResult], rng: Rng
    ) -> None:
        """Renew old samples, once an iteration. `search` uses the latest network."""


class ReplayBuffer:
    """The window grows with the run, so early play is soon forgotten."""

    def __init__(
        self, folder: Path, config: AlphaZeroSettings, writer: Writer | None = None
    ) -> None:
        self._writer = writer or Writer()
        self.folder, self.config = folder, config
        self.replay = make_part(config.replay, Replay, config)
        self.total = self.games = self.newest_count = 0
        """The samples and the games ever added, and the drawable samples last added."""
        self.window = Window()
        self._filed = Window()
        """With a user's Replay: the same samples, as they are in the files."""
        self._oldest = 0.0
        self._files: list[int] = []

    @property
    def samples(self) -> dict[str, Samples]:
        """By board, oldest first."""
        return self.window.samples

    def __len__(self) -> int:
        return sum(samples.size for samples in self.samples.values())

    def add(self, iteration: int, boards: Mapping[str, Samples]) -> None:
        """Store an iteration's samples, and forget those that leave the window."""
        for samples in boards.values():
            samples["game"] += self.games
        as_played = {board: Samples(samples) for board, samples in boards.items()}
        if self.config.replay.target:  # it may change them before they are written
            as_played = copy.deepcopy(as_played)
        path = self._path(iteration)
        self._writer.write(partial(write_replay_file, path, self.config.game.label, as_played))
        self.games = 1 + max(int(samples["game"].max()) for samples in boards.values())
        self.total += sum(samples.size for samples in boards.values())
        self._extend({iteration: boards})

    def draw(self, count: int, size: int, rng: Rng) -> Iterator[tuple[str, Array, Array]]:
        """Yield the board, the rows and the weights of `count` batches."""
        boards = sorted(self.samples)
        sizes = np.array([self.samples[board].size for board in boards])
        for index in rng.choice(len(boards), count, p=sizes / sizes.sum()):
            drawn = self.replay.draw(self.samples[boards[index]], size, rng)
            rows, weights = require_array(drawn, (2, size), self.replay, "draw")
            known = (rows % 1 == 0) & (rows >= 0) & (rows < sizes[index])
            require(known.all(), self.replay, "draw", "return rows of the samples, then weights")
            yield boards[index], rows.astype(np.int64), weights.astype(np.float32)

    def require_whole(self, samples: Samples, method: str) -> None:
        """Check the samples after a method of the user's Replay may have changed them."""
        whole = all(np.shape(column)[:1] == (samples.size,) for column in samples.values())
        require(whole, self.replay, method, "give each column a row for each sample")

    def prune(self) -> None:
        """Delete the files that have left the window."""
        self._writer.write(partial(_delete_others, self.folder, set(self._files)))

    def state(self) -> dict[str, Array]:
        """Name the window's files. A user's Replay may have changed samples, so add the changes."""
        counts = {"samples": self.total, "games": self.games, "newest": self.newest_count}
        state = {name: np.array(count) for name, count in counts.items()}
        state["window"] = np.array(self._files, np.int64)
        if self.config.replay.target:
            state |= nest("replay", store_attributes(self.replay))
            state["oldest"] = np.array(self._oldest)
            state |= changes(self._filed.samples, self.samples)
        return state

    def restore(self, state: Mapping[str, Array]) -> list[str]:
        """Undo `state`. Return a complaint for each file that is unusable."""
        self.total = int(state["samples"])
        self.games = int(state.get("games", 0))
        restore_attributes(self.replay, unnest("replay", state))
        files = {}
        complaints = []
        for iteration in state["window"].tolist():
            try:
                files[iteration] = read_replay_file(self._path(iteration))
            except DamagedFileError:
                path = self._path(iteration)
                complaints.append(f"{path} is missing or damaged; training goes on without it.")
        if self.config.replay.target and not (complaints and needs_files(state)):
            self._label(files)
            self._filed.extend(files.values())
            self._oldest = float(state.get("oldest", 0))
            self._filed.trim(self._oldest)
            self.window.samples = changed(self._filed.samples, state)
            self.newest_count = int(state.get("newest", 0))
        if self.samples:
            self._files = list(files)
            return []
        if files:
            self._filed = Window()
            self._extend(files)
        return complaints

    def _extend(self, files: _Files) -> None:
        self._label(files)
        if self.config.replay.target:
            self._filed.extend(files.values())
        for boards in files.values():
            for samples in boards.values():
                self.replay.add(samples)
                self.require_whole(samples, "add")
            self.newest_count = sum(samples.drawable for samples in boards.values())
        self.window.extend(files.values())
        self._files += files
        self._trim(sum(samples.size for samples in boards.values()))
        for samples in self.samples.values() if self.config.replay.by_position else ():
            samples["rarity"][:] = 1 / _repeats(samples["states"])

    def _label(self, files: _Files) -> None:
        """Add the columns that only the window has."""
        for iteration, boards in files.items():
            for samples in boards.values():
                samples["recency"] = iteration + np.arange(samples.size) / samples.size
                if self.config.replay.by_position:
                    samples["rarity"] = np.ones(samples.size)

    def _trim(self, untrained: int) -> None:
        """Keep the newest samples. Within an iteration, all boards lose the same share."""
        settings = self.config.replay
        wanted = max(untrained, settings.start + int(settings.growth * self.total))
        size = min(settings.capacity, wanted, len(self))
        recency = np.concatenate([samples["recency"] for samples in self.samples.values()])
        self._oldest = float(np.partition(recency, -size)[-size])
        self.window.trim(self._oldest)
        self._filed.trim(self._oldest)
        self._files = [iteration for iteration in self._files if iteration >= int(self._oldest)]

    def _path(self, iteration: int) -> Path:
        return self.folder / f"{iteration:06d}.npz"


def _delete_others(folder: Path, iterations: set[int]) -> None:
    for path in folder.glob("*.npz"):
        if path.stem.isdecimal() and int(path.stem) not in iterations:
            path.unlink()


def _repeats(states: Array) -> Array:
    """Return how often each state is among them."""
    rows = np.ascontiguousarray(states).view(f"V{states[0].nbytes}").ravel()
    _, kinds, counts = np.unique(rows, return_inverse=True, return_counts=True)
    return counts[kinds]
