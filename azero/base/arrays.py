"""What all of azero needs of NumPy: its types, a few helpers, and random streams.

Shapes and dtypes stand in the docstrings. A stream is named by its purpose, so that no result
depends on the order of work.
"""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rng = np.random.Generator
T = TypeVar("T")


def softmax(logits: Array, allowed: Array) -> Array:
    """Return each row's probabilities over its `allowed` columns."""
    logits = np.where(allowed, logits, -np.inf)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def join_rows(parts: Sequence[Array], padding: int = 0) -> Array:
    """Concatenate tables whose widths may differ. The narrower ones are padded on the right."""
    width = max(part.shape[1] for part in parts)
    joined = np.full((sum(map(len, parts)), width), padding, parts[0].dtype)
    row = 0
    for part in parts:
        joined[row : row + len(part), : part.shape[1]] = part
        row += len(part)
    return joined


def spread(columns: Array, weights: Array, width: int) -> Array:
    """Return float32[B, width], with `weights` in their `columns`. A column of -1 is padding."""
    dense = np.zeros((len(columns), width), np.float32)
    used = columns >= 0
    dense[np.nonzero(used)[0], columns[used]] = weights[used]
    return dense


def nest(prefix: str, arrays: Mapping[str, T]) -> dict[str, T]:
    """File `arrays` under `prefix/`, so that several owners can share one flat file."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Mapping[str, T]) -> dict[str, T]:
    """Take back what `nest` filed under `prefix/`."""
    start = f"{prefix}/"
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}


def derive_seed(*parts: int | str) -> int:
    """Return a 63-bit seed that depends on every part, such as (run, "self-play", iteration)."""
    digest = hashlib.blake2b("\0".join(map(str, parts)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


def stream(*parts: int | str) -> Rng:
    """Return the random stream that belongs to `parts`."""
    return np.random.default_rng(derive_seed(*parts))
