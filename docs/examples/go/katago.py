"""Methods from KataGo (Wu, 2019, "Accelerating Self-Play Learning in Go"), to try on Go.

Playout caps are in `../ideas`. The manual's results give what each gained.
"""

import numpy as np
import torch
from torch import nn

import azero


class PoolingNet(azero.ResidualNet):
    """Global pooling: half way up the tower, each channel learns how the whole board stands."""

    def __init__(self, planes, game, blocks, channels):
        super().__init__(planes, game, blocks, channels)
        self.whole_board = nn.Linear(2 * channels, channels)
        nn.init.zeros_(self.whole_board.weight)

    def trunk(self, planes):
        features = self.stem(planes).relu()
        for index, block in enumerate(self.tower):
            if index != len(self.tower) // 2:
                features = block(features)
                continue
            pooled = torch.cat([features.mean((2, 3)), features.amax((2, 3))], dim=1)
            inner = block.first(features) + self.whole_board(pooled)[:, :, None, None]
            features = (block.second(inner.relu()) + features).relu()
        return features


class ReplyNet(azero.ResidualNet):
    """The opponent's next move as a target: a second policy head, which play ignores."""

    def __init__(self, planes, game, blocks, channels):
        super().__init__(planes, game, blocks, channels)
        self.reply, self.reply_pass = nn.Conv2d(channels, 1, 1), nn.Linear(channels, 1)

    def forward(self, planes):
        features = self.trunk(planes)
        points, passing = self.reply(features).flatten(1), self.reply_pass(features.mean((2, 3)))
        return self.heads(features) | {"reply": torch.cat([points, passing], dim=1)}


class ReplyTargets(azero.Targets):
    def __call__(self, trajectory):
        """The last move has no reply. Its row of zeros adds nothing to the loss."""
        replies = np.zeros_like(trajectory.policy, np.float16)
        replies[:-1] = trajectory.policy[1:]
        return super().__call__(trajectory) | {"reply": replies}


class ReplyLoss(azero.PolicyValueLoss):
    def __call__(self, outputs, batch):
        errors = -(batch.targets["reply"] * outputs["reply"].log_softmax(dim=1)).sum(dim=1)
        return super().__call__(outputs, batch) | {"reply": 0.15 * errors.mean()}


class Surprise(azero.SelfPlay):
    """Policy-surprise weighting: note how far the search moved away from the network's policy."""

    def record(self, turn, found):
        ratios = (found.policy + 1e-9) / (found.priors + 1e-9)
        return {"surprise": (found.policy * np.log(ratios)).sum(axis=1).clip(min=0)}


class SurpriseTargets(azero.Targets):
    def __call__(self, trajectory):
        """Half of a game's weight is spread evenly, and half goes by surprise."""
        surprise = trajectory["surprise"] + 1e-9
        return super().__call__(trajectory) | {"weight": 0.5 + 0.5 * surprise / surprise.mean()}
