"""What a rule is shown of a node's moves."""

import numpy as np
import pytest

from azero.search.moves import normalised_rows


@pytest.mark.parametrize("size", [1.0, -0.5, 0.001])
def test_values_are_stretched_alike_whatever_their_size(size):
    moves = np.zeros((2, 2), [("action", np.int32), ("visits", np.int32), ("value", np.float32)])
    moves["visits"] = 1
    moves["value"] = size * np.array([[1, 0.5], [1, 0.99]])
    stretched = normalised_rows(moves, 0.02)["value"] * np.sign(size)
    assert stretched == pytest.approx(np.array([[1, -1], [0.5, -0.5]]), abs=1e-3)
