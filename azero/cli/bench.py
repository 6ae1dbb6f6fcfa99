"""`azero bench`."""

import json

from azero.base.files import out_file, write_atomically
from azero.cli.command import Command
from azero.cli.train import GROUPS, only_chosen
from azero.tracking import console
from azero.training.bench import BenchConfig, measure

USAGE = """
    usage: azero bench [key=value ...]

    Measure self-play, with the settings of `azero train`. Keys for learning have no effect.

      azero bench experiment=connect4 workers=1 out=bench.json
      azero bench experiment=gomoku8 selfplay.evaluator=torch search.cache=false
"""


def bench(config: BenchConfig) -> None:
    """Print the figures, and write them to `out`."""
    out = out_file(config.out, config.init_from) if config.out else None
    found = measure(config)
    if out:
        write_atomically(out, json.dumps(found, indent=2) + "\n")
    net, search = found["net"], found["search"]
    console.say(
        f"{found['game']} {', '.join(found['boards'])}, {net['blocks']}x{net['channels']} network, "
        f"{search['simulations']} simulations, {found['evaluator']} on {found['device']}, "
        f"workers={found['workers']}, {found['cpu']}\n"
    )
    rates = {
        "moves searched in full": "moves",
        "moves, forced and proven ones too": "all_moves",
        "simulations": "simulations",
        "network evaluations": "evaluations",
    }
    rows = [(name, f"{found[f'{key}_per_second']:,.0f}") for name, key in rates.items()]
    shares = ", ".join(f"{part} {share:.0%}" for part, share in found["time_share"].items())
    console.say(f"{console.table(['', 'per second'], rows)}\n\nTime in jobs: {shares}")


COMMAND = Command("bench", USAGE, BenchConfig, bench, GROUPS, refine=only_chosen)
