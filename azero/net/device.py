"""Choose where networks run, and how worker processes share a GPU."""

import os

from azero.base.errors import InputError
from azero.base.machine import WORKER_INDEX, core_count

WORKERS_PER_GPU = 4
"""Enough to keep a GPU fed while each walks its trees. Every worker costs a GPU context."""


def resolve_device(name: str) -> str:
    """Turn `auto` into CUDA, MPS or the CPU, in that order. Refuse a device that is absent."""
    if name == "cpu":
        return name
    import torch

    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    offered = ["cuda"] * bool(gpus) + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if name == "auto":
        return offered[0]
    if name not in offered + [f"cuda:{index}" for index in range(gpus)]:
        raise InputError(f"device={name} is not available here. Use device=auto or device=cpu.")
    return name


def default_workers(device: str) -> int:
    """Return one worker per core, but no more than the GPUs can serve."""
    if device == "cpu":
        return core_count()
    return min(core_count(), WORKERS_PER_GPU * _gpu_count(device))


def own_device(device: str) -> str:
    """Return this process's device. Plain `cuda` deals a pool's workers out over all GPUs."""
    worker = int(os.environ.get(WORKER_INDEX, 0))
    return f"cuda:{worker % _gpu_count(device)}" if device == "cuda" else device


def _gpu_count(device: str) -> int:
    import torch

    return torch.cuda.device_count() if device == "cuda" else 1
