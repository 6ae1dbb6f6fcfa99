"""`azero engine`."""

import re
from functools import partial

from azero.frontends.gomocup import serve
from azero.frontends.gomocup_thinker import Thinker
from azero.workers.pool import Pool

USAGE = """
    usage: azero engine [player=SPEC] [key=value ...]

    Play freestyle gomoku over the Gomocup protocol, on stdin and stdout. pbrain-azero is the same.
    A network searches by the client's clock. A spec that ends in a number ignores the clock.

      azero engine
      azero engine player=runs/gomoku:400
"""


class _EngineCommand:
    """Speaks the protocol at once, and leaves Hydra and the settings to the player's process."""

    def main(self, arguments: list[str]) -> None:
        """Run the engine, or show its help or its settings."""
        if any(argument.split("=")[0] in ("-h", "--help", "-c", "--cfg") for argument in arguments):
            _configure(arguments)
            return
        typed = dict(argument.lstrip("+").partition("=")[::2] for argument in arguments)
        counted = re.search(r":\d+\W*$", typed.get("player", ""))
        with Pool(1, niceness=0) as pool:
            serve(Thinker(pool, partial(_configure, arguments), timed=not counted))


def _configure(arguments: list[str]) -> None:
    from azero.cli.command import Command
    from azero.frontends.gomocup_player import EnginePlayer, EngineSettings

    Command("engine", USAGE, EngineSettings, EnginePlayer.install, ("search",)).main(arguments)


COMMAND = _EngineCommand()
