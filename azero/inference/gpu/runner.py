"""Run a Program with torch: each batch as it comes, or for many threads at once."""

import threading
import time
from typing import ClassVar

import torch
from torch import Tensor

from azero.base.arrays import Array
from azero.inference.device import own_device, switch_off_tf32
from azero.inference.evaluator import Outputs, Program
from azero.net.networks import load_weights


class TorchRunner:
    """Runs each batch as it comes."""

    def __init__(self, program: Program, device: str) -> None:
        self.program = program
        self.device = torch.device(own_device(device))
        if self.device.type == "cuda":
            switch_off_tf32()
        self.module = load_weights(program.build(), program.weights).eval().to(self.device)
        if program.built_in:
            self.module.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        torch.set_num_threads(1)  # processes share the cores, and results do not depend on them

    @torch.inference_mode()
    def __call__(self, planes: Array) -> Outputs:
        outputs = self.forward(torch.from_numpy(planes).to(self.device))
        return {name: output.cpu().numpy() for name, output in outputs.items()}

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        """Return the program's outputs in fp32, on the device."""
        with torch.autocast(self.device.type, enabled=self.program.mixed, cache_enabled=False):
            outputs = self.module(planes)
        return {name: outputs[name].float() for name in self.program.outputs if name in outputs}


_SMALLEST_BATCH = 16
_WARM_UP_CALLS = 3
_DEVICE = threading.Lock()
"""Held while work is handed to the device, and not while that is awaited."""


def padded_size(count: int) -> int:
    """Round a batch up to one of an inference server's sizes: 16, 24, 32, 48, 64, 96 and so on."""
    power = max(_SMALLEST_BATCH, 1 << (count - 1).bit_length())
    between = 3 * power // 4
    return between if count <= between and between > _SMALLEST_BATCH else power


class SharedRunner(TorchRunner):
    """Pads each batch to a fixed size. On CUDA, a built-in network has a graph for each size.

    Batches are never merged. A GPU's last digits depend on a batch's size, so they would then
    depend on which threads happened to meet.
    """

    busy_seconds: ClassVar[float] = 0.0
    """How long the device has worked for all of this process's runners."""

    def __init__(self, program: Program, device: str) -> None:
        _turn_to(torch.device(device))
        with _DEVICE:
            super().__init__(program, device)
        self._graphs: dict[torch.Size, _Graph] = {}

    def load(self, program: Program) -> None:
        """Take other weights in place, so that the graphs stay valid."""
        _turn_to(self.device)
        with _DEVICE:
            load_weights(self.module, program.weights)

    def close(self) -> None:
        """Free the graphs, while no other is being recorded."""
        with _DEVICE:
            self._graphs.clear()

    @torch.inference_mode()
    def __call__(self, planes: Array) -> Outputs:
        count, channels, *grid = planes.shape
        on_cuda = self.device.type == "cuda"
        _turn_to(self.device)
        batch = torch.empty(padded_size(count), *grid, channels, pin_memory=on_cuda)
        batch = batch.permute(0, 3, 1, 2)
        batch[:count] = torch.from_numpy(planes)
        batch[count:] = batch[0]  # a real position, as a user's network may fail on zeros
        outputs, seconds = self._on_cuda(batch) if on_cuda else self._at_once(batch)
        with _DEVICE:
            SharedRunner.busy_seconds += seconds
        return {name: output[:count].numpy() for name, output in outputs.items()}

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        return super().forward(planes if self.program.built_in else planes.contiguous())

    def _at_once(self, batch: Tensor) -> tuple[dict[str, Tensor], float]:
        with _DEVICE:
            began = time.perf_counter()
            outputs = self.forward(batch.to(self.device))
            on_cpu = {name: output.cpu() for name, output in outputs.items()}
            return on_cpu, time.perf_counter() - began

    def _on_cuda(self, batch: Tensor) -> tuple[dict[str, Tensor], float]:
        """Queue the copies and the network. The one stream keeps all threads' work in order."""
        began, ended = (torch.cuda.Event(enable_timing=True, blocking=True) for _ in range(2))
        with _DEVICE:
            if self.program.built_in and batch.shape not in self._graphs:
                self._graphs[batch.shape] = _Graph(self, batch)
            began.record()
            if self.program.built_in:
                outputs = self._graphs[batch.shape].replay(batch)
            else:
                outputs = self.forward(batch.to(self.device, non_blocking=True))
            outputs = {name: outputs[name].to("cpu", non_blocking=True) for name in outputs}
            ended.record()
        ended.synchronize()
        return outputs, began.elapsed_time(ended) / 1000


def _turn_to(device: torch.device) -> None:
    """A new thread starts on the first GPU, and would open a context there."""
    if device.type == "cuda":
        torch.cuda.set_device(device)


class _Graph:
    """All of a network's kernels for one size of batch, which one call then launches."""

    def __init__(self, runner: TorchRunner, batch: Tensor) -> None:
        self._planes = batch.to(runner.device)
        self._graph = torch.cuda.CUDAGraph()
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(_WARM_UP_CALLS):
                runner.forward(self._planes)
        # Streams are reused, and so are cuBLAS's workspaces for them. A graph must own its own, or
        # it would be freed with another graph.
        torch.cuda.synchronize()
        torch._C._cuda_clearCublasWorkspaces()
        with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
            self._outputs = runner.forward(self._planes)
        torch._C._cuda_clearCublasWorkspaces()

    def replay(self, batch: Tensor) -> dict[str, Tensor]:
        """Queue the work. The next call overwrites the outputs."""
        self._planes.copy_(batch, non_blocking=True)
        self._graph.replay()
        return self._outputs
