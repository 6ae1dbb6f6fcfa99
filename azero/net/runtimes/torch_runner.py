"""Run a Program with torch, on any device."""

import torch
from torch import Tensor

from azero.base.arrays import Array
from azero.net.device import own_device, switch_off_tf32
from azero.net.networks import load_weights
from azero.net.runtimes.program import Outputs, Program


class TorchRunner:
    """Runs each batch as it comes."""

    def __init__(self, program: Program, device: str) -> None:
        self.program, self.device = program, torch.device(own_device(device))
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
