"""`azero play`."""

import secrets
from contextlib import closing
from typing import Literal

from pydantic import Field

from azero.agents.specs import PlayerSettings
from azero.base.errors import InputError
from azero.base.files import user_path
from azero.cli.command import Command
from azero.frontends.lineup import Lineup
from azero.frontends.saved_games import read_matches
from azero.frontends.terminal import Terminal

USAGE = """
    usage: azero play [player=SPEC] [key=value ...]

    Play against a player, or watch two. `azero arena --help` lists the players.
    In the terminal, type a move such as b2, or undo, hint, help or quit.

      azero play
      azero play game=othello side=second
      azero play player=runs/sizes against=mcts:200 board=6x6k4
      azero play player=gomoku8 ui=web
"""


class PlayConfig(PlayerSettings):
    """Who plays, and where the game is shown."""

    player: str | None = Field(default=None, min_length=1)
    """Your opponent. By default the shipped network that suits the game and board best."""
    board: str | None = Field(default=None, min_length=1)
    """The board, such as 8x8k5. By default the checkpoint's first."""
    side: Literal["first", "second"] = "first"
    """Whether you move first or second."""
    against: str | None = Field(default=None, min_length=1)
    """Another player, to watch the two. It moves second."""
    ui: Literal["terminal", "web"] = "terminal"
    """terminal, or web for a page that only this machine can open."""
    port: int = Field(default=8765, ge=0, le=65535)
    """The page's port. 0 takes a free one."""
    review: str | None = Field(default=None, min_length=1)
    """An arena's folder or its games.jsonl, to step through on the page."""
    seed: int = Field(default_factory=lambda: secrets.randbelow(10**6), ge=0)
    """The same seed and the same moves give the same game. By default a new one at each start."""


def play(config: PlayConfig) -> None:
    """Play one game in the terminal, or serve the page until Ctrl-C."""
    if config.against and config.side == "second":
        raise InputError("with against you only watch. Drop side, and swap the two players.")
    if config.review and config.ui != "web":
        raise InputError("review shows saved games on the web page. Add ui=web.")
    with closing(Lineup(config, config.player, config.against, config.board)) as lineup:
        seats = lineup.seats(you_first=config.side == "first")
        if config.ui == "terminal":
            Terminal(lineup, seats).play()
            return
        from azero.frontends.server import serve
        from azero.frontends.web import make_app

        matches = read_matches(user_path(config.review), lineup) if config.review else []
        serve(make_app(lineup, seats, matches), config.port)


COMMAND = Command("play", USAGE, PlayConfig, play, ("game", "search"))
