"""azero's own convolutions, against torch's in double precision."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch import nn

from azero.inference import load
from azero.inference.kernels import tower, winograd
from azero.inference.kernels.tiling import Tiling
from azero.inference.kernels.training import use_winograd
from azero.inference.kernels.winograd import Convolution
from azero.net.networks import load_weights, new_network
from azero.net.settings import NetConfig
from tests.helpers import game_of
from tests.net.networks import checkpoint_of


def layers(inputs, outputs, **how):
    torch.manual_seed(0)
    own = nn.Conv2d(inputs, outputs, 3, **{"padding": 1, **how})
    true = copy.deepcopy(own).double()
    use_winograd(own)
    return own, true


def assert_close(own, true):
    assert own.shape == true.shape
    assert (own - true).abs().max() <= 1e-4 * true.abs().max()


def assert_same_gradients(own, true, boards, loss=lambda out, boards: out.sin().sum()):
    found = []
    for layer in own, true:
        given = boards.to(layer.weight.dtype).requires_grad_()
        out = layer(given)
        found.append([out, *torch.autograd.grad(loss(out, given), [given, *layer.parameters()])])
    for pair in zip(*found, strict=True):
        assert_close(*pair)


@pytest.mark.parametrize(
    ("batch", "height", "width", "inputs", "outputs"),
    [(1, 1, 1, 8, 8), (5, 9, 9, 16, 32), (23, 6, 7, 3, 24), (40, 8, 5, 24, 8), (3, 26, 19, 9, 16)],
)
def test_outputs_and_gradients_are_torchs(batch, height, width, inputs, outputs):
    own, true = layers(inputs, outputs)
    assert "forward" in vars(own)
    assert_same_gradients(own, true, torch.randn(batch, inputs, height, width))


@pytest.mark.parametrize("has_avx512", [False, True])
def test_both_widths_of_vector_work_on_any_cpu(has_avx512, monkeypatch):
    monkeypatch.setattr(winograd, "cpu_has", lambda feature: has_avx512)
    assert_same_gradients(*layers(16, 48, bias=False), torch.randn(7, 16, 11 + has_avx512, 4))


def test_a_loss_may_hold_a_gradient():
    def penalty(out, boards):
        return torch.autograd.grad(out.sin().sum(), boards, create_graph=True)[0].square().sum()

    assert_same_gradients(*layers(8, 8), torch.randn(2, 8, 5, 5), penalty)


@pytest.mark.parametrize(
    "how",
    [{"stride": 2}, {"dilation": 2}, {"groups": 2}, {"padding": 0}, {"padding_mode": "circular"}],
)
def test_other_convolutions_stay_torchs(how):
    assert_same_gradients(*layers(8, 16, **how), torch.randn(2, 8, 6, 6))


def test_the_output_is_laid_out_as_torchs():
    own, boards = layers(8, 8)[0], torch.randn(2, 8, 4, 4)
    assert own(boards).is_contiguous()
    last = torch.channels_last
    assert own(boards.contiguous(memory_format=last)).is_contiguous(memory_format=last)


def test_a_boards_answer_depends_on_no_other_board_and_no_other_thread():
    rng = np.random.default_rng(0)
    layer = Convolution(rng.normal(size=(8, 8, 3, 3)), rng.normal(size=8), Tiling.of(5, 5))
    boards = rng.normal(size=(50, 5, 5, 8))
    boards[3, 2, 2, 0] = np.nan
    together = layer(boards, skip=boards, relu=True)
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda one: layer(one, skip=one, relu=True)[0], boards[:, None]))
    np.testing.assert_array_equal(together, alone)
    assert np.flatnonzero(np.isnan(together).any(axis=(1, 2, 3))).tolist() == [3]
    assert np.nanmin(together) == 0 and layer(boards[:0]).shape == (0, 5, 5, 8)


@pytest.mark.parametrize(
    ("features", "channels", "in_selfplay", "in_play"),
    [
        ({"avx2", "fma"}, 32, "winograd", "winograd"),
        ({"avx2", "fma", "avx512vnni"}, 32, "int8", "winograd"),
        ({"avx2", "fma"}, 36, "int8", "onnx"),
        ({"avx2", "fma"}, 256, "int8", "onnx"),
        ({"neon"}, 32, "int8", "onnx"),
    ],
)
def test_the_runtime_suits_the_cpu(features, channels, in_selfplay, in_play, monkeypatch):
    monkeypatch.setattr(load, "cpu_has", features.__contains__)
    network = NetConfig(channels=channels)
    assert load.fastest_runtime(network, "cpu", [game_of("6x6k4")]) == in_selfplay
    assert load.exact_runtime(network, "cpu") == in_play


@pytest.mark.parametrize("beside", [False, True])
def test_the_fused_tower_gives_torchs_gradients_and_gives_way_to_a_hook(beside, monkeypatch):
    monkeypatch.setattr(tower, "_WORTH_A_THREAD", 0)
    game = game_of("5x6", "go")
    checkpoint = checkpoint_of(None, game)
    own = load_weights(new_network(checkpoint.network, game, 0), checkpoint.weights)
    true = copy.deepcopy(own).double()
    load.speed_up_training(own.to(memory_format=torch.channels_last), True, beside)
    planes = torch.randn(9, own.stem.in_channels, 6, 5)
    for network, given in (own, planes), (true, planes.double()):
        sum(output.sin().sum() for output in network(given).values()).backward()
    for mine, due in zip(own.parameters(), true.parameters(), strict=True):
        assert_close(mine.grad, due.grad)
    assert "Tower" in own.trunk(planes).grad_fn.name()
    own.tower[1].first.register_forward_hook(lambda layer, given, out: 0 * out)
    assert not torch.allclose(own.trunk(planes).double(), true.trunk(planes.double()), atol=1e-3)
