"""A network for torch, described so that it can run in this process or in a GPU's actor."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from azero.base.arrays import Array

if TYPE_CHECKING:
    from torch import nn

_SMALLEST_BATCH = 16
Outputs = dict[str, Array]
Run = Callable[[Array], Outputs]
"""From planes to the network's outputs, by name."""


@dataclass(frozen=True)
class Program:
    """A module to build, and the weights to put in it."""

    kind: str
    """Equal for two programs only if they differ in nothing but their weights."""
    build: Callable[[], "nn.Module"]
    weights: Mapping[str, Array]
    outputs: list[str]
    """Those to return, if the module has them."""
    mixed: bool = False
    """Whether it runs under torch's autocast to 16 bits."""
    built_in: bool = True
    """Whether it is azero's own, and so known to take any layout and always the same path."""


def padded_size(count: int) -> int:
    """Round a batch up to one of an actor's sizes: 16, 24, 32, 48, 64, 96 and so on."""
    power = max(_SMALLEST_BATCH, 1 << (count - 1).bit_length())
    between = 3 * power // 4
    return between if count <= between and between > _SMALLEST_BATCH else power
