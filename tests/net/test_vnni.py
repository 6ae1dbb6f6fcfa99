"""The kernel for 8 bits, against torch's convolution."""

import numpy as np
import pytest
import torch

from azero.net.vnni import Convolution, suits

pytestmark = pytest.mark.skipif(not suits((16, 4, 3, 3)), reason="this CPU lacks AVX-512 VNNI")


@pytest.mark.parametrize(
    ("height", "width", "inputs", "outputs", "adds_skip"),
    [(6, 7, 32, 32, True), (1, 1, 5, 16, False), (1, 4, 18, 48, True), (9, 2, 4, 64, False)],
)
def test_it_gives_the_nearest_level_for_any_batch(height, width, inputs, outputs, adds_skip):
    rng = np.random.default_rng(0)
    weight = rng.integers(-127, 128, (outputs, inputs, 3, 3), dtype=np.int8)
    factors, offsets = rng.uniform(0, 0.02 / inputs**0.5, outputs), rng.uniform(0, 200, outputs)
    layer, levels = Convolution(weight, factors, offsets, 0.3), set()
    for count in 1, 8, 19:
        boards = rng.integers(0, 256, (count, height, width, inputs), dtype=np.uint8)
        skip = rng.integers(0, 256, (count, height, width, outputs), dtype=np.uint8)
        planes = torch.tensor(boards).permute(0, 3, 1, 2).double()
        sums = torch.conv2d(planes, torch.tensor(weight).double(), padding=1).permute(0, 2, 3, 1)
        due = (sums.numpy() * factors + offsets + 0.3 * skip * adds_skip).clip(0, 255)
        found = layer(boards, skip if adds_skip else None)
        assert abs(found - due).max() < 0.501
        levels.update(found.ravel().tolist())
    assert {0, 255} < levels and len(layer(boards[:0])) == 0
