"""A trunk of plain convolutions. azero adds the heads."""

from torch import nn


class Plain(nn.Sequential):
    def __init__(self, planes, game, blocks, channels):
        super().__init__(nn.Conv2d(planes, channels, 3, padding=1), nn.ReLU())
        for _ in range(2 * blocks):
            self.extend([nn.Conv2d(channels, channels, 3, padding=1), nn.ReLU()])
