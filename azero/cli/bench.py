"""`azero bench`."""

import json

from azero.base.files import FileKind, out_file, write_atomically
from azero.cli.command import Command
from azero.run.bench import BenchConfig, measure
from azero.run.composing.composer import TRAINING_GROUPS
from azero.run.given import Given
from azero.run.idle import idle_warnings
from azero.run.resolve import requested
from azero.run.tracking import console

USAGE = """
    usage: azero bench [key=value ...]

    Measure self-play, with the settings of `azero train`. Keys for learning have no effect.

      azero bench experiment=connect4 workers=1 out=bench.json
      azero bench experiment=gomoku8 selfplay.evaluator=torch search.cache=false
"""
FIGURES = FileKind("the figures of a bench", rb'\A\{\s*"moves_per_second"')
_FOR_LEARNING = (
    *("run_dir", "budget.", "targets.", "replay.", "trainer.", "optimizer.", "loss.", "warmup."),
    *("schedule.lr", "selfplay.td_lambda", "callback", "gate.", "probe.", "checkpoints."),
    *("summary_games", "wandb."),
)


def bench(config: BenchConfig) -> None:
    """Print the figures, and write them to `out`."""
    out = out_file(config.out, config.init_from, kind=FIGURES) if config.out else None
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
    if found["device_busy_share"] is not None:
        console.say(f"The GPU was busy for {found['device_busy_share']:.0%} of the time.")


class _Bench(Command[BenchConfig]):
    def check(self, given: Given) -> BenchConfig:
        return requested(given, BenchConfig)

    def warnings(self, given: Given, settings: BenchConfig) -> list[str]:
        keys = [key for key in given.values if key.startswith(_FOR_LEARNING)]
        return idle_warnings(given, settings, dict.fromkeys(keys, "on bench, which only plays"))


COMMAND = _Bench("bench", USAGE, BenchConfig, bench, TRAINING_GROUPS)
