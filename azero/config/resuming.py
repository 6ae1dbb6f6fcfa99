"""Which settings a resumed run may change, and which it takes only from the user."""

from typing import Any

from azero.agents.spec import PROTOCOLS, names_agent, read_spec, split_spec
from azero.base import shell
from azero.base.catalog import LEARNERS
from azero.base.errors import InputError, clip
from azero.base.settings import flatten, unflatten
from azero.config.given import LIMITS
from azero.config.settings import RunConfig
from azero.games.catalog import make_games
from azero.inference.device import resolve_device
from azero.inference.load import fastest_runtime
from azero.run.state import State

Changes = dict[str, tuple[Any, Any]]
"""By key, the given value and the stored one."""

FREE = (
    *("budget", "run_dir", "workers", "cluster", "ray_address", "device", "trainer.threads"),
    *("selfplay.evaluator", "wandb", "checkpoints", "summary_games"),
)
"""Keys, and groups of keys, that may change when a run is resumed."""
_SETTLED = (
    *("game.name", "boards", "selfplay.jobs", "selfplay.games", "selfplay.evaluator"),
    *("selfplay.first_games", "optimizer.name"),
)
"""A new run replaces their `auto` by a value. On resuming, `auto` stands for that value."""
_OPPONENTS = ("probe.opponents", "ppo.opponent")
_IDENTITY = {"experiment", "recipe", "game.name", "game._target_", "learner", "init_from"}


def is_free(key: str) -> bool:
    """Tell whether a resumed run may change `key`."""
    return any(key == free or key.startswith(f"{free}.") for free in FREE)


def for_resumed_run(asked: RunConfig, stored: RunConfig) -> tuple[RunConfig, list[str]]:
    """Return the stored settings with the free ones changed, and any warnings."""
    _require_code(asked, stored)
    changes, warnings = contradictions(asked, stored), []
    for key in _OPPONENTS:
        if gone := _lost_opponent(flatten(stored.model_dump())[key]):
            if changes.pop(key, None) is None:
                raise InputError(
                    f"the run's opponent {clip(gone, 200)} cannot be opened any more. "
                    f"To go on, give its new place or another player in {key}."
                )
            warnings.append(f"{clip(gone, 200)} is gone, so {key} changes from here on.")
    refuse(changes, f"the run in {asked.run_dir}")
    return laid_over(asked, stored), warnings


def contradictions(asked: RunConfig, stored: RunConfig) -> Changes:
    """Return the given keys that would make another run of the stored one."""
    values = flatten(stored.model_dump())
    return {
        key: (value, values.get(key))
        for key, value in _given(asked, stored).items()
        if not is_free(key) and value != values.get(key)
    }


def is_another_run(asked: RunConfig, stored: RunConfig) -> bool:
    """Tell whether the given settings are for something else, so that no stored one fits."""
    return any(
        key in _IDENTITY or (key.endswith("._target_") and value is None)
        for key, (value, _) in contradictions(asked, stored).items()
    )


def refuse(changes: Changes, owner: str) -> None:
    """Name the first few of `changes`, if there are any."""
    if named := list(changes.items())[:3]:
        raise InputError(
            f"{', '.join(f'{key}={new}' for key, (new, _) in named)} contradicts {owner}, which "
            f"has {', '.join(f'{key}={old}' for key, (_, old) in named)}. "
            "Drop that override, or start a new run in another run_dir."
        )


def laid_over(asked: RunConfig, stored: RunConfig) -> RunConfig:
    """Return the stored settings with the given ones on top."""
    _require_code(asked, stored)
    values, given = flatten(stored.model_dump()), _given(asked, stored)
    if asked.budget.limited:  # a new budget replaces the old one as a whole
        given |= flatten({"budget": asked.budget.model_dump()})
    else:
        given = {key: value for key, value in given.items() if key not in LIMITS}
    # A cluster belongs to this start, not to the run: no file may send azero to a host.
    place = asked.model_dump(include={"cluster", "ray_address"})
    place["trainer.threads"] = given.get("trainer.threads") or values["trainer.threads"]
    return RunConfig.parse(unflatten(values | given | place))


def to_repeat(config: RunConfig) -> dict[str, Any]:
    """Return the settings that a resumed run takes only from the user: code and cluster."""
    return _code(config) | config.model_dump(
        include={"cluster", "ray_address"}, exclude_defaults=True
    )


def own_classes(config: RunConfig) -> list[str]:
    """Return the names of the user's classes that a run uses."""
    names = []
    for key, value in _code(config).items():
        if key in _OPPONENTS:
            names += [split_spec(spec.strip())[0] for spec in _specs(value) if names_agent(spec)]
        else:
            names += _specs(value)
    return names


def _code(config: RunConfig) -> dict[str, Any]:
    """Return the settings that name a class to import or a program to start."""
    values = flatten(config.model_dump())
    code = {key: value for key, value in values.items() if key.endswith("._target_") and value}
    if config.learner not in LEARNERS:
        code["learner"] = config.learner
    if config.callbacks:
        code["callbacks"] = [callback.target for callback in config.callbacks]
    for key in _OPPONENTS:
        if any(map(_runs_code, _specs(values[key]))):
            code[key] = values[key]
    return code


def _require_code(asked: RunConfig, stored: RunConfig) -> None:
    given = flatten(asked.model_dump(exclude_unset=True))
    missing = [shell.override(k, own) for k, own in _code(stored).items() if k not in given]
    if missing:
        raise InputError(
            f"the run in {asked.run_dir} uses custom code, and azero never runs code on a "
            f"file's word. If you trust it, add {clip(shell.shell_words(*missing), 600)}"
        )


def _given(asked: RunConfig, stored: RunConfig) -> dict[str, Any]:
    """Return the keys that were set, spelled as a run stores them."""
    given = flatten(asked.model_dump(exclude_unset=True))
    if asked.game.target:
        given.pop("game.name", None)
    other_game = asked.game.chosen and asked.game.label != stored.game.label
    game = asked.game if other_game else stored.game
    if asked.boards and game.target in (None, asked.game.target):  # import only what was named
        given["boards"] = [str(own.board) for own in make_games(game, asked.boards)]
    if [own.target for own in asked.callbacks] == [own.target for own in stored.callbacks]:
        pairs = zip(stored.callbacks, asked.callbacks, strict=True)
        given["callbacks"] = [old.model_dump() | new.model_dump() for old, new in pairs]
    return {key: own for key, own in given.items() if own or key not in _SETTLED}


def _runs_code(spec: str) -> bool:
    return spec.strip().partition(":")[0] in PROTOCOLS or names_agent(spec)


def _specs(opponents: str | list[str]) -> list[str]:
    return [opponents] if isinstance(opponents, str) else opponents


def _lost_opponent(opponents: str | list[str]) -> str | None:
    for spec in _specs(opponents):
        try:
            read_spec(spec)
        except InputError:
            return spec
    return None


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
