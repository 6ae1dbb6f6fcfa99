"""The array type of all signatures. Shapes and dtypes stand in the docstrings."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def softmax(logits: Array, allowed: Array) -> Array:
    """Return each row's probabilities over its `allowed` columns."""
    logits = np.where(allowed, logits, -np.inf)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def nest(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """File `arrays` under `prefix/`, so that several owners can share one flat file."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Take back what `nest` filed under `prefix/`."""
    start = f"{prefix}/"
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}
