"""Uncertainty-weighted playouts, as KataGo describes them in its docs/KataGoMethods.md.

A head learns how wrong the network's value tends to be in a position. A visit that ends where the
network is sure then counts for more than one that ends where it guesses.
"""

from torch import nn

import azero


class ExpectedError(azero.Head):
    def module(self, game, sizes):
        return nn.Linear(sizes.summary, 1)

    def forward(self, module, features, outputs):
        return {"error": nn.functional.softplus(module(features.summary))[:, 0]}

    def loss(self, outputs, batch):
        error = (outputs["value"] - batch.value).abs().detach()
        return {"error": ((outputs["error"] - error) ** 2).mean()}


class Uncertainty(azero.Puct):
    network_outputs = ("error",)
    node_statistics = ("error",)

    def __init__(self, config, usual_error=0.4, most_weight=4.0):
        super().__init__(config)
        self.usual_error, self.most_weight = usual_error, most_weight

    def assess(self, leaves):
        error = leaves.outputs["error"]  # it is 0 where the result is known
        weight = self.usual_error / (error + self.usual_error / self.most_weight)
        return {"error": error, "weight": weight}

    def policy(self, moves):
        return moves.weight
