"""Run any network with torch, on any device."""

import torch

from azero.base.arrays import Array
from azero.games.game import Game
from azero.net.checkpoint import Checkpoint
from azero.net.device import own_device, switch_off_tf32
from azero.net.networks import load_weights, new_network, output_names
from azero.net.runtimes.network_evaluator import NetworkEvaluator


class TorchEvaluator(NetworkEvaluator):
    """Evaluates in fp32, or with `mixed` under torch's autocast to 16 bits."""

    def __init__(self, checkpoint: Checkpoint, game: Game, device: str, mixed: bool) -> None:
        self.device = torch.device(own_device(device))
        super().__init__(checkpoint, game, self.device.type)
        self.runtime = "mixed" if mixed else "torch"
        if self.device.type == "cuda":
            switch_off_tf32()
        network = load_weights(new_network(self.config, game, seed=0), checkpoint.weights)
        self.network = network.eval().to(self.device)
        if self.config.target is None:
            self.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        torch.set_num_threads(1)  # processes share the cores, and results do not depend on them

    @torch.inference_mode()
    def forward(self, planes: Array) -> list[Array]:
        with torch.autocast(self.device.type, enabled=self.runtime == "mixed"):
            outputs = self.network(torch.from_numpy(planes).to(self.device))
        return [outputs[name].float().cpu().numpy() for name in output_names(outputs, self.game)]
