"""Which settings a resumed run may change, and which it takes only from the user."""

from collections.abc import Mapping
from typing import Any

from azero.agents.spec import PROTOCOLS, names_agent, read_spec, split_spec
from azero.base import shell
from azero.base.catalog import LEARNERS
from azero.base.errors import InputError, clip, untrusted
from azero.base.settings import Trait, flatten, listed
from azero.config.given import LIMITS, LISTS
from azero.config.settings import RunSettings, any_run_settings_type
from azero.games.catalog import make_games

Changes = dict[str, tuple[Any, Any]]
"""By key, the given value and the stored one."""

_IDENTITY = {"experiment", "recipe", "game.name", "game._target_", "learner", "init_from"}


def is_free(key: str) -> bool:
    """Tell whether a resumed run may change `key`."""
    free = any_run_settings_type().with_trait(Trait.FREE)
    return any(key == name or key.startswith(f"{name}.") for name in free)


def for_resumed_run(asked: RunSettings, stored: RunSettings) -> tuple[RunSettings, list[str]]:
    """Return the stored settings with the free ones changed, and any warnings."""
    _require_code(asked, stored)
    changes = contradictions(asked, stored)
    warnings = []
    for key in stored.with_trait(Trait.PLAYERS):
        if gone := _lost_opponent(stored.flat()[key]):
            if changes.pop(key, None) is None:
                raise InputError(
                    f"the run's opponent {clip(gone, 200)} cannot be opened any more. "
                    f"To go on, give its new place or another player in {key}."
                )
            warnings.append(f"{clip(gone, 200)} is gone, so {key} changes from here on.")
    refuse(changes, f"the run in {asked.run_dir}", "start a new run in another run_dir")
    return laid_over(asked, stored), warnings


def contradictions(asked: RunSettings, stored: RunSettings) -> Changes:
    """Return the given keys that would make another run of the stored one."""
    values = stored.flat()
    fixed = {key: value for key, value in _given(asked, stored).items() if not is_free(key)}
    return {key: (new, values.get(key)) for key, new in fixed.items() if new != values.get(key)}


def is_another_run(asked: RunSettings, stored: RunSettings) -> bool:
    """Tell whether the given settings are for something else, so that no stored one fits."""
    return any(
        key in _IDENTITY or (key.endswith("._target_") and value is None)
        for key, (value, _) in contradictions(asked, stored).items()
    )


def refuse(changes: Changes, owner: str, instead: str) -> None:
    """Name the first few of `changes`, if there are any."""
    if named := list(changes.items())[:3]:
        raise InputError(
            f"{', '.join(f'{key}={new}' for key, (new, _) in named)} contradicts {owner}, which "
            f"has {', '.join(f'{key}={old}' for key, (_, old) in named)}. "
            f"Drop that override, or {instead}."
        )


def laid_over(asked: RunSettings, stored: RunSettings) -> RunSettings:
    _require_code(asked, stored)
    given = _given(asked, stored)
    if asked.budget.limited:  # a new budget replaces the old one as a whole
        given |= flatten({"budget": asked.budget.model_dump()})
    else:
        given = {key: value for key, value in given.items() if key not in LIMITS}
    # A cluster belongs to this start, not to the run: no file may send azero to a host.
    place = asked.model_dump(include={"cluster", "ray_address"})
    return stored.with_values(given | place)


def to_repeat(config: RunSettings) -> dict[str, Any]:
    """Return the settings that a resumed run takes only from the user: code and cluster."""
    place = config.model_dump(include={"cluster", "ray_address"}, exclude_defaults=True)
    return _code(config) | place


def own_classes(config: RunSettings) -> list[str]:
    """Return the names of the user's classes that a run uses."""
    names = []
    for key, value in _code(config).items():
        if key in config.with_trait(Trait.PLAYERS):
            names += [split_spec(spec.strip())[0] for spec in listed(value) if names_agent(spec)]
        elif key != "game.name":
            names += [name for name in listed(value) if "." in name]
    return names


def _code(config: RunSettings) -> dict[str, Any]:
    """Return the settings that name a class to import or a program to start."""
    values = config.flat()
    code = {key: value for key, value in values.items() if key.endswith("._target_") and value}
    if config.game.imports_module:
        code["game.name"] = config.game.name
    if config.learner not in LEARNERS:
        code["learner"] = config.learner
    for key in LISTS:
        names = [part["_target_"] for part in values[key]]
        if any("." in name for name in names):
            code[key] = names
    for key in config.with_trait(Trait.PLAYERS):
        if any(map(_runs_code, listed(values[key]))):
            code[key] = values[key]
    return code


def _require_code(asked: RunSettings, stored: RunSettings) -> None:
    given = asked.flat(set_only=True)
    missing = [shell.override(k, value) for k, value in _code(stored).items() if k not in given]
    if missing:
        remedy = f"add {clip(shell.shell_words(*missing), 600)}"
        raise untrusted(f"the run in {asked.run_dir} uses custom code", remedy)


def _given(asked: RunSettings, stored: RunSettings) -> dict[str, Any]:
    """Return the keys that were set, spelled as a run stores them."""
    given = asked.flat(set_only=True)
    if asked.game.target:
        given.pop("game.name", None)
    other_game = asked.game.chosen and asked.game.label != stored.game.label
    game = asked.game if other_game else stored.game
    is_named = game.label == asked.game.label or not (game.target or game.imports_module)
    if asked.boards and is_named:  # import only what was named
        given["boards"] = [str(rules.board) for rules in make_games(game, asked.boards)]
    given = with_stored_arguments(given, stored.flat())
    settled = {"game.name", *stored.following()}  # here, `auto` stands for the stored value
    return {k: value for k, value in given.items() if k not in settled or value not in (None, [])}


def with_stored_arguments(given: dict[str, Any], stored: Mapping[str, Any]) -> dict[str, Any]:
    """Let classes that are listed again keep the arguments that they were stored with."""
    for key in LISTS.keys() & given.keys() & stored.keys():
        if [part["_target_"] for part in given[key]] == [part["_target_"] for part in stored[key]]:
            pairs = zip(stored[key], given[key], strict=True)
            given = given | {key: [old | new for old, new in pairs]}
    return given


def _runs_code(spec: str) -> bool:
    return spec.strip().partition(":")[0] in PROTOCOLS or names_agent(spec)


def _lost_opponent(opponents: str | list[str]) -> str | None:
    for spec in listed(opponents):
        try:
            read_spec(spec)
        except InputError:
            return spec
    return None
