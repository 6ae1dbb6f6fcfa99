"""The scaling study: which network and how many simulations suit a budget."""

import shlex
from functools import partial
from typing import Any, NamedTuple

from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.markdown import table
from benchmarks.workbench import Workbench

GAMES = {"go": "9x9 Go"}
SECONDS = (30, 120, 480)
SIMULATIONS_IN_PLAY = 32
GAMES_PER_PAIRING = 20


class Variant(NamedTuple):
    """A network and a search, and the budgets at which they might be the best."""

    blocks: int
    channels: int
    simulations: int
    budgets: tuple[int, ...]

    @property
    def overrides(self) -> str:
        tower = f"net.blocks={self.blocks} net.channels={self.channels}"
        return f"{tower} search.simulations={self.simulations}"

    def name(self, game: str, seconds: int) -> str:
        return f"{game}-{self.blocks}x{self.channels}-{self.simulations}-{seconds}"


VARIANTS = (
    Variant(2, 32, 8, SECONDS[:2]),
    Variant(2, 32, 16, SECONDS),
    Variant(4, 32, 8, SECONDS),
    Variant(4, 32, 16, SECONDS),
    Variant(4, 32, 32, SECONDS[1:]),
    Variant(4, 48, 16, SECONDS[1:]),
)


def study(game: str, bench: Workbench) -> dict[str, dict[str, float]]:
    """Train all variants, and rate them in one tournament."""
    words = []
    players = []
    for seconds in SECONDS:
        for variant in VARIANTS:
            if seconds in variant.budgets:
                name = variant.name(game, seconds)
                words += [name, str(seconds), f"game={game} {variant.overrides}"]
                players.append(f"{name}.safetensors:{SIMULATIONS_IN_PLAY}")
    bench.run(f"python -m benchmarks.programs.cpu_runs {shlex.join(words)}")
    settings = f"games={GAMES_PER_PAIRING} search.quantise=true verdict=false"
    return {
        rating["player"].partition(".")[0]: {"elo": rating["elo"], "error": rating["error"]}
        for rating in bench.arena(players, settings)["ratings"]
    }


def _cell(ratings: Any, name: str) -> str:
    if name not in ratings:
        return ""
    return f"{ratings[name]['elo']:+.0f}±{ratings[name]['error']:.0f}"


def texts(figures: Figures) -> dict[str, str]:
    rows = []
    for game, title in GAMES.items():
        for variant in VARIANTS:
            cells = [_cell(figures[game], variant.name(game, seconds)) for seconds in SECONDS]
            tower = f"{variant.blocks}×{variant.channels}"  # noqa: RUF001
            rows.append([title, tower, str(variant.simulations), *cells])
    header = ["game", "network", "simulations", *(f"{seconds} s" for seconds in SECONDS)]
    return {"table": table(header, rows)}


SIZES = Benchmark(
    "sizes",
    "which network and how many simulations suit a budget",
    [Row(game, partial(study, game)) for game in GAMES],
    texts,
)
