"""`azero bench`: time self-play as training runs it, with the trainer and the gate left out."""

import itertools
import json
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import Field

from azero.base.arrays import derive_seed
from azero.base.catalog import DEFAULT_LEARNER
from azero.base.errors import InputError
from azero.base.files import FileKind, out_file, write_atomically
from azero.base.machine import core_count, cpu_name, cpu_seconds
from azero.base.settings import Settings
from azero.cli.command import Command, Notes
from azero.config.composer import TRAINING_GROUPS
from azero.config.given import Given, Origin, no_effect
from azero.config.resolve import requested, resolve
from azero.config.settings import RunSettings
from azero.games.catalog import make_games
from azero.inference.device import default_workers
from azero.learners.alphazero.memory import require_memory
from azero.learners.alphazero.selfplay.source import GameSource
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.learner import Iteration
from azero.net.checkpoint import Checkpoint, Description
from azero.net.networks import new_network, weights_of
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
    *("summary_games", "wandb.", "selfplay.first_", "selfplay.growth"),
)
_PROGRESS = 0.999999
"""Schedules and a curriculum stand at their ends."""
_WARM_UP_ROUNDS = 2
"""They compile the kernels, start the workers, and spread the games over all stages."""


class BenchConfig(AlphaZeroSettings, RunSettings):
    """A run's settings, and how long to time its self-play."""

    seconds: float = Field(default=10.0, gt=0, le=86_400)
    """How long to measure, after the warm-up. The rounds under way are finished."""
    out: str | None = Field(default=None, min_length=1)
    """A file for the figures, as JSON."""


class Timing(NamedTuple):
    """The work that self-play did, and the time that it took."""

    counts: Counter[str]
    seconds: float
    cpu_seconds: float
    """Summed over this process, its workers and any inference server."""
    device_busy_share: float | None


def time_selfplay(
    source: GameSource,
    player: Checkpoint,
    least_seconds: float,
    when_warm: Callable[[], None] = lambda: None,
) -> Timing:
    """Warm up, and then play whole rounds for at least so long.

    No game is under way at either end, so that the counts and the times are of the same work.
    """
    rounds = itertools.count(1)
    lag = source.config.selfplay.lag

    def play(seconds: float, least_rounds: int) -> Counter[str]:
        counts = Counter[str]()
        deadline = time.perf_counter() + seconds
        last_rounds = 0
        while last_rounds < least_rounds:
            last_rounds += time.perf_counter() >= deadline
            pace = 1.0 if last_rounds else 0.0  # no round that would end the budget starts early
            iteration = Iteration(next(rounds), _PROGRESS, player, source.config.seed, pace)
            source.publish(iteration)
            source.collect(iteration)
            counts.update(source.counts)
        return counts

    play(0, _WARM_UP_ROUNDS)
    source.discard()
    when_warm()
    busy_before = source.workers.device_seconds()
    cpu_before = cpu_seconds()
    began = time.perf_counter()
    counts = play(least_seconds, max(1, lag - 1))
    seconds = time.perf_counter() - began
    busy = source.workers.device_seconds()
    busy_share = None if busy is None or busy_before is None else (busy - busy_before) / seconds
    return Timing(counts, seconds, cpu_seconds() - cpu_before, busy_share)


