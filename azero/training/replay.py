"""The replay buffer: a bounded window of samples, one `.npz` file per iteration."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from azero.base.arrays import Array, nest, unnest
from azero.base.files import write_atomically
from azero.base.seeds import Rng
from azero.base.tensorfile import DamagedFileError, check_version
from azero.training.config import ReplayConfig
from azero.training.samples import Samples

VERSION = 1
Shard = dict[str, Samples]
"""One iteration's samples, by board."""


def write_shard(path: Path, game: str, shard: Shard) -> None:
    """Write one replay file atomically."""
    arrays = {"format_version": np.array(VERSION), "game": np.array(game)}
    arrays["boards"] = np.array(list(shard))
    for board, samples in shard.items():
        arrays |= nest(board, samples._asdict())
    content = io.BytesIO()
    np.savez_compressed(content, allow_pickle=False, **arrays)
    write_atomically(path, content.getvalue())


def read_shard(path: Path) -> Shard:
    """Read one replay file."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            arrays = dict(stored)
        check_version(path, "replay file", arrays["format_version"].item(), VERSION)
        return {board: Samples(**unnest(board, arrays)) for board in arrays["boards"].tolist()}
    except (OSError, ValueError, LookupError, TypeError, EOFError, RuntimeError, *_ZIP) as error:
        raise DamagedFileError(path, "replay file", type(error).__name__) from None


_ZIP = (zipfile.BadZipFile, zlib.error)


def shard_size(shard: Mapping[str, Samples]) -> int:
    """Count a shard's samples."""
    return sum(samples.size for samples in shard.values())


class Replay:
    """The newest samples. The window grows with the run, so early play is soon forgotten."""

    def __init__(self, folder: Path, game: str, config: ReplayConfig) -> None:
        self.folder, self.game, self.config = folder, game, config
        self.shards: dict[int, Shard] = {}
        """By iteration, oldest first. The oldest may reach beyond the window."""
        self.total = 0
        """Samples ever added."""

    def __len__(self) -> int:
        window = min(self.config.capacity, self.config.start + int(self.config.growth * self.total))
        return min(window, sum(map(shard_size, self.shards.values())))

    def add(self, iteration: int, shard: Shard) -> None:
        """Store an iteration's samples, and forget the iterations that leave the window."""
        write_shard(self._path(iteration), self.game, shard)
        self.shards[iteration] = shard
        self.total += shard_size(shard)
        surplus = sum(map(shard_size, self.shards.values())) - len(self)
        for old in list(self.shards):
            if (surplus := surplus - shard_size(self.shards[old])) < 0:
                break
            del self.shards[old]

    def reload(self, iterations: list[int], total: int) -> list[str]:
        """Read a window back from disk. Return a complaint for each file that is unusable."""
        self.total, complaints = total, []
        for iteration in iterations:
            try:
                self.shards[iteration] = read_shard(self._path(iteration))
            except DamagedFileError:
                path = self._path(iteration)
                complaints.append(f"{path} is missing or damaged; training goes on without it.")
        return complaints

    def prune(self) -> None:
        """Delete the files that have left the window."""
        for path in self.folder.glob("*.npz"):
            if path.stem.isdecimal() and int(path.stem) not in self.shards:
                path.unlink()

    def batches(self, count: int, size: int, rng: Rng) -> Iterator[tuple[str, Samples]]:
        """Yield `count` batches, each drawn evenly from the window's samples of one board."""
        shards = self.shards.values()
        boards = list(dict.fromkeys(board for shard in shards for board in shard))
        sizes = np.array([[own[b].size if b in own else 0 for b in boards] for own in shards])
        surplus = (sizes.sum() - len(self)) / sizes[0].sum()
        sizes[0] = np.ceil(sizes[0] * (1 - surplus))  # only the newest part of the oldest shard
        picks = rng.choice(len(boards), count, p=sizes.sum(axis=0) / sizes.sum())
        # Gathering is per shard, so it is done for many batches at once.
        for start in range(0, count, 64):
            group = picks[start : start + 64].tolist()
            drawn = {
                index: self._draw(boards[index], sizes[:, index], group.count(index) * size, rng)
                for index in sorted(set(group))
            }
            for index in group:
                yield boards[index], drawn[index].take(slice(size))
                drawn[index] = drawn[index].take(slice(size, None))

    def _draw(self, board: str, sizes: Array, count: int, rng: Rng) -> Samples:
        shares = rng.multinomial(count, sizes / sizes.sum())
        parts = [
            shard[board].take(-1 - rng.integers(0, size, share))
            for shard, size, share in zip(self.shards.values(), sizes, shares, strict=True)
            if share
        ]
        return Samples.join(parts).take(rng.permutation(count))

    def _path(self, iteration: int) -> Path:
        return self.folder / f"{iteration:06d}.npz"
