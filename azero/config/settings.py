"""Every setting of a training run."""

import functools
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from azero.agents.baselines import baselines_for
from azero.agents.settings import PlayerSpecs
from azero.arena.gate import GateConfig
from azero.base.catalog import DEFAULT_LEARNER, LEARNERS
from azero.base.errors import clip
from azero.base.settings import Auto, Follows, NoEffect, Parts, Settings, Texts, Trait, unflatten
from azero.games.cost import ITERATION_SIMULATIONS, cost_of, seconds_against
from azero.games.game import Game
from azero.learners.kind import LearnerKind, LearnerSettings, learner_kinds, without_network
from azero.workers.cluster import ClusterSettings

_PROBE_SECONDS = 8.0
"""On each board, with the default network."""
_FEWEST_PROBE_GAMES = 4
_PROBE_SHARE = 0.08
_PROBE_INTERVALS = (10, 20, 50, 100, 200)
_SOLO_PROBE_INTERVAL = 50
"""A good player of a game for one may last far longer than the random games of the estimate."""

_GATE_OFF = NoEffect("with the gate off", lambda run: not run.gate.enabled, but="enabled")
_PROBE_OFF = NoEffect("with probe.every=0", lambda run: not run.probe.every, but="every")
_NONE_KEPT = NoEffect("with checkpoints.keep=0", lambda run: run.checkpoints.keep == 0)
WANDB_OFF = NoEffect(
    "with wandb.mode=disabled", lambda command: command.wandb.mode == "disabled", but="mode"
)


class Budget(Settings):
    """When a run ends: at the first limit reached. The learning rate follows it."""

    minutes: Auto[float] = Field(default=None, gt=0, le=10**7)
    """Minutes of learning; 10 if no limit is set. Starting up and the closing matches come on
    top."""
    iterations: Auto[int] = Field(default=None, ge=1, le=10**9)
    """The number of iterations. A run with this budget repeats exactly."""
    evaluations: Auto[int] = Field(default=None, ge=1, le=10**18)
    """The number of positions that the network evaluates in self-play, or ppo's steps. A run with
    this budget repeats exactly."""
    until_perfect: bool = False
    """Stop early once the best player, without search, makes no mistake in any position.
    For ppo: once its evaluation reaches ppo.stop_reward."""

    @property
    def limited(self) -> bool:
        return bool(self.minutes or self.iterations or self.evaluations)

    def describe(self, provable: bool) -> str:
        """Word the limits. Perfection counts only on boards where it is `provable`."""
        amounts = {key: getattr(self, key) for key in ("minutes", "iterations", "evaluations")}
        limits = [f"{n:,.12g} {key[:-1] if n == 1 else key}" for key, n in amounts.items() if n]
        return " or ".join(limits + ["perfect play"] * provable)


def _probe_opponents(run: Any, games: Sequence[Game]) -> list[str]:
    """Keep those that suit every board. Where exact minimax does, so does a shallow one."""
    shared = run.probe.opponents
    for game in games:
        suitable = {spec.partition(":")[0] for spec in baselines_for(game)}
        shared = [spec for spec in shared if spec.partition(":")[0] in suitable]
    return shared or ["random"]


def _seconds_per_probe_game(run: Any, games: Sequence[Game]) -> float:
    return max(seconds_against(game, run.probe.opponents, run.probe.simulations) for game in games)


def _probe_games(run: Any, games: Sequence[Game]) -> int:
    pairs = int(_PROBE_SECONDS / _seconds_per_probe_game(run, games) / 2)
    return min(run.probe.games, max(_FEWEST_PROBE_GAMES, 2 * pairs))


def _probe_interval(run: Any, games: Sequence[Game]) -> int:
    probe = run.probe.games * _seconds_per_probe_game(run, games)
    iteration = ITERATION_SIMULATIONS * max(cost_of(game).simulation() for game in games)
    fitting = [every for every in _PROBE_INTERVALS if probe <= _PROBE_SHARE * every * iteration]
    every = min(fitting, default=_PROBE_INTERVALS[-1])
    return max(every, _SOLO_PROBE_INTERVAL) if games[0].seats == 1 else every


class ProbeConfig(Settings):
    """Matches that are the same in every run. Their defaults follow the game alone."""

    every: Annotated[int, Follows("the game", _probe_interval, late=True)] = Field(default=10, ge=0)
    """The probe plays the latest network against fixed opponents, every so many iterations and in
    the first and last. 0: never. By default it is rarer in slow games."""
    opponents: Annotated[PlayerSpecs, Follows("the game", _probe_opponents)] = Field(
        default=["rules", "minimax:2"], min_length=1
    )
    """The probe's opponents, as player specs. By default, those that are too slow in this game are
    left out."""
    games: Annotated[int, Follows("the game", _probe_games)] = Field(
        default=48, ge=2, le=100_000, multiple_of=2
    )
    """Games per opponent and board, from fixed two-move openings.
    Unless you set it, long games get fewer."""
    simulations: int = Field(default=8, ge=0, le=100_000)
    """The network's simulations per move in the probe. It always searches by PUCT, without aids."""


class CheckpointsConfig(Settings):
    """What `checkpoints/` keeps."""

    keep: Annotated[
        Annotated[int, Field(ge=0)] | None, BeforeValidator(lambda v: None if v == "all" else v)
    ] = 10
    """At most this many checkpoints, spaced over the whole run. all: no limit."""
    every: Annotated[int, _NONE_KEPT] = Field(default=1, ge=1)
    """Keep only the checkpoints of every so many iterations, and the newest one."""


