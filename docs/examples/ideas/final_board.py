"""An auxiliary head that predicts the final board, like KataGo's ownership (Wu, 2019).

An outcome is one number a game. The final board says where the game was won.
"""

import numpy as np
from torch import nn

import azero


class FinalBoardTargets(azero.Targets):
    def __call__(self, trajectory):
        stones = trajectory.game.stones(trajectory.final_state)  # 0 empty, 1 first, 2 second
        for_second = np.choose(stones, [0, 2, 1])
        second_moves = trajectory["mover"][:, None, None] == 1
        # 1 is the mover's stone, and 2 the opponent's. azero turns it along with the position.
        final_board = np.where(second_moves, for_second, stones).astype(np.int8)
        return super().__call__(trajectory) | {"final_board": final_board}


class FinalBoardNet(azero.ResidualNet):
    def __init__(self, planes, game, blocks, channels):
        super().__init__(planes, game, blocks, channels)
        self.final_board = nn.Conv2d(channels, 3, 1)

    def forward(self, planes):
        features = self.trunk(planes)
        return self.heads(features) | {"final_board": self.final_board(features)}


class FinalBoardLoss(azero.PolicyValueLoss):
    def __init__(self, value_weight=1.0, weight=1.5):
        super().__init__(value_weight)
        self.weight = weight

    def __call__(self, outputs, batch):
        guess, truth = outputs["final_board"], batch.targets["final_board"].long()
        return super().__call__(outputs, batch) | {
            "final_board": self.weight * nn.functional.cross_entropy(guess, truth),
            "metric/final_board_accuracy": (guess.argmax(dim=1) == truth).float().mean(),
        }
