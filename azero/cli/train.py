"""`azero train`."""

from typing import Any

from azero.base.errors import InputError
from azero.base.settings import Settings, spelled
from azero.cli.command import Command, Notes
from azero.cli.sweep import Sweep
from azero.config.composer import TRAINING_GROUPS
from azero.config.given import LIMITS, Given, Origin
from azero.config.resolve import names_subject, requested
from azero.config.settings import RunSettings, any_run_settings_type
from azero.reports.run_page import RunPage
from azero.reports.sweep_page import SweepPage, SweptRun
from azero.run.tracking import console
from azero.run.train import preview, report_command, train

USAGE = """
    usage: azero train [key=value ...]

    Learn a game by self-play. The same command with the same run_dir resumes a run.
    Without a game, boards or an experiment, it runs experiment=tictactoe, which has settings of
    its own. With a game or an experiment, --help shows the values that its run will use.

      azero train
      azero train 'boards=[3x3,5x5k4,6x6k4]' budget.minutes=10 run_dir=runs/sizes
      azero train -m experiment=gomoku6 search=gumbel,puct seed=0,1,2
"""


class _Train(Command[RunSettings]):
    """It takes the settings as they were given, to lay them over a stored run's."""

    def check(self, given: Given) -> RunSettings:
        return requested(given)

    def preview(self, given: Given) -> tuple[Settings, Notes, list[str]]:
        settings = self.check(given)
        try:
            start = preview(given)
        except InputError as error:  # it may be meant for another machine
            return settings, {}, [f"as things stand, this run would be refused: {error}"]
        notes = {key: f"from {source}" for key, source in start.sources().items()}
        as_typed = {"boards": settings.boards} if settings.boards and not start.resumes else {}
        return start.config.with_values(as_typed), notes, start.warnings

    def for_help(self, given: Given) -> tuple[Settings, Notes]:
        """Without a subject, list the general defaults, and beside them tic-tac-toe's."""
        chosen = given.at_least(Origin.PRESET).values
        if names_subject(given) or chosen.keys() & {"experiment", "run_dir"}:
            return self.preview(given)[:2]
        general = requested(given, any_game=True)
        default_run = self.check(given)
        values = general.flat()
        differing = {key: v for key, v in default_run.flat().items() if v != values[key]}
        where = f"in experiment={default_run.experiment}"
        return general, {key: f"{spelled(value)} {where}" for key, value in differing.items()}

    def perform(self, given: Given) -> None:
        train(given, RunPage)

    def launch(self, sweep: Sweep) -> None:
        parent, folders = sweep.folders()
        together = all(folder.parent == parent for folder in folders)
        configs = [self.check(job.given) for job in sweep.jobs]
        compare = report_command([parent] if together else folders, configs)
        jobs = [
            SweptRun(folder.name if together else str(folder), folder, _new_budget(job.given))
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
    chosen = given.at_least(Origin.PRESET).values
    limits = {key: chosen.get(key) for key in LIMITS}
    return limits if any(limits.values()) else {}


COMMAND = _Train("train", USAGE, any_run_settings_type(), None, TRAINING_GROUPS, "run_dir")