class WandbConfig(Settings):
    """Where W&B files a run."""

    mode: Literal["auto", "online", "offline", "disabled"] = "auto"
    """auto: online if you are logged in, else offline. It heeds WANDB_MODE."""
    project: str | None = None
    """By default WANDB_PROJECT, or azero."""
    entity: str | None = None
    """Your team or user name."""
    name: str | None = None
    """By default the folder's name."""
    group: str | None = None
    """By default none, or the name of the sweep's folder."""
    tags: Texts = Field(default=[])
    """Labels for the run."""
    upload_checkpoint: bool = False
    """At the end of a run, also give W&B the best checkpoint, as an artifact."""


def _known_learner(name: str) -> str:
    name = name.replace(":", ".")
    if name not in LEARNERS and "." not in name:
        raise ValueError(f"it should be {', '.join(LEARNERS)} or module.Class")
    return name


class RunSettings(ClusterSettings, LearnerSettings):
    """A training run, whatever its learner. `run_settings_type` adds a learner's own keys."""

    experiment: str = "custom"
    """A named set of settings. It also names the run's folder."""
    recipe: str = "default"
    """A named set of settings that is laid over the experiment. `recipe=alphazero` is the algorithm
    of the paper, without azero's aids."""
    learner: Annotated[str, AfterValidator(_known_learner)] = DEFAULT_LEARNER
    """The learning algorithm: a built-in one, or your own class as `module.Class`."""
    learner_arguments: dict[str, Any] = Field(default={})
    """The arguments of your own learner. +learner.KEY=VALUE adds one."""
    callbacks: Parts = Field(default=[])
    """Your own classes, as in [module.Class], which are called after each iteration.
    +callbacks.KEY=VALUE adds an argument, or with several +callbacks.Class.KEY=VALUE."""
    run_dir: Annotated[str | None, Trait.FREE] = Field(default=None, min_length=1)
    """The run's folder; by default a new one under runs/. An existing run there is resumed."""
    budget: Annotated[Budget, Trait.FREE] = Budget()
    init_from: str | None = Field(default=None, min_length=1)
    """Start from this checkpoint, run folder or shipped network, and take its network's size."""
    gate: Annotated[GateConfig, without_network("strict", "simulations"), _GATE_OFF] = GateConfig()
    probe: Annotated[ProbeConfig, without_network("simulations"), _PROBE_OFF] = ProbeConfig()
    checkpoints: Annotated[CheckpointsConfig, Trait.FREE] = CheckpointsConfig()
    summary_games: Annotated[int, Trait.FREE] = Field(default=40, ge=0, le=100_000, multiple_of=2)
    """Games per baseline and board in the closing table.
    Unless you set it, the closing measurements shrink to fit a short run of a long game."""
    wandb: Annotated[WandbConfig, Trait.FREE, WANDB_OFF] = WandbConfig()

    mixes_rules: ClassVar[bool] = False

    @model_validator(mode="after")
    def _refuse_stray_arguments(self) -> Self:
        if self.learner_arguments and self.learner in LEARNERS:
            raise ValueError(
                f"learner.{clip(next(iter(self.learner_arguments)))} is an argument for your own "
                f"learner. --help lists the keys of learner={self.learner}"
            )
        return self

    @property
    def kind(self) -> LearnerKind | None:
        """The learner's entry in the catalogue. A user's learner has none."""
        return learner_kinds().get(self.learner)

    def without_effect(self, command: Any) -> dict[str, str]:
        """A user's learner may read any of the learners' keys."""
        conditions = super().without_effect(command)
        if self.kind:
            return conditions
        shared = RunSettings.model_fields
        return {key: why for key, why in conditions.items() if key.partition(".")[0] in shared}

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel to a worker, which puts the class together anew."""
        return _blank_settings, (self.learner,), self.__getstate__()


def run_settings_type(learner: object) -> type[RunSettings]:
    """Return the settings of a run with this learner. A user's learner gets the default one's."""
    kinds = learner_kinds()
    return _joined(kinds.get(str(learner), kinds[DEFAULT_LEARNER]).settings)


def any_run_settings_type() -> type[RunSettings]:
    """Return settings with the keys of every learner. The command line accepts all of those."""
    kinds = [kind.settings for kind in learner_kinds().values()]
    return _joined(*(kind for kind in kinds if not any(kind in k.__bases__ for k in kinds)))


def split_by_learner(
    values: Mapping[str, Any], learner: object
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Sort dotted keys into those for a run with this learner, and those of other learners."""
    known = _keys_and_groups(run_settings_type(learner))
    foreign = _keys_and_groups(any_run_settings_type()) - known
    others = {key: values[key] for key in values if {key, key.partition(".")[0]} & foreign}
    return {key: values[key] for key in values if key not in others}, others


def stored_settings(values: Mapping[str, Any]) -> RunSettings:
    """Return a run's settings from the dotted keys that it stored, which may be of all learners."""
    learner = values.get("learner")
    return run_settings_type(learner).parse(unflatten(split_by_learner(values, learner)[0]))


@functools.cache
def _joined(*learners: type[LearnerSettings]) -> type[RunSettings]:
    return type("RunSettings", (*learners, RunSettings), {"__module__": __name__})


@functools.cache
def _keys_and_groups(settings: type[Settings]) -> set[str]:
    return {*settings.model_fields, *(key for key, _, _ in settings.described())}


def _blank_settings(learner: str) -> RunSettings:
    return object.__new__(run_settings_type(learner))
