"""`azero train`."""

from azero.cli.command import Command
from azero.cli.sweep import Sweep
from azero.run import advice
from azero.run.composing.composer import TRAINING_GROUPS
from azero.run.config import RunConfig
from azero.run.given import Given
from azero.run.resolve import requested, warnings_about
from azero.run.tracking import console
from azero.run.tracking.sweep_page import SweepPage
from azero.run.train import train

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
        compare = advice.report_command([parent] if together else folders, configs)
        names = [folder.name if together else str(folder) for folder in folders]
        with SweepPage(parent, list(zip(names, folders, strict=True)), compare):
            sweep.run(self.perform, parent, folders)
        console.say(f"\nAll {len(folders)} jobs are finished. Compare them:\n  {compare}")


COMMAND = _Train("train", USAGE, RunConfig, train, TRAINING_GROUPS, "run_dir")
