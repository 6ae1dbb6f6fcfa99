"""`azero play`."""

import secrets
from contextlib import closing
from typing import Annotated, Literal

from pydantic import Field

from azero.agents.settings import PlayerSettings, PlayerSpec
from azero.base.errors import InputError
from azero.base.files import user_path
from azero.base.settings import NoEffect
from azero.cli.command import Command
from azero.frontends.common.session import Session
from azero.frontends.terminal import Terminal
from azero.frontends.web.review import is_run
from azero.net.checkpoint import LATEST

USAGE = """
    usage: azero play [player=SPEC] [key=value ...]

    Play against a player, or watch two. `azero arena --help` lists the players.
    In the terminal, type a move such as b2, or undo, hint, help or quit.

      azero play
      azero play game=othello side=second
      azero play player=runs/sizes against=mcts:200 board=6x6k4
      azero play player=gomoku8 ui=web
      azero play review=game.psq ui=web
"""
_SIDES = ("first", "second", "third", "fourth")


class PlayConfig(PlayerSettings):
    """Who plays, and where the game is shown."""

    player: PlayerSpec = Field(default=None, min_length=1)
    """Your opponent. By default the shipped network that suits the game and board best."""
    board: str | None = Field(default=None, min_length=1)
    """The board, such as 8x8k5. By default the checkpoint's first."""
    side: Literal["first", "second", "third", "fourth"] = "first"
    """Your seat. The player takes all the others."""
    against: PlayerSpec = Field(default=None, min_length=1)
    """Another player, to watch the two. It takes all seats but the first."""
    ui: Literal["terminal", "web"] = "terminal"
    """terminal, or web for a page that only this machine can open."""
    port: Annotated[int, NoEffect("without ui=web", lambda play: play.ui != "web")] = Field(
        default=8765, ge=0, le=65535
    )
    """The page's port. 0 takes a free one."""
    review: str | None = Field(default=None, min_length=1)
    """Games to step through on the page: a file of games, or an arena's or a run's folder."""
    seed: int = Field(default_factory=lambda: secrets.randbelow(10**6), ge=0)
    """The same seed and the same moves give the same game. By default a new one at each start."""

    @property
    def has_network(self) -> bool:
        """Hints may come from a shipped network."""
        return True

    def may_have(self, *kinds: str) -> bool:
        """The page offers more players than those that were named."""
        return self.ui == "web" or super().may_have(*kinds)


def play(config: PlayConfig) -> None:
    """Play one game in the terminal, or serve the page until Ctrl-C."""
    if config.against and config.side != "first":
        raise InputError(
            "with against, two programs play and you only watch, so side has no meaning. "
            "Leave it out. To change who moves first, swap player and against."
        )
    if config.review and config.ui != "web":
        raise InputError("review shows saved games on the web page. Add ui=web.")
    with closing(open_session(config)) as session:
        seats = session.seats(_SIDES.index(config.side))
        if config.ui == "terminal":
            Terminal(session, seats).play()
            return
        from azero.frontends.web.app import make_app
        from azero.frontends.web.review import open_review
        from azero.frontends.web.server import serve

        review = open_review(user_path(config.review) if config.review else None, session)
        serve(make_app(session, seats, review), config.port)


def open_session(config: PlayConfig) -> Session:
    """Load the players. A run under review brings its own, unless the user names one."""
    player = config.player
    if config.review and not player and is_run(user_path(config.review)):
        player = str(user_path(config.review) / LATEST)
    return Session(config, player, config.against, config.board)


COMMAND = Command("play", USAGE, PlayConfig, play, ("game", "search"))
