"""Tie the built-in network's weights, so that a turned board gets the same answer, turned.

A sample then teaches as much as all its turned copies would. This is a group-equivariant network
(Cohen and Welling, 2016) with the layers of a plain one, so only the trainer knows of the ties.

Most channels look the same from every side. The others come in fours that each stand for a
direction or a line, and trade places as the board turns.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from azero.base.arrays import Array, stream
from azero.games.game import Game
from azero.games.hints import grid_transforms
from azero.games.positions import random_positions
from azero.net.resnet import ResidualNet

Turn = tuple[int, ...]
"""A turn or a flip, as what it makes of a 3x3 grid of the numbers 0 to 8."""
_GRID = np.arange(9).reshape(3, 3)
_SIDES = ({1}, {3}, {5}, {7})
_LINES = ({1, 7}, {3, 5}, {0, 8}, {2, 6})
_CORNERS = ({0}, {2}, {6}, {8})
_DIRECTED = {4: _SIDES, 12: _LINES, 20: _CORNERS}
"""The neighbours that four channels stand for, by the place of the first within a _PERIOD. They
are spread out, as even the narrowest network needs channels that stand for no direction."""
_PERIOD = 32
"""The layout repeats, so that a network stays symmetric as it grows."""
_READ_CHANNELS = ("policy.weight", "count.ownership.weight", "count.komi.weight")


class _Orbits(NamedTuple):
    """The sets of a tensor's entries that must be equal. All are places in the flat tensor."""

    members: Tensor
    """[turns, orbits], flattened."""
    of_entries: Tensor
    """Each entry's orbit."""
    firsts: Tensor
    """The first member of each entry's orbit."""


class Ties:
    """Keeps a network as symmetric as it is, under those of some turns that it heeds."""

    def __init__(self, network: nn.Module, turns: Iterable[Turn]) -> None:
        self.turns = _generated(turn for turn in turns if _heeds(network, turn))
        self._orbits = _orbits(network, self.turns) if len(self.turns) > 1 else {}
        self._weights = dict(network.named_parameters())

    def share_gradients(self) -> None:
        """Give tied weights the mean of their gradients."""
        for name, orbits in self._orbits.items():
            gradient = self._weights[name].grad
            if gradient is not None:
                members = gradient.flatten().index_select(0, orbits.members)
                means = members.view(len(self.turns), -1).mean(dim=0)
                gradient.copy_(means.index_select(0, orbits.of_entries).view_as(gradient))

    def level(self, network: nn.Module) -> None:
        """Undo the differences that rounding has left, in the network or in a copy of it."""
        _level(network, self._orbits)


def make_symmetric(network: nn.Module) -> None:
    """Make fresh weights heed all turns. Any network but the built-in one stays as it is."""
    if type(network) is ResidualNet:
        turns = _generated(map(_turn, grid_transforms(square=True)))
        _level(network, _orbits(network, turns))


def shared_turns(games: Sequence[Game], features: bool) -> set[Turn]:
    """Return the symmetries of all boards that move the planes and the actions as pictures."""
    return set.intersection(*(_turns_of(game, features) for game in games))


def _turns_of(game: Game, features: bool) -> set[Turn]:
    symmetries = game.symmetries()
    if len(symmetries) == 1 or game.flat_head:
        return set()
    states = random_positions(game, np.arange(32), stream("ties")).states
    planes = game.encode_batch(states, features)
    turns = set()
    square = game.board.width == game.board.height
    for transform, symmetry in product(grid_transforms(square), symmetries):
        moved_actions = game.symmetry(transform).action
        if np.array_equal(symmetry.action, moved_actions):
            turned = game.encode_batch(states.take(symmetry.state, axis=1), features)
            moved = planes.reshape(*planes.shape[:2], -1)[:, :, moved_actions[: game.board.cells]]
            if np.allclose(turned, moved.reshape(planes.shape), atol=1e-5):
                turns.add(_turn(transform))
    return turns


def _turn(transform: Callable[[Array], Array]) -> Turn:
    return tuple(transform(_GRID).ravel().tolist())


def _generated(turns: Iterable[Turn]) -> tuple[Turn, ...]:
    """Return all that some turns give, one after another."""
    group = {_turn(np.asarray), *turns}
    while more := {tuple(a[i] for i in b) for a, b in product(group, group)} - group:
        group |= more
    return tuple(sorted(group))


def _heeds(network: nn.Module, turn: Turn) -> bool:
    if type(network) is not ResidualNet:
        return False
    for name, weight in network.named_parameters():
        places = _turned_places(name, weight.shape, turn)
        if places is not None:
            entries = weight.detach().cpu().numpy().ravel()
            if not np.array_equal(entries, entries[places]):
                return False
    return True


@torch.no_grad()
def _level(network: nn.Module, orbits: dict[str, _Orbits]) -> None:
    for name, its_orbits in orbits.items():
        weight = network.get_parameter(name)
        weight.copy_(weight.flatten().index_select(0, its_orbits.firsts).view_as(weight))


def _orbits(network: nn.Module, turns: tuple[Turn, ...]) -> dict[str, _Orbits]:
    """Return them for each weight that has ties."""
    orbits = {}
    for name, weight in network.named_parameters():
        turned = [_turned_places(name, weight.shape, turn) for turn in turns]
        if turned[0] is not None:
            places = np.array(turned)
            firsts = places.min(axis=0)
            distinct, of_entries = np.unique(firsts, return_inverse=True)
            arrays = places[:, distinct].ravel(), of_entries, firsts
            orbits[name] = _Orbits(*(torch.from_numpy(a).to(weight.device) for a in arrays))
    return orbits


def _turned_places(name: str, shape: torch.Size, turn: Turn) -> Array | None:
    """Return which entry of a flat weight each one must equal. None: the weight has no ties."""
    in_trunk = name.startswith(("stem.", "tower."))
    if not (in_trunk or name in _READ_CHANNELS or name == "summary.weight"):
        return None
    places = np.arange(shape.numel()).reshape(shape)
    if in_trunk:
        places = places[_turned_channels(shape[0], turn)]
    if name == "summary.weight":  # it reads the means, and then the maxima
        places = places.reshape(2 * shape[0], -1)
    if places.ndim > 1 and name != "stem.weight":
        places = places[:, _turned_channels(places.shape[1], turn)]
    if shape[2:] == _GRID.shape:
        places = places.reshape(-1, _GRID.size)[:, turn]
    return places.ravel()


@functools.cache
def _turned_channels(count: int, turn: Turn) -> list[int]:
    channels = list(range(count))
    for first in range(0, count - 3, 4):
        directions = _DIRECTED.get(first % _PERIOD, ())
        for number, neighbours in enumerate(directions):
            channels[first + number] = first + directions.index({turn[cell] for cell in neighbours})
    return channels
