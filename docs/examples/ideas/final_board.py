"""An auxiliary head that predicts the final board, like KataGo's ownership (Wu, 2019).

An outcome is one number a game. The final board says where the game was won.
"""

import numpy as np
from torch import nn

import azero


class FinalBoard(azero.Head):
    def __init__(self, weight=1.5):
        self.weight = weight

    def module(self, game, sizes):
        return nn.Conv2d(sizes.channels, 3, 1)

    def forward(self, module, features, outputs):
        return {"final_board": module(features.cells)}

    def targets(self, trajectory):
        stones = trajectory.game.stones(trajectory.final_state)  # 0 empty, 1 first, 2 second
        for_second = np.choose(stones, [0, 2, 1])
        second_moves = trajectory["mover"][:, None, None] == 1
        # 1 is the mover's stone, and 2 the opponent's. azero turns it along with the position.
        return {"final_board": np.where(second_moves, for_second, stones).astype(np.int8)}

    def loss(self, outputs, batch):
        guess = outputs["final_board"]
        truth = batch.targets["final_board"].long()
        return {
            "final_board": self.weight * nn.functional.cross_entropy(guess, truth),
            "metric/final_board_accuracy": (guess.argmax(dim=1) == truth).float().mean(),
        }
