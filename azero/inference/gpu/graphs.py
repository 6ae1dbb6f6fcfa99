"""CUDA graphs: all the kernels of a function are recorded once, and one call then launches them."""

import contextlib
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor

Tensors = Mapping[str, Tensor]
_EAGER_CALLS = 3
"""Libraries choose their kernels and set up their memory in the first calls."""
_ALONE = threading.Lock()
"""A thread that waits for the whole GPU would spoil what another one is recording."""


class _Graph(NamedTuple):
    recording: Any
    inputs: Tensors
    outputs: Tensors


class Graphed:
    """Stands in for a function on one GPU, and keeps a graph for each shape of its inputs.

    A graph repeats kernels, and no Python. So the function must not bring values to the CPU, and
    all that varies between calls must be in its inputs, or in tensors that change in place.
    Its outputs last only until the next call.
    """

    def __init__(self, function: Callable[[Tensors], Tensors], device: torch.device) -> None:
        self._function = function
        self._device = device
        self._stream = torch.cuda.Stream(device)
        self._memory = torch.cuda.graph_pool_handle()
        self._calls = Counter[Hashable]()
        self._graphs: dict[Hashable, _Graph] = {}

    def __call__(self, inputs: Tensors) -> Tensors:
        """Queue the work. The inputs may be in pinned memory."""
        key = tuple((name, t.shape, t.stride(), t.dtype) for name, t in inputs.items())
        if graph := self._graphs.get(key):
            for name, tensor in inputs.items():
                graph.inputs[name].copy_(tensor, non_blocking=True)
        else:
            own = {name: t.to(self._device, copy=True) for name, t in inputs.items()}
            self._calls[key] += 1
            with _ALONE:
                if self._calls[key] <= _EAGER_CALLS:
                    return self._eagerly(own)
                graph = self._graphs[key] = self._record(own)
        graph.recording.replay()
        return graph.outputs

    def _eagerly(self, inputs: Tensors) -> Tensors:
        """Call it on the stream that will be recorded."""
        torch.cuda.synchronize(self._device)
        with torch.cuda.stream(self._stream):
            outputs = self._function(inputs)
        torch.cuda.synchronize(self._device)
        return outputs

    def _record(self, inputs: Tensors) -> _Graph:
        recording = torch.cuda.CUDAGraph()
        options: dict[str, Any] = {"stream": self._stream, "capture_error_mode": "thread_local"}
        with contextlib.ExitStack() as stack:
            # Streams are reused, and so are cuBLAS's workspaces for them. A graph must own its own,
            # or it would be freed with another graph.
            torch.cuda.synchronize(self._device)
            torch._C._cuda_clearCublasWorkspaces()
            stack.callback(torch._C._cuda_clearCublasWorkspaces)
            stack.enter_context(torch.cuda.graph(recording, self._memory, **options))
            return _Graph(recording, inputs, self._function(inputs))
