"""Turn the settings that a user gave into the complete settings of a new or a resumed run."""

import shlex
from typing import Any

from azero.base.errors import InputError, clip
from azero.base.files import user_path
from azero.base.machine import core_count
from azero.base.settings import flatten, unflatten
from azero.games.catalog import make_games
from azero.games.checker import check_game
from azero.net.checkpoint import Checkpoint
from azero.net.device import resolve_device
from azero.net.evaluator import fastest_runtime
from azero.net.shipped import find_checkpoint
from azero.tracking.wording import override
from azero.training.config import TrainConfig

DEFAULT_MINUTES = 10
FREE = (
    *("budget", "run_dir", "workers", "cluster", "ray_address", "device", "trainer.threads"),
    *("wandb", "checkpoints", "summary_games"),
)
"""Keys, and groups of keys, that may change when a run is resumed."""


def is_free(key: str) -> bool:
    """Tell whether a resumed run may change `key`."""
    return any(key == free or key.startswith(f"{free}.") for free in FREE)


def for_new_run(config: TrainConfig) -> tuple[TrainConfig, Checkpoint | None]:
    """Replace each `auto` by its value. Also return the checkpoint that `init_from` names."""
    source = config.init_from
    origin = Checkpoint.load(find_checkpoint(source) or user_path(source)) if source else None
    if origin:
        config = _inherit(config, origin)
    values = flatten(config.model_dump())
    games, device = make_games(config.game, config.boards), resolve_device(config.device)
    for game in games if config.game.target else []:
        check_game(game)
    if origin:
        origin.require_board(f"init_from={config.init_from}", games[0])
    if config.learner != "alphazero" and len(games) > 1:
        raise InputError(f"learner={config.learner} learns one board. List only one in boards.")
    at_once = 1 if config.selfplay.curriculum else len(games)
    jobs = config.selfplay.jobs or -(-max(2, core_count()) // at_once) * at_once
    if jobs < at_once:
        raise InputError(f"selfplay.jobs={jobs} is too few: each of {len(games)} boards needs one.")
    values |= {
        "game.name": None if config.game.target else config.game.label,
        "boards": [str(game.board) for game in games],
        "budget.minutes": config.budget.minutes if config.budget.limited else DEFAULT_MINUTES,
        "device": device,
        "selfplay.jobs": jobs,
        "selfplay.games": config.selfplay.games or (128 if device == "cpu" else 1024),
        "selfplay.evaluator": config.selfplay.evaluator or fastest_runtime(config.net, device),
        "trainer.threads": config.trainer.threads or max(1, core_count() // 3),
    }
    return TrainConfig.parse(unflatten(values)), origin


def _inherit(config: TrainConfig, origin: Checkpoint) -> TrainConfig:
    """Take the checkpoint's network, and its game and boards unless others are given."""
    source, about = f"init_from={config.init_from}", origin.about
    game = origin.game_for(source, config.game)
    origin.require(source, game, config.net)
    if about.learner != config.learner:
        raise InputError(
            f"{source} was trained by {about.learner}, not {config.learner}. "
            f"Add learner={about.learner}, or use another checkpoint."
        )
    network = (about.network or config.net).model_dump()
    _refuse_changes(_given(config), flatten({"net": network}), source)
    return config.changed(game=game.model_dump(), boards=config.boards or about.boards, net=network)


def ignored_settings(config: TrainConfig) -> list[str]:
    """Warn about each changed setting that the run's learner never reads."""
    defaults, own = flatten(TrainConfig().model_dump()), _READ_BY[config.learner]
    others = tuple(key for keys in _READ_BY.values() for key in keys)
    return [
        f"{key}={value} has no effect on learner={config.learner}."
        for key, value in flatten(config.model_dump()).items()
        if key.startswith(others)
        and not key.startswith(own)
        and defaults.get(key) not in (None, value)
    ]


_READ_BY = {
    "alphazero": ("net.", "search.", "selfplay.", "replay.", "trainer.", "optimizer.", "loss."),
    "q_learning": ("q_learning.",),
    "reinforce": ("reinforce.",),
    "ppo": ("ppo.", "trainer.decay_from"),
}


def for_resumed_run(config: TrainConfig, stored: TrainConfig) -> TrainConfig:
    """Lay the settings that were given over the stored ones. Refuse those that contradict them."""
    values, given = flatten(stored.model_dump()), _given(config)
    for key, value in values.items():
        if _names_code(key, value) and given.get(key) is None:
            raise InputError(
                f"the run in {config.run_dir} uses custom code, and azero never runs code on a "
                f"file's word. If you trust it, add {clip(shlex.quote(override(key, value)), 300)}"
            )
    if config.game.target:
        given.pop("game.name", None)
    if given.get("boards"):
        game = config.game if config.game.chosen else stored.game
        given["boards"] = [str(own.board) for own in make_games(game, config.boards)]
    given = {key: value for key, value in given.items() if value is not None or is_free(key)}
    fixed = {key: value for key, value in values.items() if not is_free(key)}
    fixed |= {key: None for key in given if key not in values}
    _refuse_changes(given, fixed, f"the run in {config.run_dir}")
    if config.budget.limited:  # a new budget replaces the old one as a whole
        given |= flatten({"budget": config.budget.model_dump()})
    else:
        given = {k: v for k, v in given.items() if not (k.startswith("budget.") and v is None)}
    # A cluster belongs to this start, not to the run: no file may send azero to a host.
    place = config.model_dump(include={"cluster", "ray_address"})
    try:
        place["device"] = resolve_device(given.get("device", stored.device))
    except InputError:  # the run has moved to a machine without its device
        place["device"] = resolve_device(config.device)
    if place["device"].partition(":")[0] != stored.device.partition(":")[0]:
        place["selfplay.evaluator"] = fastest_runtime(stored.net, place["device"])
    place["trainer.threads"] = config.trainer.threads or stored.trainer.threads
    return TrainConfig.parse(unflatten(values | given | place))


def to_repeat(config: TrainConfig) -> dict[str, Any]:
    """Return the settings that a resumed run takes only from the user: code and cluster."""
    values = flatten(config.model_dump())
    code = {key: value for key, value in values.items() if _names_code(key, value)}
    return code | config.model_dump(include={"cluster", "ray_address"}, exclude_defaults=True)


def _names_code(key: str, value: Any) -> bool:
    if key in ("ppo.opponent", "probe.opponents"):
        specs = value if isinstance(value, list) else [value]
        return any(spec.strip().partition(":")[0] == "engine" for spec in specs)
    return key.endswith("._target_") and value is not None


def _given(config: TrainConfig) -> dict[str, Any]:
    return flatten(config.model_dump(exclude_unset=True))


def _refuse_changes(given: dict[str, Any], fixed: dict[str, Any], owner: str) -> None:
    changed = [key for key in given if key in fixed and given[key] != fixed[key]]
    if changed:
        keys = changed[:3]
        raise InputError(
            f"{', '.join(f'{key}={given[key]}' for key in keys)} contradicts {owner}, which has "
            f"{', '.join(f'{key}={fixed[key]}' for key in keys)}. "
            "Drop that override, or start a new run in another run_dir."
        )
