"""The policy-value network."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.base.plugins import blame, instantiate
from azero.games.game import Game
from azero.net.checkpoint import require_shapes
from azero.net.config import NetConfig
from azero.net.count_head import CountHead


class ResidualNet(nn.Module):
    """A residual tower with a convolutional policy head and a pooled value head.

    No layer depends on the board's size, so one set of weights plays every size. There is no batch
    norm: each batch holds one size, so its statistics would differ from those used in play. Each
    block starts as the identity instead (as in Fixup, Zhang et al., 2019).

    To add a head, derive from this class, and return `heads(trunk(planes))` with your own outputs
    added. They reach the loss, and play ignores them.
    """

    def __init__(self, planes: int, game: Game, blocks: int, channels: int) -> None:
        super().__init__()
        self.stem = nn.Conv2d(planes, channels, 3, padding=1)
        self.tower = nn.Sequential(*(_Block(channels, blocks) for _ in range(blocks)))
        self.policy = nn.Conv2d(channels, game.action_planes, 1) if game.action_planes else None
        self.summary = nn.Linear(2 * channels, 2 * channels)
        self.value_and_extras = nn.Linear(2 * channels, 1 + game.extra_actions)
        self.count = CountHead(channels) if game.has_final_count else None

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        """Map planes [B, C, H, W] to `logits` [B, actions] and the mover's `value` [B]."""
        return self.heads(self.trunk(planes))

    def trunk(self, planes: Tensor) -> Tensor:
        """Map planes to the features that all heads share, [B, channels, H, W]."""
        return self.tower(self.stem(planes).relu_())

    def heads(self, features: Tensor) -> dict[str, Tensor]:
        """Map the trunk's features to `logits` and `value`, and the mover's share of any count."""
        means = features.mean((2, 3))
        summary = self.summary(torch.cat([means, features.amax((2, 3))], dim=1)).relu_()
        whole = self.value_and_extras(summary)
        logits = whole[:, 1:]
        if self.policy is not None:
            logits = torch.cat([self.policy(features).flatten(1), logits], dim=1)
        if self.count is None:
            return {"logits": logits, "value": whole[:, 0].tanh()}
        return {"logits": logits} | self.count(features, means, summary, whole[:, 0])


class _Block(nn.Module):
    def __init__(self, channels: int, depth: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)
        nn.init.normal_(self.first.weight, std=(2 / (9 * channels * depth)) ** 0.5)
        nn.init.zeros_(self.second.weight)

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x).relu_()).add_(x).relu_()


def new_network(config: NetConfig, game: Game, seed: int) -> nn.Module:
    """Return a network with fresh weights that depend on `seed` alone."""
    planes = game.encode_batch(game.start_batch(1), config.features).shape[1]
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        if config.target is None:
            return ResidualNet(planes, game, config.blocks, config.channels)
        size = {"blocks": config.blocks, "channels": config.channels}
        network = instantiate(config.target, planes, game, keywords=config.arguments, offered=size)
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


def output_names(outputs: Mapping[str, Tensor], game: Game) -> list[str]:
    """Name those of a module's outputs that a player uses. A user's module may lack the count."""
    counts = game.has_final_count and "score" in outputs and "ownership" in outputs
    return ["logits", "value", "score", "ownership"] if counts else ["logits", "value"]


def load_weights(network: nn.Module, weights: Mapping[str, Array]) -> nn.Module:
    """Copy `weights` into the network, and return it."""
    wanted = {name: tuple(tensor.shape) for name, tensor in network.state_dict().items()}
    require_shapes(weights, wanted)
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network


def weights_of(network: nn.Module) -> dict[str, Array]:
    """Return a copy of the weights that later training does not touch."""
    return {name: t.cpu().numpy().copy() for name, t in network.state_dict().items()}
