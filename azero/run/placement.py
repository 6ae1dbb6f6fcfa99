"""The device and the runtime of a resumed run, which may have moved to another machine."""

from azero.base.errors import InputError
from azero.base.settings import flatten, unflatten
from azero.net.device import resolve_device
from azero.net.runtimes.evaluator import fastest_runtime
from azero.run.config import RunConfig
from azero.run.state import State


def place(config: RunConfig, asked: RunConfig, stored: State) -> tuple[RunConfig, list[str]]:
    """Return `config` as this machine can run it, and any warnings.

    A run that lacks its device makes do for this start, and notes that device in its progress.
    """
    progress, warnings = stored.progress, []
    home = progress.device or stored.config.device
    wanted = asked.device if "device" in asked.model_fields_set else home
    try:
        device = resolve_device(wanted)
    except InputError:
        device = resolve_device(asked.device)
        warnings.append(f"this machine has no {home}, so the run uses {device} for now.")
    moved_for_good = asked.device != "auto" or home == "cpu"
    progress.device = None if moved_for_good or device == home else home
    values = flatten(config.model_dump()) | {"device": device}
    same_kind = device.partition(":")[0] == stored.config.device.partition(":")[0]
    if not (same_kind or "selfplay.evaluator" in progress.given):
        values["selfplay.evaluator"] = fastest_runtime(config.net, device)
    return RunConfig.parse(unflatten(values)), warnings
