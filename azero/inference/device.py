"""Choose where networks run, and how worker processes share a GPU."""

import importlib.metadata
import logging
import os
import sys

from azero.base.errors import InputError, clip
from azero.base.machine import RAY_TASK, WORKER_INDEX, core_count, memory_bytes

WORKERS_PER_GPU = 4
"""Without an inference server, each worker costs a GPU context. These few can take turns."""
_BYTES_PER_WORKER = 2**29
_OLDEST_TORCH_FOR_MPS = "2.6"


def resolve_device(name: str) -> str:
    """Turn `auto` into CUDA if that works, else the CPU. Refuse a device that cannot be used.

    MPS must be asked for: networks this small can train far more slowly there than on the CPU.
    """
    if name == "cpu":
        return name
    if name == "mps":
        _require_mps()
        return name
    device = _best_device() if name == "auto" else _required_gpu(name)
    if device != "cpu":
        switch_off_tf32()
    return device


def switch_off_tf32() -> None:
    """Make fp32 mean fp32 in this process. By default, CUDA's convolutions keep only 10 bits."""
    import torch

    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_tf32 = False


def served_devices(device: str) -> list[str]:
    """Name the GPUs that get an inference server. Only Linux has the memory that it shares."""
    if not device.startswith("cuda") or not hasattr(os, "memfd_create"):
        return []
    return _gpus() if device == "cuda" else [device]


def jobs_at_once(device: str) -> int:
    """Return the jobs that run together. With CUDA, half of them wait for their batches."""
    return core_count() * (2 if device.startswith("cuda") else 1)


def default_workers(device: str) -> int:
    """Return enough workers for all cores, but no more than the GPUs can serve."""
    if device == "cpu":
        return core_count()
    if served_devices(device):
        return min(jobs_at_once(device), max(1, memory_bytes() // _BYTES_PER_WORKER))
    return min(core_count(), WORKERS_PER_GPU * _gpu_count(device))


def trainer_devices(device: str, processes: int) -> list[str]:
    """Return the device of each of the trainer's processes. No two share a GPU."""
    if processes == 1 or device == "cpu":
        return [device] * processes
    gpus = _gpus() if device == "cuda" else [device]
    if len(gpus) < processes:
        raise InputError(
            f"trainer.processes={processes} needs as many GPUs, and device={device} has "
            f"{len(gpus)}. Lower it."
        )
    return gpus[:processes]


def own_device(device: str) -> str:
    """Return this process's device. Plain `cuda` deals a pool's workers out over all GPUs."""
    if os.environ.get(RAY_TASK) and device.startswith("cuda"):
        return "cuda:0"  # a Ray task sees only the GPU that it was given
    worker = int(os.environ.get(WORKER_INDEX, 0))
    return f"cuda:{worker % _gpu_count(device)}" if device == "cuda" else device


def _gpu_count(device: str) -> int:
    import torch

    return torch.cuda.device_count() if device == "cuda" else 1


def _gpus() -> list[str]:
    import torch

    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    return [f"cuda:{index}" for index in range(count)]


def _best_device() -> str:
    if "torch" not in sys.modules and importlib.metadata.version("torch").endswith("+cpu"):
        return "cpu"  # so the workers can start before torch is loaded
    faults: list[str] = []
    device = "cpu"
    for gpu in _gpus():  # a try opens a context, so each other GPU is left to its own server
        if not (fault := fault_of(gpu)):
            device = gpu if faults else "cuda"
            break
        faults.append(fault)
    for fault in faults:
        logging.getLogger(__name__).warning("warning: %s Using device=%s.", fault, device)
    return device


def _required_gpu(name: str) -> str:
    wanted = [gpu for gpu in _gpus() if name in ("cuda", gpu)]
    if not wanted:
        raise _absent(name)
    if fault := fault_of(wanted[0]):
        raise InputError(f"{fault} Or use device=auto.")
    return name


def fault_of(gpu: str) -> str | None:
    """Try one operation. torch lists a GPU even if it has no kernels for it."""
    import torch

    try:
        if gpu.startswith("cuda"):
            torch.cuda.set_device(gpu)  # or pinned memory would open a context on the first
        torch.ones(1, device=gpu).add(1).item()
    except RuntimeError as error:
        reason = clip(str(error).strip().partition("\n")[0], 100)
        return (
            f"{gpu} does not work with torch {torch.__version__} ({reason}). "
            "If the GPU is free, install a torch that was built for it."
        )
    return None


def _require_mps() -> None:
    import torch

    if not torch.backends.mps.is_available():
        raise _absent("mps")
    if torch.torch_version.TorchVersion(torch.__version__) < _OLDEST_TORCH_FOR_MPS:
        raise InputError(
            f"device=mps needs torch {_OLDEST_TORCH_FOR_MPS} or later, and this is "
            f"{torch.__version__}. Upgrade torch, or use device=cpu."
        )


def _absent(name: str) -> InputError:
    return InputError(f"device={name} is not available here. Use device=auto or device=cpu.")
