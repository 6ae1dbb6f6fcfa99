"""`pbrain-azero`: `azero engine` under the kind of name that Piskvork asks for."""

import sys

from azero.cli import main as command_line


def main() -> None:
    """Run the engine with the arguments of this process."""
    sys.argv.insert(1, "engine")
    command_line.main()
