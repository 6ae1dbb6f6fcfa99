"""What all commands share: Hydra composes what was given, and the settings check it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import yaml
from hydra.types import RunMode
from omegaconf import OmegaConf

from azero.base.errors import InputError, clip
from azero.base.settings import Settings, as_yaml
from azero.cli.help import Flags, help_text, read_flags
from azero.cli.launch import HydraJob, prepare, require_single, run_once
from azero.cli.overrides import for_hydra
from azero.cli.sweep import Sweep
from azero.config.composer import Composer
from azero.config.given import Given
from azero.games.catalog import make_games
from azero.run.tracking import console

S = TypeVar("S", bound=Settings)
Notes = dict[str, str]
"""Remarks on some settings, by dotted key."""


@dataclass(frozen=True)
class Command(Generic[S]):
    """A subcommand."""

    name: str
    usage: str
    settings: type[S]
    action: Callable[[Any], object] | None = None
    """What it does with its settings, unless it overrides `perform`."""
    groups: tuple[str, ...] = ()
    """The Hydra groups that it offers."""
    folder_key: str | None = None
    """The key of its output folder. A command that has one can be swept with `-m`."""

    def main(self, arguments: list[str]) -> None:
        """Run the command once or as a sweep, or show its help or its settings."""
        flags = read_flags(self.name, arguments)
        composer = Composer(self.name, self.settings, self.groups, flags.folders, flags.search_path)
        job = None if flags.multirun else self._single_job(composer, flags.overrides)
        if flags.help:
            job = job or self._sweep(composer, flags).jobs[0]
            settings, notes = self.for_help(job.given)
            print(help_text(self.usage, composer, settings, notes, sweeps=bool(self.folder_key)))
        elif job is None:
            self._run_sweep(self._sweep(composer, flags), flags)
        elif flags.show:
            self._show(job, flags)
        else:
            self.check(job.given)
            console.warn_all(job.warnings)
            run_once(composer, job, self.perform)

    def read(self, overrides: Sequence[str]) -> Given:
        job = self._single_job(Composer(self.name, self.settings, self.groups), overrides)
        if job is None:
            raise InputError("these overrides ask for a sweep.")
        return job.given

    def check(self, given: Given) -> S:
        return given.parse(self.settings)

    def preview(self, given: Given) -> tuple[Settings, Notes, list[str]]:
        """Return the settings that the work would use, with any warnings."""
        settings = self.check(given)
        return settings, {}, given.warnings(settings)

    def for_help(self, given: Given) -> tuple[Settings, Notes]:
        return self.check(given), {}

    def perform(self, given: Given) -> None:
        settings = self.check(given)
        console.warn_all(given.warnings(settings))
        assert self.action
        self.action(settings)

    def launch(self, sweep: Sweep) -> None:
        """Do the work of all of a sweep's jobs."""
        sweep.run(self.perform, *sweep.folders())

    def _single_job(self, composer: Composer, typed: Sequence[str]) -> HydraJob | None:
        """Return the one job, or None if `hydra.mode` asks for a sweep."""
        overrides = for_hydra(typed, composer, sweep=False)
        composed = composer.compose(overrides)
        if composed.config.hydra.mode is RunMode.MULTIRUN:
            return None
        require_single(composer, overrides)
        return prepare(composer, overrides, composed, self.folder_key)

    def _sweep(self, composer: Composer, flags: Flags) -> Sweep:
        if not self.folder_key:
            raise InputError(f"{self.name} has no flag -m, as only train and arena can sweep.")
        return Sweep(composer, flags.overrides, self.folder_key)

    def _run_sweep(self, sweep: Sweep, flags: Flags) -> None:
        """Check every job's settings, then launch them all. Jobs that are finished end at once."""
        for job in sweep.jobs:
            settings: Any = self.check(job.given)
            if settings.boards and (settings.game.chosen or not job.given.values.get("init_from")):
                make_games(settings.game, settings.boards)
        if flags.show:
            for job in sweep.jobs:
                print(f"---  # {sweep.name(job)}")
                self._show(job, flags)
            return
        warnings = [warning for job in sweep.jobs for warning in job.warnings]
        console.warn_all(dict.fromkeys(warnings))
        self.launch(sweep)

    def _show(self, job: HydraJob, flags: Flags) -> None:
        settings, notes, warnings = self.preview(job.given)
        console.warn_all(job.warnings + warnings)
        unused = settings.without_effect(settings)
        notes |= {key: f"no effect {condition}" for key, condition in unused.items()}
        shown: Any = {} if flags.show == "hydra" else settings.model_dump()
        if flags.show != "job":
            shown["hydra"] = yaml.safe_load(OmegaConf.to_yaml(job.composed.config.hydra))
        for name in flags.package.split(".") if flags.package else []:
            if not isinstance(shown, dict) or name not in shown:
                raise InputError(f"--package: there is no key {clip(flags.package or '')}.")
            shown = shown[name]
        print(as_yaml(shown, notes, f"{flags.package}." if flags.package else ""), end="")
