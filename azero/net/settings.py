"""The settings of the network and its heads. They stand apart, so that reading needs no torch."""

import pkgutil
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from azero.base.catalog import HEADS
from azero.base.settings import Auto, Follows, NoEffect, Parts, Pluggable, Trait
from azero.games.abilities import Environment
from azero.games.game import Game
from azero.games.rules import input_grid, input_is_board

OWNERSHIP_WEIGHT = 3.0
SCORE_WEIGHT = 4.0
_HORIZON = 2


def head_arguments(head: Pluggable) -> dict[str, Any]:
    """Return the arguments of a head. One of the catalogue checks them, and adds its defaults."""
    name = str(head.target)
    if name not in HEADS:
        return head.arguments
    settings_type = pkgutil.resolve_name(HEADS[name]).settings_type
    return settings_type.parse(head.arguments, "net.extra_heads.").model_dump()


def _check_heads(heads: list[Pluggable]) -> list[Pluggable]:
    for head in heads:
        if head.target not in HEADS and "." not in str(head.target):
            raise ValueError(f"each should be {', '.join(HEADS)} or your own module.Class")
        head_arguments(head)
    return heads


def _can_learn_count(run: Any, games: Sequence[Game]) -> bool:
    game = games[0]
    return game.can_be_counted and not (game.has_final_count or game.flat_head)


def _blocks(run: Any, games: Sequence[Game]) -> int:
    return int(run.tower_for(games).blocks)


def _channels(run: Any, games: Sequence[Game]) -> int:
    return int(run.tower_for(games).channels)


def _has_footprints(run: Any, games: Sequence[Game]) -> bool:
    return games[0].flat_head and input_is_board(games[0]) and not games[0].has_items


def _has_material(run: Any, games: Sequence[Game]) -> bool:
    """A user's network may make its own outputs, so it gets this head only when asked."""
    return games[0].has_material and not run.net.target


def _lacks_scale(run: Any, games: Sequence[Game]) -> bool:
    return games[0].has_returns and games[0].return_scale == 1


def _has_value_norm(run: Any, games: Sequence[Game]) -> bool:
    return isinstance(games[0], Environment) and not run.net.target


def _has_dense_model(run: Any, games: Sequence[Game]) -> bool:
    """A user's network is made for the shape of the input, so the hidden state keeps that."""
    if not run.learns_model or input_is_board(games[0]):
        return False
    return input_grid(games[0]) == (1, 1) or not run.net.target


def _has_afterstates(run: Any, games: Sequence[Game]) -> bool:
    return bool(run.learns_model) and games[0].has_chance


def _horizon(run: Any, games: Sequence[Game]) -> int | None:
    """A later action depends on how chance fell, so a model that does not see that misjudges it."""
    if not (run.learns_model and isinstance(games[0], Environment)):
        return None
    return 1 if games[0].is_random else _HORIZON


_NO_MODEL = NoEffect("without learner=muzero", lambda run: not getattr(run, "learns_model", False))
_OTHER_HEADS = NoEffect(
    "beside net.footprints, or a network of your own",
    lambda run: run.net.footprints or (run.net.target and not getattr(run, "learns_model", False)),
)


