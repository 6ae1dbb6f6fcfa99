"""Turn the settings that a user gave into the complete settings of a new or a resumed run."""

from dataclasses import dataclass, field, replace
from typing import TypeVar

from azero.base.catalog import LEARNERS
from azero.base.errors import InputError
from azero.base.files import user_path
from azero.base.settings import flatten, unflatten
from azero.config import resuming
from azero.config.given import LIMITS, Given, Origin
from azero.config.idle import idle_warnings
from azero.config.resuming import place
from azero.config.settings import RunConfig
from azero.games.catalog import make_games
from azero.games.checking import check_for_training
from azero.games.openspiel.rules import check_observation
from azero.inference.device import resolve_device
from azero.learners.kind import learner_kinds
from azero.net.checkpoint import Checkpoint, find_checkpoint
from azero.net.settings import NetConfig
from azero.run.evaluation.effort import probe_for
from azero.run.state import FITTED, State
from azero.run.tracking import console

C = TypeVar("C", bound=RunConfig)

DEFAULT_MINUTES = 10
_SUBJECT = {"game.name", "game._target_", "boards", "init_from"}
"""With any of these, the user says what to learn, so the default experiment does not."""
_NET_SIZE = ("net.blocks", "net.channels", "net.features", "net.final_count")


@dataclass(frozen=True)
class Resolved:
    """How a run starts."""

    config: RunConfig
    warnings: list[str]
    stored: State | None = None
    """The state to go on from."""
    origin: Checkpoint | None = None
    """Else the weights to begin with, if not fresh ones."""
    given: list[str] = field(default_factory=list)
    """For a new run: those of `FITTED` that the user has set."""


def resolve(given: Given, stored: State | None) -> Resolved:
    """Settle every key of a run. What was `given` beats what is `stored`, or is refused."""
    if stored is None:
        return _begin(given, requested(given, RunConfig))
    chosen = given.at_least(Origin.SHIPPED)
    asked = _less_net_size(chosen, stored.config.init_from).parse(RunConfig)
    if stored.progress.iteration == 0 and resuming.contradictions(asked, stored.config):
        return _begin_again(given, asked, stored)
    asked = _less_net_size(_less_shipped_values(chosen), stored.config.init_from).parse(RunConfig)
    config, warnings = resuming.for_resumed_run(asked, stored.config)
    stored.progress.given = _set_by_user(given, stored.progress.given)
    config, moved = place(config, asked, stored)
    return Resolved(config, warnings + moved + warnings_about(given, config), stored)


def requested(given: Given, settings: type[C], any_game: bool = False) -> C:
    """Return the settings of a new run, with each `auto` still open.

    With `any_game`, leave the default experiment out even if no game is named.
    """
    chosen = given.at_least(Origin.SHIPPED).values
    subject = any(chosen.get(key) for key in _SUBJECT)
    yielding = {"game.name"}
    if subject or any_game:
        fitted = {key for key, origin in given.origins.items() if origin is Origin.FITTED}
        yielding |= {"experiment", "boards", *fitted, *LIMITS}
    given = given.without(lambda key: key in yielding and key not in chosen)
    given = _less_net_size(given, None)
    for kind in learner_kinds().values():
        if kind.dependent:
            given = given.overlaid(kind.dependent(given.parse(settings)), Origin.IMPLIED)
    return given.parse(settings)


def warnings_about(given: Given, config: RunConfig) -> list[str]:
    """Name what the user wrote, and `config` does not heed."""
    values, overruled = flatten(config.model_dump()), {}
    if config.init_from:
        keys = [key for key in _NET_SIZE if given.values.get(key, values[key]) != values[key]]
        overruled = dict.fromkeys(keys, "beside init_from, which brings its network's size")
    wants_proof = given.at_least(Origin.FILE).values.get("budget.until_perfect")
    if wants_proof and _cannot_prove(config):
        overruled["budget.until_perfect"] = "on a board that is too large to solve"
    return idle_warnings(given, config, overruled)


def _cannot_prove(config: RunConfig) -> bool:
    if config.learner not in LEARNERS or config.learner == "ppo":  # they set their own goal
        return False
    return not all(game.solvable for game in make_games(config.game, config.boards))


