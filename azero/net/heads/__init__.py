"""The heads, a file for each. Every network has the policy and the value."""

import pkgutil

from torch import nn

from azero.base.catalog import HEADS
from azero.base.errors import InputError
from azero.base.parts import refuse_unused_methods
from azero.base.plugins import instantiate
from azero.base.settings import Pluggable
from azero.games.game import Game
from azero.net.heads.count import FinalCount
from azero.net.heads.head import Head
from azero.net.heads.material import Material
from azero.net.heads.value import OtherValues
from azero.net.settings import LossConfig, NetConfig, head_arguments


def further_heads(net: NetConfig, game: Game, loss: LossConfig, td_lambda: float) -> list[Head]:
    """Return the heads that a run trains beside the policy and the value."""
    heads: list[Head] = []
    if game.other_values:
        heads.append(OtherValues(loss.value_weight, td_lambda))
    if net.counts(game):
        heads.append(FinalCount(loss.ownership_weight, loss.score_weight))
    if net.material:
        heads.append(Material(loss.material_weight))
    return heads + [extra_head(config) for config in net.extra_heads]


def extra_head(config: Pluggable) -> Head:
    assert config.target
    if config.target in HEADS:
        return pkgutil.resolve_name(HEADS[config.target])(**head_arguments(config))
    head = instantiate(config.target, keywords=config.arguments)
    if not isinstance(head, Head):
        raise InputError(f"{config.target} is not a head. Derive it from azero.Head.")
    if any(isinstance(part, nn.Module | nn.Parameter) for part in [head, *vars(head).values()]):
        raise InputError(f"{config.target} holds layers. Return them from module(), to be trained.")
    refuse_unused_methods(type(head), Head)
    return head