class NetConfig(Pluggable):
    """The size of the residual tower, or the user's own network, and the heads on either."""

    blocks: Annotated[int, Trait.OFFERED, Follows("the budget", _blocks)] = Field(
        default=2, ge=1, le=40
    )
    """Residual blocks, each of two 3x3 convolutions. Unless you set it, longer runs get more."""
    channels: Annotated[int, Trait.OFFERED, Follows("the budget", _channels)] = Field(
        default=32, ge=1, le=512
    )
    """Channels of every convolution. Unless you set it, longer runs get more."""
    features: bool = True
    """Add the game's hints to the input, such as counts of open lines. false: stones only."""
    final_count: Annotated[bool, Follows("the game", _can_learn_count)] = False
    """Also learn who will own each cell at the end, and by how much the game is won. This needs a
    game that can be counted, such as Othello, and is then on by default. In Go it is always on."""
    material: Annotated[bool, Follows("the game", _has_material)] = False
    """Also learn the lead in material after the next few moves. It is on by default in a game that
    has material."""
    footprints: Annotated[bool, Follows("the game", _has_footprints)] = False
    """On a grid whose actions are no cells, let each action start out reading the cells that it
    changes. It is on by default there. false: dense heads with random weights."""
    learn_scale: Annotated[bool, Follows("the game", _lacks_scale)] = False
    """In a game for points, find the size of the values while learning. It is on by default if the
    game sets no return_scale."""
    value_norm: Annotated[bool, _OTHER_HEADS, Follows("the game", _has_value_norm)] = False
    """In a network with dense heads, normalise the value's hidden layer. Noisy returns would
    otherwise silence most of its units. It is on by default in an environment."""
    dense_model: Annotated[bool, _NO_MODEL, Follows("the game", _has_dense_model)] = False
    """MuZero: a hidden state is a vector, and not planes. It is on by default where the input is no
    board."""
    afterstates: Annotated[bool, _NO_MODEL, Follows("the game", _has_afterstates)] = False
    """MuZero: the model also learns the positions before the dice fall, and their odds. It is on by
    default in a game with dice. false: dice are noise."""
    horizon: Annotated[Auto[int], _NO_MODEL, Follows("the game", _horizon)] = Field(
        default=None, ge=1, le=50
    )
    """MuZero: search looks at most so many steps ahead. auto: 2 in an environment, or 1 if its
    steps are random. In a game, there is no limit."""
    attach_count: bool = True
    """Whether azero adds the head for the final count to a network of your own. Set it to false if
    your network gives ownership and score itself."""
    extra_heads: Annotated[Parts, AfterValidator(_check_heads)] = Field(default=[])
    """More heads, as in [wdl] for win/draw/loss, or your own [module.Class]. Give a head an
    argument with +net.extra_heads.KEY=VALUE. With several heads, write
    +net.extra_heads.NAME.KEY=VALUE."""

    def counts(self, game: Game) -> bool:
        return game.has_final_count or self.final_count

    @property
    def is_plain(self) -> bool:
        """Whether it is a built-in network without extra heads."""
        return not (self.target or self.extra_heads)

    @property
    def classes(self) -> list[str]:
        """The user's classes that it is built from."""
        names = [self.target, *(head.target for head in self.extra_heads)]
        return [name for name in names if name and name not in HEADS]

    @property
    def relative_size(self) -> float:
        """About what an evaluation costs, as a multiple of that of 2 blocks and 32 channels."""
        usual = NetConfig()
        return self.blocks / usual.blocks * (self.channels / usual.channels) ** 2

    @property
    def label(self) -> str:
        """What messages call this network."""
        built_in = [] if self.target else ["the built-in network"]
        return " with ".join(built_in + self.classes)


def _has_no_count(run: Any) -> bool:
    kind = run.game.known_class
    return bool(kind and not kind.has_final_count and not run.net.final_count)


def if_counted(weight: float) -> Follows:
    """Return the mark of a weight that a run has only if it learns the final count."""
    return Follows("the game", lambda run, games: weight if run.net.counts(games[0]) else None)


NO_COUNT = NoEffect("where no final count is learned", _has_no_count)
_NO_MATERIAL = NoEffect("without net.material", lambda run: not run.net.material)


class LossConfig(Pluggable):
    """The weights of the heads' losses. A user's class replaces those of policy and value."""

    value_weight: Annotated[float, Trait.OFFERED] = Field(default=1.0, ge=0)
    """The weight of the built-in loss's value term."""
    ownership_weight: Annotated[Auto[float], NO_COUNT, if_counted(OWNERSHIP_WEIGHT)] = Field(
        default=None, ge=0
    )
    """In a game with a final count, such as Go: the weight of foreseeing each cell's owner.
    auto: 3."""
    score_weight: Annotated[Auto[float], NO_COUNT, if_counted(SCORE_WEIGHT)] = Field(
        default=None, ge=0
    )
    """In a game with a final count: the weight of foreseeing the final lead. auto: 4."""
    material_weight: Annotated[float, _NO_MATERIAL] = Field(default=8.0, ge=0)
    """With net.material: the weight of foreseeing the lead in material."""
