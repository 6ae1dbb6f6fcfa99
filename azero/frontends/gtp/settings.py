"""The settings of `azero engine protocol=gtp`."""

from typing import Literal

from pydantic import Field

from azero.agents.specs import PlayerSettings
from azero.net.config import Device


class GtpSettings(PlayerSettings):
    """Who plays. The game is the checkpoint's, or else Go."""

    protocol: Literal["gtp"] = "gtp"
    """gomocup or gtp. Each has keys of its own."""
    player: str | None = Field(default=None, min_length=1)
    """A player spec, by default the game's shipped network. It searches by the clock, unless it
    ends in a number, as runs/go:400 does."""
    board: str | None = None
    """The board until the client names one. By default the largest that the player learned."""
    device: Device = "cpu"
    """Where the network runs: cpu, auto, mps, cuda or cuda:N. A single game seldom fills a GPU."""
