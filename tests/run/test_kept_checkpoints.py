import numpy as np
import pytest

from azero.config.settings import CheckpointsConfig
from azero.run.folder import kept_iterations


@pytest.mark.parametrize("keep", [1, 2, 5, 10])
def test_kept_checkpoints_are_bounded_spread_and_never_needed_after_deletion(keep):
    before = set()
    for iteration in range(1, 300):
        kept = kept_iterations(iteration, CheckpointsConfig(keep=keep))
        assert iteration in kept and kept <= before | {iteration}
        assert min(iteration, keep) / 2 <= len(kept) <= keep
        assert np.diff([0, *sorted(kept)]).max() <= max(1, 2 * iteration / keep)
        before = kept
    assert kept_iterations(50, CheckpointsConfig(keep="all")) == set(range(1, 51))
