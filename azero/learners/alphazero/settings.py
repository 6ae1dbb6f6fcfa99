"""The settings of the AlphaZero learner."""

from typing import Annotated, Literal

from pydantic import Field

from azero.base.settings import Auto, Pluggable, Settings, Texts
from azero.learners.kind import LearnerSettings
from azero.net.config import Runtime
from azero.search.config import MAX_SIMULATIONS, SearchConfig


class SelfPlaySearch(SearchConfig):
    """Gumbel search improves a policy even with few simulations, and those buy more games."""

    simulations: int = Field(default=8, ge=1, le=MAX_SIMULATIONS)
    """Simulations per move. Unless you set it, other rules than Gumbel get 16."""
    candidates: int = Field(default=4, ge=1, le=10_000)
    """Gumbel: the root moves that enter sequential halving.
    Unless you set it, it rises to half of the simulations, but not beyond 8."""
    c_scale: float = Field(default=0.3, gt=0, le=100)
    """Gumbel: see c_visit. Values run from -1 to 1."""


ALL_GAMES_BY = 200
"""After so many iterations, any `first_games` has grown to any `games`."""


class SelfPlayConfig(Pluggable):
    """An iteration is `jobs` jobs. Each makes `moves` moves in each of its `games` games."""

    jobs: Auto[int] = Field(default=None, ge=1, le=4096)
    """Jobs per iteration, dealt out over the boards. auto: the machine's cores, at least 2,
    and twice as many with CUDA."""
    games: Auto[int] = Field(default=None, ge=1, le=16_384)
    """Games that a job plays in lockstep: the network's batch. auto: max_games, but so few that
    the window can hold four iterations."""
    max_games: Auto[int] = Field(default=None, ge=1, le=16_384)
    """The most that games=auto chooses. auto: 128 on a CPU, else 256."""
    first_games: Auto[int] = Field(default=None, ge=1, le=16_384)
    """A job starts with so many games, and has 5% more in each iteration, up to `games`. auto:
    about 256 games on each board over all jobs, and fewer where they would take over an eighth of
    budget.minutes. If `games` is given, all of them."""
    moves: int = Field(default=8, ge=1, le=1000)
    """Moves per game and iteration. Unfinished games carry over to the next iteration."""
    opening_plies: int = Field(default=6, ge=0, le=200)
    """Each game starts with up to this many random moves."""
    td_lambda: float = Field(default=0.9, ge=0, le=1)
    """The value target: 1 is the game's outcome, 0 the search's value, between them TD(lambda)."""
    curriculum: float = Field(default=0.0, ge=0, lt=1)
    """Play the boards in turn, smallest first, and reach the largest at this share of the budget.
    0: play all boards all the time."""
    temperature: Auto[float] = Field(default=None, ge=0, le=100)
    """Up to search.sample_plies, draw moves from the search's policy to the power 1 / this.
    auto: play the move that the search rule chose."""
    resign_below: Auto[float] = Field(default=None, ge=-1, le=0)
    """A player resigns when its search's value is below this, such as -0.9. auto: never."""
    resign_check: float = Field(default=0.1, ge=0, le=1)
    """The share of games that are played out all the same, to count false resignations."""
    evaluator: Auto[Runtime] = None
    """int8, winograd or onnx on a CPU, mixed or torch. auto: the quickest that the device has."""

    def games_in(self, iteration: int) -> int:
        """Return how many games a job plays at once in an iteration, which counts from 1."""
        games = self.games or 1
        grown = (self.first_games or games) * 1.05 ** min(iteration - 1, ALL_GAMES_BY)
        return min(games, int(grown))


class TargetsConfig(Pluggable):
    """What the network learns from a finished game: the search's policy, and a value."""


class ReplayConfig(Pluggable):
    """The window of samples that training draws from."""

    start: int = Field(default=4000, ge=1)
    """The window holds this many samples plus a share of all samples so far, and at least those
    of the last iteration."""
    growth: float = Field(default=0.4, ge=0, le=1)
    """That share."""
    capacity: int = Field(default=200_000, ge=1, le=10**8)
    """The window's upper bound, in memory and on disk. Unless you set it, it is lowered so that
    the window's states fit in 320 MB."""
    by_position: bool = False
    """Draw each position of the window equally often, however many samples it has there.
    In a small game, the rare positions are otherwise learned last."""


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
    winograd: Auto[bool] = None
    """On a CPU, use azero's own 3x3 convolutions, in fp32 and on one thread.
    auto: on x86, for 24 to 128 channels, with at most two threads, and unless bf16 is used."""
    threads: Auto[int] = Field(default=None, ge=1, le=1024)
    """The trainer's CPU threads, beside the self-play workers. auto: a third of the cores."""


class OptimizerConfig(Pluggable):
    """Muon, AdamW, or any torch optimizer."""

    name: Auto[Literal["adamw", "muon"]] = None
    """adamw, or muon, whose steps cost a little more and teach a tower more.
    auto: muon, and adamw under recipe=alphazero."""
    lr: float = Field(default=4e-3, gt=0)
    """The learning rate, before its decay."""
    weight_decay: float = Field(default=0.05, ge=0)
    """The optimizer's weight decay. Unless you set it, others than Muon get 0.01."""


class LossConfig(Pluggable):
    """Cross-entropy on the policy plus squared error on the value, or the user's own loss."""

    value_weight: float = Field(default=1.0, ge=0)
    """The weight of the built-in loss's value term."""
    ownership_weight: Auto[float] = Field(default=None, ge=0)
    """In a game with a final count, such as Go: the weight of foreseeing each cell's owner.
    auto: 3, and 0 under recipe=alphazero."""
    score_weight: Auto[float] = Field(default=None, ge=0)
    """The same for the final lead. auto: 2, and 0 under recipe=alphazero."""


class ScheduleConfig(Settings):
    """Values that are spread evenly over the budget, and joined by straight lines."""

    simulations: list[Annotated[int, Field(ge=1, le=MAX_SIMULATIONS)]] = Field(default=[])
    """Such as [8,32], in place of search.simulations."""
    temperature: list[Annotated[float, Field(ge=0, le=100)]] = Field(default=[])
    """Such as [1,1,0.25], in place of selfplay.temperature."""
    lr: list[Annotated[float, Field(ge=0)]] = Field(default=[])
    """Such as [0.004,0.0004], in place of optimizer.lr and its decay."""


class WarmupConfig(Settings):
    """Supervised learning from game records. It takes the run's first iteration."""

    records: Texts = Field(default=[])
    """Files of finished games, such as an arena's games.jsonl. Empty: self-play alone."""
    epochs: float = Field(default=4.0, gt=0, le=1000)
    """How often each of their positions is drawn, on average."""


class AlphaZeroSettings(LearnerSettings):
    """The groups of keys that AlphaZero reads."""

    search: SelfPlaySearch = SelfPlaySearch()
    selfplay: SelfPlayConfig = SelfPlayConfig()
    targets: TargetsConfig = TargetsConfig()
    replay: ReplayConfig = ReplayConfig()
    trainer: TrainerConfig = TrainerConfig()
    optimizer: OptimizerConfig = OptimizerConfig()
    loss: LossConfig = LossConfig()
    schedule: ScheduleConfig = ScheduleConfig()
    warmup: WarmupConfig = WarmupConfig()
