"""Every setting of a training run."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from azero.arena.gate import GateConfig
from azero.base.settings import Auto, Pluggable, Settings, Texts
from azero.games.catalog import GameConfig
from azero.net.config import Device, NetConfig, Runtime
from azero.search.config import SearchConfig
from azero.tracking.wandb_run import WandbConfig
from azero.training.classic_config import PpoConfig, QLearningConfig, ReinforceConfig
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


class SelfPlayConfig(Settings):
    """An iteration is `jobs` jobs. Each makes `moves` moves in each of its `games` games."""

    jobs: Auto[int] = Field(default=None, ge=1, le=4096)
    """Jobs per iteration, dealt out over the boards. auto: the machine's cores, at least 2."""
    games: Auto[int] = Field(default=None, ge=1, le=16_384)
    """Games that a job plays in lockstep: the network's batch. auto: 128 on a CPU, else 1024."""
    moves: int = Field(default=8, ge=1, le=1000)
    """Moves per game and iteration. Unfinished games carry over to the next iteration."""
    opening_plies: int = Field(default=6, ge=0, le=200)
    """Each game starts with up to this many random moves."""
    td_lambda: float = Field(default=0.9, ge=0, le=1)
    """The value target: 1 is the game's outcome, 0 the search's value, between them TD(lambda)."""
    curriculum: float = Field(default=0.0, ge=0, lt=1)
    """Play the boards in turn, smallest first, and reach the largest at this share of the budget.
    0: play all boards all the time."""
    evaluator: Auto[Runtime] = None
    """int8 or onnx (ONNX Runtime, on a CPU), mixed or torch. auto: int8, and mixed on CUDA."""


class ReplayConfig(Settings):
    """The window of samples that training draws from."""

    start: int = Field(default=4000, ge=1)
    """The window holds this many samples plus a share of all samples so far."""
    growth: float = Field(default=0.4, ge=0, le=1)
    """That share."""
    capacity: int = Field(default=200_000, ge=1, le=10**8)
    """The window's upper bound, in memory and on disk."""


class TrainerConfig(Settings):
    """How samples become gradient steps."""

    batch_size: int = Field(default=128, ge=1, le=65_536)
    """Samples per step, all from one board."""
    reuse: float = Field(default=2.0, gt=0, le=1000)
    """How often a sample is drawn, on average."""
    symmetries: bool = True
    """Turn and flip each sample at random."""
    decay_from: float = Field(default=0.5, ge=0, le=1)
    """From this share of the budget on, the learning rate falls linearly to a twentieth."""
    average: int = Field(default=32, ge=0)
    """The player is a moving average of the weights over about this many steps. 0: the last."""
    max_grad_norm: float = Field(default=5.0, gt=0)
    """Longer gradients are scaled down to this norm."""
    bf16: Auto[bool] = None
    """Compute in bf16, if the device has it. On a CPU it pays for large boards and wide networks.
    auto: only beside the mixed evaluator on CUDA."""
    threads: Auto[int] = Field(default=None, ge=1, le=1024)
    """The trainer's CPU threads, beside the self-play workers. auto: a third of the cores."""


class OptimizerConfig(Pluggable):
    """AdamW, or any torch optimizer."""

    lr: float = Field(default=4e-3, gt=0)
    """The learning rate, before its decay."""
    weight_decay: float = Field(default=0.01, ge=0)
    """The optimizer's weight decay."""


class LossConfig(Pluggable):
    """Cross-entropy on the policy plus squared error on the value, or the user's own loss."""

    value_weight: float = Field(default=1.0, ge=0)
    """The weight of the built-in loss's value term."""


class ProbeConfig(Settings):
    """Matches that are the same in every run, so that runs compare."""

    every: int = Field(default=10, ge=0)
    """The latest player is probed every so many iterations, and in the first and last. 0: never."""
    opponents: Texts = Field(default=["rules", "minimax:2"], min_length=1)
    """Its opponents, as player specs."""
    games: int = Field(default=48, ge=2, le=100_000, multiple_of=2)
    """Games per opponent and board, from fixed two-move openings."""
    simulations: int = Field(default=8, ge=0, le=100_000)
    """Its PUCT simulations per move, whatever search it trains with."""


class CheckpointsConfig(Settings):
    """What `checkpoints/` keeps."""

    keep: Annotated[
        Annotated[int, Field(ge=0)] | None, BeforeValidator(lambda v: None if v == "all" else v)
    ] = 10
    """At most this many checkpoints, spaced over the whole run. all: no limit."""
    every: int = Field(default=1, ge=1)
    """Only the newest, and the multiples of this many iterations, are kept."""


class TrainConfig(ClusterSettings):
    """A training run."""

    experiment: str = "custom"
    """A named set of settings. It also names the run's folder."""
    recipe: str = "default"
    """A named set of algorithmic choices, laid over the experiment. alphazero: the paper's."""
    learner: Literal["alphazero", "q_learning", "reinforce", "ppo"] = "alphazero"
    """The learning algorithm."""
    game: GameConfig = GameConfig()
    boards: Texts = Field(default=[])
    """Boards, such as [3x3,8x8k5]. One network learns them all."""
    seed: int = Field(default=0, ge=0)
    """Every random choice derives from it."""
    run_dir: str | None = Field(default=None, min_length=1)
    """The run's folder; by default a new one under runs/. An existing run there is resumed."""
    budget: Budget = Budget()
    device: Device = "auto"
    """Where networks run: auto, cpu, mps, cuda or cuda:N."""
    init_from: str | None = Field(default=None, min_length=1)
    """Start from this checkpoint, run folder or shipped network, and take its network's size."""
    net: NetConfig = NetConfig()
    search: SearchConfig = SearchConfig()
    selfplay: SelfPlayConfig = SelfPlayConfig()
    replay: ReplayConfig = ReplayConfig()
    trainer: TrainerConfig = TrainerConfig()
    optimizer: OptimizerConfig = OptimizerConfig()
    loss: LossConfig = LossConfig()
    q_learning: QLearningConfig = QLearningConfig()
    reinforce: ReinforceConfig = ReinforceConfig()
    ppo: PpoConfig = PpoConfig()
    gate: GateConfig = GateConfig()
    probe: ProbeConfig = ProbeConfig()
    checkpoints: CheckpointsConfig = CheckpointsConfig()
    summary_games: int = Field(default=40, ge=0, le=100_000, multiple_of=2)
    """Games per baseline and board in the closing table."""
    wandb: WandbConfig = WandbConfig()
