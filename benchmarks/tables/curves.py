"""What the curves of strength against time share."""

from collections.abc import Sequence
from typing import NamedTuple

import azero
from benchmarks.workbench import Workbench


class Stage(NamedTuple):
    """A player on the way through a run, and how long it had trained."""

    minutes: float
    player: str


def train_in_stages(
    bench: Workbench, name: str, settings: str, shares: Sequence[float]
) -> list[Stage]:
    """Train, and return the checkpoints nearest to these shares of the run. Its best comes last."""
    bench.run(f"azero train {settings} checkpoints.keep=40 summary_games=0 run_dir={name}")
    run = azero.load_run(bench.folder / name)
    minutes = {int(i): seconds / 60 for i, seconds in zip(*run.curve("time/seconds"), strict=True)}
    whole = max(minutes.values())
    stages = []
    for share in shares:
        distances = {i: abs(minutes[i] - share * whole) for i in run.checkpoints if i in minutes}
        nearest = min(distances, key=distances.__getitem__)
        path = run.checkpoints[nearest].relative_to(bench.folder)
        stages.append(Stage(float(minutes[nearest]), path.as_posix()))
    return [*stages, Stage(float(whole), name)]
