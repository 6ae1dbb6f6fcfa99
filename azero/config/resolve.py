"""Turn the settings that a user gave into the complete settings of a new or a resumed run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from azero.base.errors import InputError
from azero.base.files import user_path
from azero.base.settings import Trait, flatten, spelled
from azero.config import resuming
from azero.config.given import Given, Origin
from azero.config.settings import RunSettings, run_settings_type, split_by_learner
from azero.games.abilities import repeats
from azero.games.catalog import make_games, training_doubts
from azero.games.game import Game
from azero.inference.device import resolve_device
from azero.learners.kind import learner_kinds
from azero.net.checkpoint import Checkpoint, find_checkpoint
from azero.net.settings import head_arguments

DEFAULT_MINUTES = 10
_SUBJECT = ("game.name", "game._target_", "boards", "init_from")
"""With any of these, the user says what to learn, so the default experiment does not."""
_NET_SIZE = ("net.blocks", "net.channels", "net.features", "net.final_count", "net.footprints")


@dataclass(frozen=True)
class Resolved:
    """A run's complete settings, and where they came from."""

    config: RunSettings
    given: list[str]
    """The keys that the user, or a preset of the user's choice, has set."""
    followed: list[str]
    """The keys whose values azero has worked out."""
    home_device: str | None = None
    """The device that the run goes back to, after a start on a machine that lacks it."""
    resumes: bool = False
    origin: Checkpoint | None = None
    """The weights that a new run begins with, if not fresh ones."""
    warnings: list[str] = field(default_factory=list)

    def sources(self) -> dict[str, str]:
        """Return what each of the keys that followed has followed, if it bears on the run."""
        marks = self.config.following()
        unused = self.config.without_effect(self.config)
        return {key: marks[key].source for key in self.followed if key not in unused}

    def listing(self) -> list[str]:
        """Return a line for each of those sources, with the values that followed from it."""
        values = self.config.flat()
        by_source = defaultdict(list)
        for key, source in self.sources().items():
            by_source[source].append(f"{key}={spelled(values[key])}")
        return [f"From {source}: {' '.join(keys)}" for source, keys in by_source.items()]


def requested(given: Given, any_game: bool = False) -> RunSettings:
    """Return the checked settings of a new run, with all that will follow still open.

    With `any_game`, leave the default experiment out even if no game is named.
    """
    chosen = given.at_least(Origin.PRESET)
    if any_game or names_subject(given):  # of the default experiment, only the early stop suits all
        kept = {*chosen.values, "budget.until_perfect"}
        given = given.without(lambda key: key not in kept)
    given = given.without(lambda key: key == "game.name" and key not in chosen.values)
    kind = learner_kinds().get(str(given.values.get("learner")))
    defaults = Given.of(kind.defaults if kind else {}, Origin.DEFAULT)
    whole = Given({**defaults.values, **given.values}, {**defaults.origins, **given.origins})
    return _parse(_less_net_size(whole, None), None)


def names_subject(given: Given) -> bool:
    """Tell whether the user has said what to learn, by a game, boards or a checkpoint."""
    return any(map(given.at_least(Origin.PRESET).values.get, _SUBJECT))


def resolve(given: Given, stored: Resolved | None = None) -> Resolved:
    """Settle every key of a run. What was `given` beats what is `stored`, or is refused.

    A stored run that `resumes` has a finished iteration. Any other has nothing to lose.
    """
    if stored is None:
        return _begin(given, requested(given))
    chosen = _less_net_size(given.at_least(Origin.PRESET), stored.config.init_from)
    asked = _parse(chosen, stored.config.learner)
    if not stored.resumes and resuming.contradictions(asked, stored.config):
        return _begin_again(given, asked, stored)
    asked = _parse(_less_preset_values(chosen), stored.config.learner)
    config, warnings = resuming.for_resumed_run(asked, stored.config)
    start = _placed(given, config, asked, stored)
    warnings += start.warnings + warnings_about(given, start.config)
    return replace(start, resumes=True, warnings=warnings)


