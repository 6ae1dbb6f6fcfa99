"""A head that foresees how much of the search's policy goes to its favourite move."""

from torch import nn

import azero


class Sharpness(azero.Head):
    def __init__(self, weight=0.5):
        self.weight = weight

    def module(self, game, sizes):
        return nn.Linear(sizes.summary, 1)

    def forward(self, module, features, outputs):
        return {"sharpness": module(features.summary)[:, 0].sigmoid()}

    def targets(self, trajectory):
        return {"sharpness": trajectory.policy.max(axis=1)}

    def loss(self, outputs, batch):
        error = nn.functional.mse_loss(outputs["sharpness"], batch.targets["sharpness"])
        return {"sharpness": self.weight * error}
