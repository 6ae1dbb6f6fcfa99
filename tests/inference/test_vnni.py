"""The kernel for 8 bits, against torch's convolution."""

import numpy as np
import pytest
import torch

from azero.inference.kernels import vnni
from azero.inference.kernels.vnni import Convolution, suits
from azero.inference.onnx.graph import Session, with_weights
from azero.inference.onnx.int8 import to_int8, vnni_session
from azero.inference.onnx.rewrite import StagedSession
from azero.inference.onnx.tracing import trace
from azero.net.networks import weights_of
from tests.helpers import game_of

pytestmark = pytest.mark.skipif(not suits((16, 4, 3, 3)), reason="this CPU lacks AVX-512 VNNI")


@pytest.mark.parametrize(
    ("height", "width", "inputs", "outputs", "adds_skip"),
    [(6, 7, 32, 32, True), (1, 1, 5, 16, False), (1, 4, 18, 48, True), (9, 2, 4, 64, False)],
)
@pytest.mark.parametrize("zero", [0, 77])
def test_it_gives_the_nearest_level_for_any_batch(height, width, inputs, outputs, adds_skip, zero):
    rng = np.random.default_rng(0)
    weight = rng.integers(-127, 128, (outputs, inputs, 3, 3), dtype=np.int8)
    factors, offsets = rng.uniform(0, 0.02 / inputs**0.5, outputs), rng.uniform(0, 200, outputs)
    layer, levels = Convolution(weight, factors, offsets, 0.3, zero), set()
    for count in 1, 8, 19:
        boards = rng.integers(0, 256, (count, height, width, inputs), dtype=np.uint8)
        skip = rng.integers(0, 256, (count, height, width, outputs), dtype=np.uint8)
        planes = torch.tensor(boards).permute(0, 3, 1, 2).double() - zero
        sums = torch.conv2d(planes, torch.tensor(weight).double(), padding=1).permute(0, 2, 3, 1)
        due = (sums.numpy() * factors + offsets + 0.3 * skip * adds_skip).clip(0, 255)
        found = layer(boards, skip if adds_skip else None)
        assert abs(found - due).max() < 0.501
        levels.update(found.ravel().tolist())
    assert {0, 255} < levels and len(layer(boards[:0])) == 0


class Tower(torch.nn.Module):
    def __init__(self, style):
        super().__init__()
        self.style = style
        self.layers = torch.nn.ModuleList(torch.nn.Conv2d(16, 16, 3, padding=1) for _ in range(4))

    def forward(self, planes):
        x = self.layers[0](planes).relu()
        for layer in self.layers[1:]:
            y = layer(x).tanh() if self.style == "in fp32" else layer(x)
            x = x + y.relu() if self.style == "relu first" else (x + y).relu()
        return {"logits": x.flatten(1), "value": x.mean((1, 2, 3))}


@pytest.mark.parametrize(
    ("style", "kind"),
    [("relu last", StagedSession), ("relu first", StagedSession), ("in fp32", Session)],
)
def test_any_kind_of_shortcut_gives_what_the_module_gives(style, kind):
    torch.manual_seed(0)
    network, planes = Tower(style), np.random.default_rng(0).random((20, 16, 4, 4), np.float32)
    model = with_weights(trace(network, planes, game_of("4x4")).model, weights_of(network))
    session = vnni_session(to_int8(model, planes)[0], ["logits", "value"])
    due = network(torch.from_numpy(planes))["logits"].numpy(force=True)
    error = abs(session(planes.transpose(0, 2, 3, 1))["logits"] - due).mean() / abs(due).mean()
    assert error < 0.04 and isinstance(session, kind)


@pytest.mark.skipif(not suits((16, 16, 3, 3)), reason="this CPU lacks AVX-512 VNNI")
@pytest.mark.parametrize("width", [48, 64])
def test_a_tower_answers_as_its_layers_do_one_by_one(width):
    rng = np.random.default_rng(0)
    layers = []
    for number, inputs in enumerate([5, *[width] * 4]):
        weight = rng.integers(-127, 128, (width, inputs, 3, 3)).astype(np.int8)
        layer = Convolution(weight, np.full(width, 1e-3), np.full(width, 30), 0.5)
        layers.append((layer, number in (2, 4)))
    tower = vnni.Tower(layers)
    for count in (3, 13, 1, 13, 8):
        boards = [rng.integers(256, size=(count, 4, 5, 5), dtype=np.uint8)]
        for layer, adds_skip in layers:
            boards.append(layer(boards[-1], boards[-2] if adds_skip else None))
        assert np.array_equal(tower(boards[0]), boards[-1]) and boards[-1].std() > 10
