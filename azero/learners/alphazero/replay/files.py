"""A replay file: one iteration's samples, by board, as `.npz`."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from azero.base.arrays import Array, nest, unnest
from azero.base.files import write_atomically
from azero.base.tensorfile import DamagedFileError, check_version
from azero.games.trajectory import RECORD, UNKNOWN, Samples, sparse_policy

VERSION = 2
_KIND = "replay file"
_DAMAGE = (
    *(OSError, ValueError, LookupError, TypeError, EOFError, RuntimeError),
    *(zipfile.BadZipFile, zlib.error),
)


def write_replay_file(path: Path, game: str, boards: Mapping[str, Samples]) -> None:
    arrays = {"format_version": np.array(VERSION), "game": np.array(game)}
    arrays["boards"] = np.array(list(boards))
    for board, samples in boards.items():
        arrays |= nest(board, samples)
    content = io.BytesIO()
    np.savez_compressed(content, allow_pickle=False, **arrays)
    write_atomically(path, content.getvalue())


def read_replay_file(path: Path) -> dict[str, Samples]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            arrays = dict(stored)
        version = arrays["format_version"].item()
        check_version(path, _KIND, version, VERSION)
        read = samples_of_version_1 if version == 1 else Samples
        boards = {board: read(unnest(board, arrays)) for board in arrays["boards"].tolist()}
    except _DAMAGE as error:
        raise DamagedFileError(path, _KIND, type(error).__name__) from None
    if not all({*RECORD, "value"} <= samples.keys() for samples in boards.values()):
        raise DamagedFileError(path, _KIND, "it lacks an array")
    return boards


def samples_of_version_1(arrays: Mapping[str, Array]) -> Samples:
    """Return a board's samples, with the columns that version 1 lacks marked as unknown."""
    count = len(arrays["states"])
    return Samples(
        game=np.full(count, UNKNOWN, np.int64),
        ply=np.full(count, UNKNOWN, np.int16),
        opening=np.empty((count, 0), np.int16),
        states=arrays["states"],
        mover=np.full(count, UNKNOWN, np.int8),
        action=np.full(count, UNKNOWN, np.int16),
        search_value=np.full(count, np.nan, np.float32),
        outcome=np.full(count, np.nan, np.float32),
        value=arrays["value"],
        **sparse_policy(arrays["policy"]),
    )
