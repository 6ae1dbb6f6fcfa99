"""Run a Program with torch: each batch as it comes, or merged ones for an inference server."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

import numpy as np
import torch
from torch import Tensor

from azero.base.arrays import Array
from azero.inference.device import own_device, switch_off_tf32
from azero.inference.evaluator import Outputs, Pending, Program
from azero.inference.gpu.graphs import Graphed, Tensors
from azero.net.networks import load_weights

SIXTEEN_BITS = {"cpu": torch.bfloat16, "cuda": torch.float16, "mps": torch.float16}
"""What `mixed` computes in. fp16 is finer, but few CPUs have instructions for it."""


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
        """Return the program's outputs, on the device. With `mixed`, whole planes stay in fp16."""
        kind = self.device.type
        mixed = self.program.mixed
        with torch.autocast(kind, SIXTEEN_BITS[kind], enabled=mixed, cache_enabled=False):
            outputs = self.module(planes.float())
        wanted = {name: outputs[name] for name in self.program.outputs if name in outputs}
        return {
            name: output.half() if mixed and output.ndim == 4 else output.float()
            for name, output in wanted.items()
        }


_SMALLEST_BATCH = 16
_SIZES_PER_DOUBLING = 4


def padded_size(count: int) -> int:
    """Round a batch up to one of a server's sizes: 16, 32, 48, 64, 80, 96, 112, 128, 160, ..."""
    step = max(_SMALLEST_BATCH, (1 << count.bit_length()) // (2 * _SIZES_PER_DOUBLING))
    return -(-count // step) * step


class BatchRunner(TorchRunner):
    """Pads each batch to one of a few sizes. On CUDA, the network has a graph for each."""

    def __init__(self, program: Program, device: str) -> None:
        """All its calls must come from the thread that makes it."""
        self._on_cuda = device.startswith("cuda")
        if self._on_cuda:  # a new thread starts on the first GPU, and would open a context there
            torch.cuda.set_device(device)
        super().__init__(program, device)
        self._spare_batches = defaultdict[Hashable, list[tuple[Tensor, Array]]](list)
        self._run: Callable[[Tensors], Tensors] | None = None

    def load(self, program: Program) -> None:
        """Take other weights in place, so that the graphs stay valid."""
        load_weights(self.module, program.weights)

    def launch(self, parts: Sequence[Array]) -> Pending:
        """Queue several arrays of planes as one batch. They may be overwritten afterwards."""
        first = parts[0]
        count = sum(map(len, parts))
        layout = (padded_size(count), *first.shape[1:]), first.dtype, first.flags.c_contiguous
        spares = self._spare_batches[layout]
        batch, rows = spares.pop() if spares else self._new_batch(layout[0], first)
        np.concatenate(parts, out=rows[:count])
        rows[count:] = rows[0]  # a real position, as a user's network may fail on zeros
        pending = self._queue(batch)

        def wait() -> tuple[Outputs, float]:
            answer = pending()
            spares.append((batch, rows))
            return answer

        return wait

    def _new_batch(self, shape: tuple[int, ...], like: Array) -> tuple[Tensor, Array]:
        """Return memory from which the device can copy while this thread goes on."""
        model = torch.from_numpy(like)
        order = torch.contiguous_format if like.flags.c_contiguous else torch.channels_last
        batch = torch.empty(shape, dtype=model.dtype, memory_format=order, pin_memory=self._on_cuda)
        return batch, batch.numpy()

    @torch.no_grad()
    def _queue(self, batch: Tensor) -> Pending:
        if self._on_cuda:
            return self._queue_on_cuda(batch)
        began = time.perf_counter()
        answer = _arrays(self._eagerly({"planes": batch})), time.perf_counter() - began
        return lambda: answer

    @torch.no_grad()
    def _queue_on_cuda(self, batch: Tensor) -> Pending:
        """Queue the copies and the network."""
        self._run = self._run or self._quickest_way(batch)
        start, end = (torch.cuda.Event(enable_timing=True, blocking=True) for _ in range(2))
        start.record()
        outputs = self._run({"planes": batch})
        on_cpu = {name: output.to("cpu", non_blocking=True) for name, output in outputs.items()}
        end.record()

        def wait() -> tuple[Outputs, float]:
            end.synchronize()
            return _arrays(on_cpu), start.elapsed_time(end) / 1000

        return wait

    def _quickest_way(self, batch: Tensor) -> Callable[[Tensors], Tensors]:
        if not self.program.built_in:
            from azero.inference.gpu.watch import stays_on_the_device  # it loads slowly

            planes = batch.to(self.device)
            if not stays_on_the_device(lambda planes: self._eagerly({"planes": planes}), planes):
                return self._eagerly
        return Graphed(self._eagerly, self.device)

    def _eagerly(self, inputs: Tensors) -> Tensors:
        planes = inputs["planes"].to(self.device, non_blocking=True)
        return self.forward(planes if self.program.built_in else planes.contiguous())


def _arrays(tensors: Tensors) -> Outputs:
    return {name: tensor.numpy() for name, tensor in tensors.items()}
