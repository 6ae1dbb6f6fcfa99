"""Values that change as a run spends its budget."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from azero.base.settings import Settings

_FINAL_RATE = 0.05


class DecaySettings(Settings):
    """When the learning rate begins to fall."""

    decay_from: float = Field(default=0.5, ge=0, le=1)
    """From this share of the budget on, the learning rate falls linearly to a twentieth."""


def scheduled(values: Sequence[float], progress: float) -> float:
    """Spread `values` evenly over the budget, join them by straight lines, and read one off."""
    return float(np.interp(progress, np.linspace(0, 1, len(values)), values))


def rate_factor(progress: float, decay_from: float) -> float:
    """Return the share of the full learning rate that applies at `progress` of the budget."""
    if progress <= decay_from or decay_from == 1:
        return 1.0
    return 1 - (1 - _FINAL_RATE) * min(1.0, (progress - decay_from) / (1 - decay_from))
