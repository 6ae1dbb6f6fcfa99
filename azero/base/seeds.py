"""Random streams named by their purpose, so that no result depends on the order of work."""

import hashlib

import numpy as np

from azero.base.arrays import Rng


def derive_seed(*parts: int | str) -> int:
    """Return a 63-bit seed that depends on every part, such as (run, "self-play", iteration)."""
    digest = hashlib.blake2b("\0".join(map(str, parts)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


def stream(*parts: int | str) -> Rng:
    """Return the random stream that belongs to `parts`."""
    return np.random.default_rng(derive_seed(*parts))