def _begin(given: Given, asked: RunConfig) -> Resolved:
    config, origin = for_new_run(asked)
    warnings = warnings_about(given, config)
    return Resolved(config, warnings, origin=origin, given=_set_by_user(given, []))


def _set_by_user(given: Given, earlier: list[str]) -> list[str]:
    now = given.at_least(Origin.SHIPPED).values
    return [key for key in FITTED if key in earlier or now.get(key) not in (None, "auto")]


def _begin_again(given: Given, asked: RunConfig, stored: State) -> Resolved:
    """A run without a finished iteration has nothing to lose, so any key may change."""
    if resuming.is_another_run(asked, stored.config):
        start, settings = resolve(given, None), "only the settings given now"
    else:
        stored.progress.given = _set_by_user(given, stored.progress.given)
        config, _ = place(resuming.laid_over(asked, stored.config), asked, stored)
        start = replace(_begin(given, config), given=stored.progress.given)
        settings = "these changes"
    notice = (
        f"the run in {asked.run_dir} had no finished iteration. It starts anew with {settings}."
    )
    return replace(start, warnings=[notice, *start.warnings])


def _less_shipped_values(given: Given) -> Given:
    """A built-in experiment or recipe may have been tuned since a run began. Its name suffices."""
    shipped = {key for key, origin in given.origins.items() if origin is Origin.SHIPPED}
    tuned = {key for key in shipped - {"experiment", "recipe"} if not resuming.is_free(key)}
    return given.without(tuned.__contains__)


def _less_net_size(given: Given, stored_source: str | None) -> Given:
    """Let the checkpoint of `init_from` overrule the size in an experiment, but no typed one."""
    if not given.values.get("init_from", stored_source):
        return given
    from_files = {key for key in _NET_SIZE if given.origins.get(key) is not Origin.TYPED}
    if given.origins.get("net.features") is Origin.SHIPPED:  # a recipe must hold
        from_files.remove("net.features")
    return given.without(from_files.__contains__)


def for_new_run(config: RunConfig) -> tuple[RunConfig, Checkpoint | None]:
    """Replace each `auto` by its value. Also return the checkpoint that `init_from` names."""
    source = config.init_from
    origin = Checkpoint.load(find_checkpoint(source) or user_path(source)) if source else None
    if origin:
        config = _inherit(config, origin)
    values = flatten(config.model_dump())
    games, device = make_games(config.game, config.boards), resolve_device(config.device)
    for game in games if config.game.target else []:
        for doubt in check_for_training(game):
            console.warn(doubt)
    if origin:
        origin.require_board(f"init_from={config.init_from}", games[0])
    kind = learner_kinds().get(config.learner)
    if kind and kind.player and len(games) > 1:
        raise InputError(f"learner={config.learner} learns one board. List only one in boards.")
    if kind and kind.player:
        games[0].require_duel(f"learner={config.learner}", "Use learner=alphazero.")
    if config.game.from_openspiel:
        for doubt in check_observation(games[0]):
            console.warn(doubt)
    budget = (
        config.budget if config.budget.limited else config.budget.changed(minutes=DEFAULT_MINUTES)
    )
    values |= probe_for(config.probe, games)
    for own in learner_kinds().values():
        values |= own.automatic(
            config.model_copy(update={"device": device, "budget": budget}), games
        )
    values |= {
        "game.name": None if config.game.target else config.game.label,
        "boards": [str(game.board) for game in games],
        "budget.minutes": budget.minutes,
        "device": device,
    }
    return RunConfig.parse(unflatten(values)), origin


def _inherit(config: RunConfig, origin: Checkpoint) -> RunConfig:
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
    asked, fixed = flatten(config.model_dump(exclude_unset=True)), flatten({"net": network})
    changes = {key: (asked[key], own) for key, own in fixed.items() if asked.get(key, own) != own}
    resuming.refuse(changes, source)
    boards = config.boards or about.boards
    return config.model_copy(
        update={"game": game, "boards": boards, "net": NetConfig.parse(network)}
    )
