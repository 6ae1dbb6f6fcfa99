"""`train`: start or resume a run, drive it to its end, and sum it up."""

from dataclasses import replace
from pathlib import Path

from azero.base.files import new_folder, user_path
from azero.run import advice
from azero.run.closing import show_summary
from azero.run.config import RunConfig
from azero.run.drive import drive
from azero.run.folder import damaged_files, locked, refuse_foreign
from azero.run.given import Given
from azero.run.resolve import requested, resolve
from azero.run.state import State, holds_run
from azero.run.tracking import console


def train(given: Given) -> Path:
    """Train until the budget is spent, and return the run's folder.

    If `run_dir` holds a run, it goes on, with its stored values for the keys that are not given.
    """
    asked = requested(given, RunConfig)
    folder = user_path(asked.run_dir) if asked.run_dir else None
    start = None
    if folder is None or not holds_run(folder):
        start = resolve(given, None)  # this refuses bad settings before any folder is made
        folder = folder or new_folder(asked.experiment.replace("/", "-"), "run_dir")
        refuse_foreign(folder)
    with locked(folder):
        damage = list[str]()
        if start is None or holds_run(folder):
            stored, damage = State.load(folder)
            start = resolve(given, stored)
            damage += damaged_files(folder, stored)
        for warning in [*damage, *start.warnings]:
            console.warn(warning)
        config = start.config.changed(run_dir=str(folder))
        state, summary = drive(folder, replace(start, config=config))
    show_summary(state, summary)
    advice.say_what_to_try(folder, config)
    return folder
