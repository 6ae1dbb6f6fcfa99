"""A small transformer over the cells, and a loss with an auxiliary term."""

import torch
from torch import nn

from azero import PolicyValueLoss


class Transformer(nn.Module):
    """One token per cell. It learns a vector for each place, so it plays one board size."""

    def __init__(self, planes, game, blocks, channels, heads=2):
        super().__init__()
        self.embed = nn.Linear(planes, channels)
        self.places = nn.Parameter(0.1 * torch.randn(game.board.cells, channels))
        layer = nn.TransformerEncoderLayer(channels, heads, 2 * channels, 0.0, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, blocks, enable_nested_tensor=False)
        self.policy = nn.Linear(channels, 1)
        self.whole = nn.Linear(channels, 2)

    def forward(self, planes):
        tokens = self.encoder(self.embed(planes.flatten(2).transpose(1, 2)) + self.places)
        value, sharpness = self.whole(tokens.mean(dim=1)).unbind(dim=1)
        logits = self.policy(tokens).squeeze(2)
        return {"logits": logits, "value": value.tanh(), "sharpness": sharpness.sigmoid()}


class SharpnessLoss(PolicyValueLoss):
    """Also predict how much of the search's policy goes to its favourite move."""

    def __init__(self, weight=0.5):
        super().__init__()
        self.weight = weight

    def __call__(self, outputs, batch):
        error = nn.functional.mse_loss(outputs["sharpness"], batch.policy.amax(dim=1))
        return super().__call__(outputs, batch) | {"sharpness": self.weight * error}
