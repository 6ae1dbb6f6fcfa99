"""What all commands share: Hydra composes what was given, and the settings check it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import yaml
from hydra.types import RunMode
from omegaconf import OmegaConf

from azero.base.errors import InputError, clip
from azero.base.settings import Settings
from azero.cli.help import Flags, help_text, read_flags
from azero.cli.launch import Job, prepare, require_single, run_once
from azero.cli.overrides import for_hydra
from azero.cli.sweep import Sweep
from azero.config.composer import Composer
from azero.config.given import Given
from azero.config.idle import idle_warnings
from azero.games.catalog import make_games
from azero.run.tracking import console

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Command(Generic[S]):
    """A subcommand."""

    name: str
    usage: str
    settings: type[S]
    action: Callable[[Any], object]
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
            settings = self.defaults(job.given)
            print(help_text(self.usage, composer, settings, sweeps=bool(self.folder_key)))
        elif job is None:
            self._run_sweep(self._sweep(composer, flags), flags)
        elif flags.show:
            self._show(job, flags)
        else:
            self.check(job.given)
            _warn(job.warnings)
            run_once(composer, job, self.perform)

    def read(self, overrides: Sequence[str]) -> S:
        """Return the checked settings that some overrides stand for."""
        job = self._single_job(Composer(self.name, self.settings, self.groups), overrides)
        if job is None:
            raise InputError("these overrides ask for a sweep.")
        return self.check(job.given)

    def check(self, given: Given) -> S:
        """Return what was given as checked settings."""
        return given.parse(self.settings)

    def defaults(self, given: Given) -> S:
        """Return the values that the help lists."""
        return self.check(given)

    def warnings(self, given: Given, settings: S) -> list[str]:
        """Name the given keys that have no effect."""
        return idle_warnings(given, settings)

    def perform(self, given: Given) -> None:
        """Do the command's work."""
        settings = self.check(given)
        _warn(self.warnings(given, settings))
        self.action(settings)

    def launch(self, sweep: Sweep) -> None:
        """Do the work of all of a sweep's jobs."""
        sweep.run(self.perform, *sweep.folders())

    def _single_job(self, composer: Composer, typed: Sequence[str]) -> Job | None:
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
        _warn(list(dict.fromkeys(warning for job in sweep.jobs for warning in job.warnings)))
        self.launch(sweep)

    def _show(self, job: Job, flags: Flags) -> None:
        settings = self.check(job.given)
        _warn(job.warnings + self.warnings(job.given, settings))
        shown: Any = {} if flags.show == "hydra" else settings.model_dump()
        if flags.show != "job":
            shown["hydra"] = yaml.safe_load(OmegaConf.to_yaml(job.composed.config.hydra))
        for name in flags.package.split(".") if flags.package else []:
            if not isinstance(shown, dict) or name not in shown:
                raise InputError(f"--package: there is no key {clip(flags.package or '')}.")
            shown = shown[name]
        print(yaml.safe_dump(shown, sort_keys=False, allow_unicode=True), end="")


def _warn(warnings: Sequence[str]) -> None:
    for warning in warnings:
        console.warn(warning)
