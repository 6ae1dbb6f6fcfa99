"""Every setting of a training run."""

from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from azero.arena.gate import GateConfig
from azero.base.catalog import LEARNERS
from azero.base.errors import clip
from azero.base.settings import Auto, Pluggable, Settings, Texts
from azero.learners.kind import LearnerSettings, learner_kinds
from azero.run.tracking.wandb_run import WandbConfig
from azero.workers.cluster import ClusterSettings


class Budget(Settings):
    """When a run ends: at the first limit reached. The learning rate follows it."""

    minutes: Auto[float] = Field(default=None, gt=0, le=10**7)
    """Wall time; 10 if no limit is set. The last gate and the closing table come on top."""
    iterations: Auto[int] = Field(default=None, ge=1, le=10**9)
    """Iterations. Under this limit or the next, a run repeats exactly."""
    evaluations: Auto[int] = Field(default=None, ge=1, le=10**18)
    """Positions evaluated by the learner as it plays. For ppo, its steps."""
    until_perfect: bool = False
    """Stop early once the best player, without search, makes no mistake in any position.
    For ppo: once its evaluation reaches ppo.stop_reward."""

    @property
    def limited(self) -> bool:
        """Whether any limit is set."""
        return bool(self.minutes or self.iterations or self.evaluations)

    def describe(self, provable: bool) -> str:
        """Word the limits. Perfection counts only on boards where it is `provable`."""
        amounts = {key: getattr(self, key) for key in ("minutes", "iterations", "evaluations")}
        limits = [f"{n:,.12g} {key[:-1] if n == 1 else key}" for key, n in amounts.items() if n]
        return " or ".join(limits + ["perfect play"] * provable)


class ProbeConfig(Settings):
    """Matches that are the same in every run, so that runs compare."""

    every: int = Field(default=10, ge=0)
    """The latest player is probed every so many iterations, and in the first and last. 0: never.
    Unless you set it, it rises in games whose probe is slow."""
    opponents: Texts = Field(default=["rules", "minimax:2"], min_length=1)
    """Its opponents, as player specs. Unless you set it, those that are too slow are left out."""
    games: int = Field(default=48, ge=2, le=100_000, multiple_of=2)
    """Games per opponent and board, from fixed two-move openings.
    Unless you set it, long games get fewer."""
    simulations: int = Field(default=8, ge=0, le=100_000)
    """Its PUCT simulations per move, whatever search it trains with. It gets no aids."""


class CheckpointsConfig(Settings):
    """What `checkpoints/` keeps."""

    keep: Annotated[
        Annotated[int, Field(ge=0)] | None, BeforeValidator(lambda v: None if v == "all" else v)
    ] = 10
    """At most this many checkpoints, spaced over the whole run. all: no limit."""
    every: int = Field(default=1, ge=1)
    """Only the newest, and the multiples of this many iterations, are kept."""


def _known_learner(name: str) -> str:
    name = name.replace(":", ".")
    if name not in LEARNERS and "." not in name:
        raise ValueError(f"it should be {', '.join(LEARNERS)} or module.Class")
    return name


def _read_callbacks(listed: Any) -> list[Any]:
    """Take one callback for a list of one, and a name for a dict with that `_target_`."""
    callbacks = listed if isinstance(listed, list) else [listed]
    callbacks = [{"_target_": own} if isinstance(own, str) else own for own in callbacks]
    if not all(isinstance(own, dict) and own.get("_target_") for own in callbacks):
        raise ValueError("each should be a class, as module.Class, or a dict with its _target_")
    return callbacks


class RunSettings(ClusterSettings, LearnerSettings):
    """A training run, whatever its learner."""

    experiment: str = "custom"
    """A named set of settings. It also names the run's folder."""
    recipe: str = "default"
    """A named set of algorithmic choices, laid over the experiment. alphazero: the paper's."""
    learner: Annotated[str, AfterValidator(_known_learner)] = "alphazero"
    """The learning algorithm: a built-in one, or your own class as `module.Class`."""
    learner_arguments: dict[str, Any] = Field(default={})
    """The arguments of your own learner. +learner.KEY=VALUE adds one."""
    callbacks: Annotated[list[Pluggable], BeforeValidator(_read_callbacks)] = Field(default=[])
    """Your own classes, as in [module.Class], which are called after each iteration.
    +callbacks.KEY=VALUE adds an argument, or with several +callbacks.Class.KEY=VALUE."""
    run_dir: str | None = Field(default=None, min_length=1)
    """The run's folder; by default a new one under runs/. An existing run there is resumed."""
    budget: Budget = Budget()
    init_from: str | None = Field(default=None, min_length=1)
    """Start from this checkpoint, run folder or shipped network, and take its network's size."""
    gate: GateConfig = GateConfig()
    probe: ProbeConfig = ProbeConfig()
    checkpoints: CheckpointsConfig = CheckpointsConfig()
    summary_games: int = Field(default=40, ge=0, le=100_000, multiple_of=2)
    """Games per baseline and board in the closing table.
    Unless you set it, the closing measurements shrink to fit a short run of a long game."""
    wandb: WandbConfig = WandbConfig()

    @model_validator(mode="after")
    def _refuse_stray_arguments(self) -> Self:
        if self.learner_arguments and self.learner in LEARNERS:
            raise ValueError(
                f"learner.{clip(next(iter(self.learner_arguments)))} is an argument for your own "
                f"learner. --help lists the keys of learner={self.learner}"
            )
        return self


if TYPE_CHECKING:
    RunConfig = RunSettings
else:

    class RunConfig(*(kind.settings for kind in reversed(learner_kinds().values())), RunSettings):
        """A training run, with the keys of every built-in learner."""
