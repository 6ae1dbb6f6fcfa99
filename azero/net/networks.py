"""Build the network that the settings name, check it, measure it, and move its weights."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.base.plugins import blame, instantiate
from azero.games.game import Game
from azero.net.attention import ItemNet
from azero.net.checkpoint import VALUE_SCALE, require_shapes
from azero.net.heads import extra_head
from azero.net.heads.count import FinalCount
from azero.net.heads.dense import DensePolicy
from azero.net.heads.material import Material
from azero.net.move_ends import ENDS, policy_output
from azero.net.resnet import FlatNet, Network, ResidualNet, TrunkNet
from azero.net.settings import NetConfig

AS_TRUNK = "Let its forward return the features, [B, channels, height, width], to get all heads."


def new_network(config: NetConfig, game: Game, seed: int) -> nn.Module:
    """Return a network with all its heads, and fresh weights that depend on `seed` alone."""
    planes = some_planes(config, game)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        if config.target:
            network = _users_network(config, game, planes)
        elif game.has_items:
            network = ItemNet(planes.shape[1:], game, config.blocks, config.channels)
        elif game.flat_head and not config.footprints:
            size = config.blocks, config.channels
            network = FlatNet(planes.shape[1:], game, *size, value_norm=config.value_norm)
        else:
            network = ResidualNet(planes.shape[1], game, config.blocks, config.channels)
        attach_further_heads(network, config, game)
    if config.learn_scale:
        network.register_buffer(VALUE_SCALE, torch.ones(1))
    if config.classes:
        check_outputs(network, config, game)
    return network


def _users_network(config: NetConfig, game: Game, planes: Tensor) -> nn.Module:
    module, channels = users_module(config, game, planes)
    return TrunkNet(module, game, channels) if channels else module


def users_module(config: NetConfig, game: Game, planes: Tensor) -> tuple[nn.Module, int]:
    """Build the user's class for such `planes`. Also return a trunk's channels, or else 0.

    It is a trunk if it gives features, and no outputs.
    """
    assert config.target
    size = {"blocks": config.blocks, "channels": config.channels}
    arguments = planes.shape[1], game
    module = instantiate(config.target, *arguments, keywords=config.arguments, offered=size)
    if not isinstance(module, nn.Module):
        raise InputError(f"{config.target} is not a network. Derive it from torch.nn.Module.")
    answer = _try(module, config, game, planes)
    if not (isinstance(answer, Tensor) and answer.ndim == 4):
        return module, 0
    if answer.shape[2:] != planes.shape[2:]:
        sizes = f"{list(planes.shape[2:])} into {list(answer.shape[2:])}"
        raise InputError(f"the trunk {config.target} turns {sizes}. Pad, to keep the board's size.")
    return module, answer.shape[1]


def attach_further_heads(network: nn.Module, config: NetConfig, game: Game) -> None:
    """Add those that the settings ask for, beyond the ones that the game needs."""
    if not isinstance(network, Network):
        if config.extra_heads or config.material:
            key = "net.extra_heads" if config.extra_heads else "net.material"
            raise InputError(
                f"{config.target} makes its own outputs, so {key} cannot attach to it. {AS_TRUNK}"
            )
        return
    if config.footprints and not isinstance(network, FlatNet):
        network.attach(DensePolicy(), game)
    lacks_count = not (game.has_final_count or isinstance(network, FlatNet))
    if lacks_count and config.final_count and (config.attach_count or not config.target):
        network.attach(FinalCount(), game)
    if config.material:
        network.attach(Material(), game)
    for head in config.extra_heads:
        network.attach(extra_head(head), game)


def check_outputs(network: nn.Module, config: NetConfig, game: Game) -> set[str]:
    """Name a network's outputs. A user's mistake shows here, before any work."""
    outputs = _try(network, config, game, some_planes(config, game))
    shapes = {"logits": (2, game.actions), "value": (2,)}
    if game.move_kinds and isinstance(outputs, dict) and policy_output(outputs) == ENDS:
        del shapes["logits"]
    for name, shape in shapes.items():
        actual = getattr(outputs.get(name), "shape", None) if isinstance(outputs, dict) else None
        if actual != shape:
            raise InputError(
                f"{config.label} must return a dict with logits [B, {game.actions}] and value [B] "
                f"on {game.board}, or as a trunk [B, channels, {game.board.height}, "
                f"{game.board.width}]. For B = 2, its {name} is "
                f"{list(actual) if actual else 'missing'}."
            )
    if config.extra_heads and outputs["value"].abs().max() > 1:
        raise InputError(f"{config.label} gives a value beyond -1 and 1. End it with a tanh.")
    others = game.other_values
    if others and getattr(outputs.get("others"), "shape", None) != (2, others):
        raise InputError(
            f"{config.label} must also return others [B, {others}] in {game.name}: the values of "
            "the seats after the mover's, in turn."
        )
    if config.extra_heads and isinstance(network, ResidualNet):
        grid = some_planes(config, game).shape[2:]
        due = network.heads(torch.zeros(2, network._head_sizes.channels, *grid))
        for name in sorted(due.keys() - outputs.keys() - {"raw_value"}):
            raise InputError(
                f"{config.label} drops the output {name} of a head. "
                "Return all that self.heads(features) gives."
            )
    return set(outputs)


@torch.no_grad()
def _try(network: nn.Module, config: NetConfig, game: Game, planes: Tensor) -> Any:
    """Return what a module makes of some planes."""
    try:
        return network.eval()(planes)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{config.label} fails on {game.board}: {blame(error)}") from None


def some_planes(config: NetConfig, game: Game) -> Tensor:
    """Encode two copies of the start."""
    return torch.from_numpy(game.encode_batch(game.start_batch(2), config.features))


def load_weights(network: nn.Module, weights: Mapping[str, Array]) -> nn.Module:
    wanted = {name: tuple(tensor.shape) for name, tensor in network.state_dict().items()}
    require_shapes(weights, wanted)
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network


def weights_of(network: nn.Module) -> dict[str, Array]:
    """Return a copy of the weights that later training does not touch."""
    return {name: t.cpu().numpy().copy() for name, t in network.state_dict().items()}


_HOOKS = [f"_{kind}_hooks" for kind in ("forward_pre", "forward", "backward_pre", "backward")]


def has_hooks(*modules: nn.Module) -> bool:
    """Tell whether somebody, such as a callback, has hooked into a layer of these modules."""
    layers = [layer for module in modules for layer in module.modules()]
    return any(getattr(layer, hooks) for layer in layers for hooks in _HOOKS)


class Cost(NamedTuple):
    """The size of a network, and the work of one forward pass on one position."""

    parameters: int
    flops: int
    """In convolutions, matrix products and attention, with a multiply and an add as two."""


def network_cost(config: NetConfig, game: Game) -> Cost:
    network = new_network(config, game, seed=0).eval()
    planes = some_planes(config, game)
    # The counter does not see into fused attention, which torch prefers without gradients.
    with torch.enable_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as count:
        network(planes)
    parameters = sum(parameter.numel() for parameter in network.parameters())
    return Cost(parameters, count.get_total_flops() // len(planes))
