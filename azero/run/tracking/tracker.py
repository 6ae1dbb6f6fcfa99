"""Tell the terminal, the run's page and W&B how a training run goes."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from azero.arena.results import flat_result
from azero.base.arrays import Array
from azero.base.settings import flatten
from azero.config.settings import WandbConfig
from azero.net.checkpoint import BEST
from azero.run.tracking import console, wording
from azero.run.tracking.bottleneck import Bottleneck
from azero.run.tracking.metrics import Row
from azero.run.tracking.summary import Summary
from azero.run.tracking.wandb_run import WandbRun


class Page(Protocol):
    """A run's page. `reports` draws it. `spent` is the share of the budget that is gone."""

    def show_start(self, spent: float) -> None: ...
    def show_iteration(self, row: Row, spent: float) -> None: ...
    def show_stop(self, spent: float) -> None: ...
    def show_end(self, summary: Summary) -> None: ...
    def pictures(self, summary: Summary) -> Iterator[tuple[str, Array]]: ...


class Tracker(AbstractContextManager["Tracker"]):
    """Follows one start of a run, from its first iteration to its summary."""

    def __init__(
        self,
        folder: Path,
        config: WandbConfig,
        run_id: str,
        settings: Mapping[str, Any],
        spent: float,
        page: Page,
    ) -> None:
        self.folder = folder
        self._spent = spent
        self._page = page
        self._bottleneck = Bottleneck(flatten(settings))
        self._uploads_checkpoint = config.upload_checkpoint
        self._wandb = WandbRun(config, folder, "train", run_id, settings)
        console.say(f"W&B: {self._wandb.status}")
        self._bar = console.Bar("training", 1, spent)

    def log(self, row: Row, spent: float) -> None:
        """Show a finished iteration. `spent` is the share of the budget that is gone."""
        self._bar.advance(spent - self._spent)
        self._spent = spent
        self._bar.doing = "measuring" if spent >= 1 else f"in iteration {row['iteration'] + 1}"
        console.say(wording.iteration_line(row))
        if advice := self._bottleneck.after(row, last=spent >= 1):
            console.say(advice)
        self._wandb.log(row, last=spent >= 1)
        self._page.show_iteration(row, spent)

    def conclude(self, summary: Summary) -> None:
        """Give W&B the closing table, the pictures and, on request, the best checkpoint."""
        if not self._wandb.active:
            return
        self._wandb.table("arena", [flat_result(result) for result in summary.all_matches])
        self._wandb.summarize(summary.findings())
        for name, pixels in self._page.pictures(summary):
            self._wandb.picture(name, pixels)
        if self._uploads_checkpoint:
            self._wandb.model(self.folder / BEST, {"iteration": summary.best_iteration})

    def __exit__(self, kind: type[BaseException] | None, *error: object) -> None:
        self._bar.__exit__()
        self._wandb.finish(0 if kind is None else 1)
