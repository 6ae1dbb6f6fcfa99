"""Run a job as Hydra would, with its callbacks, its folders and its other keys."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from omegaconf import OmegaConf

from azero.base.errors import InputError, clip
from azero.base.files import user_path
from azero.base.plugins import load_target
from azero.base.shell import enclose, override
from azero.config.composer import Composed, Composer
from azero.config.given import Given, Origin, no_effect

_SWEEP_ONLY = ("hydra.sweep.", "hydra.sweeper.", "hydra.launcher.")


@dataclass(frozen=True)
class HydraJob:
    """One run of a command."""

    overrides: Sequence[str]
    composed: Composed
    given: Given
    folder: str | None
    """The folder that the user named, by the command's key or by Hydra's."""
    subfolder: str | None
    """The `hydra.sweep.subdir` that the user gave."""
    warnings: list[str]


def prepare(
    composer: Composer,
    overrides: Sequence[str],
    composed: Composed,
    folder_key: str | None,
    number: int | None = None,
) -> HydraJob:
    """Resolve a job's settings. In a sweep, it has a `number`."""
    config, hydra = composed.config, composed.hydra
    hydra_key = "hydra.run.dir" if number is None else "hydra.sweep.dir"
    if number is not None:
        config.hydra.job.num = number
        config.hydra.job.id = str(number)
    config.hydra.runtime.output_dir = _output_dir(composed, folder_key, number)
    given = composer.resolved(composed)
    with composer.interpolating(config):
        places = {
            key: OmegaConf.select(config, key)
            for key in (hydra_key, "hydra.sweep.subdir")
            if hydra.values.get(key, ".") != "."  # Hydra's users write a dot for "make none"
        }
    for key, name in hydra.values.items():
        if key.startswith("hydra.callbacks.") and key.endswith("._target_"):
            load_target(name)  # it looks in the working folder too, as Hydra then does
    unused = _without_effect(hydra, sweep=number is not None)
    folder = given.values.get(folder_key or "")
    hydras = places.get(hydra_key)
    if hydras and not folder_key:
        unused[hydra_key] = f"on {composer.name}, which makes no folder"
    elif hydras and folder_key:
        if not folder or hydra.origins[hydra_key] > given.origins[folder_key]:
            folder = hydras
            given = given.overlaid({folder_key: hydras}, Origin.TYPED)
        elif user_path(folder).absolute() != user_path(hydras).absolute():
            unused[hydra_key] = f"beside {folder_key}"
    warnings = [no_effect([key], condition) for key, condition in unused.items()]
    return HydraJob(overrides, composed, given, folder, places.get("hydra.sweep.subdir"), warnings)


def _output_dir(composed: Composed, folder_key: str | None, number: int | None) -> str:
    """Say what `${hydra:runtime.output_dir}` stands for, as an interpolation."""
    if number is not None:
        return "${hydra.sweep.dir}/${hydra.sweep.subdir}"
    folder = composed.given.values.get(folder_key or "")
    is_named = folder and "output_dir" not in str(folder)
    return f"${{{folder_key}}}" if is_named else "${hydra.run.dir}"


def _without_effect(hydra: Given, sweep: bool) -> dict[str, str]:
    unused = {}
    for key, value in hydra.values.items():
        if key == "hydra.job.chdir" and value:
            unused[key] = "in azero, where paths start from the working folder"
        elif key.startswith(("hydra.help.", "hydra.hydra_help.")):
            unused[key] = "on azero's help"
        elif sweep and key == "hydra.run.dir":
            unused[key] = "in a sweep"
        elif not sweep and key.startswith(_SWEEP_ONLY):
            unused[key.removesuffix("._target_")] = "without -m"
    return unused


def run_once(composer: Composer, job: HydraJob, perform: Callable[[Given], None]) -> None:
    """Perform a job. Hydra takes part only if the user gave some of its keys."""
    if not job.composed.hydra.values:
        perform(job.given)
        return
    place = place_override("hydra.run.dir", user_path(job.folder or "."))
    composer.launch(partial(perform, job.given), [*job.overrides, place, *settled("RUN")])


def settled(mode: str) -> list[str]:
    """Return the overrides of Hydra's keys that azero decides."""
    return [f"hydra.mode={mode}", "hydra.job.chdir=false"]


def place_override(key: str, folder: Path) -> str:
    """Spell the override that gives Hydra exactly this folder."""
    text = override(key, str(folder.absolute())).partition("=")[2]
    return f"{key}=" + enclose(text, "'")


def require_single(composer: Composer, overrides: Sequence[str]) -> None:
    """Refuse overrides that list several values."""
    for parsed in composer.parse(overrides):
        if parsed.is_sweep_override():
            raise InputError(
                f"{clip(parsed.input_line or '')} lists several values. "
                "Give one, or add -m for a sweep."
            )
