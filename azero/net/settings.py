"""The network's settings. They stand apart so that reading them needs no torch."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from azero.base.settings import Pluggable
from azero.games.game import Game


class NetConfig(Pluggable):
    """The size of the residual tower, or the user's own network."""

    blocks: int = Field(default=2, ge=1, le=40)
    """Residual blocks, each of two 3x3 convolutions."""
    channels: int = Field(default=32, ge=1, le=512)
    """Channels of every convolution."""
    features: bool = True
    """Add the game's hints to the input, such as counts of open lines. false: stones only."""
    final_count: bool = False
    """Also foresee each cell's owner and the lead, in a game that can be counted, such as Othello.
    Unless you set it, a new run of the built-in network does so where it can. In Go it must."""

    def counts(self, game: Game) -> bool:
        """Tell whether the network learns a game's final count."""
        return game.has_final_count or self.final_count

    @property
    def relative_size(self) -> float:
        """About what an evaluation costs, as a multiple of the default tower's."""
        usual = NetConfig()
        return self.blocks / usual.blocks * (self.channels / usual.channels) ** 2

    @property
    def label(self) -> str:
        """What messages call this network."""
        return self.target or "the built-in network"


def _known_device(name: str) -> str:
    kind, _, index = name.partition(":")
    if name not in ("auto", "cpu", "cuda", "mps") and not (kind == "cuda" and index.isdecimal()):
        raise ValueError("it should be auto, cpu, mps, cuda or cuda:N")
    return name


Device = Annotated[str, AfterValidator(_known_device)]
Runtime = Literal["torch", "mixed", "onnx", "int8", "winograd"]
CPU_RUNTIMES: tuple[Runtime, ...] = ("onnx", "int8", "winograd")