def warnings_about(given: Given, config: RunSettings) -> list[str]:
    """Name what the user wrote, and `config` does not heed."""
    values = config.flat()
    _, foreign = split_by_learner(given.values, config.learner)
    overruled = dict.fromkeys(foreign, f"on learner={config.learner}")
    if config.init_from:
        keys = [key for key in _NET_SIZE if given.values.get(key, values[key]) != values[key]]
        overruled |= dict.fromkeys(keys, "beside init_from, which brings its network's size")
    written = given.at_least(Origin.FILE).values
    if "replay.forced_weight" in written:
        games = make_games(config.game, config.boards)
        if not games[0].has_tactics:
            overruled["replay.forced_weight"] = "in a game without forced moves"
    if "gate.opening_plies" in written:
        games = make_games(config.game, config.boards)
        if games[0].has_random_start:
            overruled["gate.opening_plies"] = "after a random start"
    if written.get("budget.until_perfect") and config.kind and not config.kind.has_own_goal:
        games = make_games(config.game, config.boards)
        if not all(game.solvable for game in games):
            overruled["budget.until_perfect"] = "on a board that is too large to solve"
    return given.warnings(config, overruled)


def _parse(given: Given, stored_learner: str | None) -> RunSettings:
    learner = given.values.get("learner", stored_learner)
    _, foreign = split_by_learner(given.values, learner)
    return given.without(foreign.__contains__).parse(run_settings_type(learner))


def _begin(given: Given, asked: RunSettings) -> Resolved:
    """Replace each `auto` by its value, and work out the defaults that follow."""
    source = asked.init_from
    origin = Checkpoint.load(find_checkpoint(source) or user_path(source)) if source else None
    config = _inherit(asked, origin) if origin else asked
    already_set = {key for key, value in config.flat(set_only=True).items() if _is_set(value)}
    marks = config.following()
    open_keys = [key for key in marks if already_set.isdisjoint({key, marks[key].unless})]
    games = make_games(config.game, config.boards)
    doubts = training_doubts(config.game, games)
    if origin:
        origin.require_board(f"init_from={source}", games[0])
    heads = config.net.extra_heads
    settled = {
        "game.name": None if config.game.target else config.game.label,
        "boards": [str(game.board) for game in games],
        "budget.minutes": config.budget.minutes if config.budget.limited else DEFAULT_MINUTES,
        "device": resolve_device(config.device),
        "net.extra_heads": [head.model_dump() | head_arguments(head) for head in heads],
    }
    if not repeats(games[0]):
        settled["workers"] = 1
        doubts.append(_one_worker(config, games[0]))
    config = config.with_values(settled)
    config.check(games)
    config = _follow(config, open_keys, games)
    values = config.flat()
    followed = [key for key in open_keys if values[key] is not None and values[key] is not False]
    warnings = doubts + warnings_about(given, config)
    return Resolved(config, _set_keys(given), followed, origin=origin, warnings=warnings)


def _one_worker(config: RunSettings, game: Game) -> str:
    """Refuse other workers for a game whose episodes cannot move, and return a warning."""
    fault = f"{game.name} does not repeat for a seed, so its episodes must stay in one process"
    if (config.workers or 1) > 1 or config.cluster == "ray" or config.ray_address:
        raise InputError(f"{fault}. Leave workers and cluster out.")
    return f"{fault}. The run will not repeat either, and a resumed one begins new episodes."


def _follow(config: RunSettings, keys: Iterable[str], games: Sequence[Game]) -> RunSettings:
    """Work some defaults out, one after the other, as each may need those before it."""
    marks = config.following()
    for key in sorted(keys, key=lambda key: marks[key].late):
        if default := marks[key].default:
            config = config.with_values({key: default(config, games)})
    return config


