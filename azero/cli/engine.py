"""`azero engine`."""

import re
from contextlib import closing
from functools import partial

from azero.frontends.gomocup.protocol import PlayerProcess, serve
from azero.workers.pool import Pool

USAGE = """
    usage: azero engine [protocol=gomocup|gtp|uci] [player=SPEC] [key=value ...]

    Play on stdin and stdout: freestyle gomoku over the Gomocup protocol, as pbrain-azero does,
    chess over UCI, or Go and other games over GTP. A network searches by the client's clock. A spec
    that ends in a number ignores the clock.

      azero engine
      azero engine player=runs/gomoku:400
      azero engine protocol=gtp
      azero engine protocol=gtp player=runs/hex7
      azero engine protocol=uci
"""


class _EngineCommand:
    """Speaks the protocol at once, and leaves Hydra and the settings to the player's process."""

    def main(self, arguments: list[str]) -> None:
        """Run the engine, or show its help or its settings."""
        typed = dict(argument.lstrip("+").partition("=")[::2] for argument in arguments)
        speakers = {"gtp": _speak_gtp, "uci": _speak_uci}
        if speak := speakers.get(typed.get("protocol", "").strip("'\"")):
            speak(arguments)
            return
        if any(argument.split("=")[0] in ("-h", "--help", "-c", "--cfg") for argument in arguments):
            _configure(arguments)
            return
        counted = re.search(r":\d+\W*$", typed.get("player", ""))
        with closing(Pool(1, niceness=0)) as pool:
            serve(PlayerProcess(pool, partial(_configure, arguments), timed=not counted))


def _speak_gtp(arguments: list[str]) -> None:
    from azero.cli.command import Command
    from azero.frontends.gtp import protocol
    from azero.frontends.gtp.player import GtpSettings

    Command("engine", USAGE, GtpSettings, protocol.serve, ("game", "search")).main(arguments)


def _speak_uci(arguments: list[str]) -> None:
    from azero.cli.command import Command
    from azero.frontends.uci import protocol
    from azero.frontends.uci.player import UciSettings

    Command("engine", USAGE, UciSettings, protocol.serve, ("game", "search")).main(arguments)


def _configure(arguments: list[str]) -> None:
    from azero.cli.command import Command
    from azero.frontends.gomocup.player import EnginePlayer, EngineSettings

    Command("engine", USAGE, EngineSettings, EnginePlayer.install, ("search",)).main(arguments)


COMMAND = _EngineCommand()