def measure(config: BenchConfig, origin: Checkpoint | None) -> dict[str, Any]:
    """Return the rates of self-play with a fresh network, or with that of `init_from`."""
    games = make_games(config.game, config.boards)
    require_memory(config, games)
    player = origin or Checkpoint(
        Description(game=config.game, boards=config.boards, network=config.net),
        weights_of(new_network(config.net, games[0], derive_seed(config.seed, "network"))),
    )
    with config.start_workers(config.device) as workers:
        at_full_size = config.selfplay.changed(first_jobs=None, first_games=None)
        source = GameSource(config.model_copy(update={"selfplay": at_full_size}), games, workers)
        counts, seconds, cpu_time, busy = time_selfplay(source, player, config.seconds)
    on_this_machine = config.cluster == "local" and not config.ray_address
    network, search = (counts[f"{key}_ns"] / counts["job_ns"] for key in ("network", "search"))
    return {
        "moves_per_second": counts["searched"] / seconds,
        "all_moves_per_second": counts["moves"] / seconds,
        "simulations_per_second": counts["simulations"] / seconds,
        "evaluations_per_second": counts["evaluations"] / seconds,
        "time_share": {"network": network, "tree": search - network, "rest": 1 - search},
        "device_busy_share": busy,
        "seconds": seconds,
        "cpu_seconds": cpu_time if on_this_machine else None,
        "game": config.game.label,
        "boards": list(dict.fromkeys(str(game.board) for game in source.boards(source.stage))),
        "net": config.net.model_dump(),
        "search": config.search.model_dump(),
        "evaluator": config.selfplay.evaluator,
        "fp32_share": counts["fp32"] / counts["evaluations"] if counts["evaluations"] else None,
        "device": config.device,
        "workers": config.workers or default_workers(config.device),
        "cpu": cpu_name(),
        "cores": core_count(),
    }


def bench(config: BenchConfig, origin: Checkpoint | None) -> None:
    """Print the figures, and write them to `out`."""
    out = out_file(config.out, config.init_from, kind=FIGURES) if config.out else None
    result = measure(config, origin)
    if out:
        write_atomically(out, json.dumps(result, indent=2) + "\n")
    net, search = result["net"], result["search"]
    boards = ", ".join(result["boards"])
    console.say(
        f"{result['game']} {boards}, {net['blocks']}x{net['channels']} network, "
        f"{search['simulations']} simulations, {result['evaluator']} on {result['device']}, "
        f"workers={result['workers']}, {result['cpu']}\n"
    )
    rates = {
        "moves searched in full": "moves",
        "moves, forced and proven ones too": "all_moves",
        "simulations": "simulations",
        "network evaluations": "evaluations",
    }
    rows = [(name, f"{result[f'{key}_per_second']:,.0f}") for name, key in rates.items()]
    shares = ", ".join(f"{part} {share:.0%}" for part, share in result["time_share"].items())
    console.say(f"{console.table(['', 'per second'], rows)}\n\nTime in jobs: {shares}")
    if result["cpu_seconds"] is not None:
        console.say(_cpu_time(result))
    if result["device_busy_share"] is not None:
        console.say(f"The GPU was busy for {result['device_busy_share']:.0%} of the time.")


def _cpu_time(result: dict[str, Any]) -> str:
    cores = result["cpu_seconds"] / result["seconds"]
    text = f"CPU time: {result['cpu_seconds']:.1f} s, which kept {cores:.2f} cores busy"
    if rate := result["evaluations_per_second"]:
        text += f". That is {1e6 * cores / rate:,.0f} microseconds for each evaluation"
    return text + "."


class _Bench(Command[BenchConfig]):
    def check(self, given: Given) -> BenchConfig:
        run = requested(_for_run(given))
        if run.learner != DEFAULT_LEARNER:
            raise InputError(f"bench times self-play with search, not learner={run.learner}.")
        return _with_run(given, run)

    def preview(self, given: Given) -> tuple[Settings, Notes, list[str]]:
        config, _, warnings = self._resolve(given)
        return config, {}, warnings

    def perform(self, given: Given) -> None:
        config, origin, warnings = self._resolve(given)
        console.warn_all(warnings)
        bench(config, origin)

    def _resolve(self, given: Given) -> tuple[BenchConfig, Checkpoint | None, list[str]]:
        self.check(given)
        start = resolve(_for_run(given))
        written = given.at_least(Origin.FILE).values
        unused = [f"{key}={written[key]}" for key in written if key.startswith(_FOR_LEARNING)]
        warnings = [no_effect(unused, "on bench, which only plays")] if unused else []
        return _with_run(given, start.config), start.origin, start.warnings + warnings


def _for_run(given: Given) -> Given:
    return given.without(lambda key: key in ("seconds", "out"))


def _with_run(given: Given, run: RunSettings) -> BenchConfig:
    more = {key: given.values[key] for key in ("seconds", "out") if key in given.values}
    return BenchConfig.parse(run.model_dump() | more)


COMMAND = _Bench("bench", USAGE, BenchConfig, groups=TRAINING_GROUPS)
