"""Build the network that the settings name, check it, measure it, and move its weights."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.base.plugins import blame, instantiate
from azero.games.game import Game
from azero.net.checkpoint import require_shapes
from azero.net.count_head import CountHead
from azero.net.resnet import FlatNet, ResidualNet
from azero.net.settings import NetConfig


def new_network(config: NetConfig, game: Game, seed: int) -> nn.Module:
    """Return a network with fresh weights that depend on `seed` alone."""
    shape = game.encode_batch(game.start_batch(1), config.features).shape[1:]
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        if config.target is None and game.flat_head:
            return FlatNet(shape, game, config.blocks, config.channels)
        if config.target is None:
            tower = ResidualNet(shape[0], game, config.blocks, config.channels)
            if config.final_count and not tower.count:
                tower.count = CountHead(config.channels)
            return tower
        size = {"blocks": config.blocks, "channels": config.channels}
        network = instantiate(
            config.target, shape[0], game, keywords=config.arguments, offered=size
        )
    if not isinstance(network, nn.Module):
        raise InputError(f"{config.target} is not a network. Derive it from torch.nn.Module.")
    check_outputs(network, config, game)
    return network


@torch.no_grad()
def check_outputs(network: nn.Module, config: NetConfig, game: Game) -> None:
    """Try a network on the start of a game, so that a user's mistake shows before any work."""
    planes = torch.from_numpy(game.encode_batch(game.start_batch(2), config.features))
    try:
        outputs = network.eval()(planes)
    except Exception as error:
        raise InputError(f"{config.label} fails on {game.board}: {blame(error)}") from None
    for name, shape in {"logits": (2, game.actions), "value": (2,)}.items():
        found = getattr(outputs.get(name), "shape", None) if isinstance(outputs, dict) else None
        if found != shape:
            raise InputError(
                f"{config.label} must return a dict with logits [B, {game.actions}] and value [B] "
                f"on {game.board}. For B = 2, its {name} is {list(found) if found else 'missing'}."
            )
    rivals = game.rival_returns
    if rivals and getattr(outputs.get("others"), "shape", None) != (2, rivals):
        raise InputError(
            f"{config.label} must also return others [B, {rivals}] in {game.name}: the values of "
            "the seats after the mover's, in turn."
        )


def load_weights(network: nn.Module, weights: Mapping[str, Array]) -> nn.Module:
    """Copy `weights` into the network, and return it."""
    wanted = {name: tuple(tensor.shape) for name, tensor in network.state_dict().items()}
    require_shapes(weights, wanted)
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network


def weights_of(network: nn.Module) -> dict[str, Array]:
    """Return a copy of the weights that later training does not touch."""
    return {name: t.cpu().numpy().copy() for name, t in network.state_dict().items()}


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
