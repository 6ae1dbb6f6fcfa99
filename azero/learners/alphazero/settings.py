"""The settings of the AlphaZero learner, and the defaults that follow the game or the machine."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from azero.base.errors import InputError
from azero.base.machine import core_count
from azero.base.settings import Auto, Pluggable, Settings, Texts, flatten
from azero.games.cost import cost_of
from azero.games.game import Game
from azero.inference.device import jobs_at_once
from azero.inference.load import exact_runtime, fastest_runtime
from azero.learners.kind import LearnerSettings
from azero.net.settings import Runtime
from azero.search.settings import MAX_SIMULATIONS, SCORE_WEIGHT, SearchConfig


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


_ITERATIONS_IN_WINDOW, _SMALLEST_BATCH = 4, 16
_FIRST_GAMES, _FEWEST_GAMES = 256, 4
"""With thousands of games from the start, an untrained network would play them all."""
_FIRST_GAMES_SHARE = 0.125
"""Of the budget."""
_WINDOW_BYTES = 320_000_000
_TINY_BOARD = 9
"""On so few cells, each job's move to int8 takes longer than it saves."""
_USUAL_DECAY = 0.01
_COUNT_LOSSES = ("loss.ownership_weight", "loss.score_weight")
_COUNT_WEIGHTS = {
    "search.score_weight": SCORE_WEIGHT,
    "loss.ownership_weight": 3.0,
    "loss.score_weight": 2.0,
}


def automatic(config: AlphaZeroSettings, games: Sequence[Game]) -> dict[str, Any]:
    """Return those settings of a new run, by key."""
    if games[0].has_returns and config.selfplay.resign_below is not None:
        raise InputError("nobody resigns in a game for points. Leave selfplay.resign_below out.")
    return _sizes(config, games) | dependent(config) | _count(config, games[0])


def dependent(config: AlphaZeroSettings) -> dict[str, Any]:
    """Return those that need neither the game nor the machine, so that `--cfg` can show them."""
    return _search(config) | _optimizer(config)


def _sizes(config: AlphaZeroSettings, games: Sequence[Game]) -> dict[str, Any]:
    """Fit the work to the machine."""
    selfplay, device = config.selfplay, config.device
    at_once = 1 if selfplay.curriculum else len(games)
    jobs = selfplay.jobs or -(-max(2, jobs_at_once(device)) // at_once) * at_once
    if jobs < at_once:
        raise InputError(f"selfplay.jobs={jobs} is too few: each of {len(games)} boards needs one.")
    convolutional = games[0].board.cells > 1 or not games[0].flat_head
    runtime = fastest_runtime(config.net, device) if convolutional or device != "cpu" else "onnx"
    if runtime == "int8" and max(game.board.cells for game in games) <= _TINY_BOARD:
        runtime = exact_runtime(config.net, device)
    capacity = config.replay.capacity
    if "capacity" not in config.replay.model_fields_set:
        largest = max(game.start()[: game.stored_length].nbytes for game in games)
        capacity = min(capacity, _WINDOW_BYTES // largest)
    fitting = capacity // (_ITERATIONS_IN_WINDOW * jobs * selfplay.moves)
    most = selfplay.max_games or (128 if device == "cpu" else 256)
    batch = min(most, max(_SMALLEST_BATCH, fitting))
    first = max(_FEWEST_GAMES, min(_FIRST_GAMES * at_once // jobs, _games_in_time(config, games)))
    grows = not selfplay.games and first < batch
    return {
        "selfplay.first_games": selfplay.first_games or (first if grows else None),
        "replay.capacity": capacity,
        "selfplay.jobs": jobs,
        "selfplay.games": selfplay.games or batch,
        "selfplay.evaluator": selfplay.evaluator or runtime,
        "trainer.threads": config.trainer.threads or max(1, core_count() // 3),
    }


def _games_in_time(config: Any, games: Sequence[Game]) -> int:
    """Count the games that a job can finish early in a timed run. None teaches before its end."""
    if not config.budget.minutes:
        return _FIRST_GAMES
    costs, size = map(cost_of, games), config.net.relative_size
    slowest = max(cost.plies * cost.simulation(size) for cost in costs)
    seconds = 60 * config.budget.minutes * _FIRST_GAMES_SHARE
    return int(seconds / (slowest * (1 + config.search.simulations)))


def _search(config: AlphaZeroSettings) -> dict[str, int]:
    search, usual = config.search, SearchConfig()
    simulations, candidates = search.simulations, search.candidates
    if search.name != "gumbel" and "simulations" not in search.model_fields_set:
        simulations = usual.simulations
    if "candidates" not in search.model_fields_set:
        most = max(config.schedule.simulations, default=simulations)
        candidates = min(max(candidates, most // 2), usual.candidates)
    return {"search.simulations": simulations, "search.candidates": candidates}


def _optimizer(config: Any) -> dict[str, Any]:
    optimizer = config.optimizer
    plain = config.recipe == "alphazero" or optimizer.target
    name, decay = optimizer.name or ("adamw" if plain else "muon"), optimizer.weight_decay
    if name != "muon" and "weight_decay" not in optimizer.model_fields_set:
        decay = _USUAL_DECAY
    return {"optimizer.name": name, "optimizer.weight_decay": decay}


def _count(config: Any, game: Game) -> dict[str, Any]:
    """Learn the final count wherever the game has one and the built-in tower can."""
    net, plain = config.net, config.recipe == "alphazero"
    if net.final_count and not game.can_be_counted:
        raise InputError(f"{game.name} has no final count. Leave net.final_count out.")
    found: dict[str, Any] = {}
    if not net.counts(game):
        tower = game.can_be_counted and config.learner != "muzero" and not net.target
        if "final_count" in net.model_fields_set or plain or not tower or game.flat_head:
            return {"search.score_weight": 0.0} if config.search.score_weight else {}
        found["net.final_count"] = True
    values = flatten(config.model_dump())
    for key, usual in _COUNT_WEIGHTS.items():
        if values[key] is None:
            found[key] = 0.0 if plain else usual
    if not any((values | found)[key] for key in _COUNT_LOSSES):
        found["search.score_weight"] = 0.0  # the head that would foresee the score learns nothing
    return found


def never_counts(config: Any) -> bool:
    """Tell whether a run has switched off both losses of the final count."""
    return bool(config.loss.ownership_weight == config.loss.score_weight == 0)


def overflow(config: AlphaZeroSettings) -> list[str]:
    """Warn if an iteration plays more moves than the window can ever hold."""
    selfplay, capacity = config.selfplay, config.replay.capacity
    moves = (selfplay.jobs or 1) * (selfplay.games or 1) * selfplay.moves
    if moves <= capacity:
        return []
    return [
        f"an iteration plays {moves:,} moves, but replay.capacity={capacity}, so some are never "
        "trained on. Raise it, or lower selfplay.games or selfplay.moves."
    ]
