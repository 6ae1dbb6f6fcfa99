"""What a network costs, measured on its torch module."""

from typing import NamedTuple

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from azero.games.game import Game
from azero.net.config import NetConfig
from azero.net.networks import new_network


class Cost(NamedTuple):
    """The size of a network, and the work of one forward pass on one position."""

    parameters: int
    flops: int
    """In convolutions, matrix products and attention, with a multiply and an add as two."""


def network_cost(config: NetConfig, game: Game) -> Cost:
    """Build the network, and count what it does with one position."""
    network = new_network(config, game, seed=0).eval()
    planes = torch.from_numpy(game.encode_batch(game.start_batch(2), config.features))
    # The counter does not see into fused attention, which torch prefers without gradients.
    with torch.enable_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as count:
        network(planes)
    parameters = sum(parameter.numel() for parameter in network.parameters())
    return Cost(parameters, count.get_total_flops() // len(planes))
