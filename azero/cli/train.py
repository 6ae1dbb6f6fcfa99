"""`azero train`."""

from typing import Any

from azero.cli.command import Command
from azero.cli.sweep import Sweep
from azero.config.composer import TRAINING_GROUPS
from azero.config.given import LIMITS, Given, Origin
from azero.config.resolve import requested, warnings_about
from azero.config.settings import RunConfig
from azero.reports.sweep_page import Job, SweepPage
from azero.run.tracking import console
from azero.run.train import report_command, train

USAGE = """
    usage: azero train [key=value ...]

    Learn a game by self-play. The same command with the same run_dir resumes a run.
    Without a game, boards or an experiment, it runs experiment=tictactoe, which has settings of
    its own. Add experiment=NAME to --help to see those of any experiment.

      azero train
      azero train 'boards=[3x3,5x5k4,6x6k4]' budget.minutes=10 run_dir=runs/sizes
      azero train -m experiment=gomoku6 search=gumbel,puct seed=0,1,2
"""


class _Train(Command[RunConfig]):
    """Its action takes the settings as they were given, to lay them over a stored run's."""

    def check(self, given: Given) -> RunConfig:
        return requested(given, RunConfig)

    def defaults(self, given: Given) -> RunConfig:
        return requested(given, RunConfig, any_game=True)

    def warnings(self, given: Given, settings: RunConfig) -> list[str]:
        return warnings_about(given, settings)

    def perform(self, given: Given) -> None:
        self.action(given)

    def launch(self, sweep: Sweep) -> None:
        parent, folders = sweep.folders()
        together = all(folder.parent == parent for folder in folders)
        configs = [self.check(job.given) for job in sweep.jobs]
        compare = report_command([parent] if together else folders, configs)
        jobs = [
            Job(folder.name if together else str(folder), folder, _new_budget(job.given))
            for job, folder in zip(sweep.jobs, folders, strict=True)
        ]
        with SweepPage(parent, jobs, compare):
            try:
                sweep.run(self.perform, parent, folders)
            except KeyboardInterrupt:
                console.warn("the sweep is unfinished. Repeat its command to go on with all jobs.")
                raise
        console.say(f"\nAll {len(folders)} jobs are finished. Compare them:\n  {compare}")


def _new_budget(given: Given) -> dict[str, Any]:
    """Return the limits that replace a stored run's. Empty if the user has given none."""
    chosen = given.at_least(Origin.SHIPPED).values
    limits = {key: chosen.get(key) for key in LIMITS}
    return limits if any(limits.values()) else {}


COMMAND = _Train("train", USAGE, RunConfig, train, TRAINING_GROUPS, "run_dir")
