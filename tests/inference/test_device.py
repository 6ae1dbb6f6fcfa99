"""Which device is chosen. Stand-ins play the hardware."""

import pytest
import torch

from azero.base.errors import InputError
from azero.base.machine import RAY_TASK, WORKER_INDEX
from azero.inference import device
from azero.inference.load import check_runtime, load_evaluator
from tests.helpers import fresh_checkpoint, game_of


@pytest.fixture
def gpus(monkeypatch):
    """Install GPUs: True for one that works, False for one that torch has no kernels for."""

    def install(*working):
        tried = []

        def ones(*shape, device):
            tried.append(device)
            if not working[torch.device(device).index]:
                raise RuntimeError("CUDA error: no kernel image is available\nCUDA kernel errors")
            return torch.zeros(*shape) + 1

        monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(working))
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(working))
        monkeypatch.setattr(torch.cuda, "set_device", str)
        monkeypatch.setattr(torch, "ones", ones)
        return tried

    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    return install


def test_workers_share_the_gpus(gpus, monkeypatch):
    tried = gpus(True, True)
    monkeypatch.setattr(device, "core_count", lambda: 64)
    monkeypatch.setattr(device, "memory_bytes", lambda: 2**40)
    monkeypatch.setenv(WORKER_INDEX, "3")
    assert device.resolve_device("auto") == device.resolve_device("cuda") == "cuda"
    assert set(tried) == {"cuda:0"}  # a context on the other would keep its server out
    assert [device.default_workers(name) for name in ("cuda", "mps", "cpu")] == [128, 4, 64]
    assert device.served_devices("cuda") == ["cuda:0", "cuda:1"] and not device.served_devices(
        "cpu"
    )
    monkeypatch.delattr("os.memfd_create")
    assert [device.default_workers(name) for name in ("cuda", "cuda:1")] == [8, 4]
    assert [device.own_device(name) for name in ("cuda", "cuda:0")] == ["cuda:1", "cuda:0"]
    monkeypatch.setenv(RAY_TASK, "1")
    assert [device.own_device(name) for name in ("cuda:1", "cpu")] == ["cuda:0", "cpu"]


@pytest.mark.parametrize(("working", "chosen"), [([False], "cpu"), ([False, True], "cuda:1")])
def test_a_gpu_without_kernels_is_passed_over_or_refused(gpus, caplog, working, chosen):
    gpus(*working)
    assert device.resolve_device("auto") == chosen
    (warning,) = caplog.messages
    assert "no kernel image" in warning and f"Using device={chosen}" in warning
    for name in ("cuda", "cuda:0"):
        with pytest.raises(InputError, match="cuda:0 does not work with torch"):
            device.resolve_device(name)


def test_mps_must_be_asked_for_and_needs_a_recent_torch(gpus, monkeypatch):
    gpus()
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert device.resolve_device("auto") == "cpu"
    monkeypatch.setattr(torch, "__version__", "2.10.0")
    assert device.resolve_device("mps") == "mps"
    monkeypatch.setattr(torch, "__version__", "2.5.1")
    with pytest.raises(InputError, match=r"needs torch 2\.6 or later, and this is 2\.5\.1"):
        device.resolve_device("mps")


def test_the_trainer_and_the_workers_switch_tf32_off(gpus, monkeypatch):
    gpus(True)
    device.resolve_device("cuda")
    assert not torch.backends.cudnn.allow_tf32
    torch.backends.cudnn.allow_tf32 = True
    monkeypatch.setattr(torch.nn.Module, "to", lambda self, *_, **__: self)
    game = game_of("3x3")
    load_evaluator(fresh_checkpoint(game), game, "cuda:0", "torch")
    assert not torch.backends.cudnn.allow_tf32


def test_a_runtime_that_answers_wrongly_or_does_not_apply_gets_a_warning(monkeypatch):
    monkeypatch.setattr("azero.inference.gpu.runner.own_device", lambda name: "cpu")
    game = game_of("3x3")
    checkpoint = fresh_checkpoint(game)
    (warning,) = check_runtime(checkpoint, game, "cuda", "int8")
    assert "needs a CPU" in warning
    monkeypatch.setattr(torch.Tensor, "float", lambda self: -self)
    (warning,) = check_runtime(checkpoint, game, "cuda", "torch")
    assert "answers differently" in warning