def _is_set(value: object) -> bool:
    return value not in (None, "auto", [])


def _set_keys(given: Given) -> list[str]:
    return [key for key, value in given.at_least(Origin.PRESET).values.items() if _is_set(value)]


def _placed(given: Given, config: RunSettings, asked: RunSettings, stored: Resolved) -> Resolved:
    """Return a stored run's new `config` as this machine can run it.

    A run that lacks its device makes do for this start, and goes back to it later.
    """
    warnings = []
    home = stored.home_device or stored.config.device
    try:
        device = resolve_device(asked.device if "device" in asked.model_fields_set else home)
    except InputError:
        device = resolve_device(asked.device)
        warnings.append(f"this machine has no {home}, so the run uses {device} for now.")
    config = config.with_values({"device": device})
    set_keys = list(dict.fromkeys(stored.given + _set_keys(given)))
    if device.partition(":")[0] != stored.config.device.partition(":")[0]:
        free = config.following().keys() & config.with_trait(Trait.FREE)
        config = _follow(config, free - set(set_keys), make_games(config.game, config.boards))
    stays = asked.device != "auto" or home in ("cpu", device)
    followed = [key for key in stored.followed if key not in set_keys]
    return Resolved(config, set_keys, followed, None if stays else home, warnings=warnings)


def _begin_again(given: Given, asked: RunSettings, stored: Resolved) -> Resolved:
    if resuming.is_another_run(asked, stored.config):
        start = resolve(given)
        settings = "only the settings given now"
    else:
        placed = _placed(given, resuming.laid_over(asked, stored.config), asked, stored)
        start = replace(_begin(given, placed.config), given=placed.given, followed=placed.followed)
        settings = "these changes"
    unbegun = f"the run in {asked.run_dir} had no finished iteration"
    notice = f"{unbegun}. It starts anew with {settings}."
    return replace(start, warnings=[notice, *start.warnings])


def _less_preset_values(given: Given) -> Given:
    """A built-in experiment or recipe may have been tuned since a run began. Its name suffices."""
    presets = {key for key, origin in given.origins.items() if origin is Origin.PRESET}
    tuned = {key for key in presets - {"experiment", "recipe"} if not resuming.is_free(key)}
    return given.without(tuned.__contains__)


def _less_net_size(given: Given, stored_source: str | None) -> Given:
    """Let the checkpoint of `init_from` overrule the size in an experiment, but no typed one."""
    if not given.values.get("init_from", stored_source):
        return given
    from_files = {key for key in _NET_SIZE if given.origins.get(key) is not Origin.TYPED}
    if given.origins.get("net.features") is Origin.PRESET:  # a recipe must hold
        from_files.remove("net.features")
    return given.without(from_files.__contains__)


def _inherit(config: RunSettings, origin: Checkpoint) -> RunSettings:
    """Take the checkpoint's network, and its game and boards unless others are given."""
    source = f"init_from={config.init_from}"
    about = origin.about
    game = origin.game_for(source, config.game)
    origin.require(source, game, config.net)
    if about.learner != config.learner:
        raise InputError(
            f"{source} was trained by {about.learner}, not {config.learner}. "
            f"Add learner={about.learner}, or use another checkpoint."
        )
    network = type(config.net).parse((about.network or config.net).model_dump())
    given = config.flat(set_only=True)
    for key in ("blocks", "channels"):
        if about.network and given.get(f"net.{key}", 0) > getattr(network, key):
            network = network.changed(**{key: given[f"net.{key}"]})  # the run grows it
    fixed = flatten({"net": network.model_dump()})
    asked = resuming.with_stored_arguments(given, fixed)
    changes = {k: (asked[k], fixed[k]) for k in fixed if k in asked and asked[k] != fixed[k]}
    resuming.refuse(changes, source, "leave init_from out")
    boards = config.boards or about.boards
    return config.model_copy(update={"game": game, "boards": boards, "net": network})
