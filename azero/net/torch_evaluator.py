"""Run a network with torch."""

import numpy as np
import torch

from azero.base.arrays import Array
from azero.games.game import Game
from azero.net.checkpoint import Checkpoint
from azero.net.device import own_device
from azero.net.model import load_weights, new_network

_CELLS_PER_CALL = {"cpu": 2**14, "cuda": 2**20, "mps": 2**18}
"""Larger batches are split: this bounds memory, and on a CPU keeps activations in its cache."""


class TorchEvaluator:
    """Evaluates states with a checkpoint's network, and counts them in `evaluations`."""

    def __init__(self, checkpoint: Checkpoint, game: Game, device: str) -> None:
        config = checkpoint.about.network
        assert config
        self.game, self.features = game, config.features
        self.device = torch.device(own_device(device))
        network = load_weights(new_network(config, game, seed=0), checkpoint.weights)
        self.network = network.eval().to(self.device)
        if config.target is None:
            self.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.chunk = _CELLS_PER_CALL[self.device.type] // game.board.cells
        self.evaluations = 0
        torch.set_num_threads(1)  # processes share the cores, and results do not depend on them

    @torch.inference_mode()
    def __call__(self, states: Array) -> tuple[Array, Array]:
        logits = np.empty((len(states), self.game.actions), np.float32)
        values = np.empty(len(states), np.float32)
        for start in range(0, len(states), self.chunk):
            rows = slice(start, start + self.chunk)
            planes = self.game.encode_batch(states[rows], self.features)
            outputs = self.network(torch.from_numpy(planes).to(self.device))
            logits[rows] = outputs["logits"].cpu().numpy()
            values[rows] = outputs["value"].cpu().numpy()
        self.evaluations += len(states)
        return np.nan_to_num(logits, copy=False), np.nan_to_num(values).clip(-1, 1)
