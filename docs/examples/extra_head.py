"""The built-in network, with one more output."""

from torch import nn

from azero import ResidualNet


class WithSharpness(ResidualNet):
    def __init__(self, planes, game, blocks, channels):
        super().__init__(planes, game, blocks, channels)
        self.sharpness = nn.Linear(channels, 1)

    def forward(self, planes):
        features = self.trunk(planes)
        sharpness = self.sharpness(features.mean((2, 3))).squeeze(1).sigmoid()
        return self.heads(features) | {"sharpness": sharpness}
